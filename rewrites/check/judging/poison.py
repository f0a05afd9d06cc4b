"""Finds the results that a broken flag, such as `overflow<nsw>`, leaves undefined."""

from __future__ import annotations

from collections import Counter

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.runtime import Datum, DomainError
from irstep.ir.dialects.upstream.undefined import PROMISES, broken, flags_of
from irstep.ir.elements import Array, integer_limits, is_integer
from irstep.ir.eval.inputs import Inputs

from .side import Outputs, Side

_JUNK = 3


class Poison:
    """A result is undefined if it changes with the value that a poisoned element is given."""

    def __init__(self, side: Side) -> None:
        self._side = side
        flags = {op: found for op in side.ops if (found := flags_of(op))}
        self._promises = {op: found & PROMISES for op, found in flags.items() if found & PROMISES}
        self.licences = Counter(flag for found in flags.values() for flag in found - PROMISES)
        """The flags that let an op round otherwise."""
        self.cause = ""
        """The promise that the last run broke first."""

    def __bool__(self) -> bool:
        return bool(self._promises)

    def undefined(self, inputs: Inputs) -> Outputs:
        """A mask for each output."""
        plain = self._side.run(inputs)
        masks = {key: np.zeros(values.shape, bool) for key, values in plain.items()}
        self.cause = ""
        for junk in range(_JUNK if self else 0):
            try:
                other = self._with_junk(inputs, junk)
            except DomainError:
                other = {}
            if not self.cause:
                break
            for key, values in plain.items():
                fits = key in other and other[key].shape == values.shape
                masks[key] |= _unequal(values, other[key]) if fits else True
        return masks

    def _with_junk(self, inputs: Inputs, junk: int) -> Outputs:
        masks: dict[Op, Array] = {}

        def watch(op: Op, operands: list[Datum], results: list[Datum]) -> None:
            for flag in sorted(self._promises.get(op, ())):
                arrays = [np.asarray(datum) for datum in operands]
                if (mask := broken(op, flag, arrays, np.asarray(results[0]))).any():
                    masks[op] = mask | masks.get(op, False)
                    self.cause = self.cause or f"{op.name} is marked {flag}"

        def observe(op: Op, results: list[Datum]) -> list[Datum]:
            if (mask := masks.pop(op, None)) is None:
                return results
            values = np.asarray(results[0])
            return [np.where(mask, _junk(values, junk), values), *results[1:]]

        return self._side.run_with(self._side.interpreter(False, observe, watch), inputs)


def _junk(values: Array, number: int) -> Array:
    limits = integer_limits(values.dtype) if is_integer(values.dtype) else None
    choices = (limits.min, limits.max, 1) if limits else (0, 1, -1)
    return np.asarray(choices[number]).astype(values.dtype)


def _unequal(a: Array, b: Array) -> Array:
    return np.asarray((a != b) & ((a == a) | (b == b)))
