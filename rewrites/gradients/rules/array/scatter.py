"""Gradients of writing slices into a tensor by index: each update reads dy where it went."""

from irstep.ir import Op, Value
from irstep.rewrites.gradients.building.sibling import sibling
from irstep.rewrites.gradients.building.sizes import as_element
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


def _coordinates(op: Op, indices: Value, updates: Value) -> Value:
    """The indices as GatherNd reads them: a scatter also takes a plain vector of rows."""
    rank = op.result.type.rank
    listed = indices.type.rank == 1 and rank is not None and updates.type.rank == rank
    return tf.ExpandDims(indices, 1) if listed else indices


def _at_updates(op: Op, whole: Value) -> Value:
    indices, updates = op.operands[:2] if op.name == "tf.ScatterNd" else op.operands[1:]
    return sibling(op, "tf.GatherNd", whole, _coordinates(op, indices, updates), like=updates)


@gradient("tf.ScatterNd", wrt=[1])
def scatter_nd(op: Op, dy: Value) -> Gradients:
    """dupdates = GatherNd(dy, indices)"""
    return [None, _at_updates(op, dy)]


@gradient("tf.TensorScatterAdd", "tf.ScatterNdNonAliasingAdd", wrt=[0, 2])
def scatter_add(op: Op, dy: Value) -> Gradients:
    """dx = dy, dupdates = GatherNd(dy, indices)"""
    return [dy, None, _at_updates(op, dy)]


@gradient("tf.TensorScatterSub", wrt=[0, 2])
def scatter_sub(op: Op, dy: Value) -> Gradients:
    """dx = dy, dupdates = −GatherNd(dy, indices)"""
    return [dy, None, tf.Neg(_at_updates(op, dy))]


@gradient("tf.TensorScatterUpdate", wrt=[0, 2])
def scatter_update(op: Op, dy: Value) -> Gradients:
    """dx = dy, zeroed at the indices, dupdates = GatherNd(dy, indices); no index may repeat"""
    _, indices, updates = op.operands
    return [sibling(op, op.name, dy, indices, tf.ZerosLike(updates)), None, _at_updates(op, dy)]


@gradient("tf.TensorScatterMax", "tf.TensorScatterMin", wrt=[0, 2])
def scatter_extreme(op: Op, dy: Value) -> Gradients:
    """dy is shared equally by the element and the updates that equal y"""
    x, indices, updates = op.operands
    kept = as_element(tf.Equal(x, op.result), dy.type.element)
    won = as_element(tf.Equal(updates, _at_updates(op, op.result)), dy.type.element)
    share = tf.RealDiv(dy, sibling(op, "tf.TensorScatterAdd", kept, indices, won))
    return [tf.Mul(share, kept), None, tf.Mul(_at_updates(op, share), won)]
