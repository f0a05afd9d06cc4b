"""A run's steps, and the module at any point among them. Going back undoes edits."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from irstep.ir.collector import collector_paused
from irstep.ir.core import Op
from irstep.ir.cost.ledger import Ledger
from irstep.ir.cost.models import Cost, CostChange
from irstep.ir.edits import Edit, redo, undo
from irstep.ir.module import Module

from .branch import Branch
from .step import Reason, Stage, Step, Stop

DEFAULT_MAX_STEPS = 100_000
_OPS_PER_UPDATE = 30
"""A new ledger takes in about this many ops in the time that an old one follows a step."""


class Timeline:
    """Steps are numbered from 1 and computed on demand; `position` 0 is the input.

    Costs are kept from the first time that one is asked for; a branch's `totals` are empty before.
    """

    def __init__(
        self, module: Module, stages: Iterable[Stage] = (), max_steps: int = DEFAULT_MAX_STEPS
    ) -> None:
        self.module = module
        self.name = module.source.name if module.source else "module"
        """The file that the module came from."""
        self.max_steps = max_steps
        self.position = 0
        self.branch = Branch(list(stages))
        self.branches = [self.branch]
        self._makers: dict[Op, int] = {}
        self._ledger: Ledger | None = None
        self._looks: list[tuple[tuple[Edit, ...], bool]] = []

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

    @property
    def current(self) -> Step | None:
        """The step that led to the present state."""
        return self.steps[self.position - 1] if self.position else None

    def total(self, number: int) -> Cost:
        """The module's cost after step `number`."""
        if not self.branch.totals:
            self._cost_all_steps()
        return self.branch.totals[number]

    def cost_change(self, number: int) -> CostChange:
        """What step `number` does to the module's cost."""
        return CostChange(self.total(max(number - 1, 0)), self.total(number))

    def op_costs(self) -> dict[Op, Cost]:
        """The cost of each op, in the present state."""
        self.total(0)
        return self._present_ledger().op_costs()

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
        steps, totals = self.branch.steps, self.branch.totals
        needs_total = len(totals) == self.position + 1 and (
            self.position < len(steps) or not self.stop
        )
        ledger = self._present_ledger() if needs_total else self._ledger
        if self.position < len(steps):
            step = steps[self.position]
            if step.fault is None:
                redo(step.change.edits)
        else:
            computed = self.branch.compute(self.module, self.max_steps)
            if computed is None:
                return None
            step = computed
            steps.append(step)
            if step.fault is None:
                self._makers.update(dict.fromkeys(step.change.added, len(steps)))
        self.position += 1
        if ledger is not None:
            if step.fault is None:
                ledger.update(step.change)
            if needs_total:
                totals.append(ledger.total)
        return step

    def back(self) -> Step | None:
        """Undo the last step taken; None at the start."""
        step = self.current
        if step is not None:
            if step.fault is None:
                undo(step.change.edits)
                if self._ledger is not None:
                    self._ledger.update(step.change)
            self.position -= 1
        return step

    def seek(self, number: int) -> bool:
        """Go to the state after step `number`; False if the run ends before it."""
        distance = abs(min(max(number, 0), len(self.steps)) - self.position)
        if self._ledger and distance > 1 + len(self._ledger.costs) // _OPS_PER_UPDATE:
            self._ledger = None
        with collector_paused():
            while self.position > max(number, 0):
                self.back()
            while self.position < number and self.forward() is not None:
                pass
        return self.position == number

    def run(self) -> Stop:
        """Go to the end."""
        self.seek(sys.maxsize)
        assert self.stop is not None
        return self.stop

    def add_stage(self, stage: Stage) -> None:
        """Have `stage` run after the others. A run that met a cycle or its limit stays ended."""
        self.stages.append(stage)
        is_final = self.stop is not None and self.stop.reason in (Reason.CYCLE, Reason.LIMIT)
        if not is_final and not self.branch.is_broken:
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
        with self._looking(edits, forward=False):
            yield

    @contextmanager
    def after(self) -> Iterator[None]:
        """Look at the module as the current step made it, even if that was rolled back."""
        step = self.current
        edits = step.change.edits if step and step.fault is not None else ()
        with self._looking(edits, forward=True):
            yield

    @contextmanager
    def _looking(self, edits: tuple[Edit, ...], forward: bool) -> Iterator[None]:
        (redo if forward else undo)(edits)
        self._looks.append((edits, forward))
        try:
            yield
        finally:
            self._looks.pop()
            (undo if forward else redo)(edits)

    @contextmanager
    def _at_position(self) -> Iterator[None]:
        """Leave `before` and `after` for a while: costs are those of the position."""
        looks, self._looks = self._looks, []
        for edits, forward in reversed(looks):
            (undo if forward else redo)(edits)
        try:
            yield
        finally:
            for edits, forward in looks:
                (redo if forward else undo)(edits)
            self._looks = looks

    def _present_ledger(self) -> Ledger:
        if self._ledger is None:
            with self._at_position():
                self._ledger = Ledger(self.module)
        return self._ledger

    def _cost_all_steps(self) -> None:
        here = self.position
        with self._at_position():
            self.seek(0)
            self.branch.totals.append(self._present_ledger().total)
            while self.position < len(self.steps):
                self.forward()
            self.seek(here)
