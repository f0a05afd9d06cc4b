"""Audits one rule: has its programs judged until one shows a finding, and gives a verdict."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

from irstep.rewrites.check.verdict import Outcome, Verdict

from .budget import Budget
from .examiner import Examiner
from .firings import Firing, Firings
from .reproducer import Reproducer
from .shrinking import kept_twin, shrunk
from .subjects import Subject

UNTESTED = "untested"
_TRIES = 12
"""Findings of one verdict that are followed up. One that another rule hides counts as four."""
_MOST_TRIES = 48
"""Up to here, one is still followed up if it has fewer obstacles than those that are known."""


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


def _fewest_obstacles(shown: Sequence[Reproducer]) -> int:
    return min((each.hindrances for each in shown), default=(0, 0))[1]


class _Search:
    def __init__(self, subject: Subject, seed: int, budget: Budget) -> None:
        self.subject = subject
        self.firings = Firings(subject, seed, budget)
        self.fired = self.firings.fired
        self.examiner = Examiner(subject, seed, budget, self.fired)
        self.outcomes: list[Outcome] = []
        self.findings = 0

    def run(self) -> Generator[int, None, Audit]:
        """Ends at the first finding that has a witness and that nothing hides. One that the real
        pass takes back counts only if it does so with every program."""
        shown: list[Reproducer] = []
        undone: list[tuple[Firing, Verdict]] = []
        tries: Counter[Verdict] = Counter()
        for found in self.firings:
            yield len(self.fired)
            if found is None:
                continue
            step = found.timeline.current
            if step and step.fault and step.fault.raised:
                outcome = Outcome(Verdict.UNKNOWN, step.fault.message)
                failed = Reproducer(found.text, outcome, self.subject.plan)
                return replace(self._concluded(failed), raised=True)
            outcome = self.examiner.judged(found)
            verdict = outcome.verdict
            if verdict is Verdict.UNKNOWN:
                self.firings.unjudged.add(found.text)
            if not verdict.is_finding():
                self.outcomes.append(outcome)
                continue
            if found.is_taken_back:
                undone.append((found, verdict))
                if (kept := kept_twin(self.examiner, found)) is None:
                    continue
                found, verdict = kept
            self.findings += 1
            if tries[verdict] < _TRIES or (
                tries[verdict] < _MOST_TRIES
                and found.obstacles(self.subject) < _fewest_obstacles(shown)
            ):
                small = yield from shrunk(self.examiner, found, verdict)
                shown += [small] if small else []
                tries[verdict] += 1 if small is None else 4 if any(small.hindrances) else _TRIES
                if tries[Verdict.DIFFERS] >= (_MOST_TRIES if _fewest_obstacles(shown) else _TRIES):
                    break
        if undone and not shown and all(each.is_taken_back for each in self.fired.values()):
            self.findings = len(undone)
            shown += filter(None, [(yield from shrunk(self.examiner, *undone[0]))])
        if not self.fired:
            origin = str(self.subject.origin)
            return Audit(self.subject.name, origin, 0, 0, None, self.firings.hurdle())
        shown.sort(key=lambda each: (each.hindrances, each.outcome.witness is None))
        return self._concluded(shown[0] if shown else None)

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
            2 * len(judged) < len(self.outcomes)
            and 2 * self.examiner.settled <= self.examiner.doubts
        ):
            reasons = Counter(e.reason for e in self.outcomes if e.verdict is Verdict.UNKNOWN)
            outcome = Outcome(Verdict.UNKNOWN, reasons.most_common(1)[0][0])
        elif unbuilt := next((miss for miss in self.firings.misses if miss.is_unbuilt), None):
            outcome = Outcome(Verdict.UNKNOWN, f"it is not always known if {unbuilt.reason}")
        else:
            outcome = (edges or judged)[0]
        name, origin = self.subject.name, str(self.subject.origin)
        fired, count = len(self.fired), len(judged) + self.findings
        return Audit(name, origin, fired, count, outcome.verdict, outcome.reason, shown)
