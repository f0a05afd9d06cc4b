"""An area of the screen: its panes as tabs, with the shown one's note beside them."""

from __future__ import annotations

from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.widgets import Tab, TabbedContent, TabPane, Tabs

from irstep.tui.actions.arranging import show_pane
from irstep.tui.session.areas import PANES, Area
from irstep.tui.session.rows import Text
from irstep.tui.session.snapshot import Line, Snapshot

from .inks import Pen
from .lines import Grip, Order, Ribbon, Stack
from .listings import OutlineView, TableView
from .rows import RowsView

PaneView = RowsView | OutlineView | TableView
_VIEWS: dict[str, type[PaneView]] = {"outline": OutlineView, "table": TableView}


class Note(Ribbon, Grip):
    """The rest of the row of tabs."""


class Dock(Stack):
    """A lone pane has a title in place of tabs."""

    def __init__(self, area: Area, panes: tuple[str, ...]) -> None:
        super().__init__(id=area.value)
        self.views = {pane: _VIEWS.get(pane, RowsView)(pane) for pane in panes}
        self.pane = panes[0]
        self._tabbed, self._note = TabbedContent() if len(panes) > 1 else None, Note()
        self._note.moves = "lower" if area in (Area.BOTTOM, Area.WITNESS) else ""

    def compose(self) -> ComposeResult:
        if self._tabbed is None:
            yield from (self._note, self.views[self.pane])
            return
        with self._tabbed:
            for pane, view in self.views.items():
                tab = TabPane(PANES[pane].title, view, id=f"pane-{pane}")
                # It would bring its tab up after a later snapshot has chosen another.
                tab.disable_messages(TabPane.Focused)
                yield tab
        self._note.add_class("-beside-tabs")
        self._note.styles.margin = (0, 0, 0, sum(len(PANES[p].title) + 2 for p in self.views))
        yield self._note

    def on_mount(self) -> None:
        for tabs in self.query(Tabs):
            tabs.can_focus = False

    @property
    def room(self) -> tuple[int, int]:
        """Less the tabs, a margin and the scrollbar."""
        return max(8, self.size.width - 2), max(1, self.size.height - 1)

    def show(self, snapshot: Snapshot, pen: Pen) -> None:
        pane = next((pane for pane in self.views if pane in snapshot.pages), None)
        if pane is None:
            return
        self.pane, page, focused = pane, snapshot.pages[pane], snapshot.focus == pane
        title: Line = ()
        if self._tabbed is None:
            title = (Text(f" {PANES[pane].title} ", "focus" if focused else "strong"),)
        else:
            self._tabbed.active = f"pane-{pane}"
            self._tabbed.query_one(Tabs).set_class(focused, "-focused")
        self.views[pane].show(page, pen, focused)
        self._note.show(title, pen, page.note)

    def on_click(self, event: events.Click) -> None:
        pane, tabbed = self.pane, self._tabbed
        if tabbed is not None and isinstance(event.widget, Tab):
            pane = next(p for p in self.views if tabbed.get_tab(f"pane-{p}") is event.widget)
        self.post_message(Order(partial(show_pane, pane=pane, focus=True)))
