"""The tensor ops that read, write, pad and gather parts of a tensor."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from irstep.ir.core import Op, Value
from irstep.ir.dialects.access import ints_attr
from irstep.ir.dialects.array.declare import array_op
from irstep.ir.dialects.constants import yield_operands
from irstep.ir.dialects.definition import Effect, define
from irstep.ir.dialects.hlo.computation import region_flops
from irstep.ir.dialects.hlo.control import scalar
from irstep.ir.dialects.memory.lanes import is_lanewise
from irstep.ir.dialects.memory.places import (
    DYNAMIC,
    arrays,
    check_indices,
    check_slice,
    filled,
    kept_axes,
    result_shape,
    segments,
    slice_lists,
)
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.dialects.shapes import no_results, shape_text, stated_types
from irstep.ir.elements import Array
from irstep.ir.types import Type, shapes_compatible, tensor

from .tensors import destination_type

Index = tuple[slice | Array, ...]

define("tensor.yield", infer=no_results, effect=Effect.TERMINATES)(yield_operands)


def _window(call: Call, x: Array, operands: Sequence[Array]) -> tuple[Index, tuple[int, ...]]:
    """The index of a slice, and its sizes."""
    offsets, sizes, strides = slice_lists(call, map(scalar, operands))
    for axis in zip(x.shape, offsets, sizes, strides, strict=True):
        check_slice(*axis)
    axes = zip(offsets, sizes, strides, strict=True)
    if min(strides, default=1) > 0:
        return tuple(slice(at, at + size * step, step) for at, size, step in axes), tuple(sizes)
    return np.ix_(*(at + step * np.arange(size) for at, size, step in axes)), tuple(sizes)


@array_op("tensor.extract_slice", infer=stated_types, copies=True)
def extract_slice(call: Call, x: Array, *operands: Array) -> Array:
    window, sizes = _window(call, x, operands)
    return np.asarray(x[window]).reshape([sizes[axis] for axis in call.once(kept_axes)])


def _put(call: Call, part: Array, target: Array, operands: Sequence[Array]) -> Array:
    window, sizes = _window(call, target, operands)
    if part.shape != sizes and [n for n in sizes if n != 1] != [n for n in part.shape if n != 1]:
        raise DomainError(f"it puts {shape_text(part.shape)} elements into {shape_text(sizes)}")
    target[window] = part.reshape(sizes)
    return target


@array_op("tensor.insert_slice", infer=destination_type, copies=True)
def insert_slice(call: Call, part: Array, x: Array, *operands: Array) -> Array:
    return _put(call, part, x.copy(), operands)


class SharedOutputs(dict[Value, Array]):
    """What the turns of an `scf.forall` have made of each of its outputs so far."""


@array_op("tensor.parallel_insert_slice", infer=no_results, effect=Effect.WRITES)
def parallel_insert_slice(call: Call, part: Array, x: Array, *operands: Array) -> None:
    _put(call, part, call.state(SharedOutputs)[call.op.operands[1]], operands)


def generated_flops(op: Op) -> int | None:
    made = op.result.type.size
    copied = op.operands[0].type.size if op.name == "tensor.pad" else 0
    times = None if made is None or copied is None else made - copied
    return region_flops(op, 1) and region_flops(op, times)


def _generated(call: Call, wanted: Array) -> Array:
    """A tensor with what the op's region yields at each place that is `wanted`."""
    region, result = call.op.regions[0], np.zeros(wanted.shape, call.dtype())
    places = np.argwhere(wanted)
    if not places.size and (wanted.ndim or not wanted):
        return result
    if all(map(is_lanewise, call.op.children())):
        result[wanted] = arrays(call.run(region, list(places.T)))[0]
        return result
    for place in places:
        call.tick()
        result[tuple(place)] = arrays(call.run(region, arrays(place)))[0]
    return result


@array_op("tensor.generate", infer=stated_types, flops=generated_flops)
def generate(call: Call, *sizes: Array) -> Array:
    shape = result_shape(call, sizes)
    call.reserve([*shape, len(shape)], np.dtype(np.int64))
    return _generated(call, np.ones(shape, bool))


def pad_type(op: Op) -> Type | None:
    source = op.operands[0].type
    widths = zip(*(ints_attr(op, f"static_{end}") for end in ("low", "high")), strict=True)
    dims = (
        None if dim is None or DYNAMIC in ends else dim + sum(ends)
        for dim, ends in zip(source.shape or (), widths, strict=True)
    )
    return tensor(dims, source.element)


@array_op("tensor.pad", infer=pad_type, flops=generated_flops)
def pad(call: Call, x: Array, *widths: Array) -> Array:
    _, *given = segments(call.op, [x, *widths])
    low, high = (
        filled(ints_attr(call.op, f"static_{end}"), each)
        for end, each in zip(("low", "high"), given, strict=True)
    )
    if min([*low, *high], default=0) < 0:
        raise DomainError(f"it pads by {min([*low, *high])}, which is negative", range(4))
    shape = tuple(map(sum, zip(low, x.shape, high, strict=True)))
    if not shapes_compatible(shape, call.op.result.type.shape):
        raise DomainError(f"it pads to {shape_text(shape)}, which is no {call.op.result.type}")
    call.reserve(shape, x.dtype)
    inside = tuple(slice(start, start + size) for start, size in zip(low, x.shape, strict=True))
    is_padding = np.ones(shape, bool)
    is_padding[inside] = False
    result = _generated(call, is_padding)
    result[inside] = x
    return result


def _chosen(x: Array, axes: Sequence[int], indices: Array) -> tuple[Array, tuple[Array, ...]]:
    """`x` with `axes` first, and the index of the slices that `indices` choose along them."""
    coordinates = tuple(np.moveaxis(indices, -1, 0))
    check_indices([x.shape[axis] for axis in axes], arrays(coordinates))
    return np.moveaxis(x, axes, range(len(axes))), coordinates


@array_op("tensor.gather", infer=stated_types, copies=True)
def gather(call: Call, x: Array, indices: Array) -> Array:
    """The result's type may keep the gathered axes, with size 1."""
    axes = ints_attr(call.op, "gather_dims")
    moved, coordinates = _chosen(x, axes, indices)
    found = np.asarray(moved[coordinates])
    if call.op.result.type.rank == found.ndim:
        return found
    return np.expand_dims(found, [indices.ndim - 1 + axis for axis in axes])


@array_op("tensor.scatter", infer=destination_type, copies=True)
def scatter(call: Call, parts: Array, x: Array, indices: Array) -> Array:
    result = x.copy()
    moved, coordinates = _chosen(result, ints_attr(call.op, "scatter_dims"), indices)
    moved[coordinates] = parts.reshape(np.shape(moved[coordinates]))
    return result
