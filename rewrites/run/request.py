"""A request: all that a command line asks for. It opens into runs, and reads back as a command."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from irstep.ir.cost.models import leading_model
from irstep.ir.eval.inputs import Inputs, load_npz
from irstep.ir.module import Module
from irstep.rewrites.check.checker import Checker
from irstep.rewrites.check.quantized.rounding import is_quantized
from irstep.rewrites.check.settings import Settings
from irstep.rewrites.debug.breakpoints import Breakpoint
from irstep.rewrites.driver.tidying import driving_of
from irstep.rewrites.history.branch import Branch
from irstep.rewrites.history.timeline import Timeline
from irstep.rewrites.planning.plan import Plan
from irstep.rewrites.planning.rule_sets import load_rules
from irstep.rewrites.readers.part import Part
from irstep.rewrites.saved.run import SavedRun, Setting, save_run, setting_json

from .document import Document, open_document
from .flags import flag_words

if TYPE_CHECKING:
    from irstep.rewrites.record.recording import Compilation

_NEUTRAL_DIALECTS = ("builtin", "func", "arith", "grad")


@dataclass(frozen=True)
class Request:
    input: str
    after: str | None = None
    part: int | None = None
    plan: Plan = field(default_factory=Plan)
    breakpoints: tuple[Breakpoint, ...] = ()
    seed: int = 0
    strict: bool = False
    tolerance: float | None = None
    python: str | None = None
    opt: str | None = None

    @property
    def inputs_file(self) -> str | None:
        return self.plan.options.inputs

    @cached_property
    def inputs(self) -> Inputs | None:
        return None if self.inputs_file is None else load_npz(self.inputs_file)

    def start(self, document: Document, number: int, module: Module | None = None) -> Run:
        """The run of one part of `document`, at step 0."""
        part = document.parts[number - 1]
        if part.saved is not None and self.after is None:
            return self._reopen(part, part.saved)
        module = module or part.load()
        request = replace(self, part=number if len(document.parts) > 1 else None)
        if part.compiled is not None and self.after is None:
            return request._play(part, part.compiled, module)
        after = None
        if self.after is not None:
            from irstep.rewrites.replay.dumps.aliases import comparable

            other = open_document(self.after, self.python, self.opt)
            after = other.choose(number if len(other.parts) > 1 else None, None)[1]
            module, after = comparable(module, after)
        timeline = self.plan.timeline(module)
        rules = [rule for stage in timeline.stages for rule in stage.rules]
        if after is not None:
            from irstep.rewrites.replay.opening import pair_stage

            timeline.stages.insert(0, pair_stage(after, other.name, rules))
        elif part.recorded is not None:
            timeline.stages[:0] = part.recorded(rules)
        for point in self.breakpoints:
            point.check_against(timeline)
        return Run(request, part, timeline, after=after)

    def _play(self, part: Part, compiled: Compilation, module: Module) -> Run:
        """A `.td` file explains the compiler's own patterns, and is not run again after them."""
        from irstep.rewrites.record.sources import Sources

        plan, saved = self.plan, compiled.recording.setting
        read = [spec for spec in plan.rules if all(map(_is_td, spec.split(",")))]
        rules = [rule for spec in read for rule in load_rules(spec, plan.options)]
        others = tuple(spec for spec in plan.rules if spec not in read)
        timeline = replace(plan, rules=others).timeline(module)
        timeline.stages[:0] = compiled.play(Sources(rules, plan.options.include_dirs)).stages()
        for point in self.breakpoints:
            point.check_against(timeline)
        place = (timeline.branch, compiled.place) if compiled.place else None
        return Run(self._with_saved(saved), part, timeline, place)

    def _reopen(self, part: Part, saved: SavedRun) -> Run:
        """What the plan asks for runs after the end of the branch that was current."""
        plan = self.plan
        runs_more = plan.rules or plan.grad or plan.lower or plan.before_grad
        timeline, place = saved.restore(lazily=not runs_more)
        timeline.max_steps = self.plan.max_steps
        further = self.plan.timeline(timeline.module).stages
        if further:
            del timeline.stages[len(timeline.branch.stage_starts) :]
        for stage in further:
            timeline.add_stage(stage)
        if further and timeline.stop is not None:
            note = (
                f"nothing is run after the saved steps: they end in a {timeline.stop.reason.value}"
            )
            part = replace(part, notes=(*part.notes, note))
        for point in self.breakpoints:
            if point not in saved.setting.breakpoints:
                point.check_against(timeline)
        return Run(replace(self._with_saved(saved.setting), part=None), part, timeline, place)

    def _with_saved(self, saved: Setting) -> Request:
        """A file's breakpoints come first, and its seed holds unless another is given."""
        points = tuple(dict.fromkeys((*saved.breakpoints, *self.breakpoints)))
        return replace(self, breakpoints=points, seed=self.seed or saved.seed)

    def command_line(self, command: str = "") -> str:
        """The command that asks for this again."""
        words = ["irstep", *command.split(), self.input, *filter(None, [self.after])]
        return shlex.join([*words, *flag_words(self, Request(self.input))])


@dataclass(eq=False)
class Run:
    request: Request
    part: Part
    timeline: Timeline
    place: tuple[Branch, int] | None = None
    """Where a saved run was left."""
    after: Module | None = None
    """The second file of a pair, to which the first stage leads."""

    def __post_init__(self) -> None:
        if self.timeline.module.source is None:
            self.timeline.name = self.request.input

    @cached_property
    def is_lossy_pair(self) -> bool:
        """Whether the second file has quantized tensors, or narrow floats as weights."""
        return self.after is not None and is_quantized(list(self.after.walk()))

    @cached_property
    def model(self) -> str:
        """The cost model that suits the input."""
        return leading_model(self.timeline.module.walk())

    @cached_property
    def setting(self) -> Setting:
        """What the run was asked with, now and when it was saved."""
        request, plan, part, saved = self.request, self.request.plan, self.part, self.part.saved
        asked = part.compiled.recording.setting if part.compiled else Setting()
        earlier = (
            saved.setting
            if saved
            else replace(asked, notes=part.notes, failed=part.failed, cut_off=part.cut_off)
        )
        gradients = plan.gradients.items() if plan.grad else ()
        marked = (name for name, rule in gradients if rule.straight_through)
        driving = driving_of(rule for stage in self.timeline.stages for rule in stage.rules)
        visited = ["the .td rules visited ops bottom-up"] if driving and driving.bottom_up else []
        return Setting(
            request.breakpoints,
            plan.function or earlier.function,
            plan.grad or earlier.grad,
            tuple({*earlier.straight_through, *marked}),
            request.seed,
            tuple(dict.fromkeys((*earlier.notes, *visited))),
            earlier.inputs if request.inputs is None else request.inputs,
            earlier.tolerance if request.tolerance is None else request.tolerance,
            earlier.failed,
            earlier.cut_off,
        )

    @property
    def is_as_recorded(self) -> bool:
        """Whether all steps are those of one recording, which is then saved as it is."""
        timeline = self.timeline
        return len(timeline.branches) == 1 and all(stage.source for stage in timeline.stages)

    def save(self, path: Path, breakpoints: Iterable[Breakpoint] | None = None) -> None:
        """Save at the timeline's present position; by default with the request's breakpoints."""
        points = self.request.breakpoints if breakpoints is None else tuple(breakpoints)
        timeline, compiled = self.timeline, self.part.compiled
        setting = replace(self.setting, breakpoints=points)
        if compiled and self.is_as_recorded:
            place = [compiled.number, timeline.position]
            compiled.recording.save(Path(path), {"setting": setting_json(setting), "place": place})
        else:
            save_run(Path(path), timeline, setting)

    @property
    def present_model(self) -> str:
        """The cost model that suits the ops of the current step, which may be of a new dialect."""
        step = self.timeline.current
        groups = (step.change.added, step.matched, step.change.modified) if step else ()
        for ops in groups:
            if telling := [op for op in ops[:64] if op.dialect not in _NEUTRAL_DIALECTS]:
                return leading_model(telling)
        return self.model

    def checker(self, settings: Settings | None = None) -> Checker:
        """To be made at step 0."""
        setting, module = self.setting, self.timeline.module
        settings = replace(
            settings or Settings(),
            seed=setting.seed,
            inputs=setting.inputs,
            tolerance=setting.tolerance,
        )
        function = None if settings.inputs is None else module.function(self.setting.function)
        return Checker(self.timeline, settings, function, None, self.setting.straight_through)


def _is_td(name: str) -> bool:
    return name.strip().lower().endswith(".td")
