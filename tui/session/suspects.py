"""The rule behind the current step, as an audit takes it, and whether the step was lucky."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from irstep.ir.errors import IrstepError
from irstep.rewrites.audit.instance import Instance, instance_of, luck_in
from irstep.rewrites.audit.subjects import Subject, gradient_subject, rule_subject
from irstep.rewrites.check.settings import Settings
from irstep.rewrites.gradients.placeholder import PLACEHOLDER
from irstep.rewrites.history.step import Cause
from irstep.rewrites.planning.plan import Plan
from irstep.rewrites.planning.rule_sets import load_rules, pack_names
from irstep.rewrites.record.inside.names import plain_name

from .apart import apart
from .rows import Job
from .state import Session


def step_subject(session: Session) -> Callable[[], Subject]:
    """What this gives may have to load rules, and any thread may call it."""
    timeline, plan = session.timeline, session.run.request.plan
    if (step := timeline.current) is None:
        raise IrstepError("the input has no rule to audit: n takes a step, and r runs rules")
    cause, stage = step.cause, timeline.stages[timeline.branch.stage_of(timeline.position)]
    if cause.origin is None:
        maker = "a compiler's pass" if step.share else "irstep itself"
        advice = "; --rules FILE.td names the rules behind it" if step.share else ""
        raise IrstepError(f"no rule to audit: this step is the work of {maker}{advice}")
    options = replace(plan.options, inputs=None)
    if step.matched and step.matched[0].name == PLACEHOLDER:
        name = str(step.matched[0].attr("op"))
        if (gradient := plan.gradients.get(name)) is None or gradient.origin != cause.origin:
            raise IrstepError(f"no rule to audit: {cause.rule} is not a loaded gradient rule")
        alone = Plan(grad=True, gradient_files=plan.gradient_files, options=options)
        return partial(gradient_subject, name, gradient, alone)
    if own := next((r for r in stage.rules if stage.resume and r.name == cause.rule), None):
        return partial(rule_subject, own, Plan((stage.name,), options=options), stage.rules)
    # A saved run names its stages, but a file that it names is not run unasked.
    specs = (*plan.rules, *filter(pack_names().__contains__, [stage.name]))
    return partial(_loaded, cause, [Plan((spec,), options=options) for spec in specs])


def _loaded(cause: Cause, plans: list[Plan]) -> Subject:
    """For a step that was read and not made. The rules that one loop defines share their line."""
    for plan in plans:
        rules = load_rules(plan.rules[0], plan.options)
        for rule in rules:
            is_named = cause.rule in (rule.name, plain_name(rule.name))
            if is_named or f"the rule {rule.name} does" in cause.formula:
                return rule_subject(rule, plan, rules)
    raise IrstepError(
        f"no rule to audit: {cause.rule} is not loaded; --rules takes a .td or .py file that has it"
    )


def own_instance(session: Session) -> Instance | None:
    """Of a step that a rule has made in this run, and that is not a gradient's."""
    step = session.timeline.current
    if step is None or step.cursor is None or step.cause.origin is None:
        return None
    return None if step.matched[0].name == PLACEHOLDER else instance_of(session.timeline)


def try_other_constants(session: Session) -> Job:
    findings = session.findings
    findings.is_varied = True
    yield None
    if (instance := own_instance(session)) is not None:
        subject, seed = step_subject(session)(), session.run.setting.seed
        findings.luck = yield from apart(
            lambda pause: luck_in(instance, subject, Settings(seed, pause=pause)),
            session.verdicts.may_run,
        )
