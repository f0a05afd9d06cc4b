"""The rule pane: why this step happened."""

from __future__ import annotations

import re
from collections import Counter

from irstep.ir.cost.models import amount, count_ops
from irstep.ir.errors import counted
from irstep.rewrites.gradients.placeholder import Placeholder
from irstep.tui.session.rows import Content, Row, padded, row, wrapped
from irstep.tui.session.spans import Span
from irstep.tui.session.state import Session

_CLAUSE = re.compile(r", (?=\w+ = )")


def content(session: Session, width: int, height: int) -> Content:
    step = session.timeline.current
    rows = [*wrapped(width, (session.problem, "removed")), row()] if session.problem else []
    if step is None:
        return Content(rows + _welcome(session, width))
    if (span := session.graph.span) is not None:
        return Content(rows + _pass_rows(session, span, width))
    cause = step.cause
    rows += wrapped(width, (cause.rule, "strong"))
    if cause.origin is not None:
        rows += wrapped(width, (str(cause.origin), "dim"))
        if cause.origin.instantiated is not None:
            rows += wrapped(width, (f"made at {cause.origin.instantiated}", "dim"))
    if step.fault is not None:
        rows += wrapped(width, ("✗ rolled back: ", "removed"), step.fault.message, hang=2)
    # A formula too long for the pane breaks between its equations.
    clauses = [cause.formula] if len(cause.formula) <= width else _CLAUSE.split(cause.formula)
    for clause in filter(None, clauses):
        rows += wrapped(width, (clause, "formula"), hang=2 if "=" in clause else 0)
    names = min(12, max((len(binding.name) for binding in cause.bindings), default=0))
    for binding in cause.bindings:
        name = (f"{padded(binding.name, names)} = ", "dim")
        rows += wrapped(
            width, name, (f"{binding.value} ", "value"), (binding.type, "type"), hang=names + 3
        )
    for condition in cause.conditions:
        rows += wrapped(width, ("✓ ", "added"), condition, hang=2)
    return Content(rows + _dy_sources(session, width))


def _pass_rows(session: Session, span: Span, width: int) -> list[Row]:
    numbers, change = span.numbers, span.merged.steps[0].change
    rows = wrapped(width, (span.name, "strong"))
    rows.append(row((f"{counted(len(numbers), 'step')}, up to step {numbers[-1]:,}", "dim")))
    names = Counter(op.name for op in change.added)
    names.subtract(op.name for op in change.removed)
    for name, net in sorted(names.items(), key=lambda pair: -abs(pair[1]))[:100]:
        if net:
            ink = "added" if net > 0 else "removed"
            rows.append(row((f"{amount(net, 'ops', signed=True):>6} ", ink), name))
    if change.modified:
        rows.append(row((f"{len(change.modified):>6,} ", "changed"), "changed in place"))
    return rows


def _dy_sources(session: Session, width: int) -> list[Row]:
    timeline, step = session.timeline, session.timeline.current
    parts = Placeholder.of(step.matched[0]) if step and step.matched else None
    rows: list[Row] = []
    for dy in parts.dys.values() if parts else ():
        if dy.op is None:
            source = "an argument: the gradient of a result"
        elif dy.op.name in ("tf.AddN", "tf.AddV2") and timeline.made_by(dy.op) == timeline.made_by(
            dy.op.function or dy.op
        ):
            source = f"the sum over {len(dy.op.operands)} uses"
        else:
            number = timeline.made_by(dy.op)
            source = f"from step {number}, {timeline.steps[number - 1].cause.rule}"
        rows += wrapped(width, (f"dy {dy.name} is {source}", "dim"), hang=2)
    for _, dx in step.replaced if step and parts else ():
        for user in dx.users:
            if user.name == "tf.AddN" and timeline.made_by(user) < timeline.position:
                rows += wrapped(
                    width, (f"dx {dx.name} joins the sum {user.result.name}", "dim"), hang=2
                )
    return rows


def _welcome(session: Session, width: int) -> list[Row]:
    module = session.timeline.module
    count = session.remembered("op count", lambda: count_ops(module.op))
    functions = len(module.functions)
    rows = [
        row(("The input", "strong")),
        row(f"{counted(count, 'op')}, {counted(functions, 'function')}"),
    ]
    for note in session.run.part.notes:
        rows += wrapped(width, (note, "changed"))
    hints = [("n", "takes the first step")] if session.timeline.stages else [("r", "runs rules")]
    hints += [("↓", "selects an op"), ("w", "tells why no rule fires on it")]
    if functions > 1 or len(session.document.parts) > 1:
        hints.append(("s", "picks another function"))
    return [
        *rows,
        row(),
        *(
            r
            for key, words in hints
            for r in wrapped(width, (key, "key"), (f" {words}", "dim"), hang=2)
        ),
    ]
