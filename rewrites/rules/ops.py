"""`tf.Mul(…)`, `tfl.add(…)`: one spelling that makes a pattern or builds an op."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import overload

from irstep.ir.attributes import Attribute, Plain
from irstep.ir.build import AttributeLike, Operand, build, to_attribute
from irstep.ir.core import Op, Value
from irstep.ir.types import Type

from .pattern import OpPattern, Pattern, Var


@dataclass(frozen=True)
class OpMaker:
    name: str

    @overload
    def __call__(
        self, first: Pattern, /, *rest: Pattern, **attributes: Var | Plain
    ) -> OpPattern: ...

    @overload
    def __call__(
        self, /, *operands: Operand, type: Type | None = None, **attributes: AttributeLike
    ) -> Value: ...

    def __call__(
        self, /, *operands: Pattern | Operand, **attributes: Var | Plain | AttributeLike | None
    ) -> OpPattern | Value:
        """Given patterns, a pattern. Given values, the first result of a new op, whose type is
        `type` or comes from the op's type rule. Keywords are attributes."""
        values = [operand for operand in operands if not isinstance(operand, Pattern)]
        if not attributes and len(values) == len(operands):
            return build(self.name, values).result
        patterns = tuple(operand for operand in operands if isinstance(operand, Pattern))
        given = {name: value for name, value in attributes.items() if value is not None}
        if patterns and values:
            raise TypeError(
                f"{self.name} was given both patterns and values: in a builder write m[x] for x, "
                "and in a pattern const(c) for a constant"
            )
        if patterns:
            wanted = {k: v if isinstance(v, Var) else _plain(v) for k, v in given.items()}
            return OpPattern((self.name,), patterns, wanted)
        type_ = given.pop("type", None)
        types = [type_] if isinstance(type_, Type) else None
        return build(self.name, values, {k: _attribute(v) for k, v in given.items()}, types).result

    def op(
        self, *operands: Operand, types: Sequence[Type] | None = None, **attributes: AttributeLike
    ) -> Op:
        """A new op, for when it has several results or none."""
        return build(self.name, operands, attributes, types)


def _attribute(value: Var | Plain | AttributeLike) -> Attribute:
    if isinstance(value, Var):
        raise TypeError(f"in a builder, write m.attr({value}) for the attribute {value}")
    return to_attribute(value)


def _plain(value: Plain | AttributeLike) -> Plain:
    return to_attribute(value).plain


@dataclass(frozen=True)
class Dialect:
    """`Dialect("tf").Mul` makes `tf.Mul` ops. For a Python keyword add `_`: `stablehlo.and_`."""

    _prefix: str

    def __getattr__(self, name: str) -> OpMaker:
        if name.startswith("__"):
            raise AttributeError(name)
        # Kept, so that Python finds it the next time without asking.
        maker = vars(self)[name] = self[name.removesuffix("_")]
        return maker

    def __getitem__(self, name: str) -> OpMaker:
        return OpMaker(f"{self._prefix}.{name}")


tf, tfl, stablehlo, mhlo, chlo, arith = map(
    Dialect, ("tf", "tfl", "stablehlo", "mhlo", "chlo", "arith")
)
