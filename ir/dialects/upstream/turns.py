"""Runs the turns of a loop with counters: all at once where that is the same, else in order."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from irstep.ir.core import Op, Value
from irstep.ir.dialects.memory.lanes import Lanes, written_by
from irstep.ir.dialects.memory.origins import is_kept
from irstep.ir.dialects.runtime import Call, Datum, DomainError
from irstep.ir.elements import Array


def counting(call: Call, lower: int, upper: int, step: int) -> range:
    if step < 1:
        message = f"the step of {call.op.name} is {step}, needs to be positive"
        raise DomainError(message, range(1, 4))
    return range(lower, upper, step)


def _written(loop: Op) -> list[Value] | None:
    """A loop that changes what it hands from turn to turn runs in order."""
    carried = loop.body.arguments[1:] if loop.results else []
    handed = loop.body.last.operands if loop.body.last else ()
    is_plain = not loop.results or (
        loop.name.endswith(".for") and all(map(is_kept, carried, handed))
    )
    return written_by(loop.children()) if is_plain else None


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

        rest = counters[axis]
        while rest:
            done = written is not None and lanes.at_once(call, rest, written, at, axis, is_parallel)
            if not done:
                lanes.tick(call)
                at(np.array(rest[0]))
            rest = rest[done or 1 :]

    within([])


def carrying(call: Call, counter: range, inits: Sequence[Datum]) -> list[Datum]:
    """Run a loop whose body takes the counter and the values, and yields their next ones."""
    values = list(inits)

    def turn(indices: list[Array]) -> None:
        values[:] = call.run(call.op.regions[0], [*indices, *values])

    each_turn(call, [counter], turn)
    return values
