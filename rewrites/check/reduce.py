"""Cuts an input down to the few ops that still show a finding."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from irstep.ir.analysis.extract import (
    copy_with_module,
    extract,
    free_values,
    in_text_order,
    module_around,
)
from irstep.ir.core import Op, captured_values
from irstep.ir.errors import IrstepError
from irstep.ir.eval.inputs import Inputs
from irstep.ir.module import Module
from irstep.ir.syntax.printer import to_text
from irstep.ir.syntax.reader import parse
from irstep.rewrites.gradients.placeholder import PLACEHOLDER, Placeholder
from irstep.rewrites.history.step import Reason
from irstep.rewrites.history.timeline import Timeline
from irstep.rewrites.planning.plan import Plan

from .checker import Checker
from .comparing.changes import Changes
from .comparing.compare import compare
from .cut import cut_step, with_constants
from .ends import counterpart
from .verdict import Verdict

_RADII = (0, 1, 2, 4, 8)
_STEPS_FOR_A_PIECE = 2000


@dataclass(frozen=True)
class Finding:
    """`kind` is a verdict, `cycle` or `incomplete`; `rule` is the rule, or the op that has none."""

    kind: str
    rule: str
    step: int
    reason: str


@dataclass(frozen=True)
class Reduced:
    """`plan` shows `finding` on `text`, given `inputs` where drawn ones do not show it."""

    text: str
    plan: Plan
    finding: Finding
    ops: int
    inputs: Inputs | None = None


def first_finding(
    timeline: Timeline, checker: Checker, strict: bool, rule: str | None = None
) -> tuple[Finding, list[Op]] | None:
    """The first finding, of `rule` if given, and its ops. The timeline is left where they are."""
    while (step := timeline.forward()) is not None:
        if rule in (None, step.cause.rule):
            outcome = checker.check()
            if outcome.verdict.is_finding(strict):
                found = Finding(
                    outcome.verdict.value, step.cause.rule, timeline.position, outcome.reason
                )
                timeline.back()
                return found, list(step.matched)
    stop = timeline.run()
    if stop.reason in (Reason.CYCLE, Reason.LIMIT) and timeline.steps:
        looping = {step.cause.rule for step in timeline.steps[-3:]}
        found = Finding("cycle", "", timeline.position, stop.details[0])
        last = timeline.steps[-1].function
        steps = enumerate(timeline.steps)
        first = next(i for i, step in steps if step.cause.rule in looping and step.function is last)
        timeline.seek(first)
        return found, list(timeline.steps[first].matched)
    left = next((op for op in timeline.module.walk() if op.name == PLACEHOLDER), None)
    if stop.reason is Reason.INCOMPLETE and left is not None:
        return Finding("incomplete", str(left.attr("op")), timeline.position, stop.details[0]), [
            left
        ]
    return None


def reduce(
    timeline: Timeline, plan: Plan, checker: Checker, strict: bool = False
) -> Reduced | None:
    """None if the run has no finding."""
    found = first_finding(timeline, checker, strict)
    if found is None:
        return None
    finding, seeds = found
    is_step = finding.kind in (verdict.value for verdict in Verdict)
    is_replayed = is_step and timeline.steps[finding.step - 1].share is not None
    reduced = None if is_replayed else _by_rules(timeline, plan, checker, strict, finding, seeds)
    if reduced is None and is_step:
        timeline.seek(finding.step)
        reduced = _as_dumps(timeline, checker, strict, finding)
    if reduced is None:
        raise IrstepError(
            f"step {finding.step} ({finding.rule or finding.kind}) is a finding, but no small "
            "piece around it shows it alone; it needs the rest of the module"
        )
    return reduced


def _by_rules(
    timeline: Timeline,
    plan: Plan,
    checker: Checker,
    strict: bool,
    finding: Finding,
    seeds: list[Op],
) -> Reduced | None:
    """The fewest ops on which the rules give the finding again."""
    parts = Placeholder.of(seeds[0]) if seeds else None
    if parts is not None:
        seeds, small_plan = [parts.forward], replace(plan, rules=(), lower=False, wrt=None)
    else:
        lowering = ("lower-gradients",) if plan.lower else ()
        small_plan = replace(plan, rules=lowering + plan.rules, grad=False, lower=False, wrt=None)
    small_plan = replace(small_plan, function=None, disabled=() if plan.grad else plan.disabled)

    def shows(ops: Sequence[Op], with_inputs: bool) -> Reduced | None:
        text = _text_of(ops, timeline.module)
        inputs = checker.own_inputs(free_values(in_text_order(ops))) if with_inputs else None
        try:
            trial = replace(small_plan, max_steps=min(plan.max_steps, _STEPS_FOR_A_PIECE))
            run, settings = trial.timeline(parse(text)), replace(checker.settings, inputs=inputs)
            judge = Checker(run, settings, gradients=plan.gradients if plan.grad else None)
            again = first_finding(run, judge, strict, finding.rule or "no rule")
        except IrstepError:
            return None
        if again is None or (again[0].kind, again[0].rule) != (finding.kind, finding.rule):
            return None
        return Reduced(text, small_plan, again[0], sum(1 for op in ops for _ in op.walk()), inputs)

    for with_inputs in (False, True) if checker.settings.inputs else (False,):
        for radius in _RADII:
            ops = _surroundings(seeds, radius)
            if ops and (reduced := shows(ops, with_inputs)):
                return _minimal(ops, reduced, partial(shows, with_inputs=with_inputs))
    return None


def _as_dumps(
    timeline: Timeline, checker: Checker, strict: bool, finding: Finding
) -> Reduced | None:
    """The current step's two sides as a log of one pass, which needs no rule to run again."""
    for before, after, own in _pairs(timeline, checker):
        for inputs in (None, own) if own else (None,):
            outcome = compare(before, after, replace(checker.settings, inputs=inputs))
            if outcome.verdict.is_finding(strict):
                name = re.sub(r"[^\w.:]+", "_", finding.rule)
                text = "".join(
                    f"// -----// IR Dump {moment} {name} //----- //\n"
                    + to_text(module_around(function, timeline.module))
                    for moment, function in (("Before", before), ("After", after))
                )
                shown = replace(finding, kind=outcome.verdict.value, reason=outcome.reason)
                return Reduced(text, Plan(), shown, sum(1 for _ in before.walk()) - 2, inputs)
    return None


def _pairs(timeline: Timeline, checker: Checker) -> Iterator[tuple[Op, Op, Inputs | None]]:
    """Ever larger pairs of functions that hold the current step, each with the user's inputs."""
    if cut := cut_step(timeline):
        yield cut.before, cut.after, checker.own_inputs(cut.inputs)
    share = timeline.current and timeline.current.share
    if share:
        first, last = share.ends.before(), share.ends.after()
        pairs = [(old, counterpart(old, last)) for old in first.public_functions]
        for changes in (Changes(*pair) for pair in pairs):
            sites = changes.sites or []
            for site in (*sites, *changes.with_context(sites)):
                yield from ((*sides, None) for sides in [changes.cut(site)] if sides)
        for old, new in pairs:
            own = checker.settings.inputs if old.symbol == checker.entry else None
            yield copy_with_module(old), copy_with_module(new), own


def _minimal(
    ops: list[Op], best: Reduced, shows: Callable[[Sequence[Op]], Reduced | None]
) -> Reduced:
    """Drop runs of ops, in halves down to single ones, while the finding stays."""
    size = max(1, len(ops) // 2)
    while True:
        start, shrunk = 0, False
        while start < len(ops):
            rest = ops[:start] + ops[start + size :]
            if rest and (reduced := shows(rest)):
                ops, best, shrunk = rest, reduced, True
            else:
                start += size
        if size == 1 and not shrunk:
            return best
        size = max(1, size // 2)


def _surroundings(seeds: Sequence[Op], radius: int) -> list[Op]:
    found = dict.fromkeys(seeds)
    for _ in range(radius):
        near = [value.op for op in found for value in captured_values(op)]
        near += [user for op in found for result in op.results for user in result.users[:4]]
        block = seeds[0].block
        found.update(dict.fromkeys(op for op in near if op and op.block is block and op.next))
    return with_constants([op for op in found if op.name != PLACEHOLDER and op.next], [])


def _text_of(ops: Sequence[Op], module: Module) -> str:
    chosen, inside = in_text_order(ops), {inner for op in ops for inner in op.walk()}
    ends = {op for op in chosen if not any(u in inside for r in op.results for u in r.users)}
    outputs = [
        result
        for op in chosen
        for result in op.results
        if (op in ends or op.operands) and any(user not in inside for user in result.users)
    ]
    return to_text(module_around(extract(chosen, free_values(chosen), outputs), module))
