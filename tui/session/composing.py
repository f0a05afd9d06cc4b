"""Puts a frame together from the session."""

from __future__ import annotations

from irstep.tui.draw.layout.geometry import Rect
from irstep.tui.draw.scene.captions import HEAT_SIGNS
from irstep.tui.draw.scene.folding import key_of
from irstep.tui.draw.scene.glyphs import cell_width, cut
from irstep.tui.draw.scene.labels import ZOOMS, change_figure
from irstep.tui.draw.scene.model import View
from irstep.tui.panes import PANES

from .arrangement import arrange, pane_in, tabs_for
from .dialogs import Dialog
from .frame import Frame, Line, Panel, Slot
from .graph import Mode
from .rows import Content, Text, row, width_of
from .state import Scroll, Session

_STEP_HINTS = (
    "n next|p back|c continue|space before/after|e export|w why not|b break|g gradient|/ find"
)
_LOOK_HINTS = "↑↓←→ move|f focus|+ - zoom|/ find|r rules|g gradient|H heat|t text|e export"
_PANE_HINTS = "↑↓ move|enter choose|←→ scroll|[ ] tabs|m maximise|tab next pane|esc graph"


def content_of(session: Session, pane: str, width: int, height: int) -> Content:
    return PANES[pane].content(session, width, height)


def rects_of(session: Session) -> dict[Slot, Rect]:
    rects = arrange(
        session.screen, lambda pane, width: len(content_of(session, pane, width, 0).rows)
    )
    if Slot.GRAPH in rects:
        session.graph.size = rects[Slot.GRAPH].width - 2, rects[Slot.GRAPH].height - 2
    return rects


def compose(session: Session, progress: str | None, served: int, old: Frame | None) -> Frame:
    """While a job is under way, the graph stays as it was: drawing it would only slow the job."""
    panels = {}
    for slot, rect in sorted(rects_of(session).items(), key=lambda pair: pair[0] is not Slot.GRAPH):
        kept = old.panels.get(slot) if old and progress and slot is not Slot.LEFT else None
        if kept is not None and kept.rect == rect:
            panels[slot] = kept
        elif slot is Slot.GRAPH:
            panels[slot] = _graph(session, rect)
        else:
            panels[slot] = _pane(session, slot, rect)
    if session.dialog is not None:
        panels[Slot.DIALOG] = _dialog(session.dialog, *session.screen.size)
    return Frame(_header(session), _footer(session, progress), panels, served)


def tab_title(session: Session, slot: Slot, width: int) -> list[tuple[str, Text]]:
    """The tabs that fit, each with its pane; the shown one always does."""
    tabs, active = list(tabs_for(session.screen)[slot]), pane_in(session.screen, slot)
    while len(tabs) > 1 and sum(len(PANES[tab].title) + 1 for tab in tabs) + 8 > width:
        tabs.pop(0 if tabs[-1] == active else -1)
    if len(tabs) == 1:
        return [(active, Text(PANES[active].title, "title"))]
    titled = ((tab, PANES[tab].title) for tab in tabs)
    return [
        (t, Text(f"[{name}]", "title") if t == active else Text(name, "dim")) for t, name in titled
    ]


def _spaced(texts: list[Text]) -> Line:
    return tuple(each for text in texts for each in (Text(" "), text))[1:]


def _pane(session: Session, slot: Slot, rect: Rect) -> Panel:
    screen, height = session.screen, rect.height - 2
    pane = pane_in(screen, slot)
    content = content_of(session, pane, rect.width - 4, height)
    scroll, count = screen.scrolls.setdefault(pane, Scroll()), len(content.rows)
    followed = (content.follow, session.timeline.position, pane == "op" and session.graph.selected)
    if followed != scroll.followed:
        scroll.followed, scroll.cursor = followed, content.follow or 0
        if content.live or not scroll.top < scroll.cursor < scroll.top + height - 1:
            scroll.top = scroll.cursor - height // 2 if content.follow else 0
    scroll.cursor = max(0, min(scroll.cursor, count - 1))
    scroll.top = max(0, min(scroll.top, count - height))
    lines = tuple(content.rows[i].texts for i in range(scroll.top, min(count, scroll.top + height)))
    hidden = max(map(width_of, lines), default=0) - (rect.width - 4)
    scroll.column = max(0, min(scroll.column, hidden))
    more = "▴" * (scroll.top > 0) + "▾" * (scroll.top + height < count)
    more += "◂" * (scroll.column > 0) + "▸" * (hidden > scroll.column)
    focused = screen.focus is slot
    marked = count and (focused or (content.live and content.follow is not None))
    return Panel(
        rect,
        _spaced([text for _, text in tab_title(session, slot, rect.width)]),
        " ".join(filter(None, (content.note, more))),
        lines,
        scroll.column,
        scroll.cursor - scroll.top if marked else None,
        focused,
    )


def _graph(session: Session, rect: Rect) -> Panel:
    graph = session.graph
    viewport = graph.viewport
    selected = None if graph.selected is None else key_of(graph.selected)
    name = f"@{graph.function.symbol}" if graph.function.symbol else "module"
    title = [*row((cut(name, max(8, rect.width - 36)), "title"), (" ·", "dim")).texts]
    if graph.mode is Mode.STEP:
        views = (
            Text(f"[{v.value}]", "title") if v is graph.view else Text(v.value, "dim") for v in View
        )
        title += [Text(" "), *_spaced(list(views))]
    else:
        around = f" within {graph.radius[Mode.FOCUS]} of the selection"
        title.append(Text(around if graph.mode is Mode.FOCUS else " whole", "dim"))
    heat = graph.heat()
    notes = [
        f"{heat.model} 0 {HEAT_SIGNS} {heat.top_label}" if heat else "",
        ZOOMS[graph.look.zoom] * (graph.look.zoom != 1),
        viewport.position(),
    ]
    lines = viewport.lines(graph.shown_view, selected) or (
        (),
        (Text("  There is no op to draw.", "dim"),),
    )
    focused = session.screen.focus is Slot.GRAPH
    return Panel(
        rect, tuple(title), " · ".join(filter(None, notes)), lines, viewport.column, None, focused
    )


def _dialog(dialog: Dialog, width: int, height: int) -> Panel:
    rows = dialog.shown()
    widest = max((width_of(one.texts) for one in dialog.rows[:200]), default=0)
    wide = min(width, max(56, widest + 4, cell_width(dialog.title) + 8))
    typed = dialog.text[-(wide - 8) :]
    head = [row(("› ", "key"), (typed, "dim" if dialog.fresh else "text"), ("█", "key")).texts]
    head = head * dialog.filters
    room = max(1, min(len(dialog.rows), height - 4 - len(head)))
    picks = dialog.accept is None and dialog.filters
    dialog.cursor = min(dialog.cursor, max(0, len(rows) - (1 if picks else room)))
    top = dialog.top = max(0, dialog.cursor - room + 1) if picks else dialog.cursor
    lines = [*head, *(one.texts for one in rows[top : top + room])]
    tall = len(head) + (room if dialog.rows else 0) + 2
    more = "▴" * (top > 0) + "▾" * (top + room < len(rows))
    return Panel(
        Rect((width - wide) // 2, max(1, (height - tall) // 3), wide, tall),
        row((dialog.title, "title")).texts,
        f"{'type to filter · ' * picks}{'enter · ' * dialog.filters}esc {more}".strip(),
        tuple(lines),
        cursor=len(head) + dialog.cursor - top if picks and rows else None,
        focused=True,
    )


def _header(session: Session) -> Line:
    timeline, request = session.timeline, session.run.request
    step = timeline.current
    known = f" of {len(timeline.steps):,}" if timeline.stop and timeline.steps else ""
    parts = [
        (f"part {request.part} of {len(session.document.parts)}" * bool(request.part), "dim"),
        (f"step {timeline.position}{known}", "strong"),
        (cut(step.cause.rule, session.screen.size[0] // 4) if step else "", "text"),
        *_step_figures(session),
        (timeline.branch.name * bool(timeline.branch.choices), "changed"),
    ]
    name = cut(session.document.name, max(12, session.screen.size[0] // (4 if step else 2)))
    pieces = [piece for part in parts if part[0] for piece in ((" · ", "dim"), part)]
    return row((" irstep", "key"), (" · ", "dim"), name, *pieces).texts


def _step_figures(session: Session) -> list[tuple[str, str]]:
    """The cost change and the verdict, where their panes are only tabs."""
    timeline, model = session.timeline, session.run.present_model
    if timeline.current is None or Slot.COST in tabs_for(session.screen):
        return []
    change = timeline.cost_change(timeline.position)
    outcome = session.verdicts.of(timeline.current)
    cost = (f"{model} {change_figure(change, model)}", "more" if change.of(model) > 0 else "less")
    return [cost, *([(outcome.verdict.value, outcome.verdict.value)] if outcome else [])]


def _footer(session: Session, progress: str | None) -> Line:
    if progress is not None:
        return row((f" {progress}… ", "notice"), ("esc", "key"), (" stops", "dim")).texts
    if session.notice is not None:
        return row(" ", session.notice).texts
    if session.problem is not None:
        return row((f" {session.problem}", "removed")).texts
    in_graph = session.screen.focus is Slot.GRAPH
    hints = (_STEP_HINTS if session.timeline.stages else _LOOK_HINTS) if in_graph else _PANE_HINTS
    shown, always = hints.split("|"), ["? help", "q quit"]
    while shown and sum(len(hint) + 2 for hint in shown + always) > session.screen.size[0]:
        shown.pop()
    texts = []
    for hint in shown + always:
        key, space, words = hint.rpartition(" ") if hint[0] in "+[" else hint.partition(" ")
        texts += [Text(f" {key}", "key"), Text(f"{space}{words} ", "dim")]
    return tuple(texts)
