"""A frame: all that the screen shows at one moment. It is immutable and holds no IR."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from dataclasses import dataclass

from irstep.tui.draw.layout.geometry import Rect

from .rows import Text

Line = tuple[Text, ...]


class Slot(enum.Enum):
    """A place on the screen. Several panes may share one, as tabs."""

    GRAPH = "graph"
    LEFT = "left"
    RIGHT = "right"
    COST = "cost"
    CHECK = "check"
    BOTTOM = "bottom"
    DIALOG = "dialog"


@dataclass(frozen=True)
class Panel:
    """`lines` are those in sight, still to be scrolled sideways by `column`."""

    rect: Rect
    title: Line
    note: str
    lines: tuple[Line, ...]
    column: int = 0
    cursor: int | None = None
    focused: bool = False


@dataclass(frozen=True)
class Frame:
    """`served` counts the commands that have been carried out."""

    header: Line
    footer: Line
    panels: Mapping[Slot, Panel]
    served: int


class Effect(enum.Enum):
    """What only the screen can do."""

    QUIT = "quit"
    THEME = "theme"
    EDIT = "edit"
    COPY = "copy"
