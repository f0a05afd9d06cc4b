"""Sums, products, quotients, powers, extremes and rounding, element by element."""

from __future__ import annotations

from functools import reduce

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.definition import InvalidOpError, define
from irstep.ir.dialects.runtime import Call, Datum, DomainError
from irstep.ir.dialects.state.lists import add_lists
from irstep.ir.elements import Array
from irstep.ir.traits import hlo
from irstep.ir.types import Type

from .activation import finite, fusing
from .complex import from_parts
from .elementwise import (
    binary,
    common_element,
    equal_shape,
    hlo_binary,
    prepared,
    real_part,
    shaped_like,
    ternary,
    unary,
)
from .operands import double, has_foreign_elements, holds_numbers


@binary("tf.Add", "tf.AddV2", *hlo_binary("add"), "arith.addf")
def add(x: Array, y: Array) -> Array:
    return x + y


@binary("tf.Sub", *hlo_binary("subtract"), "arith.subf")
def subtract(x: Array, y: Array) -> Array:
    return x - y


@binary("tf.Mul", "arith.mulf")
def multiply(x: Array, y: Array) -> Array:
    if x.dtype.kind == "c":
        # NumPy fuses these into multiply-adds on some processors, which changes the last digits.
        return from_parts(x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real)
    return x * y


@binary(*hlo_binary("multiply"))
def fused_multiply(x: Array, y: Array) -> Array:
    """XLA on a CPU fuses one of the two products in each part, so that it is not rounded."""
    if x.dtype != np.complex64:
        return multiply(x, y)
    wide = double(x)
    return from_parts(wide.real * y.real - x.imag * y.imag, wide.imag * y.real + x.real * y.imag)


def _check_divisor(y: Array) -> None:
    if y.dtype.kind in "iu" and not y.all():
        raise DomainError("an integer is divided by zero", range(1, np.iinfo(y.dtype).max + 1))


@binary("tf.Div", "tf.RealDiv", *hlo_binary("divide"), "arith.divf")
def divide(x: Array, y: Array) -> Array:
    """Integers round toward zero."""
    if x.dtype.kind in "iu":
        return np.asarray((x - remainder(x, y)) // y)
    return x / y


@binary("tf.Mod", "tf.TruncateMod", *hlo_binary("remainder"), "arith.remf")
def remainder(x: Array, y: Array) -> Array:
    """Has the sign of x."""
    _check_divisor(y)
    return np.fmod(x, y)


@binary("tf.TruncateDiv")
def truncate_divide(x: Array, y: Array) -> Array:
    return divide(x, y) if x.dtype.kind in "iu" else np.trunc(x / y)


@binary("tf.FloorDiv")
def floor_divide(x: Array, y: Array) -> Array:
    _check_divisor(y)
    # TensorFlow floors the rounded quotient: 1 // 0.1 is 10 there and 9 in NumPy.
    return x // y if x.dtype.kind in "iu" else np.floor(x / y)


@binary("tfl.floor_div")
def checked_floor_divide(x: Array, y: Array) -> Array:
    """TFLite forms the quotient of floats in double precision."""
    if x.dtype.kind != "f":
        return floor_divide(x, y)
    if not y.all():
        raise DomainError("TFLite refuses a zero divisor, a float one too")
    return floor_divide(double(x), double(y))


@binary("tf.FloorMod", "tfl.floor_mod")
def floor_remainder(x: Array, y: Array) -> Array:
    """Has the sign of y, but a zero has that of x."""
    rest = remainder(x, y)
    return np.where((rest != 0) & ((rest < 0) != (y < 0)), rest + y, rest)


fusing("tfl.add", add)
fusing("tfl.sub", subtract)
fusing("tfl.mul", multiply)
fusing("tfl.div", divide)


def sum_type(op: Op) -> Type | None:
    types = [operand.type for operand in op.operands]
    if not types:
        raise InvalidOpError(f"{op.name} needs at least one operand")
    if has_foreign_elements(op) or not all(map(holds_numbers, types)):
        return None
    shape = equal_shape(op, [type_.shape for type_ in types])
    return shaped_like(op, shape, common_element(op, types))


def sum_flops(op: Op) -> int | None:
    size = op.result.type.size
    return None if size is None else size * (len(op.operands) - 1)


@define("tf.AddN", "tfl.add_n", infer=sum_type, flops=sum_flops, elementwise=True)
def add_all(call: Call, *terms: Array) -> Datum:
    if not all(isinstance(term, np.ndarray) for term in terms):
        return add_lists(terms)
    equal_shape(call.op, [term.shape for term in terms])
    total = reduce(add, prepared(call, terms))
    return finite(call.op, total) if call.op.dialect == "tfl" else total


@binary("tf.DivNoNan", flops=2)
def divide_or_zero(x: Array, y: Array) -> Array:
    return np.where(y == 0, 0, x / y)


@binary("tf.MulNoNan", flops=2)
def multiply_or_zero(x: Array, y: Array) -> Array:
    return np.where(y == 0, 0, x * y)


@binary("tf.Xdivy", flops=2)
def zero_or_divide(x: Array, y: Array) -> Array:
    return np.where(x == 0, 0, x / y)


@binary("tf.SquaredDifference", "tfl.squared_difference", flops=2)
def squared_difference(x: Array, y: Array) -> Array:
    difference = x - y
    return np.asarray(difference * difference.conj())


@ternary("math.fma", "vector.fma", flops=2, precise=True)
def multiply_add(x: Array, y: Array, z: Array) -> Array:
    return np.asarray(x * y + z)


@unary("tf.Neg", "tfl.neg", *hlo("negate"), "arith.negf")
def negate(x: Array) -> Array:
    return -x


@unary("tf.Abs", "tfl.abs", *hlo("abs"), "math.absf", "math.absi", gives=real_part)
def absolute(x: Array) -> Array:
    return abs(x)


@unary(*hlo("sign"))
def sign(x: Array) -> Array:
    """A zero keeps its sign."""
    return np.where(x == 0, x, np.sign(x))


@unary("tf.Sign")
def sign_or_zero(x: Array) -> Array:
    return np.where(x == 0, 0, np.sign(x))


@unary("tfl.sign")
def lite_sign(x: Array) -> Array:
    """NaN gives 0."""
    return np.where((x == 0) | np.isnan(x), 0, np.sign(x))


@binary("math.copysign")
def copy_sign(x: Array, y: Array) -> Array:
    return np.copysign(x, y)


@unary("tf.Square", "tfl.square", "chlo.square")
def square(x: Array) -> Array:
    return x * x


@unary("tf.Reciprocal", "tf.Inv")
def reciprocal(x: Array) -> Array:
    return divide(np.ones((), x.dtype), x)


@binary("tf.ReciprocalGrad", "tf.InvGrad", flops=3)
def reciprocal_grad(y: Array, dy: Array) -> Array:
    return np.where(dy == 0, 0, -dy * np.conj(y * y))


@binary("tf.Pow", "tfl.pow", "math.powf")
def power(x: Array, y: Array) -> Array:
    if x.dtype.kind == "f" and (y == 0.5).any():
        # NumPy may take a square root, which differs from C's pow at -inf and -0.
        x = np.where((y == 0.5) & (np.isinf(x) | (x == 0)), abs(x), x)
    if x.dtype.kind not in "iu":
        return np.power(double(x), double(y))
    if (y < 0).any():
        raise DomainError("an integer has a negative power", range(np.iinfo(y.dtype).max + 1))
    return np.power(x, y)


@binary(*hlo_binary("power"), "math.ipowi")
def total_power(x: Array, y: Array) -> Array:
    """A negative power of an integer is 1/xⁿ, rounded toward zero."""
    if x.dtype.kind != "i":
        return power(x, y)
    return np.where((y < 0) & (abs(x) != 1), 0, power(x, np.where(y < 0, y & 1, y)))


@binary("tf.Maximum")
def maximum(x: Array, y: Array) -> Array:
    return np.maximum(x, y)


@binary("tf.Minimum")
def minimum(x: Array, y: Array) -> Array:
    return np.minimum(x, y)


@binary("tfl.maximum")
def lite_maximum(x: Array, y: Array) -> Array:
    """Here and in tfl.minimum, a NaN on either side gives y."""
    return np.where(x > y, x, y)


@binary("tfl.minimum")
def lite_minimum(x: Array, y: Array) -> Array:
    return np.where(x < y, x, y)


@binary(*hlo_binary("maximum"), "arith.maximumf")
def ieee_maximum(x: Array, y: Array) -> Array:
    """+0 counts as greater than -0."""
    larger = np.maximum(x, y)
    return np.where((x == 0) & (y == 0), x + y, larger) if x.dtype.kind == "f" else larger


@binary(*hlo_binary("minimum"), "arith.minimumf")
def ieee_minimum(x: Array, y: Array) -> Array:
    return -ieee_maximum(-x, -y) if x.dtype.kind == "f" else np.minimum(x, y)


binary("arith.maxnumf")(np.fmax)
binary("arith.minnumf")(np.fmin)
unary("tf.Floor", "tfl.floor", *hlo("floor"), "math.floor")(np.floor)
unary("tf.Ceil", "tfl.ceil", *hlo("ceil"), "math.ceil")(np.ceil)
unary("math.trunc")(np.trunc)


@unary("tf.Round", "tf.Rint", "tfl.round", *hlo("round_nearest_even"), "math.roundeven")
def round_half_to_even(x: Array) -> Array:
    return x if x.dtype.kind in "iu" else np.rint(x)


@unary(*hlo("round_nearest_afz"), "math.round")
def round_half_away(x: Array) -> Array:
    whole = np.trunc(x)
    return np.where(abs(x - whole) >= 0.5, whole + np.sign(x), whole)
