"""Local response normalisation, L2 normalisation and the L2 loss."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import float_attr, int_attr
from irstep.ir.dialects.definition import FlopRule, InvalidOpError, define
from irstep.ir.dialects.math.activation import fused
from irstep.ir.dialects.runtime import Call
from irstep.ir.dialects.shapes import same_type
from irstep.ir.elements import Array
from irstep.ir.types import tensor

from .lite_layers import NO_ACTIVATION
from .operands import unless_quantized, working_floats
from .window import require_gradient_shape

L2_NORM_FLOOR = float(np.float32(1e-6))
"""TFLite divides by the norm or by this, whichever is more."""


def _radius(op: Op) -> int:
    radius = int_attr(op, "radius") if op.dialect == "tfl" else int_attr(op, "depth_radius", 5)
    if radius < 0:
        raise InvalidOpError(f"the radius of {op.name} is negative")
    return radius


def _neighbour_sums(op: Op, values: Array) -> Array:
    """Each channel's sum over the channels within the op's radius."""
    sums = values.copy()
    for shift in range(1, min(_radius(op) + 1, values.shape[-1])):
        sums[..., shift:] += values[..., :-shift]
        sums[..., :-shift] += values[..., shift:]
    return sums


def _response(op: Op, x: Array) -> Array:
    return float_attr(op, "bias", 1.0) + float_attr(op, "alpha", 1.0) * _neighbour_sums(op, x * x)


def _response_flops(passes: int) -> FlopRule:
    def flops(op: Op) -> int | None:
        size = op.operands[0].type.size
        return None if size is None else passes * size * (2 * _radius(op) + 5)

    return flops


@define("tf.LRN", "tfl.local_response_normalization", infer=same_type, flops=_response_flops(1))
def local_response(call: Call, x: Array) -> Array:
    """x · (bias + α Σ x²)^−β"""
    x = working_floats(call, x)
    return np.asarray(x * _response(call.op, x) ** -float_attr(call.op, "beta", 0.5))


@define("tf.LRNGrad", infer=same_type, flops=_response_flops(2))
def local_response_gradient(call: Call, dy: Array, x: Array, y: Array) -> Array:
    """dy · r^−β − 2αβ · x · Σ (dy · y / r), where r = bias + α Σ x²"""
    require_gradient_shape(dy, x.shape)
    op, (dy, x, y) = call.op, (working_floats(call, values) for values in (dy, x, y))
    response, alpha, beta = (
        _response(op, x),
        float_attr(op, "alpha", 1),
        float_attr(op, "beta", 0.5),
    )
    through_neighbours = 2 * alpha * beta * x * _neighbour_sums(op, dy * y / response)
    return np.asarray(dy * response**-beta - through_neighbours)


@define("tfl.l2_normalization", infer=unless_quantized(same_type), flops=3, defaults=NO_ACTIVATION)
def l2_normalization(call: Call, x: Array) -> Array:
    x = working_floats(call, x)
    norm = np.sqrt(np.square(x).sum(-1, keepdims=True))
    return fused(call.op, x / np.maximum(norm, L2_NORM_FLOOR))


def _loss_flops(op: Op) -> int | None:
    size = op.operands[0].type.size
    return None if size is None else 2 * size


@define("tf.L2Loss", infer=lambda op: tensor([], op.operands[0].type.element), flops=_loss_flops)
def l2_loss(call: Call, x: Array) -> Array:
    return np.asarray((np.square(working_floats(call, x)) / 2).sum())
