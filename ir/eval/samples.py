"""Splits inputs that hold many samples."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.elements import Array
from irstep.ir.errors import IrstepError

from .inputs import Inputs, InputSlot, fit_inputs, slots_of


def split(function: Op, given: Inputs) -> list[Inputs]:
    """An array may hold many samples along a new first axis, or along the batch."""
    slots = {slot.key: slot for slot in slots_of(function)}
    parts = {key: _samples(values, slots[key]) for key, values in given.items() if key in slots}
    counts = {len(samples) for samples in parts.values()} - {1}
    if len(counts) > 1 or 0 in counts:
        held = ", ".join(f"{len(samples)} in {key}" for key, samples in parts.items())
        raise IrstepError(f"the inputs need to hold one number of samples, but hold {held}")
    return [
        fit_inputs(function, {**given, **{key: s[n % len(s)] for key, s in parts.items()}})
        for n in range(max(counts, default=1))
    ]


def _samples(values: Array, slot: InputSlot) -> list[Array]:
    shape = slot.type.shape if slot.type else None
    if shape is not None and values.ndim == len(shape) + 1:
        return list(map(np.asarray, values))
    if shape and shape[0] and values.ndim == len(shape) and len(values) % shape[0] == 0:
        return [values[start : start + shape[0]] for start in range(0, len(values), shape[0])]
    if shape and shape[0] in (1, None) and values.ndim == len(shape) - 1:
        return [values[None]]
    return [values]
