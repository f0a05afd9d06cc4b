"""Writes a step as a test: the ops that it matched, a RUN line, and FileCheck lines.

The lines to check come from running the test, so they hold whatever else fires in it.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from irstep.ir.analysis.extract import extract, free_values, in_text_order, module_around
from irstep.ir.analysis.state import reachable_functions
from irstep.ir.core import Op, clone
from irstep.ir.dialects import effect_of
from irstep.ir.dialects.definition import Effect
from irstep.ir.errors import IrstepError
from irstep.ir.module import Module, module_holding
from irstep.ir.syntax.printer import Printer, to_text
from irstep.ir.syntax.reader import parse
from irstep.rewrites.check.cut import with_constants
from irstep.rewrites.driver.stage import rule_stage
from irstep.rewrites.gradients.loading import load_gradients
from irstep.rewrites.gradients.lowering import lowering_rules
from irstep.rewrites.gradients.placeholder import PLACEHOLDER, Placeholder
from irstep.rewrites.gradients.stage import SKELETON, gradient_stage
from irstep.rewrites.history.step import Reason, Stage, Step
from irstep.rewrites.history.timeline import Timeline

_MOST_STEPS = 2000
_ROLLED_BACK = "(the step was rolled back)"
_TOKEN = re.compile(
    r'(?P<long>"0x[0-9A-Fa-f]{64,}"|(?<=dense<)\[[^"<>]{200,}\](?=>))|(?P<string>"(?:[^"\\]|\\.)*")'
    r"|%(?P<value>[\w$.-]+)|[^%\"\[{]+|\[+|\{+|."
)
_OPENERS = re.compile(r"\[\[+|\{\{+")


@dataclass(frozen=True)
class _TestInput:
    """`text` is a candidate for the test's input, and `timeline` has run it to its end."""

    text: str
    timeline: Timeline


def step_as_test(timeline: Timeline, rules_flags: str) -> str:
    """`rules_flags` are the flags of `irstep run` that give the current step's stage. A step of
    a gradient does not need them."""
    step = timeline.current
    if step is None:
        raise IrstepError("step 0 is the input; take a step to make a test of")
    stage = timeline.stages[timeline.branch.stage_of(timeline.position)]
    if step.share is not None or not stage.rules:
        raise IrstepError(
            f"a test runs the step's rule, and the rules of {stage.name} are not here"
        )
    is_gradient = any(rule.pattern.names == (PLACEHOLDER,) for rule in stage.rules)
    with timeline.before():
        texts = dict.fromkeys(map(to_text, _candidates(timeline.module, step)))
    again = _gradient_stage(stage) if is_gradient else rule_stage(stage.name, stage.rules)
    trials = (_try(text, again) for text in texts)
    trial = next((each for each in trials if each and _has_twin(each.timeline, step)), None)
    if trial is None:
        raise IrstepError(
            f"{step.cause.rule} does not fire when this step is cut out of the module"
        )
    words = ["irstep", "run", "%s", rules_flags.replace("%", "%%")]
    if is_gradient:
        flags = [word for file in _gradient_files(stage) for word in ("--gradients", file)]
        words = ["irstep", "grad", "%s", shlex.join(flags).replace("%", "%%")]
    title = " ".join(f"{step.cause.rule}: {step.cause.formula}".removesuffix(": ").split())
    command, checks = _expectation(words, trial.timeline, step)
    # A formula must not read as a directive.
    title = re.sub(r"\b(RUN|CHECK[\w-]*):", r"\1 ", title)
    return "\n".join([f"// RUN: {command}", f"// {title}", "", *checks, trial.text])


def _candidates(module: Module, step: Step) -> Iterator[Module]:
    """Inputs that may show the step, smallest first."""
    root = step.matched[0] if step.matched else None
    placeholder = Placeholder.of(root) if root else None
    ops = [placeholder.forward] if placeholder else [*step.matched, *step.change.removed]
    function = step.function
    if function is not None and root is not None and function.block is not None:
        inside = [op for op in ops if op is not function and op.function is function]
        near = with_constants((op for op in inside if effect_of(op) is not Effect.TERMINATES), ())
        for chosen in (near, _with_neighbours(near)):
            if chosen and len({op.block for op in chosen}) == 1:
                yield _cut_out(module, chosen)
        yield _whole(module, function)
    elif step.cause.rule == SKELETON:
        forward = module.function(step.cause.bindings[0].value)
        yield _whole(module, forward)
    else:
        yield module


def _with_neighbours(ops: Sequence[Op]) -> list[Op]:
    """A condition may look one op beyond its pattern."""
    makers = [value.op for op in ops for value in op.operands]
    users = [user for op in ops for result in op.results for user in result.users]
    beside = (op for op in (*makers, *users) if op and op.block is ops[0].block)
    return with_constants(
        in_text_order([*ops, *(op for op in beside if effect_of(op) is not Effect.TERMINATES)]), ()
    )


def _cut_out(module: Module, ops: Sequence[Op]) -> Module:
    inside = {inner for op in ops for inner in op.walk()}
    outputs = [r for op in ops for r in op.results if not inside.issuperset(r.users)]
    return module_around(extract(ops, free_values(ops), outputs), module)


def _whole(module: Module, function: Op) -> Module:
    """`function` with those that it calls."""
    copies = [clone(op, {}) for op in dict.fromkeys([function, *reachable_functions([function])])]
    module_holding(copies)
    return module_around(copies[0], module)


def _try(text: str, stage: Stage) -> _TestInput | None:
    try:
        timeline = Timeline(parse(text), [stage], _MOST_STEPS)
        timeline.run()
    except IrstepError:
        return None
    return _TestInput(text, timeline)


def _gradient_stage(stage: Stage) -> Stage:
    return gradient_stage(None, None, load_gradients(_gradient_files(stage)))


def _gradient_files(stage: Stage) -> list[str]:
    """The user's own, which `--gradients` named."""
    built_in = {rule.origin.file for rule in lowering_rules(load_gradients())}
    return list(dict.fromkeys(r.origin.file for r in stage.rules if r.origin.file not in built_in))


def _has_twin(timeline: Timeline, step: Step) -> bool:
    wanted = step.cause.rule, step.fault is None
    return any((other.cause.rule, other.fault is None) == wanted for other in timeline.steps)


def _expectation(words: list[str], timeline: Timeline, step: Step) -> tuple[str, list[str]]:
    """The RUN line's command, and what FileCheck is to find in its output."""
    assert timeline.stop is not None
    reason = timeline.stop.reason
    if reason is Reason.LIMIT:
        words = [*words, f"--max-steps {_MOST_STEPS}"]
    fails = reason is not Reason.FIXPOINT or any(other.fault for other in timeline.steps)
    command = " ".join(filter(None, ["not" if fails else "", *words, "-o -"]))
    if step.fault is not None:
        return f"{command} 2>&1 | FileCheck %s", [f"// CHECK: {_ROLLED_BACK}"]
    module = timeline.module
    changed = {other.function for other in timeline.steps}
    shown = [op for op in module.op.children() if op in changed] or list(module.op.children())
    return f"{command} | FileCheck %s", [line for op in shown for line in _checks(op)]


def _checks(op: Op) -> Iterator[str]:
    """Values are matched by pattern, so that the test holds whatever they are named."""
    names: dict[str, str] = {}

    def pattern(found: re.Match[str]) -> str:
        if found["long"]:
            return "{{.*}}"
        if not (name := found["value"]):
            return _OPENERS.sub(lambda run: "{{" + re.escape(run.group()) + "}}", found.group())
        if name in names:
            return f"%[[{names[name]}]]"
        names[name] = f"V{len(names)}"
        return f"%[[{names[name]}:[-a-zA-Z0-9_$.]+]]"

    directive = "CHECK:     "
    for line in Printer().lines(op):
        for text in line.text.split("\n"):
            if text.strip():
                yield f"// {directive} {'  ' * line.depth}{_TOKEN.sub(pattern, text)}"
                directive = "CHECK-NEXT:"
