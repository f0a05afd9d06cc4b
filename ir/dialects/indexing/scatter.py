"""Ops that write or combine slices into a tensor by index."""

from __future__ import annotations

from functools import partial

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr, int_attr
from irstep.ir.dialects.array.declare import array_op
from irstep.ir.dialects.array.dims import merged_shape
from irstep.ir.dialects.array.known import exact_ints, known_shape
from irstep.ir.dialects.array.operands import check_indices, sizes, zero
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call, DomainError, UnsupportedError
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.elements import Array
from irstep.ir.types import Type, compatible, tensor

from .gather import coordinates, heeded, picked_shape

COMBINERS: dict[str, np.ufunc | None] = {
    "Update": None,
    "Add": np.add,
    "Sub": np.subtract,
    "Min": np.minimum,
    "Max": np.maximum,
}
"""By the end of an op's name. None replaces; among equal indices the last then wins."""


def scatter_into(
    combine: np.ufunc | None, call: Call, x: Array, indices: Array, updates: Array
) -> Array:
    """A copy of `x` with `updates` at the coordinates in the last axis of `indices`."""
    if indices.ndim == 1 and updates.ndim == x.ndim:
        # TensorFlow's CPU kernel takes such a vector, and then applies only its first entry.
        raise UnsupportedError("a vector of indices that lists rows is unsupported")
    wanted = picked_shape(x.shape, indices.shape)
    if updates.shape != wanted:
        raise InvalidOpError(
            f"the updates are {shape_text(updates.shape)}, not {shape_text(wanted)}"
        )
    if (kept := heeded(call.op, x.shape, indices)) is not None:
        indices, updates = indices[kept], updates[kept]
    where, result = coordinates(x.shape, indices), x.copy()
    if combine is None:
        result[None][where] = updates
    else:
        combine.at(result[None], where, updates)
    return result


def updated_type(op: Op) -> Type:
    x, updates = op.operands[0].type, op.operands[2].type
    if not compatible(tensor(None, x.element), tensor(None, updates.element)):
        raise InvalidOpError(f"updates of {updates.element} do not fit a tensor of {x.element}")
    return x


def update_count(op: Op) -> int | None:
    return op.operands[-1].type.size


for _suffix, _combine in COMBINERS.items():
    array_op(
        f"tf.TensorScatter{_suffix}", infer=updated_type, flops=update_count if _combine else 0
    )(partial(scatter_into, _combine))
array_op("tf.ScatterNdNonAliasingAdd", infer=updated_type, flops=update_count)(
    partial(scatter_into, np.add)
)


def scatter_rows(
    combine: np.ufunc | None, call: Call, x: Array, indices: Array, updates: Array
) -> Array:
    """`scatter_into`, where each index names a row. A scalar update serves every element."""
    if updates.ndim == 0:
        updates = np.broadcast_to(updates, indices.shape + x.shape[1:])
    return scatter_into(combine, call, x, indices[..., None], updates)


for _suffix in ("Update", "Add", "Sub"):
    array_op(f"tf.Inplace{_suffix}", infer=updated_type)(partial(scatter_rows, COMBINERS[_suffix]))


def scatter_nd_type(op: Op) -> Type:
    return tensor(known_shape(op.operands[2]), op.operands[1].type.element)


@array_op(
    "tf.ScatterNd",
    "tfl.scatter_nd",
    infer=scatter_nd_type,
    flops=lambda op: op.operands[1].type.size,
)
def scatter_nd(call: Call, indices: Array, updates: Array, shape: Array) -> Array:
    call.reserve(sizes(shape), updates.dtype)
    zeros = np.broadcast_to(zero(updates.dtype), sizes(shape))
    return scatter_into(np.add, call, zeros, indices, updates)


def dense_type(op: Op) -> Type:
    return tensor(known_shape(op.operands[1]), op.operands[2].type.element)


@array_op("tf.SparseToDense", "tfl.sparse_to_dense", infer=dense_type, copies=True)
def sparse_to_dense(call: Call, indices: Array, shape: Array, values: Array, rest: Array) -> Array:
    rows = indices if indices.ndim == 2 else indices.reshape(-1, 1)
    if values.size not in (1, len(rows)) or rest.size != 1:
        raise InvalidOpError(f"{call.op.name} needs one value or {len(rows)}, and one default")
    call.reserve(sizes(shape), values.dtype)
    background = np.broadcast_to(rest.reshape(()), sizes(shape))
    result = scatter_into(None, call, background, rows, np.broadcast_to(values, len(rows)))
    validates = bool_attr(call.op, "validate_indices", call.op.dialect == "tf")
    if validates and (np.diff(np.ravel_multi_index(tuple(rows.T), result.shape)) <= 0).any():
        raise DomainError("the indices repeat or are out of order")
    return result


def stitched_type(op: Op) -> Type:
    half = len(op.operands) // 2
    if len(op.operands) % 2:
        raise InvalidOpError(f"{op.name} needs as many data operands as indices")
    indices, data = op.operands[:half], op.operands[half:]
    item = merged_shape(
        *(
            part.type.shape[index.type.rank :]
            for index, part in zip(indices, data, strict=True)
            if part.type.shape is not None and index.type.rank is not None
        )
    )
    found = [exact_ints(index) for index in indices]
    length = None if None in found else 1 + max([-1, *(n for f in found for n in f or ())])
    return tensor(None if item is None else (length, *item), data[0].type.element)


@array_op("tf.DynamicStitch", "tf.ParallelDynamicStitch", infer=stitched_type)
def dynamic_stitch(call: Call, first: Array, second: Array, *others: Array) -> Array:
    operands = (first, second, *others)
    indices, data = operands[: len(operands) // 2], operands[len(operands) // 2 :]
    places = np.concatenate([index.reshape(-1) for index in indices])
    shape = (int(places.max(initial=-1)) + 1, *data[0].shape[first.ndim :])
    check_indices(places, shape[0], range(places.size))
    if len(np.unique(places)) < shape[0]:
        raise DomainError("the indices skip a row, which is then undefined", range(places.size))
    result = np.empty(shape, data[0].dtype)
    for index, part in zip(indices, data, strict=True):
        merged_shape(part.shape, index.shape + shape[1:])
        result[index] = part
    return result


def partition_types(op: Op) -> list[Type] | None:
    x, rank = op.operands[0].type, op.operands[1].type.rank
    shape = None if x.shape is None or rank is None else (None, *x.shape[rank:])
    count = len(op.results) or int_attr(op, "num_partitions", 0)
    return [tensor(shape, x.element)] * count or None


@array_op("tf.DynamicPartition", infer=partition_types, copies=True)
def dynamic_partition(call: Call, x: Array, partitions: Array) -> list[Array]:
    check_indices(partitions, len(call.op.results))
    return [x[partitions == part] for part in range(len(call.op.results))]
