"""Finds the results that unwritten memory or a broken flag, such as `nsw`, leaves undefined."""

from __future__ import annotations

from collections import Counter
from functools import partial

import numpy as np

from irstep.ir.analysis.buffers import uses_buffers
from irstep.ir.core import Op
from irstep.ir.dialects.runtime import Datum, DomainError
from irstep.ir.dialects.upstream.undefined import PROMISES, broken, flags_of
from irstep.ir.elements import Array, integer_limits, is_integer
from irstep.ir.eval.inputs import Inputs
from irstep.ir.eval.unwritten import Unwritten, changed, may_be_unwritten
from irstep.ir.types import INDEX

from .side import Outputs, Side

_JUNK = 3


class Poison:
    """A result is undefined if it changes with the value that a poisoned element is given."""

    def __init__(self, side: Side) -> None:
        self._side = side
        flags = {op: found for op in side.ops if (found := flags_of(op))}
        # An address that follows only from sizes and counters is far from its limits.
        arguments = side.function.body.arguments
        are_small = uses_buffers(side.ops) and all(value.type.is_float for value in arguments)
        self._promises = {
            op: found & PROMISES
            for op, found in flags.items()
            if found & PROMISES and not (are_small and found == {"nsw"} and op.result.type == INDEX)
        }
        self.licences = Counter(flag for found in flags.values() for flag in found - PROMISES)
        """The flags that let an op round otherwise."""
        self._broken = ""
        """The promise that the last run broke first."""
        self.unwritten: Unwritten | None = None
        """Of the first run, if that showed unwritten memory."""
        self._latest: Unwritten | None = None
        self._may_be_unwritten = may_be_unwritten(side.ops)

    def __bool__(self) -> bool:
        return bool(self._promises) or self._may_be_unwritten

    @property
    def cause(self) -> str:
        return self._broken or str(self._latest)

    def undefined(self, inputs: Inputs) -> Outputs:
        """A mask for each output."""
        plain = self._side.run(inputs)
        masks = {key: np.zeros(values.shape, bool) for key, values in plain.items()}
        self._broken = ""
        for junk in range(_JUNK if self._promises else 0):
            try:
                other = self._with_junk(inputs, junk)
            except DomainError:
                other = {}
            if not self._broken:
                break
            for key, mask in changed(plain, other).items():
                masks[key] |= mask
        if self._may_be_unwritten:
            self._latest = Unwritten(plain, partial(self._side.with_junk, inputs))
            self.unwritten = self.unwritten or (self._latest if self._latest.masks else None)
            # Where the first probe shows none, the usual junk is left to show in the others.
            self._may_be_unwritten = self.unwritten is not None
            for key, mask in self._latest.masks.items():
                masks[key] |= mask
        return masks

    def _with_junk(self, inputs: Inputs, junk: int) -> Outputs:
        masks: dict[Op, Array] = {}

        def watch(op: Op, operands: list[Datum], results: list[Datum]) -> None:
            for flag in sorted(self._promises.get(op, ())):
                arrays = [np.asarray(datum) for datum in operands]
                if (mask := broken(op, flag, arrays, np.asarray(results[0]))).any():
                    masks[op] = mask | masks.get(op, False)
                    self._broken = self._broken or f"{op.name} is marked {flag}"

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
