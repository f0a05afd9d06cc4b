"""The main screen: the graph, the areas around it, and the keys that apply now."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.message import Message
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Footer, ProgressBar

from irstep.tui.actions.hints import HINTS
from irstep.tui.actions.table import BY_KEY
from irstep.tui.session.areas import Area, Room, Tabs, tabs_for
from irstep.tui.session.rows import Text
from irstep.tui.session.snapshot import Line, Snapshot
from irstep.tui.widgets.dock import Dock, PaneView
from irstep.tui.widgets.graph import GraphView
from irstep.tui.widgets.inks import Pen
from irstep.tui.widgets.lines import Divider, Grip, Order, Ribbon, Stack
from irstep.tui.widgets.minimap import MinimapView
from irstep.tui.widgets.rows import RowsView

_ALWAYS = ("?", "q")
_LEAST_WIDTH, _LEAST_HEIGHT = 16, 3
_SPARE_ROWS = 2
"""A pane may keep this many rows too many, so that the screen keeps still between steps."""


class Panes(Stack):
    """All between the header and the footer, for one way of sharing the panes among areas."""

    def __init__(self, tabs: Tabs) -> None:
        super().__init__()
        self.tabs = tabs
        self.docks = {area: Dock(area, panes) for area, panes in tabs.items()}
        self.graph, self._title = GraphView(), Ribbon(id="title")
        self._minimap = MinimapView()
        self._boxes: dict[str, Widget] = {}

    def _docks(self, *areas: Area) -> Iterator[Dock]:
        return (self.docks[area] for area in areas if area in self.docks)

    def compose(self) -> ComposeResult:
        middle = Stack(self._title, Stack(self.graph, self._minimap, id="canvas"), id="middle")
        side = Stack(*self._docks(Area.RIGHT, Area.COST, Area.CHECK), id="side")
        left, dividers = self._docks(Area.LEFT), [Divider(n) for n in ("left", "side", "witness")]
        upper = Stack(*left, dividers[0], middle, dividers[1], side, id="upper")
        below = (*self._docks(Area.BOTTOM), dividers[2], *self._docks(Area.WITNESS))
        lower = Stack(*below, id="lower")
        boxes = (middle, side, upper, lower, *dividers, *self.docks.values())
        self._boxes = {str(box.id): box for box in boxes}
        self._arrange({Area.LEFT, Area.RIGHT, Area.COST, Area.BOTTOM} & set(self.docks), True)
        yield from (upper, lower)

    def _arrange(self, up: set[Area], has_graph: bool) -> None:
        has_side = bool(up & {Area.RIGHT, Area.COST, Area.CHECK})
        shown = {area.value: area in up for area in self.docks} | {
            "middle": has_graph,
            "side": has_side,
            "upper": has_graph or has_side or Area.LEFT in up,
            "lower": bool(up & {Area.BOTTOM, Area.WITNESS}),
            "by-left": has_graph and Area.LEFT in up,
            "by-side": has_graph and has_side,
            "by-witness": {Area.BOTTOM, Area.WITNESS} <= up,
        }
        for name, is_shown in shown.items():
            self._boxes[name].display = is_shown

    def show(self, snapshot: Snapshot, pen: Pen) -> None:
        pages, drawing = snapshot.pages, snapshot.drawing
        up = {area: pages[p] for area, panes in self.tabs.items() for p in panes if p in pages}
        self._arrange(set(up), drawing is not None)
        self.set_class(snapshot.maximised, "-maximised")
        for dock in self.docks.values():
            dock.show(snapshot, pen)
        for area in {Area.COST, Area.CHECK} & set(up):
            styles, wanted = self.docks[area].styles, up[area].total + 1
            spare = (styles.height.value if styles.height else 0) - wanted
            if not up[area].quiet and not 0 <= spare <= _SPARE_ROWS:
                styles.height = wanted
        below = [up[area] for area in (Area.BOTTOM, Area.WITNESS) if area in up]
        self._boxes["lower"].set_class(all(page.quiet for page in below), "-quiet")
        has_witness = any(pane in pages and pages[pane].heads for pane in ("check", "witness"))
        self._boxes["lower"].set_class(has_witness, "-witness")
        if drawing is not None:
            name, *rest = drawing.title
            name = name._replace(ink="focus") if snapshot.focus == "graph" else name
            self._title.show((name, *rest), pen, drawing.note)
            self.graph.show(drawing, pen)
            self._minimap.display = drawing.minimap is not None
            self._minimap.show(drawing.minimap or (), pen)

    @property
    def views(self) -> dict[str, PaneView]:
        return {pane: view for dock in self.docks.values() for pane, view in dock.views.items()}

    def on_grip_dragged(self, event: Grip.Dragged) -> None:
        region = self._boxes[event.moves].region
        sizes = {"left": event.x - region.x, "lower": region.bottom - event.y}
        self._set_size(event.moves, sizes.get(event.moves, region.right - event.x - 1))

    def stretch(self, area: Area, by: int) -> None:
        name = {Area.LEFT: "left", Area.BOTTOM: "lower", Area.WITNESS: "witness"}.get(area, "side")
        box = self._boxes[name]
        # A size that was just set may not have been laid out yet.
        given = box.styles.inline.height if name == "lower" else box.styles.inline.width
        now = int(given.value) if given else box.size.height if name == "lower" else box.size.width
        self._set_size(name, now + by * (2 if name == "lower" else 4))

    def _set_size(self, name: str, cells: int) -> None:
        styles = self._boxes[name].styles
        if name == "lower":
            styles.height = max(_LEAST_HEIGHT, min(cells, self.size.height - 4))
        else:
            styles.width = max(_LEAST_WIDTH, min(cells, self.size.width // 2))
        self._boxes[name].add_class("-sized")


class Keys(Footer):
    """Textual's own is made anew whenever the focus moves, which lays out the whole screen."""

    _shown: frozenset[str] = frozenset()

    def bindings_changed(self, screen: Screen[object]) -> None:
        shown = frozenset(key for key, one in screen.active_bindings.items() if one.binding.show)
        if shown != self._shown and self.app.app_focus:
            self._shown = shown
            super().bindings_changed(screen)


class Main(Screen[None], inherit_bindings=False):
    """Keys go to the engine, which keeps them in order. These bindings fill the footer."""

    AUTO_FOCUS = None
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            hint.key,
            f"act({hint.key!r})",
            hint.words,
            key_display=hint.sign,
            tooltip=BY_KEY[hint.key].title,
        )
        for hint in HINTS
    ]

    class Measured(Message):
        """The room of some pane has changed, or it needs other rows."""

    def __init__(self, size: tuple[int, int]) -> None:
        super().__init__(id="_default")
        self.panes = Panes(tabs_for(*size))
        self.header, self._problem, self._status = (
            Ribbon(id="header"),
            Ribbon(id="problem"),
            Ribbon(),
        )
        self._progress = ProgressBar(1, show_eta=False, show_percentage=False)
        self._busy = Horizontal(self._progress, self._status, id="busy")
        self._footer = Keys(show_command_palette=False, compact=True)
        self._hints = frozenset(_ALWAYS)
        self._room = Room(size)

    def compose(self) -> ComposeResult:
        yield from (self.header, self.panes, self._problem, self._busy, self._footer)

    def on_mount(self) -> None:
        self.screen_layout_refresh_signal.subscribe(self, self._measure, immediate=True)

    def _measure(self, _: object) -> None:
        if self.room().areas != self._room.areas or self.app.size != self._room.size:
            self._room = self.room()
            self.post_message(self.Measured())

    def on_rows_view_scrolled(self) -> None:
        self.post_message(self.Measured())

    def room(self) -> Room:
        """An area that does not show keeps the room that it last had."""
        panes, areas = self.panes, dict(self._room.areas)
        areas |= {area: dock.room for area, dock in panes.docks.items() if dock.size}
        if size := panes.graph.size:
            areas[Area.GRAPH] = (
                max(8, size.width - 1),
                max(1, panes.graph.scrollable_content_region.height),
            )
        views = (view for view in panes.views.values() if isinstance(view, RowsView))
        tops = {view.pane: view.scroll_offset.y for view in views}
        return Room((self.app.size.width, self.app.size.height), areas, tops)

    async def show(self, snapshot: Snapshot, pen: Pen) -> None:
        if (tabs := tabs_for(*self.app.size, snapshot.is_pair)) != self.panes.tabs:
            old, panes = self.panes, Panes(tabs)
            with self.app.batch_update():
                await old.remove()
                await self.mount(panes, after=self.header)
            self.panes = panes
        self.header.show(snapshot.header, pen)
        self.panes.show(snapshot, pen)
        self.focus_on(snapshot.focus)
        if (hints := self._fitting(snapshot.hints)) != self._hints:
            self._hints = hints
            self.refresh_bindings()

    def focus_on(self, pane: str) -> None:
        self.set_focus(self.panes.views.get(pane, self.panes.graph), scroll_visible=False)

    def show_status(self, line: Line, pen: Pen, done: float | None = None) -> None:
        """In the footer's place, unless `line` is empty."""
        self._busy.display, self._footer.display = bool(line), not line
        self._status.show(line or (Text(""),), pen)
        self._progress.update(total=None if line and done is None else 1, progress=done or 0)

    def show_warning(self, line: Line, pen: Pen) -> None:
        self._problem.display = bool(line)
        self._problem.show(line, pen)

    def _fitting(self, keys: frozenset[str]) -> frozenset[str]:
        """Those that come first, as far as the footer has room."""
        room, kept = self.app.size.width - 1, set[str]()
        for hint in sorted(HINTS, key=lambda hint: hint.key not in _ALWAYS):
            if hint.key in keys and (room := room - len(hint.sign + hint.words) - 3) >= 0:
                kept.add(hint.key)
        return frozenset(kept)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "act" or parameters[0] in self._hints

    def action_act(self, key: str) -> None:
        self.post_message(Order(BY_KEY[key].command))
