"""Runs the two forms of a model, whole or mixed layer by layer."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from irstep.ir.core import Op, Value, captured_values
from irstep.ir.dialects.nn.operands import round_half_away
from irstep.ir.dialects.quantized.grid import Grid
from irstep.ir.dialects.runtime import Datum, Handle
from irstep.ir.elements import Array
from irstep.ir.eval.inputs import Inputs, bind
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.terms.quantized import uniform_of

from .layers import Layer, in_real_numbers

Data = dict[Value, Datum]


class Form:
    """One of the two functions. What comes from constants alone is computed once."""

    def __init__(self, function: Op) -> None:
        self.function = function
        *self.ops, end = function.body
        self.results = end.operands
        self._constants: Data = {}
        self._computing: list[Op] | None = None

    def run(self, inputs: Inputs) -> Data:
        interpreter = Interpreter()
        arguments = bind(interpreter, self.function, inputs)
        data = self._constants | dict(zip(self.function.body.arguments, arguments, strict=True))
        with np.errstate(all="ignore"):
            for op in self.ops if self._computing is None else self._computing:
                interpreter.execute(op, data)
        if self._computing is None:
            self._computing = []
            for op in self.ops:
                is_constant = all(value in self._constants for value in captured_values(op))
                if is_constant and not any(isinstance(data[r], Handle) for r in op.results):
                    self._constants.update({result: data[result] for result in op.results})
                else:
                    self._computing.append(op)
        return data


@dataclass
class Alone:
    """Runs a layer of the second form on the first form's values. Those are not rounded first, as
    that loss belongs to the layer that made them. `own` is any run of the second form.

    Afterwards, `saturated` is the share of the layer's result that its type could not hold.
    """

    own: Mapping[Value, Datum]
    saturated: float = 0

    def run(self, layer: Layer, first: Mapping[Value, Datum]) -> Array:
        self.saturated = 0
        data = {value: _held_as(value, partner, first) for value, partner in layer.sources.items()}
        interpreter = Interpreter(rounding=self._round)
        with np.errstate(all="ignore"):
            for op in layer.ops:
                if data.keys().isdisjoint(captured_values(op)):
                    continue
                given = {v: data[v] if v in data else self.own[v] for v in captured_values(op)}
                interpreter.execute(op, given)
                data.update({result: given[result] for result in op.results})
        return in_real_numbers(layer.value, data[layer.value])

    def _round(self, op: Op, steps: Array, lowest: int, highest: int) -> Array:
        whole = round_half_away(steps)
        stored = np.clip(whole, lowest, highest)
        self.saturated = float(np.count_nonzero(stored != whole)) / max(steps.size, 1)
        return np.asarray(stored)


def _held_as(value: Value, partner: Value, data: Mapping[Value, Datum]) -> Datum:
    """What `partner` has in `data`, in the units of `value`."""
    datum = data[partner]
    if isinstance(datum, Handle):
        return datum
    real = in_real_numbers(partner, datum)
    if uniform_of(value.type) is None:
        return real
    scales, zeros = Grid.of(value.type).placed(real.shape)
    return np.asarray(real / scales.astype(real.dtype) + zeros.astype(real.dtype))


def mixed(first: Form, plain: Data, alone: Alone, chosen: Collection[Layer]) -> list[Array]:
    """The first form's results, with the `chosen` layers taken from the second. `plain` is its
    run with none of them, so that only what follows those is run again."""
    data, changed, interpreter = dict(plain), set[Value](), Interpreter()
    by_partner: dict[Value, list[Layer]] = {}
    for layer in chosen:
        by_partner.setdefault(layer.partner, []).append(layer)

    def replace(value: Value) -> None:
        for layer in by_partner.get(value, ()):
            data[value] = _stored(value, alone.run(layer, data), np.asarray(plain[value]))
            changed.add(value)

    for argument in first.function.body.arguments:
        replace(argument)
    with np.errstate(all="ignore"):
        for op in first.ops:
            if not changed.isdisjoint(captured_values(op)):
                interpreter.execute(op, data)
                changed.update(op.results)
            for result in op.results:
                replace(result)
    return [in_real_numbers(value, data[value]) for value in first.results]


def _stored(value: Value, real: Array, like: Array) -> Array:
    if uniform_of(value.type):
        grid = Grid.of(value.type)
        scales, zeros = grid.placed(real.shape)
        real = np.clip(round_half_away(real / scales) + zeros, grid.lowest, grid.highest)
    return real.astype(like.dtype, copy=False)
