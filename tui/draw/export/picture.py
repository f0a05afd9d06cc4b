"""A picture: what one export shows. Like a scene, it is plain data and holds no IR."""

from __future__ import annotations

from dataclasses import dataclass

from irstep.tui.draw.scene.model import Scene, View


@dataclass(frozen=True, slots=True)
class Picture:
    """`bands` is one scene for a step or a view. For a whole function it is many, top to bottom;
    a STUB input whose `source` is in another band becomes a wire."""

    bands: tuple[Scene, ...]
    title: str = ""
    subtitle: str = ""
    """The rule's formula."""
    notes: tuple[str, ...] = ()
    """The cost change and the verdict."""
    view: View = View.BOTH
    heat_legend: tuple[str, str, str] | None = None
    """The cost model, and the figures for the lowest and the highest heat."""
    diff: tuple[str, ...] = ()
    """Lines that start with "+", "-" or " "."""
