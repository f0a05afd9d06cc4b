"""The graph and its minimap. The engine scrolls the graph, since it lays out only what shows."""

from __future__ import annotations

from functools import partial

from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.scrollbar import ScrollDown, ScrollLeft, ScrollRight, ScrollTo, ScrollUp
from textual.selection import Selection
from textual.strip import Strip

from irstep.tui.actions.moving import click, page, scroll, scroll_to
from irstep.tui.session.rows import Command
from irstep.tui.session.snapshot import Drawing

from .inks import Pen
from .lines import Inked, Order, marked, selected_text, strip_of

_WHEEL = 3


class GraphView(Inked, ScrollView, can_focus=True, inherit_bindings=False):
    drawing: Drawing | None = None

    def show(self, drawing: Drawing, pen: Pen) -> None:
        if (drawing, pen) != (self.drawing, self.pen):
            self.drawing, self.pen = drawing, pen
            if (size := Size(*drawing.extent)) != self.virtual_size:
                # Setting it plainly would lay out the whole screen.
                self.set_reactive(ScrollView.virtual_size, size)
                self._scroll_update(size)
            self.scroll_x, self.scroll_y = drawing.corner
            self.refresh()

    def paint(self, y: int, pen: Pen) -> Strip:
        drawing = self.drawing
        line = drawing.lines[y] if drawing and y < len(drawing.lines) else ()
        left = drawing.corner[0] if drawing else 0
        strip = strip_of(line, pen, left, self.outer_size.width)
        return marked(strip, line, left, self.selection.get_span(y) if self.selection else None)

    def render_line(self, y: int) -> Strip:
        return super().render_line(y).apply_offsets(self.scroll_offset.x, y)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        lines = self.drawing.lines if self.drawing else ()
        return selected_text(dict(enumerate(lines)), selection), "\n"

    def _ask(self, event: Message, command: Command) -> None:
        event.stop()
        event.prevent_default()
        self.post_message(Order(command))

    def on_click(self, event: events.Click) -> None:
        if event.widget is self and not self.text_selection:
            self._ask(event, partial(click, x=event.x, y=event.y))

    def _turn(self, event: events.MouseEvent, by: int, sideways: bool = False) -> None:
        rows, columns = (0, 3 * by) if sideways or event.shift else (by, 0)
        self._ask(event, partial(scroll, rows=_WHEEL * rows, columns=_WHEEL * columns))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._turn(event, 1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._turn(event, -1)

    def on_mouse_scroll_right(self, event: events.MouseScrollRight) -> None:
        self._turn(event, 1, sideways=True)

    def on_mouse_scroll_left(self, event: events.MouseScrollLeft) -> None:
        self._turn(event, -1, sideways=True)

    def on_scroll_to(self, event: ScrollTo) -> None:
        self._ask(event, partial(scroll_to, x=event.x, y=event.y))

    def on_scroll_up(self, event: ScrollUp) -> None:
        self._ask(event, partial(page, pages=-1))

    def on_scroll_down(self, event: ScrollDown) -> None:
        self._ask(event, partial(page, pages=1))

    def on_scroll_left(self, event: ScrollLeft) -> None:
        self._ask(event, partial(scroll, rows=0, columns=-self.outer_size.width // 2))

    def on_scroll_right(self, event: ScrollRight) -> None:
        self._ask(event, partial(scroll, rows=0, columns=self.outer_size.width // 2))
