"""What a whole run comes to: its findings, and what was not judged."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from irstep.ir.core import clone
from irstep.ir.eval.inputs import Inputs
from irstep.ir.module import Module

from .checker import Checker
from .comparing.modules import compare_modules
from .ends import against_expected, counterpart, end_to_end
from .verdict import Outcome, Verdict


@dataclass(frozen=True)
class Conclusion:
    """`steps` holds each step's outcome, and `unjudged` the numbers of the `unknown` ones that
    nothing covers. `whole` compares the first state with the last. `expected` compares each of
    those two with a framework's results."""

    steps: Sequence[Outcome]
    unjudged: Sequence[int]
    whole: Outcome | None = None
    expected: Sequence[Outcome] = field(default_factory=tuple)


def conclude(
    checker: Checker, outcomes: Sequence[Outcome], function: str | None, expected: Inputs | None
) -> Conclusion:
    """For a timeline at its end, whose steps had `outcomes`. A difference between the ends of a
    replay becomes the verdict of the pass in which it starts."""
    timeline, settings, outcomes = checker.timeline, checker.settings, list(outcomes)
    steps = timeline.steps
    replay = end_to_end(steps, settings, checker.entry)
    whole = replay.outcome if replay else None
    if replay:
        for number, outcome in replay.overrules(lambda n: outcomes[n - 1].verdict).items():
            outcomes[number - 1] = outcome
    is_covered = whole is not None and whole.agrees
    unjudged = [
        number
        for number, (step, outcome) in enumerate(zip(steps, outcomes, strict=True), 1)
        if outcome.verdict is Verdict.UNKNOWN
        and not outcome.deferred
        and not (is_covered and step.share)
    ]
    is_exact = all(step.cause.bound is None and step.fault is None for step in steps)
    may_cover = unjudged and is_exact and not any(o.verdict.is_finding() for o in outcomes)
    if expected is None and (whole is not None or not may_cover):
        return Conclusion(outcomes, unjudged, whole)
    last = timeline.module
    timeline.seek(0)
    first = Module(clone(last.op, {}))
    timeline.run()
    # What is in a new function, such as a gradient, has nothing to be compared with.
    old = {function.symbol for function in first.functions}
    homes = (steps[number - 1].function for number in unjudged)
    if whole is None and may_cover and all(home and home.symbol in old for home in homes):
        whole = compare_modules(first, last, settings, checker.entry)
        unjudged = [] if whole.agrees else unjudged
    if expected is None:
        return Conclusion(outcomes, unjudged, whole)
    entry = first.function(function)
    compared = against_expected(entry, counterpart(entry, last), expected, settings)
    return Conclusion(outcomes, unjudged, whole, compared)
