"""Judges two sides of which one has quantized tensors.

With nothing rounded, the two have to compute the same, but for stored data that only one has
rounded. As they are, they may be as far apart as half a step at each rounding can take them.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects import has
from irstep.ir.dialects.runtime import DomainError, UnsupportedError
from irstep.ir.elements import Array
from irstep.ir.eval.inputs import Inputs
from irstep.ir.traits import Trait
from irstep.rewrites.check.judging.doubts import Doubts, as_numbers, distance, scale_of
from irstep.rewrites.check.judging.judge import Gap, Judge, Probe
from irstep.rewrites.check.judging.side import Outputs, Side
from irstep.rewrites.check.verdict import Error, Outcome

from .rounding import Unrounded, is_stored, rounded_data

_ROUNDED = "rounds otherwise"
_ROUNDS = 8
_DEVIATIONS = 4
"""Of the runs that are moved by half a step, which is seven of real rounding."""
_STEADY = 1.5
"""Runs whose errors are within this factor in size are made of many independent ones."""
_OVERALL = 1.3
_FLOAT_ERROR = 1e-4
_MOSTLY = 0.25
_ENOUGH_PROBES = 6


@dataclass(frozen=True)
class _Loss:
    """Of one probe. `bound` is what the scales allow, as a share of the result's scale."""

    has_saturated: bool
    error: Error
    bound: float


class QuantizedJudge(Judge):
    def __init__(self, before: Side, after: Side, tolerance: float) -> None:
        super().__init__(before, after, tolerance)
        self._losses: list[_Loss] = []
        self._far_out: list[dict[Op, float]] = []
        old, new = rounded_data(before), rounded_data(after)
        self._fresh = {
            side: frozenset(op for op, mark in own.items() if mark not in others)
            for side, own, others in ((before, old, {*new.values()}), (after, new, {*old.values()}))
        }

    @cached_property
    def _roundings(self) -> list[int]:
        """How many computed tensors each side rounds."""
        return [
            sum(r.type.is_quantized and not is_stored(op) for op in side.ops for r in op.results)
            for side in (self.before, self.after)
        ]

    @cached_property
    def _is_calibrated(self) -> bool:
        return any(has(op, Trait.STATISTICS) for op in self.before.ops)

    @cached_property
    def quantizes(self) -> bool:
        """Whether one side has a grid where the other has floats. While both still compute in
        floats, with casts to a grid and back, each further cast is such a place."""
        old, new = (
            [op for op in side.ops if any(r.type.is_quantized for r in op.results)]
            for side in (self.before, self.after)
        )
        casts_more = len(new) > len(old) and all(
            is_stored(op) or (has(op, Trait.QUANTIZE) and op.operands[0].type.is_float)
            for op in (*old, *new)
        )
        return self._is_calibrated or casts_more or not all(self._roundings)

    def inquire(self, probe: Probe, doubts: Doubts) -> Gap | None:
        inputs, sides = probe.inputs, (self.before, self.after)
        free, held = ([Unrounded(side, saturates) for side in sides] for saturates in (False, True))
        a, b = (run.run(inputs) for run in free)
        has_clipped = any(run.clipped for run in free)
        held_a, held_b = (run.run(inputs) for run in held) if has_clipped else (a, b)
        self._far_out.append(free[1].far_out)
        of_data = [
            *self._moves(self.before, inputs, a, self._fresh[self.before]),
            *self._moves(self.after, inputs, b, self._fresh[self.after]),
        ]
        of_steps = self._moves(self.before, inputs, held_a, None)
        rounds_more = self.quantizes or self._roundings[1] > self._roundings[0]
        of_steps += self._moves(self.after, inputs, held_b, None) if rounds_more else of_steps
        old, new = (side.run(inputs) for side in sides)
        loss, differ = _Loss(False, doubts.error, 0), f"the results differ on {probe.what}"
        for key in doubts.keys:
            scale = scale_of(old[key])
            floor, data = max(_FLOAT_ERROR, self.tolerance) * scale, [m[key] for m in of_data]
            apart = np.minimum(_apart(a[key], b[key]), _apart(held_a[key], held_b[key]))
            if not self._fakes and (index := _beyond(apart, data, floor)) is not None:
                return Gap(key, index, True, f"{differ}, before any rounding")
            own, clipping = _apart(a[key], held_a[key]), _apart(b[key], held_b[key])
            if self._is_calibrated or not (self.quantizes or free[1].clipped <= free[0].clipped):
                # Saturation is excused as far as the before side's own ranges bring it.
                clipping = np.minimum(clipping, 2 * own.max())
            allowed = _allowed([m[key] for m in of_steps]) + _allowed(data) + floor
            excess = _apart(old[key], new[key]) - allowed
            if (wrong := excess - own - clipping).max() > 0:
                index = int(wrong.argmax())
                is_clipped = b[key].flat[index] != held_b[key].flat[index]
                cause = "where a type saturates" if is_clipped else "by more than the scales allow"
                return Gap(key, index, True, f"{differ}, {cause}")
            bound = max(loss.bound, float(np.max(allowed)) / (scale or 1))
            loss = _Loss(loss.has_saturated or excess.max() > 0, loss.error, bound)
        self._losses.append(loss)
        place = doubts.place(int(doubts.gap.argmax()))
        return self._always_saturating(doubts) or Gap(*place, False, _ROUNDED)

    @cached_property
    def _fakes(self) -> bool:
        """Such an op rounds in every run."""
        return any(has(op, Trait.FAKE_QUANTIZE) for op in (*self.before.ops, *self.after.ops))

    def _moves(
        self, side: Side, inputs: Inputs, exact: Outputs, moved: frozenset[Op] | None
    ) -> list[Outputs]:
        """How far each result moves in each of several runs."""
        if not (
            moved
            if moved is not None
            else any(r.type.is_quantized for op in side.ops for r in op.results)
        ):
            return []
        found = [
            {key: _apart(values, other[key]) for key, values in exact.items()}
            for other in _moved(side, inputs, moved)
        ]
        if len(found) < _ROUNDS // 2:
            raise UnsupportedError("the error that the scales imply cannot be measured")
        return found

    def _always_saturating(self, doubts: Doubts) -> Gap | None:
        """With no calibration to go by, a range that no probe keeps to is a wrong one."""
        if self._is_calibrated or not self.quantizes or len(self._far_out) != _ENOUGH_PROBES:
            return None
        for op in self._far_out[0]:
            if (share := min(shares.get(op, 0) for shares in self._far_out)) > _MOSTLY:
                reason = (
                    f"{share:.0%} or more of {op.result.name} lies far outside its type's range"
                )
                return Gap(
                    *doubts.place(int(doubts.gap.argmax())), True, f"{reason}, on every probe"
                )
        return None

    def summed_up(self, outcome: Outcome) -> Outcome:
        """An `edge` with the figures of the first probe that kept to the ranges, or else of the
        one that left them least."""
        if outcome.reason != _ROUNDED:
            return outcome
        kept = (loss for loss in self._losses if not loss.has_saturated)
        loss = next(kept, min(self._losses, key=lambda loss: loss.error.relative))
        lead = "lossy by design" if self.quantizes else _ROUNDED
        bound = f"the {loss.bound:.2%} that the scales allow"
        words = f"{lead}: off by {loss.error.relative:.2%} of the largest result, "
        words += (
            f"over {bound} only where it saturates" if loss.has_saturated else f"within {bound}"
        )
        return replace(outcome, reason=words, error=loss.error, lossy=self.quantizes)


def _moved(side: Side, inputs: Inputs, moved: frozenset[Op] | None) -> Iterator[Outputs]:
    for seed in range(_ROUNDS):
        with suppress(DomainError):
            yield Unrounded(side, moved is None, seed, moved).run(inputs)


def _apart(a: Array, b: Array) -> Array:
    return distance(as_numbers(a), as_numbers(b))


def _allowed(moves: list[Array]) -> Array:
    if not moves:
        return np.zeros(())
    runs = np.stack(moves)
    squares = np.mean(np.square(runs), 0)
    usual = np.sqrt(np.maximum(squares, np.mean(squares, where=np.isfinite(squares))))
    return np.asarray(_DEVIATIONS * usual * np.sqrt(len(moves) / _ROUNDS))


def _beyond(apart: Array, moves: list[Array], floor: float) -> int | None:
    """The flat index of the worst element that `moves` do not account for. One that moves as far
    in every run follows a single rounding, whose worst case that is."""
    allowed = _allowed(moves)
    if moves:
        most, least = np.max(moves, 0), np.min(moves, 0)
        allowed = np.where((least > 0) & (most <= least * 1.01), 1.02 * most, allowed)
        sizes = [float(np.sqrt(np.mean(np.square(values)))) for values in (apart, *moves)]
        is_steady = 0 < max(sizes[1:]) < _STEADY * min(sizes[1:])
        if is_steady and sizes[0] > _OVERALL * max(sizes[1:]) + floor:
            return int(apart.argmax())
    excess = apart - allowed - floor
    return int(excess.argmax()) if excess.size and excess.max() > 0 else None
