"""Compares two modules: each public function with its partner."""

from __future__ import annotations

from dataclasses import replace

from irstep.ir.analysis.extract import copy_with_module
from irstep.ir.core import Op
from irstep.ir.errors import IrstepError
from irstep.ir.eval.inputs import fit_inputs
from irstep.ir.module import Module, function_type
from irstep.ir.types import compatible
from irstep.rewrites.check.copies import restate_type
from irstep.rewrites.check.settings import Settings
from irstep.rewrites.check.verdict import Outcome, Verdict, worst_of

from .changes import Changes
from .compare import compare


def compare_modules(
    before: Module, after: Module, settings: Settings, entry: str | None
) -> Outcome:
    """`settings.inputs` are those of the function `entry`."""
    ours, theirs = before.public_functions, after.public_functions
    if not ours:
        return Outcome(Verdict.UNKNOWN, "the module has no function to run")
    named = {function.symbol: function for function in after.functions}
    if len(ours) == len(theirs) == 1:
        named[ours[0].symbol] = theirs[0]
    pairs = [(old, named.get(old.symbol)) for old in ours]
    if len(pairs) > 1:
        pairs = [(a, b) for a, b in pairs if b is None or _may_differ(a, b)] or pairs[:1]
    outcomes = []
    for old, new in pairs:
        gone = Verdict.UNKNOWN if settings.in_pass else Verdict.INVALID
        outcome = Outcome(gone, "the after side lacks this public function")
        if new is not None:
            old = with_arguments_of(new, old, ranked_too=False) if settings.in_pass else old
            outcome = compare(old, new, for_function(settings, old, entry))
        outcomes.append(outcome.led_by(f"@{old.symbol}") if len(ours) > 1 else outcome)
    return worst_of(outcomes)


def _may_differ(before: Op, after: Op) -> bool:
    return function_type(before) != function_type(after) or Changes(before, after).sites != []


def for_function(settings: Settings, function: Op, entry: str | None) -> Settings:
    """With the user's inputs only where they are this function's."""
    try:
        if function.symbol == entry and settings.inputs is not None:
            return replace(settings, inputs=fit_inputs(function, settings.inputs))
    except IrstepError:
        # A pass has frozen the variables that the inputs name.
        pass
    return replace(settings, inputs=None)


def with_arguments_of(new: Op, old: Op, ranked_too: bool) -> Op:
    """A copy of `old` that takes only what `new` takes, where a pass has refined shapes."""
    ours, theirs = function_type(old), function_type(new)
    if ours.inputs == theirs.inputs or len(ours.inputs) != len(theirs.inputs):
        return old
    if not all(map(compatible, ours.inputs, theirs.inputs)):
        return old
    copy = copy_with_module(old)
    for argument, refined in zip(copy.body.arguments, theirs.inputs, strict=True):
        is_open = argument.type.static_shape is None if ranked_too else argument.type.shape is None
        if is_open and refined.shape is not None:
            argument.type = refined
    restate_type(copy, ours.results)
    return copy
