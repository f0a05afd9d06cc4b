"""Compares the two ends of a run with each other, and with the results that a framework gave."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from irstep.ir.core import Op
from irstep.ir.dialects.runtime import EvalError
from irstep.ir.errors import IrstepError, ValuesUnknownError
from irstep.ir.eval.inputs import Inputs, fit_inputs
from irstep.ir.module import Module
from irstep.rewrites.history.step import PassEnds, Step

from .comparing.modules import compare_modules
from .judging.doubts import error_of, gaps_between, scale_of, shape_gap
from .judging.side import Side, epsilon
from .judging.signature import interface, mismatch
from .settings import Settings
from .verdict import Outcome, Verdict, Witness
from .whole import has_machine_code

_USUAL_STEPS = 64
"""Two runtimes sum in other orders, and so may be this many rounding steps of the scale apart."""


@dataclass(frozen=True)
class EndToEnd:
    """`blamed` holds the steps of the pass after which the results first differ."""

    outcome: Outcome
    blamed: range = range(0)

    def overrules(self, verdict_of: Callable[[int], Verdict]) -> dict[int, Outcome]:
        """New outcomes by step number. A difference that no blamed step showed goes to those of
        them that are `unknown`, or else to the last."""
        verdicts = {number: verdict_of(number) for number in self.blamed}
        if any(verdict.is_finding() for verdict in verdicts.values()):
            return {}
        unsure = [number for number, verdict in verdicts.items() if verdict is Verdict.UNKNOWN]
        outcome = self.outcome.led_by("from the first state to the last")
        return dict.fromkeys(unsure or self.blamed[-1:], outcome)


def end_to_end(steps: Sequence[Step], settings: Settings, entry: str | None) -> EndToEnd | None:
    """The first state of a replay against its last; None if `steps` replay nothing."""
    numbers: dict[PassEnds, list[int]] = {}
    for number, step in enumerate(steps, 1):
        if step.share is not None:
            numbers.setdefault(step.share.ends, []).append(number)
    if not numbers:
        return None
    passes, settings = list(numbers), replace(settings, in_pass=True)
    first = passes[0].before()

    def up_to(ends: PassEnds) -> Outcome:
        try:
            return compare_modules(first, ends.after(), settings, entry)
        except IrstepError as error:
            return Outcome(Verdict.UNKNOWN, f"a dump cannot be read: {error}")

    outcome = up_to(passes[-1])
    if outcome.verdict is Verdict.UNKNOWN and (last := _last_above_llvm(passes)) is not None:
        passes = passes[: passes.index(last) + 1]
        outcome = up_to(last)
        if not outcome.verdict.is_finding():
            name = last.name or steps[numbers[last][0] - 1].cause.rule
            reason = (
                f"{outcome.verdict.value} up to {name}; irstep does not run the llvm that follows"
            )
            return EndToEnd(Outcome(Verdict.UNKNOWN, reason))
    if not outcome.verdict.is_finding():
        return EndToEnd(outcome)
    # Halve the passes, of which the last is known to differ. One that cannot be run tells nothing.
    suspects, earliest = passes, passes[0]
    while len(suspects) > 1:
        middle = (len(suspects) - 1) // 2
        found = up_to(suspects[middle])
        if found.agrees:
            earliest, suspects = passes[passes.index(suspects[middle]) + 1], suspects[middle + 1 :]
        elif found.verdict.is_finding():
            suspects = suspects[: middle + 1]
        else:
            suspects = suspects[:middle] + suspects[middle + 1 :]
    names = [
        ends.name or steps[numbers[ends][0] - 1].cause.rule for ends in (earliest, suspects[0])
    ]
    where = f"in {names[1]}"
    if earliest is not suspects[0]:
        where = f"from {names[0]} to {names[1]}, between which no state can be run"
    blamed = range(numbers[earliest][0], numbers[suspects[0]][-1] + 1)
    return EndToEnd(outcome.noted(f"it starts {where}"), blamed)


def _last_above_llvm(passes: Sequence[PassEnds]) -> PassEnds | None:
    """Where a lowering ends in the llvm dialect, the last pass before that."""
    try:
        count = bisect(passes, False, key=lambda ends: has_machine_code(ends.after().walk()))
    except IrstepError:
        return None
    return passes[count - 1] if 0 < count < len(passes) else None


def against_expected(first: Op, last: Op, expected: Inputs, settings: Settings) -> list[Outcome]:
    """The verdicts on the functions `first` and `last`, given the results that they should have.
    Without inputs of the user's, those in the same file are taken."""
    given = settings.inputs or {k: v for k, v in expected.items() if not k.startswith("result")}
    inputs = fit_inputs(first, given)
    wanted = {key: values for key, values in expected.items() if key.startswith("result")}
    if not wanted:
        raise IrstepError("the expected results need to be named result0, result1, …")
    outcomes = [_against(Side(first), inputs, wanted, settings.tolerance)]
    if unlike := mismatch(first, last, in_pass=True):
        return [*outcomes, unlike]
    side = Side(last, wiring=interface(first, last).after, original=Side(first))
    return [*outcomes, _against(side, inputs, wanted, settings.tolerance)]


def _against(side: Side, inputs: Inputs, wanted: Inputs, tolerance: float) -> Outcome:
    """The framework's own rounding cannot be measured, so up to half the digits are put down to
    it."""
    try:
        outputs = side.run(inputs)
    except (EvalError, ValuesUnknownError) as error:
        return Outcome(Verdict.UNKNOWN, str(error))
    given = {key: values for key, values in outputs.items() if key in wanted}
    witness = Witness(inputs, wanted, given, next(iter(wanted)), 0, sides=("expected", "given"))
    if unlike := shape_gap(dict(wanted), given):
        return Outcome(Verdict.DIFFERS, unlike[1], 1, replace(witness, output=unlike[0]))
    outcome = Outcome(Verdict.SAME, "gives the expected results", 1, error=error_of(witness))
    for key, values in wanted.items():
        step, scale = epsilon(given[key].dtype), scale_of(values)
        gaps = gaps_between(given[key], values)
        if (
            not gaps.size
            or gaps.max() <= max(tolerance, min(_USUAL_STEPS * step, step**0.5)) * scale
        ):
            continue
        shown = replace(witness, output=key, index=int(gaps.argmax()))
        if gaps.max() > step**0.5 * scale:
            reason = f"{key} is not the expected one"
            return replace(outcome, verdict=Verdict.DIFFERS, reason=reason, witness=shown)
        reason = f"{key} is the expected one in its leading digits"
        outcome = replace(outcome, verdict=Verdict.EDGE, reason=reason, witness=shown)
    return outcome


def counterpart(function: Op, module: Module) -> Op:
    """The function of a later state that `function` has become."""
    named = (op for op in module.functions if op.symbol == function.symbol)
    return next(named, None) or module.function()
