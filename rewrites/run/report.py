"""Takes runs to their ends, and keeps what each step cost and what the checker made of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from irstep.ir.core import Op
from irstep.ir.cost.models import CostChange
from irstep.ir.eval.inputs import Inputs
from irstep.ir.frozen import frozen
from irstep.ir.verifier import check_types
from irstep.rewrites.check.checker import Checker
from irstep.rewrites.check.conclusion import Conclusion, conclude
from irstep.rewrites.check.verdict import Outcome
from irstep.rewrites.debug.why import Attempt, attempt
from irstep.rewrites.driver.greedy import RuleIndex
from irstep.rewrites.history.step import Reason, Step, Stop

from .request import Run

_BAD_ENDS = (Reason.CYCLE, Reason.LIMIT, Reason.INCOMPLETE)


@frozen
class TakenStep:
    part: int
    number: int
    stage: str
    step: Step
    costs: CostChange
    outcome: Outcome | None
    breaks: tuple[str, ...]
    flaws: tuple[str, ...]
    """For a step that was rolled back, what was already wrong with the ops that it matched."""

    @property
    def function(self) -> str | None:
        return self.step.function.symbol if self.step.function else None


@dataclass
class Report:
    """Of the runs of one request. With `check`, each run has a conclusion."""

    check: bool
    expected: Inputs | None
    runs: list[Run] = field(default_factory=list)
    steps: list[TakenStep] = field(default_factory=list)
    conclusions: list[Conclusion] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)

    def take(self, run: Run, part: int, on_step: Callable[[TakenStep, Run], None]) -> None:
        """Take all steps of `run`. Its conclusion may revise an outcome that `on_step` saw."""
        checker, taken = run.checker() if self.check else None, []
        while (step := run.timeline.forward()) is not None:
            taken.append(_taken(run, part, step, checker))
            on_step(taken[-1], run)
        if checker is not None:
            outcomes = [one.outcome for one in taken if one.outcome]
            conclusion = conclude(checker, outcomes, run.setting.function, self.expected)
            self.conclusions.append(conclusion)
            judged = zip(taken, conclusion.steps, strict=True)
            taken = [replace(one, outcome=outcome) for one, outcome in judged]
        self.steps += taken
        self.runs.append(run)
        self.stops.append(run.timeline.run())

    @property
    def stop(self) -> Stop:
        """The first bad end, or else the last end, with the details of all."""
        stop = next((stop for stop in self.stops if stop.reason in _BAD_ENDS), self.stops[-1])
        return Stop(stop.reason, tuple(line for each in self.stops for line in each.details))

    @property
    def ends_badly(self) -> bool:
        return self.stop.reason in _BAD_ENDS

    @property
    def failed_passes(self) -> list[str]:
        return [name for run in self.runs for name in run.setting.failed]

    @property
    def cut_off(self) -> str | None:
        return next(filter(None, (run.setting.cut_off for run in self.runs)), None)

    def blocked(self) -> list[Attempt]:
        """The matches that only an undecided condition held back."""
        found = []
        for run in self.runs:
            rules = (rule for stage in run.timeline.stages for rule in stage.rules)
            if conditional := list(dict.fromkeys(rule for rule in rules if rule.conditions)):
                index = RuleIndex(conditional)
                tried = (attempt(r, op) for op in ops_in_scope(run) for r in index.likely_at(op))
                held = (one for one in tried if one.blocked)
                found += sorted(held, key=lambda one: one.nearness, reverse=True)
        return found


def ops_in_scope(run: Run) -> list[Op]:
    """Those that the rules are tried on."""
    plan, module = run.request.plan, run.timeline.module
    scope = module.op if plan.grad or plan.function is None else module.function(plan.function)
    return [op for op in scope.walk() if op is not scope]


def _taken(run: Run, part: int, step: Step, checker: Checker | None) -> TakenStep:
    timeline, number = run.timeline, run.timeline.position
    outcome = checker.check() if checker else None
    points = run.request.breakpoints
    hits = tuple(str(point) for point in points if point.is_hit(timeline, run.model, outcome))
    stage = timeline.stages[timeline.branch.stage_of(number)].name
    problems = check_types(step.matched) if step.fault else ()
    found = ((timeline.module.line_of(one.op), one.message) for one in problems)
    flaws = tuple(f"line {line}: {message}" if line else message for line, message in found)
    return TakenStep(part, number, stage, step, timeline.cost_change(number), outcome, hits, flaws)
