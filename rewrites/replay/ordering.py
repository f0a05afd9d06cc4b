"""Puts ops in order within their blocks, with few moves."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from irstep.ir.core import Block, Op, captured_values
from irstep.ir.editor import Editor
from irstep.ir.edits import Place
from irstep.ir.traits import has_graph_regions


def late_producers(op: Op) -> Iterator[tuple[Op, Op]]:
    """Each producer of what `op` takes that does not come before it, with `op` or the op around
    it that is in the producer's block."""
    for value in captured_values(op):
        user: Op | None = op
        while user is not None and user.block is not value.block:
            user = user.parent
        if value.op and user and user.block and user.is_before(value.op):
            yield value.op, user


def graph_blocks(root: Op) -> set[Block | None]:
    """The blocks that have a use before its definition. Others are kept in order, also where an
    unknown op would allow more."""
    free = (op for op in root.walk() if op.parent and has_graph_regions(op.parent.dialect))
    return {producer.block for op in free for producer, _ in late_producers(op)}


def hoist_producers(
    editor: Editor, users: Iterable[Op], graphs: set[Block | None], most_moves: int
) -> list[Op]:
    """Move each op that comes after one of its users to just before it; give those moved.
    `most_moves` ends the attempt where ops use each other."""
    stack, moved = list(users), list[Op]()
    while stack and len(moved) < most_moves:
        for producer, user in late_producers(stack.pop()):
            if producer.block not in graphs:
                editor.move(producer, Place.before_op(user))
                moved.append(producer)
                stack.append(producer)
    return moved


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
