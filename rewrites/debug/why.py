"""Why a rule does or does not fire: the driver's matcher, run again with a trace."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from irstep.ir.core import Op
from irstep.ir.dialects import has
from irstep.ir.traits import Trait
from irstep.rewrites.driver.greedy import RuleIndex
from irstep.rewrites.driver.rewriter import is_dead
from irstep.rewrites.driver.tidying import driving_of, is_trivially_dead, tidied
from irstep.rewrites.history.timeline import Timeline
from irstep.rewrites.rules.declared import ANSWERS
from irstep.rewrites.rules.malformed import flaw_near
from irstep.rewrites.rules.matcher import Observation, match
from irstep.rewrites.rules.pattern import Either, OpPattern, Pattern, Variadic
from irstep.rewrites.rules.rule import Match, Rule
from irstep.rewrites.rules.user_code import describe_failure


@dataclass(frozen=True)
class Attempt:
    """One rule tried at one op. `ops` are those that did match, the root first. `fitting`
    has those that are where the pattern wants one, whatever test failed first. `stand_ins` has
    those of irstep's that answered for C++ helpers, with each answer that was true or false."""

    rule: Rule
    op: Op
    matched: bool
    reason: str
    findings: tuple[Observation, ...]
    ops: tuple[Op, ...]
    fitting: Sequence[Op] = ()
    stand_ins: Mapping[str, bool | None] = field(default_factory=dict, hash=False)

    @property
    def blocked(self) -> bool:
        """Whether all held but a condition that could not be decided."""
        return bool(self.findings) and self.findings[-1].holds is None

    @property
    def is_near(self) -> bool:
        """Whether all of the pattern's ops are there, or two that are not constants."""
        pattern = self.rule.pattern
        computing = sum(not has(op, Trait.CONSTANT) for op in self.fitting)
        is_there = computing > 1 or len(self.fitting) == pattern.size
        return self.blocked or (bool(pattern.names) and is_there)

    @property
    def nearness(self) -> tuple[bool, bool, bool, int, float, int]:
        """Larger for a nearer miss. The pattern's ops that are there count for it, and those that
        are not against it. Then comes the share that held."""
        held, size = sum(each.holds is True for each in self.findings), self.rule.pattern.size
        share = held / (size + len(self.rule.conditions))
        fit = 2 * len(self.fitting) - size
        return self.matched, self.blocked, self.is_near, fit, share, held + len(self.ops)


def _fitting(pattern: Pattern, op: Op | None) -> list[Op]:
    if not (op and isinstance(pattern, OpPattern) and op.name in (pattern.names or [op.name])):
        return []
    found, makers = [op], [value.op for value in op.operands]
    for inner in pattern.operands or ():
        members = (inner.members or ()) if isinstance(inner, Either | Variadic) else (inner,)
        taken, makers = makers[: len(members) or 1], makers[len(members) or 1 :]
        orders = (taken, taken[::-1]) if isinstance(inner, Either) else (taken,)
        ways = [list(chain(*map(_fitting, members, order))) for order in orders]
        found += sorted(ways, key=len)[-1]
    return found


def attempt(rule: Rule, op: Op) -> Attempt:
    trace: list[Observation] = []
    partial, answers = Match(op), dict[str, bool | None]()
    token = ANSWERS.set(answers)
    try:
        matched = match(rule, op, trace, partial) is not None
    except (Exception, SystemExit) as error:  # noqa: BLE001 - a user's condition may raise
        trace.append(Observation(0, describe_failure(error, rule.origin), False))
        matched = False
    finally:
        ANSWERS.reset(token)
    reason = "it matches" if matched else trace[-1].text
    if matched and rule.is_built_in and (flaw := flaw_near(partial.ops)):
        reason += f", but may be skipped, as {flaw}"
    fitting = _fitting(rule.pattern, op)
    return Attempt(rule, op, matched, reason, tuple(trace), tuple(partial.ops), fitting, answers)


def attempts_at(op: Op, index: RuleIndex) -> list[Attempt]:
    """Each rule that is rooted at `op`, in the driver's order. Of several that match, all but
    the first say what beats them."""
    found = [attempt(rule, op) for rule in index.at(op)]
    winner = next((one for one in found if one.matched), None)
    if winner is None:
        return found
    driving = winner.rule.driving
    dead = is_trivially_dead(op, driving) if driving else is_dead(op)
    return [
        replace(one, reason=_beaten(one.rule, winner.rule, dead))
        if one.matched and (dead or one is not winner)
        else one
        for one in found
    ]


def explain(ops: Iterable[Op], rules: Sequence[Rule], only: str | None = None) -> list[Attempt]:
    """The attempts of `rules` at `ops`, nearest miss first; with `only`, that one rule's."""
    index = RuleIndex(rules)
    wanted = RuleIndex(rule for rule in rules if only in (None, rule.name))
    roots = [op for op in ops if wanted.at(op)]
    found = [one for op in roots for one in attempts_at(op, index)]
    if driving := driving_of(rules):
        with tidied(dict.fromkeys(op.function or op.top for op in roots), driving) as names:
            again = [one for op in roots for one in attempts_at(op, index)] if names else found
        found = [_after(names, *pair) for pair in zip(found, again, strict=True)]
    return sorted(
        (one for one in found if only in (None, one.rule.name)),
        key=lambda one: one.nearness,
        reverse=True,
    )


def _after(names: Mapping[Op, str], before: Attempt, after: Attempt) -> Attempt:
    """MLIR's driver tidies before it tries a rule, so that is the outcome which counts."""
    if after.reason == before.reason:
        return before
    near = [*after.ops, *(value.op for op in after.ops for value in op.operands if value.op)]
    steps = sorted({names[op] for op in near if op in names} or set(names.values()))
    return replace(after, reason=f"{after.reason}, after {' and '.join(steps)}")


def stand_in_words(attempt: Attempt) -> str:
    answers = (
        name if answer is None else f"{name} ({str(answer).lower()})"
        for name, answer in attempt.stand_ins.items()
    )
    return f"irstep's stand-in answered for {', '.join(answers)}"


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
