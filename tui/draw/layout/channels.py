"""Routing the channel between two rows: each value that must move sideways gets a track."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .layers import Link


@dataclass(eq=False, slots=True)
class _LevelWire:
    """A level stretch of wire, fed from above at column `start` and left downwards at `ends`."""

    start: int
    ends: list[int]
    low: int
    high: int
    after: _LevelWire | None = None
    """The first half of the detour that it finishes."""
    track: int = 0


def route(links: Sequence[Link], width: int) -> int:
    """Set the links' bends, and return how many tracks the channel needs."""
    by_start: dict[int, list[Link]] = {}
    for link in links:
        if link.end != link.start:
            by_start.setdefault(link.start, []).append(link)
    if not by_start:
        return 0
    runs = {start: [_run(start, [link.end for link in bent])] for start, bent in by_start.items()}
    taken = {column for link in links for column in (link.start, link.end)}
    _break_cycles(runs, taken, width)
    count = _assign_tracks([run for chain in runs.values() for run in chain])
    for start, bent in by_start.items():
        *detour, last = runs[start]
        way = [(column, run.track) for run in detour for column in (run.start, run.ends[0])]
        for link in bent:
            link.bends = (*way, (last.start, last.track), (link.end, last.track))
    return count


def _run(start: int, ends: list[int], after: _LevelWire | None = None) -> _LevelWire:
    return _LevelWire(start, ends, min(start, *ends), max(start, *ends), after)


def _break_cycles(runs: dict[int, list[_LevelWire]], taken: set[int], width: int) -> None:
    """A run must lie above any run that ends in its start column. Where wires swap places no
    order does that, so one of them takes a detour through a free column."""
    next_start = {end: start for start, (run,) in runs.items() for end in run.ends}
    seen: set[int] = set()
    for first in runs:
        start, walk = first, set()
        while start in next_start and start not in seen:
            seen.add(start)
            walk.add(start)
            start = next_start[start]
        if start in walk:
            (run,) = runs[start]
            free = min(
                (x for x in range(max(width, max(taken) + 2)) if x not in taken),
                key=lambda x: (
                    x >= width,
                    max(run.low - x, x - run.high, 0) + 3 * len(taken & {x - 1, x + 1}),
                    abs(2 * x - run.low - run.high),
                ),
            )
            taken.add(free)
            aside = _run(start, [free])
            runs[start] = [aside, _run(free, run.ends, aside)]


def _crossings(above: _LevelWire, below: _LevelWire) -> int:
    return sum(below.low <= end <= below.high for end in above.ends) + (
        above.low <= below.start <= above.high
    )


def _assign_tracks(runs: list[_LevelWire]) -> int:
    """Take the runs top first: always the one that is best off above all that are left."""
    starting = {run.start: run for run in runs if run.after is None}
    below = {run: [starting[end] for end in run.ends if end in starting] for run in runs}
    for run in runs:
        if run.after:
            below[run].append(run.after)
    near = {
        run: [
            other
            for other in runs
            if other is not run and other.low <= run.high + 1 and run.low <= other.high + 1
        ]
        for run in runs
    }
    regret = {
        run: sum(_crossings(run, other) - _crossings(other, run) for other in near[run])
        for run in runs
    }
    while regret:
        free = (run for run in regret if not any(other in regret for other in below[run]))
        run = min(free, key=regret.__getitem__)
        del regret[run]
        for other in near[run]:
            if other in regret:
                regret[other] -= _crossings(other, run) - _crossings(run, other)
                other.track = max(other.track, run.track + 1)
    return max(run.track for run in runs) + 1
