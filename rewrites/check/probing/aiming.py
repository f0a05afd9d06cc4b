"""Probes that come from the program: its numbers, its gates and the rows of its tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from irstep.ir.attributes import FloatAttr
from irstep.ir.core import Op, Value
from irstep.ir.dialects.runtime import EvalError
from irstep.ir.elements import Array, compact, float_limits, integer_limits, is_float, is_integer
from irstep.ir.eval.inputs import Inputs
from irstep.rewrites.check.judging.doubts import as_numbers, distance
from irstep.rewrites.check.judging.judge import Grade, Probe
from irstep.rewrites.check.judging.side import Side

from .coverage import Coverage, LookupTable, Tally, Way, is_same_array, lone_outcomes
from .probes import SMALLEST
from .sampler import constants_in

_SCALES = (1e3, -1e3, -1, 1e-3, 1e6, -1e6, 1e-7, 0, 1e12, -1e12, 1e-13, -1e-13, 1e20, -1e20)
_SCALES_TO_THE_LIMIT = (1e-22, 1e37, -1e37, 1e-36, 1e150, -1e150, 1e300, -1e300, 1e-300)
_HALVINGS = 70
_MOST_NUMBERS = 48
_FEW_ELEMENTS = 16
_MOST_INPUTS = 4
_LEADS = 3
_MORE_FOR_LONE = 2

Path = Callable[[float], Inputs]
"""Inputs for each number."""


class Aimer:
    """`base` are inputs that both sides accept. `runs` is how many more may be made; a probe
    counts as four."""

    def __init__(
        self, sides: Sequence[Side], coverages: Sequence[Coverage], base: Inputs, runs: int
    ) -> None:
        self._sides, self._coverages, self._base, self.runs = sides, coverages, base, runs
        self._edges: dict[Path, list[float]] = {}
        """Where each path has crossed a threshold."""
        self._keys = [k for k, v in base.items() if v.size and _holds_numbers(v)]

    def probes(self) -> Iterator[Probe]:
        for probe in (p for source in (self._rows, self._gates, self._numbers) for p in source()):
            if self.runs <= 0:
                return
            self.runs -= 4
            yield probe

    def _numbers(self) -> Iterator[Probe]:
        """Each number that only one side holds, and its two neighbours, as the inputs. A tiny
        number that no gate tests for is an epsilon, and inputs of its size are extreme."""
        old, new = (_numbers_in(side.ops) for side in self._sides)
        lone = sorted((n for n in old ^ new if not 0 < abs(n) < SMALLEST), key=abs, reverse=True)
        if any(is_integer(self._base[key].dtype) for key in self._keys):
            lone = [*_places_changed(*(side.ops for side in self._sides)), *lone]
        for keys in self._choices(self._keys) if lone else ():
            pools = {key: _around(lone[:_MOST_NUMBERS], self._base[key]) for key in keys}
            size = min(self._base[key].size for key in keys)
            for start in range(0, max(pool.size for pool in pools.values()), size):
                drawn = {
                    key: np.resize(np.roll(pool, -start), self._base[key].shape)
                    for key, pool in pools.items()
                    if pool.size
                }
                yield Probe({**self._base, **drawn}, "the program's own constants", Grade.AIMED)

    def _gates(self) -> Iterator[Probe]:
        """The outcomes that were not seen, first those of one side alone; and both sides of
        each comparison that the other side lacks. A narrow window, as in |x − 5| < 1e-6, is
        reached at the edge of another gate, so those that lead to a missed one are tried too."""
        lone = [tally for tally, _ in lone_outcomes(*self._coverages)]
        old, new = (Counter(map(_test_of, c.tallies)) for c in self._coverages)
        jumps = (old - new) + (new - old)
        tallies = (tally for coverage in self._coverages for tally in coverage.tallies)
        targets = [*lone, *(t for t in tallies if t.gate.sharp and _test_of(t) in jumps)]
        work = [
            (side, coverage, tally, _is_on_the_way(tally, targets))
            for side, coverage in zip(self._sides, self._coverages, strict=True)
            for tally in coverage.tallies
            if not tally.is_choice
        ]
        if lone:
            self.runs *= _MORE_FOR_LONE
        for side, coverage, tally, matters in sorted(work, key=lambda item: not item[3]):
            is_jump = tally.gate.sharp and matters
            for path in self._paths if is_jump or _lacking(tally) else ():
                found = list(self._follow(side, coverage, tally, path, is_jump))
                what = "values" if tally.level is None else f"values around {tally.level:g}"
                what += f" at {tally.op.name}"
                yield from (Probe(inputs, what, Grade.AIMED) for inputs in found)
                if self.runs <= 0 or (found and not _lacking(tally)):
                    break

    def _follow(
        self, side: Side, coverage: Coverage, tally: Tally, path: Path, is_jump: bool
    ) -> Iterator[Inputs]:
        """The inputs along `path` that reach a new outcome, or that lie next to the threshold."""

        def margin_at(inputs: Inputs) -> Array | None:
            self.runs -= 1
            coverage.aimed_at, tally.margin, coverage.is_ordinary = tally, None, False
            try:
                side.run(inputs)
            except EvalError:
                # A guard may stop the run only after the gate.
                pass
            finally:
                coverage.aimed_at = None
            return tally.margin

        lacking = _lacking(tally)
        start = margin_at(path(1))
        edges = self._edges.setdefault(path, [])
        for scale in (*edges[-2:], *_SCALES, *_SCALES_TO_THE_LIMIT) if start is not None else ():
            assert start is not None
            if self.runs <= 0 or not (lacking or is_jump):
                return
            margin = margin_at(inputs := path(scale))
            if margin is None or margin.shape != start.shape:
                continue
            reached = {way for way in lacking if (np.sign(margin) == way.value).any()}
            crossed = np.flatnonzero(np.sign(margin) * np.sign(start) < 0)
            if crossed.size and tally.gate.sharp and self.runs > _HALVINGS:
                found = _bisected(path, margin_at, scale, int(crossed[0]), start)
                edges.append(found[0])
                yield from map(path, found)
                is_jump, reached = False, reached | {Way.EQUAL}
            if reached:
                lacking -= reached
                yield inputs

    @cached_property
    def _paths(self) -> list[Path]:
        """Inputs are scaled together, then each alone; then each is filled with one number."""

        def moved(keys: Sequence[str], is_filled: bool, scale: float) -> Inputs:
            found = dict(self._base)
            for key in keys:
                values = as_numbers(found[key])
                found[key] = _fitted(
                    np.full(values.shape, scale) if is_filled else values * scale, found[key]
                )
            return found

        floats = [key for key in self._keys if is_float(self._base[key].dtype)]
        scaled = (partial(moved, keys, False) for keys in self._choices(floats))
        return [*scaled, *(partial(moved, [key], True) for key in self._keys[:_MOST_INPUTS])]

    @staticmethod
    def _choices(keys: list[str]) -> list[list[str]]:
        alone = [[key] for key in keys[:_MOST_INPUTS]]
        return [keys, *alone] if len(keys) > 1 else alone

    def _rows(self) -> Iterator[Probe]:
        for side, table, rows in self.rows_unseen():
            for key in (key for key in self._keys if is_integer(self._base[key].dtype)):
                base, offset = self._base[key], 0
                while rows := [row for row in rows if row not in table.rows]:
                    wanted = np.resize(np.array(rows[: base.size]) - offset, base.shape)
                    inputs = {**self._base, key: _fitted(wanted, base)}
                    yield Probe(inputs, f"row {rows[0]:,} of the table of {table.op.name}")
                    if rows[0] in table.rows:
                        continue
                    # The program may add to an index before it uses it.
                    moved = _offset(side, table, self._base, key)
                    if moved in (None, offset):
                        break
                    offset = moved

    def rows_unseen(self) -> Iterator[tuple[Side, LookupTable, list[int]]]:
        """For each constant table that the other side lacks, the rows that may differ and that
        no probe has reached, those that are furthest off first."""
        sides = [[t for t in c.tables.values() if t.values is not None] for c in self._coverages]
        for side, own, others in zip(self._sides, sides, sides[::-1], strict=True):
            for table in own:
                if table.varies and (rows := _differing_rows(table, others)):
                    yield side, table, [row for row in rows if row not in table.rows]


def _differing_rows(table: LookupTable, others: list[LookupTable]) -> list[int]:
    assert table.values is not None
    values, tables = table.values, [other.values for other in others if other.values is not None]
    if not values.ndim or any(is_same_array(values, other) for other in tables):
        return []
    axis = table.lookup.axis % values.ndim
    rest = tuple(n for n in range(values.ndim) if n != axis)
    gaps = [
        distance(as_numbers(compact(values)), as_numbers(compact(other)))
        for other in tables
        if other.shape == values.shape
    ]
    if not gaps:
        return list(range(values.shape[axis])) if compact(values).size > 1 else []
    gap = min(gaps, key=np.count_nonzero)
    if gap.size == 1:
        return []
    by_row = np.broadcast_to(gap, values.shape).max(rest, initial=0)
    rows: list[int] = np.argsort(-by_row, kind="stable")[: np.count_nonzero(by_row)].tolist()
    return rows


def _offset(side: Side, table: LookupTable, base: Inputs, key: str) -> int | None:
    try:
        side.run({**base})
    except EvalError:
        return None
    if table.indices is None or table.indices.size != base[key].size:
        return None
    offsets = np.unique(table.indices.ravel().astype(np.int64) - base[key].ravel().astype(np.int64))
    return int(offsets[0]) if offsets.size == 1 else None


def _lacking(tally: Tally) -> set[Way]:
    lacking = tally.possible - tally.ordinary
    return lacking - {Way.EQUAL} if tally.level is None else lacking


def _is_on_the_way(tally: Tally, targets: list[Tally]) -> bool:
    return any(tally is t or _leads_to(tally, t.gate.tested, _LEADS) for t in targets)


def _leads_to(tally: Tally, value: Value, depth: int) -> bool:
    if value.op is None or value.op is tally.op or not depth:
        return value.op is tally.op
    return any(_leads_to(tally, operand, depth - 1) for operand in value.op.operands)


def _test_of(tally: Tally) -> object:
    """Equal for two comparisons that jump at the same place in the same way."""
    return tally.op.name, tally.level, tuple(map(str, tally.op.attributes.values()))


def _bisected(
    path: Path, margin_at: Callable[[Inputs], Array | None], far: float, index: int, start: Array
) -> list[float]:
    """The places on both sides of where one element crosses the threshold, and a little past."""
    ends, sign = [_ordinal(1), _ordinal(far)], np.sign(start.flat[index])
    while abs(ends[0] - ends[1]) > 1:
        middle = sum(ends) // 2
        margin = margin_at(path(_number(middle)))
        if margin is None or margin.shape != start.shape:
            break
        ends[bool(np.sign(margin.flat[index]) != sign)] = middle
    near, beyond = map(_number, ends)
    return [near, beyond, beyond + (beyond - near) * 2.0**31]


def _ordinal(number: float) -> int:
    """Floats in their order, numbered one by one."""
    bits = int(np.float64(abs(number)).view(np.int64))
    return -bits if number < 0 else bits


def _number(ordinal: int) -> float:
    return float(np.copysign(np.int64(abs(ordinal)).view(np.float64), ordinal))


def _holds_numbers(values: Array) -> bool:
    return is_float(values.dtype) or is_integer(values.dtype)


def _fitted(values: Array, like: Array) -> Array:
    """`values` as the nearest finite numbers of another array's dtype."""
    with np.errstate(all="ignore"):
        if is_float(like.dtype):
            largest = float(float_limits(like.dtype).max)
            return np.asarray(np.clip(values, -largest, largest)).astype(like.dtype)
        limits = integer_limits(like.dtype)
        largest = float(np.nextafter(float(int(limits.max) + 1), 0))
        return (
            np.asarray(np.clip(values, int(limits.min), largest))
            .astype(np.int64)
            .astype(like.dtype)
        )


def _around(numbers: Sequence[int | float], like: Array) -> Array:
    """Each number that the dtype of `like` can hold, between its neighbours."""
    if is_float(like.dtype):
        limits = float_limits(like.dtype)
        step, largest = float(limits.eps), float(limits.max)
        held = [float(number) for number in numbers if abs(number) <= largest]
        with np.errstate(over="ignore", under="ignore"):
            return _fitted(np.outer(held, (1, 1 - step, 1 + step, -1)).ravel(), like)
    whole = integer_limits(like.dtype)
    near = (int(number) + offset for number in numbers for offset in (0, -1, 1))
    fitting = [number for number in near if int(whole.min) <= number <= int(whole.max)]
    return np.array(fitting, np.uint64 if whole.min == 0 else np.int64).astype(like.dtype)


def _numbers_in(ops: Sequence[Op]) -> set[int | float]:
    """Those of small constants and of float attributes."""
    small = (v for v in map(compact, constants_in(ops)) if v.size <= _FEW_ELEMENTS)
    exact = (as_numbers(v) if is_float(v.dtype) else v for v in small if _holds_numbers(v))
    found = [number for values in exact for number in values.ravel().tolist()]
    found += [a.value for op in ops for a in op.attributes.values() if isinstance(a, FloatAttr)]
    return {number for number in found if np.isfinite(float(number))}


def _places_changed(before: Sequence[Op], after: Sequence[Op]) -> list[int]:
    """The indices at which a constant has changed in a few elements. An integer may choose them
    without a lookup, as through a one-hot vector."""
    old, new = (
        [values for values in constants_in(ops) if values.size > _FEW_ELEMENTS]
        for ops in (before, after)
    )
    pairs = zip(old, new, strict=False)
    places = (
        np.argwhere(a != b) for a, b in pairs if a.shape == b.shape and not is_same_array(a, b)
    )
    return sorted({int(n) for at in places if len(at) <= _FEW_ELEMENTS for n in at.flat})
