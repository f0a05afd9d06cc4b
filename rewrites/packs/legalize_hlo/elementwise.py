"""Arithmetic, comparisons, casts and choices."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from irstep.ir import Op, Value
from irstep.ir.dialects.access import bool_attr, float_attr
from irstep.ir.types import ComplexType
from irstep.rewrites.hlo.emit import (
    add,
    binary,
    broadcast,
    compare,
    convert,
    dims,
    divide,
    full,
    multiply,
    select,
    spread,
    static,
    subtract,
)
from irstep.rewrites.rules.ops import OpMaker, chlo, mhlo
from irstep.rewrites.rules.rule import Failure, Match, condition

from .declare import all_static, holds_floats, holds_reals, holds_signed, is_unsigned, lowers

_SAME_NAME = {
    mhlo: "Ceil Erf Floor Imag Log Real Rsqrt Sqrt Tan Tanh",
    chlo: "Acos Acosh Asin Asinh Atan Atanh Cosh Digamma Erfc Lgamma Sinh",
}
UNARY = {
    **{name: d[name.lower()] for d, names in _SAME_NAME.items() for name in names.split()},
    "Abs": mhlo.abs,
    "ComplexAbs": mhlo.abs,
    "Cos": mhlo.cosine,
    "Erfinv": chlo.erf_inv,
    "Exp": mhlo.exponential,
    "Expm1": mhlo.exponential_minus_one,
    "Invert": mhlo.not_,
    "IsFinite": mhlo.is_finite,
    "IsInf": chlo.is_inf,
    "Log1p": mhlo.log_plus_one,
    "LogicalNot": mhlo.not_,
    "Neg": mhlo.negate,
    "Sigmoid": mhlo.logistic,
    "Sign": mhlo.sign,
    "Sin": mhlo.sine,
}
BINARY = {
    "add": ("Add", "AddV2"),
    "subtract": ("Sub",),
    "multiply": ("Mul",),
    "divide": ("Div", "RealDiv"),
    "remainder": ("Mod", "TruncateMod"),
    "power": ("Pow",),
    "maximum": ("Maximum",),
    "minimum": ("Minimum",),
    "atan2": ("Atan2",),
    "complex": ("Complex",),
    "and": ("LogicalAnd", "BitwiseAnd"),
    "or": ("LogicalOr", "BitwiseOr"),
    "xor": ("BitwiseXor",),
    "shift_left": ("LeftShift",),
}
COMPARISONS = {
    "Equal": "EQ",
    "NotEqual": "NE",
    "Less": "LT",
    "LessEqual": "LE",
    "Greater": "GT",
    "GreaterEqual": "GE",
}
GUARDED: dict[str, tuple[str, str, Callable[[Value, Value], Value]]] = {
    "DivNoNan": ("x / y", "y", divide),
    "MulNoNan": ("x · y", "y", multiply),
    "Xdivy": ("x / y", "x", divide),
    "Xlogy": ("x · log(y)", "x", lambda x, y: multiply(x, mhlo.log(y))),
    "Xlog1py": ("x · log(1 + y)", "x", lambda x, y: multiply(x, mhlo.log_plus_one(y))),
}
"""Ops that give 0 where one operand is 0: the formula, that operand, and the formula built."""


@condition("incompatible shapes are an error")
def refuses_other_shapes(m: Match) -> bool | Failure:
    strict = bool_attr(m.root, "incompatible_shape_error", True)
    return strict or Failure("incompatible_shape_error is false, which HLO cannot express")


@condition("Truncate is false")
def rounds(m: Match) -> bool | Failure:
    return not bool_attr(m.root, "Truncate", False) or Failure("Truncate is true, and HLO rounds")


for tf_name, maker in UNARY.items():

    @lowers(
        tf_name,
        where=[holds_signed] if tf_name in ("Abs", "Sign") else [],
        formula=f"{tf_name}(x) → {maker.name}(x)",
    )
    def unary(op: Op, x: Value, *, maker: OpMaker = maker) -> Value:
        return maker(x)


for hlo_name, tf_names in BINARY.items():

    @lowers(*tf_names, formula=f"{tf_names[0]}(x, y) → {hlo_name}(broadcast(x), broadcast(y))")
    def broadcasting(op: Op, x: Value, y: Value, *, name: str = hlo_name) -> Value:
        return binary(name, x, y)


for tf_name, direction in COMPARISONS.items():

    @lowers(
        tf_name,
        where=[refuses_other_shapes] if direction in ("EQ", "NE") else [],
        formula=f"{tf_name}(x, y) → compare {direction}(broadcast(x), broadcast(y))",
    )
    def comparison(op: Op, x: Value, y: Value, *, direction: str = direction) -> Value:
        return compare(direction, x, y)


for tf_name, (text, guard, _) in GUARDED.items():

    @lowers(tf_name, formula=f"0 where {guard} = 0, else {text}")
    def guarded(op: Op, x: Value, y: Value) -> Value:
        _, tested, formula = GUARDED[op.name.removeprefix("tf.")]
        return select(compare("EQ", x if tested == "x" else y, 0), 0, formula(x, y))


for tf_name, number in (("ZerosLike", 0), ("OnesLike", 1)):

    @lowers(tf_name, formula=f"{tf_name}(x) → {number} in the shape of x")
    def filled(op: Op, x: Value, *, number: int = number) -> Value:
        return full(number, x)


for tf_name in ("Polygamma", "Zeta"):

    @lowers(tf_name, formula=f"{tf_name}(x, y) → chlo.broadcast_{tf_name.lower()}(x, y)")
    def special(op: Op, x: Value, y: Value, *, name: str = tf_name.lower()) -> Value:
        return chlo[f"broadcast_{name}"](x, y)


def conjugate(x: Value) -> Value:
    if not isinstance(x.type.element, ComplexType):
        return x
    return mhlo.complex(mhlo.real(x), mhlo.negate(mhlo.imag(x)))


@lowers("Conj")
def conj(op: Op, x: Value) -> Value:
    """Conj(x) → complex(real(x), −imag(x))"""
    return conjugate(x)


@lowers("Angle")
def angle(op: Op, x: Value) -> Value:
    """Angle(x) → atan2(imag(x), real(x))"""
    return mhlo.atan2(mhlo.imag(x), mhlo.real(x))


@lowers("Square")
def square(op: Op, x: Value) -> Value:
    """x² → x · x"""
    return mhlo.multiply(x, x)


@lowers("SquaredDifference")
def squared_difference(op: Op, x: Value, y: Value) -> Value:
    """d = x − y, result = d · conj(d)"""
    difference = subtract(x, y)
    return mhlo.multiply(difference, conjugate(difference))


@lowers("Reciprocal", "Inv")
def reciprocal(op: Op, x: Value) -> Value:
    """Reciprocal(x) → 1 / x"""
    return divide(1, x)


@lowers("IsNan")
def is_nan(op: Op, x: Value) -> Value:
    """IsNan(x) → x ≠ x"""
    return compare("NE", x, x)


@lowers("Round", "Rint", where=[holds_reals])
def round_to_even(op: Op, x: Value) -> Value:
    """Round(x) → round_nearest_even(x); an integer stays"""
    return mhlo.round_nearest_even(x) if x.type.is_float else x


@lowers("ApproximateEqual", where=[holds_floats])
def approximate_equal(op: Op, x: Value, y: Value) -> Value:
    """|x − y| ≤ tolerance"""
    return compare("LE", mhlo.abs(mhlo.subtract(x, y)), float_attr(op, "tolerance", 1e-5))


@lowers("RightShift")
def right_shift(op: Op, x: Value, y: Value) -> Value:
    """x ≫ y → shift_right_arithmetic, or shift_right_logical if unsigned"""
    return binary(f"shift_right_{'logical' if is_unsigned(x.type) else 'arithmetic'}", x, y)


def _signs_differ(x: Value, y: Value) -> Value:
    return compare("NE", compare("LT", x, 0), compare("LT", y, 0))


@lowers("FloorDiv", where=[holds_reals])
def floor_div(op: Op, x: Value, y: Value) -> Value:
    """floor(x / y); for integers q = x / y, less 1 where q · y ≠ x and the signs differ"""
    quotient = divide(x, y)
    if x.type.is_float:
        return mhlo.floor(quotient)
    if is_unsigned(x.type):
        return quotient
    inexact = compare("NE", multiply(quotient, y), x)
    return select(binary("and", inexact, _signs_differ(x, y)), subtract(quotient, 1), quotient)


@lowers("FloorMod", where=[holds_reals])
def floor_mod(op: Op, x: Value, y: Value) -> Value:
    """r = remainder(x, y), plus y where r ≠ 0 and their signs differ"""
    rest = binary("remainder", x, y)
    if is_unsigned(x.type):
        return rest
    wraps = binary("and", compare("NE", rest, 0), _signs_differ(y, rest))
    return select(wraps, add(y, rest), rest)


@lowers("TruncateDiv", where=[holds_reals])
def truncate_div(op: Op, x: Value, y: Value) -> Value:
    """x / y, rounded toward zero"""
    quotient = divide(x, y)
    if not x.type.is_float:
        return quotient
    return select(compare("LT", quotient, 0), mhlo.ceil(quotient), mhlo.floor(quotient))


@lowers("AddN")
def add_n(op: Op, *terms: Value) -> Value:
    """AddN(a, b, c, …) → (a + b) + (c + …)"""
    while len(terms) > 1:
        terms = tuple(reduce(mhlo.add, terms[i : i + 2]) for i in range(0, len(terms), 2))
    return terms[0]


@lowers("Cast", where=[rounds])
def cast(op: Op, x: Value) -> Value:
    """Cast(x) → convert(x)"""
    return convert(x, op.result.type.element)


@lowers("Bitcast", where=[holds_reals, all_static])
def bitcast(op: Op, x: Value) -> Value:
    """Bitcast(x) → bitcast_convert(x)"""
    return mhlo.bitcast_convert(x, type=op.result.type)


@lowers("ClipByValue", where=[holds_reals])
def clip(op: Op, x: Value, low: Value, high: Value) -> Value:
    """ClipByValue(x, low, high) → clamp(low, x, high)"""
    if x.type.static_shape is not None:
        low, high = (broadcast(v, static(x.type)) if dims(v) else v for v in (low, high))
    return mhlo.clamp(low, x, high)


@lowers("SelectV2")
def select_v2(op: Op, condition: Value, x: Value, y: Value) -> Value:
    """SelectV2(condition, x, y) → select, with all three broadcast"""
    return select(condition, x, y)


@lowers("Select")
def select_rows(op: Op, condition: Value, x: Value, y: Value) -> Value:
    """Select(condition, x, y) → select; a vector chooses along the first axis"""
    if len(dims(condition)) == 1 < len(dims(x)):
        condition = spread(condition, [0], x)
    return mhlo.select(condition, x, y)
