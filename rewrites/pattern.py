"""Patterns: trees of ops with variables at the leaves."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ..ir.attributes import Plain


class Pattern:
    """The base of all that can stand for an operand."""


@dataclass(frozen=True)
class Var(Pattern):
    """Matches any value or attribute. Where it is repeated, all have to be the same."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class OpPattern(Pattern):
    """Matches an op with one of `names`.

    `operands` of None matches any operands. An attribute is a Var, which binds it, or Python
    data, which it has to equal. Within another pattern, `result` is the result that is used.
    """

    names: tuple[str, ...]
    operands: tuple[Pattern, ...] | None = None
    attributes: Mapping[str, Var | Plain] = field(default_factory=dict, hash=False)
    binds: Var | None = None
    result: int = 0

    def named(self, variable: Var) -> OpPattern:
        """The same pattern, binding its result to `variable`."""
        return replace(self, binds=variable)

    def output(self, index: int) -> OpPattern:
        """The same pattern, for another result of the op."""
        return replace(self, result=index)

    @property
    def size(self) -> int:
        """The number of ops: a rule's default benefit, as in MLIR."""
        return 1 + sum(inner.size for inner in self.operands or () if isinstance(inner, OpPattern))

    @property
    def title(self) -> str:
        return " or ".join(self.names) or "any op"

    def __str__(self) -> str:
        operands = "…" if self.operands is None else ", ".join(map(str, self.operands))
        return f"{self.title}({operands})"


@dataclass(frozen=True)
class Constant(Pattern):
    """Matches the result of a constant op of any dialect, and binds it to `binds`."""

    binds: Var

    def __str__(self) -> str:
        return f"const({self.binds})"


def variables(names: str) -> tuple[Var, ...]:
    """`x, y = variables("x y")`."""
    return tuple(Var(name) for name in names.replace(",", " ").split())


def const(variable: Var) -> Constant:
    """A pattern for a constant. `Match.array(variable)` gives its values."""
    return Constant(variable)


def any_op(*names: str, **attributes: Var | Plain) -> OpPattern:
    """A pattern for an op with one of these full names, whatever its operands."""
    return OpPattern(names, None, attributes)
