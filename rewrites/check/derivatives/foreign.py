"""Judges a gradient that was made elsewhere against its forward function."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from irstep.ir.analysis.extract import extract
from irstep.ir.analysis.loops import given_by
from irstep.ir.core import Op, Value
from irstep.ir.errors import IrstepError
from irstep.ir.types import ComplexType, Type, compatible, join_types
from irstep.rewrites.check.settings import Settings
from irstep.rewrites.check.verdict import Outcome, Verdict
from irstep.rewrites.gradients.building.shaping import value_type
from irstep.rewrites.gradients.selection import select
from irstep.rewrites.gradients.skeleton import check_differentiable, takes_dy

from .completion import departs, open_placeholders
from .cut import CutKind, GradientCut
from .derivative import check_gradient
from .ends import make_probeable


def check_foreign(forward: Op, gradient: Op, wrt: str | None, settings: Settings) -> Outcome:
    """`gradient` is `(arguments…, dy…) -> dx…`. Where the one float result of `forward` is a
    scalar it may take no dy, as that of `jax.grad` does not."""
    for function in (forward, gradient):
        check_differentiable(function)
    arguments, chosen = forward.body.arguments, select(forward, wrt)
    for value in chosen:
        if value.op is not None:
            raise IrstepError(f"--wrt: {value.name} is no argument, and only those can be varied")
    ys = [value for value in given_by(forward.body) if takes_dy(value)]
    if not ys:
        raise IrstepError(f"@{forward.symbol} has no float result to differentiate")
    takes, dxs = gradient.body.arguments, given_by(gradient.body)
    is_plain = len(takes) == len(arguments) and [y.type.shape for y in ys] == [()]
    wanted = [value.type for value in (*arguments, *([] if is_plain else ys))]
    if fault := _misfit(
        "takes", takes, wanted, "the forward arguments, then a dy for each float result"
    ):
        raise IrstepError(f"the gradient @{gradient.symbol} {fault}")
    if fault := _misfit("gives", dxs, list(map(value_type, chosen)), "a dx for each of --wrt"):
        raise IrstepError(f"the gradient @{gradient.symbol} {fault}")
    if left := open_placeholders(gradient):
        return Outcome(Verdict.UNKNOWN, f"the gradient of {left[0]} is still a placeholder")

    def judge(numbers: Sequence[int]) -> Outcome:
        there, back = _copy(forward, ys), _copy(gradient, [dxs[number] for number in numbers])
        make_probeable(there, back, arguments)
        varied = tuple(chosen[number].index for number in numbers)
        cut = GradientCut(there, back, varied, tuple(range(len(ys))), None, CutKind.FOREIGN)
        return check_gradient(cut, settings, False)

    outcome = judge(range(len(chosen)))
    if outcome.verdict is not Verdict.DIFFERS:
        return outcome
    if any(isinstance(value.type.element, ComplexType) for value in (*chosen, *ys)):
        reason = "frameworks differ on whether a complex gradient is conjugated"
        return replace(outcome, verdict=Verdict.UNKNOWN).noted(reason)
    if len(chosen) > 1:
        wrong = [v.name for n, v in enumerate(chosen) if judge([n]).verdict is Verdict.DIFFERS]
        outcome = outcome.noted(f"the wrong ones are {', '.join(wrong)}" if wrong[1:] else "")
    name = departs(forward)
    return outcome.noted(f"the gradient of {name} need not be its derivative" if name else "")


def _misfit(verb: str, values: Sequence[Value], wanted: Sequence[Type], what: str) -> str | None:
    found = [value.type for value in values]
    if len(found) == len(wanted) and all(map(compatible, found, wanted)):
        return None
    return f"{verb} ({join_types(found)}), but needs {what}: ({join_types(wanted)})"


def _copy(function: Op, outputs: Sequence[Value]) -> Op:
    return extract(list(function.body)[:-1], function.body.arguments, outputs)
