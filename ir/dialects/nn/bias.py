"""Adding one value to each channel, and its gradient."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.definition import InvalidOpError, define
from irstep.ir.dialects.math.operands import working
from irstep.ir.dialects.runtime import Call
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.elements import Array, is_float
from irstep.ir.types import Dim, Shape, Type, tensor

from .operands import agreed, all_but, along, channel_axis, of_rank


def _channels(op: Op, shape: Shape | None) -> Dim:
    if shape is not None and len(shape) < 2:
        raise InvalidOpError(f"the input has the shape {shape_text(shape)}, needs rank 2 or more")
    return None if shape is None else shape[channel_axis(op)]


def _biased_type(op: Op) -> Type:
    x, bias = (operand.type for operand in op.operands)
    (length,) = of_rank(bias.shape, 1, "the bias")
    channels = agreed(_channels(op, x.shape), length, "the channels of the input and of the bias")
    if x.shape is None:
        return x
    dims = list(x.shape)
    dims[channel_axis(op)] = channels
    return tensor(dims, x.element)


@define("tf.BiasAdd", "tf.BiasAddV1", infer=_biased_type, flops=1)
def bias_add(call: Call, x: Array, bias: Array) -> Array:
    _channels(call.op, x.shape)
    bias = along(working(bias), channel_axis(call.op), x.shape, "the bias")
    return np.asarray(working(x) + bias)


def _gradient_type(op: Op) -> Type:
    dy = op.operands[0].type
    return tensor([_channels(op, dy.shape)], dy.element)


@define("tf.BiasAddGrad", infer=_gradient_type, flops=lambda op: op.operands[0].type.size)
def bias_gradient(call: Call, dy: Array) -> Array:
    _channels(call.op, dy.shape)
    total = np.float64 if is_float(dy.dtype) else dy.dtype
    return np.asarray(working(dy).sum(all_but(channel_axis(call.op), dy.ndim), total))
