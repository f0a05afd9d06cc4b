"""Turns a program that shows a finding into a small one that the real compiler would show."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from random import Random

from irstep.rewrites.check.verdict import Verdict

from .choices import Choices, Record, mutated
from .firings import Firing, attempt
from .judge import Judge
from .reproducer import Reproducer, reproduced, with_own_witness
from .shapes import is_size
from .subjects import Miss

_FREEING = 300
"""Variants of a program that are drawn to rid it of an obstacle."""


def kept_twin(judge: Judge, found: Firing) -> tuple[Firing, Verdict] | None:
    """A fault seldom depends on the one choice, such as an element, that the pass refuses."""
    taken = found.choices.taken
    for key in filter(taken.get, taken):
        twin = attempt(judge.subject, Choices({**taken, key: 0}, None, judge.budget.rank))
        if isinstance(twin, Miss) or twin.is_taken_back:
            continue
        if (verdict := judge.check(twin, True).verdict).is_finding():
            return twin, verdict
    return None


def freed(judge: Judge, found: Firing, verdict: Verdict) -> Generator[int, None, Firing]:
    """A variant with the same finding and fewer obstacles. Shrinking would not reach it, as the
    simplest choice is often the obstacle, like a reshape that does nothing."""
    subject, rng = judge.subject, Random(found.text)
    obstacles, seen = found.obstacles(subject), {found.text}
    for _ in range(_FREEING):
        if not obstacles:
            break
        yield len(judge.fired)
        tried = attempt(subject, Choices(mutated(found.choices.taken, rng), rng, judge.budget.rank))
        if isinstance(tried, Miss) or tried.is_taken_back or tried.text in seen:
            continue
        seen.add(tried.text)
        left = tried.obstacles(subject)
        if left < obstacles and judge.check(tried, True).verdict is verdict:
            found, obstacles = tried, left
    return found


def shrunk(
    judge: Judge, found: Firing, verdict: Verdict
) -> Generator[int, None, Reproducer | None]:
    """Each choice is made simpler for as long as the finding stays. It is not traded for one
    that another rule hides. A program with fewer obstacles is worth a check in full, as an
    argument in a constant's place has to be probed for that constant's values."""
    subject, seed = judge.subject, judge.seed
    in_full = judge.check(found, False).verdict is not verdict
    best = reproduced(subject, found.text, seed)
    left, is_shrinking = judge.budget.shrinks // (4 if in_full else 1), True
    while is_shrinking and best is not None:
        is_shrinking = False
        for keys in _groups(found.choices.taken):
            for simpler in range(min(4, found.choices.taken.get(keys[0], 0)) if left > 0 else 0):
                yield len(judge.fired)
                record = {**found.choices.taken, **dict.fromkeys(keys, simpler)}
                tried = attempt(subject, Choices(record, None, judge.budget.rank))
                if isinstance(tried, Miss) or tried.bulk > found.bulk:
                    continue
                if tried.is_taken_back and not found.is_taken_back:
                    continue
                if tried.text != found.text:
                    left -= 1
                    is_freer = best.obstacles > 0 and tried.obstacles(subject) < best.obstacles
                    if judge.check(tried, in_full or is_freer).verdict is not verdict:
                        continue
                    shown = reproduced(subject, tried.text, seed)
                    if shown is None or shown.hindrances > best.hindrances:
                        continue
                    best, is_shrinking = shown, True
                found = tried
                break
    return best and with_own_witness(subject, best, seed)


def _groups(record: Record) -> Iterator[list[str]]:
    """Each choice alone, and then equal sizes together, since a finding may rest on that."""
    yield from ([key] for key in record)
    sizes = [key for key in record if is_size(key)]
    for index in sorted({record[key] for key in sizes}):
        yield [key for key in sizes if record[key] == index]
