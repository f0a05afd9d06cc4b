"""One side of a comparison: runs it, and runs it otherwise to show what moves its results."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from irstep.ir.analysis.state import reachable_ops
from irstep.ir.core import Op
from irstep.ir.dialects.runtime import Datum, Handle
from irstep.ir.elements import Array, DType, compact, dtype_of, float_limits, is_float
from irstep.ir.eval.inputs import Inputs, Shapes, evaluate
from irstep.ir.eval.interpreter import Interpreter, Junk, Memory, Observer, Watcher, widened
from irstep.ir.types import ComplexType, Type

from .signature import Wiring, rekeyed

Outputs = dict[str, Array]

_LOOP_BUDGET = 20_000
_POOL = 65521
"""A large tensor repeats so many random signs: a prime, so that no two of its rows are alike."""


@cache
def epsilon(dtype: DType) -> float:
    """The dtype's relative rounding step; 0 for an exact one."""
    return float(float_limits(dtype).eps) if is_float(dtype) or dtype.kind == "c" else 0.0


def as_wide(values: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return values.astype(widened(values.dtype), copy=False)


def rounded(values: Array, digits: int) -> Array:
    """`values` to so many significant digits."""
    if not epsilon(values.dtype) or values.dtype.kind == "c":
        return values
    wide = as_wide(values)
    with np.errstate(all="ignore"):
        unit = 10.0 ** (np.floor(np.log10(np.abs(wide))) - digits + 1)
        short = np.round(wide / unit) * unit
        return np.where(np.isfinite(short), short, wide).astype(values.dtype)


@dataclass(eq=False)
class Side:
    """`watcher` gives the one that sees a plain run in the program's own dtypes. The results of
    `original` tell how large an out-parameter of dynamic size has to be."""

    function: Op
    pause: Callable[[], object] = lambda: None
    wiring: Wiring = field(default_factory=Wiring)
    watcher: Callable[[Inputs], Watcher] | None = None
    original: Side | None = None
    turns: int = _LOOP_BUDGET
    turns_taken: int = 0
    _memories: tuple[Memory, Memory] = field(default_factory=lambda: (Memory(), Memory()))
    _last: dict[bool, tuple[Inputs, Outputs, bool]] = field(default_factory=dict)
    """The latest plain run at each width, and whether a float left its range in it."""

    @cached_property
    def ops(self) -> list[Op]:
        return reachable_ops(self.function)

    @cached_property
    def finest_step(self) -> float:
        """The rounding step of its most exact float; 0 if it has none."""
        types = {value.type for op in self.ops for value in (*op.operands, *op.results)}
        return min((epsilon(dtype_of(each)) for each in types if each.is_float), default=0)

    def run(self, inputs: Inputs, wide: bool = False) -> Outputs:
        last = self._last.get(wide)
        if last is None or last[0] is not inputs:
            watcher = None if wide or self.watcher is None else self.watcher(inputs)
            interpreter = self.interpreter(wide, None, watcher)
            last = self._last[wide] = (
                inputs,
                self.run_with(interpreter, inputs),
                interpreter.left_range,
            )
        return last[1]

    def interpreter(
        self, wide: bool, observer: Observer | None, watcher: Watcher | None = None
    ) -> Interpreter:
        return Interpreter(
            wide=wide,
            observer=observer,
            watcher=watcher,
            memory=self._memories[wide],
            loop_budget=self.turns,
        )

    def run_with(self, interpreter: Interpreter, inputs: Inputs) -> Outputs:
        self.pause()
        keys, unseen = self.wiring.keys, self.wiring.unseen
        own = {key: own for own, key in keys.items()}
        given = {rekeyed(key, own): values for key, values in inputs.items()}
        outputs = evaluate(
            interpreter,
            self.function,
            given,
            self.wiring.calls,
            self._shapes(inputs, interpreter.wide),
        )
        self.turns_taken = max(self.turns_taken, interpreter.turns)
        seen = {rekeyed(key, keys): values for key, values in outputs.items() if key not in unseen}
        return seen | {key: outputs[own] for key, own in self.wiring.held.items() if own in outputs}

    def _shapes(self, inputs: Inputs, wide: bool) -> Shapes:
        held, other = self.wiring.held, self.original
        sizes = (
            a.type.size for a in self.function.body.arguments if f"arg{a.index}" in held.values()
        )
        if other is None or None not in sizes:
            return {}
        results = other.run_with(other.interpreter(wide, None), inputs)
        return {own: results[key].shape for key, own in held.items()}

    def with_junk(self, inputs: Inputs, junk: Junk) -> Outputs:
        interpreter = self.interpreter(False, None)
        interpreter.junk = junk
        return self.run_with(interpreter, inputs)

    def rounded_otherwise(self, inputs: Inputs, seed: int, everything: bool = False) -> Outputs:
        """The float64 results if each value that its own dtype has to round is off by one
        rounding step: all the same way for seeds 0 and 1, and else each at random. An odd seed
        mirrors the one before it. With `everything`, exact values, constants and inputs are too.
        """
        rng = np.random.default_rng(seed // 2)

        def off(values: Array, dtype: DType) -> Array:
            if values.size > 1 and not any(values.strides):
                return np.broadcast_to(off(np.asarray(values.flat[0]), dtype), values.shape)
            signs: Array | int = 1
            if seed > 1:
                signs = np.resize(rng.choice([-1.0, 1.0], min(values.size, _POOL)), values.shape)
            step = (-1) ** seed * epsilon(dtype) * signs
            return np.asarray(
                values * (1 + (step if everything else step * _inexact(values, dtype)))
            )

        def observe(op: Op, results: list[Datum]) -> list[Datum]:
            if not (op.operands or everything):
                return results
            dtypes = [_float_dtype(value.type.element) for value in op.results]
            return [
                r if dtype is None or isinstance(r, Handle) else off(r, dtype)
                for r, dtype in zip(results, dtypes, strict=True)
            ]

        if everything:
            floats = {key: v for key, v in inputs.items() if epsilon(v.dtype)}
            inputs = {**inputs, **{key: off(as_wide(v), v.dtype) for key, v in floats.items()}}
        return self.run_with(self.interpreter(True, observe), inputs)

    def within_range(self, inputs: Inputs, wide: bool, poles: bool) -> Outputs:
        """The results if each float that overflows or underflows is the nearest normal number
        instead. With `poles`, so is an infinity that a finite operand gives, as in 1 / 0."""
        plain = self.run(inputs, wide)
        if not (poles or self._last[wide][2]):
            return plain
        finite = True

        def watch(op: Op, operands: list[Datum], results: list[Datum]) -> None:
            nonlocal finite
            floats = [v for v in operands if not isinstance(v, Handle) and epsilon(v.dtype)]
            finite = bool(operands) and all(np.isfinite(compact(v)).all() for v in floats)

        def observe(op: Op, results: list[Datum]) -> list[Datum]:
            left, interpreter.left_range = interpreter.left_range, False
            if not (left or (poles and finite)):
                return results
            return [
                r if isinstance(r, Handle) else _moved_in_range(r, value.type.element, left)
                for r, value in zip(results, op.results, strict=True)
            ]

        interpreter = self.interpreter(wide, observe, watch)
        return self.run_with(interpreter, inputs)


def _moved_in_range(values: Array, element: Type, has_left: bool) -> Array:
    """A kernel that saturates, as TFLite's do, hides an overflow: there the value becomes inf."""
    if not is_float(values.dtype) or not element.is_float:
        return values
    limits, wide = float_limits(values.dtype), as_wide(values)
    sizes = np.clip(np.abs(wide), float(limits.tiny) if has_left else 0, float(limits.max))
    if has_left:
        sizes = np.where(np.abs(wide) == float(float_limits(dtype_of(element)).max), np.inf, sizes)
    return np.asarray(np.copysign(sizes, wide)).astype(values.dtype)


def _inexact(values: Array, dtype: DType) -> Array:
    """Where float64 `values` do not fit `dtype`; for float64 itself, where they fill its digits."""
    if dtype != values.dtype:
        return np.asarray(values.astype(dtype).astype(values.dtype) != values)
    return np.asarray(np.frexp(np.abs(values))[0] % math.sqrt(epsilon(dtype)) != 0)


@cache
def _float_dtype(element: Type) -> DType | None:
    return dtype_of(element) if element.is_float or isinstance(element, ComplexType) else None
