"""A session: the open run, and all that the user has set."""

from __future__ import annotations

import gc
from collections.abc import Callable, Generator, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from irstep.ir.core import Op
from irstep.ir.cost.models import CostChange
from irstep.ir.errors import IrstepError
from irstep.ir.eval.trace import Trace
from irstep.rewrites.check.ends import end_to_end
from irstep.rewrites.check.settings import Settings
from irstep.rewrites.check.verdict import Outcome
from irstep.rewrites.debug.breakpoints import Breakpoint
from irstep.rewrites.debug.why import Attempt
from irstep.rewrites.history.control import Choice
from irstep.rewrites.history.step import Step
from irstep.rewrites.history.step_diff import DiffRow
from irstep.rewrites.history.timeline import Timeline
from irstep.rewrites.run.document import Document
from irstep.rewrites.run.request import Run
from irstep.tui.draw.layout.worker import LayoutWorker
from irstep.tui.draw.scene.folding import ERROR, Look

from .areas import Area, Desk, Room
from .dialogs import Dialog
from .graph import Graph
from .rows import Job, Progress
from .snapshot import Errand, Notice
from .survey import Survey, Tally
from .verdicts import Verdicts

if TYPE_CHECKING:
    from irstep.rewrites.audit.instance import Luck
    from irstep.rewrites.damage.pair import PairDamage

T = TypeVar("T")


@dataclass
class Listing:
    """How the steps are listed. `filtered` holds, for each stage, how many steps the filter has
    seen, and those that it let through."""

    by_rule: bool = False
    unchanged: bool = False
    """Whether the passes that changed nothing are listed."""
    wanted: str = ""
    filtered: dict[Hashable, tuple[int, list[int]]] = field(default_factory=dict)


@dataclass
class Findings:
    """What was worked out for the present state. It is dropped when the state changes."""

    matches: dict[str, int] | None = None
    trace: Trace | None = None
    search: list[Op] | None = None
    found_at: int | None = None
    why: tuple[str, list[tuple[Attempt, str]]] | None = None
    comparison: tuple[str, list[str], list[DiffRow]] | None = None
    memo: dict[Hashable, object] = field(default_factory=dict)
    is_varied: bool = False
    """Whether the step has been tried with other constants, which may have shown its `luck`."""
    luck: Luck | None = None


@dataclass(frozen=True)
class Left:
    """The run that was left for a counterexample. `unsaved` counts its branches that are."""

    document: Document
    run: Run
    position: int
    look: Look
    breakpoints: list[Breakpoint]
    watched: dict[str, int]
    saved_forks: set[tuple[Choice, ...]]
    unsaved: int


class Session:
    def __init__(
        self,
        document: Document,
        run: Run,
        layouts: LayoutWorker,
        verdicts: Verdicts,
        survey: Survey,
        errand: Callable[[Errand, str], None],
    ) -> None:
        self.document = document
        self.layouts = layouts
        self.verdicts, self.survey = verdicts, survey
        self.errand = errand
        self.screen, self.listing = Desk(), Listing()
        self.dialog: Dialog | None = None
        self.notice: Notice | None = None
        self.problem: str | None = None
        """An error in a rule file, which stays until the file loads again."""
        self.query = ""
        self.watched: dict[str, int] = {}
        """The rule files, and when each was last changed."""
        self.breakpoints: list[Breakpoint] = list(run.request.breakpoints)
        self.flags: Mapping[str, object] = {}
        """The command line, which names the files that must not be written over."""
        self.writing: Path | None = None
        self.left: Left | None = None
        self.adopt(run, Look())
        self.saved_forks = self.forks()

    def adopt(self, run: Run, look: Look) -> None:
        """Make `run`, which is at step 0, the open one."""
        module = run.timeline.module
        try:
            plan = run.request.plan
            function = module.function(None if plan.before_grad else plan.function)
        except IrstepError:
            function = next(iter(module.entry_points), module.op)
        checker = run.checker(Settings(pause=self.verdicts.may_run.wait))
        self.run, self.checker = run, checker
        self.damage: PairDamage | None = None
        self.screen.is_pair = run.after is not None
        look = replace(look, errors={}, heat=None if look.heat == ERROR else look.heat)
        self.graph = Graph(run.timeline, function, self.layouts.layout, look)
        self.differentiable: dict[Op, bool] = {}
        """Whether each function that was shown has a gradient, as it was when last asked."""
        self.findings = Findings()
        self.fit(self.screen.room)
        self.listing.filtered.clear()
        self.verdicts.forget()
        self.survey.close()
        self.needs_survey = run.request.after is None and (
            any(stage.resume is None for stage in run.timeline.stages)
            and (Path(run.request.input).is_file() or Path(run.request.input).is_dir())
        )
        # The module lives long, and the collector's passes over it would stall the keys.
        gc.freeze()

    @property
    def timeline(self) -> Timeline:
        return self.run.timeline

    @property
    def outcome(self) -> Outcome | None:
        """The verdict on the current step or the shown pass, once it is known."""
        step, span = self.timeline.current, self.graph.span
        if span is not None:
            return self.verdicts.worst(self.timeline.steps, span.numbers)
        return self.verdicts.of(step) if step else None

    @property
    def cost_change(self) -> CostChange:
        """Of the current step or the shown pass."""
        timeline, span = self.timeline, self.graph.span
        change = timeline.cost_change(timeline.position)
        return change._replace(old=timeline.total(span.numbers.start - 1)) if span else change

    def tally(self, index: int) -> Tally | None:
        """What the survey found for a stage of the run as given."""
        return None if self.timeline.branch.choices else self.survey.tallies.get(index)

    def steps_in(self, index: int, numbers: range) -> int | None:
        """How many steps a stage has in all, if that is known. `numbers` are those so far."""
        if index < len(self.timeline.branch.endings):
            return len(numbers)
        tally = self.tally(index)
        return tally and tally.steps

    @property
    def is_all_taken(self) -> bool:
        """Whether every step of the run is known to have been computed."""
        ranges = enumerate(self.timeline.stage_ranges())
        return bool(self.timeline.stop) or all(self.steps_in(i, n) == len(n) for i, n in ranges)

    @property
    def replayed_steps(self) -> int | None:
        """How many steps the compiler's passes have, once all of those have been taken."""
        timeline, count = self.timeline, 0
        if timeline.branch.choices or not (timeline.steps and timeline.steps[0].share):
            return None
        for index, numbers in enumerate(timeline.stage_ranges()):
            if timeline.stages[index].resume is None:
                if self.steps_in(index, numbers) != len(numbers):
                    return None
                count += len(numbers)
        return count

    def compare_ends(self) -> None:
        """Once a replay has been stepped to its end."""
        if not self.verdicts.knows_ends and (count := self.replayed_steps):
            self.check_step()
            steps, checker = self.timeline.steps[:count], self.checker
            if not all(map(self.verdicts.knows, steps)):
                return
            compare = partial(end_to_end, steps, checker.settings, checker.entry)
            self.verdicts.submit_ends(steps, compare)

    @property
    def has_finding(self) -> bool:
        tallies = list(self.survey.tallies.values())
        return bool(self.verdicts.findings) or any(
            t.worst and t.worst.is_finding() for t in tallies
        )

    @property
    def shows_witness(self) -> bool:
        """Whether `outcome` is a finding with a witness."""
        outcome = self.outcome
        return outcome is not None and outcome.witness is not None and outcome.verdict.is_finding()

    def areas(self) -> list[Area]:
        """Those that show. One that has nothing to say gives its room away."""
        silent = set(self.screen.hidden)
        if self.timeline.current is None:
            silent.add(Area.CHECK)
        if not self.shows_witness:
            silent.add(Area.WITNESS)
        return [area for area in self.screen.tabs if area not in silent]

    def fit(self, room: Room) -> None:
        """Take the screen's sizes, and move the focus off an area that has gone."""
        screen = self.screen
        screen.room, self.graph.size = room, room.areas.get(Area.GRAPH, self.graph.size)
        if screen.focus is not Area.GRAPH and screen.focus not in self.areas():
            screen.focus, screen.maximised = Area.GRAPH, False

    def forks(self) -> set[tuple[Choice, ...]]:
        """The choices of each what-if branch."""
        return {branch.choices for branch in self.timeline.branches if branch.choices}

    def say(self, text: str, ink: str = "notice") -> None:
        self.notice = Notice(text, ink)

    def remembered(self, key: Hashable, work: Callable[[], T]) -> T:
        """The result of `work`, which is done once for each state."""
        if key not in self.findings.memo:
            self.findings.memo[key] = work()
        return cast(T, self.findings.memo[key])

    def moved(self) -> None:
        """To be called whenever the timeline's position or branch has changed."""
        self.findings = Findings()
        self.graph.follow_step()
        if (step := self.timeline.current) is not None:
            if not self.screen.has_stepped:
                self.screen.has_stepped = True
                gc.freeze()
                self.screen.show("diff")
            self.verdicts.prefer(step)

    def forward(self) -> Step | None:
        self._check_in_passing()
        step = self.timeline.forward()
        if step is not None:
            self.moved()
        return step

    def progress(self) -> str:
        """Of a run towards its end."""
        timeline, words = self.timeline, f"step {self.timeline.position:,}"
        if timeline.stop and timeline.steps:
            return Progress(words, timeline.position / len(timeline.steps))
        stages = len(timeline.stages)
        done = timeline.branch.stage_of(timeline.position)
        return Progress(words, max(done, 0) / stages) if stages > 1 else words

    def back(self) -> Step | None:
        self._check_in_passing()
        step = self.timeline.back()
        if step is not None:
            self.moved()
        return step

    def travel(self, number: int) -> Job:
        """Go to step `number`, or as near as the run has."""
        start = self.timeline.position
        if number == start and self.graph.span is not None:
            self.moved()
        while self.timeline.position != number:
            if not (self.forward() if self.timeline.position < number else self.back()):
                return
            here = self.timeline.position
            yield Progress(f"step {here:,}", (here - start) / (number - start))

    def check_step(self) -> None:
        """Cut the current step out for the checker. That waits until the step has been shown."""
        step = self.timeline.current
        if step is not None and not self.verdicts.knows(step):
            self.verdicts.submit(step, self.checker.prepare())

    def _check_in_passing(self) -> None:
        """A long run passes steps far faster than they can be checked."""
        if not self.verdicts.is_far_behind:
            self.check_step()

    def awaited_outcome(self) -> Generator[str, None, Outcome | None]:
        """The verdict on the current step."""
        self.check_step()
        step = self.timeline.current
        while step is not None and self.verdicts.wait_for(step, 0.01) is None:
            yield f"checking step {self.timeline.position:,}"
        return self.verdicts.of(step) if step else None
