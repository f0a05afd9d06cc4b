"""What is audited: a rule or a gradient rule, and how one program is put to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from irstep.ir.errors import IrstepError
from irstep.ir.module import Module
from irstep.rewrites.check.checker import Checker, Outcomes
from irstep.rewrites.check.settings import Settings
from irstep.rewrites.driver.greedy import first_step
from irstep.rewrites.gradients.gradient import Gradient
from irstep.rewrites.gradients.loading import load_gradients
from irstep.rewrites.gradients.lowering import rule_name
from irstep.rewrites.gradients.stage import gradient_stage
from irstep.rewrites.history.step import Reason, Stage, Steps, Stop
from irstep.rewrites.history.timeline import Timeline
from irstep.rewrites.planning.plan import Plan
from irstep.rewrites.planning.rule_sets import load_rules
from irstep.rewrites.rules.matcher import Observation, match
from irstep.rewrites.rules.options import RuleOptions
from irstep.rewrites.rules.pattern import OpPattern
from irstep.rewrites.rules.rule import Origin, Rule
from irstep.rewrites.rules.user_code import declared, run_file
from irstep.rewrites.tablegen.drr import BUILDS

from .hints import RuleHints
from .program import Program
from .surroundings import Surroundings, surroundings

GRADIENTS = "gradients"
"""Names the built-in gradient rules, as if they were a pack."""


@dataclass(frozen=True)
class Miss:
    """How far a program got, and what stood in its way."""

    progress: float
    reason: str

    @property
    def is_unbuilt(self) -> bool:
        """The real rule would fire here, and irstep cannot tell with what result."""
        return self.reason.startswith(BUILDS)


@dataclass(frozen=True, eq=False)
class Subject:
    """`plan` is the run in which a user would see it fire, among its `siblings`."""

    name: str
    pattern: OpPattern
    origin: Origin
    plan: Plan
    rule: Rule | Gradient
    siblings: Sequence[Rule] = ()
    around: Surroundings | None = None

    @cached_property
    def hints(self) -> RuleHints:
        return RuleHints(self.rule.conditions if isinstance(self.rule, Rule) else ())

    def applied(self, program: Program) -> Timeline | Miss:
        """A timeline whose current step is this rule's, at the program's root."""
        rule = self.rule
        if isinstance(rule, Gradient):
            return self._differentiated(program, rule)
        program = self.around.prepare(program) if self.around else program
        trace: list[Observation] = []
        try:
            if match(rule, program.root, trace) is None:
                missed = [each.text for each in trace if not each.holds]
                return Miss(len(trace) - len(missed), missed[-1])
        except (Exception, SystemExit):  # noqa: BLE001 - the driver reports it, just below
            pass

        def run(module: Module) -> Steps:
            if (step := first_step(module, program.root, [rule], set())) is not None:
                yield step
            return Stop(Reason.END)

        timeline = Timeline(program.module, [Stage(self.name, run)])
        step = timeline.forward()
        return timeline if step and step.cause.rule == self.name else Miss(0, "its op is malformed")

    def _differentiated(self, program: Program, rule: Gradient) -> Timeline | Miss:
        stage = gradient_stage(None, None, {program.root.name: rule})
        timeline = Timeline(program.module, [stage])
        try:
            while step := timeline.forward():
                if step.cause.rule == self.name:
                    return timeline
        except IrstepError as error:
            return Miss(0, str(error))
        details = timeline.stop.details if timeline.stop else ()
        return Miss(
            1, details[0].partition("): ")[2] if details else "no gradient passes through it"
        )

    def checker(
        self, timeline: Timeline, settings: Settings, outcomes: Outcomes | None = None
    ) -> Checker:
        gradients = {self.pattern.names[0]: self.rule} if isinstance(self.rule, Gradient) else {}
        return Checker(timeline, settings, gradients=gradients, outcomes=outcomes)


def load_subjects(spec: str, options: RuleOptions) -> Sequence[Subject]:
    """Those of a pack, of a file, of several between commas, or the built-in gradients."""
    plan = Plan(grad=True, options=options)
    if spec == GRADIENTS:
        return [gradient_subject(*pair, plan) for pair in load_gradients().items()]
    found, has_rules = [], True
    if spec.lower().endswith(".py") and Path(spec).is_file():
        script = run_file(Path(spec))
        plan, own = replace(plan, gradient_files=(spec,)), declared(script, Gradient)
        found = [gradient_subject(name, each, plan) for each in own for name in each.ops]
        has_rules = not own or bool(declared(script, Rule))
    plan, rules = Plan((spec,), options=options), load_rules(spec, options) if has_rules else []
    return [*(rule_subject(rule, plan, rules) for rule in rules), *found]


def rule_subject(rule: Rule, plan: Plan, siblings: Sequence[Rule]) -> Subject:
    around = surroundings().get(rule.name) if rule.is_built_in else None
    return Subject(rule.name, (around or rule).pattern, rule.origin, plan, rule, siblings, around)


def gradient_subject(op_name: str, gradient: Gradient, plan: Plan) -> Subject:
    return Subject(rule_name(op_name), OpPattern((op_name,)), gradient.origin, plan, gradient)
