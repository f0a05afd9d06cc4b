"""Logic on booleans and on the bits of integers."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.elements import Array, dtype_of
from irstep.ir.traits import hlo
from irstep.ir.types import ScalarType

from .casts import bit_width
from .elementwise import binary, elementwise_type, hlo_binary, pointwise, unary

F = TypeVar("F", bound=Callable[..., Array])

binary("tf.LogicalAnd", "tf.BitwiseAnd", "tfl.logical_and", *hlo_binary("and"), "arith.andi")(
    np.bitwise_and
)
binary("tf.LogicalOr", "tf.BitwiseOr", "tfl.logical_or", *hlo_binary("or"), "arith.ori")(
    np.bitwise_or
)
binary("tf.BitwiseXor", "tfl.bitwise_xor", *hlo_binary("xor"), "arith.xori")(np.bitwise_xor)
unary("tf.LogicalNot", "tf.Invert", "tfl.logical_not", *hlo("not"))(np.invert)


def operand_width(op: Op) -> int:
    """The bits in an element of the first operand."""
    type_ = op.operands[0].type
    if not type_.is_integer:
        raise InvalidOpError(f"{op.name} needs integers, not {type_.element}")
    return bit_width(dtype_of(type_))


def unsigned(x: Array, width: int) -> Array:
    """The low `width` bits of each element, read as a natural number."""
    return x.astype(np.uint64) & np.uint64((1 << width) - 1)


def signed(x: Array, width: int) -> Array:
    """The low `width` bits of each element, read in two's complement."""
    whole = x.astype(np.int64)
    return whole if width == 64 else whole << (64 - width) >> (64 - width)


def on_bits(*names: str, operands: int) -> Callable[[F], F]:
    """Declare `formula(width, *operands)`; its result is cut to `width` bits."""

    def register(formula: F) -> F:
        @pointwise(*names, infer=elementwise_type(operands))
        def wrapped(op: Op, *arrays: Array) -> Array:
            width = operand_width(op)
            return signed(formula(width, *arrays), width)

        return formula

    return register


@on_bits(*hlo_binary("shift_left"), operands=2)
def shift_left(width: int, x: Array, count: Array) -> Array:
    """Here and below, a count that is negative or too large shifts every bit out."""
    return unsigned(x, width) << unsigned(count, width)


@on_bits(*hlo_binary("shift_right_logical"), operands=2)
def shift_right_logical(width: int, x: Array, count: Array) -> Array:
    return unsigned(x, width) >> unsigned(count, width)


@on_bits(*hlo_binary("shift_right_arithmetic"), operands=2)
def shift_right_arithmetic(width: int, x: Array, count: Array) -> Array:
    return signed(x, width) >> np.minimum(unsigned(count, width), 63).astype(np.int64)


@on_bits("tf.LeftShift", operands=2)
def clamped_shift_left(width: int, x: Array, count: Array) -> Array:
    return np.asarray(x << np.clip(count, 0, width - 1))


@on_bits("tf.RightShift", "tfl.right_shift", operands=2)
def clamped_shift_right(width: int, x: Array, count: Array) -> Array:
    return np.asarray(x >> np.clip(count, 0, width - 1))


@on_bits(*hlo("popcnt"), "math.ctpop", operands=1)
def count_ones(width: int, x: Array) -> Array:
    return np.bitwise_count(unsigned(x, width))


@pointwise("tf.PopulationCount", infer=elementwise_type(1, lambda _: ScalarType("ui8")))
def population_count(op: Op, x: Array) -> Array:
    return count_ones(operand_width(op), x)


@on_bits(*hlo("count_leading_zeros"), "math.ctlz", operands=1)
def count_leading_zeros(width: int, x: Array) -> Array:
    filled = unsigned(x, width)
    for step in (1, 2, 4, 8, 16, 32):
        filled = filled | filled >> step
    return width - count_ones(width, filled)


@on_bits("math.cttz", operands=1)
def count_trailing_zeros(width: int, x: Array) -> Array:
    bits = unsigned(x, width)
    return count_ones(width, ~bits & (bits - 1))


def high_product(width: int, x: Array, y: Array) -> Array:
    """The upper half of the double-width product."""
    exact = np.asarray(x.astype(object) * y.astype(object) >> width & (1 << 64) - 1, object)
    return exact.astype(np.uint64)


on_bits("chlo.mulhi", operands=2)(high_product)
