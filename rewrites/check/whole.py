"""Judges a piece of a compiler's pass by whole functions, before and after the pass.

A pass may rely on what is around a piece, or make up for one piece in another. So a piece that
agrees when it is cut out is sound, but one that differs shows nothing until the whole does.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from irstep.ir.analysis.state import reachable_functions
from irstep.ir.core import Op
from irstep.ir.errors import IrstepError
from irstep.ir.module import Module
from irstep.ir.traits import is_machine_level
from irstep.rewrites.history.step import PassEnds

from .comparing.compare import compare
from .comparing.modules import compare_modules, for_function, with_arguments_of
from .settings import Settings
from .verdict import Outcome, Verdict, worst_of

NOT_RUN = Outcome(Verdict.UNKNOWN, "the pass works on the llvm dialect, which irstep does not run")


def has_machine_code(ops: Iterable[Op]) -> bool:
    """A function that is only declared, as `malloc` is, counts too."""
    return any(is_machine_level(op.dialect) for op in ops)


class WholeChecker:
    """`settings.inputs` are those of the function `entry`."""

    def __init__(self, settings: Settings, entry: str | None) -> None:
        self._settings, self._entry = replace(settings, in_pass=True), entry
        self._outcomes: dict[tuple[PassEnds, str | None], Outcome] = {}
        self._loaded: tuple[PassEnds, Module, Module] | None = None

    def confirm(self, ends: PassEnds, functions: Sequence[str], alone: Outcome) -> Outcome:
        """The verdict on a piece that gave `alone` when it was cut out."""
        if alone.agrees:
            return alone
        whole = self.check(ends, functions)
        if alone.verdict is Verdict.UNKNOWN:
            return alone if whole.verdict is Verdict.UNKNOWN else whole
        if whole.verdict is Verdict.UNKNOWN:
            reason = "the piece differs when cut out, which may be right in its place"
            return replace(alone, verdict=Verdict.UNKNOWN, reason=f"{reason}: {whole.reason}")
        if whole.lossy:
            return alone.noted("the whole function's bound is too wide to clear it")
        if whole.agrees:
            return whole.noted("the piece holds only in its place")
        return whole.noted("this piece differs when cut out, too")

    def check(self, ends: PassEnds, functions: Sequence[str]) -> Outcome:
        """Without `functions`, the public ones are compared."""
        return worst_of([self._once(ends, name) for name in functions] or [self._once(ends, None)])

    def _once(self, ends: PassEnds, name: str | None) -> Outcome:
        if (ends, name) not in self._outcomes:
            try:
                if self._loaded is None or self._loaded[0] is not ends:
                    self._loaded = ends, ends.before(), ends.after()
            except IrstepError as error:
                return Outcome(Verdict.UNKNOWN, f"a dump cannot be read: {error}")
            self._outcomes[ends, name] = self._judge(*self._loaded, name)
        return self._outcomes[ends, name]

    def _judge(self, ends: PassEnds, before: Module, after: Module, name: str | None) -> Outcome:
        if name is None:
            outcome = compare_modules(before, after, self._settings, self._entry)
            return outcome.led_by("the whole module, over the whole pass")
        old, new = _find(before, name), _find(after, name)
        if old is None or new is None:
            return self._once(ends, None)
        is_public = old in before.public_functions
        refined = with_arguments_of(new, old, ranked_too=not is_public)
        outcome = compare(refined, new, for_function(self._settings, refined, self._entry))
        if not is_public and not outcome.agrees and _is_needed(before, old):
            # A pass may change such a function in ways that the public ones cannot tell.
            return self._once(ends, None)
        return outcome.led_by(f"all of @{name}, over the whole pass")


def _find(module: Module, name: str) -> Op | None:
    return next((op for op in module.functions if op.symbol == name), None)


def _is_needed(module: Module, function: Op) -> bool:
    """Whether a public function calls `function`, or it is one that runs before them."""
    is_private = function.attr("sym_visibility", "public") != "public"
    return not is_private or function in reachable_functions(module.public_functions)
