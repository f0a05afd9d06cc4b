"""TFLite's fused LSTM and RNN layers, on floats.

The runtime keeps their state operands from one invocation to the next. A run here is one
invocation, which starts from the operands' values.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr, float_attr, str_attr
from irstep.ir.dialects.definition import InvalidOpError, define
from irstep.ir.dialects.math.activation import fused, sigmoid
from irstep.ir.dialects.runtime import Call, Datum, Handle, UnsupportedError
from irstep.ir.dialects.shapes import stated_types
from irstep.ir.elements import Array

from .operands import of_rank, working_floats

_VARIANCE_FLOOR = 1e-8


def _operands(call: Call, given: Sequence[Datum], count: int) -> list[Array | None]:
    """`count` operands, with None for each that is left out."""
    if len(given) > count:
        raise InvalidOpError(f"{call.op.name} takes at most {count} operands, not {len(given)}")
    arrays = [None if isinstance(x, Handle) else working_floats(call, x) for x in given]
    return arrays + [None] * (count - len(given))


def _needed(values: Array | None) -> Array:
    if values is None:
        raise InvalidOpError("a recurrent layer lacks an operand that is not optional")
    return values


def _activated(op: Op, values: Array) -> Array:
    is_tanh = str_attr(op, "fused_activation_function") == "TANH"
    return np.tanh(values) if is_tanh else fused(op, values)


def _clipped(op: Op, name: str, values: Array) -> Array:
    limit = float_attr(op, name, 0.0)
    return np.clip(values, -limit, limit) if limit > 0 else values


def _over_time(op: Op, x: Array, step: Callable[[Array], Array]) -> Array:
    of_rank(x.shape, 3, "the input")
    axis = 0 if bool_attr(op, "time_major") else 1
    return np.stack([step(row) for row in np.moveaxis(x, axis, 0)], axis)


class _Cell:
    """An LSTM's weights and state. Gates come in the order input, forget, cell, output."""

    def __init__(self, call: Call, given: Sequence[Datum]) -> None:
        operands = _operands(call, given, 23)
        self.op = call.op
        self.weights, self.recurrent = operands[0:4], operands[4:8]
        self.peepholes = [operands[8], operands[9], None, operands[10]]
        self.biases, self.norms = operands[11:15], operands[19:23]
        self.projection, self.projection_bias = operands[15:17]
        rows = _needed(operands[17]), _needed(operands[18])
        self.output = rows[0].reshape(-1, _needed(self.recurrent[3]).shape[-1])
        self.state = rows[1].reshape(-1, len(_needed(self.weights[3])))

    def _gate(self, index: int, x: Array) -> Array:
        recurrent = _needed(self.recurrent[index])
        total = x @ _needed(self.weights[index]).T
        # A vector stands for a diagonal matrix.
        total = total + (
            self.output @ recurrent.T if recurrent.ndim > 1 else self.output * recurrent
        )
        if (peephole := self.peepholes[index]) is not None:
            total = total + peephole * self.state
        if (norm := self.norms[index]) is not None:
            spread = np.sqrt(total.var(-1, keepdims=True) + _VARIANCE_FLOOR)
            total = norm * (total - total.mean(-1, keepdims=True)) / spread
        return np.asarray(total + _needed(self.biases[index]))

    def step(self, x: Array) -> Array:
        forget = sigmoid(self._gate(1, x))
        admit = 1 - forget if self.weights[0] is None else sigmoid(self._gate(0, x))
        state = forget * self.state + admit * _activated(self.op, self._gate(2, x))
        self.state = _clipped(self.op, "cell_clip", state)
        output = sigmoid(self._gate(3, x)) * _activated(self.op, self.state)
        if self.projection is not None:
            bias = 0 if self.projection_bias is None else self.projection_bias
            output = _clipped(self.op, "proj_clip", output @ self.projection.T + bias)
        self.output = output
        return self.output


def _flops(op: Op) -> int | None:
    """A multiplication and an addition for each weight of a matrix, at each row of the input."""
    x, *others = (operand.type for operand in op.operands)
    weights = others[:2] if op.name.endswith("rnn") else [*others[:8], *others[15:16]]
    sizes = [type_.size for type_ in weights if type_.is_float]
    if x.size is None or not x.shape or not x.shape[-1] or None in sizes:
        return None
    return 2 * (x.size // x.shape[-1]) * sum(size or 0 for size in sizes)


@define("tfl.unidirectional_sequence_lstm", infer=stated_types, flops=_flops)
def sequence_lstm(call: Call, x: Array, *others: Datum) -> Array:
    return _over_time(call.op, working_floats(call, x), _Cell(call, others).step)


@define("tfl.lstm", infer=stated_types, flops=_flops)
def lstm(call: Call, x: Array, *others: Datum) -> Array:
    if x.ndim != 2:
        raise UnsupportedError("tfl.lstm on more than one step is unsupported")
    return _Cell(call, others).step(working_floats(call, x))


@define("tfl.unidirectional_sequence_rnn", infer=stated_types, flops=_flops)
def sequence_rnn(call: Call, x: Array, *others: Datum) -> Array:
    weights, recurrent, bias, state = map(_needed, _operands(call, others, 4))

    def step(row: Array) -> Array:
        nonlocal state
        state = _activated(call.op, row @ weights.T + state @ recurrent.T + bias)
        return state

    return _over_time(call.op, working_floats(call, x), step)
