"""Which ops of a gradient function are forward, which backward, and which belong together."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import takewhile

from irstep.ir.core import Op, Value
from irstep.ir.dialects import has
from irstep.ir.traits import Trait
from irstep.rewrites.history.timeline import Timeline

from .placeholder import PLACEHOLDER, Placeholder


@dataclass(frozen=True)
class Passes:
    """`origins` gives a backward op's forward op. `kept` are the forward values, constants
    aside, that the backward pass reads."""

    forward: list[Op]
    backward: list[Op]
    origins: dict[Op, Op]
    kept: list[Value]


def passes_of(timeline: Timeline, function: Op) -> Passes | None:
    """None unless the timeline built `function` as a gradient."""
    first = timeline.made_by(function)
    if not 0 < first <= timeline.position:
        return None
    built = [op for op in timeline.steps[first - 1].change.added if op is not function]
    if not any(op.name == PLACEHOLDER for op in built):
        return None
    is_forward = set(takewhile(lambda op: op.name != PLACEHOLDER, built))
    origins = {op: parts.forward for op in built if (parts := Placeholder.of(op))}
    for step in timeline.steps[first : timeline.position]:
        root = step.matched[0] if step.matched else None
        if root in is_forward:
            is_forward.update(step.change.added)
        elif root in origins:
            origins.update(dict.fromkeys(step.change.added, origins[root]))
    ops = [op for op in function.body if op is not function.body.last]
    backward = [op for op in ops if op not in is_forward]
    used = (value for op in backward if op.name != PLACEHOLDER for value in op.operands)
    kept = [
        value for value in dict.fromkeys(used) if value.op in is_forward and not _is_fixed(value)
    ]
    return Passes([op for op in ops if op in is_forward], backward, origins, kept)


def _is_fixed(value: Value) -> bool:
    op = value.op
    if op is not None and op.name == "tf.Identity":
        op = op.operands[0].op
    return op is not None and has(op, Trait.CONSTANT)
