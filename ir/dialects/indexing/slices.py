"""Ops that read or replace a contiguous box of a tensor."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.array.declare import array_op
from irstep.ir.dialects.array.dims import concrete, unknown_sizes
from irstep.ir.dialects.array.known import known_ints, known_shape
from irstep.ir.dialects.array.operands import box, ints, sizes
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.dialects.shapes import same_type, shape_text
from irstep.ir.elements import Array
from irstep.ir.types import Dim, Shape, Type, tensor


def _extent(dim: Dim, start: Dim, size: Dim) -> Dim:
    """A size of -1 reaches to the end."""
    least_end = (start or 0) + max(size or 0, 0)
    if (start or 0) < 0 or (size or 0) < -1 or (dim is not None and least_end > dim):
        raise InvalidOpError(f"a slice of size {size} from {start} does not fit a size of {dim}")
    if size != -1:
        return size
    return None if dim is None or start is None else dim - start


def _sliced(shape: Shape | None, begin: Shape | None, size: Shape | None) -> Shape | None:
    ranks = {len(part) for part in (shape, begin, size) if part is not None}
    if len(ranks) > 1:
        raise InvalidOpError("the begin and size of a slice need one entry for each axis")
    if not ranks:
        return None
    blank = unknown_sizes(ranks.pop()) or ()
    return tuple(map(_extent, shape or blank, begin or blank, size or blank))


def sliced_type(op: Op) -> Type:
    x = op.operands[0].type
    return tensor(_sliced(x.shape, *map(known_ints, op.operands[1:])), x.element)


@array_op("tf.Slice", "tfl.slice", infer=sliced_type, copies=True)
def slice_box(call: Call, x: Array, begin: Array, size: Array) -> Array:
    try:
        extents = concrete(_sliced(x.shape, ints(begin), ints(size)))
    except InvalidOpError as error:
        raise DomainError(str(error), range(min(x.shape, default=0) // 2 + 1)) from None
    return x[box(ints(begin), extents)]


def _clamped_box(x: Array, starts: Array, extents: tuple[int, ...]) -> tuple[slice, ...]:
    """XLA moves a box that would stick out back inside."""
    if not x.ndim == starts.size == len(extents) or np.greater(extents, x.shape).any():
        raise InvalidOpError(f"a box of {shape_text(extents)} does not fit {shape_text(x.shape)}")
    return box(ints(np.clip(ints(starts), 0, np.subtract(x.shape, extents))), extents)


def dynamic_slice_type(op: Op) -> Type:
    return tensor(known_shape(op.operands[2]), op.operands[0].type.element)


@array_op("tf.XlaDynamicSlice", infer=dynamic_slice_type, copies=True)
def dynamic_slice(call: Call, x: Array, starts: Array, size: Array) -> Array:
    return x[_clamped_box(x, starts, sizes(size))]


@array_op("tf.XlaDynamicUpdateSlice", "tfl.dynamic_update_slice", infer=same_type, copies=True)
def dynamic_update_slice(call: Call, x: Array, update: Array, starts: Array) -> Array:
    result = x.copy()
    result[_clamped_box(x, starts, update.shape)] = update
    return result
