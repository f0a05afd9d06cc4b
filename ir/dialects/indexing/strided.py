"""Strided slices with their five masks: reading one, its gradient, and writing one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr, int_attr
from irstep.ir.dialects.array.declare import array_op
from irstep.ir.dialects.array.known import known_ints, known_shape
from irstep.ir.dialects.array.operands import ints, sizes, zero
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call, DomainError, UnsupportedError
from irstep.ir.dialects.shapes import broadcast_shapes, shape_text
from irstep.ir.elements import Array
from irstep.ir.types import Dim, Shape, Type, shapes_compatible, tensor

_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
_OFFSETS = "a slice by offsets is unsupported unless it is a plain box inside the tensor"
"""TFLite takes each offset for the result's size as it stands, which is right for no other."""


@dataclass(frozen=True)
class AxisCut:
    """How one axis of size `dim` is cut. `index` is None where a bound is not known."""

    dim: Dim
    index: slice | int | None
    shrinks: bool = False

    @property
    def size(self) -> Dim:
        if self.dim is None or not isinstance(self.index, slice):
            return None
        return len(range(self.dim)[self.index])


def _has(op: Op, mask: str, position: int) -> bool:
    return bool(int_attr(op, mask, 0) >> position & 1)


def _cut(op: Op, position: int, dim: Dim, begin: Dim, end: Dim, stride: Dim) -> AxisCut:
    if stride == 0:
        raise DomainError("a slice has a stride of 0", range(1, 3))
    from_start, to_end = _has(op, "begin_mask", position), _has(op, "end_mask", position)
    if _has(op, "shrink_axis_mask", position):
        if stride is not None and stride < 0:
            if op.dialect == "tfl":
                raise UnsupportedError("a single index with a negative stride is unsupported")
            raise DomainError("a single index needs a positive stride", range(1, 3))
        # TensorFlow ignores the begin mask of a single index, and TFLite does not.
        begin = 0 if from_start and op.dialect == "tfl" else begin
        if dim is not None and begin is not None and not -dim <= begin < dim:
            raise DomainError(f"index {begin} is out of range for size {dim}", range(dim))
        return AxisCut(dim, begin, shrinks=True)
    if stride is None or (begin is None and not from_start) or (end is None and not to_end):
        return AxisCut(dim, None)
    start = None if from_start else begin
    if bool_attr(op, "offset", False) and end is not None:
        if dim is None:
            return AxisCut(dim, None)
        start = slice(start, None).indices(dim)[0]
        if stride != 1 or not 0 <= end <= dim - start:
            raise UnsupportedError(_OFFSETS)
        end += start
    return AxisCut(dim, slice(start, None if to_end else end, stride))


def axis_cuts(op: Op, shape: Shape, bounds: Sequence[Shape]) -> Iterator[AxisCut | None]:
    """A cut for each axis of `shape` in turn, with None where a new axis goes."""
    if len({len(bound) for bound in bounds}) > 1:
        raise InvalidOpError("the begin, end and strides of a slice differ in length")
    positions = range(len(bounds[0]))
    ellipses = [i for i in positions if _has(op, "ellipsis_mask", i)]
    taken = [i for i in positions if i not in ellipses and not _has(op, "new_axis_mask", i)]
    if len(ellipses) > 1:
        raise InvalidOpError("a slice has more than one ellipsis")
    if len(taken) > len(shape):
        raise InvalidOpError(f"{len(taken)} indices do not fit the shape {shape_text(shape)}")
    if bool_attr(op, "offset", False) and (
        len(taken) < len(shape) or any(int_attr(op, mask, 0) for mask in _MASKS)
    ):
        raise UnsupportedError(_OFFSETS)
    dims = iter(shape)
    for position, (begin, end, stride) in enumerate(zip(*bounds, strict=True)):
        if position in ellipses:
            yield from [AxisCut(next(dims), slice(None)) for _ in range(len(shape) - len(taken))]
        else:
            yield _cut(op, position, next(dims), begin, end, stride) if position in taken else None
    yield from (AxisCut(dim, slice(None)) for dim in dims)


def strided_type(op: Op) -> Type:
    return _sliced(op, op.operands[0].type)


def _sliced(op: Op, x: Type) -> Type:
    found = [known_ints(operand) for operand in op.operands[1:4]]
    length = next((len(bound) for bound in found if bound is not None), None)
    if x.shape is None or length is None:
        return tensor(None, x.element)
    try:
        cuts = list(axis_cuts(op, x.shape, [(None,) * length if b is None else b for b in found]))
    except DomainError as error:
        raise InvalidOpError(str(error)) from None
    return tensor([cut.size if cut else 1 for cut in cuts if not (cut and cut.shrinks)], x.element)


def _view(op: Op, x: Array, *bounds: Array) -> Array:
    cuts = axis_cuts(op, x.shape, [ints(bound) for bound in bounds])
    # The ellipsis keeps a single element a view.
    return x[(*(cut.index if cut else None for cut in cuts), ...)]


def strided_slice(call: Call, x: Array, begin: Array, end: Array, strides: Array) -> Array:
    return _view(call.op, x, begin, end, strides)


array_op("tf.StridedSlice", infer=strided_type, copies=True)(strided_slice)
array_op(
    "tfl.strided_slice",
    infer=strided_type,
    copies=True,
    defaults={**dict.fromkeys(_MASKS, 0), "offset": False},
)(strided_slice)


def strided_grad_type(op: Op) -> Type:
    dy = op.operands[4].type
    dx = tensor(known_shape(op.operands[0]), dy.element)
    if not shapes_compatible(dy.shape, shape := _sliced(op, dx).shape):
        raise InvalidOpError(f"dy is {shape_text(dy.shape)}, the slice {shape_text(shape)}")
    return dx


def strided_update_type(op: Op) -> Type:
    x, values = op.operands[0].type, op.operands[4].type
    shape = _sliced(op, x).shape
    if not shapes_compatible(shape, broadcast_shapes(shape, values.shape)):
        raise InvalidOpError(f"{shape_text(values.shape)} values do not fit {shape_text(shape)}")
    return x


@array_op("tf.StridedSliceGrad", infer=strided_grad_type)
def strided_slice_grad(
    call: Call, shape: Array, begin: Array, end: Array, strides: Array, dy: Array
) -> Array:
    call.reserve(sizes(shape), dy.dtype)
    dx = np.full(sizes(shape), zero(dy.dtype))
    target = _view(call.op, dx, begin, end, strides)
    if target.shape != dy.shape:
        raise InvalidOpError(f"dy is {shape_text(dy.shape)}, the slice {shape_text(target.shape)}")
    target[...] = dy
    return dx


@array_op("tf.TensorStridedSliceUpdate", infer=strided_update_type, copies=True)
def strided_update(
    call: Call, x: Array, begin: Array, end: Array, strides: Array, values: Array
) -> Array:
    result = x.copy()
    _view(call.op, result, begin, end, strides)[...] = values
    return result
