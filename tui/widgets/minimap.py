"""The minimap beside the graph. A click goes there."""

from __future__ import annotations

from functools import partial

from textual import events
from textual.strip import Strip

from irstep.tui.actions.moving import go_to_place
from irstep.tui.session.snapshot import Line

from .inks import Pen
from .lines import Inked, Order, strip_of


class MinimapView(Inked):
    ALLOW_SELECT = False
    lines: tuple[Line, ...] = ()

    def show(self, lines: tuple[Line, ...], pen: Pen) -> None:
        if (lines, pen) != (self.lines, self.pen):
            self.lines, self.pen = lines, pen
            self.refresh()

    def paint(self, y: int, pen: Pen) -> Strip:
        return strip_of(self.lines[y] if y < len(self.lines) else (), pen, 0, self.outer_size.width)

    def on_click(self, event: events.Click) -> None:
        if event.y < len(self.lines):
            self.post_message(Order(partial(go_to_place, place=(event.y + 0.5) / len(self.lines))))
