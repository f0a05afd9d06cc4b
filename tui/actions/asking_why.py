"""Asking why a rule did not fire."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from irstep.ir.errors import IrstepError
from irstep.rewrites.debug.why import Attempt, explain, taken_away
from irstep.rewrites.planning.rule_sets import load_rules, pack_names
from irstep.rewrites.rules.rule import Rule
from irstep.tui.session.dialogs import Dialog
from irstep.tui.session.graph import Mode, is_live
from irstep.tui.session.rows import Job, row
from irstep.tui.session.state import Session

from .opening import restart

_LISTED = 30
_WITH_HISTORY = 5


def rules_at_hand(session: Session) -> list[Rule]:
    """Those of the run; with none, those of every pack."""
    rules = [rule for stage in session.timeline.stages for rule in stage.rules]
    return list(dict.fromkeys(rules or (r for pack in pack_names() for r in load_rules(pack))))


def why_not(session: Session) -> None:
    """With nothing selected, the nearest misses of the whole function."""
    from irstep.rewrites.record.why import playback_at

    from .recorded import why_at

    graph = session.graph
    op = graph.op if graph.selected is not None else None
    if playback := playback_at(session.timeline):
        return why_at(session, playback, op)
    rules = rules_at_hand(session)
    if op is None:
        # A rule for any op, such as constant folding, would be a near miss everywhere.
        found = explain(graph.function.walk(), [r for r in rules if r.pattern.names] or rules)
        misses = [one for one in found if not one.matched] or found
        return _show(
            session, "Nearest misses" if misses else "No rule is rooted at any op here.", misses
        )
    if not is_live(op):
        raise IrstepError("this op has been erased; p goes back to before that")
    found = explain([op], rules)
    if not found:
        # An op in the middle of a pattern is explained by the rules rooted further down.
        below = [op]
        for _ in range(6):
            below = list(
                dict.fromkeys([*below, *(u for o in below for r in o.results for u in r.users[:8])])
            )[:200]
        found = [one for one in explain(below, rules) if op in one.ops]
    _show(
        session, f"Rules for this {op.name}" if found else f"No rule is rooted at {op.name}.", found
    )


def ask_rule(session: Session) -> None:
    from irstep.rewrites.record.why import playback_at

    from .recorded import ask_pattern

    if playback := playback_at(session.timeline):
        return ask_pattern(session, playback)
    rules = {rule.name: rule for rule in rules_at_hand(session)}
    rows = [
        row(name, (f"  {rule.formula}"[:60], "dim"), command=partial(_nearest, name=name))
        for name, rule in rules.items()
    ]
    session.dialog = Dialog("Where did this rule come nearest?", rows)


def _nearest(session: Session, name: str) -> None:
    found = explain(session.timeline.module.walk(), rules_at_hand(session), name)
    _show(
        session, f"Nearest places for {name}" if found else f"No op is the root of {name}.", found
    )


def _show(session: Session, subject: str, attempts: Sequence[Attempt]) -> None:
    timeline, shown = session.timeline, []
    for index, one in enumerate(attempts[:_LISTED]):
        number = taken_away(timeline, one) if index < _WITH_HISTORY and not one.matched else None
        history = (
            f"it matched until step {number}, {timeline.steps[number - 1].cause.rule}"
            if number
            else ""
        )
        off = one.rule.name in timeline.branch.overrides.disabled
        shown.append((one, "it is disabled in this branch" if off else history))
    session.findings.why = subject, shown
    session.screen.show("why")
    if attempts:
        mark_attempt(session, attempts[0])


def mark_attempt(session: Session, attempt: Attempt) -> None:
    session.graph.show(Mode.FOCUS, attempt.op, attempt.op.function)
    session.graph.partial = attempt.ops


def assume(session: Session, helper: str, value: bool) -> Job:
    request = session.run.request
    options = request.plan.options
    options = replace(options, assumptions=(*options.assumptions, (helper, value)))
    yield from restart(session, replace(request, plan=replace(request.plan, options=options)))
    session.say(f"assuming that {helper} is {str(value).lower()}")
