"""The vector ops that make vectors and masks, and that move elements about."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import ints_attr
from irstep.ir.dialects.array.declare import array_op
from irstep.ir.dialects.hlo.control import scalar
from irstep.ir.dialects.memory.buffer import lengths
from irstep.ir.dialects.memory.places import arrays, check_indices, check_slice, filled
from irstep.ir.dialects.runtime import Call, UnsupportedError
from irstep.ir.dialects.shapes import stated_types
from irstep.ir.dialects.upstream.tensors import destination_type
from irstep.ir.elements import Array


@array_op("vector.broadcast", "vector.splat", infer=stated_types)
def broadcast(call: Call, x: Array) -> Array:
    return np.broadcast_to(x, lengths(call.op.result.type))


@array_op("vector.shape_cast", infer=stated_types)
def shape_cast(call: Call, x: Array) -> Array:
    return x.reshape(lengths(call.op.result.type))


@array_op("vector.from_elements", infer=stated_types)
def from_elements(call: Call, *elements: Array) -> Array:
    return shape_cast(call, np.array(elements))


@array_op("vector.to_elements", infer=stated_types)
def to_elements(call: Call, x: Array) -> list[Array]:
    return arrays(x.flat)


@array_op("vector.step", infer=stated_types)
def step(call: Call) -> Array:
    return np.arange(*lengths(call.op.result.type))


@array_op("vector.create_mask", "vector.constant_mask", infer=stated_types)
def mask(call: Call, *operands: Array) -> Array:
    shape = lengths(call.op.result.type)
    counts = ints_attr(call.op, "mask_dim_sizes", tuple(map(scalar, operands)))
    places = np.indices(shape or (1,), sparse=True)
    below = (place < count for place, count in zip(places, counts, strict=True))
    return reduce(np.logical_and, below).reshape(shape)


@array_op("vector.transpose", infer=stated_types)
def transpose(call: Call, x: Array) -> Array:
    return x.transpose(ints_attr(call.op, "permutation"))


@array_op("vector.shuffle", infer=stated_types)
def shuffle(call: Call, x: Array, y: Array) -> Array:
    """The index -1 gives poison."""
    rows = np.concatenate([np.atleast_1d(x), np.atleast_1d(y), call.unwritten((1, *x.shape[1:]))])
    return rows[list(ints_attr(call.op, "mask"))]


@array_op("vector.interleave", infer=stated_types)
def interleave(call: Call, x: Array, y: Array) -> Array:
    return shape_cast(call, np.stack([x, y], -1))


@array_op("vector.deinterleave", infer=stated_types)
def deinterleave(call: Call, x: Array) -> list[Array]:
    return [x[..., ::2], x[..., 1::2]]


@array_op("vector.bitcast", infer=stated_types)
def bitcast(call: Call, x: Array) -> Array:
    types = (call.op.operands[0].type, call.op.result.type)
    if any(8 * call.dtype(each).itemsize != getattr(each.element, "bits", 0) for each in types):
        raise UnsupportedError("vector.bitcast needs elements of whole bytes, at their own width")
    return shape_cast(call, np.ascontiguousarray(x).view(call.dtype()))


def _position(op: Op, x: Array, indices: Sequence[Array]) -> tuple[int, ...]:
    position = filled(ints_attr(op, "static_position"), indices)
    check_indices(x.shape[: len(position)], arrays(position))
    return tuple(position)


@array_op("vector.extract", infer=stated_types)
def extract(call: Call, x: Array, *indices: Array) -> Array:
    return shape_cast(call, np.asarray(x[_position(call.op, x, indices)]))


@array_op("vector.insert", infer=destination_type)
def insert(call: Call, part: Array, x: Array, *indices: Array) -> Array:
    result = x.copy()
    result[_position(call.op, x, indices)] = part
    return result


def _window(op: Op, x: Array, sizes: Sequence[int]) -> tuple[slice, ...]:
    """MLIR allows no other stride than 1."""
    spans = list(zip(x.shape, ints_attr(op, "offsets"), sizes, strict=False))
    for dim, offset, size in spans:
        check_slice(dim, offset, size, 1)
    return tuple(slice(offset, offset + size) for _, offset, size in spans)


@array_op("vector.extract_strided_slice", infer=stated_types)
def extract_slice(call: Call, x: Array) -> Array:
    return x[_window(call.op, x, ints_attr(call.op, "sizes"))]


@array_op("vector.insert_strided_slice", infer=destination_type)
def insert_slice(call: Call, part: Array, x: Array) -> Array:
    result = x.copy()
    result[_window(call.op, x, (1,) * (x.ndim - part.ndim) + part.shape)] = part
    return result
