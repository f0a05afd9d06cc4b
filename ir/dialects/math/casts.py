"""Conversions between element types: by value, by bits, and to a lower precision."""

from __future__ import annotations

from functools import cache

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr, int_attr
from irstep.ir.dialects.definition import InvalidOpError, Quantized, define
from irstep.ir.dialects.runtime import Call, DomainError, UnsupportedError
from irstep.ir.dialects.shapes import stated_types
from irstep.ir.elements import (
    Array,
    DType,
    dtype_of,
    float_limits,
    integer_limits,
    is_float,
    is_integer,
)
from irstep.ir.traits import hlo
from irstep.ir.types import HandleType

from .elementwise import elementwise_type, pointwise, prepared
from .operands import double, working


@cache
def bit_width(dtype: DType) -> int:
    if is_float(dtype):
        return int(float_limits(dtype).bits)
    if is_integer(dtype):
        return int(integer_limits(dtype).bits)
    return 1 if dtype.kind == "b" else 8 * dtype.itemsize


def converted(x: Array, dtype: DType, *, saturate: bool = False) -> Array:
    """`x` as `dtype`. Integers wrap. A float that fits no integer saturates, or is an error."""
    if x.dtype.kind == "c" and dtype.kind != "c":
        x = x.real
    if x.dtype.kind != "f" or not is_integer(dtype):
        return x.astype(dtype)
    bounds = integer_limits(dtype)
    low, high, whole = int(bounds.min), int(bounds.max), np.trunc(double(x))
    fits = (whole >= low) & (whole < high + 1)
    if not saturate and not fits.all():
        raise DomainError(f"casting {np.asarray(x)[~fits][0]:g} to {dtype} is undefined")
    result = working(np.zeros(x.shape, dtype))
    result[fits], result[whole < low], result[whole >= high + 1] = whole[fits], low, high
    return result


@define("tf.Cast", "tfl.cast", infer=stated_types, flops=1, elementwise=True)
def cast(call: Call, operand: Array) -> Array:
    if isinstance(call.op.operands[0].type.element, HandleType):
        # Only what the type says of a resource or a variant changes.
        return operand
    (x,), dtype = prepared(call, [operand]), call.dtype()
    if (x.dtype.kind == "O") != (dtype.kind == "O"):
        raise UnsupportedError("a cast between strings and numbers is unsupported")
    if bool_attr(call.op, "Truncate", False) and x.dtype.kind in "fc":
        x = _truncated(x, dtype)
    # TFLite clamps to these types, but leaves NaN undefined.
    clamps = call.op.dialect == "tfl" and dtype.name in ("int32", "int16", "uint8")
    return converted(x, dtype, saturate=clamps and not np.isnan(x).any())


def _truncated(x: Array, dtype: DType) -> Array:
    """`x` with the bits that `dtype` has no room for set to zero."""
    if not is_float(dtype) and dtype.kind != "c":
        return x
    if x.dtype.kind == "c":
        parts = np.stack([_truncated(x.real, dtype), _truncated(x.imag, dtype)], -1)
        return parts.view(x.dtype)[..., 0]
    dropped = max(0, np.finfo(x.dtype).nmant - int(float_limits(dtype).nmant))
    bits = x.view(f"u{x.dtype.itemsize}") >> dropped << dropped
    return np.where(np.isnan(x), x, bits.view(x.dtype))


@define(*hlo("convert"), infer=stated_types, flops=1, elementwise=True)
def convert(call: Call, x: Array) -> Array:
    """Where the specification leaves the result open, this is XLA's."""
    return converted(prepared(call, [x])[0], call.dtype(), saturate=True)


@define(
    *hlo("bitcast_convert"),
    "arith.bitcast",
    "tensor.bitcast",
    infer=stated_types,
    quantized=Quantized.ANYTHING,
)
def bitcast(call: Call, x: Array) -> Array:
    """A wider element becomes a last axis of narrower ones, the lowest bits first."""
    op = call.op
    # Bits belong to the declared types, also in a wide run.
    source, target = dtype_of(op.operands[0].type), dtype_of(op.result.type)
    if "O" in (source.kind, target.kind):
        raise InvalidOpError(f"{op.name} cannot take or give strings")
    old, new = bit_width(source), bit_width(target)
    shape = x.shape
    if old > new:
        shape = (*shape, old // new)
    elif old < new:
        if not shape or shape[-1] * old != new:
            raise InvalidOpError(f"{op.name} needs a last axis of {new // old} elements")
        shape = shape[:-1]
    raw = np.ascontiguousarray(x, source).reshape(-1, 1).view(np.uint8)
    if old < 8 or new < 8:
        bits = np.unpackbits(raw, axis=1, bitorder="little")[:, :old]
        raw = np.packbits(bits.reshape(-1, new), axis=1, bitorder="little")
    return raw.reshape(-1).view(target).reshape(shape)


@pointwise(*hlo("reduce_precision"), infer=elementwise_type(1), precise=True)
def reduce_precision(op: Op, x: Array) -> Array:
    """Rounds to even; what the narrower exponent cannot hold becomes inf or 0."""
    exponent_bits, mantissa_bits = int_attr(op, "exponent_bits"), int_attr(op, "mantissa_bits")
    if exponent_bits < 1 or mantissa_bits < 0:
        raise InvalidOpError(f"{op.name} needs exponent_bits ≥ 1 and mantissa_bits ≥ 0")
    own = float_limits(dtype_of(op.operands[0].type))
    if mantissa_bits < own.nmant:
        exponent = np.maximum(np.frexp(x)[1] - 1, own.minexp) - mantissa_bits
        scaled = np.ldexp(x, -exponent)
        if mantissa_bits == 0:
            # With no mantissa, a tie goes to the even biased exponent, and NaN has no encoding.
            scaled = np.where((abs(scaled) == 1.5) & (exponent % 2 == 1), np.trunc(scaled), scaled)
            scaled = np.where(np.isnan(x), np.inf, scaled)
        x = np.ldexp(np.rint(scaled), exponent)
    if exponent_bits < own.nexp:
        bias = 2 ** (exponent_bits - 1) - 1
        x = np.where(abs(x) >= 2.0 ** (bias + 1), x * np.inf, x)
        x = np.where(abs(x) < 2.0 ** (1 - bias), x * 0, x)
    return x
