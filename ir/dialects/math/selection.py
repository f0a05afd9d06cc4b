"""Ops that give one of their operands' elements: select and clamp."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.definition import InvalidOpError, define
from irstep.ir.dialects.runtime import Call, Datum, Handle
from irstep.ir.elements import Array
from irstep.ir.terms.memref import MemRefType
from irstep.ir.traits import hlo
from irstep.ir.types import I1, Shape, Type

from .arithmetic import ieee_maximum, ieee_minimum
from .elementwise import (
    common_element,
    equal_shape,
    pointwise,
    prepared,
    result_shape,
    shaped_like,
    ternary,
)
from .operands import expect_operands, has_foreign_elements, holds_numbers

_BY_ROWS = ("tf.Select", "tfl.select")


def select_shape(op: Op, condition: Shape | None, x: Shape | None, y: Shape | None) -> Shape | None:
    if op.name not in _BY_ROWS:
        return result_shape(op, [x, y] if condition == () else [condition, x, y])
    shape = equal_shape(op, [x, y])
    if condition is None or condition == ():
        return shape
    if len(condition) > 1:
        return equal_shape(op, [condition, shape])
    if shape is None or (shape == () and op.dialect == "tfl"):
        return shape
    return equal_shape(op, [condition + shape[1:], shape])


def select_type(op: Op) -> Type | None:
    expect_operands(op, 3)
    if has_foreign_elements(op):
        return None
    condition, x, y = (operand.type for operand in op.operands)
    if condition.element != I1:
        raise InvalidOpError(f"the condition of {op.name} is of {condition.element}, not i1")
    if not all(map(holds_numbers, (x, y))):
        return None
    if isinstance(x, MemRefType):
        return x
    shape = select_shape(op, condition.shape, x.shape, y.shape)
    return shaped_like(op, shape, common_element(op, [x, y]))


@pointwise(
    "tf.SelectV2",
    "tfl.select_v2",
    *hlo("select"),
    "chlo.broadcast_select",
    infer=select_type,
)
def select(op: Op, condition: Array, x: Array, y: Array) -> Array:
    return np.where(condition, x, y)


@define("arith.select", infer=select_type, flops=1, elementwise=True)
def select_any(call: Call, condition: Array, x: Datum, y: Datum) -> Datum:
    """It may choose between two buffers."""
    if isinstance(x, Handle) or isinstance(y, Handle):
        return x if condition else y
    return np.where(condition, x, y)


@define(*_BY_ROWS, infer=select_type, flops=1)
def select_rows(call: Call, *operands: Array) -> Array:
    """A condition of rank 1 chooses along the first axis, not the last."""
    condition, x, y = prepared(call, operands)
    select_shape(call.op, condition.shape, x.shape, y.shape)
    padding = (1,) * (x.ndim - condition.ndim)
    return np.where(condition.reshape(condition.shape + padding), x, y).reshape(x.shape)


def clamp_type(op: Op) -> Type | None:
    expect_operands(op, 3)
    if has_foreign_elements(op):
        return None
    low, x, high = types = [operand.type for operand in op.operands]
    shapes = [x.shape, *(bound.shape for bound in (low, high) if bound.shape)]
    return shaped_like(op, equal_shape(op, shapes), common_element(op, types))


@pointwise(*hlo("clamp"), infer=clamp_type, flops=2)
def clamp(op: Op, low: Array, x: Array, high: Array) -> Array:
    return ieee_minimum(ieee_maximum(x, low), high)


@ternary("tf.ClipByValue", flops=2)
def clip_by_value(x: Array, low: Array, high: Array) -> Array:
    """A bound that is NaN has no effect."""
    capped = np.where(high < x, high, x)
    return np.where(capped < low, low, capped)


@ternary("math.clampf", flops=2)
def clip(x: Array, low: Array, high: Array) -> Array:
    return np.maximum(np.minimum(x, high), low)
