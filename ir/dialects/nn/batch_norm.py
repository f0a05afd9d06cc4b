"""Fused batch normalisation and its gradient, for inference and for training."""

from __future__ import annotations

import math

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import float_attr, is_training
from irstep.ir.dialects.definition import FlopRule, InvalidOpError, define
from irstep.ir.dialects.runtime import Call
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.elements import Array
from irstep.ir.types import Dim, Type, tensor

from .operands import agreed, all_but, along, channel_axis, of_rank, working_floats
from .window import require_gradient_shape

_VERSIONS = ("", "V2", "V3")
_EPSILON = float(np.float32(1e-4))


def _channels(op: Op, x: Type, scale: Type) -> Dim:
    if x.shape is not None and len(x.shape) not in (4, 5):
        raise InvalidOpError(f"the input has the shape {shape_text(x.shape)}, needs rank 4 or 5")
    channels = None if x.shape is None else x.shape[channel_axis(op)]
    (length,) = of_rank(scale.shape, 1, "the scale")
    return agreed(channels, length, "the channels of the input and of the scale")


def _flops(inference: int, training: int) -> FlopRule:
    def flops(op: Op) -> int | None:
        size = op.operands[0].type.size
        return None if size is None else size * (training if is_training(op) else inference)

    return flops


def _normalized_types(op: Op) -> list[Type]:
    x, scale = op.operands[0].type, op.operands[1].type
    vector = tensor([_channels(op, x, scale)], scale.element)
    scratch = [tensor(None, scale.element)] if op.name.endswith("V3") else []
    return [x, vector, vector, vector, vector, *scratch]


@define(*(f"tf.FusedBatchNorm{v}" for v in _VERSIONS), infer=_normalized_types, flops=_flops(3, 6))
def batch_norm(
    call: Call, x: Array, scale: Array, offset: Array, mean: Array, variance: Array
) -> list[Array]:
    """Gives y, the running mean and variance, and the mean and variance that were used."""
    op, axis = call.op, channel_axis(call.op)
    _channels(op, tensor(x.shape, op.operands[0].type.element), op.operands[1].type)
    x, scale, offset, mean, variance = (
        working_floats(call, values) for values in (x, scale, offset, mean, variance)
    )
    running = [mean, variance]
    if is_training(op):
        others = all_but(axis, x.ndim)
        count = math.prod(x.shape[n] for n in others)
        mean = _sum(x, others) / count
        variance = _sum(np.square(x - along(mean, axis, x.shape, "the mean")), others) / count
        # Only the running variance has Bessel's correction.
        batch = [mean, variance * (count / max(count - 1, 1))]
        weight = float_attr(op, "exponential_avg_factor", 1.0)
        for old in running if weight != 1 else ():
            along(old, axis, x.shape, "a running statistic")
        running = [
            new if weight == 1 else (1 - weight) * old + weight * new
            for old, new in zip(running, batch, strict=True)
        ]
    deviation = np.sqrt(along(variance, axis, x.shape, "the variance") + _epsilon(op))
    y = x - along(mean, axis, x.shape, "the mean")
    y *= 1 / deviation * along(scale, axis, x.shape, "the scale")
    y += along(offset, axis, x.shape, "the offset")
    scratch = [np.zeros((), scale.dtype)] if op.name.endswith("V3") else []
    return [y, *running, mean, variance, *scratch]


def _epsilon(op: Op) -> float:
    return float_attr(op, "epsilon", _EPSILON)


def _sum(values: Array, axes: tuple[int, ...]) -> Array:
    # NumPy sums pairwise along the last axis only; along the others float32 would drift.
    return np.asarray(values.sum(axes, np.float64), values.dtype)


def _gradient_types(op: Op) -> list[Type]:
    x, scale = op.operands[1].type, op.operands[2].type
    vector, unused = tensor([_channels(op, x, scale)], scale.element), tensor(None, scale.element)
    return [x, vector, vector, unused, unused]


@define(
    *(f"tf.FusedBatchNormGrad{v}" for v in _VERSIONS), infer=_gradient_types, flops=_flops(5, 9)
)
def batch_norm_gradient(
    call: Call, dy: Array, x: Array, scale: Array, mean: Array, variance: Array, *scratch: Array
) -> list[Array]:
    """Gives dx, dscale, doffset and two empty placeholders."""
    _channels(call.op, tensor(x.shape, call.op.operands[1].type.element), call.op.operands[2].type)
    require_gradient_shape(dy, x.shape)
    axis, dy, x = channel_axis(call.op), working_floats(call, dy), working_floats(call, x)
    others = all_but(axis, x.ndim)

    def spread(vector: Array) -> Array:
        return along(working_floats(call, vector), axis, x.shape, "a vector of channels")

    inverse = 1 / np.sqrt(spread(variance) + _epsilon(call.op))
    normalized = (x - spread(mean)) * inverse
    dscale, doffset = _sum(dy * normalized, others), _sum(dy, others)
    if is_training(call.op):
        count = math.prod(x.shape[n] for n in others)
        dy = dy - spread(doffset / count) - normalized * spread(dscale / count)
    unused = np.zeros(0, scale.dtype)
    return [dy * (spread(scale) * inverse), dscale, doffset, unused, unused]
