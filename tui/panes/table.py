"""The table of the costliest ops."""

from __future__ import annotations

import heapq
from functools import partial

from irstep.ir.cost.models import ASSUMED_CHANGE, MODELS
from irstep.tui.actions.moving import jump_to
from irstep.tui.draw.scene.labels import op_title, shape_label
from irstep.tui.session.rows import Content, padded, row
from irstep.tui.session.state import Session

_LISTED = 200


def content(session: Session, width: int, height: int) -> Content:
    return session.remembered(
        ("table", session.screen.sort_by, width), lambda: _table(session, width)
    )


def _table(session: Session, width: int) -> Content:
    timeline, model = session.timeline, session.screen.sort_by or session.run.present_model
    costs, total = timeline.op_costs(), timeline.total(timeline.position)
    top = heapq.nlargest(
        _LISTED, costs, key=lambda op: (costs[op].of(model), costs[op].is_assumed(model), -op.id)
    )
    models = [each for each in MODELS if each != "ops"]
    named = max(16, min(44, width - 10 * len(models) - 11))
    heads = [
        (f"{'▾' + m if m == model else m:>8}", "title" if m == model else "dim") for m in models
    ]
    rows = []
    for op in top:
        cost = costs[op]
        name = (
            f"{op.result.name} {op_title(op)} {shape_label(op.result.type)}"
            if op.results
            else op_title(op)
        )
        cells = [
            (
                f"{cost.written(m):>8}",
                "strong" if m == model else "text",
            )
            for m in models
        ]
        mark = ASSUMED_CHANGE if total.is_assumed(model) else ""
        share = f"{mark}{cost.of(model) / total.of(model):.1%}".rjust(7) if total.of(model) else " "
        where = op.location and op.location.name
        rows.append(
            row(
                padded(name, named),
                *cells,
                share,
                (where or " ", "dim"),
                command=partial(jump_to, item=op),
            )
        )
    titles = row(("op", "dim"), *heads, ("  share", "dim"), ("location", "dim")).texts
    return Content(rows, note="T sorts", heads=titles)
