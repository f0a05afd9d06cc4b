"""The text pane: the IR around the selection, which it follows and moves."""

from __future__ import annotations

from functools import partial
from itertools import islice

from irstep.ir.core import Op
from irstep.ir.dialects import has
from irstep.ir.syntax.printer import Line, Printer
from irstep.ir.traits import Trait
from irstep.tui.actions.moving import select_in_text
from irstep.tui.draw.scene.folding import NameScope
from irstep.tui.session.graph import is_live
from irstep.tui.session.rows import Content, LazyRows, Row, plain, row
from irstep.tui.session.state import Session

from .highlight import highlighted

_PRINTER = Printer(brief=True)
_SMALL_REGION = 200
_REACH = 100


def content(session: Session, width: int, height: int) -> Content:
    graph = session.graph
    selected = graph.selected.members[-1] if isinstance(graph.selected, NameScope) else graph.op
    op = selected if is_live(selected) else next(graph.function.children(), None)
    if op is None:
        return Content([row(("There is no op here.", "dim"))])
    lines = _around(session, op)
    starts = {line.op: index for index, line in reversed(list(enumerate(lines)))}
    rows = LazyRows(len(lines), lambda i: _row(session, lines[i], starts[lines[i].op] == i))
    return Content(rows, starts.get(op, 0), live=True, subject=op.id)


def _row(session: Session, line: Line, is_start: bool) -> Row:
    timeline = session.timeline
    is_new = timeline.position and timeline.made_by(line.op) == timeline.position
    number = "+" if is_new else (is_start and timeline.module.line_of(line.op)) or ""
    command = (
        partial(select_in_text, op=line.op)
        if is_start and not has(line.op, Trait.FUNCTION)
        else None
    )
    gutter = (f"{number:>5} ", "added" if is_new else "dim")
    return row(gutter, "  " * line.depth, *highlighted(plain(line.text[:2100])), command=command)


def _around(session: Session, op: Op) -> list[Line]:
    """The lines of the ops near `op`, and of the op around them if it is that near too."""
    while (
        (parent := op.parent)
        and parent.parent
        and not has(parent, Trait.FUNCTION)
        and _is_small(parent)
    ):
        op = parent
    first = op
    for _ in range(_REACH):
        first = first.previous or first
    ops, each = list[Op](), first
    while len(ops) <= 2 * _REACH:
        ops.append(each)
        if each.next is None:
            break
        each = each.next
    lines = [
        line for one in ops for line in session.remembered(("lines", one), partial(_lines, one))
    ]
    if parent is not None and first.previous is None:
        heading = partial(next, _PRINTER.lines(parent))
        lines.insert(0, session.remembered(("heading", parent), heading))
    if parent is not None and ops[-1].next is None:
        lines.append(Line(parent, 0, "}"))
    return lines


def _lines(op: Op) -> list[Line]:
    return list(islice(_PRINTER.lines(op, 1), 20 * _SMALL_REGION))


def _is_small(op: Op) -> bool:
    return sum(1 for _ in islice(op.walk(), _SMALL_REGION + 1)) <= _SMALL_REGION
