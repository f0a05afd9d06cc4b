"""Orders a whole function depth-first from its outputs, and cuts that into bands."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import accumulate, pairwise

from irstep.ir.core import Block, Op, Value, captured_values

from .folding import Folding, Item, Look, NameScope, enclosing_scopes, is_constant, scope_path
from .naming import stem_of

SHORTEST, LONGEST = 40, 80


def folded_scopes(function: Op, look: Look) -> dict[Op, NameScope]:
    """Each op that lies in a folded scope, with the outermost such scope in its block."""
    found: dict[Op, NameScope] = {}
    scopes: dict[tuple[str, Block | None], NameScope] = {}
    plain = Folding(look)
    for op in function.walk() if look.scopes else ():
        path = scope_path(op)
        prefixes = (*enclosing_scopes(path), f"{path}/")
        name = next((prefix for prefix in prefixes if prefix in look.scopes), None)
        if name is not None and op is not function and op.results and not plain.is_folded(op):
            scope = found[op] = scopes.setdefault((name, op.block), NameScope(name))
            scope.members.append(op)
    if look.repeats:
        _join_repeats(list(scopes.values()), found)
    return found


def _join_repeats(scopes: Sequence[NameScope], found: dict[Op, NameScope]) -> None:
    """Scopes repeat a layer if their names differ only in numbers, their ops and types are the
    same, and each feeds the next."""
    heads: dict[Hashable, NameScope] = {}
    for scope in scopes:
        ops = Counter((op.name, op.result.type) for op in scope.members if not is_constant(op))
        kind = stem_of(scope.name), scope.members[0].block, frozenset(ops.items())
        head = heads.get(kind)
        sources = (value.op for op in scope.members for value in op.operands if value.op)
        if head is not None and any(found.get(source) is head for source in sources):
            head.members += scope.members
            head.times += 1
            found.update(dict.fromkeys(scope.members, head))
        else:
            heads[kind] = scope


def ordered_items(function: Op, folding: Folding) -> list[Item]:
    """Each box comes soon after those that feed it, and a region's before the op that holds it."""
    order: list[Item] = []
    for region in function.regions:
        for block in region.blocks:
            _order_block(block, folding, order)
    return order


def cut_bands(order: Sequence[Item]) -> list[Sequence[Item]]:
    """Runs of 40 to 80 items, each ending where the fewest edges pass."""
    if len(order) <= LONGEST:
        return [order]
    places: dict[Item | None, int] = {item: index for index, item in enumerate(order)}
    starts = [0] * (len(order) + 1)
    for index, item in enumerate(order):
        for value in item.operands if isinstance(item, Op) else ():
            source = places.get(value.owner if isinstance(value.owner, Op) else None, index)
            if 0 < index - source <= LONGEST:
                starts[source + 1] += 1
                starts[index + 1] -= 1
    passing = list(accumulate(starts))
    cuts = [0]
    while len(order) - cuts[-1] > LONGEST:
        last = min(cuts[-1] + LONGEST, len(order) - SHORTEST // 2)
        cuts.append(min(range(cuts[-1] + SHORTEST, last + 1), key=passing.__getitem__))
    return [order[start:end] for start, end in pairwise([*cuts, len(order)])]


def _order_block(block: Block, folding: Folding, order: list[Item]) -> None:
    ops = list(block)
    clusters = _clusters(ops)
    seen: set[Item] = set()

    def needs(item: Item) -> Iterator[Item]:
        if isinstance(item, Value):
            return
        members = item.members if isinstance(item, NameScope) else clusters.get(item, (item,))
        for op in members:
            values = captured_values(op) if op.regions else op.operands
            # The operand with the longest history first, so that the others stay beside their user.
            for value in sorted(values, key=depth_of) if len(values) > 1 else values:
                source = folding.source_of(value) if value.block is block else None
                if source is not None and not (isinstance(source, Op) and source in members):
                    yield source

    depths: dict[Op | Block, int] = {}
    for op in ops:
        depths[op] = min([depths.get(value.owner, 0) for value in op.operands], default=0) - 1

    def depth_of(value: Value) -> int:
        return depths.get(value.owner, 0)

    ends = [op for op in ops if not any(result.user_count for result in op.results)]
    # In a graph region, ops may feed only each other.
    for root in (*ends, *ops):
        start = folding.scopes.get(root, root)
        if start in seen or (folding.is_folded(root) and not root.regions):
            continue
        seen.update(clusters.get(root, (start,)))
        stack: list[tuple[Item, Iterator[Item]]] = [(start, needs(start))]
        while stack:
            item, pending = stack[-1]
            for source in pending:
                if source not in seen:
                    seen.update(clusters.get(source, (source,)))
                    stack.append((source, needs(source)))
                    break
            else:
                stack.pop()
                for member in clusters.get(item, (item,)):
                    _emit(member, folding, order)


def _emit(item: Item, folding: Folding, order: list[Item]) -> None:
    if isinstance(item, Op):
        if item.regions and item.symbol is None and not folding.is_collapsed(item):
            order += ordered_items(item, folding)
        if folding.is_folded(item):
            return
    order.append(item)


def _clusters(ops: Sequence[Op]) -> dict[Item, Collection[Op]]:
    """The members of each op's XLA cluster, which are drawn together."""
    named: dict[object, dict[Op, None]] = {}
    for op in ops:
        if "_XlaCluster" in op.attributes:
            named.setdefault(op.attr("_XlaCluster"), {})[op] = None
    return {op: members for members in named.values() for op in members}
