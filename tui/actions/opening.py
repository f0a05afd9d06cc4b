"""Opening a session, choosing its part and function, and reloading its rule files."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from irstep.ir.core import Op
from irstep.ir.cost.models import count_ops
from irstep.ir.dialects import has
from irstep.ir.errors import IrstepError, counted
from irstep.ir.traits import Trait
from irstep.rewrites.debug.what_if import fork
from irstep.rewrites.history.control import WhatIf
from irstep.rewrites.run.document import Document, open_document
from irstep.rewrites.run.request import Request, Run
from irstep.tui.draw.layout.worker import LayoutWorker
from irstep.tui.session.dialogs import Dialog, confirm
from irstep.tui.session.graph import Mode
from irstep.tui.session.rows import Job, Row, row
from irstep.tui.session.snapshot import Errand
from irstep.tui.session.state import Session
from irstep.tui.session.survey import Survey
from irstep.tui.session.verdicts import Verdicts

from .leaving import at_stake


def open_session(
    request: Request,
    document: Document | None,
    layouts: LayoutWorker,
    verdicts: Verdicts,
    survey: Survey,
    errand: Callable[[Errand, str], None],
) -> tuple[Session, Job | None]:
    """The session, and the work that brings it to the place at which it opens."""
    document = document or open_document(request.input, request.python, request.opt)
    run, skipped = _first_run(request, document)
    session = Session(document, run, layouts, verdicts, survey, errand)
    watch_files(session)
    if len(document.parts) > 1 and request.part is None:
        broken = f", {skipped} of them broken" if skipped else ""
        session.say(f"this has {len(document.parts)} parts{broken}: s picks one")
    if run.place is not None:
        run.timeline.switch(run.place[0], 0)
        return session, session.travel(run.place[1])
    return session, session.travel(1) if request.after is not None else None


def _first_run(request: Request, document: Document) -> tuple[Run, int]:
    """The first part that can be read and is not empty, and how many before it could not."""
    if request.part is not None or request.plan.function is not None or len(document.parts) == 1:
        return request.start(document, *document.choose(request.part, request.plan.function)), 0
    errors = []
    for number, part in enumerate(document.parts, 1):
        try:
            module = part.load()
        except IrstepError as error:
            errors.append(error)
            continue
        if module.op.body.first is not None or (number == len(document.parts) and not errors):
            return request.start(document, number, module), len(errors)
    raise errors[0]


def ask_function(session: Session) -> Job:
    document, rows = session.document, list[Row]()
    many = len(document.parts) > 1
    for number, part in enumerate(document.parts, 1):
        yield f"reading part {number} of {len(document.parts)}"
        lead = (f"part {number}, {part.label}  " if many else "", "dim")
        is_open = part is session.run.part or number == (session.run.request.part or 1)
        try:
            module = session.timeline.module if is_open else part.load()
        except IrstepError as error:
            words = error.report().split("\n")[0].rpartition("error: ")[2]
            rows.append(
                row(
                    lead,
                    (words[:70], "removed"),
                    command=partial(_open_part, number=number, name=None),
                )
            )
            continue
        others = (
            any(not has(op, Trait.FUNCTION) for op in module.op.children()) or not module.functions
        )
        for function in [*module.functions, module.op] if others else module.functions:
            name = function.symbol if function is not module.op else None
            command = (
                partial(_show_function, function=function)
                if is_open
                else partial(_open_part, number=number, name=name)
            )
            size = (f"  {counted(count_ops(function), 'op')}", "dim")
            rows.append(row(lead, f"@{name}" if name else "the module", size, command=command))
    session.dialog = Dialog("Show", rows)


def _show_function(session: Session, function: Op) -> None:
    session.graph.show(Mode.WHOLE, None, function)


def _open_part(session: Session, number: int, name: str | None) -> None:
    change = partial(_change_part, number=number, name=name)
    if loss := at_stake(session):
        session.dialog = confirm(f"{loss}. Open part {number} anyway?", change)
    else:
        change(session)


def _change_part(session: Session, number: int, name: str | None) -> None:
    request = session.run.request
    plan = replace(request.plan, function=name if request.plan.grad else None)
    session.adopt(replace(request, plan=plan).start(session.document, number), session.graph.look)
    session.saved_forks = session.forks()
    if name is not None:
        session.graph.function = session.timeline.module.function(name)


def _rule_files(session: Session) -> set[str]:
    plan, timeline = session.run.request.plan, session.timeline
    forked = [
        c.name for branch in timeline.branches for c in branch.choices if c.kind is WhatIf.RUN
    ]
    specs = (*plan.rules, *plan.before_grad, *plan.gradient_files, *forked)
    named = {name for spec in specs for name in (spec, *spec.split(","))}
    included = {rule.origin.file for stage in timeline.stages for rule in stage.rules}
    return {
        name
        for name in named | {f for f in included if f.endswith(".td")}
        if name.endswith((".py", ".td"))
    }


def _stamp(name: str) -> int:
    try:
        return Path(name).stat().st_mtime_ns
    except OSError:
        return 0


def watch_files(session: Session) -> None:
    session.watched = {name: _stamp(name) for name in _rule_files(session)}


def reload_if_saved(session: Session) -> Job | None:
    # An editor may take the file away for a moment while it saves.
    saved = [name for name, seen in session.watched.items() if _stamp(name) not in (0, seen)]
    if not saved:
        return None
    watch_files(session)
    return _reload(session, Path(saved[0]).name)


def _reload(session: Session, name: str) -> Job:
    request = session.run.request
    try:
        # A new plan, since a plan keeps the gradient rules that it has loaded.
        yield from restart(session, replace(request, plan=replace(request.plan)))
    except IrstepError as error:
        session.problem, session.notice = error.report().split("\n")[0], None
    else:
        session.problem = None
        session.say(f"reloaded {name}, and replayed to step {session.timeline.position}")


def restart(session: Session, request: Request) -> Job:
    """Run again from the input, with the same choices, to the same place. If the new run cannot
    even start, the old one stays."""
    old, function = session.timeline, session.graph.function.symbol
    run = request.start(session.document, request.part or 1)
    timeline, branches = run.timeline, {old.branches[0]: run.timeline.branch}
    for branch in old.branches[1:]:
        if branch.parent in branches:
            timeline.switch(branches[branch.parent], 0)
            try:
                branches[branch] = fork(timeline, branch.choices[-1], request.plan.stages)
            except IrstepError:
                continue
    timeline.switch(branches.get(old.branch, timeline.branches[0]), 0)
    session.adopt(run, session.graph.look)
    session.moved()
    if any(op.symbol == function for op in timeline.module.functions):
        session.graph.function = timeline.module.function(function)
    was_at_end = old.stop is not None and old.position == len(old.steps)
    yield from session.travel(timeline.max_steps if was_at_end else old.position)
    watch_files(session)
