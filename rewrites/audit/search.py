"""Audits one rule: looks for programs on which it fires, checks them, and shrinks a finding."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from irstep.ir.dialects import definitions
from irstep.ir.errors import IrstepError
from irstep.ir.syntax.printer import to_text
from irstep.rewrites.check.checker import Outcomes
from irstep.rewrites.check.settings import Settings
from irstep.rewrites.check.verdict import Outcome, Verdict
from irstep.rewrites.history.timeline import Timeline
from irstep.rewrites.rules.rule import Rule

from .choices import Choices, Record, mutated, venture
from .legality import is_taken_back
from .program import Drawing, Program
from .reproducer import Reproducer, count_obstacles, reproduced, with_own_witness
from .shapes import is_size
from .subjects import Miss, Subject

UNTESTED = "untested"
_DRAWS_PER_PROGRAM = 28
_REPAIRS = 8
"""Draws to make a new program meet the conditions again."""
_USUAL_CHOICES = 16
"""A pattern that leaves more choices than this gets more programs, and one with fewer, fewer."""
_EARLY = 16
"""So many programs get a longer glance. A fault that needs rare values shows on them, and one
that needs a rare program mostly shows on any values."""
_TRIES = 12
"""Findings of one verdict that are followed up. One that another rule hides counts as four."""
_MOST_TRIES = 48
"""Up to here, one is still followed up if it has fewer obstacles than those that are known."""
_RESTART = 250
"""Draws without progress, after which the search starts anew."""


@dataclass(frozen=True)
class Budget:
    """Counts, not seconds, so that a seed gives the same result on any machine. `draws` may miss,
    `programs` are glanced at once the rule fires, and `checks` of them are checked in full."""

    draws: int = 2500
    programs: int = 80
    checks: int = 5
    shrinks: int = 150
    rank: int = 4
    """The highest that a broadcast raises a rank to."""

    def times(self, effort: float) -> Budget:
        draws, programs, checks = (
            max(1, round(count * effort)) for count in (self.draws, self.programs, self.checks)
        )
        return Budget(draws, programs, checks, self.shrinks, self.rank + (effort > 1))


@dataclass(frozen=True)
class Audit:
    """`fired` counts distinct programs, and `judged` those that got a verdict. A rule with no
    `verdict` never fired. `raised` is set if the rule's own code failed."""

    name: str
    origin: str
    fired: int
    judged: int
    verdict: Verdict | None
    reason: str
    reproducer: Reproducer | None = None
    raised: bool = False

    @property
    def word(self) -> str:
        return self.verdict.value if self.verdict else UNTESTED


@dataclass(frozen=True)
class _Firing:
    choices: Choices
    program: Program
    text: str
    timeline: Timeline
    bulk: tuple[int, int]
    """Its ops, and the elements that they take."""
    is_taken_back: bool


def audit(subject: Subject, seed: int = 0, budget: Budget | None = None) -> Audit:
    steps = auditing(subject, seed, budget)
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        found: Audit = stop.value
        return found


def auditing(
    subject: Subject, seed: int = 0, budget: Budget | None = None
) -> Generator[int, None, Audit]:
    """Pauses after each draw, with the number of programs that the rule has fired on."""
    return _Search(subject, seed, budget or Budget()).run()


def _groups(record: Record) -> Iterator[list[str]]:
    """Each choice alone, and then equal sizes together, since a finding may rest on that."""
    yield from ([key] for key in record)
    sizes = [key for key in record if is_size(key)]
    for index in sorted({record[key] for key in sizes}):
        yield [key for key in sizes if record[key] == index]


def _fewest_obstacles(shown: Sequence[Reproducer]) -> int:
    return min((each.hindrances for each in shown), default=(0, 0))[1]


class _Search:
    def __init__(self, subject: Subject, seed: int, budget: Budget) -> None:
        self.subject, self.seed, self.budget = subject, seed, budget
        self.rng = Random(f"{seed} {subject.name}")
        self.fired: dict[str, _Firing] = {}
        self.tried: Counter[tuple[str, int]] = Counter()
        self.outcomes: list[Outcome] = []
        self.by_glance = defaultdict[int | None, Outcomes](dict)
        """Programs that differ only around the match give equal steps."""
        self.unjudged: set[str] = set()
        self.misses: Counter[Miss] = Counter()
        self.draws = self.chosen = self.doubts = self.settled = self.findings = 0

    def run(self) -> Generator[int, None, Audit]:
        """Ends at the first finding that has a witness and that nothing hides. One that the real
        pass takes back counts only if it does so with every program."""
        shown: list[Reproducer] = []
        undone: list[tuple[_Firing, Verdict]] = []
        tries: Counter[Verdict] = Counter()
        for found in self._firings():
            yield len(self.fired)
            if found is None:
                continue
            step = found.timeline.current
            if step and step.fault and step.fault.raised:
                outcome = Outcome(Verdict.UNKNOWN, step.fault.message)
                failed = Reproducer(found.text, outcome, self.subject.plan)
                return replace(self._concluded(failed), raised=True)
            outcome = self._judged(found)
            verdict = outcome.verdict
            if verdict is Verdict.UNKNOWN:
                self.unjudged.add(found.text)
            if not verdict.is_finding():
                self.outcomes.append(outcome)
                continue
            if found.is_taken_back:
                undone.append((found, verdict))
                if (kept := self._kept_twin(found)) is None:
                    continue
                found, verdict = kept
            self.findings += 1
            if tries[verdict] < _TRIES or (
                tries[verdict] < _MOST_TRIES and self._obstacles(found) < _fewest_obstacles(shown)
            ):
                small = yield from self._shrunk(found, verdict)
                shown += [small] if small else []
                tries[verdict] += 1 if small is None else 4 if any(small.hindrances) else _TRIES
                if tries[Verdict.DIFFERS] >= (_MOST_TRIES if _fewest_obstacles(shown) else _TRIES):
                    break
        if undone and not shown and all(each.is_taken_back for each in self.fired.values()):
            self.findings = len(undone)
            shown += filter(None, [(yield from self._shrunk(*undone[0]))])
        if not self.fired:
            origin = str(self.subject.origin)
            return Audit(self.subject.name, origin, 0, 0, None, self._obstacle())
        shown.sort(key=lambda each: (each.hindrances, each.outcome.witness is None))
        return self._concluded(shown[0] if shown else None)

    def _firings(self) -> Iterator[_Firing | None]:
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

    def _climbed(self, given: Record, kept: Record, draws: int) -> Iterator[_Firing | None]:
        """Up to the first firing. The draw that got furthest is varied, but for what is `kept`."""
        best, height, since = given, -1.0, 0
        for number in range(draws):
            choices = Choices({**given, **kept}, self.rng, self.budget.rank)
            found = self._attempt(choices)
            self.draws += 1
            if isinstance(found, _Firing):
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

    def _obstacle(self) -> str:
        if self._lacked:
            return f"it lacks {', '.join(self._lacked)}"
        misses = self.misses
        return max(misses, key=lambda miss: (miss.progress, misses[miss])).reason

    def _attempt(self, choices: Choices) -> _Firing | Miss:
        subject = self.subject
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
        return _Firing(choices, program, text, found, bulk, is_undone)

    def _obstacles(self, found: _Firing) -> int:
        step = found.timeline.current
        assert step is not None
        return count_obstacles(self.subject, found.text, step)

    def _check(self, found: _Firing, in_full: bool) -> Outcome:
        """The types of an op that irstep does not know were guessed, so no fault in them counts."""
        known = definitions()
        if name := next((op.name for op in found.program.ops if op.name not in known), None):
            return Outcome(Verdict.UNKNOWN, f"irstep has no kernel for {name}")
        glance = None if in_full else self._glance(found)
        settings = Settings(self.seed, glance=glance)
        return self.subject.checker(found.timeline, settings, self.by_glance[glance]).check()

    def _glance(self, found: _Firing) -> int:
        """The number of probes. Dynamic sizes can relate in many ways, and so they get more."""
        probes = 4 if len(self.fired) <= _EARLY else 2
        return 3 * probes if found.program.is_dynamic else probes

    def _judged(self, found: _Firing) -> Outcome:
        """A few are checked in full, and so are a few of those that a glance leaves in doubt."""
        budget = self.budget
        in_full = range(0, budget.programs, max(1, budget.programs // budget.checks))
        if len(self.fired) - 1 in in_full:
            return self._check(found, True)
        outcome = self._check(found, False)
        if outcome.verdict is Verdict.UNKNOWN and self.doubts < budget.checks:
            outcome = self._check(found, True)
            self.doubts += 1
            self.settled += outcome.verdict is not Verdict.UNKNOWN
        return outcome

    def _kept_twin(self, found: _Firing) -> tuple[_Firing, Verdict] | None:
        """A fault seldom depends on the one choice, such as an element, that the pass refuses."""
        taken = found.choices.taken
        for key in filter(taken.get, taken):
            twin = self._attempt(Choices({**taken, key: 0}, None, self.budget.rank))
            if isinstance(twin, Miss) or twin.is_taken_back:
                continue
            if (verdict := self._check(twin, True).verdict).is_finding():
                return twin, verdict
        return None

    def _shrunk(self, found: _Firing, verdict: Verdict) -> Generator[int, None, Reproducer | None]:
        """Each choice is made simpler for as long as the finding stays. It is not traded for one
        that another rule hides. A program with fewer obstacles is worth a check in full, as an
        argument in a constant's place has to be probed for that constant's values."""
        in_full = self._check(found, False).verdict is not verdict
        best = reproduced(self.subject, found.text, self.seed)
        left, is_shrinking = self.budget.shrinks // (4 if in_full else 1), True
        while is_shrinking and best is not None:
            is_shrinking = False
            for keys in _groups(found.choices.taken):
                for simpler in range(
                    min(4, found.choices.taken.get(keys[0], 0)) if left > 0 else 0
                ):
                    yield len(self.fired)
                    record = {**found.choices.taken, **dict.fromkeys(keys, simpler)}
                    tried = self._attempt(Choices(record, None, self.budget.rank))
                    if isinstance(tried, Miss) or tried.bulk > found.bulk:
                        continue
                    if tried.is_taken_back and not found.is_taken_back:
                        continue
                    if tried.text != found.text:
                        left -= 1
                        is_freer = best.obstacles > 0 and self._obstacles(tried) < best.obstacles
                        if self._check(tried, in_full or is_freer).verdict is not verdict:
                            continue
                        shown = reproduced(self.subject, tried.text, self.seed)
                        if shown is None or shown.hindrances > best.hindrances:
                            continue
                        best, is_shrinking = shown, True
                    found = tried
                    break
        return best and with_own_witness(self.subject, best, self.seed)

    def _concluded(self, shown: Reproducer | None) -> Audit:
        """A rule passes only if half of its programs got a verdict, or would if checked in full."""
        judged = [each for each in self.outcomes if each.verdict is not Verdict.UNKNOWN]
        edges = [each for each in judged if each.verdict is Verdict.EDGE]
        if shown is not None:
            outcome = shown.outcome
        elif self.findings:
            outcome = Outcome(
                Verdict.UNKNOWN, "a step differs, but no run of its program showed that"
            )
        elif not judged or (
            2 * len(judged) < len(self.outcomes) and 2 * self.settled <= self.doubts
        ):
            reasons = Counter(e.reason for e in self.outcomes if e.verdict is Verdict.UNKNOWN)
            outcome = Outcome(Verdict.UNKNOWN, reasons.most_common(1)[0][0])
        elif unbuilt := next((miss for miss in self.misses if miss.is_unbuilt), None):
            outcome = Outcome(Verdict.UNKNOWN, f"it is not always known if {unbuilt.reason}")
        else:
            outcome = (edges or judged)[0]
        name, origin = self.subject.name, str(self.subject.origin)
        fired, count = len(self.fired), len(judged) + self.findings
        return Audit(name, origin, fired, count, outcome.verdict, outcome.reason, shown)
