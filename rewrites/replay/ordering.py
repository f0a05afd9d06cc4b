"""Puts ops in order within their blocks, with few moves."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from ...ir.core import Block, Op, captured_values
from ...ir.editor import Editor
from ...ir.edits import Place
from ...ir.traits import has_graph_regions


def hoist_producers(editor: Editor, users: Iterable[Op], most_moves: int) -> list[Op]:
    """Move each op that comes after one of its users to just before it; give those moved.
    `most_moves` ends the attempt where ops use each other."""
    stack, moved = list(users), list[Op]()
    while stack and len(moved) < most_moves:
        op = stack.pop()
        for value in captured_values(op):
            producer, block = value.op, value.block
            if producer is None or block is None or not _is_ordered(block):
                continue
            user: Op | None = op
            while user is not None and user.block is not block:
                user = user.parent
            if user is not None and user.is_before(producer):
                editor.move(producer, Place.before_op(user))
                moved.append(producer)
                stack.append(producer)
    return moved


def _is_ordered(block: Block) -> bool:
    owner = block.parent
    return owner is not None and not has_graph_regions(owner)


def arrange(editor: Editor, block: Block, wanted: Sequence[Op]) -> None:
    """Bring the ops of `block` into the order `wanted`."""
    ranks = {op: rank for rank, op in enumerate(wanted)}
    staying = _longest_rising([ranks[op] for op in block])
    following = None
    for op in reversed(wanted):
        if ranks[op] not in staying:
            editor.move(op, Place(block, following))
        following = op


def _longest_rising(numbers: Sequence[int]) -> set[int]:
    ends: list[int] = []
    before: dict[int, int | None] = {}
    for number in numbers:
        length = bisect_left(ends, number)
        ends[length : length + 1] = [number]
        before[number] = ends[length - 1] if length else None
    found, last = set(), ends[-1] if ends else None
    while last is not None:
        found.add(last)
        last = before[last]
    return found
