"""Forks a timeline by a user's choice. The old branch stays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from irstep.ir.core import Op
from irstep.ir.errors import IrstepError
from irstep.rewrites.driver.greedy import RuleIndex, matches
from irstep.rewrites.history.branch import Branch
from irstep.rewrites.history.control import Choice, Control, Overrides, WhatIf
from irstep.rewrites.history.step import Reason, Stage, Step, Stop
from irstep.rewrites.history.timeline import Timeline
from irstep.rewrites.rules.rule import Rule

StagesOf = Callable[[str], list[Stage]]
"""Gives the stages for the name of a rule set."""


def upcoming(timeline: Timeline) -> Step | None:
    """The next step, without staying on it."""
    step = timeline.forward()
    if step is not None:
        timeline.back()
    return step


def active_stage(timeline: Timeline) -> int | None:
    """The index of the stage that gives the next step; at the end, of the last that ran."""
    if upcoming(timeline) is not None:
        return timeline.branch.stage_of(timeline.position + 1)
    return len(timeline.branch.stage_starts) - 1 if timeline.branch.stage_starts else None


def active_rules(timeline: Timeline) -> Sequence[Rule]:
    """The active stage's rules as the driver has them here, after the user's choices."""
    index = active_stage(timeline)
    rules = () if index is None else timeline.stages[index].rules
    return _overrides_at(timeline.branch, timeline.position).applied_to(rules)


def can_fire(timeline: Timeline, limit: int = 500) -> list[tuple[Rule, Op]]:
    """The matches that the active stage has now."""
    index = RuleIndex(active_rules(timeline))
    found = (
        (rule, op) for op in timeline.module.walk() for rule in index.at(op) if matches(rule, op)
    )
    return list(islice(found, limit))


def choice_at(
    timeline: Timeline, kind: WhatIf, name: str, op: Op | None = None, benefit: int = 0
) -> Choice:
    """A choice for the timeline's present state."""
    ops = enumerate(timeline.module.walk()) if op is not None else ()
    number = next((index for index, each in ops if each is op), None)
    return Choice(timeline.position, kind, name, number, benefit)


def fork(timeline: Timeline, choice: Choice, stages_of: StagesOf | None = None) -> Branch:
    """Go on from step `choice.at` in a new branch, and make that the present one."""
    if not timeline.seek(choice.at):
        raise IrstepError(f"cannot {choice}: the run ends at step {timeline.position}")
    timeline.total(0)
    old, at = timeline.branch, choice.at
    op = None if choice.op is None else next(islice(timeline.module.walk(), choice.op, None), None)
    if choice.kind is WhatIf.RUN:
        assert stages_of is not None
        begun = old.stage_of(at) + 1
        stages, resumed = [*old.stages[:begun], *stages_of(choice.name)], None
    else:
        resumed = active_stage(timeline)
        if resumed is None or old.stages[resumed].resume is None:
            raise IrstepError("there is no rule to choose about here; run a pack from here instead")
        stages, begun = list(old.stages), resumed + 1
    branch = Branch(
        stages,
        old,
        (*(made for made in old.choices if made.at <= at), choice),
        _overrides(_overrides_at(old, at), choice, op),
        old.steps[:at],
        old.totals[: at + 1],
        [min(start, at) for start in old.stage_starts[:begun]],
        [*old.endings, Stop(Reason.FIXPOINT)][: begun if resumed is None else resumed],
    )
    if resumed is not None and (resume := stages[resumed].resume) is not None:
        cursor = old.steps[at - 1].cursor if at > branch.stage_starts[resumed] else None
        forced = (choice.name, op) if choice.kind is WhatIf.FIRE and op is not None else None
        branch.running = resume(timeline.module, Control(cursor, branch.overrides, forced))
    timeline.switch(branch, at)
    return branch


def _overrides_at(branch: Branch, number: int) -> Overrides:
    """Those in force after step `number`: a choice that was made later does not count."""
    while branch.parent is not None and branch.choices[-1].at > number:
        branch = branch.parent
    return branch.overrides


def _overrides(old: Overrides, choice: Choice, op: Op | None) -> Overrides:
    if choice.kind is WhatIf.DISABLE:
        return replace(old, disabled=old.disabled | {choice.name})
    if choice.kind is WhatIf.BENEFIT:
        return replace(old, benefits={**old.benefits, choice.name: choice.benefit})
    if choice.kind in (WhatIf.SKIP, WhatIf.FIRE) and op is not None:
        pair = {(choice.name, op)}
        return replace(
            old, skipped=old.skipped | pair if choice.kind is WhatIf.SKIP else old.skipped - pair
        )
    return old
