"""How much work the audit of one rule may do."""

from __future__ import annotations

from dataclasses import dataclass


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
