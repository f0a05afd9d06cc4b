"""Affine maps and sets, as expression trees that can be evaluated."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias, TypeVar, cast

from irstep.ir.attributes import Attribute
from irstep.ir.errors import IrstepError

from .written import Written

if TYPE_CHECKING:
    from irstep.ir.elements import Array

N = TypeVar("N", bound="int | Array")

_OPERATORS: dict[str, Callable[[int | Array, int | Array], int | Array]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "floordiv": operator.floordiv,
    "ceildiv": lambda a, b: -(-a // b),
    "mod": operator.mod,
}


def _least(numbers: int | Array) -> int:
    return numbers if isinstance(numbers, int) else int(numbers.min(initial=1))


@dataclass(frozen=True)
class Index:
    """The dimension or the symbol at `position`."""

    position: int
    is_symbol: bool = False

    def __str__(self) -> str:
        return f"{'s' if self.is_symbol else 'd'}{self.position}"


@dataclass(frozen=True)
class Binary:
    """`sign` is one of `+`, `-`, `*`, `floordiv`, `ceildiv` and `mod`."""

    left: AffineExpr
    sign: str
    right: AffineExpr

    def __str__(self) -> str:
        left, right = (f"({x})" if isinstance(x, Binary) else x for x in (self.left, self.right))
        return f"{left} {self.sign} {right}"


AffineExpr: TypeAlias = int | Index | Binary


@dataclass(frozen=True)
class AffineMap(Written, Attribute):
    """`affine_map<(d0, d1)[s0] -> (d0 + s0, d1)>`, of two `dimensions` and one of `symbols`."""

    dimensions: int
    symbols: int
    results: tuple[AffineExpr, ...]

    def evaluate(self, dimensions: Sequence[N], symbols: Sequence[N] = ()) -> tuple[N | int, ...]:
        """On integers, or on arrays of them."""
        if (len(dimensions), len(symbols)) != (self.dimensions, self.symbols):
            raise IrstepError(f"{self} takes {self.dimensions} dimensions, {self.symbols} symbols")

        def value(expr: AffineExpr) -> N | int:
            if isinstance(expr, Index):
                return (symbols if expr.is_symbol else dimensions)[expr.position]
            if not isinstance(expr, Binary):
                return expr
            left, right = value(expr.left), value(expr.right)
            if expr.sign.isalpha() and _least(right) <= 0:
                raise IrstepError(f"{self} divides by {right}, which is not positive")
            return cast("N", _OPERATORS[expr.sign](left, right))

        return tuple(map(value, self.results))

    def spell(self) -> str:
        dimensions = ", ".join(str(Index(n)) for n in range(self.dimensions))
        symbols = ", ".join(str(Index(n, True)) for n in range(self.symbols))
        head = f"({dimensions})[{symbols}]" if symbols else f"({dimensions})"
        return f"affine_map<{head} -> ({', '.join(map(str, self.results))})>"


@dataclass(frozen=True)
class AffineSet(Written, Attribute):
    """`affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 == 0)>`: the points at which each result of
    `constraints` is at least zero or, where `equalities` says so, is zero."""

    constraints: AffineMap
    equalities: tuple[bool, ...]

    def spell(self) -> str:
        head = self.constraints.spell().removeprefix("affine_map<").partition(" -> ")[0]
        pairs = zip(self.constraints.results, self.equalities, strict=True)
        tests = ", ".join(f"{expr} {'==' if is_equal else '>='} 0" for expr, is_equal in pairs)
        return f"affine_set<{head} : ({tests})>"
