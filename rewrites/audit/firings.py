"""Looks for programs on which a rule fires, by varying the draws that got furthest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from irstep.ir.errors import IrstepError
from irstep.ir.syntax.printer import to_text
from irstep.rewrites.history.timeline import Timeline
from irstep.rewrites.rules.rule import Rule

from .budget import Budget
from .choices import Choices, Record, mutated, venture
from .legality import is_taken_back
from .program import Drawing, Program
from .reproducer import count_obstacles
from .subjects import Miss, Subject

_DRAWS_PER_PROGRAM = 28
_REPAIRS = 8
"""Draws to make a new program meet the conditions again."""
_USUAL_CHOICES = 16
"""A pattern that leaves more choices than this gets more programs, and one with fewer, fewer."""
_RESTART = 250
"""Draws without progress, after which the search starts anew."""


@dataclass(frozen=True)
class Firing:
    choices: Choices
    program: Program
    text: str
    timeline: Timeline
    bulk: tuple[int, int]
    """Its ops, and the elements that they take."""
    is_taken_back: bool

    def obstacles(self, subject: Subject) -> int:
        step = self.timeline.current
        assert step is not None
        return count_obstacles(subject, self.text, step)


def attempt(subject: Subject, choices: Choices) -> Firing | Miss:
    drawing = Drawing(subject.hints, choices)
    try:
        program = drawing.program(subject.pattern, isinstance(subject.rule, Rule))
    except IrstepError as error:
        return Miss(-1 / (2 + len(drawing.ops)), f"no valid program was found: {error}")
    found = subject.applied(program)
    if isinstance(found, Miss):
        return found
    position = found.position
    found.seek(0)
    text = to_text(found.module)
    sizes = (value.type.size or 1 for op in program.ops for value in op.operands)
    bulk = len(program.ops), sum(sizes)
    found.seek(position)
    rule, step = subject.rule, found.current
    is_undone = isinstance(rule, Rule) and step is not None and is_taken_back(rule, step)
    return Firing(choices, program, text, found, bulk, is_undone)


class Firings:
    def __init__(self, subject: Subject, seed: int, budget: Budget) -> None:
        self.subject, self.budget = subject, budget
        self.rng = Random(f"{seed} {subject.name}")
        self.fired: dict[str, Firing] = {}
        self.unjudged: set[str] = set()
        """The programs that got no verdict, as told by who checks them."""
        self.tried: Counter[tuple[str, int]] = Counter()
        self.misses: Counter[Miss] = Counter()
        self.draws = 0
        self.chosen = 0
        """The choices of all that fired, which are too many to count again at each draw."""

    def __iter__(self) -> Iterator[Firing | None]:
        """One for each draw: None unless the rule fired on a new program."""
        budget, rng = self.budget, self.rng
        yield from self._climbed(
            {}, {}, min(budget.draws, _RESTART) if self._lacked else budget.draws
        )
        end = self.draws + _DRAWS_PER_PROGRAM * budget.programs
        while self.fired and self.draws < end:
            parents = list(self.fired.values())
            freedom = self.chosen / len(parents) / _USUAL_CHOICES
            if len(parents) >= budget.programs * min(max(freedom, 0.6), 2.5):
                return
            # Conditions are most easily met by sizes of 1, on which little can go wrong.
            # And the variants of a program that could not be judged seldom can.
            pair = rng.choices(parents, k=2)
            parent = max(pair, key=lambda each: (each.text not in self.unjudged, each.bulk)).choices
            way = rng.random()
            if way < 0.3:
                yield from self._climbed({}, {}, _REPAIRS)
            elif way < 0.6:
                yield from self._climbed(mutated(parent.taken, rng), {}, 1)
            else:
                yield from self._climbed(parent.taken, venture(parent, self.tried, rng), _REPAIRS)

    def _climbed(self, given: Record, kept: Record, draws: int) -> Iterator[Firing | None]:
        """Up to the first firing. The draw that got furthest is varied, but for what is `kept`."""
        best, height, since = given, -1.0, 0
        for number in range(draws):
            choices = Choices({**given, **kept}, self.rng, self.budget.rank)
            found = attempt(self.subject, choices)
            self.draws += 1
            if isinstance(found, Firing):
                self.tried.update(choices.taken.items())
                if is_new := found.text not in self.fired:
                    self.fired[found.text] = found
                    self.chosen += len(choices.taken)
                yield found if is_new else None
                return
            self.misses[found] += 1
            if found.progress > height or number - since > _RESTART:
                height, since = found.progress, number
            best = choices.taken if found.progress == height else best
            given = mutated(best, self.rng) if kept or self.rng.random() > 0.2 else {}
            yield None

    @property
    def _lacked(self) -> tuple[str, ...]:
        return self.subject.rule.missing if isinstance(self.subject.rule, Rule) else ()

    def hurdle(self) -> str:
        """Why it has never fired."""
        if self._lacked:
            return f"it lacks {', '.join(self._lacked)}"
        misses = self.misses
        return max(misses, key=lambda miss: (miss.progress, misses[miss])).reason
