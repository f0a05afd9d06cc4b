"""Runs one side with its quantized tensors rounded otherwise, or not at all."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects import has
from irstep.ir.dialects.quantized.conversions import calibrated_range
from irstep.ir.dialects.runtime import Datum
from irstep.ir.elements import Array, dtype_of
from irstep.ir.eval.inputs import Inputs
from irstep.ir.traits import Trait
from irstep.rewrites.check.judging.side import Outputs, Side, epsilon

_FAR_OUT = 0.25
"""Of a type's range: an element that lies so far beyond it is more than a calibration's tail."""


def is_stored(op: Op) -> bool:
    """Whether `op` gives data of the model, or only rearranges or quantizes such."""
    for _ in range(8):
        if has(op, Trait.STORED):
            return True
        makers = [value.op for value in op.operands]
        if (
            not makers
            or makers[0] is None
            or not all(m and has(m, Trait.STORED) for m in makers[1:])
        ):
            return False
        op = makers[0]
    return False


def is_narrow_weight(op: Op) -> bool:
    """Whether `op` widens stored floats, such as float16 weights."""
    return has(op, Trait.DEQUANTIZE) and op.operands[0].type.is_float


def is_quantized(ops: list[Op]) -> bool:
    values = (value for op in ops for value in (*op.operands, *op.results))
    return any(value.type.is_quantized for value in values) or any(map(is_narrow_weight, ops))


def rounded_data(side: Side) -> dict[Op, Hashable]:
    """The ops that give stored data which has been rounded, each with what tells it from others."""
    found: dict[Op, Hashable] = {}
    for op in side.ops:
        holder = op.operands[0].op if is_narrow_weight(op) else op
        held = holder.attributes.get("value") if holder and has(holder, Trait.STORED) else None
        if isinstance(held, ElementsAttr) and (holder is not op or op.result.type.is_quantized):
            found[op] = op.result.type, getattr(held, "digest", None)
    return found


@dataclass
class Unrounded:
    """One float64 run of `side`. With `seed`, each number is moved half a step up or down where it
    would be rounded, or only in `moved` if that is given. Stored data always saturates.

    A calibrated range counts as a type's. Afterwards, `clipped` counts the elements that did not
    fit, and `far_out` holds each op's share of those that lay far beyond.
    """

    side: Side
    saturates: bool
    seed: int | None = None
    moved: frozenset[Op] | None = None
    clipped: int = 0
    far_out: dict[Op, float] = field(default_factory=dict)

    def run(self, inputs: Inputs) -> Outputs:
        self._rng = np.random.default_rng(self.seed)
        interpreter = self.side.interpreter(True, self._observe)
        interpreter.rounding = self._round
        return self.side.run_with(interpreter, inputs)

    def _round(self, op: Op, steps: Array, lowest: int, highest: int) -> Array:
        is_data = is_stored(op)
        if not is_data and steps.size:
            beyond = np.maximum(lowest - steps, steps - highest)
            self.clipped += int(np.count_nonzero(beyond > 1))
            self.far_out[op] = float(np.mean(beyond > _FAR_OUT * (highest - lowest)))
        if self.seed is not None and self.moved is None:
            # Equal numbers are rounded alike, so the sign follows from the number.
            steps = steps + np.where(
                np.sin(steps * self._rng.uniform(1e5, 2e5) + self.seed) < 0, -0.5, 0.5
            )
        return np.asarray(np.clip(steps, lowest, highest) if self.saturates or is_data else steps)

    def _observe(self, op: Op, results: list[Datum]) -> list[Datum]:
        values = np.asarray(results[0])
        if has(op, Trait.STATISTICS) and values.size:
            low, high = calibrated_range(op)
            self.clipped += int(np.count_nonzero((values < low) | (values > high)))
            return [np.clip(values, low, high)] if self.saturates else results
        if self.moved is None or op not in self.moved:
            return results
        signs = self._rng.choice([-0.5, 0.5], values.shape)
        if is_narrow_weight(op):
            return [values * (1 + signs * epsilon(dtype_of(op.operands[0].type)))]
        return [values + signs]
