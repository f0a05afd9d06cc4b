"""Copying to the clipboard, by way of the terminal, so that it works over SSH too."""

from __future__ import annotations

from irstep.ir.core import Op
from irstep.ir.errors import IrstepError, printable
from irstep.ir.syntax.printer import Printer
from irstep.rewrites.history.step_diff import step_diff, unified
from irstep.tui.draw.scene.witness import finding_lines
from irstep.tui.session.areas import Area
from irstep.tui.session.snapshot import Errand
from irstep.tui.session.state import Session


def copy(session: Session) -> None:
    """What the focused pane is about. In the graph: the selection, a finding or the diff."""
    screen, outcome = session.screen, session.outcome
    pane = screen.pane_in(screen.focus) if screen.focus is not Area.GRAPH else None
    if pane not in ("op", "text", "diff", "check", "witness"):
        if session.graph.selected is not None or session.timeline.current is None:
            pane = "op"
        else:
            pane = "check" if outcome and outcome.verdict.is_finding() else "diff"
    if pane == "diff":
        comparison = session.findings.comparison
        what, lines = (
            "diff",
            unified(comparison[2] if comparison else step_diff(session.graph.shown)),
        )
    elif pane in ("check", "witness"):
        what = "witness" if outcome and outcome.witness else "verdict"
        lines = finding_lines(outcome, most=20) if outcome else []
    else:
        what, lines = "op", _op(session.graph.op)
    if not lines:
        raise IrstepError(f"there is no {what} to copy here")
    session.errand(Errand.COPY, "\n".join(map(printable, lines)))
    session.say(f"copied the {what}")


def _op(op: Op | None) -> list[str]:
    lines = Printer().lines(op) if op else ()
    return ["  " * line.depth + text for line in lines for text in line.text.split("\n")]
