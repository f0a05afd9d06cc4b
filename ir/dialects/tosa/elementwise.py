"""Elementwise ops. Most are formulas that other dialects have too."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.math import arithmetic, bitwise
from irstep.ir.dialects.math.activation import sigmoid
from irstep.ir.dialects.math.casts import converted
from irstep.ir.dialects.math.elementwise import binary, boolean, elementwise_type, pointwise, unary
from irstep.ir.dialects.math.selection import select, select_type
from irstep.ir.dialects.math.special import from_scipy
from irstep.ir.dialects.math.transcendental import rsqrt
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.dialects.shapes import broadcast_shapes
from irstep.ir.elements import Array, is_integer
from irstep.ir.types import Shape

from .declare import centred, first_shape, ignores_nan, saturated, stating, tosa_op

binary("tosa.add")(arithmetic.add)
binary("tosa.sub")(arithmetic.subtract)
binary("tosa.intdiv")(arithmetic.divide)
binary("tosa.pow")(arithmetic.power)
binary("tosa.bitwise_and", "tosa.logical_and")(np.bitwise_and)
binary("tosa.bitwise_or", "tosa.logical_or")(np.bitwise_or)
binary("tosa.bitwise_xor", "tosa.logical_xor")(np.bitwise_xor)
binary("tosa.equal", gives=boolean)(np.equal)
binary("tosa.greater", gives=boolean)(np.greater)
binary("tosa.greater_equal", gives=boolean)(np.greater_equal)
unary("tosa.abs")(arithmetic.absolute)
unary("tosa.bitwise_not", "tosa.logical_not")(np.invert)
unary("tosa.ceil")(np.ceil)
unary("tosa.floor")(np.floor)
unary("tosa.reciprocal")(arithmetic.reciprocal)
unary("tosa.erf", precise=True)(from_scipy("erf"))
unary("tosa.rsqrt", flops=2, precise=True)(rsqrt)
unary("tosa.sigmoid", flops=3, precise=True)(sigmoid)
for _function in (np.cos, np.exp, np.log, np.sin, np.tanh):
    unary(f"tosa.{_function.__name__}", precise=True)(_function)
bitwise.on_bits("tosa.clz", operands=1)(bitwise.count_leading_zeros)
pointwise("tosa.select", infer=select_type)(select)


@pointwise("tosa.maximum", "tosa.minimum", infer=elementwise_type(2))
def extremum(op: Op, x: Array, y: Array) -> Array:
    if ignores_nan(op):
        x, y = np.where(np.isnan(x), y, x), np.where(np.isnan(y), x, y)
    return (arithmetic.ieee_maximum if "max" in op.name else arithmetic.ieee_minimum)(x, y)


@tosa_op("clamp", infer=stating(first_shape), flops=2)
def clamp(call: Call, x: Array) -> Array:
    low, high = (call.op.attr(name) for name in ("min_val", "max_val"))
    if not isinstance(low, int | float) or not isinstance(high, int | float):
        raise InvalidOpError("it needs the numbers min_val and max_val")
    least, most = np.array([low, high]).astype(x.dtype)
    if ignores_nan(call.op):
        x = np.where(np.isnan(x), least, x)
    return arithmetic.ieee_maximum(arithmetic.ieee_minimum(x, most), least)


@pointwise(
    *("tosa.logical_left_shift", "tosa.logical_right_shift", "tosa.arithmetic_right_shift"),
    infer=elementwise_type(2),
)
def shift(op: Op, x: Array, count: Array) -> Array:
    width = bitwise.operand_width(op)
    if (bitwise.unsigned(count, width) >= width).any():
        raise DomainError(f"a shift by {width} bits or more is undefined", range(width))
    if "logical" in op.name:
        move = bitwise.shift_left if "left" in op.name else bitwise.shift_right_logical
        return bitwise.signed(move(width, x, count), width)
    half = (1 << count.astype(np.int64)) >> 1 if bool_attr(op, "round") else 0
    return np.asarray((bitwise.signed(x, width) + half) >> count)


def _product_shape(op: Op) -> Shape | None:
    return broadcast_shapes(*(value.type.shape for value in op.operands[:2]))


@tosa_op("mul", infer=stating(_product_shape), flops=1)
def multiply(call: Call, x: Array, y: Array, shift: Array) -> Array:
    """A product of integers may be wider than they are, and is rounded as it is shifted."""
    call.reserve(np.broadcast_shapes(x.shape, y.shape), call.dtype())
    if x.dtype.kind == "f":
        return x * y
    if not 0 <= (bits := int(shift.item())) < 64:
        raise DomainError(f"a shift by {bits} is undefined", range(64))
    return np.asarray((x.astype(np.int64) * y + (1 << bits >> 1)) >> bits)


@tosa_op("negate", infer=stating(first_shape), flops=1)
def negate(call: Call, x: Array, zero_in: Array, zero_out: Array) -> Array:
    return -x if x.dtype.kind == "f" else saturated(call, zero_out.item() - centred(x, zero_in))


@tosa_op("cast", infer=stating(first_shape), flops=1)
def cast(call: Call, x: Array) -> Array:
    """A float goes to the nearest integer that the type has."""
    if x.dtype.kind == "f" and is_integer(call.dtype()):
        return converted(np.rint(x), call.dtype(), saturate=not np.isnan(x).any())
    return x.astype(call.dtype())
