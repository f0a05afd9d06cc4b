"""Shapes, zeros and un-broadcasting in the tf dialect: constants where shapes are static."""

from __future__ import annotations

from irstep.ir.analysis.state import is_resource
from irstep.ir.build import constant
from irstep.ir.core import Value
from irstep.ir.types import I32, HandleType, Type, tensor
from irstep.rewrites.gradients.placeholder import dx_type
from irstep.rewrites.rules.ops import tf


def value_type(value: Value) -> Type:
    """The type of a tensor, or of a variable's value."""
    return dx_type(value) or value.type


def shape_of(value: Value, element: Type = I32) -> Value:
    """The shape of a tensor, or of a variable's value."""
    type_ = value_type(value)
    if type_.static_shape is not None:
        return constant(list(type_.static_shape), element)
    op = tf.VariableShape if is_resource(value.type) else tf.Shape
    return op(value, type=tensor([type_.rank], element))


def zeros_like(value: Value) -> Value:
    """Zeros as the gradient of `value`."""
    type_ = value_type(value)
    if isinstance(type_.element, HandleType) and not is_resource(type_):
        shape = tf.TensorListElementShape(value, type=tensor(None, I32))
        return tf.TensorListReserve(shape, tf.TensorListLength(value), type=type_)
    if dx_type(value) is None:
        return tf.ZerosLike(value, type=type_)
    if is_resource(value.type):
        return tf.Fill(shape_of(value), constant(0, type_.element), type=type_)
    return tf.ZerosLike(value, type=type_)


def as_type(value: Value, type_: Type) -> Value:
    """`value` as `type_`, which differs at most in what it knows of the shape."""
    return value if value.type == type_ else tf.Cast(value, type=type_, Truncate=False)


def stretched_axes(operand: Value, result: Value) -> list[int]:
    """The axes of a ranked `result` along which a static `operand` may have been broadcast."""
    have, want = result.type.shape or (), operand.type.shape or ()
    padded = (1,) * (len(have) - len(want)) + want
    return [axis for axis, dim in enumerate(padded) if dim == 1 and have[axis] != 1]


def unbroadcast(dx: Value, operand: Value, result: Value) -> Value:
    """`dx`, which has the shape of `result`, summed over the axes that `operand` was
    broadcast along."""
    have, want = result.type.shape, operand.type.shape
    if have is not None and want is not None and None not in want:
        if axes := stretched_axes(operand, result):
            dx = tf.Sum(dx, constant(axes, I32), keep_dims=len(have) == len(want))
        if dx.type.shape == want or (not axes and len(have) == len(want)):
            return dx
        return tf.Reshape(dx, shape_of(operand), type=operand.type)
    # A dynamic dimension may be 1 at run time, so only the run can tell the axes.
    shape, axes_type = shape_of(operand), tensor([None], I32)
    found = tf.BroadcastGradientArgs.op(shape, shape_of(result), types=[axes_type, axes_type])
    summed = tf.Sum(dx, found.result, keep_dims=False, type=tensor(None, dx.type.element))
    return tf.Reshape(summed, shape, type=operand.type)


def may_be_broadcast(operand: Value, others: list[Value], core_rank: int = 0) -> bool:
    """Whether an op can have stretched `operand` to fit `others`, in any axis but the last
    `core_rank`."""
    shape = operand.type.shape
    for other in others:
        theirs = other.type.shape
        if other is operand or theirs == ():
            continue
        if shape is None or theirs is None or len(theirs) > len(shape):
            return True
        pairs = list(zip(shape[::-1], theirs[::-1], strict=False))[core_rank:]
        if any(a in (1, None) and b != 1 for a, b in pairs):
            return True
    return False
