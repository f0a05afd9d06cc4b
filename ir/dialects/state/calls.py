"""Calls of a function by its name."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from irstep.ir.core import Op
from irstep.ir.dialects.access import str_attr
from irstep.ir.dialects.definition import Effect, InvalidOpError, define
from irstep.ir.dialects.runtime import Call, Datum
from irstep.ir.module import find_symbol
from irstep.ir.traits import CALLEE_ATTRIBUTE
from irstep.ir.types import FunctionType, Type


def callee_types(attribute: str, op: Op) -> Sequence[Type] | None:
    """The result types of the function that `attribute` names, if it is in sight."""
    name = str_attr(op, attribute)
    function = find_symbol(op, name)
    signature = None if function is None else function.attr("function_type")
    if not isinstance(signature, FunctionType):
        return None
    if len(signature.inputs) != len(op.operands):
        raise InvalidOpError(
            f"@{name} takes {len(signature.inputs)} arguments, not {len(op.operands)}"
        )
    return signature.results


def _call(attribute: str, call: Call, *arguments: Datum) -> list[Datum]:
    return call.call(str_attr(call.op, attribute), arguments)


_PARTITIONED = {"config": "", "config_proto": "", "executor_type": ""}

for _name, _effect, _defaults in (
    ("func.call", Effect.WRITES, None),
    ("tf.PartitionedCall", Effect.PURE, _PARTITIONED),
    ("tf.StatefulPartitionedCall", Effect.WRITES, _PARTITIONED),
    ("tf.LegacyCall", Effect.WRITES, None),
    ("tf_device.launch_func", Effect.WRITES, None),
    ("tf_device.cluster_func", Effect.WRITES, None),
):
    _attribute = CALLEE_ATTRIBUTE[_name]
    define(_name, infer=partial(callee_types, _attribute), effect=_effect, defaults=_defaults)(
        partial(_call, _attribute)
    )
