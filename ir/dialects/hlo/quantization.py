"""uniform_quantize and uniform_dequantize. No other HLO op computes on quantized tensors here."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.definition import Quantized, define, hlo
from irstep.ir.dialects.math.operands import working
from irstep.ir.dialects.runtime import Call, DomainError, UnsupportedError
from irstep.ir.dialects.shapes import stated_types
from irstep.ir.elements import Array
from irstep.ir.terms.quantized import UniformType, uniform_of
from irstep.ir.types import Type, tensor

from .fields import check_axes, check_lengths, other_axes


def _parameters(call: Call, type_: Type, x: Array) -> tuple[UniformType, Array, Array]:
    """A type's parameters, with its scales and zero points shaped to broadcast against `x`."""
    uniform = uniform_of(type_)
    if uniform is None:
        raise UnsupportedError(f"{call.op.name} with {str(type_.element)[:60]} is unsupported")
    scales, zeros = np.array(uniform.scales, call.dtype(uniform.expressed)), uniform.zero_points
    if uniform.axis is None:
        return uniform, scales.reshape(()), np.array(zeros[0])
    check_axes("the quantized dimension", (uniform.axis,), x.ndim)
    check_lengths(x.shape[uniform.axis], scales=uniform.scales)
    others = other_axes(x.ndim, [uniform.axis])
    return uniform, np.expand_dims(scales, others), np.expand_dims(zeros, others)


def dequantized_type(op: Op) -> Type | None:
    uniform = uniform_of(op.operands[0].type)
    return None if uniform is None else tensor(op.operands[0].type.shape, uniform.expressed)


@define(*hlo("uniform_dequantize"), infer=dequantized_type, flops=2, quantized=Quantized.ANYTHING)
def dequantize(call: Call, stored: Array) -> Array:
    _, scales, zeros = _parameters(call, call.op.operands[0].type, stored)
    return np.asarray((stored.astype(np.int64) - zeros).astype(scales.dtype) * scales)


@define(*hlo("uniform_quantize"), infer=stated_types, flops=4, quantized=Quantized.ANYTHING)
def quantize(call: Call, x: Array) -> Array:
    """x / scale + zero point, clamped and then rounded to even."""
    if not call.op.operands[0].type.is_float:
        x = dequantize(call, x)
    uniform, scales, zeros = _parameters(call, call.op.result.type, x)
    shifted = working(np.asarray(x / scales + zeros.astype(scales.dtype))).astype(np.float64)
    if np.isnan(shifted).any():
        raise DomainError("NaN has no quantized value")
    return np.asarray(
        np.rint(np.clip(shifted, uniform.storage.lowest, uniform.storage.highest)), np.int64
    )
