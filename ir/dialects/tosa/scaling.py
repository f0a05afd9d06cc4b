"""Fixed-point scaling, tables, and tensors with one scale for each block."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr, enum_attr
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.math.bitwise import signed, unsigned
from irstep.ir.dialects.math.casts import bit_width
from irstep.ir.dialects.math.operands import double
from irstep.ir.dialects.nn.operands import of_rank
from irstep.ir.dialects.runtime import Call, DomainError, UnsupportedError
from irstep.ir.elements import Array
from irstep.ir.types import Shape, TensorType, Type

from .declare import first_shape, product_of, stating, tosa_op

_BLOCK = 32


def scaled(x: Array, multiplier: Array, shift: Array, *, twice: bool = False) -> Array:
    """x · multiplier / 2^shift, rounded half up. Rounding `twice` is as gemmlowp does it."""
    x, shift = x.astype(np.int64), shift.astype(np.int64)
    if ((shift < 2) | (shift > 62)).any():
        raise DomainError("a shift needs to be from 2 to 62", range(2, 63))
    if (multiplier < 0).any():
        raise DomainError("a multiplier is negative", range(1 << 15))
    half = 1 << (shift - 1)
    if twice:
        half = half + np.where(shift > 31, np.where(x < 0, -(1 << 30), 1 << 30), 0)
    result = np.asarray((x * multiplier + half) >> shift)
    if (signed(result, 32) != result).any():
        raise DomainError("a scaled value does not fit 32 bits")
    return result


def _scaled_type(op: Op) -> Type | Sequence[Type] | None:
    """It is also used on scalars and vectors, in the body of a `linalg.generic`."""
    return stating(first_shape)(op) if isinstance(op.operands[0].type, TensorType) else None


def _rounds_twice(op: Op) -> bool:
    mode = enum_attr(op, "rounding_mode", ("SINGLE_ROUND", "DOUBLE_ROUND", "INEXACT_ROUND"))
    if mode == "INEXACT_ROUND":
        raise UnsupportedError("INEXACT_ROUND leaves the result to the machine")
    return mode == "DOUBLE_ROUND"


@tosa_op("apply_scale", infer=_scaled_type, flops=3)
def apply_scale(call: Call, x: Array, multiplier: Array, shift: Array) -> Array:
    return scaled(x, multiplier, shift, twice=_rounds_twice(call.op))


@tosa_op("rescale", infer=stating(first_shape), flops=3)
def rescale(
    call: Call, x: Array, multiplier: Array, shift: Array, zero_in: Array, zero_out: Array
) -> Array:
    """The attributes say which of the signless integers have no sign."""

    def read(values: Array, side: str) -> Array:
        is_unsigned = bool_attr(call.op, f"{side}_unsigned")
        return (unsigned(values, bit_width(values.dtype)) if is_unsigned else values).astype(
            np.int64
        )

    if not bool_attr(call.op, "per_channel"):
        multiplier, shift = multiplier.reshape(()), shift.reshape(())
    x = read(x, "input") - read(zero_in, "input").item()
    x = scaled(x, multiplier, shift, twice=_rounds_twice(call.op)) + read(zero_out, "output").item()
    count = 1 << bit_width(call.dtype())
    low = 0 if bool_attr(call.op, "output_unsigned") else -count // 2
    return np.asarray(np.clip(x, low, low + count - 1))


@tosa_op("table", infer=stating(first_shape), flops=1)
def table(call: Call, x: Array, entries: Array) -> Array:
    """An i8 is an index. An i16 lies between two of 513 entries, with 7 bits of fraction."""
    needed = 256 if x.dtype.itemsize == 1 else 513
    if entries.shape != (needed,):
        raise InvalidOpError(f"the table has {entries.size} entries, needs {needed}")
    place, entries = x.astype(np.int64) - np.iinfo(x.dtype).min, entries.astype(np.int64)
    if needed == 256:
        return np.asarray(entries[place])
    base, after = entries[place >> 7], entries[(place >> 7) + 1]
    return np.asarray((base << 7) + (after - base) * (place & 127))


@tosa_op("cast_from_block_scaled", infer=stating(first_shape), flops=1)
def unblocked(call: Call, x: Array, scales: Array) -> Array:
    return np.asarray(double(x) * np.repeat(scales, _BLOCK, -1))


def _product_shape(op: Op) -> Shape:
    a, b = (of_rank(value.type.shape, 3, "a matrix") for value in op.operands[::2])
    return a[0], a[1], b[1]


def _product_flops(op: Op) -> int | None:
    return product_of([2, op.operands[0].type.size, _product_shape(op)[2]])


@tosa_op("matmul_t_block_scaled", infer=stating(_product_shape), flops=_product_flops)
def block_product(call: Call, a: Array, a_scales: Array, b: Array, b_scales: Array) -> Array:
    call.reserve((*a.shape[:2], b.shape[1]), call.dtype())
    return np.asarray(unblocked(call, a, a_scales) @ unblocked(call, b, b_scales).mT)
