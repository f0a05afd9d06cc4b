"""Ops that pick slices of a tensor by index."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import int_attr, str_attr
from irstep.ir.dialects.array.declare import array_op, stated_element
from irstep.ir.dialects.array.dims import concrete, merged_shape
from irstep.ir.dialects.array.known import known_int
from irstep.ir.dialects.array.operands import axis_of, check_indices
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call, UnsupportedError
from irstep.ir.dialects.shapes import normalize_axis, shape_text
from irstep.ir.elements import Array
from irstep.ir.types import Shape, Type, tensor


def batch_count(op: Op, index_rank: int) -> int:
    """The op's `batch_dims`, which counts from the end of the indices when negative."""
    count = int_attr(op, "batch_dims", 0)
    if abs(count) > index_rank:
        raise InvalidOpError(f"batch_dims {count} does not fit indices of rank {index_rank}")
    return count + index_rank if count < 0 else count


def _gathered(op: Op, shape: Shape, indices: Shape, axis: int) -> Shape:
    axis, batch = normalize_axis(axis, len(shape)), batch_count(op, len(indices))
    if batch > axis:
        raise InvalidOpError(f"batch_dims {batch} is greater than axis {axis}")
    shared = merged_shape(shape[:batch], indices[:batch]) or ()
    return (*shared, *shape[batch:axis], *indices[batch:], *shape[axis + 1 :])


def gathered_type(op: Op, x: Type, indices: Type, axis: int | None) -> Type:
    if x.shape is None or indices.shape is None:
        return tensor(None, x.element)
    if axis is None:
        rank = len(x.shape) - 1 + len(indices.shape) - batch_count(op, len(indices.shape))
        return tensor([None] * rank, x.element)
    return tensor(_gathered(op, x.shape, indices.shape, axis), x.element)


def take(call: Call, x: Array, indices: Array, axis: int) -> Array:
    """Gather along `axis`, with the op's `batch_dims`."""
    call.reserve(concrete(_gathered(call.op, x.shape, indices.shape, axis)), x.dtype)
    axis, batch = axis % x.ndim, batch_count(call.op, indices.ndim)
    check_indices(indices, x.shape[axis])
    batches = np.indices(indices.shape, sparse=True)[:batch]
    picked = np.asarray(np.moveaxis(x, axis, batch)[(*batches, indices)])
    between = range(indices.ndim, indices.ndim + axis - batch)
    return np.moveaxis(picked, between, range(batch, axis))


def gather_v2_type(op: Op) -> Type:
    x, indices, axis = op.operands
    return gathered_type(op, x.type, indices.type, known_int(axis))


@array_op("tf.GatherV2", infer=gather_v2_type, copies=True)
def gather_v2(call: Call, x: Array, indices: Array, axis: Array) -> Array:
    return take(call, x, indices, axis_of(axis, x.ndim))


def gather_type(op: Op) -> Type:
    return gathered_type(op, op.operands[0].type, op.operands[1].type, int_attr(op, "axis", 0))


@array_op("tf.Gather", "tfl.gather", infer=gather_type, copies=True)
def gather(call: Call, x: Array, indices: Array) -> Array:
    return take(call, x, indices, int_attr(call.op, "axis", 0))


def lookup_type(op: Op) -> Type:
    found = gathered_type(op, op.operands[1].type, op.operands[0].type, 0)
    return tensor(found.shape, stated_element(op, found.element))


@array_op("tfl.embedding_lookup", infer=lookup_type, copies=True)
def embedding_lookup(call: Call, indices: Array, table: Array) -> Array:
    if table.dtype != call.dtype():
        raise UnsupportedError("a lookup that dequantizes its table is unsupported")
    return take(call, table, indices, 0)


def picked_shape(shape: Shape | None, indices: Shape | None) -> Shape | None:
    """The shape of the slices that `indices` name, whose last axis holds coordinates."""
    if indices == ():
        raise InvalidOpError("the indices need a rank of at least 1")
    if shape is None or indices is None or indices[-1] is None:
        return None
    if indices[-1] > len(shape):
        raise InvalidOpError(f"{indices[-1]} coordinates do not fit {shape_text(shape)}")
    return (*indices[:-1], *shape[indices[-1] :])


def coordinates(shape: tuple[int, ...], indices: Array) -> tuple[Array, ...]:
    """A checked NumPy index into `x[None]`; the new axis serves indices with no coordinates."""
    picked_shape(shape, indices.shape)
    columns = tuple(np.moveaxis(indices, -1, 0))
    for column, size in zip(columns, shape, strict=False):
        check_indices(column, size, range(min(shape[: len(columns)])))
    return (np.zeros(indices.shape[:-1], np.intp), *columns)


def heeded(op: Op, shape: tuple[int, ...], indices: Array) -> Array | None:
    """Which coordinates are in range, for an op that passes over the others."""
    if str_attr(op, "bad_indices_policy", "") != "IGNORE":
        return None
    return np.asarray(((indices >= 0) & (indices < shape[: indices.shape[-1]])).all(-1))


def gather_nd_type(op: Op) -> Type:
    x, indices = (operand.type for operand in op.operands)
    return tensor(picked_shape(x.shape, indices.shape), x.element)


@array_op("tf.GatherNd", "tfl.gather_nd", infer=gather_nd_type, copies=True)
def gather_nd(call: Call, x: Array, indices: Array) -> Array:
    call.reserve(concrete(picked_shape(x.shape, indices.shape)), x.dtype)
    if (kept := heeded(call.op, x.shape, indices)) is None:
        return x[None][coordinates(x.shape, indices)]
    result = np.zeros((*kept.shape, *x.shape[indices.shape[-1] :]), x.dtype)
    result[kept] = x[None][coordinates(x.shape, indices[kept])]
    return result
