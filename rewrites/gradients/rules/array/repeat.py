"""Gradients of ops that copy an element to many places: each sums dy over its copies."""

from irstep.ir import I32, Op, Value, constant
from irstep.ir.dialects.array.known import exact_ints
from irstep.rewrites.gradients.building.shaping import shape_of, unbroadcast
from irstep.rewrites.gradients.building.sibling import sibling
from irstep.rewrites.gradients.building.sizes import as_element, sum_all
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


@gradient("tf.Fill", wrt=[1])
def fill(op: Op, dy: Value) -> Gradients:
    """dvalue = Σ dy"""
    return [None, sum_all(dy, op.operands[1])]


@gradient("tf.BroadcastTo", wrt=[0])
def broadcast_to(op: Op, dy: Value) -> Gradients:
    """dx = Σ dy over the broadcast axes"""
    return [unbroadcast(dy, op.operands[0], op.result)]


@gradient("tf.Tile", wrt=[0])
def tile(op: Op, dy: Value) -> Gradients:
    """dx = Σ Reshape(dy, [m₀, n₀, m₁, n₁, …]) over the axes of the multiples m"""
    x, multiples = op.operands
    counts, dims = exact_ints(multiples), x.type.static_shape
    if counts is not None and dims is not None:
        shape = constant([size for pair in zip(counts, dims, strict=True) for size in pair], I32)
    else:
        shape = tf.Reshape(tf.Pack(as_element(multiples, I32), shape_of(x), axis=1), [-1])
    length = shape.type.size
    axes = tf.Range(0, tf.Size(shape), 2) if length is None else constant([*range(0, length, 2)])
    return [tf.Sum(tf.Reshape(dy, shape), axes, keep_dims=False, type=x.type)]


@gradient("tf.OneHot", wrt=[2, 3])
def one_hot(op: Op, dy: Value) -> Gradients:
    """don = Σ dy where hot, doff = Σ dy elsewhere"""
    indices, depth = op.operands[:2]
    one, zero = (constant(number, dy.type.element) for number in (1, 0))
    masks = [sibling(op, op.name, indices, depth, *pair) for pair in ((one, zero), (zero, one))]
    return [None, None, *map(sum_all, (tf.Mul(dy, mask) for mask in masks), op.operands[2:])]
