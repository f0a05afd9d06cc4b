"""Audits the current step's rule, opens the counterexample, and comes back from it."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from irstep.ir.errors import counted
from irstep.rewrites.check.settings import Settings
from irstep.rewrites.check.verdict import Verdict
from irstep.rewrites.run.document import Document, open_document
from irstep.rewrites.run.request import Request, Run
from irstep.tui.session.apart import Pause, apart
from irstep.tui.session.dialogs import Dialog, confirm
from irstep.tui.session.rows import Job, row, wrapped
from irstep.tui.session.state import Left, Session

from .opening import watch_files

if TYPE_CHECKING:
    from irstep.rewrites.audit.instance import Instance
    from irstep.rewrites.audit.search import Audit
    from irstep.rewrites.audit.subjects import Subject


def audit_rule(session: Session) -> Job | None:
    """In a counterexample, the same key leads back."""
    if session.left is None:
        return _audit(session)
    if session.forks() - session.saved_forks:
        session.dialog = confirm("This example's branches are not saved. Go back?", _go_back)
        return None
    return _go_back(session)


def _audit(session: Session) -> Job:
    from irstep.tui.session.suspects import own_instance, step_subject

    find, seed, counts = step_subject(session), session.run.setting.seed, [0]
    step, instance = session.timeline.current, own_instance(session)
    assert step is not None

    def work(pause: Pause) -> tuple[Audit, tuple[Document, Run] | None]:
        audit = _search(find(), seed, instance, pause, partial(counts.__setitem__, 0))
        return audit, _started(audit, seed)

    waiting = apart(work, session.verdicts.may_run)
    try:
        while True:
            next(waiting)
            yield f"auditing {step.cause.rule}: {counted(counts[0], 'program')}"
    except StopIteration as done:
        audit, example = done.value
    if example is None:
        session.dialog = _report(audit, min(76, session.screen.size[0] - 8))
    else:
        yield from _open(session, audit, *example)


def _search(
    subject: Subject,
    seed: int,
    instance: Instance | None,
    pause: Pause,
    count: Callable[[int], None],
) -> Audit:
    """A drawn program is smaller than the user's instance, which serves if none shows the fault."""
    from irstep.rewrites.audit.instance import luck_in
    from irstep.rewrites.audit.reproducer import reproduced
    from irstep.rewrites.audit.search import auditing

    steps = auditing(subject, seed)
    try:
        while True:
            pause()
            count(next(steps))
    except StopIteration as done:
        audit: Audit = done.value
    if audit.reproducer is not None or instance is None:
        return audit
    luck = luck_in(instance, subject, Settings(seed, pause=pause))
    if luck and (shown := reproduced(subject, luck.text, seed)):
        verdict, reason = shown.outcome.verdict, shown.outcome.reason
        return replace(audit, verdict=verdict, reason=reason, reproducer=shown)
    return audit


def _started(audit: Audit, seed: int) -> tuple[Document, Run] | None:
    """It is a real file, so that the command line that `e` copies runs it again."""
    if (shown := audit.reproducer) is None:
        return None
    path = Path(tempfile.mkdtemp(prefix="irstep-audit-"), "counterexample.mlir")
    path.write_text(shown.text, encoding="utf-8")
    document = open_document(str(path))
    return document, Request(str(path), plan=shown.plan, seed=seed).start(document, 1)


def _report(audit: Audit, width: int) -> Dialog:
    fired, verdict = f"It fired on {counted(audit.fired, 'drawn program')}", audit.verdict
    if verdict is None:
        head = ("untested", "unknown")
        words = f"No drawn program made it fire. What stood in the way: {audit.reason}."
    else:
        head = (f"{verdict.sign} {verdict.value}", verdict.value)
        unjudged = audit.fired - audit.judged
        rest = f" The checker could not judge {unjudged:,} of them." if unjudged else ""
        words = {
            Verdict.SAME: f"{fired}, and no counterexample was found.{rest}",
            Verdict.EDGE: f"{fired}, and differs only at extremes: {audit.reason}.{rest}",
        }.get(verdict, f"{fired}, but gets no verdict: {audit.reason}.")
    return Dialog(f"The audit of {audit.name}", [row(head), *wrapped(width, words)])


def _open(session: Session, audit: Audit, document: Document, run: Run) -> Job:
    assert audit.reproducer is not None
    session.left = Left(
        session.document,
        session.run,
        session.timeline.position,
        session.graph.look,
        session.breakpoints,
        session.watched,
        session.saved_forks,
        len(session.forks() - session.saved_forks),
    )
    session.document, session.breakpoints, session.saved_forks = document, [], set()
    session.adopt(run, session.graph.look)
    watch_files(session)
    yield from session.travel(audit.reproducer.number)
    if not session.screen.is_wide:
        session.screen.show("check")
    hiding = ", ".join(run.request.plan.disabled)
    without = f", with {hiding} disabled" if hiding else ""
    session.say(f"a counterexample to {audit.name}{without}. U goes back")


def _go_back(session: Session) -> Job:
    """A run is adopted at its start. A rule file that was edited meanwhile is then reloaded."""
    left = session.left
    assert left is not None
    while left.run.timeline.back() is not None:
        yield f"going back to {left.document.name}"
    session.left, session.document, session.breakpoints = None, left.document, left.breakpoints
    session.watched, session.saved_forks, session.problem = left.watched, left.saved_forks, None
    session.adopt(left.run, left.look)
    yield from session.travel(left.position)
