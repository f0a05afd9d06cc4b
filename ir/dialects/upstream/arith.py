"""The arith ops whose names, not their signless types, say how to read the bits."""

from __future__ import annotations

import operator
from collections.abc import Callable

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import int_attr
from irstep.ir.dialects.definition import InvalidOpError, TypeRule, define
from irstep.ir.dialects.math.arithmetic import divide, floor_divide, floor_remainder, remainder
from irstep.ir.dialects.math.bitwise import high_product, on_bits, operand_width, signed, unsigned
from irstep.ir.dialects.math.casts import bit_width, converted
from irstep.ir.dialects.math.comparison import RELATIONS
from irstep.ir.dialects.math.elementwise import boolean, elementwise_type, pointwise, prepared
from irstep.ir.dialects.math.operands import expect_operands
from irstep.ir.dialects.runtime import Call, DomainError, UnsupportedError
from irstep.ir.dialects.shapes import same_type, stated_types
from irstep.ir.elements import Array, dtype_of
from irstep.ir.types import ScalarType, Type

Reading = Callable[[Array, int], Array]
Formula = Callable[[Array, Array], Array]


def ceil_divide(x: Array, y: Array) -> Array:
    return np.asarray(floor_divide(x, y) + (floor_remainder(x, y) != 0))


def _define_integer(name: str, read: Reading, formula: Formula) -> None:
    @on_bits(f"arith.{name}", operands=2)
    def apply(width: int, x: Array, y: Array) -> Array:
        return formula(read(x, width), read(y, width))


def _define_shift(name: str, read: Reading, formula: Formula) -> None:
    @on_bits(f"arith.{name}", operands=2)
    def shift(width: int, x: Array, count: Array) -> Array:
        if (unsigned(count, width) >= width).any():
            raise DomainError(f"a shift by {width} bits or more is undefined", range(width))
        return formula(read(x, width), read(count, width))


_INTEGER: dict[str, tuple[Reading, Formula]] = {
    "addi": (signed, operator.add),
    "subi": (signed, operator.sub),
    "muli": (signed, operator.mul),
    "divsi": (signed, divide),
    "divui": (unsigned, divide),
    "floordivsi": (signed, floor_divide),
    "ceildivsi": (signed, ceil_divide),
    "ceildivui": (unsigned, ceil_divide),
    "remsi": (signed, remainder),
    "remui": (unsigned, remainder),
    "maxsi": (signed, np.maximum),
    "maxui": (unsigned, np.maximum),
    "minsi": (signed, np.minimum),
    "minui": (unsigned, np.minimum),
}
for name, (read, formula) in _INTEGER.items():
    _define_integer(name, read, formula)
_define_shift("shli", unsigned, operator.lshift)
_define_shift("shrui", unsigned, operator.rshift)
_define_shift("shrsi", signed, operator.rshift)


def _pair_type(second: TypeRule) -> TypeRule:
    def infer(op: Op) -> list[Type] | None:
        types = elementwise_type(2)(op), second(op)
        return [type_ for type_ in types if isinstance(type_, Type)] or None

    return infer


@define("arith.addui_extended", infer=_pair_type(elementwise_type(2, boolean)), flops=1)
def add_with_carry(call: Call, *operands: Array) -> tuple[Array, Array]:
    width = operand_width(call.op)
    x, y = (unsigned(values, width) for values in prepared(call, operands))
    return signed(x + y, width), unsigned(x + y, width) < x


@define(
    "arith.mulsi_extended", "arith.mului_extended", infer=_pair_type(elementwise_type(2)), flops=1
)
def multiply_in_full(call: Call, *operands: Array) -> tuple[Array, Array]:
    width, read = operand_width(call.op), signed if "mulsi" in call.op.name else unsigned
    x, y = (read(values, width) for values in prepared(call, operands))
    return signed(x * y, width), signed(high_product(width, x, y), width)


_INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_FLOAT_PREDICATES = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"),
)


def _predicate(op: Op, names: tuple[str, ...]) -> str:
    number = int_attr(op, "predicate")
    if number not in range(len(names)):
        raise InvalidOpError(f"{op.name} has no predicate {number}")
    return names[number]


@pointwise("arith.cmpi", infer=elementwise_type(2, boolean))
def compare_integers(op: Op, x: Array, y: Array) -> Array:
    predicate, width = _predicate(op, _INTEGER_PREDICATES), operand_width(op)
    read = unsigned if predicate.startswith("u") else signed
    return np.asarray(RELATIONS[predicate[-2:].upper()](read(x, width), read(y, width)))


@pointwise("arith.cmpf", infer=elementwise_type(2, boolean))
def compare_floats(op: Op, x: Array, y: Array) -> Array:
    """With a NaN on either side the `o` predicates are false and the `u` ones true."""
    predicate, unordered = _predicate(op, _FLOAT_PREDICATES), np.isnan(x) | np.isnan(y)
    relation = RELATIONS.get(predicate[1:].upper())
    holds = relation(x, y) if relation else predicate in ("ord", "true")
    return np.where(unordered, predicate.startswith(("u", "true")), holds)


_FROM_SIGNED = ("arith.extsi", "arith.trunci", "arith.index_cast", "arith.sitofp")
_FROM_UNSIGNED = ("arith.extui", "arith.index_castui", "arith.uitofp")


@define(*_FROM_SIGNED, *_FROM_UNSIGNED, infer=stated_types, flops=1, elementwise=True)
def from_integer(call: Call, x: Array) -> Array:
    read = signed if call.op.name in _FROM_SIGNED else unsigned
    numbers = read(prepared(call, [x])[0], operand_width(call.op))
    return numbers if call.op.result.type.is_float else signed(numbers, bit_width(call.dtype()))


@define("arith.fptosi", "arith.extf", "arith.truncf", infer=stated_types, flops=1, elementwise=True)
def from_float(call: Call, x: Array) -> Array:
    if call.op.attr("roundingmode", 0) != 0:
        raise UnsupportedError("rounding other than to the nearest is unsupported")
    (x,) = prepared(call, [x])
    return converted(np.trunc(x) if call.dtype().kind == "b" else x, call.dtype())


@define("arith.fptoui", infer=stated_types, flops=1, elementwise=True)
def to_unsigned(call: Call, x: Array) -> Array:
    dtype = dtype_of(ScalarType(f"ui{max(2, bit_width(call.dtype()))}"))
    return converted(prepared(call, [x])[0], dtype)


def integer_power_type(op: Op) -> Type:
    expect_operands(op, 2)
    return same_type(op)


@pointwise("math.fpowi", infer=integer_power_type, precise=True)
def integer_power(op: Op, x: Array, n: Array) -> Array:
    return np.power(x, n)
