"""The check pane: whether this step changed the numbers."""

from __future__ import annotations

from dataclasses import replace

from irstep.tui.session.areas import Area
from irstep.tui.session.rows import Content, row, wrapped
from irstep.tui.session.state import Session


def content(session: Session, width: int, height: int) -> Content:
    step = session.timeline.current
    if step is None:
        return Content(wrapped(width, ("Each step gets a verdict.", "dim")))
    outcome = session.verdicts.of(step)
    if outcome is None:
        return Content([row(("· checking…", "dim"))], quiet=True)
    verdict = outcome.verdict
    probes = (
        f", {outcome.probes} probe{'s' if outcome.probes > 1 else ''}" if outcome.probes else ""
    )
    rows = [row((f"{verdict.sign} {verdict.value}", verdict.value), (probes, "dim"))]
    rows += wrapped(width, (outcome.reason, "text" if verdict.is_finding() else "dim"))
    if outcome.error is not None and outcome.error.result is not None:
        rows += wrapped(width, (str(outcome.error), "dim"))
    if Area.WITNESS in session.screen.tabs:
        return Content(rows)
    table = witness(session, width, height)
    return replace(table, rows=[*rows, *(table.rows[index] for index in range(len(table.rows)))])


def witness(session: Session, width: int, height: int) -> Content:
    outcome = session.outcome
    if outcome is None or outcome.witness is None:
        return Content([])
    rows = [
        one
        for name, values in outcome.witness.rows()
        for one in wrapped(width, (f"{name} ", "value"), values, hang=2)
    ]
    return Content(rows, note="W saves it")
