"""The scf dialect: loops and conditionals with regions."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import ints_attr
from irstep.ir.dialects.constants import yield_operands
from irstep.ir.dialects.definition import Effect, InvalidOpError, define
from irstep.ir.dialects.hlo.computation import yielded_types
from irstep.ir.dialects.hlo.control import branch_types, check_yields, operand_types, scalar
from irstep.ir.dialects.math.casts import bit_width
from irstep.ir.dialects.runtime import Call, Datum, DomainError
from irstep.ir.dialects.shapes import no_results, stated_types
from irstep.ir.types import Type

define("scf.yield", "scf.condition", infer=no_results, effect=Effect.TERMINATES)(yield_operands)


def if_types(op: Op) -> list[Type]:
    """Without an else region, nothing may be yielded."""
    if len(op.regions) != 2:
        raise InvalidOpError("it needs a then region and an else region, which may be empty")
    return branch_types(op) if op.regions[1].blocks else []


@define("scf.if", infer=if_types)
def if_else(call: Call, condition: Datum) -> list[Datum]:
    return call.run(call.op.regions[0 if scalar(condition) else 1], [])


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
    dtype, values = call.dtype(call.op.operands[0].type), list(inits)
    bounds = [scalar(bound) for bound in (lower, upper, step)]
    if call.op.attr("unsignedCmp"):
        bounds = [bound % (1 << bit_width(dtype)) for bound in bounds]
    if bounds[2] < 1:
        raise DomainError(f"the step of scf.for is {bounds[2]}, needs to be positive", range(1, 4))
    for index in range(*bounds):
        call.tick()
        values = call.run(call.op.regions[0], [np.array(index).astype(dtype), *values])
    return values


@define("scf.while", infer=lambda op: yielded_types(op)[1:])
def while_loop(call: Call, *inits: Datum) -> list[Datum]:
    before, after = call.op.regions
    condition, *values = call.run(before, inits)
    while scalar(condition):
        call.tick()
        condition, *values = call.run(before, call.run(after, values))
    return values
