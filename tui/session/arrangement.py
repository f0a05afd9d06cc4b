"""Where each slot goes on a terminal of a given size, and which panes it holds."""

from __future__ import annotations

from collections.abc import Callable

from irstep.tui.draw.layout.geometry import Rect

from .frame import Slot
from .state import Screen

WIDE_FROM = 116
_TALL_FROM = 30
_WIDE_TABS = {
    Slot.LEFT: ("steps", "outline"),
    Slot.RIGHT: ("rule", "op", "why"),
    Slot.COST: ("cost",),
    Slot.CHECK: ("check",),
    Slot.BOTTOM: ("diff", "text", "table", "chart"),
}
_SHORT_TABS = {
    Slot.LEFT: ("steps", "outline"),
    Slot.RIGHT: ("rule", "op", "why", "cost", "check"),
    Slot.BOTTOM: _WIDE_TABS[Slot.BOTTOM],
}
_NARROW_TABS: dict[Slot, tuple[str, ...]] = {
    Slot.BOTTOM: (
        "diff",
        "steps",
        "rule",
        "cost",
        "check",
        "op",
        "why",
        "text",
        "outline",
        "table",
        "chart",
    )
}


def tabs_for(screen: Screen) -> dict[Slot, tuple[str, ...]]:
    """On a narrow terminal, all panes are tabs below the graph."""
    width, height = screen.size
    return _NARROW_TABS if width < WIDE_FROM else _SHORT_TABS if height < _TALL_FROM else _WIDE_TABS


def pane_in(screen: Screen, slot: Slot) -> str:
    tabs = tabs_for(screen)[slot]
    return next((tab for tab in reversed(screen.tabs) if tab in tabs), tabs[0])


def slot_of(screen: Screen, pane: str) -> Slot:
    return next(slot for slot, tabs in tabs_for(screen).items() if pane in tabs)


def arrange(screen: Screen, rows_of: Callable[[str, int], int]) -> dict[Slot, Rect]:
    """`rows_of(pane, width)` is the number of rows that a pane would like."""
    tabs = tabs_for(screen)
    width, height = max(screen.size[0], 12), max(screen.size[1] - 2, 6)
    if screen.focus is not Slot.GRAPH and screen.focus not in tabs:
        screen.focus = Slot.GRAPH
    if screen.maximised:
        return {screen.focus: Rect(0, 1, width, height)}
    bottom = max(3, min(14, height * 3 // 10 if height < 30 else height * 2 // 7))
    upper = height - bottom
    rects = {Slot.BOTTOM: Rect(0, 1 + upper, width, bottom)}
    if Slot.LEFT not in tabs:
        return rects | {Slot.GRAPH: Rect(0, 1, width, upper)}
    left, right = min(38, max(28, width // 5)), min(52, max(32, width // 4))
    rects[Slot.LEFT] = Rect(0, 1, left, upper)
    rects[Slot.GRAPH] = Rect(left, 1, width - left - right, upper)
    y = 1 + upper
    crowded = upper < _TALL_FROM and pane_in(screen, Slot.RIGHT) != "rule"
    for slot in (Slot.CHECK, Slot.COST):
        if slot in tabs and not (slot is Slot.COST and crowded and screen.focus is not slot):
            # A witness may take half the column; the cost shares what is left with the rule.
            rows = max(3, min(rows_of(slot.value, right - 4) + 2, (y - 1) // 2))
            y -= rows
            rects[slot] = Rect(width - right, y, right, rows)
    return rects | {Slot.RIGHT: Rect(width - right, 1, right, y - 1)}
