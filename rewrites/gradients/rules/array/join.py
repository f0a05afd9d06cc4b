"""Gradients of ops that join tensors or cut one into parts."""

from collections.abc import Sequence

from irstep.ir import I32, Op, Value, constant, tensor
from irstep.ir.dialects.array.known import known_int
from irstep.rewrites.gradients.building.shaping import shape_of
from irstep.rewrites.gradients.building.sibling import sibling, sibling_op
from irstep.rewrites.gradients.building.sizes import as_element
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


@gradient("tf.Pack")
def pack(op: Op, dy: Value) -> Gradients:
    """dx₀, dx₁, … = Unpack(dy, axis)"""
    return sibling_op(op, "tf.Unpack", [dy], [x.type for x in op.operands]).results


@gradient("tf.Unpack")
def unpack(op: Op, *dys: Value) -> Gradients:
    """dx = Pack(dy₀, dy₁, …, axis)"""
    return [sibling(op, "tf.Pack", *dys, like=op.operands[0])]


def _joined(dys: Sequence[Value], axis: Value, x: Value) -> Value:
    return tf.ConcatV2(*dys, axis, type=x.type) if len(dys) > 1 else dys[0]


@gradient("tf.Split", wrt=[1])
def split(op: Op, *dys: Value) -> Gradients:
    """dx = ConcatV2(dy₀, dy₁, …, axis)"""
    axis, x = op.operands
    return [None, _joined(dys, axis, x)]


@gradient("tf.SplitV", wrt=[0])
def split_v(op: Op, *dys: Value) -> Gradients:
    """dx = ConcatV2(dy₀, dy₁, …, axis)"""
    x, _, axis = op.operands
    return [_joined(dys, axis, x)]


def _static_offsets(parts: Sequence[Value], axis: int | None) -> list[Value] | None:
    offsets, start = [], 0
    for part in parts:
        dims = part.type.shape
        length = None if axis is None or dims is None else dims[axis]
        if axis is None or dims is None or length is None:
            return None
        offsets.append(
            constant([start if i == axis % len(dims) else 0 for i in range(len(dims))], I32)
        )
        start += length
    return offsets


def _cut(dy: Value, parts: Sequence[Value], axis: Value) -> list[Value]:
    shapes = [shape_of(part) for part in parts]
    offsets: Sequence[Value] | None = _static_offsets(parts, known_int(axis))
    if offsets is None:
        offsets = tf.ConcatOffset.op(as_element(axis, I32), *shapes).results
    return [
        tf.Slice(dy, offset, shape, type=part.type)
        for part, offset, shape in zip(parts, offsets, shapes, strict=True)
    ]


@gradient("tf.ConcatV2")
def concat_v2(op: Op, dy: Value) -> Gradients:
    """dxᵢ = Slice(dy, offsetᵢ, shape(xᵢ))"""
    return _cut(dy, op.operands[:-1], op.operands[-1])


@gradient("tf.Concat")
def concat(op: Op, dy: Value) -> Gradients:
    """dxᵢ = Slice(dy, offsetᵢ, shape(xᵢ))"""
    return [None, *_cut(dy, op.operands[1:], op.operands[0])]


@gradient("tf.DynamicPartition", wrt=[0])
def dynamic_partition(op: Op, *dys: Value) -> Gradients:
    """dx = the rows of each dyᵢ, stitched back to where they came from"""
    x, partitions = op.operands
    places = tf.Reshape(tf.Range(0, tf.Size(partitions), 1), shape_of(partitions))
    sources = tf.DynamicPartition.op(places, partitions, types=[tensor([None], I32)] * len(dys))
    return [tf.Reshape(tf.DynamicStitch(*sources.results, *dys), shape_of(x), type=x.type)]


@gradient("tf.DynamicStitch", "tf.ParallelDynamicStitch")
def dynamic_stitch(op: Op, dy: Value) -> Gradients:
    """dxᵢ = GatherV2(dy, indicesᵢ), and 0 for a row that a later one overwrote"""
    half = len(op.operands) // 2
    indices, parts = op.operands[:half], op.operands[half:]
    # Stitching each row's own number shows which row won each place.
    numbers, start = [], constant(0)
    for index in indices:
        end = tf.AddV2(start, tf.Size(index))
        numbers.append(tf.Reshape(tf.Range(start, end, 1), shape_of(index), type=index.type))
        start = end
    winners = tf.DynamicStitch(*indices, *numbers)
    dxs = []
    for index, number, part in zip(indices, numbers, parts, strict=True):
        rows = tf.GatherV2(dy, tf.Reshape(index, [-1]), 0)
        won = tf.Reshape(tf.Equal(tf.GatherV2(winners, index, 0), number), [-1])
        kept = tf.Select(won, rows, tf.ZerosLike(rows), type=rows.type)
        dxs.append(tf.Reshape(kept, shape_of(part), type=part.type))
    return [*[None] * half, *dxs]
