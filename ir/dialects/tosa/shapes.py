"""Arithmetic on `!tosa.shape`, which runs as a list of indices."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.dialects.shapes import same_type, stated_types
from irstep.ir.elements import Array

from .declare import axis_of, tosa_op
from .layout import slice_


def _within(x: Array, valid: range) -> Array:
    if ((x < valid.start) | (x >= valid.stop)).any():
        raise DomainError(f"{x.tolist()} is not from {valid.start} to {valid[-1]}", valid)
    return x


_NATURAL, _POSITIVE = range(1 << 53), range(1, 1 << 53)
_FORMULAS: dict[str, Callable[..., Array]] = {
    "add_shape": np.add,
    "sub_shape": np.subtract,
    "mul_shape": np.multiply,
    "max_shape": np.maximum,
    "min_shape": np.minimum,
    "div_floor_shape": lambda x, y: _within(x, _NATURAL) // _within(y, _POSITIVE),
    "div_ceil_shape": lambda x, y: -(-_within(x, _NATURAL) // _within(y, _POSITIVE)),
    "mod_shape": lambda x, y: _within(x, _NATURAL) % _within(y, _POSITIVE),
    "exp2_shape": lambda x: 1 << _within(x, range(63)),
    "log2_floor_shape": lambda x: np.frexp(_within(x, _POSITIVE))[1] - 1,
    "log2_ceil_shape": lambda x: np.frexp(_within(x, _POSITIVE) - 1)[1],
}


@tosa_op(*_FORMULAS, infer=same_type)
def on_shapes(call: Call, *shapes: Array) -> Array:
    return _FORMULAS[call.op.name.removeprefix("tosa.")](*shapes)


@tosa_op("concat_shape", infer=stated_types)
def concat_shape(call: Call, *shapes: Array) -> Array:
    return np.concatenate(shapes)


@tosa_op("dim", infer=stated_types)
def dim(call: Call, x: Array) -> Array:
    return np.array([x.shape[axis_of(call.op, x.ndim)]])


tosa_op("slice_shape", infer=stated_types)(slice_)
