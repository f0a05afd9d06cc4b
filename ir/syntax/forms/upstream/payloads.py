"""The bodies that linalg's named ops imply, built as MLIR builds them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence

from irstep.ir.attributes import Attribute, FloatAttr, IntAttr
from irstep.ir.core import NO_ATTRIBUTES, Attributes, Block, Op, Value
from irstep.ir.syntax.forms import form_for
from irstep.ir.syntax.forms.clauses import MisfitError, fitting
from irstep.ir.syntax.forms.format import Format
from irstep.ir.terms.attributes import EnumAttr
from irstep.ir.types import F64, I1, I32, I64, INDEX, ComplexType, ScalarType, Type

_BINARY = {
    # The op for floats, for integers, for i1 and for complex numbers.
    "add": ("arith.addf", "arith.addi", "arith.ori", "complex.add"),
    "sub": ("arith.subf", "arith.subi", None, "complex.sub"),
    "mul": ("arith.mulf", "arith.muli", "arith.andi", "complex.mul"),
    "div": ("arith.divf", "arith.divsi", None, "complex.div"),
    "div_unsigned": (None, "arith.divui", None, None),
    "powf": ("math.powf", None, None, None),
    **{
        f"{side}_{signs}": (f"arith.{side}imumf", *[f"arith.{side}{signs[0]}i"] * 2, None)
        for side in ("max", "min")
        for signs in ("signed", "unsigned")
    },
}
_UNARY = {
    **{n: f"math.{n}" for n in ("exp", "log", "ceil", "floor", "round", "sqrt", "rsqrt", "tanh")},
    **{"abs": "math.absf", "erf": "math.erf", "negf": "arith.negf"},
}


class Payload:
    """Builds one body. Raises MisfitError where no scalar op fits the types."""

    def __init__(self, types: Sequence[Type], attributes: Attributes) -> None:
        self.block = Block([type_.element for type_ in types])
        self.attributes = attributes

    def op(
        self,
        name: str,
        operands: Sequence[Value],
        types: Sequence[Type],
        given: Attributes = NO_ATTRIBUTES,
    ) -> Op:
        form = found[1] if (found := form_for(name)) else None
        defaults = form.defaults if isinstance(form, Format) else {}
        inherent = {k: v for k, v in defaults.items() if isinstance(v, Attribute)} | dict(given)
        if name.startswith("complex."):
            inherent.setdefault("fastmath", EnumAttr("arith", "fastmath", "none", bracketed=True))
        op = Op(name, operands, types, inherent, properties=frozenset(inherent), spelling=form)
        return self.block.append(op)

    def constant(self, value: IntAttr | FloatAttr) -> Value:
        return self.op("arith.constant", (), [value.type], {"value": value}).result

    def case(self, attribute: str, default: str = "") -> str:
        given = self.attributes.get(attribute)
        return given.case if isinstance(given, EnumAttr) else default

    def cast(self, x: Value, to: Type | None = None, *, unsigned: bool = False) -> Value:
        """`x` in the type `to`, by default that of the output."""
        old, new = x.type, to or self.block.arguments[-1].type
        if old == new:
            return x
        if not isinstance(old, ScalarType) or not isinstance(new, ScalarType):
            raise MisfitError
        sign = "u" if unsigned or self.case("cast") == "cast_unsigned" else "s"
        if old.is_float != new.is_float:
            name = f"fpto{sign}i" if old.is_float else f"{sign}itofp"
        elif INDEX in (old, new):
            name = "index_cast"
        elif (old.bits or 0) < (new.bits or 0):
            name = "extf" if old.is_float else f"ext{sign}i"
        elif (old.bits or 0) > (new.bits or 0):
            name = "truncf" if old.is_float else "trunci"
        else:
            raise MisfitError
        return self.op(f"arith.{name}", [x], [new]).result

    def __call__(self, function: str, *operands: Value) -> Value:
        """One of linalg's scalar functions."""
        x, type_, name = operands[0], operands[-1].type, None
        if len(operands) == 3 and function == "select":
            name = "arith.select"
        elif len(operands) == 2 and function in _BINARY:
            real, integer, flag, complex_ = _BINARY[function]
            name = real if type_.is_float else flag if type_ == I1 else integer
            name = complex_ if isinstance(type_, ComplexType) else name
        elif len(operands) == 1 and function == "reciprocal":
            return self("div", self.constant(FloatAttr(1.0, type_)), x)
        elif len(operands) == 1 and function == "square":
            return self("mul", x, x)
        elif len(operands) == 1:
            name = _UNARY.get(function)
        return self.op(fitting(name), operands, [type_]).result


Recipe = Callable[..., Value]
"""Gets a Payload and the arguments of its block, and gives the value to yield."""


def built(recipe: Recipe, types: Sequence[Type], attributes: Attributes) -> Block:
    payload = Payload(types, attributes)
    try:
        inspect.signature(recipe).bind(payload, *types)
    except TypeError:
        raise MisfitError from None
    payload.op("linalg.yield", [recipe(payload, *payload.block.arguments)], ())
    return payload.block


def elementwise(function: str = "") -> Recipe:
    """By default, of the function that the attribute `kind` names."""
    return lambda f, x, y, *rest: f(function or f.case("kind"), *(x, y, *rest)[:-1])


def pooling(function: str) -> Recipe:
    unsigned = function.endswith("unsigned")
    return lambda f, x, _window, out: f(function, out, f.cast(x, unsigned=unsigned))


def copy(f: Payload, x: Value, _out: Value) -> Value:
    return f.cast(x)


def product(f: Payload, x: Value, y: Value, out: Value) -> Value:
    return f("add", out, f("mul", f.cast(x), f.cast(y)))


def quantized_product(f: Payload, x: Value, y: Value, x0: Value, y0: Value, out: Value) -> Value:
    return product(f, f("sub", f.cast(x), f.cast(x0)), f("sub", f.cast(y), f.cast(y0)), out)


def random(f: Payload, low: Value, high: Value, seed: Value, _out: Value) -> Value:
    """A linear congruential step for each index, scaled from the range of i32 to the given one."""

    def whole(number: int, type_: Type) -> Value:
        return f.cast(f.constant(IntAttr(number, I64)), type_)

    offset = whole(2**31 - 1, F64)
    column, row = (
        f.cast(f.op("linalg.index", (), [INDEX], {"dim": IntAttr(axis)}).result, I32)
        for axis in (1, 0)
    )
    for index in (row, column):
        seed = f("mul", f("add", index, seed), whole(1103515245, I32))
        seed = f("add", seed, whole(12345, I32))
    drawn, span = f("add", offset, f.cast(seed, F64)), f("sub", high, low)
    scale = f("mul", span, f.constant(FloatAttr(2.3283064e-10, F64)))
    return f.cast(f("add", f("mul", drawn, scale), low))
