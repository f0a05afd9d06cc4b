"""Branches, loops and variables."""

from __future__ import annotations

from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects.access import str_attr
from irstep.ir.dialects.constants import yield_operands
from irstep.ir.dialects.definition import Effect, define
from irstep.ir.dialects.hlo.control import branch_types, scalar, while_loop, while_types
from irstep.ir.dialects.runtime import Call, Datum, UnsupportedError
from irstep.ir.dialects.shapes import no_results, stated_types
from irstep.ir.elements import Array
from irstep.ir.module import find_symbol

define("tosa.yield", infer=no_results, effect=Effect.TERMINATES)(yield_operands)
define("tosa.while_loop", infer=while_types)(while_loop)


@define("tosa.cond_if", infer=branch_types)
def cond_if(call: Call, condition: Datum, *inputs: Datum) -> list[Datum]:
    return call.run(call.op.regions[0 if scalar(condition) else 1], inputs)


@define("tosa.variable_read", infer=stated_types, effect=Effect.READS)
def read_variable(call: Call) -> Array:
    name = str_attr(call.op, "name")
    if (value := call.variable(name).value) is not None:
        return value
    declared = find_symbol(call.op, name)
    initial = declared.attributes.get("initial_value") if declared else None
    if not isinstance(initial, ElementsAttr):
        raise UnsupportedError(f"the variable @{name} has no initial value")
    return initial.array()


@define("tosa.variable_write", infer=no_results, effect=Effect.WRITES)
def write_variable(call: Call, value: Array) -> None:
    call.variable(str_attr(call.op, "name")).value = value
