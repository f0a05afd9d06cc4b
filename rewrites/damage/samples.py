"""The inputs that two forms of a model are compared on."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.runtime import EvalError
from irstep.ir.elements import Array
from irstep.ir.errors import IrstepError
from irstep.ir.eval.inputs import Inputs, InputSlot, evaluate, fit_inputs, slots_of
from irstep.ir.eval.interpreter import Interpreter
from irstep.rewrites.check.probing.probes import ProbeKind
from irstep.rewrites.check.probing.sampler import Sampler
from irstep.rewrites.check.quantized.ends import drawn_within, input_ranges

_DRAWN = 4
_SPREAD = 1 / 8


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


def drawn(first: Op, second: Op, seed: int) -> list[Inputs]:
    """Within the ranges that the second form was made for, where it has such."""
    sampler = Sampler([slot for slot in slots_of(first) if not slot.stored], (), seed)
    found = sampler.accepted(ProbeKind.UNIT, lambda inputs: evaluate(Interpreter(), first, inputs))
    if found is None:
        raise sampler.rejection or EvalError("no valid input was found; give --inputs")
    ranges, rng = input_ranges(first, second), sampler.prober.rng
    floats = {key: (-4.0, 4.0) for key, values in found[0].items() if values.dtype.kind == "f"}
    return [drawn_within(found[0], floats | ranges, _SPREAD, rng) for _ in range(_DRAWN)]
