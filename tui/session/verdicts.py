"""Checks steps in the background. A check holds its own cut, so it never touches the module."""

from __future__ import annotations

import threading
from collections.abc import Callable

from irstep.rewrites.check.checker import Job
from irstep.rewrites.check.verdict import Outcome, Verdict
from irstep.rewrites.history.step import Step
from irstep.tui.crash import explained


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

    def submit(self, step: Step, job: Job) -> None:
        with self._changed:
            # Holding the step keeps its id from being used again.
            self._steps[id(step)], self._pending[id(step)] = step, job
            self._changed.notify_all()

    def prefer(self, step: Step) -> None:
        self._wanted = id(step)

    def wait_for(self, step: Step, seconds: float) -> Outcome | None:
        self.prefer(step)
        with self._changed:
            self._changed.wait_for(lambda: id(step) in self._outcomes, seconds)
        return self.of(step)

    def forget(self) -> None:
        with self._changed:
            for table in (self._steps, self._pending, self._outcomes):
                table.clear()
            self.findings = ()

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
                    if outcome.verdict.is_finding():
                        self.findings += (self._steps[key],)
                    del self._pending[key]
                self._changed.notify_all()
            self._on_done()
