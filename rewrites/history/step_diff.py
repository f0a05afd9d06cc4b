"""The text diff of a step, made from the ops that it touched and not from the whole module."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from irstep.ir.core import Op
from irstep.ir.errors import printable
from irstep.ir.syntax.printer import Printer

from .branch import Branch
from .timeline import Timeline

_PRINTER = Printer(brief=True)


@dataclass(frozen=True, slots=True)
class DiffRow:
    """An op's line before and after; None on the side where it does not exist."""

    key: int
    before: str | None
    after: str | None


def step_diff(timeline: Timeline) -> list[DiffRow]:
    """The current step's rows: what it removed, what it added, then what it modified."""
    step = timeline.current
    if step is None:
        return []
    change = step.change
    with timeline.before():
        removed = _whole_ops(change.removed)
        old = {op: printable(_PRINTER.summary(op)) for op in change.modified}
    with timeline.after():
        added = _whole_ops(change.added)
        new = {op: printable(_PRINTER.summary(op)) for op in _in_order(change.modified)}
    return [
        *(DiffRow(key, text, None) for key, text in removed),
        *(DiffRow(key, None, text) for key, text in added),
        *(DiffRow(op.id, old[op], text) for op, text in new.items()),
    ]


def diff_between(
    timeline: Timeline, old: tuple[Branch, int], new: tuple[Branch, int]
) -> list[DiffRow]:
    """The rows between any two points, each a branch and a step's number."""
    home = timeline.branch, timeline.position
    paths = [branch.steps[:number] for branch, number in (old, new)]
    apart = set(map(id, paths[0])) ^ set(map(id, paths[1]))
    changes = [step.change for path in paths for step in path if id(step) in apart]
    touched = {op for c in changes for op in (*c.added, *c.removed, *c.modified)}
    sides = []
    for point in (old, new):
        timeline.switch(*point)
        present = (op for op in timeline.module.walk() if op in touched)
        sides.append({op: printable(_PRINTER.summary(op)) for op in present})
    timeline.switch(*home)
    before, after = sides
    # Two branches that made the same op made two objects.
    same = set(before.values()) & set(after.values())
    rows = [DiffRow(op.id, text, None) for op, text in before.items() if op not in after]
    rows += [DiffRow(op.id, before.get(op), text) for op, text in after.items()]
    return [row for row in rows if not {row.before, row.after} - {None} <= same]


def unified(rows: Iterable[DiffRow]) -> list[str]:
    return [
        f"{sign} {text}"
        for row in rows
        for sign, text in (("-", row.before), ("+", row.after))
        if text is not None
    ]


def _in_order(ops: Iterable[Op]) -> list[Op]:
    return sorted(ops, key=lambda op: op.place)


def _whole_ops(ops: Iterable[Op]) -> list[tuple[int, str]]:
    within = set(ops)
    return [
        (line.op.id, printable("  " * line.depth + " ".join(line.text.split("\n"))))
        for op in _in_order(op for op in within if op.parent not in within)
        for line in _PRINTER.lines(op)
    ]
