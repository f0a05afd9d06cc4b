"""A picture is what one export shows, of a step or of a whole function. It holds no IR."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from irstep.ir.core import Op
from irstep.ir.cost.models import count_ops
from irstep.ir.errors import counted
from irstep.rewrites.check.verdict import Outcome
from irstep.rewrites.history.step_diff import step_diff, unified
from irstep.rewrites.history.timeline import Timeline
from irstep.tui.draw.scene.build import Heat
from irstep.tui.draw.scene.folding import ERROR, Look
from irstep.tui.draw.scene.model import Scene, View
from irstep.tui.draw.scene.sheets import Sheet, function_sheet, step_sheet
from irstep.tui.draw.scene.witness import finding_lines

_DIFF_LINES = 400


@dataclass(frozen=True, slots=True)
class Picture:
    """`bands` is one scene for a step or a view. For a whole function it is many, top to bottom;
    a STUB input whose `source` is in another band becomes a wire."""

    bands: tuple[Scene, ...]
    title: str = ""
    subtitle: str = ""
    """The rule's formula."""
    notes: tuple[str, ...] = ()
    """The cost change, and where the step is."""
    view: View = View.BOTH
    heat_legend: tuple[str, str, str] | None = None
    """The cost model, and the figures for the lowest and the highest heat."""
    diff: tuple[str, ...] = ()
    """Lines that start with "+", "-" or " "."""
    finding: tuple[str, ...] = ()
    """The verdict, and then its size and its witness in aligned lines."""


def file_name(timeline: Timeline) -> str:
    return Path(timeline.name).name


def heat_for(timeline: Timeline, look: Look, scale: Heat | None = None) -> Heat | None:
    """With `scale`, an earlier heat of the same model, it keeps that one's top."""
    model, errors = look.heat, look.errors
    if model is None:
        return None
    if model == ERROR:
        top = max(errors.values(), default=0)
        return Heat(model, lambda op: sum(errors.get(value, 0) for value in op.results), top)
    costs, mark = timeline.op_costs(), timeline.total(timeline.position).mark(model)
    return Heat(
        model,
        lambda op: costs[op].of(model) if op in costs else 0,
        scale.top if scale else max((cost.of(model) for cost in costs.values()), default=0),
        (scale.mark if scale else "") or mark,
        lambda op: op in costs and costs[op].is_assumed(model),
    )


def cost_changes(timeline: Timeline, number: int) -> list[str]:
    return timeline.cost_change(number).words() or ["no change in cost"]


def sheet_picture(
    sheet: Sheet,
    title: str,
    subtitle: str = "",
    notes: tuple[str, ...] = (),
    view: View = View.BOTH,
) -> Picture:
    heat = sheet.scenery.heat
    legend = (heat.model, "0", heat.top_label) if heat else None
    scenes = tuple(sheet.scene(band) for band in range(len(sheet.bands)))
    return Picture(scenes, title, subtitle, notes, view, legend)


def step_picture(
    timeline: Timeline,
    view: View = View.BOTH,
    look: Look | None = None,
    outcome: Outcome | None = None,
) -> Picture:
    """The current step's change."""
    step, look = timeline.current, look or Look()
    assert step is not None
    sheet = step_sheet(timeline, look, heat_for(timeline, look), tooltips=True)
    function = f" · @{step.function.symbol}" if step.function else ""
    notes = [" · ".join(cost_changes(timeline, timeline.position))]
    if step.fault is not None:
        notes = [f"rolled back: {step.fault.message}"]
    picture = sheet_picture(
        sheet,
        f"step {timeline.position} · {step.cause.rule}",
        step.cause.formula,
        (*notes, file_name(timeline) + function),
        view,
    )
    diff = unified(step_diff(timeline))
    if len(diff) > _DIFF_LINES:
        diff = [*diff[:_DIFF_LINES], f"  … and {len(diff) - _DIFF_LINES:,} more lines"]
    finding = finding_lines(outcome) if outcome and step.fault is None else ()
    return replace(picture, diff=tuple(diff), finding=tuple(finding))


def function_picture(timeline: Timeline, function: Op, look: Look | None = None) -> Picture:
    """All of `function`, as it is now."""
    look = look or Look()
    sheet = function_sheet(function, look, heat_for(timeline, look), tooltips=True)
    name = f"@{function.symbol}" if function.symbol else "module"
    when = f" · after step {timeline.position}" if timeline.position else ""
    count = counted(count_ops(function), "op")
    return sheet_picture(sheet, f"{file_name(timeline)} · {name}{when}", count)


def step_pictures(
    timeline: Timeline, view: View, look: Look, outcomes: Mapping[int, Outcome] | None = None
) -> Iterator[Picture]:
    """Every step's picture, from the first; it moves the timeline to its end."""
    timeline.seek(0)
    while timeline.forward() is not None:
        yield step_picture(timeline, view, look, (outcomes or {}).get(timeline.position))
