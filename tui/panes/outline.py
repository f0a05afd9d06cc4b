"""The outline pane: name scopes from locations, each of which folds into one box."""

from __future__ import annotations

from functools import partial

from irstep.tui.actions.looking import scope_sizes, toggle_scope
from irstep.tui.draw.scene.folding import NameScope, scope_path
from irstep.tui.session.rows import Content, Row, row
from irstep.tui.session.state import Session


def content(session: Session, width: int, height: int) -> Content:
    graph, sizes = session.graph, scope_sizes(session)
    if not sizes:
        return Content([row(("The locations name no scopes.", "dim"))])
    selected = graph.selected
    here = (
        selected.name
        if isinstance(selected, NameScope)
        else scope_path(graph.op)
        if graph.op
        else ""
    )
    rows, nesting, follow, hidden = list[Row](), [], None, None
    for path, size in sizes.items():
        if hidden is not None and path.startswith(hidden):
            continue
        folded = path in graph.look.scopes
        hidden = f"{path}/" if folded else None
        if f"{here}/".startswith(f"{path}/"):
            follow = len(rows)
        name = (path.rpartition("/")[2], "scope" if folded else "text")
        rows.append(row(name, (f" {size}", "dim"), command=partial(toggle_scope, path=path)))
        nesting.append((path.count("/"), folded))
    return Content(rows, follow, note="Z folds all", nesting=tuple(nesting))
