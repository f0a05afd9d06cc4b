"""Writes a timeline's current step as a picture, for those who use irstep as a library."""

from __future__ import annotations

from pathlib import Path

from irstep.ir.errors import IrstepError
from irstep.rewrites.history.timeline import Timeline
from irstep.tui.draw.scene.model import View

from .files import export
from .pictures import step_picture


def export_step(timeline: Timeline, path: str | Path, view: str = "both") -> None:
    """Write `.svg`, `.png`, `.dot` or `.html`. `view` is `before`, `both` or `after`."""
    views = [each.value for each in View]
    if view not in views:
        raise IrstepError(f"the view is one of {', '.join(views)}, not {view!r}")
    if timeline.current is None:
        raise IrstepError("step 0 is the input; take a step before exporting it")
    export(step_picture(timeline, View(view)), Path(path))
