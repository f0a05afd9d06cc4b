"""Which ops of a gradient function are forward, which backward, and which belong together."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from irstep.ir.analysis.loops import WHILES, trip_count
from irstep.ir.analysis.state import is_resource
from irstep.ir.core import Op, Value, captured_values
from irstep.ir.cost.footprint import Size, footprint
from irstep.ir.dialects import has
from irstep.ir.dialects.access import ints_attr
from irstep.ir.traits import Trait
from irstep.ir.types import held_type
from irstep.rewrites.history.timeline import Timeline

from .placeholder import PLACEHOLDER, SAVED, Placeholder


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
            heir = step.replaced[0][1].op if step.replaced else None
            if heir and SAVED in heir.attributes and (parts := Placeholder.of(heir)):
                is_forward.update(op for op in step.change.added if op is not heir)
                origins[heir] = parts.forward
            else:
                origins.update(dict.fromkeys(step.change.added, origins[root]))
    ops = [op for op in function.body if op is not function.body.last]
    backward = [op for op in ops if op not in is_forward]
    used = (value for op in backward for value in _read_by(op))
    kept = [
        value for value in dict.fromkeys(used) if value.op in is_forward and not _is_fixed(value)
    ]
    return Passes([op for op in ops if op in is_forward], backward, origins, kept)


def _read_by(op: Op) -> Sequence[Value]:
    """A placeholder reads nothing yet, but a loop's tapes are there for it alone."""
    if op.name != PLACEHOLDER:
        return captured_values(op)
    parts, count = Placeholder.of(op), len(ints_attr(op, SAVED, ()))
    return parts.forward.results[-count:] if parts and count else ()


def kept_bytes(value: Value) -> Size:
    """The memory of a kept value. A list that a loop gives counts as an item for each turn."""
    item = None if is_resource(value.type) else held_type(value.type)
    if item is None or value.op is None or value.op.name not in WHILES:
        return footprint(value.type)
    turns, (amount, assumed) = trip_count(value.op), footprint(item)
    return Size(amount * (1 if turns is None else turns), assumed or turns is None)


def _is_fixed(value: Value) -> bool:
    op = value.op
    if op is not None and op.name == "tf.Identity":
        op = op.operands[0].op
    return op is not None and has(op, Trait.CONSTANT)
