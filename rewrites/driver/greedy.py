"""The greedy driver: applies rules until none matches, one step each time it is asked."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

from irstep.ir.core import Op
from irstep.ir.dialects import has
from irstep.ir.editor import Editor
from irstep.ir.module import Module
from irstep.ir.traits import Trait
from irstep.rewrites.history.control import Control, Cursor, pushed
from irstep.rewrites.history.step import Fault, Reason, Step, Steps, Stop
from irstep.rewrites.rules.malformed import flaw_near
from irstep.rewrites.rules.matcher import match
from irstep.rewrites.rules.rule import Match, Rule
from irstep.rewrites.rules.screen import screens_of
from irstep.rewrites.rules.stopping import retried
from irstep.rewrites.rules.user_code import describe_failure

from .cycles import CycleWatch
from .rewriter import ERASE_DEAD, apply, cause_of, erase_dead, is_dead


class RuleIndex:
    """The rules that can match an op of each name, highest benefit first."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules = sorted(rules, key=lambda rule: -rule.benefit)
        self._screens = {rule: screens_of(rule) for rule in self._rules}
        self._by_root: dict[tuple[str, str | None], list[Rule]] = {}
        patterns = [rule.pattern for rule in self._rules if rule.pattern.key]
        self._keys = {name: pattern.key for pattern in patterns for name in pattern.names}

    def at(self, op: Op) -> list[Rule]:
        attribute = self._keys.get(op.name)
        key = op.name, attribute and str(op.attr(attribute))
        if key not in self._by_root:
            self._by_root[key] = [
                rule
                for rule in self._rules
                if op.name in (rule.pattern.names or (op.name,))
                and (
                    rule.pattern.key is None or rule.pattern.attributes[rule.pattern.key] == key[1]
                )
            ]
        return self._by_root[key]

    def likely_at(self, op: Op) -> list[Rule]:
        """Those of `at` that a glance does not rule out."""
        found = []
        for rule in self.at(op):
            for screen in self._screens[rule]:
                if not screen(op):
                    break
            else:
                found.append(rule)
        return found

    def matches_at(self, op: Op) -> bool:
        return any(matches(rule, op) for rule in self.likely_at(op))


def greedy(
    module: Module, rules: Sequence[Rule], scopes: list[Op], control: Control | None = None
) -> Steps:
    """Rewrite the ops within `scopes`, from the top down. A function that a step adds joins them.

    As in MLIR, the ops around a change are looked at next, and the scopes are swept again until
    a sweep changes nothing.
    """
    control = control or Control()
    index, watch = RuleIndex(control.overrides.applied_to(rules)), CycleWatch()
    barred = set(control.overrides.skipped)
    cursor = control.cursor or Cursor(None, tuple(scopes), changed=True)
    work, changed, scopes[:] = cursor.work, cursor.changed, cursor.scopes
    forced = control.forced
    while forced or work or changed:
        if forced is not None:
            op, candidates = forced[1], [rule for rule in rules if rule.name == forced[0]]
            forced = None
        elif work is None:
            work = pushed([op for s in scopes for op in s.walk() if op is not s], None)
            changed = False
            continue
        else:
            op, work = work
            candidates = index.likely_at(op) if op.block else []
            if not candidates and op.results and op.results[0].user_count:
                continue
        step = yield from retried(partial(step_at, module, op, candidates, barred))
        if step is None:
            continue
        if step.fault is None:
            work, changed = pushed(_around(step), work), True
            if module.op not in scopes:
                scopes += [new for new in step.change.added if has(new, Trait.FUNCTION)]
        else:
            barred.add((step.cause.rule, op))
            work = (op, work)
        cursor = Cursor(work, tuple(scopes), changed)
        yield Step(
            step.cause,
            step.change,
            step.function,
            step.matched,
            step.replaced,
            step.fault,
            None,
            cursor,
        )
        if step.fault is None and (loop := watch.loop_after(step)):
            return Stop(Reason.CYCLE, (loop,))
    return Stop(Reason.FIXPOINT)


def matches(rule: Rule, op: Op) -> bool:
    """Whether `rule` would fire at `op`. One whose condition raises would not."""
    try:
        return match(rule, op) is not None
    except (Exception, SystemExit):  # noqa: BLE001 - the driver reports it when it gets there
        return False


def step_at(
    module: Module, op: Op, rules: Sequence[Rule], barred: set[tuple[str, Op]]
) -> Step | None:
    if not is_attached(op, module):
        return None
    if is_dead(op) and (ERASE_DEAD, op) not in barred:
        return erase_dead(module, op)
    return first_step(module, op, rules, barred)


def first_step(
    module: Module,
    op: Op,
    rules: Sequence[Rule],
    barred: set[tuple[str, Op]],
    keeps_dead: bool = False,
) -> Step | None:
    """With `keeps_dead`, what a `.td` rule leaves dead is left for the driver to erase."""
    for rule in rules:
        if barred and (rule.name, op) in barred:
            continue
        try:
            found = match(rule, op)
        except (Exception, SystemExit) as error:  # noqa: BLE001 - a user's condition may raise
            fault = Fault(describe_failure(error, rule.origin), raised=True)
            cause = cause_of(rule, Match(op))
            return Step(cause, Editor(module).finish(), op.function, (op,), fault=fault)
        if found is not None:
            step = apply(module, rule, found, keeps_dead and rule.driving is not None)
            if step.fault is None or not (rule.is_built_in and flaw_near(found.ops)):
                return step
    return None


def is_attached(op: Op, module: Module) -> bool:
    return op.top is module.op


def _around(step: Step) -> list[Op]:
    """The ops whose chances a step may have changed. A wide one that it only came near waits for
    a sweep, or each change to an operand would cost them all."""
    found = list(step.change.modified)
    for op in step.change.removed:
        # With one user fewer, a value may now meet a "has one use" condition.
        for operand in op.operands:
            if operand.user_count == 1:
                found += operand.users
    near = [op for op in found if not op.is_wide or op in step.matched]
    return list(dict.fromkeys([*step.change.added, *near]))
