"""Gradients of ops that change a tensor's shape or the order of its elements."""

from irstep.ir import Op, Value, constant
from irstep.ir.dialects.array.known import exact_ints
from irstep.rewrites.gradients.building.shaping import shape_of
from irstep.rewrites.gradients.building.sibling import sibling
from irstep.rewrites.gradients.building.sizes import as_element
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf

_INVERSES = {
    name: inverse
    for pair in (
        ("tf.SpaceToBatch", "tf.BatchToSpace"),
        ("tf.SpaceToBatchND", "tf.BatchToSpaceND"),
        ("tf.SpaceToDepth", "tf.DepthToSpace"),
    )
    for name, inverse in (pair, pair[::-1])
}


@gradient("tf.Reshape", "tf.ExpandDims", "tf.Squeeze", wrt=[0])
def reshape(op: Op, dy: Value) -> Gradients:
    """dx = Reshape(dy, shape(x))"""
    x = op.operands[0]
    return [tf.Reshape(dy, shape_of(x), type=x.type)]


@gradient("tf.Transpose", "tf.ConjugateTranspose", wrt=[0])
def transpose(op: Op, dy: Value) -> Gradients:
    """dx = dy, transposed by the inverse permutation"""
    x, order = op.operands
    axes = exact_ints(order)
    if axes is None:
        count = as_element(tf.Size(order), order.type.element)
        inverse = tf.InvertPermutation(tf.FloorMod(order, count))
    else:
        places = [axis % len(axes) for axis in axes]
        inverse = constant([places.index(axis) for axis in range(len(axes))])
    return [sibling(op, op.name, dy, inverse, like=x)]


@gradient("tf.ReverseV2", "tf.Reverse", "tf.ReverseSequence", wrt=[0])
def reverse(op: Op, dy: Value) -> Gradients:
    """dx = dy, reversed in the same way"""
    return [sibling(op, op.name, dy, op.operands[1])]


@gradient("tf.Roll", wrt=[0])
def roll(op: Op, dy: Value) -> Gradients:
    """dx = Roll(dy, −shift, axis)"""
    _, shift, axis = op.operands
    return [tf.Roll(dy, tf.Neg(shift), axis)]


@gradient(*_INVERSES, wrt=[0])
def move_blocks(op: Op, dy: Value) -> Gradients:
    """dx = dy, with its blocks moved back; what was padded is cropped, and the other way round"""
    x, *layout = op.operands
    return [sibling(op, _INVERSES[op.name], dy, *layout, like=x)]
