"""The op pane: all that is known about the selection."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from irstep.ir.core import Op, Value
from irstep.ir.cost.models import MODELS
from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects.access import constant_attr
from irstep.ir.errors import ValuesUnknownError, counted
from irstep.ir.eval.trace import summarize
from irstep.ir.types import short_type
from irstep.rewrites.check.verdict import preview
from irstep.tui.actions.moving import jump_to
from irstep.tui.draw.scene.folding import NameScope, is_constant
from irstep.tui.draw.scene.labels import attribute_text, op_title
from irstep.tui.session.graph import is_live
from irstep.tui.session.rows import Content, Row, row, wrapped
from irstep.tui.session.state import Session

from .damage import both_forms
from .histogram import histogram

_LISTED = 12


def content(session: Session, width: int, height: int) -> Content:
    item = session.graph.selected or session.graph.op
    if item is None:
        return Content(wrapped(width, ("Select an op with the arrows or a click.", "dim")))
    if isinstance(item, NameScope):
        rows = [
            *wrapped(width, (item.name, "strong")),
            row((f"{counted(len(item.members) // item.times, 'op')}; enter unfolds", "dim")),
        ]
        if item.times > 1:
            rows.append(row((f"and {item.times - 1:,} more like it", "dim")))
        return Content(
            rows
            + [
                row(op_title(op))
                for op in item.members[: min(200, len(item.members) // item.times)]
            ]
        )
    if isinstance(item, Value):
        title = row((f"argument {item.index}", "strong"))
        return Content([title, *both_forms(session, item, width), *_result(session, item, width)])
    return Content(list(_op_rows(session, item, width)), subject=item.id)


def _op_rows(session: Session, op: Op, width: int) -> Iterator[Row]:
    timeline = session.timeline
    state = " (erased)" if not is_live(op) else " (opaque: kept as text)" if op.opaque else ""
    yield from wrapped(width, (op.name, "strong"), (state, "changed"))
    if number := timeline.made_by(op):
        words = f"made by step {number}, {timeline.steps[number - 1].cause.rule}"
        yield from wrapped(
            width, (words, "key"), hang=2, command=partial(Session.travel, number=number)
        )
    elif line := timeline.module.line_of(op):
        yield row((f"line {line} of the input", "dim"))
    for place in (op.location.name, op.location.position) if op.location else ():
        yield from wrapped(width, (str(place), "dim"), hang=2) if place else ()
    if cost := timeline.op_costs().get(op):
        shown = [m for m in MODELS if (cost.of(m) or cost.is_assumed(m)) and m != "ops"]
        figures = (f"{m} {cost.written(m)}" for m in shown)
        yield from wrapped(width, (", ".join(figures), "number"))
    for value in op.results[:_LISTED]:
        yield from both_forms(session, value, width)
    if (held := constant_attr(op)) is not None:
        yield from _constant(session, held, width, 0)
    if op.operands:
        yield row(("Operands", "title"))
    for value in op.operands[: 4 * _LISTED]:
        source = op_title(value.op) if value.op else "argument"
        command = partial(jump_to, item=value.op or value)
        pieces = (f"{value.name} ", "value"), f"{source} ", (short_type(value.type), "type")
        yield from wrapped(width, *pieces, hang=2, command=command)
        if value.op is not None and is_constant(value.op):
            origin = value.op.operands[0].op if value.op.operands else value.op
            if origin is not None and (held := constant_attr(origin)) is not None:
                yield from _constant(session, held, width, 2)
    if op.results:
        yield row(("Results", "title"))
    for value in op.results[: 4 * _LISTED]:
        yield from _result(session, value, width)
    if op.attributes:
        yield row(("Attributes", "title"))
    for name, attribute in sorted(op.attributes.items()):
        yield from wrapped(width, (f"{name} = ", "dim"), attribute_text(attribute), hang=2)


def _result(session: Session, value: Value, width: int) -> Iterator[Row]:
    yield from wrapped(width, (f"{value.name} ", "value"), (short_type(value.type), "type"), hang=2)
    trace = session.findings.trace
    if trace is not None and isinstance(found := trace.values.get(value), np.ndarray):
        summary = session.remembered(("summary", value), lambda: summarize(found))
        yield from wrapped(width, (f"  {summary}", "removed" if summary.nans else "number"), hang=2)
        yield from session.remembered(("bars", value, width), lambda: histogram(found, width, 2))
    for user in value.users[:_LISTED]:
        name = f"{user.result.name} " if user.results else ""
        yield row(
            ("  → ", "dim"), (name, "value"), op_title(user), command=partial(jump_to, item=user)
        )
    if value.user_count > _LISTED:
        yield row((f"  and {value.user_count - _LISTED:,} more users", "dim"))


def _constant(session: Session, held: ElementsAttr, width: int, indent: int) -> list[Row]:
    def lines(*texts: object) -> list[Row]:
        pieces = ((f"{' ' * indent}{text}", "number") for text in texts)
        return [one for piece in pieces for one in wrapped(width, piece, hang=indent + 2)]

    def describe() -> list[Row]:
        try:
            values = held.array()
        except ValuesUnknownError as unknown:
            return lines(unknown)
        if values.size <= 4:
            return lines(preview(values))
        return lines(summarize(values), preview(values)) + histogram(values, width, indent)

    return session.remembered(("constant", id(held), width, indent), lambda: (held, describe()))[1]
