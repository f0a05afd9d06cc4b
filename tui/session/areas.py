"""The areas around the graph: which panes each holds, and which of them the user has up."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

_WIDE_FROM = 116
_TALL_FROM = 30


class Area(enum.Enum):
    """Several panes may share one, as tabs."""

    GRAPH = "graph"
    LEFT = "left"
    RIGHT = "right"
    COST = "cost"
    CHECK = "check"
    BOTTOM = "bottom"
    WITNESS = "witness"


class Pane(NamedTuple):
    title: str
    help: str


PANES = {
    "steps": Pane(
        "Steps", "Each pass and step with its cost change and verdict. Enter goes there."
    ),
    "outline": Pane("Outline", "Name scopes. Enter folds one into a box, or unfolds it."),
    "rule": Pane("Rule", "The rule of this step, its bindings and its conditions."),
    "op": Pane("Op", "The selected op. Enter follows an operand, a user or a step."),
    "why": Pane("Why", "Why rules do not fire, nearest miss first. Enter marks the match."),
    "cost": Pane("Cost", "This step's change and the module's total. ≥ and ~ mean assumed."),
    "check": Pane("Check", "Whether this step changed the numbers, and by how much."),
    "witness": Pane("Witness", "The elements that differ, the worst first. W saves them all."),
    "diff": Pane("Diff", "The ops that this step or pass removed, added and changed."),
    "text": Pane("Text", "The IR around the selection. Moving here moves the selection."),
    "table": Pane("Top", "The costliest ops. T sorts by the next model; enter selects."),
    "chart": Pane("Chart", "The module's cost over the steps. T takes the next model."),
    "damage": Pane("Damage", "The layers by the error that each does alone. Enter selects."),
}

Tabs = Mapping[Area, tuple[str, ...]]
_WIDE: Tabs = {
    Area.LEFT: ("steps", "outline"),
    Area.RIGHT: ("rule", "op", "why"),
    Area.COST: ("cost",),
    Area.CHECK: ("check",),
    Area.BOTTOM: ("diff", "text", "table", "chart"),
    Area.WITNESS: ("witness",),
}
_SHORT: Tabs = {
    Area.LEFT: _WIDE[Area.LEFT],
    Area.RIGHT: (*_WIDE[Area.RIGHT], "cost"),
    Area.BOTTOM: ("diff", "check", "text", "table", "chart"),
}
_NARROW: Tabs = {
    Area.BOTTOM: (
        *("diff", "steps", "rule", "cost", "check", "op"),
        *("why", "text", "outline", "table", "chart"),
    )
}


def tabs_for(width: int, height: int, is_pair: bool = False) -> Tabs:
    """On a narrow terminal, all panes are tabs below the graph."""
    tabs = _NARROW if width < _WIDE_FROM else _SHORT if height < _TALL_FROM else _WIDE
    return {**tabs, Area.BOTTOM: (*tabs[Area.BOTTOM], "damage")} if is_pair else tabs


@dataclass(frozen=True)
class Room:
    """What the screen tells of itself: the terminal's size, the columns and rows that each area
    has for text, and the first row in sight in each pane."""

    size: tuple[int, int] = (80, 24)
    areas: Mapping[Area, tuple[int, int]] = field(default_factory=dict)
    tops: Mapping[str, int] = field(default_factory=dict)


@dataclass
class Desk:
    """`asked` lists panes, the last one asked for last: each area shows the latest that it has."""

    room: Room = field(default_factory=Room)
    asked: list[str] = field(default_factory=lambda: ["text", "rule", "steps"])
    hidden: set[Area] = field(default_factory=set)
    focus: Area = Area.GRAPH
    maximised: bool = False
    has_stepped: bool = False
    side_by_side: bool = False
    minimap: bool = True
    sort_by: str | None = None
    is_pair: bool = False

    @property
    def size(self) -> tuple[int, int]:
        return self.room.size

    @property
    def tabs(self) -> Tabs:
        return tabs_for(*self.size, self.is_pair)

    @property
    def is_wide(self) -> bool:
        return Area.RIGHT in self.tabs

    def show(self, pane: str) -> None:
        self.asked = [*(tab for tab in self.asked if tab != pane), pane]

    def pane_in(self, area: Area) -> str:
        tabs = self.tabs[area]
        return next((tab for tab in reversed(self.asked) if tab in tabs), tabs[0])

    def area_of(self, pane: str) -> Area:
        """The graph's, for a pane that a terminal of this size has no tab for."""
        return next((area for area, tabs in self.tabs.items() if pane in tabs), Area.GRAPH)

    def is_up(self, pane: str) -> bool:
        area = self.area_of(pane)
        return area in self.tabs and area not in self.hidden and self.pane_in(area) == pane

    def room_in(self, area: Area) -> tuple[int, int]:
        """Of an area that has not shown yet, a guess: most of those lie below the right one."""
        areas = self.room.areas
        return areas.get(area) or areas.get(Area.RIGHT, (40, 10))
