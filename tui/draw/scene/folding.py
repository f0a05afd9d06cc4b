"""What gets a box and what folds away, and the edges between those that do."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from irstep.ir.analysis.buffer_flow import base_of, is_buffer, writes_seen
from irstep.ir.core import Block, Op, Value, captured_values
from irstep.ir.dialects import has
from irstep.ir.dialects.structured.maps import STRUCTURED
from irstep.ir.traits import Trait
from irstep.rewrites.gradients.placeholder import Placeholder

ERROR = "error"


@dataclass(frozen=True)
class Look:
    """How much a graph shows. `scopes` are the name scopes that are folded into one box each.
    A name that ends in `/` stands for the ops that are in that scope and in none within it."""

    zoom: int = 1
    fold: bool = True
    heat: str | None = None
    scopes: frozenset[str] = frozenset()
    repeats: bool = False
    """Whether folded scopes that repeat one layer share a box."""
    errors: Mapping[Value, float] = field(default_factory=dict, compare=False)
    """What the heat model `ERROR` shades by: the damage of each layer's result."""


@dataclass(eq=False)
class NameScope:
    """The ops of one folded name scope, all in one block."""

    name: str
    members: list[Op] = field(default_factory=list)
    times: int = 1
    """How many like scopes these are, of which `name` is the first."""


Item = Op | Value | NameScope
"""What a box stands for: an op, a block's argument, or a folded scope."""


class Edge(NamedTuple):
    """`source` gives `value`, and is None if that is folded. With no `value`, the edge ties a
    region's last op to the op that holds the region."""

    value: Value | None
    source: Item | None


class BufferEdge(Edge):
    """`source` writes the buffer `value`, which the item then reads."""


def key_of(item: Item) -> int:
    return item.id if isinstance(item, Op) else -id(item)


def is_control(value: Value | None) -> bool:
    return value is None or str(value.type) in ("!tf_executor.control", "!tfl.control")


def wrapped_op(op: Op) -> Op | None:
    """The only op in `op`'s only region, as in an island or a simple reduction."""
    if len(op.regions) != 1 or len(op.regions[0].blocks) != 1 or op.symbol is not None:
        return None
    if has(op, Trait.COUNTED_LOOP):
        return None
    first = op.body.first
    alone = first is not None and first.next is not None and first.next is op.body.last
    return first if alone and first is not None and not first.regions else None


def has_flat_body(op: Op) -> bool:
    """Whether `op` is a structured op, whose box can tell its body."""
    return op.name in STRUCTURED and op.has_body and not any(inner.regions for inner in op.body)


def is_bare_end(op: Op) -> bool:
    """Whether `op` ends a counted loop's body and hands nothing on."""
    is_bare = op.next is None and not (op.operands or op.results or any(op.children()))
    return is_bare and op.parent is not None and has(op.parent, Trait.COUNTED_LOOP)


def is_bare_loop(op: Op) -> bool:
    """Whether `op` is a loop with no wire of its own, of which its body's frame tells all."""
    if op.results or not (op.regions and has(op, Trait.COUNTED_LOOP) and op.has_body):
        return False
    is_wired = any(value.op and not is_constant(value.op) for value in op.operands)
    return not is_wired and any(inner.next and not is_constant(inner) for inner in op.body)


def is_constant(op: Op) -> bool:
    """A constant, or the `tf.Identity` that freezing puts behind one."""
    if has(op, Trait.IDENTITY) and len(op.operands) == 1 and op.operands[0].op is not None:
        op = op.operands[0].op
    return has(op, Trait.CONSTANT) or has(op, Trait.ABSENT) or op.name == "tfl.pseudo_qconst"


def scope_path(op: Op) -> str:
    """`conv2_block1/conv` for the op named `conv2_block1/conv/Conv2D`."""
    name = op.location.name if op.location is not None else None
    return (name or "").partition("@")[0].rpartition("/")[0]


def enclosing_scopes(path: str) -> Iterator[str]:
    """`a`, then `a/b`, for the scope `a/b`."""
    return accumulate(path.split("/"), lambda outer, name: f"{outer}/{name}")


class Folding:
    """`unfolded` ops get a box whatever the look. `scopes` gives a member's folded scope."""

    def __init__(
        self,
        look: Look,
        unfolded: Collection[Op] = (),
        scopes: Mapping[Op, NameScope] | None = None,
    ) -> None:
        self.look = look
        self.unfolded = set(unfolded)
        self.scopes = scopes or {}
        self._opened = {op.parent for op in unfolded}
        self._seen: dict[Value, dict[Op, list[Op]]] = {}

    def forget(self) -> None:
        """Call when the IR has gone to another state."""
        self._seen.clear()

    def is_folded(self, op: Op) -> bool:
        """Whether `op` has no box: it shows as a label on its users, or as a frame."""
        if not self.look.fold or op in self.unfolded:
            return False
        if op.results:
            return is_constant(op) and op.result.user_count > 0
        return is_bare_end(op) or is_bare_loop(op)

    def is_collapsed(self, op: Op) -> bool:
        """Whether `op` and the body or the one op within it share a box."""
        is_small = wrapped_op(op) is not None or has_flat_body(op)
        return self.look.fold and op not in self._opened and is_small

    def item_of(self, op: Op) -> Op | NameScope:
        parent = op.parent
        op = parent if parent is not None and self.is_collapsed(parent) else op
        return self.scopes.get(op, op)

    def source_of(self, value: Value) -> Item | None:
        if value.op is None:
            return None if self.look.fold else value
        return None if self.is_folded(value.op) else self.scopes.get(value.op, value.op)

    def edges(self, item: Item) -> list[Edge]:
        if isinstance(item, Value):
            return []
        if isinstance(item, NameScope):
            used = dict.fromkeys(value for op in item.members for value in captured_values(op))
            edges = [Edge(value, self.source_of(value)) for value in used]
            return [
                e for e in edges if e.source is not item and e.value and not _is_weight(e.value)
            ]
        values, ends = list(item.operands), list[Edge]()
        if (parts := Placeholder.of(item)) is not None:
            # The forward op's operands are on its own box.
            values = [*parts.forward.results[:1], *parts.dys.values()]
        elif item.regions and self.is_collapsed(item):
            values += [value for value in captured_values(item) if value not in item.operands]
        elif item.regions and item.symbol is None:
            lasts = (self._last_box(b.last) for region in item.regions for b in region.blocks)
            ends = [
                Edge(None, self.item_of(last)) for last in lasts if last and not last.successors
            ]
        return self._with_writes(item, values) + ends

    def _last_box(self, op: Op | None) -> Op | None:
        while op is not None and self.is_folded(op):
            op = op.body.last if is_bare_loop(op) else op.previous
        return op

    def _with_writes(self, item: Op, values: list[Value]) -> list[Edge]:
        """A buffer that was written comes from its writers, and not from where it was made."""
        writers: dict[Value, dict[Item, None]] = {}
        for op, base in self._buffers(item):
            if op in self._seen[base]:
                others = (w for w in map(self.item_of, self._seen[base][op]) if w is not item)
                writers.setdefault(base, {}).update(dict.fromkeys(others))
        edges, written = list[Edge](), set(writers)
        for value in values:
            if writers.get(value):
                edges += (BufferEdge(value, write) for write in writers.pop(value))
            else:
                edges.append(Edge(value, None if value in written else self.source_of(value)))
        # What is left is read through a view.
        return edges + [BufferEdge(base, one) for base, some in writers.items() for one in some]

    def readers(self, item: Item) -> dict[Value, list[Item]]:
        """For each buffer that `item` writes, those that read what it wrote."""
        found: dict[Value, list[Item]] = {}
        for op, base in self._buffers(item):
            readers = (self.item_of(r) for r, writes in self._seen[base].items() if op in writes)
            if others := [reader for reader in dict.fromkeys(readers) if reader is not item]:
                found.setdefault(base, []).extend(others)
        return found

    def _buffers(self, item: Item) -> Iterator[tuple[Op, Value]]:
        """Each op in an op's box, with each buffer that it takes or takes a view of."""
        if isinstance(item, Op):
            for op in item.walk() if item.regions and self.is_collapsed(item) else [item]:
                for base in dict.fromkeys(map(base_of, filter(is_buffer, op.operands))):
                    if base not in self._seen:
                        self._seen[base] = writes_seen(base)
                    yield op, base

    def outputs(self, item: Item) -> list[Value]:
        if isinstance(item, NameScope):
            results = (result for op in item.members for result in op.results)
            return [r for r in results if any(self.item_of(u) is not item for u in r.users)]
        return [item] if isinstance(item, Value) else list(item.results)

    def producers(self, item: Item) -> list[Item]:
        return list(dict.fromkeys(e.source for e in self.edges(item) if e.source is not None))

    def users_of(self, value: Value) -> list[Item]:
        users = (u for u in value.users if not self.is_folded(u) and _draws(u, value))
        return list(dict.fromkeys(map(self.item_of, users)))

    def users(self, item: Item) -> list[Item]:
        found = [user for value in self.outputs(item) for user in self.users_of(value)]
        found += [reader for readers in self.readers(item).values() for reader in readers]
        if isinstance(item, Op) and item.next is None and item.parent and not item.parent.symbol:
            found += [item.parent] if not item.results and item.parent.block else []
        return [user for user in dict.fromkeys(found) if user is not item]


def _is_weight(value: Value) -> bool:
    return value.op is not None and is_constant(value.op)


def _draws(user: Op, value: Value) -> bool:
    parts = Placeholder.of(user)
    return parts is None or value in parts.forward.results[:1] or value in parts.dys.values()


def block_of(item: Item) -> Block | None:
    return item.members[0].block if isinstance(item, NameScope) else item.block


def blocks_around(item: Item) -> Iterator[Block]:
    """The blocks that get a frame, innermost first: all but a function's only one."""
    block = block_of(item)
    while block is not None and block.region is not None and (owner := block.parent) is not None:
        is_top = has(owner, Trait.ISOLATED)
        if not is_top or len(block.region.blocks) > 1:
            yield block
        block = None if is_top else owner.block


def drawing_order(item: Item) -> tuple[float, ...]:
    """The order of the text, but with an op after the regions that it holds."""
    if isinstance(item, Value):
        first = item.block.first if item.block else None
        return (*first.place[:-1], float("-inf"), item.index) if first else ()
    op = item.members[-1] if isinstance(item, NameScope) else item
    return (*op.place, float("inf"))
