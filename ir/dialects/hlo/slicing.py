"""Slices and padding, with bounds from attributes or from operands."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import ints_attr
from irstep.ir.dialects.array.declare import array_op
from irstep.ir.dialects.array.known import exact_ints
from irstep.ir.dialects.array.operands import ints
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.dialects.shapes import same_type
from irstep.ir.elements import Array
from irstep.ir.terms.attributes import Axes
from irstep.ir.traits import hlo
from irstep.ir.types import Dim, Shape, Type, tensor

from .fields import check_lengths
from .sizes import static

_SLICE = ("start_indices", "limit_indices", "strides")
_PAD = ("edge_padding_low", "edge_padding_high", "interior_padding")


def _ranges(shape: Shape | None, starts: Axes, limits: Axes, strides: Axes) -> list[range]:
    shape = (None,) * len(starts) if shape is None else shape
    check_lengths(len(shape), start_indices=starts, limit_indices=limits, strides=strides)
    for dim, start, limit, stride in zip(shape, starts, limits, strides, strict=True):
        if not 0 <= start <= limit <= (limit if dim is None else dim) or stride < 1:
            size = "?" if dim is None else dim
            raise InvalidOpError(f"{start}:{limit}:{stride} is no slice of an axis of size {size}")
    return list(map(range, starts, limits, strides))


def _sliced(x: Array, bounds: Sequence[Axes]) -> Array:
    return x[tuple(slice(r.start, r.stop, r.step) for r in _ranges(x.shape, *bounds))]


def slice_type(op: Op) -> Type:
    x = op.operands[0].type
    return tensor(map(len, _ranges(x.shape, *(ints_attr(op, name) for name in _SLICE))), x.element)


@array_op(*hlo("slice"), infer=slice_type, copies=True)
def static_slice(call: Call, x: Array) -> Array:
    return _sliced(x, [ints_attr(call.op, name) for name in _SLICE])


def _known_lists(op: Op, count: int) -> list[Axes] | None:
    """The values of the last `count` operands, if all are known."""
    lists = [found for value in op.operands[-count:] if (found := exact_ints(value)) is not None]
    return lists if len(lists) == count else None


def _same_rank(x: Type) -> Type:
    return tensor(x.shape and [None] * len(x.shape), x.element)


def real_dynamic_slice_type(op: Op) -> Type:
    x, bounds = op.operands[0].type, _known_lists(op, 3)
    return _same_rank(x) if bounds is None else tensor(map(len, _ranges(None, *bounds)), x.element)


@array_op(*hlo("real_dynamic_slice"), infer=real_dynamic_slice_type, copies=True)
def real_dynamic_slice(call: Call, x: Array, starts: Array, limits: Array, steps: Array) -> Array:
    try:
        return _sliced(x, [ints(values) for values in (starts, limits, steps)])
    except InvalidOpError as error:
        raise DomainError(str(error), range(min(x.shape, default=0) + 1)) from None


def check_fits(sizes: Shape, shape: Shape) -> None:
    """Check that a window of `sizes` fits in a tensor of `shape`."""
    check_lengths(len(shape), slice_sizes=sizes)
    for size, dim in zip(sizes, shape, strict=True):
        if size is not None and (size < 0 or (dim is not None and size > dim)):
            raise InvalidOpError(f"a slice of size {size} does not fit an axis of size {dim}")


def _clamped(x: Array, starts: Sequence[Array], sizes: Axes) -> tuple[slice, ...]:
    """A window that would stick out is moved inside."""
    check_fits(sizes, x.shape)
    check_lengths(x.ndim, start_indices=starts)
    firsts = (
        max(0, min(int(start.item()), dim - size))
        for start, dim, size in zip(starts, x.shape, sizes, strict=True)
    )
    return tuple(slice(first, first + size) for first, size in zip(firsts, sizes, strict=True))


def dynamic_slice_type(op: Op) -> Type:
    x, sizes = op.operands[0].type, ints_attr(op, "slice_sizes")
    check_lengths(len(sizes), start_indices=op.operands[1:])
    if x.shape is not None:
        check_fits(sizes, x.shape)
    return tensor(sizes, x.element)


@array_op(*hlo("dynamic_slice"), infer=dynamic_slice_type, copies=True)
def dynamic_slice(call: Call, x: Array, *starts: Array) -> Array:
    return x[_clamped(x, starts, ints_attr(call.op, "slice_sizes"))]


def dynamic_update_slice_type(op: Op) -> Type:
    x, update = (value.type.shape for value in op.operands[:2])
    if x is not None and update is not None:
        check_lengths(len(x), start_indices=op.operands[2:])
        check_fits(update, x)
    return same_type(op)


@array_op(*hlo("dynamic_update_slice"), infer=dynamic_update_slice_type, copies=True)
def dynamic_update_slice(call: Call, x: Array, update: Array, *starts: Array) -> Array:
    result = x.copy()
    result[_clamped(x, starts, update.shape)] = update
    return result


def padded_size(dim: Dim, low: int, high: int, interior: int) -> Dim:
    return None if dim is None else low + dim + max(dim - 1, 0) * interior + high


def _padded_shape(shape: Shape | None, low: Axes, high: Axes, interior: Axes) -> Shape:
    shape = (None,) * len(low) if shape is None else shape
    check_lengths(len(shape), **dict(zip(_PAD, (low, high, interior), strict=True)))
    dims = tuple(map(padded_size, shape, low, high, interior))
    if any(number is not None and number < 0 for number in (*dims, *interior)):
        raise InvalidOpError("the padding gives a negative size or a negative gap")
    return dims


def padded(call: Call, x: Array, fill: Array, low: Axes, high: Axes, interior: Axes) -> Array:
    """`x` with `fill` around and between its elements. Negative padding cuts."""
    shape = static(_padded_shape(x.shape, low, high, interior))
    if not any((*low, *high, *interior)):
        return x
    call.reserve(shape, x.dtype)
    result = np.full(shape, fill, x.dtype)
    sources, targets = [], []
    for dim, size, start, gap in zip(x.shape, shape, low, interior, strict=True):
        step = gap + 1
        first, stop = max(0, -(start // step)), min(dim, -((start - size) // step))
        if stop <= first:
            return result
        sources.append(slice(first, stop))
        targets.append(slice(start + first * step, start + (stop - 1) * step + 1, step))
    result[tuple(targets)] = x[tuple(sources)]
    return result


def pad_type(op: Op) -> Type:
    x = op.operands[0].type
    return tensor(_padded_shape(x.shape, *(ints_attr(op, name) for name in _PAD)), x.element)


@array_op(*hlo("pad"), infer=pad_type, copies=True)
def pad(call: Call, x: Array, fill: Array) -> Array:
    return padded(call, x, fill, *(ints_attr(call.op, name) for name in _PAD))


def dynamic_pad_type(op: Op) -> Type:
    x, amounts = op.operands[0].type, _known_lists(op, 3)
    return _same_rank(x) if amounts is None else tensor(_padded_shape(x.shape, *amounts), x.element)


@array_op(*hlo("dynamic_pad"), infer=dynamic_pad_type, copies=True)
def dynamic_pad(call: Call, x: Array, fill: Array, low: Array, high: Array, gap: Array) -> Array:
    try:
        return padded(call, x, fill, ints(low), ints(high), ints(gap))
    except InvalidOpError as error:
        raise DomainError(str(error), range(4)) from None
