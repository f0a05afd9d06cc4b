"""What running an op can do to state, with all that its regions and callees do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from irstep.ir.analysis.state import is_resource
from irstep.ir.attributes import symbols_in
from irstep.ir.core import Op
from irstep.ir.dialects import definitions
from irstep.ir.dialects.definition import Effect
from irstep.ir.module import find_symbol
from irstep.ir.terms.memref import MemRefType
from irstep.ir.traits import Trait
from irstep.ir.types import TextType, Type

from .callees import has_body
from .placeholder import PLACEHOLDER

VariableName = tuple[str, str]
"""A container and a shared_name."""

_HANDLES = Trait.VARIABLE_HANDLE.ops | {"tf.VariableV2", "tf.Variable"}
_ANONYMOUS = ("", "cd2c89b7-88b7-44c8-ad83-06c2a9158347")
_HARMLESS = ("tf.Assert", "tf.CheckNumerics", "tf.Empty", "tf.Stateless", PLACEHOLDER)
"""How the names of ops start that are not known to be pure, and yet can run twice."""


def is_mutable(type_: Type) -> bool:
    """Whether a value of `type_` refers to memory that an op can write."""
    element = type_.element
    if isinstance(element, TextType):
        return element.text.endswith("ref")
    return isinstance(type_, MemRefType) or is_resource(type_)


def variable_name(op: Op) -> VariableName | None:
    """The name of the variable that `op` gives a handle to, if other ops can name it too."""
    name = op.attr("shared_name", "") if op.name in _HANDLES else ""
    return None if name in _ANONYMOUS else (str(op.attr("container", "")), str(name))


@dataclass(frozen=True)
class Effects:
    """`named` holds the variables reached by name, and `called` the functions reached.

    `writer` is an op that may write a variable. `unsteady` is one that may give other results,
    or do something twice, when it runs again.
    """

    named: frozenset[VariableName] = frozenset()
    called: frozenset[str] = frozenset()
    writer: str | None = None
    unsteady: str | None = None

    def __or__(self, other: Effects) -> Effects:
        return Effects(
            self.named | other.named,
            self.called | other.called,
            self.writer or other.writer,
            self.unsteady or other.unsteady,
        )


class EffectFinder:
    """Finds the effects of ops whose symbols mean what they do at `scope`."""

    def __init__(self, scope: Op) -> None:
        self.function = cache(lambda name: find_symbol(scope, name))
        self.of_body = cache(self._of_body)

    def of(self, op: Op) -> Effects:
        ops = list(op.walk())
        effects = _own_effects(ops)
        for name in _symbols(ops):
            effects |= self.of_body(name)
        return effects

    def _of_body(self, name: str) -> Effects:
        """The effects of one run of the function `name`. It is in `called` if it is recursive."""
        ops: list[Op] = []
        pending, called, missing = [name], set[str](), None
        while pending:
            function = self.function(current := pending.pop())
            if function is None or not has_body(function):
                missing = missing or f"@{current}, which has no body"
                continue
            inner = list(function.walk())[1:]
            ops += inner
            fresh = dict.fromkeys(symbol for symbol in _symbols(inner) if symbol not in called)
            called.update(fresh)
            pending += fresh
        return _own_effects(ops) | Effects(frozenset(), frozenset(called), missing, missing)


def _symbols(ops: Iterable[Op]) -> Iterator[str]:
    return (symbol.plain for op in ops for symbol in symbols_in(op.attributes.values()))


def _own_effects(ops: Iterable[Op]) -> Effects:
    known, named, writer, unsteady = definitions(), set(), None, None
    for op in ops:
        definition = known.get(op.name)
        if name := variable_name(op):
            named.add(name)
        # An op that only runs other ops has just their effects.
        runs_others = definition is not None and (op.regions or any(_symbols([op])))
        effect = definition.effect if definition else Effect.WRITES
        is_note = op.name == "sdy.sharding_group" or op.attr("call_target_name") == "Sharding"
        if runs_others or name or is_note or effect in (Effect.PURE, Effect.TERMINATES):
            continue
        if any(is_mutable(operand.type) for operand in op.operands):
            if effect is Effect.WRITES and op.name != PLACEHOLDER:
                writer = writer or op.name
        elif not op.name.startswith(_HARMLESS):
            unsteady = unsteady or op.name
    return Effects(frozenset(named), frozenset(), writer, unsteady)
