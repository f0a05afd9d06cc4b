"""The memref ops that give another view of a buffer, or tell how it is laid out."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import ints_attr
from irstep.ir.dialects.constants import yield_operands
from irstep.ir.dialects.definition import InvalidOpError, TypeRule, define
from irstep.ir.dialects.hlo.control import operand_types, scalar
from irstep.ir.dialects.runtime import Call, Datum, DomainError, UnsupportedError
from irstep.ir.dialects.shapes import same_type, shape_text, stated_types
from irstep.ir.elements import Array, dtype_of
from irstep.ir.terms.affine import AffineMap, Index
from irstep.ir.terms.memref import MemRefType
from irstep.ir.types import INDEX, shapes_compatible

from .buffer import Allocation, Buffer, as_buffer, cell_dtype, lengths, numbers_in, row_major
from .lanes import Lanes
from .places import (
    arrays,
    check_slice,
    group_lengths,
    kept_axes,
    mixed,
    result_shape,
    slice_lists,
)

View = Callable[..., Buffer]


def _view(*names: str, infer: TypeRule = stated_types) -> Callable[[View], View]:
    """Declare `view(call, buffer, *operands)`. What it gives has to fit the result's type."""

    def register(view: View) -> View:
        @define(*names, infer=infer)
        def kernel(call: Call, source: Datum, *operands: Datum) -> Buffer:
            return view(call, as_buffer(source), *operands).fitted_to(call.op.result.type)

        return view

    return register


def cast_type(op: Op) -> None:
    source, target = op.operands[0].type, (op.results or op.operands)[0].type
    if source.element != target.element or not shapes_compatible(source.shape, target.shape):
        raise InvalidOpError(f"{source} cannot be cast to {target}")


@_view("memref.cast", "memref.memory_space_cast", infer=cast_type)
def cast(call: Call, source: Buffer) -> Buffer:
    return source


_view("memref.assume_alignment", infer=same_type)(cast)
define("memref.distinct_objects", infer=operand_types)(yield_operands)


def _slice(call: Call, operands: Sequence[Datum]) -> tuple[list[Array], list[int], list[int]]:
    """Only the offsets may differ between lanes."""
    offsets, *others = map(arrays, slice_lists(call, operands))
    sizes, strides = ([*map(call.state(Lanes).uniform, each)] for each in others)
    return offsets, sizes, strides


@_view("memref.subview")
def subview(call: Call, source: Buffer, *operands: Datum) -> Buffer:
    offsets, sizes, steps = _slice(call, operands)
    start = source.offset
    axes = zip(source.shape, source.strides, offsets, sizes, steps, strict=True)
    for dim, stride, offset, size, step in axes:
        for end in (int(offset.min()), int(offset.max())) if offset.ndim else (int(offset),):
            check_slice(dim, end, size, step)
        start = start + offset * stride
    kept = call.once(kept_axes)
    strides = tuple(source.strides[axis] * steps[axis] for axis in kept)
    return Buffer(source.allocation, start, tuple(sizes[axis] for axis in kept), strides)


def _check_strided(op: Op) -> None:
    """A buffer whose layout is an affine map is held in rows, so its addresses are not those."""
    type_ = op.operands[0].type
    if isinstance(type_, MemRefType) and isinstance(type_.layout, AffineMap):
        raise UnsupportedError(f"{op.name} on a buffer with an affine layout is unsupported")


@_view("memref.reinterpret_cast")
def reinterpret_cast(call: Call, source: Buffer, *operands: Datum) -> Buffer:
    _check_strided(call.op)
    (offset,), sizes, strides = _slice(call, operands)
    if min(sizes, default=0) < 0:
        raise DomainError(f"the shape {sizes} has a negative size", range(1, 5))
    view = Buffer(source.allocation, offset, tuple(sizes), tuple(strides))
    view.check_reach()
    return view


@define("memref.extract_strided_metadata", infer=stated_types)
def metadata(call: Call, source: Datum) -> list[Datum]:
    _check_strided(call.op)
    buffer = as_buffer(source)
    numbers = arrays([buffer.offset, *buffer.shape, *buffer.strides])
    return [Buffer(buffer.allocation, 0, (), ()), *numbers]


@_view("memref.expand_shape")
def expand_shape(call: Call, source: Buffer, *sizes: Datum) -> Buffer:
    stated = ints_attr(call.op, "static_output_shape")
    shape = mixed(stated, map(call.state(Lanes).uniform, sizes))
    dims, strides = iter(shape), list[int]()
    for length, dim, stride in zip(
        group_lengths(call.op), source.shape, source.strides, strict=True
    ):
        group = list(islice(dims, length))
        if math.prod(group) != dim:
            raise DomainError(f"a size of {dim} is not {shape_text(tuple(group))}")
        strides += [stride * step for step in row_major(group)]
    return replace(source, shape=tuple(shape), strides=tuple(strides) or row_major(shape))


@_view("memref.collapse_shape")
def collapse_shape(call: Call, source: Buffer) -> Buffer:
    axes, shape, strides = zip(source.shape, source.strides, strict=True), [], []
    for length in group_lengths(call.op):
        group = list(islice(axes, length))
        sizes, steps = zip(*([axis for axis in group if axis[0] != 1] or group), strict=True)
        if 0 not in source.shape and steps != tuple(steps[-1] * n for n in row_major(sizes)):
            raise DomainError(f"axes with the strides {list(steps)} cannot be joined into one")
        shape.append(math.prod(sizes))
        strides.append(steps[-1])
    return replace(source, shape=tuple(shape), strides=tuple(strides))


@_view("memref.reshape")
def reshape(call: Call, source: Buffer, sizes: Datum) -> Buffer:
    shape = tuple(as_buffer(sizes).array().tolist())
    if math.prod(shape) != math.prod(source.shape) or min(shape, default=0) < 0:
        raise DomainError(f"{shape_text(source.shape)} cannot be reshaped to {shape_text(shape)}")
    return replace(source, shape=shape, strides=row_major(shape))


@_view("memref.transpose")
def transpose(call: Call, source: Buffer) -> Buffer:
    stated = call.op.attributes.get("permutation")
    results = stated.results if isinstance(stated, AffineMap) else ()
    order = [each.position for each in results if isinstance(each, Index)]
    if sorted(order) != list(range(len(source.shape))):
        raise InvalidOpError(f"{stated} is no permutation of {len(source.shape)} axes")
    shape, strides = (tuple(each[n] for n in order) for each in (source.shape, source.strides))
    return replace(source, shape=shape, strides=strides)


@_view("memref.view")
def retype(call: Call, source: Buffer, shift: Datum, *sizes: Datum) -> Buffer:
    dtype, shape = call.dtype(), tuple(result_shape(call, sizes))
    if dtype != dtype_of(call.op.result.type):
        raise UnsupportedError("memref.view has no meaning in float64")
    start, length = scalar(shift), math.prod(shape) * dtype.itemsize
    check_slice(source.shape[0], start, length, 1)
    return _retyped(source, source.array()[start : start + length].view(dtype), shape)


@_view("vector.type_cast")
def regroup(call: Call, source: Buffer) -> Buffer:
    type_ = call.op.result.type
    numbers = numbers_in(source.array()).reshape(-1)
    return _retyped(source, numbers.view(cell_dtype(call, type_.element)), lengths(type_))


def _retyped(source: Buffer, data: Array, shape: tuple[int, ...]) -> Buffer:
    source.allocation.is_retyped = True
    part = Allocation(data, is_retyped=True, whole=source.allocation.owner)
    return Buffer(part, 0, shape, row_major(shape))


@define("memref.dim", infer=lambda op: INDEX)
def dim(call: Call, source: Datum, axis: Datum) -> Array:
    shape, chosen = as_buffer(source).shape, call.state(Lanes).uniform(axis)
    if not 0 <= chosen < len(shape):
        raise DomainError(f"axis {chosen} is out of range for rank {len(shape)}", range(len(shape)))
    return np.array(shape[chosen])


@define("memref.rank", infer=lambda op: INDEX)
def rank(call: Call, source: Datum) -> Array:
    return np.array(len(as_buffer(source).shape))
