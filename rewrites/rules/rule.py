"""A rule: a pattern, named conditions and a builder."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import FunctionType

from irstep.ir.attributes import Plain
from irstep.ir.core import Op, Value
from irstep.ir.dialects.access import constant_of
from irstep.ir.editor import Editor
from irstep.ir.elements import Array
from irstep.ir.errors import IrstepError

from .declared import Driving
from .op_names import check_spelling
from .pattern import OpPattern, Var, op_names

DECLARED = "__irstep_declared__"
"""The global in which a file's rules and gradients collect, so that a loop can declare many."""
_PACKAGE = Path(__file__).resolve().parents[2]


class UnknownError(IrstepError):
    """Raised in a condition that cannot be decided. The rule does not fire, and says why."""


@dataclass(eq=False)
class Match:
    """What a pattern found. `ops` holds the matched ops, the root first."""

    root: Op
    ops: list[Op] = field(default_factory=list)
    bindings: dict[Var, Value | Plain | None] = field(default_factory=dict)
    emitted: list[Op] = field(default_factory=list, repr=False)
    _editor: Editor | None = field(default=None, repr=False)
    groups: dict[Var, tuple[Value, ...]] = field(default_factory=dict)
    """The operands that each `Variadic` found."""
    named_ops: dict[Var, Op] = field(default_factory=dict)
    typed: Sequence[Op] = field(default=(), repr=False)
    """The new ops whose types follow from a trait, and so do not give way to the root's."""

    def __getitem__(self, variable: Var) -> Value:
        value = self.bindings.get(variable)
        if not isinstance(value, Value):
            raise KeyError(f"the pattern binds no value to {variable}")
        return value

    def attr(self, variable: Var) -> Plain | None:
        """The attribute bound to `variable`, as Python data; None if the op lacks it."""
        value = self.bindings[variable]
        if isinstance(value, Value):
            raise KeyError(f"{variable} is a value, not an attribute")
        return value

    def array(self, variable: Var) -> Array:
        """The values of a constant, also behind `tf.Identity`. In a condition, a constant that
        was elided makes the condition unknown."""
        values = constant_of(self[variable])
        if values is None:
            raise UnknownError(f"the values of {variable} ({self[variable].name}) are not known")
        return values

    def emit(self, op: Op) -> Op:
        """Insert `op` although no result depends on it, as for an assignment."""
        self.emitted.append(op)
        return op

    @property
    def editor(self) -> Editor:
        """For a builder that changes ops in place."""
        if self._editor is None:
            raise RuntimeError("only a builder may edit, not a condition")
        return self._editor


@dataclass(frozen=True)
class Failure:
    """A condition's "no", with what it saw: `Failure("epsilon is 0.01, needs < 0.001")`."""

    reason: str

    def __bool__(self) -> bool:
        return False


Test = Callable[[Match], bool | Failure]
Screen = Callable[[Op], object]
"""A quick look at the root, which is false only where the rule surely fails."""


@dataclass(frozen=True)
class Condition:
    """A named test. It is true, false, or unknown by raising UnknownError. `code` is its C++."""

    name: str
    test: Test
    code: str = ""
    screen: Screen | None = None


def condition(name: str, *, screen: Screen | None = None) -> Callable[[Test], Condition]:
    """Make the decorated function of a Match a condition that is shown as `name`."""
    return lambda test: Condition(name, test, screen=screen)


Replacement = Value | Sequence[Value | None] | None
"""A value for each result of the root, None for an unused one. Fewer than the root has leaves
the rest unreplaced. None alone keeps the root: the builder has edited in place."""
Builder = Callable[[Match], Replacement]


@dataclass(frozen=True)
class Origin:
    """Where a rule is written. `instantiated` is the `defm` or loop that made it, if one did."""

    file: str
    line: int
    instantiated: Origin | None = None

    @cached_property
    def is_built_in(self) -> bool:
        path = Path(self.file)
        return path.is_absolute() and path.resolve().is_relative_to(_PACKAGE / "rewrites")

    def __str__(self) -> str:
        path = Path(self.file)
        if self.is_built_in:
            path = path.resolve().relative_to(_PACKAGE / "rewrites")
        elif path.is_absolute() and path.resolve().is_relative_to(_PACKAGE / "examples"):
            path = path.resolve().relative_to(_PACKAGE)
        return f"{path.as_posix()}:{self.line}"


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    pattern: OpPattern
    conditions: tuple[Condition, ...]
    builder: Builder
    benefit: int
    formula: str
    origin: Origin
    bound: float | None = None
    missing: tuple[str, ...] = ()
    """The helpers or result types that it lacks. A rule that lacks none is runnable."""
    driving: Driving | None = None
    """Set for a rule of a `.td` file, which runs on MLIR's driver."""

    @cached_property
    def is_built_in(self) -> bool:
        return self.origin.is_built_in


def rule(
    pattern: OpPattern,
    where: Sequence[Condition] = (),
    *,
    benefit: int | None = None,
    name: str | None = None,
    formula: str | None = None,
    bound: float | None = None,
    new_ops: Sequence[str] = (),
) -> Callable[[Builder], Rule]:
    """Declare the decorated function as the builder of a rule. Its docstring is the formula.

    Of the rules that match an op, the highest `benefit` fires; by default that is the number of
    ops in the pattern. A rule that is lossy on purpose gives a `bound` on its error, as a share of
    the largest result. `new_ops` names ops of the pattern that only look like misspelt ones.
    """
    if not isinstance(pattern, OpPattern):
        raise TypeError("a rule needs a pattern with an op at its root, such as tf.Neg(x)")
    if not all(isinstance(item, Condition) for item in where):
        raise TypeError('`where` takes conditions: declare each with @condition("its name")')
    for op_name in op_names(pattern):
        check_spelling(op_name, new_ops)

    def declare(builder: Builder) -> Rule:
        made = Rule(
            name or builder.__name__,
            pattern,
            tuple(where),
            builder,
            pattern.size if benefit is None else benefit,
            formula or formula_of(builder),
            origin_of(builder),
            bound,
        )
        note_declared(builder, made)
        return made

    return declare


def formula_of(function: object) -> str:
    return " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())


def origin_of(function: object) -> Origin:
    if not isinstance(function, FunctionType):
        raise TypeError("the decorator goes on a plain function")
    return Origin(function.__code__.co_filename, function.__code__.co_firstlineno)


def note_declared(function: object, declared: object) -> None:
    assert isinstance(function, FunctionType)
    function.__globals__.setdefault(DECLARED, []).append(declared)
