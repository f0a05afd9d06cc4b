"""Gradients of slicing and padding, each of which is the other's."""

import numpy as np

from irstep.ir import Op, Value, constant, tensor
from irstep.ir.dialects.array.known import exact_ints
from irstep.rewrites.gradients.building.shaping import shape_of, unbroadcast
from irstep.rewrites.gradients.building.sibling import filler_gradient, sibling
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


@gradient("tf.Slice", wrt=[0])
def slice_box(op: Op, dy: Value) -> Gradients:
    """dx = Pad(dy, [begin, shape(x) − shape(y) − begin])"""
    x, begin, _ = op.operands
    index = begin.type.element
    before, outer, inner = exact_ints(begin), x.type.static_shape, op.result.type.static_shape
    if before is not None and outer is not None and inner is not None:
        paddings = constant(np.stack([before, np.subtract(outer, inner) - before], 1), index)
    else:
        after = tf.Sub(tf.Sub(shape_of(x, index), shape_of(op.result, index)), begin)
        paddings = tf.Pack(begin, after, axis=1)
    return [tf.Pad(dy, paddings, type=x.type)]


@gradient("tf.StridedSlice", wrt=[0])
def strided_slice(op: Op, dy: Value) -> Gradients:
    """dx = StridedSliceGrad(dy): dy within the slice, 0 elsewhere"""
    x, *bounds = op.operands
    shape = shape_of(x, bounds[0].type.element)
    return [sibling(op, "tf.StridedSliceGrad", shape, *bounds, dy, like=x)]


@gradient("tf.StridedSliceGrad", wrt=[4])
def strided_slice_grad(op: Op, dy: Value) -> Gradients:
    """dx = StridedSlice(dy)"""
    _, *bounds, x = op.operands
    return [None, None, None, None, sibling(op, "tf.StridedSlice", dy, *bounds, like=x)]


@gradient("tf.TensorStridedSliceUpdate", wrt=[0, 4])
def strided_update(op: Op, dy: Value) -> Gradients:
    """dx = dy with the slice zeroed, dvalue = StridedSlice(dy)"""
    x, *bounds, value = op.operands
    inside = sibling(op, "tf.StridedSlice", dy, *bounds)
    dx = sibling(op, op.name, dy, *bounds, tf.ZerosLike(inside), like=x)
    return [dx, None, None, None, unbroadcast(inside, value, inside)]


@gradient("tf.XlaDynamicSlice", wrt=[0])
def dynamic_slice(op: Op, dy: Value) -> Gradients:
    """dx = dy within the slice, 0 elsewhere"""
    x, starts, _ = op.operands
    return [tf.XlaDynamicUpdateSlice(tf.ZerosLike(x), dy, starts)]


@gradient("tf.XlaDynamicUpdateSlice", wrt=[0, 1])
def dynamic_update_slice(op: Op, dy: Value) -> Gradients:
    """dx = dy with the slice zeroed, dupdate = the slice of dy"""
    _, update, starts = op.operands
    size = shape_of(update, starts.type.element)
    return [
        tf.XlaDynamicUpdateSlice(dy, tf.ZerosLike(update), starts),
        tf.XlaDynamicSlice(dy, starts, size, type=update.type),
    ]


@gradient("tf.Pad", wrt=[0])
def pad(op: Op, dy: Value) -> Gradients:
    """dx = Slice(dy, paddings[:, 0], shape(x))"""
    x, paddings = op.operands[:2]
    index, amounts = paddings.type.element, exact_ints(paddings)
    if amounts is None:
        begin = tf.Unpack.op(paddings, types=[tensor([x.type.rank], index)] * 2, axis=1).result
    else:
        begin = constant(amounts[::2], index)
    return [tf.Slice(dy, begin, shape_of(x, index), type=x.type)]


@gradient("tf.PadV2", wrt=[0, 2])
def pad_v2(op: Op, dy: Value) -> Gradients:
    """dx = Slice(dy, paddings[:, 0], shape(x)), dvalue = Σ dy over the padding"""
    return [*pad.derivative(op, dy), None, filler_gradient(op, dy)]


@gradient("tf.MirrorPad", wrt=[0])
def mirror_pad(op: Op, dy: Value) -> Gradients:
    """dx = MirrorPadGrad(dy): the padding is folded back and added"""
    x, paddings = op.operands
    return [sibling(op, "tf.MirrorPadGrad", dy, paddings, like=x)]


@gradient("tf.MirrorPadGrad", wrt=[0])
def mirror_pad_grad(op: Op, dy: Value) -> Gradients:
    """dx = MirrorPad(dy)"""
    x, paddings = op.operands
    return [sibling(op, "tf.MirrorPad", dy, paddings, like=x)]
