"""How the graph is shown: its reach, its detail, its folds and its heat."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from irstep.ir.core import Op
from irstep.ir.cost.models import MODELS
from irstep.ir.errors import IrstepError
from irstep.rewrites.gradients.provenance import Passes, passes_of
from irstep.tui.draw.scene.folding import (
    ERROR,
    Look,
    NameScope,
    enclosing_scopes,
    is_constant,
    scope_path,
)
from irstep.tui.draw.scene.labels import ZOOMS
from irstep.tui.draw.scene.naming import stem_of
from irstep.tui.session.graph import Mode, is_live
from irstep.tui.session.measuring import measured
from irstep.tui.session.rows import Job
from irstep.tui.session.state import Session

_WIDEST = 12
_MODELS = [model for model in MODELS if model != "ops"]


def _anchor(session: Session) -> None:
    """Keep the place in a whole function while its drawing changes."""
    graph = session.graph
    if (
        graph.selected is None
        and graph.mode is Mode.WHOLE
        and (graph.viewport.band or graph.viewport.row)
    ):
        graph.selected = graph.op


def _set_look(session: Session, look: Look) -> None:
    _anchor(session)
    session.graph.look = look
    session.graph.redraw()


def focus(session: Session) -> None:
    graph = session.graph
    item = graph.selected if is_live(graph.selected) else graph.op
    if (
        graph.mode is Mode.FOCUS
        and item is not None
        and graph.viewport.sheet.focus == (getattr(item, "id", None),)
    ):
        whole(session)
    elif is_live(item):
        graph.show(Mode.FOCUS, item)
    else:
        session.say("select an op that is in the graph first")


def whole(session: Session) -> None:
    graph = session.graph
    item = graph.selected or graph.op
    if isinstance(item, Op) and is_constant(item) and graph.look.fold:
        while isinstance(item, Op) and is_constant(item) and item.result.user_count:
            item = item.result.users[0]
    graph.show(Mode.WHOLE, item if is_live(item) else None)


def widen(session: Session, by: int) -> None:
    graph = session.graph
    if graph.mode is Mode.WHOLE:
        return focus(session)
    graph.radius[graph.mode] = max(1, min(_WIDEST, graph.radius[graph.mode] + by))
    graph.forget_window()


def zoom(session: Session, by: int) -> None:
    level = max(0, min(len(ZOOMS) - 1, session.graph.look.zoom + by))
    _set_look(session, replace(session.graph.look, zoom=level))
    session.say(f"boxes show {ZOOMS[level]}")


def toggle_constants(session: Session) -> None:
    look = session.graph.look
    _set_look(session, replace(look, fold=not look.fold))
    session.say(
        f"constants and arguments are {'boxes' if look.fold else 'folded into their users'}"
    )


def next_heat(session: Session) -> Job:
    lead = session.run.model
    order: list[str | None] = [lead, *(model for model in _MODELS if model != lead), None]
    if session.run.is_lossy_pair or session.damage is not None:
        order.insert(0, ERROR)
    heat = order[(order.index(session.graph.look.heat) + 1) % len(order)]
    if heat == ERROR:
        try:
            yield from measured(session)
        except IrstepError as error:
            session.say(f"no heat by error: {error}")
            heat = lead
    _set_look(session, replace(session.graph.look, heat=heat))


def next_sort(session: Session) -> None:
    current = session.screen.sort_by or session.run.present_model
    session.screen.sort_by = _MODELS[(_MODELS.index(current) + 1) % len(_MODELS)]


def sort_by(session: Session, model: str) -> None:
    if model in _MODELS:
        session.screen.sort_by = model


def scope_sizes(session: Session) -> dict[str, int]:
    """The number of ops in each name scope, with each scope straight after its parent."""

    def count() -> dict[str, int]:
        sizes: dict[str, int] = {}
        for op in session.graph.function.walk():
            if op.results and not is_constant(op) and (path := scope_path(op)):
                if op.parent is not None and op.parent.results and scope_path(op.parent) == path:
                    # Its box is the op that holds it.
                    continue
                for prefix in enclosing_scopes(path):
                    # By each scope's last op, since the reads of all variables may come first.
                    sizes[prefix] = sizes.pop(prefix, 0) + 1
        rank = {path: index for index, path in enumerate(sizes)}
        return {
            p: sizes[p] for p in sorted(sizes, key=lambda p: [rank[q] for q in enclosing_scopes(p)])
        }

    return session.remembered(("scopes", session.graph.function), count)


def toggle_scope(session: Session, path: str) -> None:
    graph = session.graph
    members = (op for op in graph.function.walk() if op.results and not is_constant(op))
    lead = path.removesuffix("/") + "/"
    first = next((op for op in members if f"{scope_path(op)}/".startswith(lead)), None)
    graph.look = replace(graph.look, scopes=graph.look.scopes ^ {path})
    graph.mode, graph.selected = Mode.WHOLE, first
    graph.redraw()


def fold_scope(session: Session) -> None:
    item = session.graph.selected or session.graph.op
    if isinstance(item, NameScope):
        path = item.name.rpartition("/")[0] or item.name
    else:
        path = scope_path(item) if isinstance(item, Op) else ""
    if not path:
        raise IrstepError("this op's location names no scope")
    toggle_scope(session, path)


def _layers(sizes: dict[str, int]) -> frozenset[str]:
    """The scopes of the first level that has several. One that holds most ops, or a row of like
    layers, gives way to those within it, and to the rest of its ops if they are many."""
    inner: dict[str, list[str]] = {}
    for path in sizes:
        inner.setdefault(path.rpartition("/")[0], []).append(path)
    layers, waiting = [], list(inner.get("", ()))
    total = sum(sizes[path] for path in waiting)
    for path in waiting:
        within = inner.get(path, []) if path else []
        alike = max(Counter(map(stem_of, within)).values(), default=0)
        if within and (2 * sizes[path] > total or (alike > 2 and 10 * sizes[path] > total)):
            waiting += within
            if 4 * (sizes[path] - sum(sizes[one] for one in within)) > total:
                layers.append(f"{path}/")
        else:
            layers.append(path)
    return frozenset(layers)


def _fold(session: Session, folded: bool, repeats: bool) -> None:
    graph, sizes = session.graph, scope_sizes(session)
    if not sizes:
        raise IrstepError("the locations here name no scopes")
    whole(session)
    scopes = (graph.look.scopes or _layers(sizes)) if folded else frozenset()
    _set_look(session, replace(graph.look, scopes=scopes, repeats=repeats))


def fold_layers(session: Session) -> None:
    _fold(session, not session.graph.look.scopes, repeats=False)


def fold_repeats(session: Session) -> None:
    _fold(session, True, repeats=not session.graph.look.repeats)
    scopes = session.graph.viewport.sheet.scenery.folding.scopes.values()
    if session.graph.look.repeats and all(scope.times == 1 for scope in scopes):
        session.say("no layer repeats here")


def toggle_minimap(session: Session) -> None:
    session.screen.minimap = not session.screen.minimap


def gradient_passes(session: Session) -> Passes | None:
    function = session.graph.function
    return session.remembered(("passes", function), lambda: passes_of(session.timeline, function))


def counterpart(session: Session) -> None:
    """From a backward op to its forward op, and from a forward op to its gradient."""
    passes, op = gradient_passes(session), session.graph.op
    if passes is None or op is None:
        raise IrstepError("select an op of a gradient first; g builds one")
    backward = [each for each in passes.backward if passes.origins.get(each) is op]
    target = passes.origins.get(op) or (backward[-1] if backward else None)
    if target is None:
        session.say("this op has no counterpart in the other pass")
    elif not is_live(target):
        session.say(f"its forward op, a {target.name}, was not needed and has been erased")
    else:
        session.graph.select(target, remember=True)
        session.say(f"the {'forward op' if op in passes.origins else 'gradient'} of {op.name}")
