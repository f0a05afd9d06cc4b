"""The check pane: whether this step changed the numbers."""

from __future__ import annotations

from irstep.rewrites.check.verdict import Verdict
from irstep.tui.session.rows import Content, row, wrapped
from irstep.tui.session.state import Session


def content(session: Session, width: int, height: int) -> Content:
    step = session.timeline.current
    if step is None:
        return Content(wrapped(width, ("Each step gets a verdict.", "dim")))
    outcome = session.verdicts.of(step)
    if outcome is None:
        return Content([row(("· checking…", "dim")), row()])
    verdict = outcome.verdict
    probes = f", {outcome.probes} probe{'s' * (outcome.probes > 1)}" if outcome.probes else ""
    rows = [row((f"{verdict.sign} {verdict.value}", verdict.value), (probes, "dim"))]
    rows += wrapped(width, (outcome.reason, "text" if verdict.is_finding() else "dim"))
    if outcome.error is not None and outcome.error.result is not None:
        rows += wrapped(width, (str(outcome.error), "dim"))
    roomy = height > 8
    if outcome.witness is not None and (verdict is not Verdict.EDGE or roomy):
        for name, values in outcome.witness.rows():
            rows += wrapped(width, (f"{name} ", "value"), values, hang=2)
    return Content(rows, note="W saves the witness" if outcome.witness else "")
