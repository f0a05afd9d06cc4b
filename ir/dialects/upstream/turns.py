"""Runs the turns of a loop with counters: all at once where that is the same, else in order."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from irstep.ir.core import Op, Value
from irstep.ir.dialects.memory.lanes import Lanes, written_by
from irstep.ir.dialects.runtime import Call, Datum, DomainError
from irstep.ir.elements import Array


def counting(call: Call, lower: int, upper: int, step: int) -> range:
    if step < 1:
        message = f"the step of {call.op.name} is {step}, needs to be positive"
        raise DomainError(message, range(1, 4))
    return range(lower, upper, step)


def _written(loop: Op) -> list[Value] | None:
    """A loop with results hands them from turn to turn, and so runs in order."""
    return None if loop.results else written_by(loop.children())


def each_turn(
    call: Call,
    counters: Sequence[range],
    turn: Callable[[list[Array]], object],
    is_parallel: bool = False,
) -> None:
    """Call `turn` with the counters' values, which may be arrays of them."""
    lanes, written = call.state(Lanes), call.once(_written)
    arguments = call.op.body.arguments

    def within(indices: list[Array]) -> None:
        axis = len(indices)
        if axis == len(counters):
            turn(indices)
            return
        dtype = call.dtype(arguments[axis].type)

        def at(index: Array) -> None:
            within([*indices, index.astype(dtype, copy=False)])

        if written is None or not lanes.at_once(
            call, counters[axis], written, at, axis, is_parallel
        ):
            for index in counters[axis]:
                lanes.tick(call)
                at(np.array(index))

    within([])


def carrying(call: Call, counter: range, inits: Sequence[Datum]) -> list[Datum]:
    """Run a loop whose body takes the counter and the values, and yields their next ones."""
    values = list(inits)

    def turn(indices: list[Array]) -> None:
        values[:] = call.run(call.op.regions[0], [*indices, *values])

    each_turn(call, [counter], turn)
    return values
