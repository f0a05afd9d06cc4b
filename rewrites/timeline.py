"""A run's steps, and the module at any point among them. Going back undoes edits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

from ..ir.analysis.cost import Cost, Ledger
from ..ir.core import Op
from ..ir.edits import redo, undo
from ..ir.module import Module
from .branch import Branch
from .step import Reason, Stage, Step, Stop

DEFAULT_MAX_STEPS = 100_000


class Timeline:
    """Steps are numbered from 1 and computed on demand; `position` 0 is the input."""

    def __init__(
        self, module: Module, stages: Iterable[Stage] = (), max_steps: int = DEFAULT_MAX_STEPS
    ) -> None:
        self.module = module
        self.max_steps = max_steps
        self.position = 0
        self.branch = Branch(list(stages))
        self.branches = [self.branch]
        self._makers: dict[Op, int] = {}

    @property
    def steps(self) -> list[Step]:
        """Those of the present branch that have been computed."""
        return self.branch.steps

    @property
    def stages(self) -> list[Stage]:
        return self.branch.stages

    @property
    def stop(self) -> Stop | None:
        """Why the run ended; None until its end has been reached."""
        return self.branch.stop

    @cached_property
    def _ledger(self) -> Ledger:
        ledger = Ledger(self.module)
        self.branch.totals[:1] = [ledger.total]
        return ledger

    @property
    def current(self) -> Step | None:
        """The step that led to the present state."""
        return self.steps[self.position - 1] if self.position else None

    def total(self, number: int) -> Cost:
        """The module's cost after step `number`."""
        return self.branch.totals[number] if self.branch.totals else self._ledger.total

    def op_costs(self) -> dict[Op, Cost]:
        """The cost of each op, in the present state."""
        return self._ledger.costs

    def made_by(self, op: Op) -> int:
        """The number of the step that made `op`; 0 if it was in the input."""
        return self._makers.get(op, 0)

    def erased_by(self, op: Op) -> int | None:
        """The number of the step that erased `op`, among those computed."""
        steps = enumerate(self.steps, 1)
        return next((n for n, step in steps if not step.fault and op in step.change.removed), None)

    def stage_ranges(self) -> list[range]:
        return self.branch.stage_ranges()

    def forward(self) -> Step | None:
        """Take the next step; None at the end of the run."""
        ledger = self._ledger
        if self.position < len(self.steps):
            step = self.steps[self.position]
            if step.fault is None:
                redo(step.change.edits)
                ledger.update(step.change)
        else:
            computed = self.branch.compute(self.module, self.max_steps)
            if computed is None:
                return None
            step = computed
            self.steps.append(step)
            if step.fault is None:
                ledger.update(step.change)
                self._makers.update(dict.fromkeys(step.change.added, len(self.steps)))
            self.branch.totals.append(ledger.total)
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
        if self.stop is not None and self.stop.reason not in (Reason.CYCLE, Reason.LIMIT):
            self.branch.stop = None

    def switch(self, branch: Branch, number: int) -> None:
        """Go to step `number` of another branch, by way of the last step that both have."""
        shared = min(self.position, len(branch.steps))
        while shared and self.steps[shared - 1] is not branch.steps[shared - 1]:
            shared -= 1
        self.seek(shared)
        self.branch = branch
        if branch not in self.branches:
            self.branches.append(branch)
        self.seek(number)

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
