"""Judges a piece of a compiler's pass by whole functions, before and after the pass.

A pass may rely on what is around a piece, or make up for one piece in another. So a piece that
agrees when it is cut out is sound, but one that differs shows nothing until the whole does.
"""

from __future__ import annotations

from dataclasses import replace

from ...ir.analysis.inputs import fit_inputs, reachable_functions
from ...ir.attributes import TypeAttr
from ...ir.core import Op, clone
from ...ir.dialects.access import constant_attr
from ...ir.errors import IrstepError
from ...ir.module import Module, function_type
from ...ir.types import FunctionType, compatible
from ..step import PassEnds, Share
from .compare import Settings, compare
from .verdict import Outcome, Verdict

_WORST_FIRST = (Verdict.DIFFERS, Verdict.UNKNOWN, Verdict.EDGE, Verdict.SAME)


class WholeChecker:
    """`settings.inputs` are those of the function `entry`."""

    def __init__(self, settings: Settings, entry: str | None) -> None:
        self._settings, self._entry = settings, entry
        self._outcomes: dict[tuple[PassEnds, str], Outcome] = {}
        self._loaded: tuple[PassEnds, Module, Module] | None = None

    def confirm(self, share: Share, alone: Outcome) -> Outcome:
        """The verdict on a piece that gave `alone` when it was cut out."""
        if alone.verdict in (Verdict.SAME, Verdict.EDGE):
            return alone
        whole = self.check(share)
        if alone.verdict is Verdict.UNKNOWN:
            return alone if whole.verdict is Verdict.UNKNOWN else whole
        if whole.verdict is Verdict.UNKNOWN:
            reason = (
                f"the piece differs when cut out, which may be right in its place: {whole.reason}"
            )
            return replace(alone, verdict=Verdict.UNKNOWN, reason=reason)
        if whole.verdict is Verdict.DIFFERS:
            return replace(whole, reason=f"{whole.reason}; this piece differs when cut out, too")
        return replace(whole, reason=f"{whole.reason}; the piece holds only in its place")

    def check(self, share: Share) -> Outcome:
        if not share.functions:
            return Outcome(Verdict.UNKNOWN, "the change is outside any function")
        for name in share.functions:
            if (share.ends, name) not in self._outcomes:
                self._outcomes[share.ends, name] = self._function(share.ends, name)
        return _worst([self._outcomes[share.ends, name] for name in share.functions])

    def _function(self, ends: PassEnds, name: str) -> Outcome:
        loaded = self._loaded
        try:
            if loaded is None or loaded[0] is not ends:
                loaded = self._loaded = ends, ends.before(), ends.after()
        except IrstepError as error:
            return Outcome(Verdict.UNKNOWN, f"a dump cannot be read: {error}")
        _, before, after = loaded
        outcome = self._compare(before, after, name)
        if outcome.verdict in (Verdict.SAME, Verdict.EDGE):
            return outcome
        # A pass may change a private function in ways that its callers cannot tell.
        callers = [self._compare(before, after, entry) for entry in _entries(before, name)]
        return _worst(callers) if callers else outcome

    def _compare(self, before: Module, after: Module, name: str) -> Outcome:
        old, new = _find(before, name), _find(after, name)
        if old is None or new is None:
            return Outcome(Verdict.UNKNOWN, f"@{name} is not there both before and after the pass")
        settings = replace(self._settings, inputs=None)
        old = _with_arguments_of(new, old)
        try:
            if name == self._entry and self._settings.inputs is not None:
                settings = replace(settings, inputs=fit_inputs(old, self._settings.inputs))
        except IrstepError:
            pass
        outcome = compare(old, new, settings)
        if outcome.verdict is Verdict.INVALID:
            reason = f"the pass changes the signature of @{name}, so the two cannot be compared"
            return Outcome(Verdict.UNKNOWN, reason)
        if outcome.verdict is Verdict.DIFFERS and _has_elided_constants(old):
            reason = f"@{name} has elided constants, and the pass may have changed their values"
            return Outcome(Verdict.UNKNOWN, reason, outcome.probes)
        return replace(outcome, reason=f"all of @{name}, over the whole pass: {outcome.reason}")


def _worst(outcomes: list[Outcome]) -> Outcome:
    return min(outcomes, key=lambda outcome: _WORST_FIRST.index(outcome.verdict))


def _find(module: Module, name: str) -> Op | None:
    return next((op for op in module.functions if op.symbol == name), None)


def _entries(module: Module, name: str) -> list[str]:
    """The public functions that lead to the private function `name`."""
    public = [op for op in module.functions if op.attr("sym_visibility", "public") == "public"]
    if any(op.symbol == name for op in public):
        return []
    callers = (op for op in public if any(f.symbol == name for f in reachable_functions([op])))
    return [op.symbol for op in callers if op.symbol is not None]


def _with_arguments_of(new: Op, old: Op) -> Op:
    """A copy of `old` that takes only what `new` takes, where the pass has refined shapes."""
    ours, theirs = function_type(old), function_type(new)
    if ours.inputs == theirs.inputs or len(ours.inputs) != len(theirs.inputs):
        return old
    if old.parent is None or not all(map(compatible, ours.inputs, theirs.inputs)):
        return old
    copy = _find(Module(clone(old.parent, {})), old.symbol or "") or old
    for argument, refined in zip(copy.body.arguments, theirs.inputs, strict=True):
        if argument.type.static_shape is None and refined.shape is not None:
            argument.type = refined
    inputs = tuple(argument.type for argument in copy.body.arguments)
    signature = TypeAttr(FunctionType(inputs, ours.results))
    copy.attributes = {**copy.attributes, "function_type": signature}
    return copy


def _has_elided_constants(function: Op) -> bool:
    ops = (op for scope in (function, *reachable_functions([function])) for op in scope.walk())
    return any((held := constant_attr(op)) is not None and held.elided for op in ops)
