"""The text pane: the IR around the selection, which it follows and moves."""

from __future__ import annotations

from functools import partial
from itertools import islice

from irstep.ir.core import Op
from irstep.ir.syntax.printer import Line, Printer
from irstep.tui.actions.moving import select_in_text
from irstep.tui.draw.scene.folding import NameScope
from irstep.tui.session.graph import is_live
from irstep.tui.session.rows import Content, Row, plain, row
from irstep.tui.session.state import Session

from .highlight import highlighted

_PRINTER = Printer(brief=True)
_SMALL_REGION = 200


def content(session: Session, width: int, height: int) -> Content:
    graph = session.graph
    selected = graph.selected.members[-1] if isinstance(graph.selected, NameScope) else graph.op
    op = selected if is_live(selected) else next(graph.function.children(), None)
    if op is None:
        return Content([row(("There is no op here.", "dim"))])
    lines = _around(op, height + 2)
    starts = {line.op: index for index, line in reversed(list(enumerate(lines)))}
    first = max(0, starts.get(op, 0) - height - 2)
    rows = [
        _row(session, line, starts[line.op] == index)
        for index, line in enumerate(lines[first : first + 2 * height + 5], first)
    ]
    return Content(rows, starts.get(op, 0) - first, live=True)


def _row(session: Session, line: Line, is_start: bool) -> Row:
    timeline = session.timeline
    is_new = timeline.position and timeline.made_by(line.op) == timeline.position
    number = "+" if is_new else str(timeline.module.line_of(line.op) or "") * is_start
    command = (
        partial(select_in_text, op=line.op) if is_start and line.op.name != "func.func" else None
    )
    gutter = (f"{number:>5} ", "added" if is_new else "dim")
    return row(gutter, "  " * line.depth, *highlighted(plain(line.text[:2100])), command=command)


def _around(op: Op, reach: int) -> list[Line]:
    """The lines of the ops within `reach` of `op`, and of the op around them if it is that near."""
    while (
        (parent := op.parent) and parent.parent and parent.name != "func.func" and _is_small(parent)
    ):
        op = parent
    first = op
    for _ in range(reach):
        first = first.previous or first
    ops, each = list[Op](), first
    while len(ops) <= 2 * reach:
        ops.append(each)
        if each.next is None:
            break
        each = each.next
    lines = [line for one in ops for line in islice(_PRINTER.lines(one, 1), 20 * _SMALL_REGION)]
    if parent is not None and first.previous is None:
        lines.insert(0, next(_PRINTER.lines(parent)))
    if parent is not None and ops[-1].next is None:
        lines.append(Line(parent, 0, "}"))
    return lines


def _is_small(op: Op) -> bool:
    return sum(1 for _ in islice(op.walk(), _SMALL_REGION + 1)) <= _SMALL_REGION
