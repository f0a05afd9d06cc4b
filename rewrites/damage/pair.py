"""Damage for a run that goes from one form of a model to another."""

from __future__ import annotations

from collections.abc import Generator, Mapping
from dataclasses import dataclass

from irstep.ir.analysis.extract import copy_with_module
from irstep.ir.core import Op, Value
from irstep.ir.eval.inputs import Inputs
from irstep.ir.module import Module
from irstep.rewrites.check.ends import counterpart
from irstep.rewrites.history.timeline import Timeline

from .report import Damage, LayerLoss, measure


@dataclass(frozen=True)
class PairDamage:
    """`losses` has each layer's result, both as the run starts with it and as it ends."""

    damage: Damage
    losses: Mapping[Value, LayerLoss]


def _in_first(damage: Damage, first: Op) -> dict[Value, LayerLoss]:
    """The layers by their results in `first`. Damage is measured on copies, which keep names."""
    by_name = {loss.layer.partner.name: loss for loss in reversed(damage.losses)}
    values = (*first.body.arguments, *(value for op in first.body for value in op.results))
    return {value: by_name[value.name] for value in values if value.name in by_name}


def measure_pair(
    timeline: Timeline, name: str | None, after: Module, inputs: Inputs | None, seed: int
) -> Generator[str, None, PairDamage]:
    """The timeline's first stage leads to `after`. It is at its own place whenever this yields."""
    here = timeline.position
    try:
        timeline.seek(0)
        first = copy_with_module(timeline.module.function(name))
    finally:
        timeline.seek(here)
    second = counterpart(first, after)
    damage = yield from measure(first, second, inputs, seed)
    here = timeline.position
    try:
        timeline.seek(0)
        losses = _in_first(damage, timeline.module.function(name))
        while timeline.forward() and timeline.branch.stage_of(timeline.position) == 0:
            pass
        timeline.seek(timeline.stage_ranges()[0].stop - 1)
        losses |= _in_second(damage, second, counterpart(second, timeline.module))
    finally:
        timeline.seek(here)
    return PairDamage(damage, losses)


def _in_second(damage: Damage, second: Op, replayed: Op) -> dict[Value, LayerLoss]:
    if [op.name for op in second.body] != [op.name for op in replayed.body]:
        # A what-if branch or the step limit has kept the run from getting there.
        return {}
    by_name = {loss.layer.value.name: loss for loss in damage.losses}
    pairs = zip(second.body, replayed.body, strict=True)
    values = (pair for op, twin in pairs for pair in zip(op.results, twin.results, strict=True))
    return {twin: by_name[value.name] for value, twin in values if value.name in by_name}
