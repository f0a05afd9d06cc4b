"""The record of all that was chosen for one program. Search and shrinking both edit it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import field
from random import Random
from typing import TypeVar

from irstep.ir.frozen import frozen

T = TypeVar("T")

Record = Mapping[str, int]
"""Each choice by its place in the pattern and its label, so that an edit leaves the others where
they were. 0 is always the simplest option."""


@frozen
class Choices:
    """Repeats what is `given`. Any other choice is drawn, or with no `rng` is the simplest.
    `rank` is the highest that a broadcast may raise one to."""

    given: Record
    rng: Random | None = None
    rank: int = 4
    taken: dict[str, int] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    """How many options each choice had."""
    place: str = ""

    def within(self, step: object) -> Choices:
        return Choices(
            self.given, self.rng, self.rank, self.taken, self.counts, f"{self.place}{step}/"
        )

    def below(self, label: str, count: int, weights: Sequence[float] | None = None) -> int:
        if count <= 1:
            return 0
        key = self.place + label
        while key in self.taken:
            key += "'"
        index = self.given.get(key, count)
        if index >= count:
            index = self.rng.choices(range(count), weights)[0] if self.rng else 0
        self.taken[key], self.counts[key] = index, count
        return index

    def pick(self, label: str, options: Sequence[T], weights: Sequence[float] | None = None) -> T:
        return options[self.below(label, len(options), weights)]

    def between(self, label: str, low: int, high: int) -> int:
        """Both ends are included."""
        return low + self.below(label, high - low + 1)

    def chance(self, label: str, odds: float = 0.5) -> bool:
        return self.below(label, 2, (1 - odds, odds)) == 1

    def shuffled(self, label: str, items: Sequence[T]) -> list[T]:
        rest = list(items)
        return [rest.pop(self.below(label, len(rest))) for _ in items]

    def subset(self, label: str, items: Sequence[T]) -> list[T]:
        return [item for item in items if self.chance(label)]


def venture(choices: Choices, tried: Counter[tuple[str, int]], rng: Random) -> Record:
    """Another option for one choice: one that has seldom been tried, and rather one of few."""
    taken, counts = choices.taken, choices.counts
    keys = rng.sample(list(taken), (len(taken) + 2) // 3)
    others = [(key, (taken[key] + rng.randrange(1, counts[key])) % counts[key]) for key in keys]
    chosen = sorted(others, key=lambda other: (tried[other] + 1) * counts[other[0]])[:1]
    tried.update(chosen)
    return dict(chosen)


def mutated(record: Record, rng: Random) -> Record:
    """Without a few choices, or without all those of one place, which are then drawn anew."""
    keys = list(record)
    if not keys:
        return record
    if rng.random() < 0.25:
        place = rng.choice(keys).rpartition("/")[0]
        return {key: record[key] for key in keys if key.rpartition("/")[0] != place}
    dropped = rng.sample(keys, min(len(keys), rng.choice((1, 2, 2, 3, 5, 8))))
    return {key: record[key] for key in keys if key not in dropped}
