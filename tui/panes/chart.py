"""The chart pane: the module's cost over the steps."""

from __future__ import annotations

from irstep.ir.cost.models import amount
from irstep.rewrites.history.timeline import Timeline
from irstep.tui.draw.scene.captions import HEAT_SIGNS
from irstep.tui.session.rows import Content, row
from irstep.tui.session.state import Session

_AXIS = 9


def _samples(timeline: Timeline, model: str, width: int) -> list[tuple[int, int]]:
    """At most `width` steps, evenly spread, each with its total."""
    last, count = len(timeline.steps), max(2, min(width, len(timeline.steps) + 1))
    numbers = (round(index * last / (count - 1)) for index in range(count))
    return [(number, timeline.total(number).of(model)) for number in numbers]


def _mark(timeline: Timeline, model: str, samples: list[tuple[int, int]]) -> str:
    return max(timeline.total(number).mark(model) for number, _ in samples)


def _levels(values: list[int], steps: int) -> list[int]:
    low, high = min(values), max(values)
    return [1 + round((value - low) * (steps - 1) / (high - low or 1)) for value in values]


def sparkline(timeline: Timeline, model: str, width: int) -> str:
    mark = _mark(timeline, model, _samples(timeline, model, width))
    values = [value for _, value in _samples(timeline, model, width - len(mark))]
    return mark + "".join(HEAT_SIGNS[level - 1] for level in _levels(values, len(HEAT_SIGNS)))


def content(session: Session, width: int, height: int) -> Content:
    timeline, model = session.timeline, session.screen.sort_by or session.run.present_model
    if not timeline.steps:
        return Content([row(("There is no step to chart yet.", "dim"))], quiet=True)
    samples = _samples(timeline, model, width - _AXIS)
    values, tall = [value for _, value in samples], max(1, height - 1)
    levels, wide = _levels(values, 8 * tall), max(1, min(3, (width - _AXIS) // len(samples)))
    here = min(range(len(samples)), key=lambda index: abs(samples[index][0] - timeline.position))
    rows, mark = [], _mark(timeline, model, samples)
    for line in reversed(range(tall)):
        label = (
            mark + amount({0: min(values), tall - 1: max(values)}[line], model)
            if line in (0, tall - 1)
            else ""
        )
        bars = [(" " + HEAT_SIGNS)[max(0, min(8, level - 8 * line))] * wide for level in levels]
        parts = (
            ("".join(bars[:here]), "key"),
            (bars[here], "changed"),
            ("".join(bars[here + 1 :]), "dim"),
        )
        rows.append(row((f"{label:>{_AXIS - 2}} │", "dim"), *parts))
    marker = f"▲ step {timeline.position}"
    lead = _AXIS + here * wide
    flipped = " " * (lead - len(marker) + 1) + f"step {timeline.position} ▲"
    rows.append(row((" " * lead + marker if lead + len(marker) <= width else flipped, "changed")))
    return Content(rows, note=f"{model}, steps 0 to {len(timeline.steps):,}")
