"""The minimap: where in its function the view is, and where changes, findings and heat lie."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from irstep.ir.core import Op
from irstep.rewrites.history.step import Step
from irstep.tui.draw.scene.build import Heat
from irstep.tui.draw.scene.folding import Item, NameScope

from .rows import Text
from .snapshot import Line

_BINS = 512
_SEARCH = 24
_EARLIER, _CURRENT, _BAD = Text("·", "changed"), Text("●", "added"), Text("≠", "differs")


class Minimap:
    """An op's place is its share of the way through `order`, the function as it is drawn. An op
    that is not in that takes the place of one near it, so a step costs no new ordering."""

    def __init__(self, function: Op, order: Sequence[Item]) -> None:
        self.function, self.order = function, order
        self._places: dict[Op, float] = {}
        for index, item in enumerate(order):
            if isinstance(item, Op):
                self._places[item] = index / len(order)
            elif isinstance(item, NameScope):
                self._places.update(dict.fromkeys(item.members, index / len(order)))
        self._steps: list[Step] = []
        self._bins: dict[int, set[int]] = {}
        self._first: dict[int, int] = {}
        """For each bin, the number of the first step that changed something there."""
        self._heat: tuple[str, dict[int, float]] | None = None

    def place_of(self, op: Op) -> float | None:
        before: Op | None = op
        after: Op | None = op
        for _ in range(_SEARCH):
            for near in (after, before):
                if near is not None and near in self._places:
                    return self._places[near]
            before, after = before and before.previous, after and after.next
        return None

    def item_at(self, place: float) -> Iterable[Item]:
        """The items from that place on, and then those before it."""
        index = int(place * len(self.order))
        return chain(self.order[index:], reversed(self.order[:index]))

    def lines(
        self,
        height: int,
        sight: tuple[float, float] | None,
        steps: Sequence[Step],
        shown: range,
        findings: Iterable[Step],
        heat: Heat | None,
    ) -> tuple[Line, ...]:
        """Three columns: the view, the steps up to those `shown`, and heat."""
        self._follow(steps)

        def rows(bins: Iterable[int]) -> set[int]:
            return {one * height // _BINS for one in bins}

        def rows_of(some: Iterable[Step]) -> set[int]:
            return rows(one for step in some for one in self._bins.get(id(step), ()))

        marks: dict[int, Text] = {}
        earlier = rows(one for one, number in self._first.items() if number < shown.start)
        current = rows_of(steps[number - 1] for number in shown)
        for found, mark in ((earlier, _EARLIER), (current, _CURRENT), (rows_of(findings), _BAD)):
            marks.update(dict.fromkeys(found, mark))
        levels: dict[int, float] = {}
        for one, level in self._levels(heat).items() if heat else ():
            levels[one * height // _BINS] = max(level, levels.get(one * height // _BINS, 0))
        if len(self.order) < height:
            # A box then spans several rows.
            for y in range(1, height):
                levels.setdefault(y, levels.get(y - 1, 0))
        top, bottom = (int(place * height) for place in sight) if sight else (-1, -1)
        return tuple(
            (
                Text("┃", "key") if top <= y <= bottom else Text("│", "frame"),
                marks.get(y, Text(" ")),
                Text(" ░▒▓█"[round(4 * levels.get(y, 0))], "heat"),
            )
            for y in range(height)
        )

    def _follow(self, steps: Sequence[Step]) -> None:
        seen = len(self._steps)
        if seen > len(steps) or (seen and steps[seen - 1] is not self._steps[-1]):
            self._steps, self._first, seen = [], {}, 0
        for number, step in enumerate(steps[seen:], seen + 1):
            self._steps.append(step)
            if step.function is self.function:
                self._bins[id(step)] = bins = self._bins_of(step)
                for one in bins:
                    self._first.setdefault(one, number)

    def _bins_of(self, step: Step) -> set[int]:
        change = step.change
        places = [self._places[op] for op in (*change.removed, *step.matched) if op in self._places]
        if not places:
            near = map(self.place_of, (*change.added, *change.modified)[:_BINS])
            places = [place for place in near if place is not None]
        for op in change.added if places else ():
            self._places.setdefault(op, places[0])
        return {int(place * _BINS) for place in places}

    def _levels(self, heat: Heat) -> Mapping[int, float]:
        if self._heat is None or self._heat[0] != heat.model:
            levels: dict[int, float] = {}
            for op, place in self._places.items():
                one = int(place * _BINS)
                levels[one] = max(levels.get(one, 0), heat.of([op]))
            self._heat = heat.model, levels
        return self._heat[1]
