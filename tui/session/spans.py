"""Several steps as one, so that a whole pass has a diff and a graph like any step's."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from irstep.ir.core import Op
from irstep.ir.editor import Change
from irstep.rewrites.history.step import Cause, Step
from irstep.rewrites.history.timeline import Timeline


@dataclass(frozen=True)
class Span:
    """`merged` is a timeline on the same module, whose one step is all of `numbers`. It holds
    while the real one stays at the last of them."""

    name: str
    numbers: range
    merged: Timeline


def span_of(timeline: Timeline, name: str, numbers: range) -> Span:
    steps = [step for step in timeline.steps[numbers.start - 1 : numbers[-1]] if not step.fault]
    added, removed, modified = dict[Op, None](), dict[Op, None](), dict[Op, None]()
    for step in steps:
        for op in step.change.removed:
            if op in added:
                del added[op]
            else:
                removed[op] = None
        added.update(dict.fromkeys(step.change.added))
        modified.update(dict.fromkeys(step.change.modified))
    gone = {op for step in steps for op in step.change.removed}
    change = Change(
        tuple(edit for step in steps for edit in step.change.edits),
        tuple(added),
        tuple(removed),
        tuple(op for op in modified if op not in added and op not in gone),
    )
    homes = Counter(step.function for step in steps if step.function not in gone)
    function = homes.most_common(1)[0][0] if homes else None
    replaced = tuple(pair for step in steps for pair in step.replaced)
    merged = Timeline(timeline.module)
    merged.steps.append(Step(Cause(name), change, function, replaced=replaced))
    merged.position = 1
    return Span(name, numbers, merged)
