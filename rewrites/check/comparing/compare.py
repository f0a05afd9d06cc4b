"""Compares two functions, and gives a verdict. Large ones are compared where they differ."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from irstep.ir.analysis.extract import copy_with_module
from irstep.ir.analysis.loops import given_by, handed_on
from irstep.ir.analysis.state import (
    callees,
    is_resource,
    reachable_ops,
    state_identities,
    variable_identities,
    writes_state,
)
from irstep.ir.core import Op, Value
from irstep.ir.dialects import definitions, has, is_removable
from irstep.ir.dialects.runtime import EvalError
from irstep.ir.errors import ValuesUnknownError
from irstep.ir.traits import Trait
from irstep.ir.types import compatible, held_type
from irstep.rewrites.check.judging.signature import mismatch
from irstep.rewrites.check.probing.budget import COSTLY_FROM, HEAVY_FROM, work_of
from irstep.rewrites.check.quantized.ends import real_inputs, with_real_ends
from irstep.rewrites.check.settings import Settings
from irstep.rewrites.check.verdict import Error, Outcome, Verdict, worst_of

from .changes import Changes, Site
from .elided import filled
from .trial import Trial

_MOST_ALIASES = 8
_BEHIND = 3


def compare(before: Op, after: Op, settings: Settings | None = None) -> Outcome:
    """Whether the function `after` computes what `before` does."""
    settings = settings or Settings()
    settings = replace(
        settings, inputs=settings.inputs and real_inputs(before, after, settings.inputs)
    )
    before, after = with_real_ends(before, after)
    if outcome := mismatch(before, after, settings.in_pass):
        return outcome
    try:
        sides = filled(before, after, settings.seed)
    except (EvalError, ValuesUnknownError) as error:
        return Outcome(Verdict.UNKNOWN, str(error))
    outcome = _Comparison(sides.before, sides.after, settings).conclude()
    if outcome.verdict is Verdict.DIFFERS and sides.doubt:
        return Outcome(Verdict.UNKNOWN, f"{outcome.reason}, but {sides.doubt}", outcome.probes)
    if outcome.verdict is Verdict.UNKNOWN and _hand_on_alike(before, after):
        reason = "by construction: both sides hand on the same arguments"
        return Outcome(Verdict.SAME, reason, error=Error())
    if outcome.agrees:
        outcome = next(_aliased(sides.before, sides.after, settings), outcome)
    return outcome.noted(sides.note)


class _Comparison:
    def __init__(self, before: Op, after: Op, settings: Settings) -> None:
        self.before, self.after, self.settings = before, after, settings
        self.trial: Trial | None = None
        self._whole: Outcome | None = None

    def conclude(self) -> Outcome:
        if self.settings.bound is not None:
            return self.whole()
        is_small = work_of(self.before, {}) <= COSTLY_FROM or len(reachable_ops(self.before)) < 4
        if is_small and self.whole().verdict.is_finding():
            return self.whole()
        if is_small and self.whole().agrees and not (self.trial and self.trial.unseen):
            return self.whole()
        if not is_small and (finding := self.whole(own_only=True)).verdict.is_finding():
            return finding
        changes = Changes(self.before, self.after)
        if changes.sites == []:
            return self._unchanged()
        return (changes.sites and self._by_sites(changes, changes.sites, is_small)) or self.whole()

    def whole(self, own_only: bool = False) -> Outcome:
        if self._whole is not None:
            return self._whole
        try:
            self.trial = self.trial or Trial(self.before, self.after, self.settings)
            outcome = self.trial.own_inputs() if own_only else self.trial.conclude()
        except (EvalError, ValuesUnknownError) as error:
            outcome = Outcome(Verdict.UNKNOWN, str(error))
        if outcome is None or (own_only and not outcome.verdict.is_finding()):
            return Outcome(Verdict.UNKNOWN, "not run yet")
        self._whole = outcome
        return outcome

    def _unchanged(self) -> Outcome:
        """An op that irstep does not know may depend on more than its text."""
        known = definitions()
        if any(
            op.opaque or op.role not in known
            for op in reachable_ops(self.before)
            if op.function is not op
        ):
            return self.whole()
        return Outcome(Verdict.SAME, "by construction: the two sides are equal", error=Error())

    def _by_sites(self, changes: Changes, sites: list[Site], is_small: bool) -> Outcome | None:
        """The rest is unchanged, so sites that agree on any inputs settle it. One that differs is
        tried again among its neighbours, and then with the others that differ."""
        size = sum(1 for f in (self.before, self.after) for op in f.body if op.operands and op.next)
        verdicts: dict[Site, Outcome] = {}
        passed: list[Outcome] = []
        for widen in (list, changes.with_context, changes.joined):
            sites = widen(sites)
            if sum(map(len, sites)) >= size and len(sites) == 1 and not _is_one_call(sites[0]):
                return self._as_one_site(changes, verdicts)
            verdicts |= {site: self._site(changes, site) for site in sites if site not in verdicts}
            passed += [verdicts[site] for site in sites if verdicts[site].agrees]
            if not (sites := [site for site in sites if not verdicts[site].agrees]):
                return self._agreement(passed)
        site = min(sites, key=lambda site: not verdicts[site].verdict.is_finding())
        local, whole = verdicts[site].led_by(changes.words(site)), self.whole()
        if whole.verdict.is_finding():
            return whole.led_by(changes.words(site))
        if not local.verdict.is_finding():
            return whole if whole.agrees else local
        if local.error and 0 < local.error.relative <= self.settings.tolerance:
            # A tolerance is on the function's results, so only those can tell.
            return whole
        is_benign = (
            whole.agrees and self.trial and self.trial.is_responsive and _is_everywhere(local)
        )
        if is_benign or (is_small and whole.probes):
            return self._unless_unseen(site)
        return local.noted("shown on the ops around the change, not in the function's results")

    def _as_one_site(self, changes: Changes, verdicts: dict[Site, Outcome]) -> Outcome:
        """Where the ops around the changes are all that there is."""
        differing = [site for site, outcome in verdicts.items() if outcome.verdict.is_finding()]
        return self._unless_unseen(frozenset().union(*differing)) if differing else self.whole()

    def _unless_unseen(self, site: Site) -> Outcome:
        """The whole verdict, unless a gate at or behind a site that differs kept that hidden."""
        whole = self.whole()
        near = set(site)
        for _ in range(_BEHIND):
            near |= {user for op in near for result in op.results for user in result.users}
        for tally, way in self.trial.unseen if self.trial and whole.agrees else ():
            if tally.op in near:
                reason = f"the sides differ where no probe reached: {tally.words(way)}"
                return replace(whole, verdict=Verdict.UNKNOWN, reason=reason, witness=None)
        return whole

    def _site(self, changes: Changes, site: Site) -> Outcome:
        settings = replace(self.settings, inputs=None, tolerance=0)
        cut, is_widened = changes.cut(site), site not in (changes.sites or ())
        if cut is None:
            return Outcome(Verdict.UNKNOWN, "the change cannot be cut out")
        if _is_one_call(site) and work_of(cut[0], {}) > HEAVY_FROM:
            old, new = (
                callees(op)[0] for op in sorted(site, key=lambda op: op.function is self.after)
            )
            return compare(old, new, settings).led_by(f"in @{old.symbol}")
        cut = with_real_ends(*cut)
        if mismatch(*cut):
            return Outcome(Verdict.UNKNOWN, "the types change with it")
        comparison = _Comparison(*cut, settings)
        outcome = comparison.whole()
        if outcome.verdict.is_finding() and _is_unused(site):
            # The ops that take the same values elsewhere may rule these inputs out.
            return Outcome(Verdict.UNKNOWN, f"{outcome.reason}, but nothing uses these ops")
        if outcome.agrees and comparison.trial and comparison.trial.unseen and is_widened:
            return comparison._unless_unseen(frozenset().union(*Changes(*cut).sites or ()))
        return outcome

    def _agreement(self, sites: list[Outcome]) -> Outcome:
        """The whole has the last word where it has run."""
        if self._whole is not None and self._whole.agrees:
            return self._whole
        places = "the place" if len(sites) == 1 else f"the {len(sites)} places"
        outcome = worst_of(sites).led_by(f"compared at {places} where the sides differ")
        own = self.trial and self.trial.error
        return replace(outcome, error=own).noted("measured on your inputs") if own else outcome


def _hand_on_alike(before: Op, after: Op) -> bool:
    """Such functions need no probe, so they may take what cannot be drawn."""
    blocks = [block for function in (before, after) for block in function.regions[0].blocks]
    ops = [op for block in blocks for op in block if op is not block.last]
    if len(blocks) != 2 or any(op.opaque or not has(op, Trait.IDENTITY) for op in ops):
        return False
    old, new = ([handed_on(value) for value in given_by(block)] for block in blocks)
    is_plain = all(value.op is None for value in (*old, *new))
    return is_plain and [value.index for value in old] == [value.index for value in new]


def _is_one_call(site: Site) -> bool:
    return len(site) == 2 and all(len(callees(op)) == 1 for op in site)


def _is_unused(site: Site) -> bool:
    users = (user for op in site for result in op.results for user in result.users)
    return all(map(is_removable, site)) and site.issuperset(users)


def _is_everywhere(finding: Outcome) -> bool:
    """Whether most elements differed on the first probe. Any run of the whole function then has
    that difference within it, and results that agree do so in spite of it."""
    witness = finding.witness
    if witness is None or finding.probes > 1:
        return False
    old, new = (outputs.get(witness.output) for outputs in (witness.before, witness.after))
    return (
        old is not None and new is not None and old.shape == new.shape and np.mean(old != new) > 0.5
    )


def _aliased(before: Op, after: Op, settings: Settings) -> Iterator[Outcome]:
    """The findings when two resource arguments are one variable. An op that takes both, as an
    optimizer takes a weight and its momentum, shows that they are meant to be two."""
    stated = variable_identities(before)
    resources = [value for value in before.body.arguments if is_resource(value.type)]
    if len(resources) < 2 or len(before.body.arguments) != len(after.body.arguments):
        return
    pairs = [
        (v, w)
        for v, w in combinations(resources, 2)
        if not (v.index in stated and w.index in stated) and _may_be_one(v, w)
    ]
    if pairs and (writes_state(before) or writes_state(after)):
        for v, w in pairs[:_MOST_ALIASES]:
            copies = copy_with_module(before), copy_with_module(after)
            for copy in copies:
                state_identities(copy, {v.index: -1, w.index: -1})
            outcome = _Comparison(*copies, replace(settings, inputs=None)).whole()
            if outcome.verdict is Verdict.DIFFERS:
                yield outcome.led_by(f"where {v.name} and {w.name} alias, being one variable")


def _may_be_one(v: Value, w: Value) -> bool:
    held = held_type(v.type), held_type(w.type)
    fits = held[0] is not None and held[1] is not None and compatible(held[0], held[1])
    return fits and not any(w.is_used_by(user) and not callees(user) for user in v.users)
