"""Timers and the report line that all benchmarks use."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
MODELS = SHARED / "models"
IRSTEP = str(Path(sys.executable).with_name("irstep"))


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float


def best_of(runs: int, work: Callable[[], object]) -> float:
    """The least CPU time that `work` takes in this process."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def process(command: Sequence[object], runs: int = 3) -> Usage:
    """The least wall time of a whole process, and that run's peak memory."""
    found = []
    for _ in range(runs):
        start = time.perf_counter()
        child = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise SystemExit(f"{command[0]} failed")
        found.append(Usage(time.perf_counter() - start, usage.ru_maxrss / 1024))
    return min(found, key=lambda run: run.seconds)


def report(what: str, figure: float, goal: str, met: bool, detail: str = "") -> None:
    print(
        f"{'met   ' if met else 'MISSED'} {what}: {figure:,.2f} (goal {goal})  {detail}", flush=True
    )
