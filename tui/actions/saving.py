"""Getting things out of the app: pictures, IR, tests, witnesses and saved runs."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from irstep.ir.errors import IrstepError
from irstep.ir.eval.inputs import save_npz
from irstep.ir.files import write_atomically
from irstep.ir.syntax.printer import to_text
from irstep.rewrites.rules.stopping import WANTS_STOP, Stopped
from irstep.rewrites.run.flags import flag_words
from irstep.rewrites.run.request import Request
from irstep.tui.draw.export.pictures import Picture, function_picture, sheet_picture, step_picture
from irstep.tui.draw.layout.geometry import Layout
from irstep.tui.draw.scene.model import Scene
from irstep.tui.overwriting import Holds, inputs_at, spare_inputs
from irstep.tui.session.dialogs import Dialog, confirm
from irstep.tui.session.graph import Mode
from irstep.tui.session.rows import Announcement, Job, Row, row, wrapped
from irstep.tui.session.snapshot import Errand
from irstep.tui.session.state import Session

Writer = Callable[[Session, Path], Job | None]


def _stem(session: Session) -> str:
    return session.document.name.strip("<>").split(".")[0] or "irstep"


def _inputs(session: Session) -> dict[str, object]:
    """The command line's, and the rule files that were opened since."""
    watched = [*session.watched, *(session.left.watched if session.left else ())]
    return {**session.flags, "rules": [*session.run.request.plan.rules, *watched]}


def ask_path(session: Session, title: str, default: str, write: Writer, hint: str = "") -> None:
    from irstep.tui.draw.export.folder import holds_export

    def start(session: Session, path: Path) -> Job:
        session.writing = path
        try:
            yield Announcement(f"writing {path}")
            yield from write(session, path) or ()
        finally:
            session.writing = None
        session.say(f"wrote {path}")

    def accept(session: Session, text: str) -> Job | None:
        if not text:
            raise IrstepError("nothing was written: no name was given")
        path = Path(text).expanduser()
        spare_inputs(path, _inputs(session), Holds.ONE_PART if write is _module else Holds.NO_PART)
        try:
            replaces = path.is_file() or (write is _all_steps and holds_export(path))
        except OSError as error:
            raise IrstepError(f"cannot write {path}: {error.strerror}") from error
        if not replaces:
            return start(session, path)
        question = f"Replace the export in {path}?" if path.is_dir() else f"Replace {path.name}?"
        session.dialog = confirm(question, partial(start, path=path))
        return None

    name = Path(default)
    while inputs_at(name, _inputs(session)):
        name = name.with_stem(f"{name.stem}-new")
    session.dialog = Dialog(
        title, [row((hint, "dim"))] if hint else [], accept, str(name), is_path=True
    )


def ask_export(session: Session) -> None:
    """Enter alone takes the first choice: what the screen shows, as SVG."""
    number, stem, graph = session.timeline.position, _stem(session), session.graph
    formats = "the name's end chooses: .svg, .png, .dot, .graphml or .html"
    offers: list[tuple[str, str, Writer, str]] = []
    if number:
        offers.append(
            (f"this step ({graph.view.value})", f"{stem}-step-{number}.svg", _step, formats)
        )
    view = ("the current view", f"{stem}-view.svg", _view, formats)
    offers.insert(len(offers) if graph.mode is Mode.STEP else 0, view)
    offers.append(("the whole function", f"{stem}.svg", _function, formats))
    if session.timeline.stages:
        offers.append(
            ("all steps", f"{stem}.html", _all_steps, "one .html page, or a folder of SVGs")
        )
    offers.append(("the IR as it is now", f"{stem}-step-{number}.mlir", _module, ""))
    if number:
        offers.append(
            ("this step as a FileCheck test", f"{stem}-step-{number}-test.mlir", _test, "")
        )
    rows: list[Row] = [
        row(
            label,
            command=partial(
                ask_path, title=f"Export {label} to", default=name, write=write, hint=hint
            ),
        )
        for label, name, write, hint in offers
    ]
    session.dialog = Dialog(
        "Export", [*rows, row("the run as a command line", command=_command_line)]
    )


def _lay_out(session: Session, scene: Scene, width: int, previous: Layout | None = None) -> Layout:
    """An export is one slice of its job, so this is where escape reaches it."""
    if (wants_stop := WANTS_STOP.get()) and wants_stop():
        raise Stopped("stopped")
    return session.layouts.layout(scene, width, previous)


def _write(session: Session, picture: Picture, path: Path) -> None:
    from irstep.tui.draw.export.files import export

    export(picture, path, lay_out=partial(_lay_out, session))


def _step(session: Session, path: Path) -> Job:
    graph, outcome = session.graph, (yield from session.awaited_outcome())
    _write(session, step_picture(session.timeline, graph.view, graph.look, outcome), path)


def _view(session: Session, path: Path) -> None:
    graph, viewport = session.graph, session.graph.viewport
    sheet = replace(
        viewport.sheet, bands=[viewport.sheet.bands[band] for band, _ in viewport.in_sight()]
    )
    title = f"{session.document.name} · @{graph.function.symbol} · step {session.timeline.position}"
    sheet.scenery.tooltips = True
    _write(session, sheet_picture(sheet, title, view=graph.shown_view), path)


def _function(session: Session, path: Path) -> None:
    _write(
        session,
        function_picture(session.timeline, session.graph.function, session.graph.look),
        path,
    )


def _all_steps(session: Session, path: Path) -> Job:
    from irstep.tui.draw.export.files import export_steps

    here, pictures, graph = session.timeline.position, [], session.graph
    yield from session.travel(0)
    while session.forward() is not None:
        outcome = yield from session.awaited_outcome()
        pictures.append(step_picture(session.timeline, graph.view, graph.look, outcome))
        yield f"drawing step {session.timeline.position:,}"
    yield from session.travel(here)
    export_steps(pictures, path, session.document.name, lay_out=partial(_lay_out, session))


def _module(session: Session, path: Path) -> None:
    write_atomically(path, to_text(session.timeline.module))


def _test(session: Session, path: Path) -> None:
    from irstep.rewrites.debug.filecheck import step_as_test

    timeline = session.timeline
    stage = timeline.stages[timeline.branch.stage_of(timeline.position)]
    bare = Request(session.run.request.input)
    plan = replace(bare.plan, rules=(stage.name,), options=session.run.request.plan.options)
    flags = shlex.join(flag_words(replace(bare, plan=plan), bare))
    write_atomically(path, step_as_test(timeline, flags))


def _command_line(session: Session) -> None:
    request = replace(session.run.request, breakpoints=tuple(session.breakpoints))
    line = request.command_line()
    rows = wrapped(min(100, session.screen.size[0] - 6), line)
    if session.timeline.branch.choices:
        rows += [row(), row(("It leaves out this branch's choices; S saves those too.", "changed"))]
    session.errand(Errand.COPY, line)
    session.dialog = Dialog("Copied, where the terminal allows it", rows)


def ask_save(session: Session) -> None:
    def write(session: Session, path: Path) -> None:
        session.run.save(path, session.breakpoints)
        session.saved_forks = session.forks()

    is_partial = session.run.part.compiled and not session.run.is_as_recorded
    hint = "with branches or further stages, the compiler's failed attempts are left out"
    name = f"{_stem(session)}.irstep"
    ask_path(session, "Save the run to", name, write, hint if is_partial else "")


def ask_witness(session: Session) -> None:
    outcome = session.outcome
    if outcome is None or outcome.witness is None:
        raise IrstepError("this step has no witness")
    arrays, name = (
        outcome.witness.arrays(),
        f"{_stem(session)}-step-{session.timeline.position}.npz",
    )
    ask_path(session, "Save the witness to", name, lambda _, path: save_npz(path, arrays))


def edit_rule(session: Session) -> None:
    """The rule that "why not" names first; else the step's; else the first of a rule file."""
    step, why = session.timeline.current, session.findings.why
    own = (
        r.origin
        for s in session.timeline.stages
        for r in s.rules
        if r.origin.file in session.watched
    )
    origin = why[1][0][0].rule.origin if why and why[1] else step and step.cause.origin
    origin = origin or next(own, None)
    if origin is None or not Path(origin.file).is_file():
        raise IrstepError("there is no rule file to edit here")
    session.errand(Errand.EDIT, f"{origin.line}:{origin.file}")
