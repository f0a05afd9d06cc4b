"""What each dialect supplies to a gradient: zeros, sums, casts, un-broadcasting, and the op for
each word of the elementwise vocabulary. The words are the names of TensorFlow's ops."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import ClassVar

from irstep.ir.analysis.state import is_resource, reachable_ops
from irstep.ir.attributes import FloatAttr, IntAttr
from irstep.ir.build import AttributeLike, build, constant
from irstep.ir.core import Op, Value
from irstep.ir.dialects import has
from irstep.ir.traits import Trait
from irstep.ir.types import I1, I32, ScalarType, TensorType, Type, tensor
from irstep.rewrites.gradients.placeholder import dx_type
from irstep.rewrites.hlo import emit
from irstep.rewrites.hlo.spelling import as_stablehlo
from irstep.rewrites.rules.ops import tf, tfl

from .shaping import stretched_axes, unbroadcast, value_type, zeros_like
from .sizes import as_element

Operand = Value | float
"""A number stands for a constant that is like the other operands."""

_WIDEST_SUM = 32
"""A step costs as much as the ops that it touches have operands, so one op that takes every dx
would make time quadratic."""
_COMPARISONS = {
    "Equal": ("EQ", 1),
    "Greater": ("GT", 2),
    "GreaterEqual": ("GE", 3),
    "Less": ("LT", 4),
    "LessEqual": ("LE", 5),
    "NotEqual": ("NE", 13),
}
"""HLO's direction, and the predicate of arith.cmpf."""


def _words(prefix: str, table: str) -> dict[str, str]:
    """`Word=name` for each op; a lone `Word` has its own name in lower case."""
    pairs = (entry.partition("=") for entry in table.split())
    return {f"{prefix}.{name or word.lower()}": word for word, _, name in pairs}


class Dialect:
    """The tf dialect, from which the others differ."""

    words: ClassVar[Mapping[str, str]] = {}
    """The word for each op. Where several ops have one word, the first is the one to build."""
    splits_ties = False
    """Whether the operands of a maximum share its dy where they are equal."""

    def __init__(self) -> None:
        self._ops = {word: name for name, word in reversed(list(self.words.items()))}

    def knows(self, word: str) -> bool:
        return not self._ops or word in self._ops or word in _COMPARISONS

    def apply(self, word: str, *operands: Operand) -> Value:
        return tf[word](*operands)

    def zeros(self, value: Value) -> Value:
        return zeros_like(value)

    def add(self, terms: Sequence[Value], type_: Type) -> Value:
        return _wide_sum("tf.AddN", terms, type_)

    def cast(self, value: Value, like: Type) -> Value:
        """`value` with the element type of `like`."""
        return as_element(value, like.element)

    def unbroadcast(self, dx: Value, operand: Value, result: Value) -> Value:
        return unbroadcast(dx, operand, result)

    def finish(self, values: Sequence[Value | None]) -> None:
        """Called on what was built, before it joins a block."""


def _wide_sum(name: str, terms: Sequence[Value], type_: Type) -> Value:
    total = terms[0]
    for start in range(1, len(terms), _WIDEST_SUM - 1):
        total = build(name, [total, *terms[start : start + _WIDEST_SUM - 1]], types=[type_]).result
    return total


class _Lite(Dialect):
    words = _words(
        "tfl",
        """AddV2=add AddN=add_n Sub Mul RealDiv=div Neg Abs Sign Square Sqrt Rsqrt Pow Exp Log Sin
        Cos Tanh Atan2 Sigmoid=logistic SquaredDifference=squared_difference Maximum Minimum Floor
        Ceil Round FloorDiv=floor_div FloorMod=floor_mod Relu Relu6 Elu Cast SelectV2=select_v2
        Equal NotEqual=not_equal Less LessEqual=less_equal Greater GreaterEqual=greater_equal
        LogicalAnd=logical_and LogicalOr=logical_or""",
    )

    def apply(self, word: str, *operands: Operand) -> Value:
        return build(self._ops[word], operands).result

    def zeros(self, value: Value) -> Value:
        return tfl.zeros_like(value, type=value.type)

    def add(self, terms: Sequence[Value], type_: Type) -> Value:
        return reduce(lambda a, b: tfl.add(a, b, type=type_), terms)

    def cast(self, value: Value, like: Type) -> Value:
        type_ = tensor(value.type.shape, like.element)
        return value if value.type == type_ else tfl.cast(value, type=type_)

    def unbroadcast(self, dx: Value, operand: Value, result: Value) -> Value:
        if axes := stretched_axes(operand, result):
            dx = tfl.sum(dx, constant(axes, I32, "tfl"), keep_dims=False)
        if dx.type == operand.type:
            return dx
        shape = constant(emit.static(operand.type), I32, "tfl")
        return tfl.reshape(dx, shape, type=operand.type)


_HLO_BINARY = "AddV2=add Sub=subtract Mul=multiply RealDiv=divide Pow=power Mod=remainder"
_HLO_BINARY += " Maximum Minimum Atan2 Complex SelectV2=select"
_HLO = f"""{_HLO_BINARY} Neg=negate Abs Sign Sqrt Rsqrt Cbrt Exp=exponential Log Tan Tanh Real Imag
    Expm1=exponential_minus_one Log1p=log_plus_one Sin=sine Cos=cosine Sigmoid=logistic Floor Ceil
    Round=round_nearest_even Round=round_nearest_afz Cast=convert LogicalAnd=and LogicalOr=or"""
_HYPERBOLIC = "Asin Acos Sinh Cosh Asinh Acosh Atanh Erf"


class Hlo(Dialect):
    """It builds mhlo, which `finish` respells where the op was not mhlo."""

    words: ClassVar[Mapping[str, str]] = {
        **_words("mhlo", _HLO),
        **_words("stablehlo", _HLO),
        **_words("chlo", f"{_HYPERBOLIC} Atan Tan Erfc Erfinv=erf_inv Lgamma Digamma Conj"),
        **_words("chlo", "Polygamma Zeta Square"),
        **_words("mhlo", _HYPERBOLIC),
        **{
            name.replace(".", ".broadcast_"): word
            for name, word in _words("chlo", f"{_HLO_BINARY} Polygamma Zeta").items()
        },
    }
    splits_ties = True

    def __init__(self, stable: bool) -> None:
        super().__init__()
        self._stable = stable

    def apply(self, word: str, *operands: Operand) -> Value:
        values = [operand for operand in operands if isinstance(operand, Value)]
        like = max(values, key=lambda value: value.type.rank or 0)
        if all(value.type.static_shape is not None for value in values):
            shape = emit.broadcast_shape(values)
            operands = tuple(
                emit.broadcast(x, shape)
                if isinstance(x, Value)
                else emit.splat(x, shape, values[-1].type.element)
                for x in operands
            )
        else:
            scalars = (
                x if isinstance(x, Value) else emit.scalar(x, values[-1].type.element)
                for x in operands
            )
            operands = tuple(
                x if x.type.rank == like.type.rank else emit.spread(x, (), like) for x in scalars
            )
        if word not in _COMPARISONS:
            return build(self._ops[word], operands).result
        direction = emit.direction_of("mhlo", _COMPARISONS[word][0])
        return build("mhlo.compare", operands, {"comparison_direction": direction}).result

    def zeros(self, value: Value) -> Value:
        if value.type.shape is None:
            zero = FloatAttr(0.0, value.type.element)
            return build("chlo.constant_like", [value], {"value": zero}).result
        return self._finished(emit.full(0, value))

    def add(self, terms: Sequence[Value], type_: Type) -> Value:
        total = reduce(lambda a, b: build("mhlo.add", [a, b], types=[type_]).result, terms)
        return self._finished(total)

    def cast(self, value: Value, like: Type) -> Value:
        return emit.convert(value, like.element)

    def unbroadcast(self, dx: Value, operand: Value, result: Value) -> Value:
        if operand.type.static_shape is None or operand.type.shape == result.type.shape:
            return dx
        if axes := stretched_axes(operand, result):
            dx = emit.total(dx, axes)
        return self._finished(emit.reshape(dx, operand.type.static_shape))

    def finish(self, values: Sequence[Value | None]) -> None:
        if self._stable:
            as_stablehlo(values)

    def _finished(self, value: Value) -> Value:
        self.finish([value])
        return value


class _Arith(Dialect):
    words: ClassVar[Mapping[str, str]] = {
        **_words(
            "arith",
            """AddV2=addf Sub=subf Mul=mulf RealDiv=divf Neg=negf Mod=remf Maximum=maximumf
            Minimum=minimumf MaxNum=maxnumf MinNum=minnumf SelectV2=select Cast=extf Cast=truncf
            LogicalAnd=andi LogicalOr=ori""",
        ),
        **_words(
            "math",
            f"""{_HYPERBOLIC} Abs=absf Pow=powf Floor Ceil Round=roundeven Round Round=trunc Erfc
            Sqrt Rsqrt Cbrt Exp Exp2 Expm1 Log Log2 Log10 Log1p Sin Cos Tan Atan Atan2 Tanh Fma
            CopySign ClipByValue=clampf""",
        ),
    }

    def apply(self, word: str, *operands: Operand) -> Value:
        like = [operand for operand in operands if isinstance(operand, Value)][-1]
        values = [x if isinstance(x, Value) else self._full(x, like) for x in operands]
        if word not in _COMPARISONS:
            return build(self._ops[word], values, types=[like.type]).result
        predicate: dict[str, AttributeLike] = {"predicate": IntAttr(_COMPARISONS[word][1])}
        type_ = tensor(like.type.shape, I1) if isinstance(like.type, TensorType) else I1
        return build("arith.cmpf", values, predicate, [type_]).result

    def _full(self, number: float, like: Value) -> Value:
        type_ = like.type
        if isinstance(type_, ScalarType):
            value = FloatAttr(float(number), type_)
            return build("arith.constant", (), {"value": value}, [type_]).result
        return constant(emit.filled(number, emit.static(type_), type_.element), dialect="arith")

    def zeros(self, value: Value) -> Value:
        is_static = value.type.static_shape is not None
        return self._full(0, value) if is_static else zeros_like(value)

    def add(self, terms: Sequence[Value], type_: Type) -> Value:
        return reduce(lambda a, b: build("arith.addf", [a, b], types=[type_]).result, terms)

    def cast(self, value: Value, like: Type) -> Value:
        have, want = value.type.element, like.element
        assert isinstance(have, ScalarType)
        assert isinstance(want, ScalarType)
        name = "arith.extf" if (want.bits or 0) > (have.bits or 0) else "arith.truncf"
        return build(name, [value], types=[like]).result

    def unbroadcast(self, dx: Value, operand: Value, result: Value) -> Value:
        return dx


TF, LITE, ARITH, STABLEHLO, MHLO = Dialect(), _Lite(), _Arith(), Hlo(True), Hlo(False)
_BY_PREFIX = {
    "tf": TF,
    "tfl": LITE,
    "mhlo": MHLO,
    **dict.fromkeys(("stablehlo", "chlo", "sdy"), STABLEHLO),
    **dict.fromkeys(("arith", "math"), ARITH),
}


def own_dialect(op: Op) -> Dialect | None:
    return _BY_PREFIX.get(op.dialect)


def dialect_of(op: Op) -> Dialect:
    """That of `op`; for a function or a call, that of the code which it runs."""
    if dialect := own_dialect(op):
        return dialect
    inner = [each for each in reachable_ops(op) if each.dialect in _BY_PREFIX]
    # One dialect often takes another's constants.
    first = min(inner, key=lambda each: has(each, Trait.CONSTANT), default=None)
    return TF if first is None else _BY_PREFIX[first.dialect]


def _able(dialect: Dialect, value: Value) -> Dialect:
    """Only arith has numbers outside tensors, and only tf has variables and lists."""
    if not isinstance(value.type, TensorType):
        return ARITH
    return TF if is_resource(value.type) or "tf_type" in str(value.type.element) else dialect


def zeros_for(value: Value, dialect: Dialect) -> Value:
    """Zeros as the gradient of `value`."""
    return zeros_like(value) if dx_type(value) is None else _able(dialect, value).zeros(value)


def sum_for(value: Value, terms: Sequence[Value], dialect: Dialect) -> Value:
    """The sum of any number of gradients of `value`."""
    if len(terms) < 2:
        return terms[0] if terms else zeros_for(value, dialect)
    if dx_type(value) is None:
        # Such terms come only from placeholders that stay, and no dialect can add them.
        return _wide_sum("grad.sum", terms, value.type)
    return _able(dialect, value).add(terms, value_type(value))
