"""The layers of a pair by their damage, and a value as each of the two forms has it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from irstep.ir.core import Value
from irstep.rewrites.damage.layers import in_real_numbers
from irstep.rewrites.damage.report import LayerLoss
from irstep.rewrites.damage.runs import Data
from irstep.rewrites.damage.words import COLUMNS, advice, basis, cells
from irstep.tui.actions.damage import select_layer, show_damage
from irstep.tui.session.rows import Content, Row, padded, row, wrapped
from irstep.tui.session.state import Session

from .histogram import histogram

_FIGURES = range(2, 7)
_NARROW = 110
_LEFT_OUT_IF_NARROW = (1, 4, 6)


def content(session: Session, width: int, height: int) -> Content:
    if session.damage is None:
        words = "D runs both forms, and ranks the layers by their damage."
        return Content(wrapped(width, (words, "dim"), command=show_damage))
    damage = session.damage.damage
    lossy = [loss for loss in damage.losses if not loss.is_exact]
    table = [COLUMNS, *map(cells, lossy)]
    sizes = [max(len(line[column]) for line in table) for column in range(len(COLUMNS))]
    shown = [c for c in range(len(COLUMNS)) if width >= _NARROW or c not in _LEFT_OUT_IF_NARROW]

    def line(texts: tuple[str, ...], inks: dict[int, str]) -> Iterator[tuple[str, str]]:
        for c in shown:
            yield padded(texts[c], sizes[c], right=c in _FIGURES) + "  ", inks.get(c, inks[0])

    inks = {0: "text", 2: "strong", 7: "notice"}
    rows = [
        *wrapped(width, (advice(damage), "strong")),
        row(*line(COLUMNS, {0: "dim"})),
        *(
            row(*line(cells(loss), inks), command=partial(select_layer, loss=loss))
            for loss in lossy
        ),
    ]
    return Content(rows, note=basis(damage))


def both_forms(session: Session, value: Value, width: int) -> list[Row]:
    """On the first sample, and over one range so that they can be compared."""
    if session.damage is None or (loss := session.damage.losses.get(value)) is None:
        return []
    draw = partial(_histograms, value, loss, session.damage.damage.data, width)
    return session.remembered(("forms", value, width), draw)


def _histograms(value: Value, loss: LayerLoss, data: Data, width: int) -> list[Row]:
    layer = loss.layer
    forms = [in_real_numbers(each, data[each]) for each in (layer.partner, layer.value)]
    finite = np.concatenate([form[np.isfinite(form)] for form in forms])
    ends = (float(finite.min()), float(finite.max())) if finite.size else None
    words = f"damage {loss.damage:.2%}, own error {loss.own_error:.2%}"
    rows = wrapped(width, (words, "number")) + (
        wrapped(width, (loss.cause, "notice")) if loss.cause else []
    )
    for name, form in zip(("first", "second"), forms, strict=True):
        title = row((f"{value.name} in the {name} form", "title"))
        rows += [title, *histogram(form, width, 2, ends)]
    return rows
