"""Puts a snapshot together from the session."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from irstep.tui.actions.hints import HINTS
from irstep.tui.draw.scene.build import Heat
from irstep.tui.draw.scene.captions import HEAT_SIGNS
from irstep.tui.draw.scene.folding import key_of
from irstep.tui.draw.scene.glyphs import cut
from irstep.tui.draw.scene.labels import ZOOMS
from irstep.tui.draw.scene.model import View
from irstep.tui.panes import content_of
from irstep.tui.session.areas import Area
from irstep.tui.session.graph import Mode
from irstep.tui.session.rows import LazyRows, Text, row
from irstep.tui.session.snapshot import Drawing, Line, Page, Snapshot
from irstep.tui.session.state import Session

_MARGIN = 2
_FEW_BOXES = 12


def compose(session: Session, progress: str | None, served: int, old: Snapshot | None) -> Snapshot:
    """While a job is under way, the graph stays as it was: drawing it would only slow the job."""
    screen, kept = session.screen, old if progress else None
    drawing = None
    if not screen.maximised or screen.focus is Area.GRAPH:
        drawing = kept.drawing if kept and kept.drawing else _drawing(session)
    pages = {}
    for area in session.areas():
        if not screen.maximised or screen.focus is area:
            pane = screen.pane_in(area)
            page = kept.pages.get(pane) if kept and pane != "steps" else None
            pages[pane] = page or _page(session, pane)
    return replace(
        bare_snapshot(session, progress, served),
        header=_header(session),
        drawing=drawing,
        pages=pages,
        hints=frozenset(hint.key for hint in HINTS if hint.applies(session)),
    )


def bare_snapshot(session: Session, progress: str | None, served: int) -> Snapshot:
    """All that cannot fail, so that dialogs still answer when drawing does."""
    screen = session.screen
    return Snapshot(
        row((" irstep", "key")).texts,
        None,
        {},
        "graph" if screen.focus is Area.GRAPH else screen.pane_in(screen.focus),
        screen.maximised,
        frozenset(),
        session.dialog.question if session.dialog else None,
        session.notice,
        session.problem,
        progress,
        served,
        screen.is_pair,
    )


def _page(session: Session, pane: str) -> Page:
    screen, content = session.screen, content_of(session, pane)
    rows, follow = content.rows, content.follow
    wanted: Iterable[int] = range(len(rows))
    if isinstance(rows, LazyRows):
        height = screen.room_in(screen.area_of(pane))[1]
        top = max(0, min(screen.room.tops.get(pane, 0), len(rows) - height))
        near = {*range(top - _MARGIN, top + height + _MARGIN)}
        if follow is not None and not top < follow < top + height - 1:
            centred = max(0, min(follow - height // 2, len(rows) - height))
            near.update(range(centred - _MARGIN, centred + height + _MARGIN))
        wanted = (index for index in near if 0 <= index < len(rows))
    return Page(
        {index: rows[index].texts for index in wanted},
        len(rows),
        follow,
        (follow, session.timeline.position, content.subject),
        content.live,
        content.note,
        content.quiet,
        content.heads,
        content.nesting,
    )


def _drawing(session: Session) -> Drawing:
    graph = session.graph
    viewport = graph.viewport
    selected = None if graph.selected is None else key_of(graph.selected)
    name = f"@{graph.function.symbol}" if graph.function.symbol else "module"
    title = [*row((f" {cut(name, max(8, viewport.width - 30))} ", "strong")).texts]
    if graph.mode is Mode.STEP:
        title += (
            Text(f" [{v.value}]", "title") if v is graph.view else Text(f" {v.value}", "dim")
            for v in View
        )
    else:
        around = f" within {graph.radius[Mode.FOCUS]} of the selection"
        title.append(Text(around if graph.mode is Mode.FOCUS else " whole", "dim"))
    heat = graph.heat()
    notes = [
        f"{heat.model} 0 {HEAT_SIGNS} {heat.top_label}" if heat else "",
        ZOOMS[graph.look.zoom] if graph.look.zoom != 1 else "",
        viewport.position(),
    ]
    lines = viewport.lines(graph.shown_view, selected) or (
        (),
        (Text("  There is no op to draw.", "dim"),),
    )
    note = " · ".join(filter(None, notes))
    return Drawing(tuple(title), note, lines, *viewport.reach(), _minimap(session, heat))


def _minimap(session: Session, heat: Heat | None) -> tuple[Line, ...] | None:
    """It is blank while it is being made, and for a function of a few boxes."""
    graph, timeline = session.graph, session.timeline
    if not session.screen.minimap:
        return None
    if graph.minimap is None or len(graph.minimap.order) <= _FEW_BOXES:
        return ()
    here = timeline.position
    shown = graph.span.numbers if graph.span else range(max(here, 1), here + 1)
    findings, height = session.verdicts.findings, graph.viewport.height
    return graph.minimap.lines(height, graph.sight(), timeline.steps, shown, findings, heat)


def _header(session: Session) -> Line:
    timeline, request = session.timeline, session.run.request
    step, span, setting = timeline.current, session.graph.span, session.run.setting
    where = f"steps {span.numbers.start} to " if span and len(span.numbers) > 1 else "step "
    known = f" of {len(timeline.steps):,}" if timeline.stop and timeline.steps else ""
    parts = [
        (f"part {request.part} of {len(session.document.parts)}" if request.part else "", "dim"),
        (f"{where}{timeline.position}{known}", "strong"),
        (cut(step.cause.rule, session.screen.size[0] // 4) if step else "", "text"),
        *_step_figures(session),
        (timeline.branch.name if timeline.branch.choices else "", "changed"),
        (f"✗ {', '.join(setting.failed)} failed" if setting.failed else "", "differs"),
        ("✗ cut off" if setting.cut_off else "", "differs"),
    ]
    name = cut(session.document.name, max(12, session.screen.size[0] // (4 if step else 2)))
    pieces = [piece for part in parts if part[0] for piece in ((" · ", "dim"), part)]
    return row((" irstep", "key"), (" · ", "dim"), name, *pieces).texts


def _step_figures(session: Session) -> list[tuple[str, str]]:
    """The cost change and the verdict, where their panes are only tabs."""
    timeline, model = session.timeline, session.run.present_model
    if timeline.current is None or Area.COST in session.screen.tabs:
        return []
    change, outcome = session.cost_change, session.outcome
    cost = (f"{model} {change.written(model)}", "more" if change.of(model) > 0 else "less")
    return [cost, *([(outcome.verdict.value, outcome.verdict.value)] if outcome else [])]
