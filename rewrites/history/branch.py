"""One line of history: its stages, the steps that they have given so far, and how it ended."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, field

from irstep.ir.cost.models import Cost
from irstep.ir.edits import undo
from irstep.ir.module import Module
from irstep.rewrites.rules.stopping import Stopped

from .control import Choice, Control, Overrides
from .step import Reason, Stage, Step, Steps, Stop


@dataclass(eq=False)
class Branch:
    """A branch shares its first `choices[-1].at` steps with `parent`.

    `totals` holds the module's cost before any step and after each, once `Timeline.total` has
    been asked. `stage_starts` holds the number of steps before each stage that has begun, and
    `endings` how the finished ones ended.
    """

    stages: list[Stage]
    parent: Branch | None = None
    choices: tuple[Choice, ...] = ()
    overrides: Overrides = field(default_factory=Overrides)
    steps: list[Step] = field(default_factory=list)
    totals: list[Cost] = field(default_factory=list)
    stage_starts: list[int] = field(default_factory=list)
    endings: list[Stop] = field(default_factory=list)
    running: Steps | None = None
    stop: Stop | None = None
    is_broken: bool = False
    """Whether a stage raised an error, after which no other may run."""
    saved: list[Steps] = field(default_factory=list)
    """The steps of the next stages as a file has them, which are read as they are taken."""
    saved_steps: int = 0

    @property
    def name(self) -> str:
        return str(self.choices[-1]) if self.choices else "as given"

    def stage_of(self, number: int) -> int:
        """The index of the stage that gave step `number`."""
        return bisect_left(self.stage_starts, number) - 1

    def stage_ranges(self) -> list[range]:
        """The numbers of each stage's steps so far."""
        ends = [*self.stage_starts, *[len(self.steps)] * (len(self.stages) + 1)]
        return [range(ends[i] + 1, ends[i + 1] + 1) for i in range(len(self.stages))]

    def compute(self, module: Module, max_steps: int) -> Step | None:
        """Make the next step, on `module` as the last one left it."""
        while self.stop is None:
            if self.running is None:
                if len(self.stage_starts) == len(self.stages):
                    self.stop = self.overall_ending()
                    break
                stage = self.stages[len(self.stage_starts)]
                self.stage_starts.append(len(self.steps))
                control = Control(overrides=self.overrides)
                if self.saved:
                    self.running = self.saved.pop(0)
                else:
                    self.running = (
                        stage.resume(module, control) if stage.resume else stage.run(module)
                    )
            try:
                step = next(self.running)
            except StopIteration as ended:
                self.running = None
                self.endings.append(ended.value or Stop(Reason.FIXPOINT))
                if self.endings[-1].reason in (Reason.CYCLE, Reason.LIMIT):
                    self.stop = self.endings[-1]
                continue
            except Exception:
                # Asked again, the dead generator would seem to have finished.
                started, self.running = self.stages[: len(self.stage_starts)], None
                name = started[-1].name if started else "the run"
                self.stop = Stop(Reason.INCOMPLETE, (f"{name} broke off with an error",))
                self.is_broken = True
                raise
            if isinstance(step, Stopped):
                raise step
            if len(self.steps) < max(max_steps, self.saved_steps):
                return step
            # Only a step past the limit shows that the run would not have ended at it.
            if step.fault is None:
                undo(step.change.edits)
            detail = f"stopped at the limit of {max_steps:,} steps; --max-steps raises it"
            self.stop = Stop(Reason.LIMIT, (detail,))
        return None

    def overall_ending(self) -> Stop:
        reasons = [ending.reason for ending in self.endings] or [Reason.FIXPOINT]
        reason = Reason.INCOMPLETE if Reason.INCOMPLETE in reasons else reasons[-1]
        return Stop(reason, tuple(line for ending in self.endings for line in ending.details))
