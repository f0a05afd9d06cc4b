"""gather, scatter and torch_index_select."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import int_attr, ints_attr
from irstep.ir.dialects.array.declare import array_op
from irstep.ir.dialects.array.known import known_ints
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.dialects.shapes import normalize_axis
from irstep.ir.elements import Array
from irstep.ir.terms.attributes import Axes
from irstep.ir.traits import hlo
from irstep.ir.types import Shape, Type, tensor

from .computation import Computation, region_flops
from .fields import check_axes, check_lengths, fields_attr, other_axes
from .reductions import computed_types
from .sizes import agreed, agreed_shape, as_indices, held_shape, static
from .slicing import check_fits

GATHER = (
    "dimension_numbers",
    "offset_dims",
    "collapsed_slice_dims",
    "operand_batching_dims",
    "start_indices_batching_dims",
    "start_index_map",
)
SCATTER = (
    "scatter_dimension_numbers",
    "update_window_dims",
    "inserted_window_dims",
    "input_batching_dims",
    "scatter_indices_batching_dims",
    "scatter_dims_to_operand_dims",
)


@dataclass(frozen=True)
class Slices:
    """How indices pick slices of an operand. The slices, stacked, are the result of a gather and
    the updates of a scatter."""

    window: Axes
    """The axes of the stack that run within a slice."""
    collapsed: Axes
    operand_batch: Axes
    indices_batch: Axes
    indexed: Axes
    """The operand's axis for each entry of an index vector."""
    vector_axis: int

    def spanned(self, rank: int) -> Axes:
        """The operand's axis for each of `window`."""
        return other_axes(rank, self.collapsed + self.operand_batch)

    def stack_shape(self, operand: Shape, indices: Shape, window_sizes: Shape) -> Shape:
        check_axes("collapsed and batching dims", self.collapsed + self.operand_batch, len(operand))
        check_axes("indexed and batching dims", self.indexed + self.operand_batch, len(operand))
        check_axes("batching dims", self.indices_batch, len(indices))
        check_axes("index_vector_dim", (self.vector_axis, *self.indices_batch), len(indices) + 1)
        check_lengths(len(self.operand_batch), batching_dims=self.indices_batch)
        check_lengths(len(self.spanned(len(operand))), window_dims=self.window)
        agreed("an index vector and its map", [(*indices, 1)[self.vector_axis], len(self.indexed)])
        for axis, partner in zip(self.operand_batch, self.indices_batch, strict=True):
            agreed("the batching dims", [operand[axis], indices[partner]])
        shape = [*indices[: self.vector_axis], *indices[self.vector_axis + 1 :]]
        check_axes("window dims", self.window, len(shape) + len(self.window))
        for axis, size in sorted(zip(self.window, window_sizes, strict=True)):
            shape.insert(axis, size)
        return tuple(shape)

    def places(self, rank: int, starts: Array, stack: Axes) -> list[Array]:
        """For each operand axis, where each element of the stack lies, as broadcastable arrays.

        `starts` has the index vectors on its last axis.
        """
        grid = np.indices(stack, sparse=True)
        outer = other_axes(len(stack), self.window)
        places: list[Array] = [np.zeros((1,) * len(stack), np.int64)] * rank
        for axis, source in zip(self.spanned(rank), self.window, strict=True):
            places[axis] = grid[source]
        for axis, source in zip(self.operand_batch, self.indices_batch, strict=True):
            places[axis] = grid[outer[source - (source > self.vector_axis)]]
        for entry, axis in enumerate(self.indexed):
            places[axis] = places[axis] + np.expand_dims(starts[..., entry], self.window)
        return places

    def vectors(self, indices: Array) -> Array:
        indices = as_indices(indices)
        if self.vector_axis == indices.ndim:
            return indices[..., None]
        return np.moveaxis(indices, self.vector_axis, -1)


def slices_of(op: Op, names: tuple[str, ...]) -> Slices:
    window, collapsed, batch, partners, indexed, axis = fields_attr(op, *names, "index_vector_dim")
    return Slices(window, collapsed, batch, partners, indexed, axis[0] if axis else 0)


def _gathered_shape(slices: Slices, operand: Shape, indices: Shape, sizes: Shape) -> Shape:
    check_fits(sizes, operand)
    spanned = slices.spanned(len(operand))
    if any((size or 0) > 1 for axis, size in enumerate(sizes) if axis not in spanned):
        raise InvalidOpError("a collapsed or batching axis needs a slice size of at most 1")
    return slices.stack_shape(operand, indices, tuple(sizes[axis] for axis in spanned))


def gather_type(op: Op) -> Type:
    x, indices = (value.type for value in op.operands[:2])
    sizes = known_ints(op.operands[2]) if op.operands[2:] else ints_attr(op, "slice_sizes")
    if sizes is None or indices.shape is None:
        return tensor(None, x.element)
    operand = (None,) * len(sizes) if x.shape is None else x.shape
    return tensor(_gathered_shape(slices_of(op, GATHER), operand, indices.shape, sizes), x.element)


def _gather(call: Call, x: Array, indices: Array, sizes: Axes) -> Array:
    """A slice that would stick out is moved inside."""
    slices = slices_of(call.op, GATHER)
    shape = static(_gathered_shape(slices, x.shape, indices.shape, sizes))
    call.reserve(shape, x.dtype)
    if 0 in shape:
        return np.empty(shape, x.dtype)
    if 0 in sizes:
        raise DomainError("a gather of empty slices has no elements to give")
    last = np.array([x.shape[axis] - sizes[axis] for axis in slices.indexed], np.int64)
    starts = np.clip(slices.vectors(indices), 0, last)
    return np.broadcast_to(x[tuple(slices.places(x.ndim, starts, shape))], shape)


@array_op(*hlo("gather"), infer=gather_type, copies=True)
def gather(call: Call, x: Array, indices: Array) -> Array:
    return _gather(call, x, indices, ints_attr(call.op, "slice_sizes"))


@array_op(*hlo("dynamic_gather"), infer=gather_type, copies=True)
def dynamic_gather(call: Call, x: Array, indices: Array, sizes: Array) -> Array:
    return _gather(call, x, indices, held_shape(sizes))


def _scattered_shape(op: Op, shapes: list[Shape | None]) -> Shape | None:
    count = len(shapes) // 2
    if len(shapes) != 2 * count + 1 or not count:
        raise InvalidOpError("scatter takes inputs, indices, and one update for each input")
    operand, indices = agreed_shape("the inputs", shapes[:count]), shapes[count]
    stack, slices = agreed_shape("the updates", shapes[count + 1 :]), slices_of(op, SCATTER)
    if operand is not None and indices is not None and stack is not None:
        check_axes("update_window_dims", slices.window, len(stack))
        sizes = tuple(stack[axis] for axis in slices.window)
        agreed_shape("updates and indices", [stack, slices.stack_shape(operand, indices, sizes)])
        check_fits(sizes, tuple(operand[axis] for axis in slices.spanned(len(operand))))
    return operand


def scatter_types(op: Op) -> list[Type]:
    return computed_types(op, _scattered_shape(op, [value.type.shape for value in op.operands]))


@array_op(
    *hlo("scatter"),
    infer=scatter_types,
    flops=lambda op: region_flops(op, op.operands[-1].type.size),
)
def scatter(call: Call, *operands: Array) -> list[Array]:
    """An update that falls outside the input is dropped, element by element."""
    shape = static(_scattered_shape(call.op, [x.shape for x in operands]))
    count, slices = len(operands) // 2, slices_of(call.op, SCATTER)
    inputs, indices, updates = operands[:count], operands[count], operands[count + 1 :]
    stack = updates[0].shape
    call.reserve(stack, np.dtype(np.int64))
    flat, inside = np.zeros(stack, np.int64), np.ones(stack, bool)
    places = slices.places(len(shape), slices.vectors(indices), stack)
    for place, dim in zip(places, shape, strict=True):
        inside &= (place >= 0) & (place < dim)
        flat *= dim
        flat += place
    return Computation(call).update(inputs, flat[inside], [u[inside] for u in updates])


def _selection(op: Op, x: Shape, index: Shape) -> tuple[int, int, Shape]:
    """The axis that is selected from, the number of batch axes, and the result's shape."""
    axis, batch = normalize_axis(int_attr(op, "dim"), len(x)), int_attr(op, "batch_dims")
    batch += len(index) if batch < 0 else 0
    if not 0 <= batch <= min(axis, len(index)):
        raise InvalidOpError(f"batch_dims {batch} is beyond dim {axis} or the index's rank")
    agreed_shape("the batch axes", [x[:batch], index[:batch]])
    return axis, batch, (*x[:axis], *index[batch:], *x[axis + 1 :])


def torch_index_select_type(op: Op) -> Type:
    x, index = (value.type for value in op.operands)
    if x.shape is None or index.shape is None:
        return tensor(None, x.element)
    return tensor(_selection(op, x.shape, index.shape)[2], x.element)


@array_op(*hlo("torch_index_select"), infer=torch_index_select_type, copies=True)
def torch_index_select(call: Call, x: Array, index: Array) -> Array:
    """XLA runs this as a gather, which moves an index that is out of range inside."""
    axis, batch, shape = _selection(call.op, x.shape, index.shape)
    call.reserve(static(shape), x.dtype)
    if 0 in shape:
        return np.empty(static(shape), x.dtype)
    if not x.shape[axis]:
        raise DomainError("an empty axis has no elements to select")
    rows = np.clip(as_indices(index), 0, x.shape[axis] - 1)
    rows = rows.reshape(*x.shape[:batch], *[1] * (axis - batch), -1, *[1] * (x.ndim - axis - 1))
    return np.take_along_axis(x, rows, axis).reshape(static(shape))
