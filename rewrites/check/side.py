"""One side of a comparison: runs it, and measures how far rounding can move its results."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from ...ir.analysis.inputs import Inputs, evaluate
from ...ir.analysis.interpreter import Interpreter, Memory, Observer, widened
from ...ir.core import Op
from ...ir.dialects.runtime import Datum, Handle
from ...ir.elements import Array, DType, dtype_of, float_limits, is_float
from ...ir.types import ComplexType, Type

Outputs = dict[str, Array]

_SHAKE = 2.0**-24
"""The relative size of the disturbance by which a run's sensitivity is measured."""
_FINER = 1024
_LOOP_BUDGET = 20_000


@cache
def epsilon(dtype: DType) -> float:
    """The dtype's relative rounding step; 0 for an exact one."""
    return float(float_limits(dtype).eps) if is_float(dtype) or dtype.kind == "c" else 0.0


def as_wide(values: Array) -> Array:
    return values.astype(widened(values.dtype), copy=False)


@dataclass
class Side:
    """`pause` is called between runs, and may block while more urgent work goes on."""

    function: Op
    stand_ins: Mapping[Op, Array] = field(default_factory=dict)
    pause: Callable[[], object] = lambda: None
    left_range: bool = False
    """Whether a float overflowed or underflowed in the last run."""
    _memories: tuple[Memory, Memory] = field(default_factory=lambda: (Memory(), Memory()))
    _last: dict[bool, tuple[Inputs, Outputs, bool]] = field(default_factory=dict)
    """The latest plain run at each width, which the next question is often about."""

    def run(self, inputs: Inputs, wide: bool, observer: Observer | None = None) -> Outputs:
        last = self._last.get(wide)
        if last is not None and last[0] is inputs and observer is None:
            _, outputs, self.left_range = last
            return outputs
        self.pause()
        interpreter = Interpreter(
            wide=wide,
            observer=observer,
            memory=self._memories[wide],
            stand_ins=self.stand_ins,
            loop_budget=_LOOP_BUDGET,
        )
        outputs = evaluate(interpreter, self.function, inputs)
        self.left_range = interpreter.left_range
        if observer is None:
            self._last[wide] = inputs, outputs, self.left_range
        return outputs

    def rounded_otherwise(self, inputs: Inputs, seed: int) -> Outputs:
        """The results if each value that looks rounded is off by its rounding step: all the same
        way for seeds 0 and 1, and else each at random. An odd seed mirrors the one before it."""
        rng = np.random.default_rng(seed // 2)

        def off(values: Array, element: Type, stored: bool) -> Array:
            if not element.is_float:
                return values
            sign = (-1) ** seed * (1 if seed < 2 else rng.choice([-1, 1], values.shape))
            if stored:
                # A constant such as 6 or 0.5 is meant exactly; one that fills its digits is not.
                inexact = np.frexp(values)[0] % (2 ** math.ceil(math.log2(_step(element)) / 2)) != 0
            else:
                inexact = as_wide(values.astype(dtype_of(element))) != values
            return np.asarray(values * (1 + inexact * sign * _step(element)))

        def observe(op: Op, results: list[Datum]) -> list[Datum]:
            return [
                r if isinstance(r, Handle) else off(r, value.type.element, not op.operands)
                for r, value in zip(results, op.results, strict=True)
            ]

        return self.run(inputs, True, observe)

    def rounding(self, inputs: Inputs, exact: Outputs, seed: int, inputs_too: bool) -> Outputs:
        """For each result, about eps · Σ|terms|: how far it moves when every value on the way
        is off by a random part of its dtype's rounding step.

        A result that jumps, as a comparison does at a tie, moves as far under a far smaller
        disturbance. That is not rounding, and counts as nothing.
        """
        coarse = self._disturbed(inputs, exact, seed, inputs_too, _SHAKE)
        fine = self._disturbed(inputs, exact, seed, inputs_too, _SHAKE / _FINER)
        return {key: np.where(fine[key] * 4 < moved, moved, 0) for key, moved in coarse.items()}

    def _disturbed(
        self, inputs: Inputs, exact: Outputs, seed: int, inputs_too: bool, size: float
    ) -> Outputs:
        rng = np.random.default_rng(seed)
        steps = [epsilon(values.dtype) for values in inputs.values()]
        largest = max([*steps, self._coarsest_step]) or 1.0

        def shake(values: Array, step: float) -> Array:
            if not step:
                return values
            noise = rng.uniform(-1, 1, values.shape) * (size * step / largest)
            return np.asarray(as_wide(values) * (1 + noise))

        def observe(op: Op, results: list[Datum]) -> list[Datum]:
            return [
                r
                if isinstance(r, Handle) or not (inputs_too or op.operands)
                else shake(r, _step(op.results[i].type.element))
                for i, r in enumerate(results)
            ]

        shaken = {k: shake(v, epsilon(v.dtype) * inputs_too) for k, v in inputs.items()}
        moved = self.run(shaken, True, observe)
        with np.errstate(all="ignore"):
            return {
                key: np.nan_to_num(np.abs(moved[key] - values), posinf=0) * (largest / _SHAKE)
                for key, values in exact.items()
                if epsilon(values.dtype) and key in moved and moved[key].shape == values.shape
            }

    @cached_property
    def _coarsest_step(self) -> float:
        results = (result for op in self.function.walk() for result in op.results)
        return max((_step(result.type.element) for result in results), default=0)


@cache
def _step(element: Type) -> float:
    return (
        epsilon(dtype_of(element)) if element.is_float or isinstance(element, ComplexType) else 0.0
    )
