"""The one matcher. The driver runs it bare; to explain a match or a miss, it runs with a trace."""

from __future__ import annotations

from dataclasses import dataclass

from ..ir.attributes import Plain
from ..ir.core import Op, Value
from ..ir.dense import ValuesUnknownError
from ..ir.dialects import definitions
from ..ir.dialects.access import CONSTANTS
from .declaration import Failure, Match, Rule, UnknownError
from .pattern import Constant, OpPattern, Pattern, Var


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that the matcher tested. `holds` is None when it could not be decided."""

    depth: int
    text: str
    holds: bool | None


def match(
    rule: Rule, op: Op, trace: list[Finding] | None = None, found: Match | None = None
) -> Match | None:
    """The match of `rule` at `op`, if there is one. A `trace` gets all that was tested, and
    `found` as much as did match."""
    found = found or Match(op)
    if not _Walk(found, trace).op(rule.pattern, op, 0, "the op"):
        return None
    for condition in rule.conditions:
        holds: bool | None
        try:
            outcome = condition.test(found)
            holds = bool(outcome)
            text = outcome.reason if isinstance(outcome, Failure) else condition.name
        except (UnknownError, ValuesUnknownError) as unknown:
            holds, text = None, f"{condition.name}: {unknown}"
        if trace is not None:
            trace.append(Finding(0, text, holds))
        if not holds:
            return None
    return found


@dataclass(slots=True)
class _Walk:
    found: Match
    trace: list[Finding] | None

    def note(self, depth: int, text: str, holds: bool) -> bool:
        if self.trace is not None:
            self.trace.append(Finding(depth, text, holds))
        return holds

    def op(self, pattern: OpPattern, op: Op, depth: int, role: str) -> bool:
        if pattern.names and op.name not in pattern.names:
            return self.note(depth, f"{role} is {op.name}, needs {pattern.title}", False)
        self.note(depth, op.name, True)
        if op not in self.found.ops:
            self.found.ops.append(op)
        for name, wanted in pattern.attributes.items():
            actual = _attribute(op, name)
            if isinstance(wanted, Var):
                if not self.bind(wanted, actual, depth + 1):
                    return False
            elif actual != wanted:
                seen = "absent" if actual is None else actual
                return self.note(depth + 1, f"{name} is {seen}, needs {wanted}", False)
        if pattern.operands is not None:
            if len(pattern.operands) != len(op.operands):
                counts = f"{len(op.operands)} operands, needs {len(pattern.operands)}"
                return self.note(depth + 1, f"{op.name} has {counts}", False)
            for index, inner in enumerate(pattern.operands):
                if not self.operand(inner, op.operands[index], depth + 1, index):
                    return False
        if pattern.binds is None:
            return True
        if pattern.result >= len(op.results):
            return self.note(depth + 1, f"{op.name} has no result {pattern.result}", False)
        return self.bind(pattern.binds, op.results[pattern.result], depth + 1)

    def operand(self, pattern: Pattern, value: Value, depth: int, index: int) -> bool:
        if isinstance(pattern, Var):
            return self.bind(pattern, value, depth)
        producer, role = value.op, f"operand {index}"
        if isinstance(pattern, Constant):
            if producer is None or producer.name not in CONSTANTS:
                seen = producer.name if producer else "an argument"
                return self.note(depth, f"{role} is {seen}, needs a constant", False)
            if producer not in self.found.ops:
                self.found.ops.append(producer)
            return self.bind(pattern.binds, value, depth)
        assert isinstance(pattern, OpPattern)
        if producer is None:
            return self.note(depth, f"{role} is an argument, needs {pattern.title}", False)
        if value.index != pattern.result and producer.name in pattern.names:
            return self.note(
                depth, f"{role} is result {value.index}, needs {pattern.result}", False
            )
        return self.op(pattern, producer, depth, role)

    def bind(self, variable: Var, value: Value | Plain | None, depth: int) -> bool:
        bound = self.found.bindings.setdefault(variable, value)
        if bound is value or bound == value:
            return True
        first, second = (v.name if isinstance(v, Value) else v for v in (bound, value))
        return self.note(depth, f"{variable} is {first} in one place and {second} here", False)


def _attribute(op: Op, name: str) -> Plain | None:
    value = op.attr(name)
    if value is None and (definition := definitions().get(op.name)):
        return definition.defaults.get(name)
    return value
