"""A program that shows a finding, with the run that a user would start to see it."""

from __future__ import annotations

from dataclasses import dataclass, replace

from irstep.ir.analysis.extract import copy_with_module
from irstep.ir.syntax.reader import parse
from irstep.rewrites.check.comparing.compare import compare
from irstep.rewrites.check.settings import Settings
from irstep.rewrites.check.verdict import Outcome
from irstep.rewrites.driver.stage import rule_stage
from irstep.rewrites.driver.tidying import TIDYING
from irstep.rewrites.gradients.gradient import Gradient
from irstep.rewrites.gradients.stage import gradient_stage
from irstep.rewrites.history.step import Step
from irstep.rewrites.history.timeline import Timeline
from irstep.rewrites.planning.plan import Plan

from .elements import lacks_kernel
from .folding import becomes_a_bias, is_foldable, restores_a_batch
from .subjects import Subject

_MOST_STEPS = 30


@dataclass(frozen=True)
class Reproducer:
    """The plan disables the rules that would otherwise take the match away. The finding is at
    step `number`."""

    text: str
    outcome: Outcome
    plan: Plan
    number: int = 1
    obstacles: int = 0

    @property
    def hindrances(self) -> tuple[int, int]:
        """What may keep the real pass from the finding: other rules, and `obstacles`."""
        return len(self.plan.disabled), self.obstacles


def count_obstacles(subject: Subject, text: str, step: Step) -> int:
    """The ops of the input that the real compiler folds or cannot run, and those of a faulty step
    that it mends."""
    if not any(rule.driving for rule in subject.siblings):
        return 0
    faulty = step.change.added if step.fault else ()
    mended = sum(is_foldable(op) or becomes_a_bias(op) for op in faulty)
    tests = (is_foldable, restores_a_batch, lacks_kernel)
    return mended + sum(any(test(op) for test in tests) for op in parse(text).function("main").body)


def timeline_of(subject: Subject, text: str, plan: Plan, name: str = "<text>") -> Timeline:
    """As `plan.timeline` gives it, but without loading the rules again."""
    if isinstance(subject.rule, Gradient):
        stage = gradient_stage(None, None, {subject.pattern.names[0]: subject.rule})
    else:
        rules = [
            replace(rule, driving=replace(rule.driving, disabled=plan.disabled))
            if rule.driving and not set(TIDYING).isdisjoint(plan.disabled)
            else rule
            for rule in subject.siblings
            if rule.name not in plan.disabled
        ]
        stage = rule_stage(plan.rules[0], rules)
    return Timeline(parse(text, name), [stage], _MOST_STEPS)


def with_own_witness(subject: Subject, shown: Reproducer, seed: int) -> Reproducer | None:
    """A step's witness holds the values that enter the step. This one holds the program's
    arguments, so that it can be run. None if no arguments lead to the finding."""
    if (witness := shown.outcome.witness) is None or isinstance(subject.rule, Gradient):
        return shown
    timeline = timeline_of(subject, shown.text, shown.plan)
    timeline.seek(shown.number)
    with timeline.before():
        before = copy_with_module(timeline.module.function("main"))
    named = {witness.labels.get(key): values for key, values in witness.inputs.items()}
    given = {f"arg{a.index}": named[a.name] for a in before.body.arguments if a.name in named}
    settings = Settings(seed, bound=subject.rule.bound)
    after = timeline.module.function("main")
    whole = compare(before, after, settings)
    if not whole.verdict.is_finding():
        whole = compare(before, after, replace(settings, inputs=given))
    return replace(shown, outcome=whole) if whole.verdict.is_finding() else None


def reproduced(subject: Subject, text: str, seed: int) -> Reproducer | None:
    """The finding in a run of the whole rule set on `text`, with a check in full."""
    plan = subject.plan
    while True:
        timeline, others = timeline_of(subject, text, plan), []
        checker = subject.checker(timeline, Settings(seed))
        while step := timeline.forward():
            if step.cause.rule != subject.name:
                others.append(step.cause.rule)
            elif (outcome := checker.check()).verdict.is_finding():
                obstacles = count_obstacles(subject, text, step)
                return Reproducer(text, outcome, plan, timeline.position, obstacles)
        known = {*(rule.name for rule in subject.siblings), *TIDYING} - {*plan.disabled}
        if (first := next((name for name in others if name in known), None)) is None:
            return None
        plan = replace(plan, disabled=(*plan.disabled, first))
