"""Tells where a compiler tried a pattern, and what it said."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, replace

from irstep.ir.core import Op
from irstep.ir.errors import IrstepError
from irstep.rewrites.debug.what_if import active_stage
from irstep.rewrites.debug.why import Attempt, attempt
from irstep.rewrites.history.timeline import Timeline
from irstep.rewrites.rules.matcher import Observation
from irstep.rewrites.rules.pattern import OpPattern
from irstep.rewrites.rules.rule import Match, Origin, Rule

from .events import Result, Trial
from .stages import Playback

_SAID = {
    Result.APPLIED: "it was applied",
    Result.FAILED: "it failed, and the compiler gave no reason",
    Result.DISABLED: "it was disabled",
    Result.TAKEN_BACK: "it was applied, and taken back with the pattern that made this op",
    Result.UNFINISHED: "the compiler stopped within it",
}


@dataclass(frozen=True)
class Tried:
    """A pattern that ended in the same way `times` times at an op. `last` is the last of them."""

    playback: Playback
    op: Op
    last: Trial
    times: int

    @property
    def pattern(self) -> str:
        return self.last.pattern

    @property
    def result(self) -> Result:
        return self.last.result

    @property
    def stage(self) -> str:
        return self.last.within.title

    @property
    def reason(self) -> str:
        has_reason = self.result is Result.FAILED and any(self.last.reasons)
        return "; ".join(self.last.reasons) if has_reason else _SAID[self.result]

    @property
    def after_step(self) -> int | None:
        """None until the timeline has come so far."""
        return self.playback.steps_until(self.last.after)


def playback_of(timeline: Timeline) -> Playback | None:
    """The recording that the present branch follows, if any."""
    sources = (stage.source for stage in reversed(timeline.stages))
    return next((source for source in sources if isinstance(source, Playback)), None)


def playback_at(timeline: Timeline) -> Playback | None:
    """Likewise, unless irstep's own rules have taken over by this step."""
    playback = playback_of(timeline)
    stage = active_stage(timeline) if playback else None
    return None if stage is not None and timeline.stages[stage].rules else playback


def patterns(playback: Playback) -> list[str]:
    """Those that the compiler tried."""
    return sorted({trial.pattern for trial in playback.history.trials})


def tried(
    timeline: Timeline, playback: Playback, names: Container[str], ops: Container[Op]
) -> list[Tried]:
    """The attempts of these patterns at these ops, in the compiler's order."""
    reach(timeline, playback, playback.first)
    groups: dict[tuple[str, Op, Result, tuple[str, ...]], list[Trial]] = {}
    for trial in playback.history.trials:
        op = playback.op(trial.root, trial.after) if trial.pattern in names else None
        if op is not None and op in ops:
            groups.setdefault((trial.pattern, op, trial.result, trial.reasons), []).append(trial)
    return [Tried(playback, key[1], trials[-1], len(trials)) for key, trials in groups.items()]


def account(timeline: Timeline, one: Tried) -> Attempt | None:
    """irstep's own match of a pattern that failed, on the state that the compiler tried it on.
    It needs the pattern's `.td` file."""
    rules, here = one.playback.sources.rules(one.pattern), timeline.position
    if not rules or one.result is not Result.FAILED:
        return None
    reach(timeline, one.playback, one.last.after)
    try:
        is_there = one.after_step is not None and timeline.seek(one.after_step) and one.op.block
        found = [attempt(rule, one.op) for rule in rules] if is_there else []
        return max(found, key=lambda each: each.nearness, default=None)
    finally:
        timeline.seek(here)


def as_attempt(timeline: Timeline, one: Tried, with_account: bool) -> tuple[Attempt, str]:
    """For a view of a rule's attempts: the attempt, and when it was made."""
    origin = one.playback.sources.origin(one.pattern) or Origin("", 0)
    rule = Rule(one.pattern, OpPattern((one.op.name,)), (), _only_in_compiler, 0, "", origin)
    said = Observation(0, one.reason, False)
    found = Attempt(rule, one.op, one.result is Result.APPLIED, one.reason, (said,), (one.op,))
    if with_account and (own := account(timeline, one)):
        clauses = (replace(each, depth=each.depth + 1) for each in own.findings)
        found = replace(found, findings=(said, *clauses), ops=own.ops or found.ops)
    times = f", {one.times:,} times" if one.times > 1 else ""
    when = "later" if one.after_step is None else f"after step {one.after_step:,}"
    return found, f"in {one.stage}{times}, {when}"


def reach(timeline: Timeline, playback: Playback, changes: int) -> None:
    """Compute the steps of the first `changes` changes."""
    here = timeline.position
    try:
        while playback.steps_until(changes) is None and timeline.seek(len(timeline.steps) + 1):
            pass
    finally:
        timeline.seek(here)


def _only_in_compiler(_: Match) -> None:
    raise IrstepError("only the compiler can apply its pattern")
