"""Gradients of tensor lists. A list's gradient is a list, in which an unset item is zero."""

from irstep.ir import Op, Value
from irstep.ir.dialects.access import bool_attr
from irstep.rewrites.gradients.building.shaping import shape_of, zeros_like
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


def _row_shape(x: Value) -> Value:
    return tf.Slice(shape_of(x), [1], [-1])


def _as_long_as(dy: Value, tensors: Value) -> Value:
    return tf.TensorListResize(dy, tf.TensorListLength(tensors), type=tensors.type)


@gradient("tf.TensorListFromTensor", wrt=[0])
def from_tensor(op: Op, dy: Value) -> Gradients:
    """dx = TensorListStack(dy)"""
    x = op.operands[0]
    return [tf.TensorListStack(dy, _row_shape(x), type=x.type)]


@gradient("tf.TensorListStack", wrt=[0])
def stack(op: Op, dy: Value) -> Gradients:
    """dlist = TensorListFromTensor(dy)"""
    tensors, shape = op.operands
    return [tf.TensorListFromTensor(dy, shape, type=tensors.type)]


@gradient("tf.TensorListGetItem", wrt=[0])
def get_item(op: Op, dy: Value) -> Gradients:
    """dlist = zeros, with dy at the index"""
    tensors, index, _ = op.operands
    return [tf.TensorListSetItem(zeros_like(tensors), index, dy, type=tensors.type)]


@gradient("tf.TensorListSetItem", wrt=[0, 2])
def set_item(op: Op, dy: Value) -> Gradients:
    """dlist = dy, zeroed at the index, ditem = dy[index]"""
    tensors, index, item = op.operands
    rest = tf.TensorListSetItem(dy, index, tf.ZerosLike(item), type=tensors.type)
    if bool_attr(op, "resize_if_index_out_of_bounds", False):
        rest = _as_long_as(rest, tensors)
    return [rest, None, tf.TensorListGetItem(dy, index, shape_of(item), type=item.type)]


@gradient("tf.TensorListPushBack")
def push_back(op: Op, dy: Value) -> Gradients:
    """dlist, ditem = TensorListPopBack(dy)"""
    tensors, item = op.operands
    return tf.TensorListPopBack.op(dy, shape_of(item), types=[tensors.type, item.type]).results


@gradient("tf.TensorListPopBack", wrt=[0])
def pop_back(op: Op, dlist: Value, ditem: Value) -> Gradients:
    """dlist = TensorListPushBack(dy₀, dy₁)"""
    return [tf.TensorListPushBack(dlist, ditem, type=op.operands[0].type)]


@gradient("tf.TensorListResize", wrt=[0])
def resize(op: Op, dy: Value) -> Gradients:
    """dlist = dy, at the list's old length"""
    return [_as_long_as(dy, op.operands[0])]


@gradient("tf.TensorListGather", wrt=[0])
def gather(op: Op, dy: Value) -> Gradients:
    """dlist = TensorListFromTensor(UnsortedSegmentSum(dy, indices))"""
    tensors, indices, shape = op.operands
    rows = tf.UnsortedSegmentSum(dy, indices, tf.TensorListLength(tensors))
    return [tf.TensorListFromTensor(rows, shape, type=tensors.type)]
