"""Checks steps in the background. A check holds its own cut, so it never touches the module."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from itertools import takewhile

from irstep.rewrites.check.checker import Job
from irstep.rewrites.check.ends import EndToEnd
from irstep.rewrites.check.verdict import Outcome, Verdict, worst_of
from irstep.rewrites.history.step import Step
from irstep.tui.crash import explained

_MOST_PENDING = 3_000
_ENDS = 0
"""The key of the comparison of both ends, which no step's id is."""


class Verdicts:
    """`on_done` is called from the checking thread. Checks wait while `may_run` is clear."""

    def __init__(self, on_done: Callable[[], None]) -> None:
        self.may_run = threading.Event()
        self._on_done = on_done
        self._steps: dict[int, Step] = {}
        self._pending: dict[int, Job] = {}
        self._outcomes: dict[int, Outcome] = {}
        self.findings: tuple[Step, ...] = ()
        """The steps that differ or are invalid."""
        self._worst: dict[tuple[int, int], Outcome] = {}
        self._blamed = range(0)
        self._wanted: int | None = None
        self._changed = threading.Condition()
        self._closed = False
        threading.Thread(target=self._work, name="checker", daemon=True).start()

    def knows(self, step: Step) -> bool:
        return id(step) in self._steps

    def of(self, step: Step) -> Outcome | None:
        return self._outcomes.get(id(step))

    @property
    def busy(self) -> bool:
        return bool(self._pending)

    @property
    def is_far_behind(self) -> bool:
        return len(self._pending) >= _MOST_PENDING

    def wait(self, seconds: float) -> None:
        self.may_run.set()
        with self._changed:
            self._changed.wait_for(lambda: not self._pending, seconds)

    def submit(self, step: Step, job: Job) -> None:
        with self._changed:
            # Holding the step keeps its id from being used again.
            self._steps[id(step)], self._pending[id(step)] = step, job
            self._changed.notify_all()

    def worst(self, steps: Sequence[Step], numbers: range) -> Outcome | None:
        """Of the steps with these numbers; None while it is open, as some are still unchecked."""
        key = id(steps[numbers.start - 1]), id(steps[numbers[-1] - 1])
        if key not in self._worst:
            found = (self.of(steps[number - 1]) for number in reversed(numbers))
            outcomes = list(filter(None, takewhile(bool, found)))
            if len(outcomes) < len(numbers):
                return None
            self._worst[key] = worst_of(outcomes)
        return self._worst[key]

    def submit_ends(self, steps: Sequence[Step], compare: Callable[[], EndToEnd | None]) -> None:
        """Compare the ends of a replay, after its steps. A difference that no step of the blamed
        pass showed becomes their verdict."""

        def job() -> Outcome:
            ends = compare() or EndToEnd(Outcome(Verdict.UNKNOWN, "no pass changed anything"))
            with self._changed:
                if self._pending.get(_ENDS) is job:
                    self._blame(steps, ends)
            return ends.outcome

        with self._changed:
            self._pending[_ENDS] = job
            self._changed.notify_all()

    def _blame(self, steps: Sequence[Step], ends: EndToEnd) -> None:
        def verdict_of(number: int) -> Verdict:
            own = self.of(steps[number - 1])
            return own.verdict if own else Verdict.UNKNOWN

        for number, outcome in ends.overrules(verdict_of).items():
            self._outcomes[id(steps[number - 1])] = outcome
            self.findings += (steps[number - 1],)
        self._worst, self._blamed = {}, ends.blamed

    @property
    def ends(self) -> EndToEnd | None:
        outcome = self._outcomes.get(_ENDS)
        return EndToEnd(outcome, self._blamed) if outcome else None

    @property
    def knows_ends(self) -> bool:
        return _ENDS in self._pending or _ENDS in self._outcomes

    def prefer(self, step: Step) -> None:
        self._wanted = id(step)

    def wait_for(self, step: Step, seconds: float) -> Outcome | None:
        self.prefer(step)
        self.may_run.set()
        with self._changed:
            self._changed.wait_for(lambda: id(step) in self._outcomes, seconds)
        return self.of(step)

    def forget(self) -> None:
        with self._changed:
            for table in (self._steps, self._pending, self._outcomes):
                table.clear()
            self.findings, self._worst, self._blamed = (), {}, range(0)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._pending or self._closed)
                if self._closed:
                    return
                key = self._wanted if self._wanted in self._pending else next(iter(self._pending))
                job = self._pending[key]
            try:
                outcome = job()
            except Exception as error:  # noqa: BLE001 - shown as the step's verdict
                outcome = Outcome(Verdict.UNKNOWN, str(explained(error)))
            with self._changed:
                if self._pending.get(key) is job:
                    self._outcomes[key] = outcome
                    if outcome.verdict.is_finding() and key != _ENDS:
                        self.findings += (self._steps[key],)
                    del self._pending[key]
                self._changed.notify_all()
            self._on_done()
