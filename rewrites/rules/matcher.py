"""The one matcher. The driver runs it bare; to explain a match or a miss, it runs with a trace."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from irstep.ir.attributes import Attribute, Plain
from irstep.ir.build import to_attribute
from irstep.ir.core import Op, Value
from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects import definitions, has
from irstep.ir.dialects.access import broadcast_constant
from irstep.ir.errors import ValuesUnknownError
from irstep.ir.traits import Trait
from irstep.ir.types import short_type

from .malformed import flaw_near, unreadable
from .pattern import Constant, Either, Extracted, OpPattern, Pattern, Tested, Var, Variadic
from .rule import Failure, Match, Rule, UnknownError

_DIALECTS_WITH_CONSTANTS = frozenset(name.partition(".")[0] for name in Trait.CONSTANT.ops)


@dataclass(frozen=True, slots=True)
class Observation:
    """One thing that the matcher tested. `holds` is None when it could not be decided."""

    depth: int
    text: str
    holds: bool | None


def match(
    rule: Rule, op: Op, trace: list[Observation] | None = None, found: Match | None = None
) -> Match | None:
    """The match of `rule` at `op`, if there is one. A `trace` gets all that was tested, and
    `found` as much as did match."""
    found = found or Match(op)
    walk = _Walk(found, trace)
    if not walk.op(rule.pattern, op, 0, "the op"):
        return None
    if rule.is_built_in and (reason := next(filter(None, map(unreadable, found.ops)), None)):
        walk.note(0, reason, False)
        return None
    # A condition would take an attribute that was not read for an absent one.
    is_unread = bool(walk.undecided) and any(op.opaque for op in found.ops)
    for condition in () if is_unread else rule.conditions:
        holds: bool | None
        try:
            outcome = condition.test(found)
            holds = bool(outcome)
            text = outcome.reason if isinstance(outcome, Failure) else condition.name
        except (UnknownError, ValuesUnknownError) as unknown:
            holds, text = None, f"{condition.name}: {unknown}"
        except Exception:
            if not rule.is_built_in or (reason := flaw_near(found.ops)) is None:
                raise
            holds, text = False, reason
        if holds is False and (opaque := next((op for op in found.ops if op.opaque), None)):
            text += f" ({_opaque(opaque)})"
        if trace is not None:
            trace.append(Observation(0, text, holds))
        if not holds:
            return None
    if walk.undecided and trace is not None:
        trace += walk.undecided
    return None if walk.undecided else found


@dataclass(slots=True)
class _Walk:
    found: Match
    trace: list[Observation] | None
    undecided: tuple[Observation, ...] = ()
    """Held back, so that a rule counts as blocked only when all else about it holds."""
    unequal: list[Observation] | None = None
    """Within `Either`, the repeated names that differ. As in MLIR, they do not choose the order."""

    def note(self, depth: int, text: str, holds: bool) -> bool:
        if self.trace is not None:
            self.trace.append(Observation(depth, text, holds))
        return holds

    def op(self, pattern: OpPattern, op: Op, depth: int, role: str) -> bool:
        if pattern.names and op.name not in pattern.names:
            return self.note(depth, f"{role} is {op.name}, needs {pattern.title}", False)
        self.note(depth, op.name, True)
        if op not in self.found.ops:
            self.found.ops.append(op)
        for name, wanted in pattern.attributes.items():
            if op.opaque and name not in op.attributes:
                self.undecided += (
                    Observation(depth + 1, f"{name} is unknown: {_opaque(op)}", None),
                )
                continue
            if isinstance(wanted, Tested):
                if not self.tested(wanted, _typed_attribute(op, name, wanted), depth + 1, name):
                    return False
                continue
            actual = _attribute(op, name)
            if isinstance(wanted, Var):
                if not self.bind(wanted, actual, depth + 1):
                    return False
            elif actual != wanted:
                seen = "absent" if actual is None else actual
                return self.note(depth + 1, f"{name} is {seen}, needs {wanted}", False)
        if pattern.has_runs:
            if not self.runs(pattern.operands or (), op, op.operands, depth + 1, 0):
                return False
        elif pattern.operands is not None:
            if len(pattern.operands) != len(op.operands):
                counts = f"{len(op.operands)} operands, needs {len(pattern.operands)}"
                return self.note(depth + 1, f"{op.name} has {counts}", False)
            for index, inner in enumerate(pattern.operands):
                if not self.operand(inner, op.operands[index], depth + 1, index):
                    return False
        if pattern.binds_op is not None:
            self.found.named_ops[pattern.binds_op] = op
            if len(op.results) == 1 and not self.bind(pattern.binds_op, op.result, depth + 1):
                return False
        if pattern.binds is None:
            return True
        if pattern.result >= len(op.results):
            return self.note(depth + 1, f"{op.name} has no result {pattern.result}", False)
        return self.bind(pattern.binds, op.results[pattern.result], depth + 1)

    def runs(
        self, patterns: Sequence[Pattern], op: Op, values: Sequence[Value], depth: int, at: int
    ) -> bool:
        """Match `values`, which are the operands of `op` from number `at`."""
        widths = _widths(patterns, op, len(values))
        if sum(widths) != len(values):
            counts = f"{len(values)} operands, needs {sum(widths)}"
            return self.note(depth, f"{op.name} has {counts}", False)
        start = 0
        for pattern, width in zip(patterns, widths, strict=True):
            if isinstance(pattern, Either):
                fits = self.either(pattern, values[start : start + 2], depth, at + start)
            elif isinstance(pattern, Variadic):
                fits = self.variadic(pattern, op, values[start : start + width], depth, at + start)
            else:
                fits = self.operand(pattern, values[start], depth, at + start)
            if not fits:
                return False
            start += width
        return True

    def either(self, pattern: Either, values: Sequence[Value], depth: int, at: int) -> bool:
        """If neither order matches, the one that got further is what the trace shows."""
        found, tries = self.found, []
        for order in ((0, 1), (1, 0)):
            copy = Match(found.root, list(found.ops), dict(found.bindings))
            copy.groups, copy.named_ops = dict(found.groups), dict(found.named_ops)
            findings: list[Observation] = []
            walk, pairs = _Walk(copy, findings, (), []), zip(pattern.members, order, strict=True)
            fits = all(walk.operand(inner, values[i], depth, at + i) for inner, i in pairs)
            is_open = bool(findings) and findings[-1].holds is None
            tries.append((fits, is_open, len(findings), walk))
            if fits or is_open:
                break
        fits, _, _, walk = max(tries, key=lambda one: one[:3])
        found.ops, found.bindings = walk.found.ops, walk.found.bindings
        found.groups, found.named_ops = walk.found.groups, walk.found.named_ops
        self.undecided += walk.undecided
        if self.trace is not None:
            self.trace += walk.trace or ()
        return fits and all(self.differ(each.depth, each.text) for each in walk.unequal or ())

    def differ(self, depth: int, text: str) -> bool:
        if self.unequal is None:
            return self.note(depth, text, False)
        self.unequal.append(Observation(depth, text, False))
        return True

    def variadic(
        self, pattern: Variadic, op: Op, values: Sequence[Value], depth: int, at: int
    ) -> bool:
        members = (pattern.each,) * len(values) if pattern.members is None else pattern.members
        if not self.runs(members, op, values, depth, at):
            return False
        group = tuple(values)
        if pattern.binds is None or self.found.groups.setdefault(pattern.binds, group) == group:
            return True
        return self.note(depth, f"{pattern.binds} is other operands in another place", False)

    def tested(
        self, pattern: Tested, seen: Value | Attribute | None, depth: int, role: str
    ) -> bool:
        try:
            if pattern.test is not None and not pattern.test(seen):
                shown = "" if self.trace is None else _shown(seen)
                return self.note(depth, f"{role} is {shown}, needs {pattern.needs}", False)
        except (UnknownError, ValuesUnknownError) as unknown:
            self.undecided += (
                Observation(depth, f"{role} needs {pattern.needs}: {unknown}", None),
            )
        return pattern.binds is None or self.bind(pattern.binds, seen, depth)

    def extracted(self, pattern: Extracted, value: Value, depth: int, role: str) -> bool:
        assert value.op is not None
        try:
            parts = pattern.extract(value)
        except (UnknownError, ValuesUnknownError) as unknown:
            # What it would bind is not to be had, so nothing more can be tested.
            if self.trace is not None:
                self.trace.append(
                    Observation(depth, f"{role} needs {pattern.title}: {unknown}", None)
                )
            return False
        if parts is None:
            return self.note(depth, f"{role} is {value.op.name}, needs {pattern.title}", False)
        if value.op not in self.found.ops:
            self.found.ops.append(value.op)
        pairs = zip(pattern.parts, parts, strict=True)
        if not all(self.tested(inner, part, depth + 1, role) for inner, part in pairs):
            return False
        return pattern.binds is None or self.bind(pattern.binds, value, depth)

    def operand(self, pattern: Pattern, value: Value, depth: int, index: int) -> bool:
        if isinstance(pattern, Var):
            return self.bind(pattern, value, depth)
        producer, role = value.op, f"operand {index}"
        if isinstance(pattern, Tested):
            return self.tested(pattern, value, depth, role)
        if isinstance(pattern, Constant):
            if producer is not None and _may_be_constant(producer):
                doubt = f"{role} needs a constant, and irstep cannot read {producer.name} as one"
                if self.trace is not None:
                    self.trace.append(Observation(depth, doubt, None))
                return False
            if producer is None or not (
                has(producer, Trait.CONSTANT) or broadcast_constant(producer)
            ):
                seen = producer.name if producer else "an argument"
                return self.note(depth, f"{role} is {seen}, needs a constant", False)
            if producer not in self.found.ops:
                self.found.ops.append(producer)
            return self.bind(pattern.binds, value, depth)
        assert isinstance(pattern, (OpPattern, Extracted))
        if producer is None:
            return self.note(depth, f"{role} is an argument, needs {pattern.title}", False)
        if isinstance(pattern, Extracted):
            return self.extracted(pattern, value, depth, role)
        if (
            value.index != pattern.result
            and not pattern.any_result
            and producer.name in pattern.names
        ):
            return self.note(
                depth, f"{role} is result {value.index}, needs {pattern.result}", False
            )
        return self.op(pattern, producer, depth, role)

    def bind(self, variable: Var, value: Value | Plain | None, depth: int) -> bool:
        bound = self.found.bindings.setdefault(variable, value)
        if bound is value or bound == value:
            return True
        first, second = (v.name if isinstance(v, Value) else v for v in (bound, value))
        return self.differ(depth, f"{variable} is {first} in one place and {second} here")


def _opaque(op: Op) -> str:
    return f"{op.name} is opaque, so its attributes are not read; give it in the generic form"


def _may_be_constant(op: Op) -> bool:
    return not op.operands and (op.opaque or op.dialect not in _DIALECTS_WITH_CONSTANTS)


def _widths(patterns: Sequence[Pattern], op: Op, count: int) -> list[int]:
    """How many operands each pattern takes. Runs are as long as the op says, or else equal."""
    widths = [2 if isinstance(pattern, Either) else 1 for pattern in patterns]
    runs = [index for index, pattern in enumerate(patterns) if isinstance(pattern, Variadic)]
    stated, rest = op.attr("operandSegmentSizes"), max(0, count - sum(widths) + len(runs))
    segments = [sum(widths[:index]) for index in runs]
    sizes = stated if isinstance(stated, tuple) and len(stated) == sum(widths) else None
    for index, segment in zip(runs, segments, strict=True):
        size = sizes[segment] if sizes else None
        widths[index] = size if isinstance(size, int) and size >= 0 else rest // len(runs)
    return widths


def _shown(seen: Value | Attribute | None) -> str:
    if isinstance(seen, Value):
        return f"{seen.name} ({short_type(seen.type)})"
    return seen.brief(40) if isinstance(seen, ElementsAttr) else str(seen or "absent")[:80]


def _typed_attribute(op: Op, name: str, pattern: Tested) -> Attribute | None:
    found = op.attributes.get(name) or pattern.default
    if found is None and (value := _attribute(op, name)) is not None:
        return to_attribute(value)
    return found


def _attribute(op: Op, name: str) -> Plain | None:
    value = op.attr(name)
    if value is None and (definition := definitions().get(op.name)):
        return definition.defaults.get(name)
    return value
