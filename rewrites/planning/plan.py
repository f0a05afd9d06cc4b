"""A plan: the flags that say what to run, and the timeline that they give for a module."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

from irstep.ir.errors import IrstepError, suggestion
from irstep.ir.module import Module
from irstep.rewrites.driver.stage import rule_stage
from irstep.rewrites.driver.tidying import TIDYING, driving_of
from irstep.rewrites.gradients.gradient import Gradient
from irstep.rewrites.gradients.loading import load_gradients
from irstep.rewrites.gradients.lowering import lowering_rules
from irstep.rewrites.gradients.stage import check_request, gradient_stage
from irstep.rewrites.history.step import Stage
from irstep.rewrites.history.timeline import DEFAULT_MAX_STEPS, Timeline
from irstep.rewrites.rules.options import RuleOptions

from .leftovers import naming_leftovers
from .rule_sets import PIPELINES, load_rules


@dataclass(frozen=True)
class Plan:
    """`function` is the one to differentiate if `grad` is set, and otherwise the only one that
    the rules run on."""

    rules: tuple[str, ...] = ()
    function: str | None = None
    disabled: tuple[str, ...] = ()
    max_steps: int = DEFAULT_MAX_STEPS
    grad: bool = False
    before_grad: tuple[str, ...] = ()
    wrt: str | None = None
    gradient_files: tuple[str, ...] = ()
    lower: bool = False
    options: RuleOptions = field(default_factory=RuleOptions)

    @cached_property
    def gradients(self) -> dict[str, Gradient]:
        return load_gradients(self.gradient_files)

    def timeline(self, module: Module) -> Timeline:
        """Raises IrstepError for anything in the plan that does not fit `module`."""
        if self.function is not None:
            module.function(self.function)
        stages, names = [], set[str]()
        for spec in self.before_grad:
            stages += self.stages(spec, names)
        if self.grad:
            check_request(module.function(self.function), self.wrt)
            stages.append(gradient_stage(self.function, self.wrt, self.gradients, self.disabled))
            names.update(rule.name for rule in lowering_rules(self.gradients))
        for spec in ("lower-gradients", *self.rules) if self.lower else self.rules:
            stages += self.stages(spec, names)
        for name in self.disabled:
            if name not in names:
                raise IrstepError(f"--disable {name}: no such rule is run{suggestion(name, names)}")
        return Timeline(module, stages, self.max_steps)

    def stages(self, spec: str, names: set[str] | None = None) -> list[Stage]:
        """The stages of one `--rules`. `names` learns the names of its rules."""
        function = None if self.grad else self.function
        if spec in PIPELINES:
            *first, last = (stage for part in PIPELINES[spec] for stage in self.stages(part, names))
            return [*first, naming_leftovers(last, spec, function)]
        rules = load_rules(spec, replace(self.options, disabled=self.disabled))
        if names is not None:
            names.update([rule.name for rule in rules], TIDYING if driving_of(rules) else ())
        enabled = [rule for rule in rules if rule.name not in self.disabled]
        stage = rule_stage(spec, enabled, function)
        for name in map(str.strip, spec.split(",")):
            if name in PIPELINES:
                stage = naming_leftovers(stage, name, function)
        return [stage]
