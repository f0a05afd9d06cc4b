"""The scf dialect: loops and conditionals with regions."""

from __future__ import annotations

from collections.abc import Sequence

from irstep.ir.core import Op
from irstep.ir.dialects.access import ints_attr
from irstep.ir.dialects.constants import yield_operands
from irstep.ir.dialects.definition import Effect, InvalidOpError, define
from irstep.ir.dialects.hlo.computation import region_ops, yielded_types
from irstep.ir.dialects.hlo.control import branch_types, check_yields, operand_types, scalar
from irstep.ir.dialects.math.casts import bit_width
from irstep.ir.dialects.memory.lanes import Lanes
from irstep.ir.dialects.memory.places import arrays, mixed, segments
from irstep.ir.dialects.runtime import Call, Datum
from irstep.ir.dialects.shapes import no_results, stated_types
from irstep.ir.elements import Array
from irstep.ir.types import Type

from .slices import SharedOutputs
from .turns import carrying, counting, each_turn

define(
    "scf.yield",
    "scf.condition",
    "scf.reduce",
    "scf.reduce.return",
    infer=no_results,
    effect=Effect.TERMINATES,
)(yield_operands)


def if_types(op: Op) -> list[Type]:
    """Without an else region, nothing may be yielded."""
    if len(op.regions) != 2:
        raise InvalidOpError("it needs a then region and an else region, which may be empty")
    return branch_types(op) if op.regions[1].blocks else []


@define("scf.if", infer=if_types)
def if_else(call: Call, condition: Datum) -> list[Datum]:
    return call.run(call.op.regions[0 if call.state(Lanes).uniform(condition) else 1], [])


@define("scf.index_switch", infer=branch_types)
def index_switch(call: Call, index: Datum) -> list[Datum]:
    """The default region comes first."""
    cases, chosen = ints_attr(call.op, "cases"), scalar(index)
    return call.run(call.op.regions[cases.index(chosen) + 1 if chosen in cases else 0], [])


@define("scf.execute_region", infer=stated_types)
def execute_region(call: Call) -> list[Datum]:
    return call.run(call.op.regions[0], [])


def for_types(op: Op) -> list[Type]:
    check_yields(op, 0, operand_types(op)[3:])
    return operand_types(op)[3:]


@define("scf.for", infer=for_types)
def for_loop(call: Call, lower: Datum, upper: Datum, step: Datum, *inits: Datum) -> list[Datum]:
    bounds = [call.state(Lanes).uniform(bound) for bound in (lower, upper, step)]
    if call.op.attr("unsignedCmp"):
        width = bit_width(call.dtype(call.op.operands[0].type))
        bounds = [bound % (1 << width) for bound in bounds]
    return carrying(call, counting(call, *bounds), inits)


def last_segment_types(op: Op) -> Sequence[Type]:
    return segments(op, operand_types(op))[-1]


def _counters(call: Call, bounds: Sequence[Sequence[Datum | int]]) -> list[range]:
    """From the lower bounds, the upper ones and the steps."""
    numbers = (map(call.state(Lanes).uniform, arrays(each)) for each in bounds)
    return [counting(call, *each) for each in zip(*numbers, strict=True)]


@define("scf.parallel", infer=last_segment_types)
def parallel(call: Call, *operands: Datum) -> list[Datum]:
    *bounds, inits = segments(call.op, operands)
    totals, reducers = list(inits), region_ops(call.op)[-1].regions

    def turn(indices: list[Array]) -> None:
        terms = zip(reducers, totals, call.run(call.op.regions[0], indices), strict=True)
        totals[:] = [call.run(reducer, pair)[0] for reducer, *pair in terms]

    each_turn(call, _counters(call, bounds), turn, is_parallel=True)
    return totals


FORALL_BOUNDS = ("staticLowerBound", "staticUpperBound", "staticStep")


@define("scf.forall", infer=last_segment_types)
def forall(call: Call, *operands: Datum) -> list[Array]:
    """Each turn sees the outputs as they were before the loop."""
    op, (*given, inits) = call.op, segments(call.op, operands)
    pairs = zip(FORALL_BOUNDS, given, strict=True)
    counters = _counters(call, [mixed(ints_attr(op, name), iter(each)) for name, each in pairs])
    outputs = [values.copy() for values in arrays(inits)]
    call.state(SharedOutputs).update(zip(op.body.arguments[len(counters) :], outputs, strict=True))
    each_turn(call, counters, lambda at: call.run(op.regions[0], [*at, *inits]), is_parallel=True)
    return outputs


@define("scf.forall.in_parallel", infer=no_results, effect=Effect.TERMINATES)
def in_parallel(call: Call) -> None:
    call.run(call.op.regions[0], [])


@define("scf.while", infer=lambda op: yielded_types(op)[1:])
def while_loop(call: Call, *inits: Datum) -> list[Datum]:
    before, after = call.op.regions
    condition, *values = call.run(before, inits)
    while scalar(condition):
        call.tick()
        condition, *values = call.run(before, call.run(after, values))
    return values
