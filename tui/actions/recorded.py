"""Why not and what if, where the steps are a real compiler's.

It is imported when a key asks for it, so that the app starts without the recorder.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from irstep.ir.core import Op
from irstep.ir.errors import IrstepError
from irstep.rewrites.debug.what_if import upcoming
from irstep.rewrites.history.branch import Branch
from irstep.rewrites.record.events import Result
from irstep.rewrites.record.stages import Playback
from irstep.rewrites.record.what_if import without
from irstep.rewrites.record.why import as_attempt, patterns, tried
from irstep.tui.session.dialogs import Dialog
from irstep.tui.session.graph import Mode
from irstep.tui.session.rows import Job, row
from irstep.tui.session.state import Session

_LISTED = 60
_WITH_ACCOUNT = 5


def why_at(session: Session, playback: Playback, op: Op | None) -> None:
    """With no op selected, the root of the next step."""
    step = None if op else upcoming(session.timeline) or session.timeline.current
    op = op or (step.matched[0] if step and step.matched else None)
    if op is None:
        raise IrstepError("select an op, or ask about a pattern with R")
    subjects = (
        f"What the compiler tried at this {op.name}",
        f"No pattern was tried at this {op.name}.",
    )
    _show(session, playback, set(patterns(playback)), {op}, subjects)


def ask_pattern(session: Session, playback: Playback) -> None:
    def where(session: Session, name: str) -> None:
        subjects = f"Where {name} is tried", f"{name} was not tried at any op of this state."
        _show(session, playback, {name}, set(session.timeline.module.walk()), subjects)

    rows = [row(name, command=partial(where, name=name)) for name in patterns(playback)]
    session.dialog = Dialog("Where was this pattern tried?", rows)


def _show(
    session: Session, playback: Playback, names: set[str], ops: set[Op], subjects: tuple[str, str]
) -> None:
    timeline = session.timeline
    found = tried(timeline, playback, names, ops)
    found.sort(key=lambda one: (one.result is not Result.APPLIED, not any(one.last.reasons)))
    shown = [as_attempt(timeline, one, n < _WITH_ACCOUNT) for n, one in enumerate(found[:_LISTED])]
    more = f" ({_LISTED} of {len(found):,})" if len(found) > _LISTED else ""
    session.findings.why = subjects[0] + more if found else subjects[1], shown
    session.screen.show("why")
    if found and found[0].op.block is not None:
        session.graph.show(Mode.FOCUS, found[0].op, found[0].op.function)


def ask_disable(
    session: Session, playback: Playback, compare: Callable[[Session, Branch], Job]
) -> None:
    """The patterns of this step and the next come first."""
    timeline, compiled = session.timeline, session.run.part.compiled
    if compiled is None or compiled.recording.command is None:
        raise IrstepError("a saved run never runs its command; use irstep record --disable TEXT")

    def disable(session: Session, text: str) -> Job:
        if not text.strip():
            raise IrstepError("type a part of a pattern's name")
        old = timeline.branch
        yield from without(timeline, compiled, playback, text.strip())
        session.moved()
        yield from compare(session, old)
        session.say(f"a new branch, without {text}. B lists the branches")

    applied = [one.pattern for one in playback.history.trials if one.result is Result.APPLIED]
    near = [step.cause.rule for step in (timeline.current, upcoming(timeline)) if step]
    names = dict.fromkeys([*(name for name in near if name in applied), *applied])
    rows = [
        row(("disable ", "removed"), name, command=partial(disable, text=name)) for name in names
    ]
    title = "Run the command again, which writes its files again, and…"
    session.dialog = Dialog(title, rows, otherwise=disable)
