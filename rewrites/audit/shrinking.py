"""Turns a program that shows a finding into a small one that the real compiler would show."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from random import Random

from irstep.rewrites.check.verdict import Verdict

from .choices import Choices, Record
from .examiner import Examiner
from .firings import Firing, attempt
from .reproducer import Reproducer, reproduced, with_own_witness
from .shapes import is_size
from .subjects import Miss

_MOST_OPTIONS = 8
_REDRAWS = 8
"""Draws for an option that leads to further choices."""


def kept_twin(examiner: Examiner, found: Firing) -> tuple[Firing, Verdict] | None:
    """A fault seldom depends on the one choice, such as an element, that the pass refuses."""
    taken = found.choices.taken
    for key in filter(taken.get, taken):
        twin = attempt(examiner.subject, Choices({**taken, key: 0}, None, examiner.budget.rank))
        if isinstance(twin, Miss) or twin.is_taken_back:
            continue
        if (verdict := examiner.check(twin, True).verdict).is_finding():
            return twin, verdict
    return None


def shrunk(
    examiner: Examiner, found: Firing, verdict: Verdict
) -> Generator[int, None, Reproducer | None]:
    """As simple as the finding allows, and with as few obstacles as could be found."""
    subject, seed = examiner.subject, examiner.seed
    if (best := reproduced(subject, found.text, seed)) is None:
        return None
    found, best = yield from _simplified(examiner, found, best, verdict)
    while best.obstacles and (freer := (yield from _freed(examiner, found, best, verdict))):
        found, best = yield from _simplified(examiner, *freer, verdict)
    return with_own_witness(subject, best, seed)


def _simplified(
    examiner: Examiner, found: Firing, best: Reproducer, verdict: Verdict
) -> Generator[int, None, tuple[Firing, Reproducer]]:
    """Each choice is made simpler for as long as the finding stays. It is not traded for one
    that another rule hides."""
    in_full = examiner.check(found, False).verdict is not verdict
    left, is_shrinking = examiner.budget.shrinks // (4 if in_full else 1), True
    while is_shrinking:
        is_shrinking = False
        for keys in _groups(found.choices.taken):
            for simpler in range(min(4, found.choices.taken.get(keys[0], 0)) if left > 0 else 0):
                yield len(examiner.fired)
                record = {**found.choices.taken, **dict.fromkeys(keys, simpler)}
                tried = _variant(examiner, found, Choices(record, None, examiner.budget.rank))
                if tried is None or tried.bulk > found.bulk:
                    continue
                if tried.text != found.text:
                    left -= 1
                    shown = _shown(examiner, tried, verdict, in_full)
                    if shown is None or shown.hindrances > best.hindrances:
                        continue
                    best, is_shrinking = shown, True
                found = tried
                break
    return found, best


def _freed(
    examiner: Examiner, found: Firing, best: Reproducer, verdict: Verdict
) -> Generator[int, None, tuple[Firing, Reproducer] | None]:
    """Tries the other options of each choice, since the simplest is often the obstacle, like a
    reshape that does nothing. The check is in full, as an argument in a constant's place has to
    be probed for that constant's values."""
    taken, rng, seen = found.choices.taken, Random(found.text), {found.text}
    for key, count in found.choices.counts.items():
        for other in range(min(count, _MOST_OPTIONS)):
            for _ in range(_REDRAWS if other != taken[key] else 0):
                yield len(examiner.fired)
                choices = Choices({**taken, key: other}, rng, examiner.budget.rank)
                tried = _variant(examiner, found, choices)
                if tried and tried.text not in seen:
                    seen.add(tried.text)
                    if tried.obstacles(examiner.subject) < best.obstacles:
                        shown = _shown(examiner, tried, verdict, True)
                        if shown and shown.hindrances < best.hindrances:
                            return tried, shown
                if choices.taken.keys() <= taken.keys():
                    break
    return None


def _variant(examiner: Examiner, found: Firing, choices: Choices) -> Firing | None:
    """None if the rule does not fire on it, or if the pass takes it back and `found` not."""
    tried = attempt(examiner.subject, choices)
    return None if isinstance(tried, Miss) or tried.is_taken_back > found.is_taken_back else tried


def _shown(examiner: Examiner, tried: Firing, verdict: Verdict, in_full: bool) -> Reproducer | None:
    is_kept = examiner.check(tried, in_full).verdict is verdict
    return reproduced(examiner.subject, tried.text, examiner.seed) if is_kept else None


def _groups(record: Record) -> Iterator[list[str]]:
    """Each choice alone, and then equal sizes together, since a finding may rest on that."""
    yield from ([key] for key in record)
    sizes = [key for key in record if is_size(key)]
    for index in sorted({record[key] for key in sizes}):
        yield [key for key in sizes if record[key] == index]
