"""Learns what every pass of a replay does, before the user gets there.

A child process replays the dumps by itself, so the module on the screen never moves for it.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from irstep.ir.cost.models import CostChange
from irstep.rewrites.check.verdict import Verdict, worst_of
from irstep.rewrites.planning.plan import Plan
from irstep.rewrites.run.document import open_document
from irstep.rewrites.run.request import Request


class Tally(NamedTuple):
    """Of one pass. `worst` is None until its steps are checked."""

    steps: int
    change: CostChange
    worst: Verdict | None = None


class Survey:
    """`tallies` fills, by stage index, and `on_news` is called from another thread. If the child
    fails, the passes are counted as they are reached, and so is its error."""

    def __init__(self, on_news: Callable[[], None]) -> None:
        self.tallies: dict[int, Tally] = {}
        self.busy = False
        self._on_news = on_news
        self._child: subprocess.Popen[bytes] | None = None

    def start(self, request: Request) -> None:
        # Rules only explain a pass's steps, and the user's own must not run unseen.
        plain = replace(request, plan=Plan(max_steps=request.plan.max_steps), breakpoints=())
        with contextlib.suppress(OSError):
            # -P keeps the working directory, which may hold anything, off the child's path.
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            self.busy = True
            arguments = (self._child, plain, self.tallies)
            threading.Thread(target=self._read, args=arguments, name="survey", daemon=True).start()

    def close(self) -> None:
        child, self._child, self.tallies, self.busy = self._child, None, {}, False
        if child is not None:
            child.kill()

    def _read(
        self, child: subprocess.Popen[bytes], request: Request, tallies: dict[int, Tally]
    ) -> None:
        assert child.stdin is not None and child.stdout is not None
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError), child:
            pickle.dump(request, child.stdin)
            child.stdin.flush()
            while True:
                index, *figures = pickle.load(child.stdout)
                tallies[index] = Tally(*figures)
                self._on_news()
        if child is self._child:
            self.busy = False
            self._on_news()


def _tallies(request: Request) -> Iterator[tuple[int, int, CostChange, Verdict | None]]:
    """First every pass's count and cost, which are quick, and then the verdicts."""
    run = request.start(
        open_document(request.input, request.python, request.opt), request.part or 1
    )
    timeline, checker, jobs, found = run.timeline, run.checker(), [], list[Tally]()
    is_over = False
    while not is_over:
        if not (is_over := timeline.forward() is None):
            jobs.append(checker.prepare())
        for numbers in timeline.stage_ranges()[len(found) : len(timeline.branch.endings)]:
            ends = (timeline.total(number - 1) for number in (numbers.start, numbers.stop))
            found.append(Tally(len(numbers), CostChange(*ends)))
            yield len(found) - 1, *found[-1]
    for index, (numbers, tally) in enumerate(zip(timeline.stage_ranges(), found, strict=False)):
        if numbers:
            worst = worst_of([jobs[number - 1]() for number in numbers])
            yield index, tally.steps, tally.change, worst.verdict


def _serve() -> None:
    def end_with_parent() -> None:
        os.read(0, 1)
        os._exit(0)

    request = pickle.load(sys.stdin.buffer)
    threading.Thread(target=end_with_parent, daemon=True).start()
    if sys.platform != "win32":
        os.nice(19)
    for tally in _tallies(request):
        pickle.dump(tally, sys.stdout.buffer)
        sys.stdout.flush()


if __name__ == "__main__":
    _serve()
