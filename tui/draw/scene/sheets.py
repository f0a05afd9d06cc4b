"""Sheets: the bands that a graph view scrolls through, each made into a scene on demand."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

from irstep.ir.core import Op
from irstep.ir.dialects import has
from irstep.ir.traits import Trait
from irstep.rewrites.gradients.placeholder import PLACEHOLDER
from irstep.rewrites.history.step import Step
from irstep.rewrites.history.timeline import Timeline

from .bands import LONGEST, cut_bands, folded_scopes, ordered_items
from .build import Heat, Scenery, Sighting
from .folding import (
    Folding,
    Item,
    Look,
    drawing_order,
    has_flat_body,
    is_bare_end,
    is_bare_loop,
    is_constant,
    key_of,
)
from .model import Mark, Scene

_CONTEXT = 10
"""The most ops that are shown around a step's own."""
_KEPT_WINDOW = 18
_MOST_MODIFIED = 12


@dataclass
class Sheet:
    """`focus` holds the keys to bring into sight, the most telling first."""

    scenery: Scenery
    bands: Sequence[Sequence[Item]]
    make: Callable[[Sequence[Item]], Scene]
    focus: tuple[int, ...] = ()
    _band_of: dict[int, int] = field(default_factory=dict)

    def scene(self, band: int) -> Scene:
        return self.make(self.bands[band])

    def band_of(self, key: int) -> int | None:
        if not self._band_of:
            self._band_of = {key_of(item): i for i, band in enumerate(self.bands) for item in band}
        return self._band_of.get(key)


def function_sheet(
    function: Op,
    look: Look,
    heat: Heat | None = None,
    step: Step | None = None,
    tooltips: bool = False,
) -> Sheet:
    """All of a function as it is now, with what `step` left in it marked."""
    folding = Folding(look, scopes=folded_scopes(function, look))
    scenery = Scenery(folding, heat, tooltips)
    if step is not None and step.fault is None:
        scenery.marks = _marks(step)
    return Sheet(scenery, cut_bands(ordered_items(function, folding)), scenery.scene)


def neighbourhood_sheet(
    centre: Item, radius: int, look: Look, heat: Heat | None = None, matched: Collection[Op] = ()
) -> Sheet:
    """The ops within `radius` edges of `centre`, with those of a partial match marked."""
    shown = [*matched, *([centre] if isinstance(centre, Op) else [])]
    scenery = Scenery(Folding(look, unfolded=shown), heat)
    scenery.marks = dict.fromkeys(matched, Mark.MATCHED)
    items = _grown([centre, *matched], scenery.folding, radius, LONGEST - 20)
    band = _clustered(sorted(items, key=drawing_order))
    return Sheet(scenery, [band], scenery.scene, (key_of(centre),))


def step_sheet(
    timeline: Timeline,
    look: Look,
    heat: Heat | None = None,
    window: Collection[Item] = (),
    radius: int = 1,
    tooltips: bool = False,
) -> Sheet:
    """The union of before and after for the current step, with a little around it.

    Where the step falls within `window`, the last step's items, those stay in sight.
    """
    step = timeline.current
    assert step is not None
    marks = _marks(step)
    marked = _worth_a_box(step, marks)
    scenery = Scenery(Folding(look, _unfolded(marked, marks)), heat, tooltips)
    scenery.marks, folding = marks, scenery.folding
    core = [op for op in marked if op in folding.unfolded or not (look.fold and is_constant(op))]
    if len(core) > LONGEST and step.function is not None and step.function in step.change.added:
        with timeline.after():
            bands = cut_bands(ordered_items(step.function, folding))
        start = tuple(op.id for op in core if op.name == PLACEHOLDER)[:1]
        return Sheet(
            scenery, bands, lambda band: _union(timeline, scenery, band, ordered=True), start
        )
    kept = list(window) if len(window) <= _KEPT_WINDOW and set(core) & set(window) else []
    items: dict[Item, None] = dict.fromkeys(core)
    for state, absent in ((timeline.before, Mark.ADDED), (timeline.after, Mark.REMOVED)):
        with state():
            folding.forget()
            there: list[Item] = [op for op in core if marks[op] not in (absent, Mark.NONE)]
            if radius == 1 and len(there) > _KEPT_WINDOW:
                continue
            items.update(dict.fromkeys(_grown(there, folding, radius, _CONTEXT * radius // 2)))
    with timeline.after():
        items.update(dict.fromkeys(i for i in kept if isinstance(i, Op) and _is_live(i, folding)))
        live = [item for item in items if marks.get(item) is not Mark.REMOVED]
        order = sorted(live, key=drawing_order)
    with timeline.before():
        gone = sorted((op for op in core if marks[op] is Mark.REMOVED), key=drawing_order)
    bands = [list(items)] if len(items) <= LONGEST + 20 else [*cut_bands(order), *cut_bands(gone)]
    made = [op for op in core if marks[op] is Mark.ADDED]
    focus = [*step.matched[:1], *reversed(made), *core]
    return Sheet(
        scenery,
        [band for band in bands if band] or [[]],
        lambda band: _union(timeline, scenery, band),
        tuple(dict.fromkeys(op.id for op in focus if op in items)),
    )


def _marks(step: Step) -> dict[Item, Mark]:
    change = step.change
    marks: dict[Item, Mark] = {}
    marks.update(dict.fromkeys(step.matched, Mark.MATCHED))
    replaced = {new for _, new in step.replaced}
    for op in change.modified:
        # A mere user of a replaced value shows the change on its wires.
        marks[op] = marks.get(op, Mark.NONE) if replaced & set(op.operands) else Mark.CHANGED
    for ops, mark in ((change.added, Mark.ADDED), (change.removed, Mark.REMOVED)):
        marks.update(dict.fromkeys(ops, mark))
    return marks


def _worth_a_box(step: Step, marks: dict[Item, Mark]) -> list[Op]:
    ops = [op for op in marks if isinstance(op, Op)]
    users = [op for op in ops if marks[op] is Mark.NONE][:_MOST_MODIFIED]
    boxed = [op for op in ops if marks[op] is not Mark.NONE and not has(op, Trait.MODULE)]
    inner = [op for op in boxed if not has(op, Trait.FUNCTION) and not _shows_otherwise(op, marks)]
    return (inner or boxed) + users


def _shows_otherwise(op: Op, marks: dict[Item, Mark]) -> bool:
    """The box of a structured op tells the body that comes or goes with it, and the frame around
    a body tells its loop."""
    owner, whole = op.parent, (Mark.ADDED, Mark.REMOVED)
    if (
        owner is not None
        and marks.get(owner) in whole
        and (has_flat_body(owner) or is_bare_end(op))
    ):
        return True
    inner = (each for each in op.walk() if each.next and not (each.regions or is_constant(each)))
    return marks[op] in whole and is_bare_loop(op) and marks[op] in map(marks.get, inner)


def _unfolded(marked: Sequence[Op], marks: dict[Item, Mark]) -> list[Op]:
    """Constants stay labels, unless they are what the step is about."""
    changed = [op for op in marked if marks[op] in (Mark.ADDED, Mark.REMOVED, Mark.CHANGED)]
    if len(marked) > LONGEST:
        return [op for op in marked if not is_constant(op) and not op.regions and op.results]
    made = [op for op in changed if marks[op] is Mark.ADDED]
    if all(map(is_constant, changed)) or (made and all(map(is_constant, made))):
        return list(marked)
    return [op for op in marked if not is_constant(op) or marks[op] is Mark.CHANGED]


def _is_live(op: Op, folding: Folding) -> bool:
    function = op.function
    return op.block is not None and bool(function and function.block) and not folding.is_folded(op)


def _grown(core: Iterable[Item], folding: Folding, radius: int, extra: int) -> list[Item]:
    """`core` and at most `extra` items around it, the nearest first."""
    found = dict.fromkeys(core)
    limit, edge = len(found) + extra, list(found)
    for _ in range(radius):
        near = [other for item in edge for other in folding.producers(item)[:8]]
        near += [other for item in edge for other in folding.users(item)[:8]]
        edge = [item for item in dict.fromkeys(near) if item not in found][: limit - len(found)]
        found.update(dict.fromkeys(edge))
    return list(found)


def _clustered(order: list[Item]) -> list[Item]:
    """`order` with the members of each cluster together, at the place of the last."""

    def cluster(item: Item) -> object:
        return (item.attr("_XlaCluster") if isinstance(item, Op) else None) or item

    last = {cluster(item): index for index, item in enumerate(order)}
    return sorted(order, key=lambda item: last[cluster(item)])


def _union(
    timeline: Timeline, scenery: Scenery, band: Sequence[Item], ordered: bool = False
) -> Scene:
    sides: list[dict[Item, Sighting]] = []
    for state, absent in ((timeline.before, Mark.ADDED), (timeline.after, Mark.REMOVED)):
        there = [item for item in band if scenery.marks.get(item) is not absent]
        if not there:
            sides.append({})
            continue
        with state():
            scenery.folding.forget()
            there = [item for item in there if _exists(item)]
            order = there if ordered else _clustered(sorted(there, key=drawing_order))
            sides.append({item: scenery.sight(item) for item in order})
    return scenery.union(*sides)


def _exists(item: Item) -> bool:
    """False for an argument of a block that is not in this state."""
    owner = item if isinstance(item, Op) else getattr(getattr(item, "block", None), "parent", None)
    return owner is not None and owner.block is not None
