"""The cost pane: this step's change, the module's total, and backward against forward."""

from __future__ import annotations

from irstep.ir.cost.footprint import together
from irstep.ir.cost.models import ASSUMED, MODELS, CostChange, amount, summed
from irstep.ir.errors import counted
from irstep.rewrites.gradients.provenance import kept_bytes
from irstep.tui.actions.looking import gradient_passes
from irstep.tui.session.rows import Content, Row, row, wrapped
from irstep.tui.session.state import Session

from .chart import sparkline


def content(session: Session, width: int, height: int) -> Content:
    timeline, lead = session.timeline, session.run.present_model
    if not timeline.branch.totals:
        return Content([row(("counting…", "dim"))], quiet=True)
    here = timeline.position
    step, column = session.cost_change, min(12, (width - 8) // 2)
    head = "this pass" if session.graph.span else "this step" if here else ""
    rows = [row((f"{'':8}{head:>{column}}{'total':>{column}}", "dim"))]
    for model in sorted(MODELS, key=lambda model: model != lead):
        change, text = step.of(model), step.written(model) if here else ""
        ink = "strong" if model == lead else "text"
        if model != "tfrt" or lead == "tfrt":
            trend = "more" if change > 0 else "less" if change else "dim"
            total = (f"{step.new.written(model):>{column}}", ink)
            rows.append(row((f"{model:8}", ink), (f"{text:>{column}}", trend), total))
    gradient = _gradient_rows(session, width)
    if timeline.steps and not gradient:
        rows.append(
            row(
                (sparkline(timeline, lead, width - len(lead) - 9), "key"),
                (f" {lead} by step", "dim"),
            )
        )
    return Content([*rows[:2], *gradient, *rows[2:]])


def _gradient_rows(session: Session, width: int) -> list[Row]:
    passes = gradient_passes(session)
    if passes is None:
        return []
    costs = session.timeline.op_costs()
    forward, backward = (
        summed(costs[op] for outer in ops for op in outer.walk() if op in costs)
        for ops in (passes.forward, passes.backward)
    )
    mark = CostChange(forward, backward).mark("flops")
    ratio = f" ({mark}{backward.flops / forward.flops:.1f}×)" if forward.flops else ""
    there, back = (cost.written("flops") for cost in (forward, backward))
    flops = f"{there} fwd, {back} bwd{ratio}"
    kept = sorted(passes.kept, key=lambda value: kept_bytes(value).amount, reverse=True)
    size, assumed = together(map(kept_bytes, kept))
    names = " ".join(value.name for value in kept[:8]) + (" …" if len(kept) > 8 else "")
    held = f"{ASSUMED if assumed else ''}{amount(size, 'bytes')}"
    keeps = f"{counted(len(kept), 'value')}, {held}: " if kept else "nothing yet"
    return [
        *wrapped(width, ("flops ", "dim"), flops, hang=2),
        *wrapped(width, ("keeps ", "dim"), keeps, (names, "value"), hang=2),
    ]
