"""Judges two sides on one probe. Each element that differs has to earn its own excuse.

Both sides run in their own dtypes. Where they disagree, they run again in float64, which parts
wrong algebra from lost precision. Rounding, overflow and underflow excuse an element only if a
run that changes nothing else moves that element as far as the two sides are apart.
"""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from irstep.ir.core import Op, captured_values
from irstep.ir.dialects.runtime import EvalError, KernelError, LimitError, UnsupportedError
from irstep.ir.elements import Array
from irstep.ir.eval.inputs import Inputs
from irstep.rewrites.check.verdict import Error

from .casts import Casts
from .doubts import Doubts, as_numbers, distance, magnitude, scale_of, shape_gap
from .poison import Poison
from .side import Outputs, Side, epsilon

_NOT_ITS_FAULT = (UnsupportedError, LimitError, KernelError)
"""Failures that say nothing about the program."""
_SLACK = 4
"""How many times the measured effect of rounding a gap may be."""
_FAR = 100
_ROUNDS = 24


class Grade(enum.Enum):
    """How much a probe may be held against a rewrite."""

    OWN = enum.auto()
    """The user's inputs, where not even an overflow is an excuse."""
    ORDINARY = enum.auto()
    AIMED = enum.auto()
    """Finite values of any size, at which terms may well cancel: only the algebra is judged."""
    EXTREME = enum.auto()
    """Ordinary probes have agreed, so the extreme values are the cause of any gap."""


@dataclass(frozen=True)
class Probe:
    """`what` is how a reason speaks of it. `excused` is the error, as a share of a result's scale,
    that rounding was found to explain at smaller sizes."""

    inputs: Inputs
    what: str
    grade: Grade = Grade.ORDINARY
    excused: float = 0


@dataclass(frozen=True)
class Gap:
    """Where two runs disagree. It is a `finding` unless rounding or an extreme value causes it."""

    output: str
    index: int
    finding: bool
    reason: str


class Judge:
    """`error` is the largest finite one so far, on probes that are not extreme."""

    def __init__(self, before: Side, after: Side, tolerance: float) -> None:
        self.before, self.after, self.tolerance = before, after, tolerance
        self.error = Error()
        self.has_tolerated = False
        self.is_slow = False
        """Whether a run takes so long that one float which is well off has to be proof enough."""
        self.poisons = Poison(before), Poison(after)
        self._scales: dict[str, float] = {}
        self.casts = {before: Casts(before, after), after: Casts(after, before)}
        old, new = self.casts[before].by_type, self.casts[after].by_type
        self.dropped_casts, self.added_casts = old - new, new - old

    def gap(self, probe: Probe, findings_only: bool = False) -> Gap | None:
        """Raises EvalError if the before side fails, or if irstep does."""
        old, new = self.outputs(probe)
        if isinstance(new, EvalError):
            is_finding = probe.grade is not Grade.EXTREME and not self._runs_in_float64(probe)
            reason = f"the after side fails on {probe.what}: {new}"
            return Gap(next(iter(old), ""), 0, is_finding, reason)
        if unlike := shape_gap(old, new):
            return Gap(unlike[0], 0, probe.grade is not Grade.EXTREME, unlike[1])
        undefined = self.poisons[0].undefined(probe.inputs) if self.poisons[0] else {}
        if gap := self._newly_undefined(probe, undefined):
            return gap
        if findings_only and probe.grade is Grade.EXTREME:
            return None
        steps = 0 if self.dropped_casts or self.added_casts else 2
        doubts = Doubts(old, new, steps, self._tolerated(old, probe), undefined)
        self.has_tolerated |= doubts.has_tolerated
        if probe.grade in (Grade.OWN, Grade.ORDINARY):
            self.error = self.error.joined(doubts.error)
        with np.errstate(all="ignore"):
            return self.inquire(probe, doubts) if doubts else None

    def outputs(self, probe: Probe) -> tuple[Outputs, Outputs | EvalError]:
        """Of both sides. The after side's own failure stands in for its outputs."""
        old = self.before.run(probe.inputs)
        try:
            return old, self.after.run(probe.inputs)
        except _NOT_ITS_FAULT:
            raise
        except EvalError as error:
            return old, error

    def inquire(self, probe: Probe, doubts: Doubts) -> Gap | None:
        if probe.excused:
            old = self.before.run(probe.inputs)
            shares = {k: min(probe.excused, _SLACK * epsilon(old[k].dtype)) for k in doubts.keys}
            excused = doubts.spread({k: _SLACK * shares[k] * scale_of(old[k]) for k in shares})
            if (doubts.gap <= excused).all():
                return None
        return _Inquiry(self, probe, doubts).gap()

    def _runs_in_float64(self, probe: Probe) -> bool:
        if probe.grade is Grade.OWN:
            return False
        try:
            self.after.run(probe.inputs, wide=True)
        except EvalError:
            return False
        return True

    def _newly_undefined(self, probe: Probe, before: Outputs) -> Gap | None:
        poison = self.poisons[1]
        for key, mask in poison.undefined(probe.inputs).items() if poison else ():
            if (fresh := mask & ~before[key] if before else mask).any():
                reason = f"the after side is undefined on {probe.what}, as {poison.cause}"
                return Gap(key, int(fresh.argmax()), True, reason)
        return None

    def _tolerated(self, old: Outputs, probe: Probe) -> dict[str, float]:
        """A result keeps at least the scale that it had on the first probe."""
        if not self.tolerance:
            return {}
        scales = {key: scale_of(values) for key, values in old.items()}
        self._scales = scales | self._scales
        return {key: self.tolerance * max(scales[key], self._scales[key]) for key in old}


class _Inquiry:
    """Into the doubts of one probe. `old` and `new` are the two sides' elements in their own
    dtypes, and `a` and `b` in float64."""

    def __init__(self, judge: Judge, probe: Probe, doubts: Doubts) -> None:
        self.judge, self.probe, self.doubts = judge, probe, doubts
        self.before, self.after, self.inputs = judge.before, judge.after, probe.inputs
        self.outputs = self.before.run(self.inputs)
        old, new = (doubts.pick(side.run(self.inputs)) for side in (self.before, self.after))
        assert old is not None and new is not None
        a, b = (self._picked(partial(s.run, self.inputs, True)) for s in (self.before, self.after))
        self.old, self.new = old, new
        # An op that reads a float's bits has no meaning in float64.
        self.a, self.b = (old, new) if a is None or b is None else (a, b)
        self.step = doubts.spread({key: epsilon(self.outputs[key].dtype) for key in doubts.keys})
        self.is_whole = self.step == 0
        self.ulp = self.step * magnitude(self.a)
        self.old_error, self.new_error = distance(old, self.a), distance(new, self.b)
        self._out_of_range = np.zeros(self.a.shape, bool)
        self._noises: dict[tuple[Side, bool], tuple[int, Array]] = {}

    def gap(self) -> Gap | None:
        what, is_extreme = self.probe.what, self.probe.grade is Grade.EXTREME
        if not is_extreme:
            if (wrong := self._wrong()).any():
                return self._at(wrong, True, f"the results differ on {what}")
            if self.probe.grade is not Grade.AIMED and (found := self._less_accurate()):
                return found
        finite = np.isfinite(self.doubts.gap)
        if not finite.all():
            position = int(finite.argmin())
            old, new = (np.real_if_close(v[position]).item() for v in (self.old, self.new))
            return self._at(~finite, False, f"gives {new:.6g} where it gave {old:.6g}, on {what}")
        if self._out_of_range.any():
            return self._at(self._out_of_range, False, f"overflows or underflows on {what}")
        if self.is_whole.any():
            cause = "an extreme value" if is_extreme else "the before side's own rounding"
            return self._at(self.is_whole, False, f"{cause} decides an integer, on {what}")
        if casts := self._casts:
            return self._at(finite, False, f"rounds otherwise on {what}, as {casts}")
        usual = min(magnitude(self.old_error).max(), magnitude(self.new_error).max())
        lost = self.doubts.gap > _SLACK * (self.ulp + usual)
        return self._at(lost, False, f"loses digits on {what}") if lost.any() else None

    def _wrong(self) -> Array:
        """The elements whose algebra differs, or that are integers."""
        is_own = self.probe.grade is Grade.OWN
        apart = np.where(self.is_whole, self.doubts.gap, distance(self.a, self.b))
        own_error = magnitude(self.old_error)
        wrong = self.is_whole | (apart > _SLACK * (self.ulp + own_error))
        firm = self.is_whole & (is_own or ~self._from_floats)
        if firm.any() or not wrong.any():
            return np.asarray(firm)
        wrong &= ~(self.is_whole & (own_error > 0))
        if not is_own:
            # The before side has no number here, so there is none to lose.
            wrong &= self.a == self.a
            for side, values in ((self.before, self.a), (self.after, self.b)):
                if wrong.any():
                    wrong &= ~self._left_range(side, True, values, apart)
        for rounds in range(2, _ROUNDS + 1, 2):
            if not wrong.any():
                break
            real = self._noise(self.before, rounds)
            allowed = _SLACK * (self.ulp + own_error + real)
            if (wrong & (apart <= self._half_the_digits)).any():
                possible = sum(self._noise(s, rounds + 2, True) for s in (self.before, self.after))
                allowed += np.minimum(_SLACK * possible, self._half_the_digits)
            wrong &= np.where(self.is_whole, real == 0, apart > allowed)
            if (wrong & (self.b != self.b)).any():
                # The root of a difference that cancels is NaN or not as its rounding falls.
                wrong &= (self.b == self.b) | np.isfinite(self._noise(self.after, rounds))
            # More rounds would not change what holds of so many elements, or by so much.
            is_clear = np.count_nonzero(wrong & (apart > _FAR * allowed)) > _FAR
            if self.judge.is_slow:
                is_clear |= (wrong & ~self.is_whole & (apart > _SLACK * allowed)).any()
            if rounds >= 4 and is_clear:
                break
        return np.asarray(wrong)

    def _less_accurate(self) -> Gap | None:
        """A side's real error is how far it is from its own float64 run."""
        judge, is_own = self.judge, self.probe.grade is Grade.OWN
        sides = {self.before: self.old_error, self.after: self.new_error}
        for side, other, name, values, casts in (
            (self.after, self.before, "after", self.new, judge.added_casts),
            (self.before, self.after, "before", self.old, judge.dropped_casts),
        ):
            error, others = sides[side], sides[other]
            far, least = np.asarray(_FAR), self._half_the_digits
            if side is self.before and not is_own:
                # What a rewrite gains on small values alone, as log1p does, is no finding.
                least = np.maximum(least, np.sqrt(self.step))
            is_cast = np.zeros(error.shape, bool)
            if casts:
                spared = judge.casts[side].spared
                is_cast = self.doubts.spread({k: k not in spared for k in self.doubts.keys}) > 0
                far = np.where(is_cast, _SLACK, far)
                least = np.where(is_cast, _SLACK * (self.ulp + magnitude(others).max()), least)
            worse = ~self.is_whole & (error > least) & (error > far * others)
            if not is_own:
                worse &= np.isfinite(error)
            if not is_own and worse.any():
                worse &= ~self._left_range(side, False, values, error)
            if worse.any():
                worse &= ~np.isfinite(error) | (error > far * self._noise(other, 4))
            if worse.any():
                reason = f"the {name} side is far less accurate on {self.probe.what}"
                if (worse & is_cast).any():
                    return self._at(worse & is_cast, True, f"{reason}, as {self._casts}")
                return self._at(worse, True, reason)
        return None

    def _noise(self, side: Side, rounds: int, everything: bool = False) -> Array:
        """How far each element moves at most, in so many runs that are rounded otherwise."""
        start = 2 if everything else 0
        done, moved = self._noises.get((side, everything), (start, np.zeros(self.a.shape)))
        exact = self.a if side is self.before else self.b
        for seed in range(done, rounds):
            other = self._picked(partial(side.rounded_otherwise, self.inputs, seed, everything))
            moved = moved if other is None else np.maximum(moved, distance(other, exact))
        self._noises[side, everything] = max(done, rounds), moved
        return moved

    def _left_range(self, side: Side, wide: bool, values: Array, gap: Array) -> Array:
        """Where an overflow or an underflow on `side` moves an element by about `gap`. On the
        before side a pole counts too: nothing can be said of the sign of 1 / 0."""
        poles = wide and side is self.before and not np.isfinite(values).all()
        other = self._picked(partial(side.within_range, self.inputs, wide, poles))
        moved = np.asarray((other is not None and distance(other, values) >= gap / 2) & (gap > 0))
        self._out_of_range |= moved
        return moved

    def _picked(self, run: Callable[[], Outputs]) -> Array | None:
        try:
            return self.doubts.pick(run())
        except EvalError:
            return None

    @cached_property
    def _half_the_digits(self) -> Array:
        """The most that rounding may take away, however large the terms are. It is measured on
        the element, the drawn inputs, and the results that are of a size that those may give."""
        if self.probe.grade is Grade.AIMED:
            return np.full(self.a.shape, np.inf)
        floats = [magnitude(as_numbers(v)) for v in self.inputs.values() if epsilon(v.dtype)]
        is_own = self.probe.grade is Grade.OWN
        sizes = [float(np.median(v) if is_own else v.max()) for v in floats if v.size]
        taken = max(sizes, default=0)
        scales = {}
        for key in self.doubts.keys:
            given = magnitude(as_numbers(self.outputs[key]))
            usual = given[given <= (10 * min(max(taken, 1), 1e3)) ** 3].max(initial=0)
            scales[key] = max(float(usual), 0 if is_own else taken)
        scale = np.maximum(self.doubts.spread(scales), magnitude(self.a))
        return np.asarray(np.sqrt(self.step) * scale)

    @property
    def _from_floats(self) -> Array:
        keys = self.doubts.keys if self.is_whole.any() else ()
        follows = {key: float(_follows_floats(self.before.function, key)) for key in keys}
        return self.doubts.spread(follows) > 0 if keys else self.is_whole

    @property
    def _casts(self) -> str:
        changes = ((self.judge.dropped_casts, "dropped"), (self.judge.added_casts, "added"))
        return " and ".join(
            f"a cast to {min(casts)} was {done}" for casts, done in changes if casts
        )

    def _at(self, mask: Array, finding: bool, reason: str) -> Gap:
        worst = int(np.where(mask, self.doubts.gap, -1).argmax())
        return Gap(*self.doubts.place(worst), finding, reason)


def _follows_floats(function: Op, key: str) -> bool:
    """Whether a float argument leads to the result `key`, whose rounding may then be in play."""
    number, end = key.removeprefix("result"), function.body.last
    if not number.isdigit() or end is None or int(number) >= len(end.operands):
        return False
    seen, stack = set(), [end.operands[int(number)]]
    while stack:
        value = stack.pop()
        if value.op is None and value.type.is_float:
            return True
        if value.op is not None and value.op not in seen:
            seen.add(value.op)
            stack += captured_values(value.op)
    return False
