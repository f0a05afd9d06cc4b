"""The three batch-norm ops.

XLA expands them before it counts, so their FLOPs are those of the formulas, for each element.
"""

from __future__ import annotations

import math

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import float_attr, int_attr
from irstep.ir.dialects.array.declare import array_op
from irstep.ir.dialects.math.operands import working
from irstep.ir.dialects.runtime import Call
from irstep.ir.elements import Array
from irstep.ir.traits import hlo
from irstep.ir.types import Type, tensor

from .fields import check_axes, other_axes
from .sizes import agreed_shape


def batch_norm_types(op: Op) -> list[Type]:
    """The operand's type, then two vectors along its features."""
    x, axis = op.operands[0].type, int_attr(op, "feature_index")
    shapes = [value.type.shape for value in op.operands[1:4]]
    if x.shape is not None:
        check_axes("feature_index", (axis,), len(x.shape))
        shapes.append((x.shape[axis],))
    vector = tensor(agreed_shape("the features", shapes), x.element)
    return [x, vector, vector]


class _Features:
    """Moves between an operand and vectors along its feature axis."""

    def __init__(self, op: Op, x: Array) -> None:
        axis = int_attr(op, "feature_index")
        check_axes("feature_index", (axis,), x.ndim)
        self._others = other_axes(x.ndim, [axis])
        self._epsilon = float_attr(op, "epsilon")
        self.count = math.prod(x.shape[other] for other in self._others)

    def spread(self, vector: Array) -> Array:
        return np.expand_dims(working(vector), self._others)

    def total(self, x: Array) -> Array:
        return np.asarray(working(x).sum(self._others))

    def deviation(self, variance: Array) -> Array:
        return np.asarray(np.sqrt(self.spread(variance) + self._epsilon))

    def normalized(self, x: Array, mean: Array, variance: Array) -> Array:
        return np.asarray((working(x) - self.spread(mean)) / self.deviation(variance))


@array_op(*hlo("batch_norm_inference"), infer=lambda op: batch_norm_types(op)[0], flops=4)
def inference(
    call: Call, x: Array, scale: Array, offset: Array, mean: Array, variance: Array
) -> Array:
    by = _Features(call.op, x)
    return np.asarray(by.normalized(x, mean, variance) * by.spread(scale) + by.spread(offset))


@array_op(*hlo("batch_norm_training"), infer=batch_norm_types, flops=7)
def training(call: Call, x: Array, scale: Array, offset: Array) -> list[Array]:
    by = _Features(call.op, x)
    mean = by.total(x) / by.count
    variance = by.total((working(x) - by.spread(mean)) ** 2) / by.count
    return [inference(call, x, scale, offset, mean, variance), mean, variance]


@array_op(*hlo("batch_norm_grad"), infer=batch_norm_types, flops=9)
def grad(
    call: Call, x: Array, scale: Array, mean: Array, variance: Array, dy: Array
) -> list[Array]:
    """dx = scale / σ · (dy - mean(dy) - x̂ · mean(dy · x̂))"""
    by, dy = _Features(call.op, x), working(dy)
    normalized = by.normalized(x, mean, variance)
    d_scale, d_offset = by.total(dy * normalized), by.total(dy)
    centred = dy - (by.spread(d_offset) + normalized * by.spread(d_scale)) / by.count
    return [by.spread(scale) / by.deviation(variance) * centred, d_scale, d_offset]
