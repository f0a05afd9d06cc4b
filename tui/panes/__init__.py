"""The panes beside the graph. Each is a function from the session to rows of text."""

from __future__ import annotations

from collections.abc import Callable

from irstep.tui.session.rows import Content, Job
from irstep.tui.session.state import Session

from . import chart, check, cost, damage, diff, inspector, ir_text, outline, rule, steps, table, why

_CONTENTS: dict[str, Callable[[Session, int, int], Content]] = {
    "steps": steps.content,
    "outline": outline.content,
    "rule": rule.content,
    "op": inspector.content,
    "why": why.content,
    "cost": cost.content,
    "check": check.content,
    "witness": check.witness,
    "diff": diff.content,
    "text": ir_text.content,
    "table": table.content,
    "chart": chart.content,
    "damage": damage.content,
}
"""Each takes the session, and the width and height that its pane has."""


def content_of(session: Session, pane: str) -> Content:
    screen = session.screen
    return _CONTENTS[pane](session, *screen.room_in(screen.area_of(pane)))


def choose(session: Session, pane: str, index: int, onward: int = 0) -> Job | None:
    """Run a row's command. With `onward`, 1 or -1, that of the first row that way with one."""
    rows, session.notice = content_of(session, pane).rows, None
    while 0 <= index < len(rows):
        if (command := rows[index].command) is not None:
            return command(session)
        index = index + onward if onward else -1
    return None
