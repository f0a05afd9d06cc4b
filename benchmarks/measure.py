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
# A child's peak memory starts at its parent's size, so a small process starts the one measured.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
if subprocess.call(sys.argv[2:], stdout=subprocess.DEVNULL) != int(sys.argv[1]):
    sys.exit(f"{sys.argv[2:]} failed")
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_maxrss / 1024, used.ru_utime + used.ru_stime)
"""


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float
    cpu: float


def tensorflow_rules() -> Path | None:
    """The folder above TensorFlow's `.td` files. Without one, says that it skips."""
    folder = Path(os.environ.get("IRSTEP_TENSORFLOW_SOURCE", ""), "tensorflow/compiler/mlir")
    if folder.is_dir():
        return folder
    print("skipped: IRSTEP_TENSORFLOW_SOURCE names no TensorFlow source tree")
    return None


def best_of(runs: int, work: Callable[[], object]) -> float:
    """The least CPU time that `work` takes in this process."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def process(command: Sequence[object], runs: int = 3, status: int = 0) -> Usage:
    """The least wall time of a whole process, and that run's peak memory and CPU time."""
    found = []
    for _ in range(runs):
        launcher = [sys.executable, "-c", _LAUNCHER, *map(str, [status, *command])]
        figures = subprocess.run(launcher, stdout=subprocess.PIPE, check=True).stdout.split()
        found.append(Usage(*map(float, figures)))
    return min(found, key=lambda run: run.seconds)


def report(what: str, figure: float, goal: str, met: bool, detail: str = "") -> None:
    print(
        f"{'met   ' if met else 'MISSED'} {what}: {figure:,.2f} (goal {goal})  {detail}", flush=True
    )
