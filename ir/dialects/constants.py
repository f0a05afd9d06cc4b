"""Constants of every dialect, and the return of a function."""

from __future__ import annotations

import numpy as np

from irstep.ir.attributes import BoolAttr
from irstep.ir.core import Op
from irstep.ir.elements import Array
from irstep.ir.traits import Trait
from irstep.ir.types import I1, TosaShapeType, Type

from .access import constant_attr
from .definition import Effect, define
from .runtime import Call, Datum, UnsupportedError
from .shapes import no_results


def constant_type(op: Op) -> Type | None:
    if op.dialect == "llvm":
        # An index stands for an integer there, and a tensor for an array.
        return None
    if isinstance(op.attributes.get("value"), BoolAttr):
        return I1
    attribute = constant_attr(op)
    if attribute is not None and op.name == "tosa.const_shape":
        return TosaShapeType(attribute.type.size or 0)
    return None if attribute is None else attribute.type


@define(*sorted(Trait.CONSTANT.ops), infer=constant_type)
def constant(call: Call) -> Array:
    value = call.op.attributes.get(call.op.value_key)
    if isinstance(value, BoolAttr):
        return np.array(value.value)
    attribute = constant_attr(call.op)
    if attribute is None:
        raise UnsupportedError(f"this kind of constant is unsupported: {str(value)[:40]}")
    return attribute.array()


@define("func.return", infer=no_results, effect=Effect.TERMINATES)
def yield_operands(call: Call, *values: Datum) -> tuple[Datum, ...]:
    return values
