"""Patterns: trees of ops with variables at the leaves."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from irstep.ir.attributes import Attribute, Plain
from irstep.ir.core import Value


class Pattern:
    """The base of all that can stand for an operand."""


@dataclass(frozen=True)
class Var(Pattern):
    """Matches any value or attribute. Where it is repeated, all have to be the same."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Tested(Pattern):
    """Matches a value or an attribute that passes `test`, which `needs` describes.

    It gets and binds an attribute as it is, with its type, and `default` for an absent one.
    `code` is the test's C++.
    """

    binds: Var | None = None
    needs: str = ""
    test: Callable[[object], object] | None = None
    default: Attribute | None = None
    code: str = ""

    def __str__(self) -> str:
        return str(self.binds or self.needs or "_")


@dataclass(frozen=True)
class Either(Pattern):
    """Stands for two operands in a row, and matches them in this order or else the other."""

    members: tuple[Pattern, Pattern]

    def __str__(self) -> str:
        return f"either({', '.join(map(str, self.members))})"


@dataclass(frozen=True)
class Variadic(Pattern):
    """Stands for a run of operands: exactly `members`, or any number that are `each`."""

    binds: Var | None = None
    members: tuple[Pattern, ...] | None = None
    each: Pattern = Tested()

    def __str__(self) -> str:
        members = self.members
        return f"{self.binds or '_'}…" if members is None else f"[{', '.join(map(str, members))}]"


@dataclass(frozen=True)
class Extracted(Pattern):
    """Matches an op's result from which `extract` gets one thing for each of `parts`."""

    title: str
    extract: Callable[[Value], Sequence[Value | Attribute | None] | None]
    parts: tuple[Tested, ...]
    binds: Var | None = None

    def __str__(self) -> str:
        return f"{self.title}({', '.join(map(str, self.parts))})"


@dataclass(frozen=True)
class OpPattern(Pattern):
    """Matches an op with one of `names`.

    `operands` of None matches any operands. An attribute is a Var, which binds it, or Python
    data, which it has to equal. Within another pattern, `result` is the result that is used,
    unless `any_result` is set. `binds_op` names the op itself, however many results it has.
    `key` names a string attribute that tells apart the many rules with this root, so that a
    driver can look them up by it.
    """

    names: tuple[str, ...]
    operands: tuple[Pattern, ...] | None = None
    attributes: Mapping[str, Var | Tested | Plain] = field(default_factory=dict, hash=False)
    binds: Var | None = None
    result: int = 0
    any_result: bool = False
    binds_op: Var | None = None
    key: str | None = None

    def named(self, variable: Var) -> OpPattern:
        """The same pattern, binding its result to `variable`."""
        return replace(self, binds=variable)

    def output(self, index: int) -> OpPattern:
        """The same pattern, for another result of the op."""
        return replace(self, result=index)

    @property
    def size(self) -> int:
        """The number of ops: a rule's default benefit, as in MLIR."""
        return 1 + sum(map(_size, self.operands or ()))

    @cached_property
    def has_runs(self) -> bool:
        """Whether some of `operands` stand for other than one operand."""
        return any(isinstance(inner, Either | Variadic) for inner in self.operands or ())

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


def _size(pattern: Pattern) -> int:
    if isinstance(pattern, Either | Variadic):
        return sum(map(_size, pattern.members or ()))
    return pattern.size if isinstance(pattern, OpPattern) else 0


def op_names(pattern: Pattern) -> Iterator[str]:
    """The name of each op in `pattern`."""
    if isinstance(pattern, OpPattern):
        yield from pattern.names
        for inner in pattern.operands or ():
            yield from op_names(inner)
    elif isinstance(pattern, Either | Variadic):
        for inner in pattern.members or ():
            yield from op_names(inner)


def variables(names: str) -> tuple[Var, ...]:
    """`x, y = variables("x y")`."""
    return tuple(Var(name) for name in names.replace(",", " ").split())


def const(variable: Var) -> Constant:
    """A pattern for a constant. `Match.array(variable)` gives its values."""
    return Constant(variable)


def any_op(*names: str, **attributes: Var | Plain) -> OpPattern:
    """A pattern for an op with one of these full names, whatever its operands."""
    return OpPattern(names, None, attributes)
