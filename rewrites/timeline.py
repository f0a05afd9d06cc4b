"""A run's steps, and the module at any point among them. Going back undoes edits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

from ..ir.analysis.cost import Cost, Ledger
from ..ir.core import Op
from ..ir.edits import redo, undo
from ..ir.module import Module
from .step import Reason, Stage, Step, Steps, Stop

DEFAULT_MAX_STEPS = 100_000


class Timeline:
    """Steps are numbered from 1 and computed on demand; `position` 0 is the input.

    `stop` is None until the run's end has been reached.
    """

    def __init__(
        self, module: Module, stages: Iterable[Stage] = (), max_steps: int = DEFAULT_MAX_STEPS
    ) -> None:
        self.module = module
        self.stages = list(stages)
        self.max_steps = max_steps
        self.steps: list[Step] = []
        self.position = 0
        self.stop: Stop | None = None if self.stages else Stop(Reason.FIXPOINT)
        self._stage_starts: list[int] = []
        self._running: Steps | None = None
        self._shortfalls: list[str] = []
        self._totals: list[Cost] = []
        self._makers: dict[Op, int] = {}

    @cached_property
    def _ledger(self) -> Ledger:
        ledger = Ledger(self.module)
        self._totals.append(ledger.total)
        return ledger

    @property
    def current(self) -> Step | None:
        """The step that led to the present state."""
        return self.steps[self.position - 1] if self.position else None

    def total(self, number: int) -> Cost:
        """The module's cost after step `number`."""
        return self._totals[number] if self._totals else self._ledger.total

    def op_costs(self) -> dict[Op, Cost]:
        """The cost of each op, in the present state."""
        return self._ledger.costs

    def made_by(self, op: Op) -> int:
        """The number of the step that made `op`; 0 if it was in the input."""
        return self._makers.get(op, 0)

    def stage_ranges(self) -> list[range]:
        """The numbers of each stage's steps so far."""
        ends = [*self._stage_starts, *[len(self.steps)] * (len(self.stages) + 1)]
        return [range(ends[i] + 1, ends[i + 1] + 1) for i in range(len(self.stages))]

    def forward(self) -> Step | None:
        """Take the next step; None at the end of the run."""
        ledger = self._ledger
        if self.position < len(self.steps):
            step = self.steps[self.position]
            if step.fault is None:
                redo(step.change.edits)
                ledger.update(step.change)
        else:
            computed = self._compute()
            if computed is None:
                return None
            step = computed
            self.steps.append(step)
            if step.fault is None:
                ledger.update(step.change)
                self._makers.update(dict.fromkeys(step.change.added, len(self.steps)))
            self._totals.append(ledger.total)
        self.position += 1
        return step

    def back(self) -> Step | None:
        """Undo the last step taken; None at the start."""
        step = self.current
        if step is not None:
            if step.fault is None:
                undo(step.change.edits)
                self._ledger.update(step.change)
            self.position -= 1
        return step

    def seek(self, number: int) -> bool:
        """Go to the state after step `number`; False if the run ends before it."""
        while self.position > max(number, 0):
            self.back()
        while self.position < number and self.forward() is not None:
            pass
        return self.position == number

    def run(self) -> Stop:
        """Go to the end."""
        while self.forward() is not None:
            pass
        assert self.stop is not None
        return self.stop

    def add_stage(self, stage: Stage) -> None:
        """Have `stage` run after the others. A run that met a cycle or its limit stays ended."""
        self.stages.append(stage)
        if self.stop is not None and self.stop.reason in (Reason.FIXPOINT, Reason.INCOMPLETE):
            self.stop = None

    @contextmanager
    def before(self) -> Iterator[None]:
        """Look at the module as it was before the current step."""
        step = self.current
        edits = step.change.edits if step and step.fault is None else ()
        undo(edits)
        try:
            yield
        finally:
            redo(edits)

    @contextmanager
    def after(self) -> Iterator[None]:
        """Look at the module as the current step made it, even if that was rolled back."""
        step = self.current
        edits = step.change.edits if step and step.fault is not None else ()
        redo(edits)
        try:
            yield
        finally:
            undo(edits)

    def _compute(self) -> Step | None:
        while self.stop is None:
            if self._running is None:
                if len(self._stage_starts) == len(self.stages):
                    reason = Reason.INCOMPLETE if self._shortfalls else Reason.FIXPOINT
                    self.stop = Stop(reason, tuple(self._shortfalls))
                    break
                stage = self.stages[len(self._stage_starts)]
                self._stage_starts.append(len(self.steps))
                self._running = stage.run(self.module)
            try:
                step = next(self._running)
            except StopIteration as ended:
                self._running = None
                self._end_stage(ended.value or Stop(Reason.FIXPOINT))
                continue
            if len(self.steps) < self.max_steps:
                return step
            # Only a step past the limit shows that the run would not have ended at it.
            if step.fault is None:
                undo(step.change.edits)
            detail = f"stopped at the limit of {self.max_steps:,} steps; --max-steps raises it"
            self.stop = Stop(Reason.LIMIT, (detail,))
        return None

    def _end_stage(self, stop: Stop) -> None:
        if stop.reason is Reason.INCOMPLETE:
            self._shortfalls += stop.details
        elif stop.reason is not Reason.FIXPOINT:
            self.stop = stop
