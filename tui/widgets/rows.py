"""A pane of rows, with a cursor, scrollbars and text selection."""

from __future__ import annotations

from functools import partial
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.selection import Selection
from textual.strip import Strip

from irstep.tui.panes import choose
from irstep.tui.session.rows import width_of
from irstep.tui.session.snapshot import Line, Page

from .inks import Pen
from .lines import Inked, Order, marked, selected_text, strip_of

_FAR = 10**9


class RowsView(Inked, ScrollView, can_focus=True, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("home", f"move(-{_FAR})", show=False),
        Binding("end", f"move({_FAR})", show=False),
        Binding("pageup", "turn(-1)", show=False),
        Binding("pagedown", "turn(1)", show=False),
        Binding("left", "pan(-20)", show=False),
        Binding("right", "pan(20)", show=False),
        Binding("enter", "choose", show=False),
    ]

    class Scrolled(Message):
        """Rows have come into sight that the page lacks."""

    def __init__(self, pane: str) -> None:
        super().__init__(name=pane, classes=pane)
        self.pane, self.cursor = pane, 0
        self.page: Page | None = None
        self._lines: dict[int, Line] = {}
        self._is_lit = self._is_following = False

    def show(self, page: Page, pen: Pen, focused: bool) -> None:
        old, is_lit = self.page, focused or (page.live and page.follow is not None)
        if (page, pen, is_lit) == (old, self.pen, self._is_lit):
            return
        is_new = old is None or old.subject != page.subject
        # A selection may reach over rows that have left the page.
        kept = self._lines if self.text_selection and not is_new else {}
        self.page, self.pen, self._is_lit, self._lines = page, pen, is_lit, {**kept, **page.lines}
        if is_new:
            self.cursor, self._is_following = page.follow or 0, True
        self.cursor = max(0, min(self.cursor, page.total - 1))
        self._fit()
        self.refresh()

    def on_resize(self) -> None:
        self._fit()

    def _fit(self) -> None:
        """Sizes the scrollbars without a layout of the whole screen, and follows the cursor."""
        if self.page is None or not self.outer_size:
            return
        size = Size(max(map(width_of, self._lines.values()), default=0) + 1, self.page.total)
        if size != self.virtual_size:
            self.set_reactive(ScrollView.virtual_size, size)
            self._scroll_update(size)
        top, height = self.scroll_offset.y, self.scrollable_content_region.height
        if self._is_following and not top < self.cursor < top + height - 1:
            self.scroll_to(y=self.cursor - height // 2, animate=False)
        self._report_gaps()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        top = round(new_value)
        self._is_following &= top <= self.cursor < top + self.outer_size.height
        self._report_gaps()

    def _report_gaps(self) -> None:
        top, total = self.scroll_offset.y, self.page.total if self.page else 0
        if any(y not in self._lines for y in range(top, min(total, top + self.outer_size.height))):
            self.post_message(self.Scrolled())

    def paint(self, y: int, pen: Pen) -> Strip:
        left, index = round(self.scroll_x), round(self.scroll_y) + y
        line, raised = self._lines.get(index, ()), self._is_lit and index == self.cursor
        strip = strip_of(line, pen, left, self.outer_size.width - 1, raised)
        span = self.selection.get_span(index) if self.selection else None
        strip = marked(strip, line, left, span)
        return Strip.join([strip_of((), pen, 0, 1, raised), strip])

    def render_line(self, y: int) -> Strip:
        """With the offsets by which Textual finds the text under the mouse."""
        strip, (left, top) = super().render_line(y), self.scroll_offset
        margin, rest = strip.crop(0, 1), strip.crop(1)
        return Strip.join([margin.apply_offsets(left, top + y), rest.apply_offsets(left, top + y)])

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        return selected_text(self._lines, selection), "\n"

    def action_move(self, by: int) -> None:
        if self.page is None:
            return
        target = max(0, min(self.page.total - 1, self.cursor + by))
        if self.page.live:
            return self._choose(target, 1 if by > 0 else -1)
        self.cursor, self._is_following = target, False
        top, height = self.scroll_offset.y, self.scrollable_content_region.height
        self.scroll_to(y=max(min(top, target), target - height + 1), animate=False)
        self.refresh()

    def action_turn(self, pages: int) -> None:
        self.action_move(pages * self.outer_size.height)

    def action_pan(self, columns: int) -> None:
        self.scroll_to(x=self.scroll_x + columns, animate=False, force=True)

    def action_choose(self) -> None:
        self._choose(self.cursor)

    def on_click(self, event: events.Click) -> None:
        index = self.scroll_offset.y + event.y
        if event.widget is self and self.page and index < self.page.total:
            event.prevent_default()
            if not self.text_selection:
                self.cursor = index
                self.refresh()
                self._choose(index)

    def _choose(self, index: int, onward: int = 0) -> None:
        self.post_message(Order(partial(choose, pane=self.pane, index=index, onward=onward)))
