"""Why a rule does or does not fire: the driver's matcher, run again with a trace."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from irstep.ir.core import Op
from irstep.rewrites.driver.greedy import RuleIndex
from irstep.rewrites.driver.rewriter import is_dead
from irstep.rewrites.history.timeline import Timeline
from irstep.rewrites.rules.malformed import flaw_near
from irstep.rewrites.rules.matcher import Observation, match
from irstep.rewrites.rules.rule import Match, Rule
from irstep.rewrites.rules.user_code import describe_failure


@dataclass(frozen=True)
class Attempt:
    """One rule tried at one op. `ops` are those that did match, the root first."""

    rule: Rule
    op: Op
    matched: bool
    reason: str
    findings: tuple[Observation, ...]
    ops: tuple[Op, ...]

    @property
    def blocked(self) -> bool:
        """Whether all held but a condition that could not be decided."""
        return bool(self.findings) and self.findings[-1].holds is None

    @property
    def nearness(self) -> tuple[bool, float, int]:
        """Larger for a nearer miss: the share of the rule that held, then the amount."""
        held = sum(finding.holds is True for finding in self.findings)
        amount = held + len(self.ops)
        return self.matched, held / (self.rule.pattern.size + len(self.rule.conditions)), amount


def attempt(rule: Rule, op: Op) -> Attempt:
    trace: list[Observation] = []
    partial = Match(op)
    try:
        matched = match(rule, op, trace, partial) is not None
    except (Exception, SystemExit) as error:  # noqa: BLE001 - a user's condition may raise
        trace.append(Observation(0, describe_failure(error, rule.origin), False))
        matched = False
    reason = "it matches" if matched else trace[-1].text
    if matched and rule.is_built_in and (flaw := flaw_near(partial.ops)):
        reason += f", but may be skipped, as {flaw}"
    return Attempt(rule, op, matched, reason, tuple(trace), tuple(partial.ops))


def attempts_at(op: Op, index: RuleIndex) -> list[Attempt]:
    """Each rule that is rooted at `op`, in the driver's order. Of several that match, all but
    the first say what beats them."""
    found = [attempt(rule, op) for rule in index.at(op)]
    winner = next((one for one in found if one.matched), None)
    if winner is None:
        return found
    dead = is_dead(op)
    return [
        Attempt(one.rule, op, True, _beaten(one.rule, winner.rule, dead), one.findings, one.ops)
        if one.matched and (dead or one is not winner)
        else one
        for one in found
    ]


def explain(ops: Iterable[Op], rules: Sequence[Rule], only: str | None = None) -> list[Attempt]:
    """The attempts of `rules` at `ops`, nearest miss first; with `only`, that one rule's."""
    index = RuleIndex(rules)
    wanted = RuleIndex(rule for rule in rules if only in (None, rule.name))
    found = [one for op in ops if wanted.at(op) for one in attempts_at(op, index)]
    return sorted(
        (one for one in found if only in (None, one.rule.name)),
        key=lambda one: one.nearness,
        reverse=True,
    )


def taken_away(timeline: Timeline, missed: Attempt, reach: int = 200) -> int | None:
    """The earlier step before which `missed` did match, if there is one among the last `reach`
    that touched its ops."""
    here, near = timeline.position, set(missed.ops)
    near.update(value.op for op in missed.ops for value in op.operands if value.op is not None)
    near.update(user for op in missed.ops for result in op.results for user in result.users)
    suspects = [
        number
        for number in range(here, timeline.made_by(missed.op), -1)
        for change in [timeline.steps[number - 1].change]
        if not (near.isdisjoint(change.added) and near.isdisjoint(change.modified))
    ]
    try:
        for number in suspects[:reach]:
            timeline.seek(number - 1)
            if attempt(missed.rule, missed.op).matched:
                return number
        return None
    finally:
        timeline.seek(here)


def _beaten(rule: Rule, winner: Rule, dead: bool) -> str:
    if dead:
        return "it matches, but the op has no user and is erased first"
    if winner.benefit > rule.benefit:
        return (
            f"it matches, but {winner.name} wins with benefit {winner.benefit} over {rule.benefit}"
        )
    return f"it matches, but {winner.name} has the same benefit and comes first"
