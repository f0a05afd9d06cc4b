"""Follows a value back through the loops, conditionals and branches that only hand it on."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from irstep.ir.core import Block, Op, Value
from irstep.ir.dialects import has
from irstep.ir.traits import Trait

_CARRYING = ("scf.for", "affine.for")
_CHOOSING = ("scf.if", "affine.if")


def origins(value: Value, is_end: Callable[[Value], bool], through_views: bool) -> list[Value]:
    """All that `value` may be, or be a view of. The search stops at each value that `is_end`."""
    seen, pending, found = {value}, [value], []
    while pending:
        value = pending.pop()
        earlier = () if is_end(value) else _handed(value, through_views)
        found += [] if earlier else [value]
        pending += [each for each in dict.fromkeys(earlier) if each not in seen]
        seen.update(earlier)
    return found


def is_kept(carried: Value, later: Value) -> bool:
    """Whether `later`, which a loop hands to its next turn, is what this turn was given."""
    return origins(later, lambda value: value is carried, False) == [carried]


def _handed(value: Value, through_views: bool) -> Sequence[Value]:
    op, block = value.op, value.block
    if op is not None:
        if op.name in _CARRYING:
            return _carried(op, value.index)
        if op.name in _CHOOSING:
            return _yielded(op, value.index)
        return op.operands[:1] if through_views and has(op, Trait.VIEW) else ()
    if block is None or block.region is None or block.parent is None:
        return ()
    if block is not block.region.blocks[0]:
        ends = (each.last for each in block.region.blocks if each.last)
        return [given[value.index] for end in ends for given in _passed(end, block)]
    is_carried = block.parent.name in _CARRYING and value.index > 0
    return _carried(block.parent, value.index - 1) if is_carried else ()


def _carried(loop: Op, index: int) -> list[Value]:
    return [loop.operands[index - len(loop.results)], *_yielded(loop, index)]


def _yielded(op: Op, index: int) -> list[Value]:
    blocks = (block for region in op.regions for block in region.blocks)
    return [block.last.operands[index] for block in blocks if block.last]


def _passed(branch: Op, target: Block) -> list[Sequence[Value]]:
    """A branch's operands end in the arguments of all its successors."""
    found: list[Sequence[Value]] = []
    end = len(branch.operands)
    for successor in reversed(branch.successors):
        start = end - len(successor.arguments)
        found += [branch.operands[start:end]] if successor is target else []
        end = start
    return found
