"""TFLite's conversions between floats and quantized tensors."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import type_attr
from irstep.ir.dialects.definition import Quantized, define
from irstep.ir.dialects.runtime import Call, DomainError, UnsupportedError
from irstep.ir.dialects.shapes import normalize_axis
from irstep.ir.elements import Array
from irstep.ir.terms.quantized import UniformType, uniform_of
from irstep.ir.types import F32, Type, tensor

from .operands import along, round_half_away


def _uniform(type_: Type) -> UniformType:
    uniform = uniform_of(type_)
    if uniform is None:
        raise UnsupportedError(f"quantization as {str(type_.element)[:60]} is unsupported")
    return uniform


def _grid(call: Call, uniform: UniformType, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The scales and zero points, shaped to broadcast against a tensor."""
    scales, zeros = np.array(uniform.scales, call.dtype(F32)), np.array(uniform.zero_points)
    if uniform.axis is None:
        return scales.reshape(()), zeros.reshape(())
    axis = normalize_axis(uniform.axis, len(shape))
    return along(scales, axis, shape, "the scale"), along(zeros, axis, shape, "the zero point")


def _quantized_type(op: Op) -> Type | None:
    qtype = type_attr(op, "qtype")
    return tensor(op.operands[0].type.shape, qtype.element) if qtype.is_quantized else None


@define("tfl.quantize", infer=_quantized_type, flops=4, quantized=Quantized.ANYTHING)
def quantize(call: Call, x: Array) -> Array:
    if not call.op.operands[0].type.is_float:
        # TFLite's vector and scalar kernels round this differently, so no one value is right.
        raise UnsupportedError("tfl.quantize from one quantized type to another is unsupported")
    if np.isnan(x).any():
        raise DomainError("NaN has no quantized value")
    uniform = _uniform(call.op.result.type)
    scales, zeros = _grid(call, uniform, x.shape)
    stored = np.clip(
        round_half_away(x / scales) + zeros, uniform.storage.lowest, uniform.storage.highest
    )
    return np.asarray(stored, np.int64)


def _dequantized_type(op: Op) -> Type:
    return tensor(op.operands[0].type.shape, F32)


@define("tfl.dequantize", infer=_dequantized_type, flops=2, quantized=Quantized.ANYTHING)
def dequantize(call: Call, stored: Array) -> Array:
    type_ = call.op.operands[0].type
    if type_.is_float:
        return stored
    scales, zeros = _grid(call, _uniform(type_), stored.shape)
    return np.asarray((stored.astype(np.int64) - zeros) * scales)
