"""Notices when a run has come back to a state that it was in before."""

from __future__ import annotations

from ..ir.core import Op, Value, defined_values
from .step import Step

_WORK_PER_STEP = 50
_FREE_STATES = 16


class CycleWatch:
    """Comparing states costs a whole function, so it is done only for a step whose root was
    itself rewritten before and that leaves a mix of ops seen before, and within a budget that
    grows with the steps."""

    def __init__(self) -> None:
        self._rules: list[str] = []
        self._rewritten: set[Op] = set()
        self._mix = 0
        self._mixes = {0}
        self._states: dict[tuple[Op, int], int] = {}
        self._work = 0
        self._largest = 0

    def loop_after(self, step: Step) -> list[str] | None:
        """The rules of the loop that `step` has closed, if it has."""
        change = step.change
        self._rules.append(step.cause.rule)
        again = not self._rewritten.isdisjoint(step.matched)
        self._rewritten.update(change.added, change.modified)
        self._mix += sum(hash(op.name) for op in change.added)
        self._mix -= sum(hash(op.name) for op in change.removed)
        familiar = self._mix in self._mixes
        self._mixes.add(self._mix)
        budget = _WORK_PER_STEP * len(self._rules) + _FREE_STATES * self._largest
        if not (again and familiar) or step.function is None or self._work > budget:
            return None
        state, size = _fingerprint(step.function)
        self._work, self._largest = self._work + size, max(self._largest, size)
        earlier = self._states.setdefault((step.function, state), len(self._rules))
        return list(dict.fromkeys(self._rules[earlier:])) or None


def _fingerprint(function: Op) -> tuple[int, int]:
    """A hash of the function that ignores names, and its number of ops."""
    numbers: dict[Value, int] = {value: i for i, value in enumerate(defined_values(function))}
    rows = [
        (
            op.name,
            tuple([numbers.get(operand) for operand in op.operands]),
            tuple([result.type for result in op.results]),
            tuple([(name, repr(value)) for name, value in sorted(op.attributes.items())]),
            tuple([getattr(value, "digest", None) for value in op.attributes.values()]),
        )
        for op in function.walk()
    ]
    return hash(tuple(rows)), len(rows)
