"""Audits many rules, on every core."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial

from irstep.ir.errors import IrstepError
from irstep.rewrites.rules.options import RuleOptions

from .budget import Budget
from .search import Audit, audit
from .subjects import Subject, load_subjects

_loaded = cache(load_subjects)


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def audit_all(
    spec: str,
    options: RuleOptions,
    subjects: Mapping[int, Subject],
    seed: int = 0,
    budget: Budget | None = None,
    jobs: int | None = None,
) -> Iterator[Audit]:
    """The audits of `subjects`, in their order. Each is under its number in `spec`."""
    count = min(jobs or cores(), len(subjects))
    if count <= 1:
        yield from (audit(subject, seed, budget) for subject in subjects.values())
        return
    pool = ProcessPoolExecutor(count, initializer=_start_worker)
    others = multiprocessing.active_children()
    try:
        yield from pool.map(partial(_audit_one, spec, options, seed, budget), subjects)
    except BrokenProcessPool:
        raise IrstepError("a worker ended in the middle of a rule; try --jobs 1") from None
    finally:
        # A worker may be in a rule that never returns.
        for child in set(multiprocessing.active_children()).difference(others):
            child.kill()
        pool.shutdown(cancel_futures=True)


def _audit_one(
    spec: str, options: RuleOptions, seed: int, budget: Budget | None, number: int
) -> Audit:
    """A rule holds closures, and so each worker loads its own."""
    return audit(_loaded(spec, options)[number], seed, budget)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if (parent := multiprocessing.parent_process()) is not None:
        parent.join()
        os._exit(1)
