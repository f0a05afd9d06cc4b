"""Moving the selection through the graph, and search."""

from __future__ import annotations

from functools import partial

from irstep.ir.attributes import SymbolAttr
from irstep.ir.core import Op
from irstep.ir.dialects import has
from irstep.ir.errors import IrstepError
from irstep.ir.module import find_symbol
from irstep.ir.traits import Trait
from irstep.tui.draw.scene.folding import Item, NameScope, key_of
from irstep.tui.draw.scene.labels import attribute_text, op_title, shape_label
from irstep.tui.session.areas import Area
from irstep.tui.session.chores import trace_inputs
from irstep.tui.session.dialogs import Dialog
from irstep.tui.session.graph import Mode, is_live
from irstep.tui.session.rows import Job, Row, row
from irstep.tui.session.state import Session

from .looking import toggle_scope


def chosen_op(session: Session) -> Op:
    op = session.graph.op
    if op is None:
        raise IrstepError("select an op first, with the arrows or a click")
    return op


def _selected(session: Session) -> None:
    """Selecting brings the op pane up, where that hides nothing that follows the selection."""
    if session.screen.is_wide:
        session.screen.show("op")


def jump_to(session: Session, item: Item) -> None:
    session.graph.select(item, remember=True)
    _selected(session)


def select_key(session: Session, key: int) -> None:
    if (item := session.graph.item(key)) is not None:
        session.graph.select(item)
        _selected(session)


def select_in_text(session: Session, op: Op) -> None:
    """A folded constant has no box, so the graph shows its neighbourhood until the next op."""
    graph = session.graph
    if graph.detoured and graph.mode is Mode.FOCUS:
        graph.go_back()
    mode = graph.mode
    graph.select(op)
    graph.detoured = graph.mode is not mode
    _selected(session)


def move(session: Session, dx: int, dy: int) -> None:
    graph = session.graph
    viewport, view = graph.viewport, graph.shown_view
    key = None if graph.selected is None else key_of(graph.selected)
    if key is not None and viewport.shows(key):
        target = viewport.neighbour(key, dx, dy, view)
        if target is None:
            viewport.scroll(3 * dy, 12 * dx)
    else:
        start = graph.op if graph.selected is None else None
        target = start.id if start and viewport.shows(start.id) else viewport.first_in_sight(view)
    if target is not None:
        select_key(session, target)


def page(session: Session, pages: int) -> None:
    viewport = session.graph.viewport
    viewport.scroll(pages * max(1, viewport.height - 3))


def scroll(session: Session, rows: int, columns: int) -> None:
    session.graph.viewport.scroll(rows, columns)


def scroll_to(session: Session, x: float | None, y: float | None) -> None:
    viewport = session.graph.viewport
    if y is not None:
        viewport.scroll_to(max(0, round(y)))
    if x is not None:
        viewport.scroll(0, round(x) - viewport.column)


def go_to_place(session: Session, place: float) -> None:
    """`place` is a share of the way through the function."""
    graph = session.graph
    items = graph.minimap.item_at(place) if graph.minimap else ()
    ops = (item.members[0] if isinstance(item, NameScope) else item for item in items)
    if (op := next(filter(is_live, ops), None)) is not None:
        if graph.mode is Mode.WHOLE:
            graph.select(op, remember=True)
        else:
            graph.show(Mode.WHOLE, op)


def click(session: Session, x: int, y: int) -> None:
    session.notice, session.screen.focus = None, Area.GRAPH
    if (key := session.graph.viewport.hit(x, y, session.graph.shown_view)) is not None:
        select_key(session, key)


def to_edge(session: Session, last: bool) -> None:
    viewport = session.graph.viewport
    viewport.jump(len(viewport.sheet.bands) - 1 if last else 0)
    viewport.scroll(viewport.layout(viewport.band).height if last else 0)


def _offer(session: Session, title: str, items: list[tuple[str, Item]], none: str) -> None:
    if not items:
        session.say(none)
    elif len(items) == 1:
        jump_to(session, items[0][1])
    else:
        session.dialog = Dialog(title, [_item_row(label, item) for label, item in items[:2000]])


def _item_row(label: str, item: Item) -> Row:
    words = op_title(item) if isinstance(item, Op) else item.name
    shape = shape_label(item.result.type) if isinstance(item, Op) and item.results else ""
    return row(
        (f"{label} ", "value"), words, (f" {shape}", "dim"), command=partial(jump_to, item=item)
    )


def to_producer(session: Session) -> None:
    op = chosen_op(session)
    values = dict.fromkeys(op.operands)
    sources: list[tuple[str, Item]] = [(v.name, v.op) for v in values if v.op is not None]
    _offer(session, "Go to a producer", sources, "no op feeds this one")


def to_user(session: Session) -> None:
    users = dict.fromkeys(user for result in chosen_op(session).results for user in result.users)
    named: list[tuple[str, Item]] = [(u.result.name if u.results else "", u) for u in users]
    _offer(session, "Go to a user", named, "nothing uses this op")


def enter(session: Session) -> None:
    """Into a region, a callee or a folded scope."""
    graph = session.graph
    if isinstance(graph.selected, NameScope):
        return toggle_scope(session, graph.selected.name)
    op = chosen_op(session)
    if has(op, Trait.FUNCTION) and is_live(op):
        return graph.show(Mode.WHOLE, None, op)
    inner = [(f"region {i}", b.first) for i, r in enumerate(op.regions) for b in r.blocks[:1]]
    if op.regions and graph.viewport.sheet.scenery.folding.is_collapsed(op) and inner[0][1]:
        graph.show(Mode.FOCUS, inner[0][1])
        return _selected(session)
    for each in (op, *op.children()) if len(list(op.children())) <= 2 else (op,):
        for name, attribute in each.attributes.items():
            for item in getattr(attribute, "items", (attribute,)):
                callee = find_symbol(op, item.plain) if isinstance(item, SymbolAttr) else None
                if callee is not None:
                    inner.append((f"{name} {item}", _first_box(session, callee)))
    found: list[tuple[str, Item]] = [(label, first) for label, first in inner if first is not None]
    _offer(session, "Go into", found, f"{op.name} has no region or callee")


def _first_box(session: Session, function: Op) -> Op | None:
    folding = session.graph.viewport.sheet.scenery.folding
    return next((op for op in function.children() if not folding.is_folded(op)), None)


def go_back(session: Session) -> None:
    if not session.graph.go_back():
        session.say("there is no earlier place to go back to")


def ask_search(session: Session) -> None:
    hint = [row(("an op, a %value, a type, an attribute or a location", "dim"))]
    session.dialog = Dialog("Find", hint, _search, session.query)


def _search(session: Session, text: str) -> Job:
    session.query, session.findings.search = text, None
    return next_match(session, 1)


def _has(op: Op, query: str) -> bool:
    if query.startswith("%"):
        return any(query in (r.name.lower(), r.name.lower().partition("#")[0]) for r in op.results)
    words = [op.name, *(f"{result.name} {result.type}" for result in op.results)]
    words += [f"{name} = {attribute_text(value)}" for name, value in op.attributes.items()]
    if op.location is not None:
        words += [op.location.name or "", str(op.location.position or "")]
    return query in "\n".join(words).lower()


def next_match(session: Session, direction: int) -> Job:
    if not session.query:
        return session.say("/ finds an op")
    graph, found = session.graph, session.findings.search
    if found is None:
        found, query = [], session.query.lower()
        for op in session.timeline.module.walk():
            if op.block is not None and not has(op, Trait.FUNCTION) and _has(op, query):
                found.append(op)
            yield f"searching, {len(found):,} found"
        if query.startswith("%") and not found:
            values = graph.function.body.arguments if has(graph.function, Trait.FUNCTION) else []
            found = [
                user for value in values if value.name.lower() == query for user in value.users
            ]
        session.findings.search, session.findings.found_at = found, None
    if not found:
        return session.say(f"nothing has '{session.query}'", "removed")
    last = session.findings.found_at
    here = next((i for i, op in enumerate(found) if op.function is graph.function), 0)
    index = session.findings.found_at = here if last is None else (last + direction) % len(found)
    select_in_text(session, found[index])
    session.say(f"'{session.query}': {index + 1:,} of {len(found):,}; . next, , previous")


def first_nan(session: Session) -> Job:
    if session.findings.trace is None:
        yield from trace_inputs(session)
    trace = session.findings.trace
    assert trace is not None
    if trace.first_nan is not None:
        jump_to(session, trace.first_nan)
        session.screen.show("op")
        session.say(f"this {trace.first_nan.name} is the first op to make a NaN", "removed")
    elif trace.error is not None:
        session.say(f"no NaN before the run stopped: {trace.error}", "removed")
    else:
        session.say("no op makes a NaN from your inputs")
