"""Ops that give a tensor another shape or order, and those that make one from a shape."""

from __future__ import annotations

import math

import numpy as np

from irstep.ir.attributes import FloatAttr, IntAttr
from irstep.ir.core import Op
from irstep.ir.dense_text import decode
from irstep.ir.dialects.access import int_attr, ints_attr
from irstep.ir.dialects.array.declare import array_op, stated_element
from irstep.ir.dialects.array.known import known_shape
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call, DomainError, UnsupportedError
from irstep.ir.dialects.shapes import same_type, shape_text, stated_types
from irstep.ir.elements import Array, dtype_of
from irstep.ir.terms.attributes import Axes
from irstep.ir.traits import hlo
from irstep.ir.types import I32, Shape, Type, tensor

from .fields import check_axes, check_lengths
from .sizes import agreed_shape, held_shape


def _stated_shape(op: Op) -> tuple[int, ...]:
    shape = op.result.type.static_shape
    if shape is None:
        raise InvalidOpError(f"{op.name} needs a static result shape, not {op.result.type}")
    return shape


def _stated_copy(op: Op) -> Type | None:
    """The stated shape, of the operand's elements."""
    return tensor(op.result.type.shape, op.operands[0].type.element) if op.results else None


def _keeps_type(op: Op) -> bool:
    """Such a reshape or broadcast changes nothing, at whatever size it is run."""
    return op.operands[0].type == op.result.type


def _check_broadcast(shape: Shape | None, axes: Axes, target: Shape | None) -> None:
    if shape is None or target is None:
        return
    check_lengths(len(shape), broadcast_dimensions=axes)
    check_axes("broadcast_dimensions", axes, len(target))
    for dim, axis in zip(shape, axes, strict=True):
        if target[axis] is not None and dim not in (None, 1, target[axis]):
            raise InvalidOpError(
                f"{shape_text(shape)} does not broadcast to {shape_text(target)} at {list(axes)}"
            )


def _broadcast(x: Array, axes: Axes, target: tuple[int, ...]) -> Array:
    _check_broadcast(x.shape, axes, target)
    sizes = dict(zip(axes, x.shape, strict=True))
    ordered = x.transpose(sorted(range(x.ndim), key=axes.__getitem__))
    return np.broadcast_to(ordered.reshape([sizes.get(a, 1) for a in range(len(target))]), target)


def broadcast_in_dim_type(op: Op) -> Type | None:
    axes = ints_attr(op, "broadcast_dimensions")
    _check_broadcast(op.operands[0].type.shape, axes, op.result.type.shape if op.results else None)
    return _stated_copy(op)


@array_op(*hlo("broadcast_in_dim"), infer=broadcast_in_dim_type, copies=True)
def broadcast_in_dim(call: Call, x: Array) -> Array:
    axes = ints_attr(call.op, "broadcast_dimensions")
    if _keeps_type(call.op) and axes == tuple(range(len(axes))):
        return x
    return _broadcast(x, axes, _stated_shape(call.op))


def held_shape_type(op: Op) -> Type:
    return tensor(known_shape(op.operands[1]), op.operands[0].type.element)


@array_op(*hlo("dynamic_broadcast_in_dim"), infer=held_shape_type, copies=True)
def dynamic_broadcast_in_dim(call: Call, x: Array, shape: Array) -> Array:
    places = ints_attr(call.op, "broadcast_dimensions")
    try:
        result = _broadcast(x, places, held_shape(shape))
    except InvalidOpError as error:
        raise DomainError(str(error)) from None
    for axis in ints_attr(call.op, "known_nonexpanding_dimensions", ()):
        if 0 <= axis < x.ndim and x.shape[axis] != result.shape[places[axis]]:
            raise DomainError(f"dimension {axis} expands, and is known not to")
    return result


def broadcast_type(op: Op) -> Type:
    x, sizes = op.operands[0].type, ints_attr(op, "broadcast_sizes")
    return tensor(None if x.shape is None else (*sizes, *x.shape), x.element)


@array_op(*hlo("broadcast"), infer=broadcast_type, copies=True)
def broadcast(call: Call, x: Array) -> Array:
    return np.broadcast_to(x, (*ints_attr(call.op, "broadcast_sizes"), *x.shape))


def reshape_type(op: Op) -> Type | None:
    source, target = op.operands[0].type, _stated_copy(op)
    if target and None not in (source.size, target.size) and source.size != target.size:
        raise InvalidOpError(f"{source} and {target} differ in their number of elements")
    return target


@array_op(*hlo("reshape"), infer=reshape_type, copies=True)
def reshape(call: Call, x: Array) -> Array:
    return x if _keeps_type(call.op) else x.reshape(_stated_shape(call.op))


@array_op(*hlo("dynamic_reshape"), "tensor.reshape", infer=held_shape_type, copies=True)
def dynamic_reshape(call: Call, x: Array, shape: Array) -> Array:
    target = held_shape(shape)
    if math.prod(target) != x.size:
        raise DomainError(f"{shape_text(x.shape)} cannot be reshaped to {shape_text(target)}")
    return x.reshape(target)


def _permuted(op: Op, shape: Shape | None) -> Shape:
    order = ints_attr(op, "permutation")
    shape = (None,) * len(order) if shape is None else shape
    check_lengths(len(shape), permutation=order)
    check_axes("the permutation's entries", order, len(shape))
    return tuple(shape[axis] for axis in order)


def transpose_type(op: Op) -> Type:
    return tensor(_permuted(op, op.operands[0].type.shape), op.operands[0].type.element)


@array_op(*hlo("transpose"), infer=transpose_type, copies=True)
def transpose(call: Call, x: Array) -> Array:
    _permuted(call.op, x.shape)
    return x.transpose(ints_attr(call.op, "permutation"))


def reverse_type(op: Op) -> Type:
    if (rank := op.operands[0].type.rank) is not None:
        check_axes("dimensions", ints_attr(op, "dimensions"), rank)
    return same_type(op)


@array_op(*hlo("reverse"), infer=reverse_type, copies=True)
def reverse(call: Call, x: Array) -> Array:
    return np.flip(x, ints_attr(call.op, "dimensions"))


def concatenate_type(op: Op) -> Type:
    axis, shapes = int_attr(op, "dimension"), [value.type.shape for value in op.operands]
    for shape in shapes:
        if shape is not None:
            check_axes("dimension", (axis,), len(shape))
    rest = agreed_shape("the operands", (s and s[:axis] + s[axis + 1 :] for s in shapes))
    lengths = [None if shape is None else shape[axis] for shape in shapes]
    total = None if None in lengths else sum(filter(None, lengths))
    joined = None if rest is None else (*rest[:axis], total, *rest[axis:])
    return tensor(joined, op.operands[0].type.element)


@array_op(*hlo("concatenate"), infer=concatenate_type, copies=True)
def concatenate(call: Call, first: Array, *others: Array) -> Array:
    call.reserve([first.size + sum(x.size for x in others)], first.dtype)
    return np.concatenate([first, *others], int_attr(call.op, "dimension"))


def _iota(call: Call, shape: tuple[int, ...]) -> Array:
    axis = int_attr(call.op, "iota_dimension")
    check_axes("iota_dimension", (axis,), len(shape))
    call.reserve([shape[axis]], np.dtype(np.int64))
    return _broadcast(np.arange(shape[axis]).astype(call.dtype()), (axis,), shape)


@array_op(*hlo("iota"), infer=stated_types)
def iota(call: Call) -> Array:
    return _iota(call, _stated_shape(call.op))


def dynamic_iota_type(op: Op) -> Type | None:
    return tensor(known_shape(op.operands[0]), op.result.type.element) if op.results else None


@array_op(*hlo("dynamic_iota"), infer=dynamic_iota_type)
def dynamic_iota(call: Call, shape: Array) -> Array:
    return _iota(call, held_shape(shape))


def constant_like_type(op: Op) -> Type:
    x = op.operands[0].type
    return tensor(x.shape, stated_element(op, x.element))


@array_op("chlo.constant_like", infer=constant_like_type)
def constant_like(call: Call, x: Array) -> Array:
    value, element = call.op.attributes.get("value"), call.op.result.type.element
    literal = str(value).partition(" : ")[0]
    if literal.startswith("#complex.number<"):
        literal = literal.partition(" ")[2].rstrip(">")
    elif not isinstance(value, IntAttr | FloatAttr) and literal not in ("true", "false"):
        raise UnsupportedError(f"chlo.constant_like with the value {literal[:40]} is unsupported")
    return np.broadcast_to(decode(literal, element), x.shape)


@array_op(*hlo("get_dimension_size"), infer=lambda op: tensor((), I32), shape_only=True)
def get_dimension_size(call: Call, x: Array) -> Array:
    axis = int_attr(call.op, "dimension")
    check_axes("dimension", (axis,), x.ndim)
    return np.array(x.shape[axis])


def set_dimension_size_type(op: Op) -> Type:
    x, axis = op.operands[0].type, int_attr(op, "dimension")
    dims = x.shape and [None if index == axis else dim for index, dim in enumerate(x.shape)]
    return tensor(dims, x.element)


@array_op(*hlo("set_dimension_size"), infer=set_dimension_size_type, copies=True)
def set_dimension_size(call: Call, x: Array, size: Array) -> Array:
    axis, (length,) = int_attr(call.op, "dimension"), held_shape(size)
    if length > x.shape[axis]:
        raise DomainError(
            f"growing an axis from {x.shape[axis]} to {length} shows undefined elements",
            range(x.shape[axis] + 1),
        )
    return x.take(np.arange(length), axis)


@array_op("mhlo.bitcast", infer=stated_types)
def bitcast(call: Call, x: Array) -> Array:
    """The same memory under another shape. A layout lists the axes from the fastest on."""
    op, shape = call.op, _stated_shape(call.op)
    dtype = dtype_of(op.result.type)
    if dtype.itemsize != x.itemsize:
        raise UnsupportedError("a bitcast to elements of another width is unsupported")
    if not {"source_layout", "result_layout"} <= op.attributes.keys():
        raise UnsupportedError("a bitcast without its layouts is unsupported")
    source, result = (ints_attr(op, f"{side}_layout")[::-1] for side in ("source", "result"))
    for axes, rank in ((source, x.ndim), (result, len(shape))):
        check_lengths(rank, layout=axes)
        check_axes("layout", axes, rank)
    if x.size != math.prod(shape):
        raise InvalidOpError(f"{shape_text(x.shape)} and {shape_text(shape)} differ in size")
    in_memory = x.view(dtype).transpose(source).reshape([shape[axis] for axis in result])
    return in_memory.transpose(sorted(range(len(shape)), key=result.__getitem__))
