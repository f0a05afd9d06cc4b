"""Gradients of reading a tensor or a variable by index: dy is added back where it was read.

With `batch_dims`, x is [batch…, outer…, n, inner…], the indices are [batch…, picks…] and dy is
[batch…, outer…, picks…, inner…].
"""

from collections.abc import Sequence

import numpy as np

from irstep.ir import I32, Op, Value, constant, tensor
from irstep.ir.dialects.access import int_attr
from irstep.ir.dialects.array.known import known_int
from irstep.rewrites.gradients.building.shaping import shape_of, value_type
from irstep.rewrites.gradients.building.sibling import sibling_op
from irstep.rewrites.gradients.building.sizes import (
    Size,
    as_element,
    as_index,
    product,
    rank_of,
    scalar,
    sizes_of,
    vector,
)
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf

_LONGEST_CONSTANT = 256


def _transposed(value: Value, *groups: range) -> Value:
    order = [axis for group in groups for axis in group]
    return value if order == sorted(order) else tf.Transpose(value, order)


def _offsets(indices: Value, batch: Sequence[Size], length: Size, picks: int) -> Value:
    """b · length for each batch b, shaped to broadcast against the indices."""
    element, count = indices.type.element, product(batch)
    shape = [*batch, *[1] * picks]
    if isinstance(count, int) and isinstance(length, int) and 0 < count <= _LONGEST_CONSTANT:
        dims = [size for size in shape if isinstance(size, int)]
        return constant(np.arange(count).reshape(dims) * length, element)
    numbers = tf.Range(*(scalar(bound, element) for bound in (0, count, 1)))
    return tf.Reshape(tf.Mul(numbers, scalar(length, element)), vector(shape, element))


def _added_back(dy: Value, indices: Value, sizes: Sequence[Size], axis: int, batch: int) -> Value:
    """The gradient of an x of `sizes`, where the ranks and the axis are known."""
    assert indices.type.rank is not None
    element, picks, rank = indices.type.element, indices.type.rank - batch, len(sizes)
    after = axis + picks
    rows = _transposed(
        dy, range(batch), range(axis, after), range(batch, axis), range(after, rank - 1 + picks)
    )
    if batch:
        # Each batch gets segments of its own, so that one sum serves them all.
        offsets = _offsets(indices, sizes[:batch], sizes[axis], picks)
        indices = tf.AddV2(indices, offsets, type=indices.type)
    leading, trailing = [*sizes[:batch], sizes[axis]], [*sizes[batch:axis], *sizes[axis + 1 :]]
    count = product(leading)
    dims = [size if isinstance(size, int) else None for size in (count, *trailing)]
    sums = tf.UnsortedSegmentSum(
        rows, indices, scalar(count, element), type=tensor(dims, dy.type.element)
    )
    if batch:
        sums = tf.Reshape(sums, vector([*leading, *trailing], element))
    outer = range(batch + 1, axis + 1)
    return _transposed(sums, range(batch), outer, range(batch, batch + 1), range(axis + 1, rank))


def _added_back_flat(dy: Value, x: Value, indices: Value, axis: Value, batch: Value) -> Value:
    """The same where only the run knows a rank or the axis: each group of axes becomes one."""
    element = indices.type.element

    def span(value: Value, start: Value | int, end: Value) -> Value:
        dims = tf.GatherV2(shape_of(value, element), tf.Range(start, end, 1), 0)
        return tf.Prod(dims, 0, keep_dims=False, type=tensor((), element))

    rank = rank_of(x)
    axis = tf.FloorMod(axis, rank)
    bounds = [constant(0), batch, axis, tf.AddV2(axis, 1), rank]
    batches, outer, length, inner = map(span, [x] * 4, bounds, bounds[1:])
    picks = span(indices, batch, rank_of(indices))
    dx = _added_back(
        tf.Reshape(dy, vector([batches, outer, picks, inner])),
        tf.Reshape(indices, vector([batches, picks])),
        [batches, outer, length, inner],
        axis=2,
        batch=1,
    )
    return tf.Reshape(dx, shape_of(x), type=value_type(x))


def _gather_gradient(op: Op, dy: Value, axis: Value | None) -> Gradients:
    """With no `axis`, it is the first after the batch."""
    x, indices = op.operands[0], as_index(op.operands[1])
    rank, index_rank, batch = value_type(x).rank, indices.type.rank, int_attr(op, "batch_dims", 0)
    if rank is not None and index_rank is not None:
        count = batch + index_rank if batch < 0 else batch
        along = count if axis is None else known_int(axis)
        if along is not None:
            sizes = sizes_of(x, indices.type.element)
            return [_added_back(dy, indices, sizes, along % rank, count)]
    counted = tf.AddV2(rank_of(indices), batch) if batch < 0 else constant(batch)
    found = counted if axis is None else tf.Reshape(as_element(axis, I32), constant([], I32))
    return [_added_back_flat(dy, x, indices, found, counted)]


@gradient("tf.GatherV2", wrt=[0])
def gather_v2(op: Op, dy: Value) -> Gradients:
    """dx = UnsortedSegmentSum(dy, indices + batch offsets), with the axis moved forward and back"""
    return _gather_gradient(op, dy, op.operands[2])


@gradient("tf.Gather", "tf.ResourceGather", wrt=[0])
def gather(op: Op, dy: Value) -> Gradients:
    """dx = UnsortedSegmentSum(dy, indices + batch offsets)"""
    return _gather_gradient(op, dy, None)


@gradient("tf.GatherNd", "tf.ResourceGatherNd", wrt=[0])
def gather_nd(op: Op, dy: Value) -> Gradients:
    """dx = ScatterNd(indices, dy, shape(x))"""
    x, indices = op.operands[0], as_index(op.operands[1])
    if indices.type.rank not in (None, 1):
        rows = [indices, dy]
    else:
        # ScatterNd would read a vector of coordinates as so many indices.
        rows = [tf.ExpandDims(indices, 0), tf.ExpandDims(dy, 0)]
    shape = shape_of(x, indices.type.element)
    return sibling_op(op, "tf.ScatterNd", [*rows, shape], [value_type(x)]).results


@gradient("tf.ReadVariableOp")
def read_variable(op: Op, dy: Value) -> Gradients:
    """dx = dy: a variable's gradient is that of its value"""
    return [dy]
