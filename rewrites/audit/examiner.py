"""Gives each program of an audit a glance or a check in full."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sized

from irstep.ir.dialects import definitions
from irstep.rewrites.check.checker import Outcomes
from irstep.rewrites.check.settings import Settings
from irstep.rewrites.check.verdict import Outcome, Verdict

from .budget import Budget
from .firings import Firing
from .subjects import Subject

_EARLY = 16
"""So many programs get a longer glance. A fault that needs rare values shows on them, and one
that needs a rare program mostly shows on any values."""


class Examiner:
    """`fired` holds the programs so far. Of the `doubts` that got a check in full, it `settled`
    some."""

    def __init__(self, subject: Subject, seed: int, budget: Budget, fired: Sized) -> None:
        self.subject, self.seed, self.budget, self.fired = subject, seed, budget, fired
        self.by_glance = defaultdict[int | None, Outcomes](dict)
        """Programs that differ only around the match give equal steps."""
        self.doubts = self.settled = 0

    def check(self, found: Firing, in_full: bool) -> Outcome:
        """The types of an op that irstep does not know were guessed, so no fault in them counts."""
        known = definitions()
        if name := next((op.name for op in found.program.ops if op.name not in known), None):
            return Outcome(Verdict.UNKNOWN, f"irstep has no kernel for {name}")
        glance = None if in_full else self._glance(found)
        settings = Settings(self.seed, glance=glance)
        return self.subject.checker(found.timeline, settings, self.by_glance[glance]).check()

    def _glance(self, found: Firing) -> int:
        """The number of probes. Dynamic sizes can relate in many ways, and so they get more."""
        probes = 4 if len(self.fired) <= _EARLY else 2
        return 3 * probes if found.program.is_dynamic else probes

    def judged(self, found: Firing) -> Outcome:
        """A few are checked in full, and so are a few of those that a glance leaves in doubt."""
        budget = self.budget
        in_full = range(0, budget.programs, max(1, budget.programs // budget.checks))
        if len(self.fired) - 1 in in_full:
            return self.check(found, True)
        outcome = self.check(found, False)
        if outcome.verdict is Verdict.UNKNOWN and self.doubts < budget.checks:
            outcome = self.check(found, True)
            self.doubts += 1
            self.settled += outcome.verdict is not Verdict.UNKNOWN
        return outcome
