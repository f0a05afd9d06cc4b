"""Lets an elementwise derivative be written once, and be built in the dialect of its op."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from irstep.ir.core import Op, Value
from irstep.ir.dialects import definitions
from irstep.ir.dialects.access import ints_attr
from irstep.ir.types import TensorType
from irstep.rewrites.gradients.gradient import Gradient, Gradients, Obstacle, wrapped

from .dialects import ARITH, LITE, STABLEHLO, TF, Dialect, dialect_of
from .elements import is_complex
from .shaping import may_be_broadcast


@dataclass(frozen=True)
class Term:
    """A value, with the dialect in which to compute with it."""

    value: Value
    dialect: Dialect

    @property
    def is_complex(self) -> bool:
        return is_complex(self.value)

    def __add__(self, other: Term | float) -> Term:
        return fn.AddV2(self, other)

    def __radd__(self, other: float) -> Term:
        return fn.AddV2(other, self)

    def __sub__(self, other: Term | float) -> Term:
        return fn.Sub(self, other)

    def __rsub__(self, other: float) -> Term:
        return fn.Sub(other, self)

    def __mul__(self, other: Term | float) -> Term:
        return fn.Mul(self, other)

    def __rmul__(self, other: float) -> Term:
        return fn.Mul(other, self)

    def __truediv__(self, other: Term | float) -> Term:
        return fn.RealDiv(self, other)

    def __rtruediv__(self, other: float) -> Term:
        return fn.RealDiv(other, self)

    def __neg__(self) -> Term:
        return fn.Neg(self)

    def conj(self) -> Term:
        """The gradient of a holomorphic f is dy · conj(f′)."""
        return fn.Conj(self) if self.is_complex else self


Terms = Sequence[Term | None]


@dataclass(frozen=True)
class Applied:
    """An elementwise op: its word, and its values as terms."""

    word: str
    operands: Sequence[Term]
    result: Term


_SPELLED_OUT: dict[str, Callable[..., Term]] = {
    "Reciprocal": lambda x: 1 / x,
    "Square": lambda x: x * x,
    "Sign": lambda x: fn.SelectV2(fn.Equal(x, 0), x, fn.CopySign(1, x)),
    "SqrtGrad": lambda y, dy: dy * (0.5 / y.conj()),
    "RsqrtGrad": lambda y, dy: dy * (-0.5 * (y * y * y).conj()),
    "TanhGrad": lambda y, dy: dy * (1 - y * y),
    "SigmoidGrad": lambda y, dy: dy * (y * (1 - y)),
    "ReluGrad": lambda dy, x: fn.SelectV2(fn.Greater(x, 0), dy, 0),
    "Relu6Grad": lambda dy, x: fn.SelectV2(fn.Less(x, 6), fn.ReluGrad(dy, x), 0),
    "EluGrad": lambda dy, y: fn.SelectV2(fn.Less(y, 0), dy * (y + 1), dy),
}
"""For a dialect that has no op for the word."""
_CLAMPS = {
    "NONE": (),
    "RELU": (("Greater", 0),),
    "RELU6": (("Greater", 0), ("Less", 6)),
    "RELU_N1_TO_1": (("Greater", -1), ("Less", 1)),
}
"""For each fused activation, where it leaves the result as it was."""


def apply(word: str, *operands: Term | float) -> Term:
    dialect = next(x.dialect for x in operands if isinstance(x, Term))
    if not dialect.knows(word):
        return _SPELLED_OUT[word](*operands)
    values = (x.value if isinstance(x, Term) else x for x in operands)
    return Term(dialect.apply(word, *values), dialect)


class _Functions:
    """`fn.Cos(x)` is the cosine in the dialect of x."""

    def __getattr__(self, word: str) -> Callable[..., Term]:
        if word.startswith("_"):
            raise AttributeError(word)
        return partial(apply, word)


fn: _Functions = _Functions()


def elementwise(
    *words: str, wrt: Sequence[int] | None = None, unless: Obstacle | None = None
) -> Callable[[Callable[[Applied, Term], Terms]], Gradient]:
    """Declare the decorated `derivative(op, dy)` for the ops of every dialect that `words` mean."""
    meaning = {f"tf.{word}": word for word in words if f"tf.{word}" in definitions()}
    for dialect in (LITE, STABLEHLO, ARITH):
        meaning |= {name: word for name, word in dialect.words.items() if word in words}

    def declare(derivative: Callable[[Applied, Term], Terms]) -> Gradient:
        def build(op: Op, dy: Value) -> Gradients:
            dialect = dialect_of(op)
            *operands, y, seed = (Term(v, dialect) for v in (*op.operands, op.result, dy))
            for word, bound in _CLAMPS[_activation(op)]:
                seed = fn.SelectV2(apply(word, y, bound), seed, 0)
            terms = derivative(Applied(meaning[op.name], operands, y), seed)
            dxs = [term.value if term else None for term in terms]
            dialect.finish(dxs)
            return dxs

        def obstacle(op: Op) -> str | None:
            return _beyond_dialect(op) or (unless(op) if unless else None)

        return wrapped(derivative, build, meaning, 1, wrt, obstacle)

    return declare


def _activation(op: Op) -> str:
    return str(op.attr("fused_activation_function", "NONE"))


def _beyond_dialect(op: Op) -> str | None:
    dialect, operands = dialect_of(op), list(op.operands)
    values = (*operands, op.result)
    if dialect is TF:
        return None
    if _activation(op) not in _CLAMPS:
        return f"it has the fused activation {_activation(op)}"
    if any(value.type.is_quantized for value in operands):
        return "an operand is quantized"
    if dialect is LITE and any(map(is_complex, values)):
        return "it is on complex numbers, which tfl cannot conjugate"
    axes, rank = ints_attr(op, "broadcast_dimensions", ()), op.result.type.rank or 0
    if axes != tuple(range(rank - len(axes), rank)):
        return "it broadcasts along other axes than the last"
    tensors = [v.type for v in values if isinstance(v.type, TensorType)]
    if all(type_.static_shape is not None for type_ in tensors):
        return None
    stretches = any(may_be_broadcast(v, operands) and v.type.size is None for v in operands)
    if dialect is LITE:
        is_plain = not stretches
    else:
        is_ranked = all(type_.shape is not None for type_ in tensors)
        is_plain = dialect is not ARITH and is_ranked and "broadcast_" not in op.name
    return None if is_plain else "its shapes are not static"
