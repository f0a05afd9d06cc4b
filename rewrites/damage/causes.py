"""The likely cause of a layer's error, in a few words."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from irstep.ir.core import Value
from irstep.ir.dialects.runtime import Datum
from irstep.ir.elements import Array
from irstep.ir.terms.quantized import uniform_of
from irstep.rewrites.check.quantized.rounding import is_stored

from .layers import Layer

_SATURATED = 0.01
_OUTLIER = 8
"""How many times the usual channel's size the largest one has."""
_LITTLE_USED = 0.125
_NOTABLE = 0.02
"""An error below this is what eight bits bring, and needs no cause."""


def cause_of(
    layer: Layer,
    data: Mapping[Value, Datum],
    channels: Array,
    error: float,
    saturated: float,
    used: float | None,
    is_drawn: bool,
) -> str:
    """`channels` holds the largest size along the last axis of the layer's float result."""
    if saturated > _SATURATED:
        return "random inputs saturate it" if is_drawn else "a range calibrated too narrow"
    if error < _NOTABLE:
        return ""
    if used is not None and (outlier := _outlier(channels)) is not None:
        return f"an outlier channel ({outlier})"
    stored = (v for op in layer.ops for v in op.operands if v.op and is_stored(v.op))
    if any(_is_uneven(value, data[value]) for value in stored):
        return "per-tensor weights"
    return "a range calibrated too wide" if used is not None and used < _LITTLE_USED else ""


def _outlier(sizes: Array) -> int | None:
    alive = sizes[sizes > 0]
    return (
        int(sizes.argmax())
        if alive.size > 2 and alive.max() > _OUTLIER * np.median(alive)
        else None
    )


def _is_uneven(value: Value, stored: Datum) -> bool:
    """Whether weights with one scale have output channels, first or last, of very unlike sizes."""
    uniform, array = uniform_of(value.type), np.asarray(stored)
    if uniform is None or uniform.axis is not None or array.ndim < 2:
        return False
    sizes = np.abs(array.astype(np.int64) - uniform.zero_points[0]) + 0.5
    ends = sizes.reshape(len(array), -1).max(1), sizes.reshape(-1, array.shape[-1]).max(0)
    return any(each.max() > _OUTLIER * np.median(each) for each in ends)
