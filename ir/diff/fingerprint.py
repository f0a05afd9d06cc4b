"""Hashes that are equal for ops that do the same, whatever their values are called."""

from __future__ import annotations

import re
from collections.abc import Iterator

from irstep.ir.attributes import Attribute, DictAttr, ListAttr
from irstep.ir.core import Attributes, Block, Op, Region, Value
from irstep.ir.dense import DenseAttr, ResourceAttr
from irstep.ir.syntax.forms.opaque import TEXT
from irstep.ir.traits import Trait
from irstep.ir.types import Type

_NAME = re.compile(r'("(?:[^"\\]|\\.)*+")|%[\w$.-]+')

Outline = tuple[str, int, int, Attribute | None]
"""What no edit can change about an op: its name, its numbers of results and regions, and the
text of a syntax that is not understood."""


def outline(op: Op) -> Outline:
    text = op.attributes.get(TEXT)
    return op.name, len(op.results), len(op.regions), text


def unnamed_text(attributes: Attributes) -> str:
    """The text of an opaque op, with numbers for the names of its regions' arguments."""
    numbers: dict[str, int] = {}

    def number(found: re.Match[str]) -> str:
        return found.group(1) or f"%{numbers.setdefault(found.group(), len(numbers))}"

    text = attributes.get(TEXT)
    return _NAME.sub(number, str(text.plain)) if text else ""


def is_scope(op: Op) -> bool:
    """Whether the ops within `op` are matched only among themselves, as a function's are."""
    return bool(op.regions) and (op.name in Trait.ISOLATED.ops or "sym_name" in op.attributes)


def same_attribute(a: Attribute | None, b: Attribute | None) -> bool:
    if isinstance(a, ResourceAttr) and isinstance(b, ResourceAttr):
        # A dump of one function names a blob and leaves it out.
        is_same = a.name == b.name if a.elided or b.elided else _content(a) == _content(b)
        return is_same and a.type == b.type
    if isinstance(a, ListAttr) and isinstance(b, ListAttr):
        return len(a.items) == len(b.items) and all(map(same_attribute, a.items, b.items))
    if isinstance(a, DictAttr) and isinstance(b, DictAttr):
        return not changed_attributes(a.entries, b.entries)
    return a is b or a == b


def changed_attributes(old: Attributes, new: Attributes) -> list[str]:
    return sorted(n for n in {*old, *new} if not same_attribute(old.get(n), new.get(n)))


def _content(attribute: Attribute) -> str | bytes:
    if isinstance(attribute, ResourceAttr):
        return attribute.blobs.get(attribute.name.strip('"'), attribute.name)
    return attribute.literal_digest if isinstance(attribute, DenseAttr) else str(attribute)


def flow_order(region: Region) -> list[Block]:
    """The blocks in an order that depends on the branches and not on the text."""
    if len(region.blocks) < 2:
        return region.blocks
    # Imported late: it is slow to load, and few models have branches.
    import networkx as nx

    flow: nx.DiGraph[Block] = nx.DiGraph()
    flow.add_nodes_from(region.blocks)
    flow.add_edges_from((a, b) for a in region.blocks if a.last for b in a.last.successors)
    return [block for block in nx.dfs_preorder_nodes(flow) if block.region is region]


class Fingerprints:
    """An op's `label` covers the op alone. Its `origin` also covers all that it is computed
    from and all that it holds."""

    def __init__(self) -> None:
        self.label: dict[Op, int] = {}
        self.origin: dict[Op, int] = {}
        self.of_value: dict[Value, int] = {}
        self._open: set[int] = set()
        # The reader shares dictionaries and types between ops, so each is hashed once.
        self._hashes: dict[int, int] = {}

    def take(self, scope: Op) -> list[Op]:
        """Hash the ops of `scope`, and list them with each op after those within it."""
        ops: list[Op] = []
        self._take_regions(scope, 0, ops)
        return ops

    def _take_regions(self, owner: Op, seed: int, ops: list[Op]) -> int:
        of_value, held = self.of_value, 0
        # A loop within a loop that has the same bounds has other variables.
        while seed in self._open:
            seed = hash((seed,))
        self._open.add(seed)
        for number, block in enumerate(_blocks(owner)):
            for argument in block.arguments:
                of_value.setdefault(argument, hash((seed, number, argument.index)))
            for op in block:
                label = self.label[op] = self._label(op)
                origin = hash((label, *[of_value.get(value) for value in op.operands]))
                if op.regions and not is_scope(op):
                    origin = hash((origin, self._take_regions(op, origin, ops)))
                self.origin[op] = origin
                for result in op.results:
                    of_value[result] = origin + result.index
                held += origin
                ops.append(op)
        self._open.remove(seed)
        return held

    def _label(self, op: Op) -> int:
        known = self._hashes.get(id(op.attributes))
        if known is None:
            entries = {name: _content(value) for name, value in op.attributes.items()}
            entries[TEXT] = unnamed_text(op.attributes)
            known = self._hashes[id(op.attributes)] = hash(frozenset(entries.items()))
        return hash((op.name, known, len(op.regions), *[self._type(r.type) for r in op.results]))

    def _type(self, type_: Type) -> int:
        known = self._hashes.get(id(type_))
        if known is None:
            known = self._hashes[id(type_)] = hash(str(type_))
        return known


def _blocks(op: Op) -> Iterator[Block]:
    return (block for region in op.regions for block in flow_order(region))
