"""What the graph pane shows: a step, a neighbourhood or a whole function, and the selection."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass

from irstep.ir.core import Op
from irstep.ir.dialects import has
from irstep.ir.traits import Trait
from irstep.rewrites.history.timeline import Timeline
from irstep.tui.draw.export.pictures import heat_for
from irstep.tui.draw.scene.bands import ordered_items
from irstep.tui.draw.scene.build import Heat
from irstep.tui.draw.scene.folding import Folding, Item, Look, NameScope, block_of, key_of
from irstep.tui.draw.scene.model import View
from irstep.tui.draw.scene.sheets import Sheet, function_sheet, neighbourhood_sheet, step_sheet

from .minimap import Minimap
from .spans import Span
from .viewport import LayOut, Viewport


class Mode(enum.Enum):
    STEP = "step"
    FOCUS = "focus"
    WHOLE = "whole"


@dataclass(frozen=True)
class _Visit:
    mode: Mode
    function: Op
    selected: Item | None


def is_live(item: Item | None) -> bool:
    """Whether `item` is in the module now."""
    block = None if item is None else block_of(item)
    while block is not None and (owner := block.parent) is not None:
        if has(owner, Trait.MODULE) and owner.block is None:
            return True
        block = owner.block
    return False


class Graph:
    """The sheet is made when it is next needed, so that keys held down skip the work."""

    def __init__(self, timeline: Timeline, function: Op, lay_out: LayOut, look: Look) -> None:
        self.timeline = timeline
        self.function = function
        self.look = look
        self.mode = Mode.WHOLE
        self.view = View.BOTH
        self.selected: Item | None = None
        self.partial: Sequence[Op] = ()
        """The ops of a match that failed, to be marked."""
        self.span: Span | None = None
        """The pass that shows in place of the current step."""
        self.detoured = False
        """Whether the neighbourhood shows only because a folded constant is selected."""
        self.radius = {Mode.STEP: 1, Mode.FOCUS: 2}
        self.size = (80, 24)
        self._lay_out = lay_out
        self._viewport: Viewport | None = None
        self._stale = True
        self._window: Sequence[Item] = ()
        self._visits: list[_Visit] = []
        self._heat: Heat | None = None
        self._minimap: Minimap | None = None
        self._order: tuple[Op, Sequence[Sequence[Item]]] | None = None

    @property
    def viewport(self) -> Viewport:
        old = self._viewport
        if old is not None and not self._stale and old.width == self.size[0]:
            if old.height != self.size[1] and self.mode is Mode.STEP:
                old.height = self.size[1]
                old.frame_change(None)
            old.height = self.size[1]
            return old
        sheet = self._sheet() if old is None or self._stale else old.sheet
        new = Viewport(
            sheet, self._lay_out, self.size, old if self.mode is not Mode.WHOLE else None
        )
        if old is not None and sheet is old.sheet and self.mode is Mode.WHOLE:
            new.band = old.band
            new.scroll(old.row)
        shared = self.mode is Mode.STEP and set(self._window) & set(sheet.bands[0])
        if self.mode is Mode.STEP:
            new.frame_change(old.row if old and shared else None)
        if isinstance(self.selected, Op | NameScope):
            op = self.selected if isinstance(self.selected, Op) else self.selected.members[0]
            self.selected = sheet.scenery.folding.item_of(op)
        if self.selected is not None:
            new.reveal(key_of(self.selected))
        self._window = sheet.bands[0] if self.mode is Mode.STEP else ()
        self._viewport, self._stale = new, False
        return new

    @property
    def drawn(self) -> Viewport | None:
        """The viewport, unless it would have to be made first."""
        return None if self._stale else self._viewport

    @property
    def shown_view(self) -> View:
        return self.view if self.mode is Mode.STEP else View.BOTH

    @property
    def op(self) -> Op | None:
        """The op that a key acts on: the selected one, or else what the step made or matched."""
        if self.selected is not None:
            return self.selected if isinstance(self.selected, Op) else None
        step = self.shown.current
        if self.mode is Mode.STEP and step is not None:
            made = [new.op for _, new in step.replaced]
            ops = (*made, *step.matched[:1], *step.change.added, *step.change.modified)
            return next((op for op in ops if is_live(op)), None)
        first = self.item(self.viewport.first_in_sight(self.shown_view))
        return first if isinstance(first, Op) else None

    def item(self, key: int | None) -> Item | None:
        return None if key is None else self.viewport.sheet.scenery.items.get(key)

    def redraw(self) -> None:
        self._stale = True

    def forget_window(self) -> None:
        self._window = ()
        self.redraw()

    def follow_step(self) -> None:
        """Show the current step; at step 0, the whole function."""
        step = self.timeline.current
        self.mode, self.selected, self.partial = Mode.STEP if step else Mode.WHOLE, None, ()
        self._visits.clear()
        self.span = None
        if step is not None and step.function is not None:
            self.function = step.function
        if not is_live(self.function):
            module = self.timeline.module
            self.function = next(iter(module.entry_points), module.op)
        self.redraw()

    def follow_span(self, span: Span) -> None:
        self.follow_step()
        self.forget_window()
        self.span = span
        self.function = span.merged.steps[0].function or self.function

    @property
    def shown(self) -> Timeline:
        """The timeline whose current step shows."""
        return self.span.merged if self.span else self.timeline

    def show(self, mode: Mode, selected: Item | None, function: Op | None = None) -> None:
        self._visits.append(_Visit(self.mode, self.function, self.selected))
        self.detoured = False
        self.mode, self.selected, self.partial = mode, selected, ()
        self.function = function or self.function
        self.redraw()

    def select(self, item: Item, remember: bool = False) -> None:
        """Select `item` where it shows; if it does not, show its neighbourhood."""
        viewport, block = self.viewport, block_of(item)
        if isinstance(item, Op) and is_live(item):
            item = viewport.sheet.scenery.folding.item_of(item)
        found = viewport.find(key_of(item))
        if found is not None and found[1].node.mark.shown_in(self.shown_view):
            if remember:
                self._visits.append(_Visit(self.mode, self.function, self.selected))
            self.selected = item
            viewport.reveal(key_of(item))
        elif is_live(item):
            function = (block and block.parent and block.parent.function) or self.timeline.module.op
            folded = isinstance(item, Op) and viewport.sheet.scenery.folding.is_folded(item)
            whole = self.mode is Mode.WHOLE and function is not self.function and not folded
            self.show(Mode.WHOLE if whole else Mode.FOCUS, item, function)

    def go_back(self) -> bool:
        if not self._visits:
            return False
        visit = self._visits.pop()
        moved = (visit.mode, visit.function) != (
            self.mode,
            self.function,
        ) or visit.mode is Mode.FOCUS
        self.mode, self.function, self.selected = visit.mode, visit.function, visit.selected
        if moved:
            self.partial = ()
            self.redraw()
        elif visit.selected is not None:
            self.viewport.reveal(key_of(visit.selected))
        return True

    @property
    def minimap(self) -> Minimap | None:
        """None until `make_minimap` has run for the shown function."""
        minimap = self._minimap
        return minimap if minimap and minimap.function is self.function else None

    def make_minimap(self) -> None:
        if self._order is not None and self._order[0] is self.function:
            order = [item for band in self._order[1] for item in band]
        else:
            order = ordered_items(self.function, Folding(self.look))
        self._minimap = Minimap(self.function, order)

    def sight(self) -> tuple[float, float] | None:
        """The first and the last place in the function that shows."""
        viewport, minimap = self.viewport, self.minimap
        if minimap is None:
            return None
        items = (self.item(key) for key in viewport.keys_in_sight())
        ops = (item.members[0] if isinstance(item, NameScope) else item for item in items)
        found = (minimap.place_of(op) for op in ops if isinstance(op, Op))
        places = [place for place in found if place is not None]
        return (min(places), max(places)) if places else None

    def heat(self) -> Heat | None:
        """Its scale is fixed when it is turned on, so that a colour means the same at each step."""
        if self._heat is None or self._heat.model != self.look.heat:
            self._heat = heat_for(self.timeline, self.look)
        return heat_for(self.timeline, self.look, self._heat)

    def _sheet(self) -> Sheet:
        timeline, heat = self.shown, self.heat()
        if self.mode is Mode.STEP and timeline.current is not None:
            return step_sheet(timeline, self.look, heat, self._window, self.radius[Mode.STEP])
        if not is_live(self.selected):
            self.selected = None
        if self.mode is Mode.FOCUS and self.selected is not None:
            centre = (
                self.selected.members[-1] if isinstance(self.selected, NameScope) else self.selected
            )
            return neighbourhood_sheet(
                centre, self.radius[Mode.FOCUS], self.look, heat, self.partial
            )
        self.mode = Mode.WHOLE
        sheet = function_sheet(self.function, self.look, heat, timeline.current)
        self._order, self._minimap = (self.function, sheet.bands), None
        return sheet
