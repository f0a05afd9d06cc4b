"""The value of everything in a function, for given inputs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from irstep.ir.core import Op, Value
from irstep.ir.dialects.runtime import Datum, EvalError, Handle
from irstep.ir.elements import Array, compact, is_float

from .inputs import Inputs, bind
from .interpreter import Interpreter


@dataclass(frozen=True)
class Summary:
    """`low` and `high` pass over NaNs; None where the values have no order."""

    low: float | None
    high: float | None
    nans: int

    def __str__(self) -> str:
        span = "" if self.low is None else f"{self.low:.5g} to {self.high:.5g}, "
        return f"{span}{self.nans:,} NaN"


def summarize(values: Array) -> Summary:
    distinct = compact(values)
    if distinct.dtype.kind == "O" or not distinct.size:
        return Summary(None, None, 0)
    is_nan = distinct != distinct
    nans = int(is_nan.sum()) * (values.size // distinct.size)
    if distinct.dtype.kind == "c" or nans == values.size:
        return Summary(None, None, nans)
    rest = (distinct[~is_nan] if nans else distinct).astype(np.float64)
    return Summary(float(rest.min()), float(rest.max()), nans)


def has_nan(datum: Datum | None) -> bool:
    if datum is None or isinstance(datum, Handle):
        return False
    return (is_float(datum.dtype) or datum.dtype.kind == "c") and bool((datum != datum).any())


class Trace:
    """`values` fills as `run` is consumed. A value within a loop holds its last turn's.

    `first_nan` is the first op that made a NaN from operands that had none. `error` is why the
    run ended early, if it did.
    """

    def __init__(self, function: Op, inputs: Inputs) -> None:
        self.values: dict[Value, Datum] = {}
        self.first_nan: Op | None = None
        self.error: EvalError | None = None
        self._function = function
        self._interpreter = Interpreter(observer=self._observe)
        arguments = bind(self._interpreter, function, inputs)
        self.values.update(zip(function.body.arguments, arguments, strict=True))

    def run(self) -> Iterator[None]:
        """Yields after each op, so that a caller can stay responsive."""
        region = self._function.regions[0]
        scope = dict(self.values)
        try:
            if len(region.blocks) > 1:
                with np.errstate(all="ignore"):
                    self._interpreter.run_region(region, list(scope.values()), scope)
                return
            for op in self._function.body:
                with np.errstate(all="ignore"):
                    self._interpreter.execute(op, scope)
                yield
        except EvalError as error:
            self.error = error

    def extend(self, ops: list[Op]) -> None:
        """Compute the results of new `ops`, where their operands are known tensors."""
        for op in ops:
            if all(isinstance(self.values.get(value), np.ndarray) for value in op.operands):
                try:
                    with np.errstate(all="ignore"):
                        self._interpreter.execute(op, self.values)
                except EvalError:
                    continue

    def _observe(self, op: Op, results: list[Datum]) -> list[Datum]:
        self.values.update(zip(op.results, results, strict=True))
        if self.first_nan is None and any(map(has_nan, results)):
            inherited = any(has_nan(self.values.get(operand)) for operand in op.operands)
            self.first_nan = None if inherited else op
        return results
