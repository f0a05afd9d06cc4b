"""Ops that make a tensor from a shape, a few scalars or a list of positions."""

from __future__ import annotations

import math

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects.access import bool_attr, constant_of, int_attr, type_attr
from irstep.ir.dialects.definition import Effect, InvalidOpError
from irstep.ir.dialects.runtime import Call, DomainError, UnsupportedError
from irstep.ir.dialects.shapes import (
    broadcast_shapes,
    normalize_axis,
    same_type,
    shape_text,
    stated_types,
)
from irstep.ir.elements import Array, dtype_of, is_integer
from irstep.ir.types import I64, Shape, Type, shapes_compatible, tensor

from .declare import array_op
from .known import known_int, known_shape
from .operands import one_int, sizes, zero


@array_op("tf.ZerosLike", "tfl.zeros_like", infer=same_type)
def zeros_like(call: Call, x: Array) -> Array:
    return np.broadcast_to(zero(x.dtype), x.shape)


@array_op("tf.OnesLike", infer=same_type)
def ones_like(call: Call, x: Array) -> Array:
    return np.broadcast_to(np.ones((), x.dtype), x.shape)


def filled_type(op: Op) -> Type:
    return tensor(known_shape(op.operands[0]), op.operands[1].type.element)


@array_op("tf.Fill", "tfl.fill", infer=filled_type, copies=True)
def fill(call: Call, shape: Array, value: Array) -> Array:
    call.reserve(sizes(shape), value.dtype)
    return np.broadcast_to(value.reshape(()), sizes(shape))


# Each gives a buffer of its own, which the Inplace ops may write.
@array_op("tf.Empty", infer=stated_types, effect=Effect.READS)
def empty(call: Call, shape: Array) -> Array:
    if not bool_attr(call.op, "init", False):
        raise UnsupportedError("tf.Empty without init is unsupported: its values are undefined")
    return np.broadcast_to(zero(call.dtype()), sizes(shape))


def _require_broadcast(given: Shape | None, wanted: Shape | None) -> None:
    if not shapes_compatible(broadcast_shapes(given, wanted), wanted):
        raise InvalidOpError(f"{shape_text(given)} does not broadcast to {shape_text(wanted)}")


def broadcast_to_type(op: Op) -> Type:
    x, wanted = op.operands[0].type, known_shape(op.operands[1])
    _require_broadcast(x.shape, wanted)
    return tensor(wanted, x.element)


@array_op("tf.BroadcastTo", "tfl.broadcast_to", infer=broadcast_to_type, copies=True)
def broadcast_to(call: Call, x: Array, shape: Array) -> Array:
    _require_broadcast(x.shape, sizes(shape))
    call.reserve(sizes(shape), x.dtype)
    return np.broadcast_to(x, sizes(shape))


def _range_length(start: Array, limit: Array, delta: Array) -> int:
    first, last, step = start.item(), limit.item(), delta.item()
    if step == 0 or not (first <= last if step > 0 else first >= last):
        raise DomainError(f"steps of {step} do not lead from {first} to {last}", range(1, 8))
    if is_integer(start.dtype):
        return -(int(first - last) // int(step))
    with np.errstate(all="ignore"):
        steps = abs(((limit - start) / delta).item())
    if not math.isfinite(steps):
        raise DomainError(f"the range from {first} to {last} has no end")
    return math.ceil(float(steps))


def range_type(op: Op) -> Type:
    element = op.operands[0].type.element
    found = [known_int(v) if element.is_integer else constant_of(v) for v in op.operands]
    bounds = [np.asarray(bound) for bound in found if bound is not None and np.size(bound) == 1]
    try:
        return tensor([_range_length(*bounds) if len(bounds) == 3 else None], element)
    except DomainError as error:
        raise InvalidOpError(str(error)) from None


@array_op("tf.Range", "tfl.range", infer=range_type)
def arange(call: Call, start: Array, limit: Array, delta: Array) -> Array:
    # The length depends on rounding, and a wide run has to keep it.
    declared = dtype_of(call.op.result.type)
    length = _range_length(*(bound.astype(declared) for bound in (start, limit, delta)))
    call.reserve([length], np.dtype(np.int64))
    return np.asarray(start.reshape(()) + np.arange(length).astype(start.dtype) * delta.reshape(()))


def lin_space_type(op: Op) -> Type:
    return tensor([known_int(op.operands[2])], op.operands[0].type.element)


@array_op("tf.LinSpace", infer=lin_space_type, flops=2)
def lin_space(call: Call, start: Array, stop: Array, count: Array) -> Array:
    length = one_int(count, "the count")
    if length < 1:
        raise DomainError(f"the count {length} is not positive", range(1, 8))
    call.reserve([length], np.dtype(np.float64))
    return np.linspace(float(start.item()), float(stop.item()), length)


def one_hot_type(op: Op) -> Type:
    shape, element = op.operands[0].type.shape, op.operands[2].type.element
    if shape is None:
        return tensor(None, element)
    axis = normalize_axis(int_attr(op, "axis", -1), len(shape) + 1)
    depth = known_shape(op.operands[1]) or (None,)
    return tensor((*shape[:axis], depth[0], *shape[axis:]), element)


@array_op("tf.OneHot", "tfl.one_hot", infer=one_hot_type, copies=True, defaults={"axis": -1})
def one_hot(call: Call, indices: Array, depth: Array, on: Array, off: Array) -> Array:
    (count,) = sizes(depth)
    if call.op.dialect == "tf" and (on.ndim or off.ndim):
        raise InvalidOpError("on_value and off_value of tf.OneHot need to be scalars")
    call.reserve((max(indices.size, 1), count), on.dtype)
    hot = np.where(indices[..., None] == np.arange(count), on.reshape(()), off.reshape(()))
    return np.moveaxis(hot, -1, int_attr(call.op, "axis", -1))


def where_type(op: Op) -> Type:
    return tensor([None, op.operands[0].type.rank], I64)


@array_op("tf.Where", "tfl.where", infer=where_type)
def where(call: Call, condition: Array) -> Array:
    return np.argwhere(condition.astype(bool))


@array_op("tfl.pseudo_qconst", infer=lambda op: type_attr(op, "qtype"), shape_only=True)
def quantized_constant(call: Call) -> Array:
    """The storage integers."""
    value = call.op.attributes.get("value")
    if not isinstance(value, ElementsAttr):
        raise InvalidOpError("tfl.pseudo_qconst lacks a tensor as its value")
    return value.array()
