"""The widgets that show a frame: a bordered panel for each slot, and the two bars."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import groupby

from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from irstep.tui.actions.arranging import click, wheel
from irstep.tui.draw.scene.glyphs import cell_width, cut
from irstep.tui.session.frame import Line, Panel, Slot
from irstep.tui.session.rows import Command, Text, width_of

from .inks import Pen


@lru_cache(maxsize=1024)
def _strip(texts: Line, pen: Pen, start: int, width: int, at_cursor: bool = False) -> Strip:
    runs = groupby(texts, key=lambda text: pen.style(text, at_cursor))
    segments = [Segment(pen.text("".join(t.text for t in run)), style) for style, run in runs]
    return Strip(segments).crop_extend(start, start + width, pen.style(Text(""), at_cursor))


class Bar(Widget):
    """One line, at the top or the bottom."""

    ALLOW_SELECT = False
    line: Line = ()
    pen: Pen | None = None

    def show(self, line: Line, pen: Pen) -> None:
        if (line, pen) != (self.line, self.pen):
            self.line, self.pen = line, pen
            self.refresh()

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        return _strip(self.line, self.pen, 0, width) if self.pen else Strip.blank(width)


class PanelView(Widget):
    """Draws its own border, so that a title is styled text and never markup."""

    ALLOW_SELECT = False

    def __init__(self, slot: Slot, post: Callable[[Command], None]) -> None:
        super().__init__(id=slot.value)
        self.slot = slot
        self.panel: Panel | None = None
        self.pen: Pen | None = None
        self._post = post
        self.display = False

    def show(self, panel: Panel | None, pen: Pen) -> None:
        if (panel, pen) == (self.panel, self.pen):
            return
        if panel is not None and (self.panel is None or self.panel.rect != panel.rect):
            rect, styles = panel.rect, self.styles
            styles.offset, styles.width, styles.height = (rect.x, rect.y), rect.width, rect.height
        self.panel, self.pen, self.display = panel, pen, panel is not None
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        """With colour there is nothing for Textual's styling to add, and it is half of a paint."""
        if self.pen is None or not self.pen.colour:
            return super().render_lines(crop)
        return [self.render_line(y).crop(crop.x, crop.right) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        panel, pen = self.panel, self.pen
        if panel is None or pen is None:
            return Strip.blank(self.size.width)
        width, ink = panel.rect.width, "lit_wire" if panel.focused else "frame"
        heavy = panel.focused and not pen.colour
        level, upright, *corners = list("═║╔╗╚╝" if heavy else "─│╭╮╰╯")
        if y == 0:
            title = [Text(corners[0] + level + " ", ink), *panel.title, Text(" ")]
            rest = Text(level * max(0, width - 1 - width_of(title)), ink)
            top = _strip((*title, rest), pen, 0, width - 1)
            return Strip.join([top, _strip((Text(corners[1], ink),), pen, 0, 1)])
        if y == panel.rect.height - 1:
            note = f" {cut(panel.note, width - 6)} " if panel.note else ""
            lead = Text(corners[2] + level * (width - 3 - cell_width(note)), ink)
            return _strip((lead, Text(note, "dim"), Text(level + corners[3], ink)), pen, 0, width)
        pad = "" if self.slot is Slot.GRAPH else " "
        line = panel.lines[y - 1] if y <= len(panel.lines) else ()
        side = 1 + len(pad)
        return Strip.join(
            [
                _strip((Text(upright + pad, ink),), pen, 0, side),
                _strip(line, pen, panel.column, width - 2 * side, panel.cursor == y - 1),
                _strip((Text(pad + upright, ink),), pen, 0, side),
            ]
        )

    def on_click(self, event: events.Click) -> None:
        self._post(partial(click, slot=self.slot, x=event.x, y=event.y))

    def _turn(self, event: events.MouseEvent, by: int, sideways: bool = False) -> None:
        event.stop()
        rows, columns = (0, 3 * by) if sideways or event.shift else (by, 0)
        self._post(partial(wheel, slot=self.slot, rows=rows, columns=columns))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._turn(event, 1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._turn(event, -1)

    def on_mouse_scroll_right(self, event: events.MouseScrollRight) -> None:
        self._turn(event, 1, sideways=True)

    def on_mouse_scroll_left(self, event: events.MouseScrollLeft) -> None:
        self._turn(event, -1, sideways=True)
