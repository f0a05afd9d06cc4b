"""Shapes, zeros and un-broadcasting for gradient rules: constants where shapes are static."""

from __future__ import annotations

import numpy as np

from ...ir.build import constant
from ...ir.core import Value
from ...ir.dense import DenseAttr
from ...ir.elements import dtype_of
from ...ir.types import I32, tensor
from ..ops import tf
from .placeholder import gradient_type, is_resource


def shape_of(value: Value) -> Value:
    """The shape of a tensor, or of a variable's value, as i32."""
    type_ = (gradient_type(value.type) if is_resource(value.type) else None) or value.type
    if type_.static_shape is not None:
        return constant(list(type_.static_shape), I32)
    op = tf.VariableShape if is_resource(value.type) else tf.Shape
    return op(value, type=tensor([type_.rank], I32))


def zeros_like(value: Value) -> Value:
    """Zeros as the gradient of `value`."""
    type_ = gradient_type(value.type) or value.type
    if is_resource(value.type):
        return tf.ZerosLike(tf.ReadVariableOp(value, type=type_), type=type_)
    if value.op is not None and value.op.dialect != "tf" and type_.static_shape is not None:
        zeros = np.broadcast_to(np.zeros((), dtype_of(type_)), type_.static_shape)
        return constant(DenseAttr(type_, zeros), dialect=value.op.dialect)
    return tf.ZerosLike(value, type=type_)


def unbroadcast(dx: Value, operand: Value, result: Value) -> Value:
    """`dx`, which has the shape of `result`, summed over the axes that `operand` was
    broadcast along."""
    have, want = result.type.shape, operand.type.shape
    if have is not None and want is not None and None not in want:
        padded = (1,) * (len(have) - len(want)) + want
        axes = [axis for axis, dim in enumerate(padded) if dim == 1 and have[axis] != 1]
        if axes:
            dx = tf.Sum(dx, constant(axes, I32), keep_dims=len(have) == len(want))
        if dx.type.shape == want or (not axes and len(have) == len(want)):
            return dx
        return tf.Reshape(dx, shape_of(operand), type=operand.type)
    # A dynamic dimension may be 1 at run time, so only the run can tell the axes.
    shape, axes_type = shape_of(operand), tensor([None], I32)
    found = tf.BroadcastGradientArgs.op(shape, shape_of(result), types=[axes_type, axes_type])
    summed = tf.Sum(dx, found.result, keep_dims=False, type=tensor(None, dx.type.element))
    return tf.Reshape(summed, shape, type=operand.type)


def may_be_broadcast(operand: Value, others: list[Value]) -> bool:
    """Whether an elementwise op can have stretched `operand` to fit `others`."""
    shape = operand.type.shape
    for other in others:
        theirs = other.type.shape
        if other is operand or theirs == ():
            continue
        if shape is None or theirs is None or len(theirs) > len(shape):
            return True
        if any(a in (1, None) and b != 1 for a, b in zip(shape[::-1], theirs[::-1], strict=False)):
            return True
    return False
