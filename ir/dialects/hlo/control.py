"""Control flow, calls, tuples and tokens."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import int_attr, str_attr
from irstep.ir.dialects.array.declare import array_op
from irstep.ir.dialects.constants import yield_operands
from irstep.ir.dialects.definition import Effect, InvalidOpError, Quantized, define
from irstep.ir.dialects.runtime import Call, Datum, Handle, UnsupportedError
from irstep.ir.dialects.shapes import no_results, stated_types
from irstep.ir.dialects.state.calls import callee_types
from irstep.ir.elements import Array
from irstep.ir.traits import hlo
from irstep.ir.types import ScalarType, TextType, TupleType, Type, compatible, join_types, tensor

from .computation import yielded_types


@dataclass(frozen=True, eq=False)
class Tuple(Handle):
    members: tuple[Datum, ...]


@dataclass(frozen=True)
class Token(Handle):
    """Orders side effects, and holds nothing."""


def scalar(value: Datum) -> int:
    """A predicate, an index or a bound."""
    if isinstance(value, Handle) or value.size != 1:
        raise InvalidOpError("a condition or an index needs to be a single number")
    return int(value.item())


def operand_types(op: Op) -> list[Type]:
    return [value.type for value in op.operands]


def check_yields(op: Op, index: int, expected: Sequence[Type]) -> None:
    found = yielded_types(op, index)
    if len(found) != len(expected) or not all(map(compatible, found, expected)):
        raise InvalidOpError(
            f"region {index} gives ({join_types(found)}), needs to give ({join_types(expected)})"
        )


define(*hlo("return"), infer=no_results, effect=Effect.TERMINATES)(yield_operands)
define(
    *hlo("optimization_barrier"), "mhlo.copy", infer=operand_types, quantized=Quantized.ANYTHING
)(yield_operands)


def branch_types(op: Op) -> list[Type]:
    """What the first branch gives. Branches may differ in the sizes that they know."""
    first = yielded_types(op)
    for index in range(1, len(op.regions)):
        if len(yielded_types(op, index)) != len(first):
            check_yields(op, index, first)
    return first


@define(*hlo("if"), infer=branch_types)
def if_else(call: Call, predicate: Datum) -> list[Datum]:
    return call.run(call.op.regions[0 if scalar(predicate) else 1], [])


@define(*hlo("case"), infer=branch_types)
def case(call: Call, index: Datum) -> list[Datum]:
    """An index that is out of range takes the last branch."""
    branches, chosen = call.op.regions, scalar(index)
    return call.run(branches[chosen if 0 <= chosen < len(branches) else -1], [])


def while_types(op: Op) -> list[Type]:
    check_yields(op, 1, operand_types(op))
    return operand_types(op)


@define(*hlo("while"), infer=while_types)
def while_loop(call: Call, *operands: Datum) -> list[Datum]:
    (condition, body), values = call.op.regions, list(operands)
    while scalar(call.run(condition, values)[0]):
        call.tick()
        values = call.run(body, values)
    return values


@define("mhlo.fusion", infer=yielded_types)
def fusion(call: Call, *operands: Datum) -> list[Datum]:
    return call.run(call.op.regions[0], operands)


@define(*hlo("composite"), infer=partial(callee_types, "decomposition"), effect=Effect.WRITES)
def composite(call: Call, *operands: Datum) -> list[Datum]:
    if call.op.regions:
        raise UnsupportedError("a composite with regions is unsupported")
    return call.call(str_attr(call.op, "decomposition"), operands)


@define(*hlo("custom_call"), infer=stated_types, effect=Effect.WRITES)
def custom_call(call: Call, *operands: Datum) -> tuple[Datum, ...]:
    """Only a sharding annotation has a meaning without its runtime."""
    target = str_attr(call.op, "call_target_name")
    if target != "Sharding":
        raise UnsupportedError(f"the custom call @{target} is unsupported")
    return operands


@define(
    *hlo("tuple"),
    infer=lambda op: TupleType(tuple(operand_types(op))),
    quantized=Quantized.ANYTHING,
)
def make_tuple(call: Call, *members: Datum) -> Tuple:
    return Tuple(members)


def tuple_element_type(op: Op) -> Type:
    whole, index = op.operands[0].type, int_attr(op, "index")
    if not isinstance(whole, TupleType) or not 0 <= index < len(whole.members):
        raise InvalidOpError(f"{whole} has no element {index}")
    return whole.members[index]


@define(*hlo("get_tuple_element"), infer=tuple_element_type, quantized=Quantized.ANYTHING)
def get_tuple_element(call: Call, whole: Datum) -> Datum:
    if not isinstance(whole, Tuple):
        raise InvalidOpError("its operand is not a tuple")
    return whole.members[int_attr(call.op, "index")]


@define(*hlo("after_all", "create_token"), infer=lambda op: TextType(f"!{op.dialect}.token"))
def token(call: Call, *tokens: Datum) -> Token:
    return Token()


@array_op(
    *hlo("replica_id", "partition_id"),
    infer=lambda op: tensor((), ScalarType("ui32")),
    effect=Effect.READS,
)
def device_id(call: Call) -> Array:
    """The interpreter is one device."""
    return np.array(0)
