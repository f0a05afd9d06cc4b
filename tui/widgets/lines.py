"""Turns lines of inked text into what Textual paints, and shows single ones."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from rich.text import Text as RichText
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from irstep.tui.draw.scene.glyphs import cell_width, cut
from irstep.tui.session.rows import Command, Text, plain, width_of
from irstep.tui.session.snapshot import Line

from .inks import Pen


class Order(Message):
    """A command for the engine."""

    def __init__(self, command: Command) -> None:
        super().__init__()
        self.command = command


@lru_cache(maxsize=1024)
def strip_of(line: Line, pen: Pen, start: int, width: int, raised: bool = False) -> Strip:
    styles, texts, used = list[Style](), list[str](), 0
    for text in line:
        style = pen.style(text, raised)
        if styles and style is styles[-1]:
            texts[-1] += text.text
        elif used < start + width:
            styles.append(style)
            texts.append(text.text)
        else:
            break
        used += cell_width(text.text)
    segments = map(Segment, map(pen.text, texts), styles)
    return Strip(segments).crop_extend(start, start + width, pen.style(Text(""), raised))


def text_of(line: Line) -> str:
    return "".join(text.text for text in line)


def marked(strip: Strip, line: Line, left: int, span: tuple[int, int] | None) -> Strip:
    """With the selected characters reversed. `strip` shows `line` from the column `left`."""
    if span is None:
        return strip
    text = text_of(line)
    ends = (span[0], len(text) if span[1] < 0 else span[1])
    start, end = (max(0, cell_width(text[:at]) - left) for at in ends)
    selected = Strip(Segment.apply_style(strip.crop(start, end), post_style=Style(reverse=True)))
    return Strip.join([strip.crop(0, start), selected, strip.crop(max(start, end))])


def selected_text(lines: Mapping[int, Line], selection: Selection) -> str:
    spans = ((index, selection.get_span(index)) for index in sorted(lines))
    return "\n".join(
        text_of(lines[index])[span[0] : None if span[1] < 0 else span[1]].rstrip()
        for index, span in spans
        if span is not None
    )


def rich_text(line: Line, pen: Pen) -> RichText:
    """For stock widgets, which would read a string as markup."""
    return RichText.assemble(*((t.text, pen.foreground(t.ink)) for t in line), no_wrap=True, end="")


class Inked(Widget):
    """Paints every cell itself. With colour there is nothing for Textual's styling to add, and
    that is half of a paint."""

    pen: Pen | None = None
    selection: Selection | None = None

    def selection_updated(self, selection: Selection | None) -> None:
        self.selection = selection
        self.refresh()

    def paint(self, y: int, pen: Pen) -> Strip:
        raise NotImplementedError

    def render_line(self, y: int) -> Strip:
        return (
            self.paint(y, self.pen)
            if self.pen
            else Strip.blank(self.outer_size.width, self.rich_style)
        )

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.pen is None or not self.pen.colour:
            return super().render_lines(crop)
        return [self.paint(y, self.pen).crop(crop.x, crop.right) for y in crop.line_range]


class Stack(Widget):
    """Holds widgets that cover it, and so paints nothing, which spares a third of each paint."""

    def render_lines(self, crop: Region) -> list[Strip]:
        return []


class Ribbon(Inked):
    """One line, with a note at its right end."""

    ALLOW_SELECT = False
    line: Line = ()
    note = ""

    def show(self, line: Line, pen: Pen, note: str = "") -> None:
        if (line, pen, note) != (self.line, self.pen, self.note):
            self.line, self.pen, self.note = line, pen, note
            self.refresh()

    def paint(self, y: int, pen: Pen) -> Strip:
        room = self.outer_size.width - width_of(self.line) - 1
        note = cut(plain(self.note), room - 2) if room > 6 else ""
        tail = Text(" " * (room - cell_width(note)) + note, "dim")
        return strip_of((*self.line, tail), pen.on_bar, 0, self.outer_size.width)


class Grip(Widget):
    """Dragging it moves an edge of the widget whose id is `moves`."""

    ALLOW_SELECT = False
    moves = ""

    class Dragged(Message):
        def __init__(self, moves: str, x: int, y: int) -> None:
            super().__init__()
            self.moves, self.x, self.y = moves, x, y

    def on_mouse_down(self) -> None:
        if self.moves:
            self.capture_mouse()

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self.post_message(self.Dragged(self.moves, event.screen_x, event.screen_y))


class Divider(Grip):
    """The upright line between two areas."""

    def __init__(self, moves: str) -> None:
        super().__init__(id=f"by-{moves}")
        self.moves = moves

    def render(self) -> str:
        return ""
