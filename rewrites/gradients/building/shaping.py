"""Shapes, zeros and un-broadcasting for gradient rules: constants where shapes are static."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, islice

import numpy as np

from irstep.ir.analysis.state import is_resource
from irstep.ir.attributes import FloatAttr
from irstep.ir.build import build, constant
from irstep.ir.core import Value
from irstep.ir.dense import DenseAttr
from irstep.ir.elements import dtype_of
from irstep.ir.types import I32, HandleType, TensorType, Type, tensor
from irstep.rewrites.gradients.placeholder import dx_type
from irstep.rewrites.rules.ops import tf

_ADDITIONS = {
    "tf": "tf.AddN",
    "tfl": "tfl.add",
    "stablehlo": "stablehlo.add",
    "mhlo": "mhlo.add",
}
_NEAR = 64
"""The most ops of a block that are read to tell its dialect."""
_WIDEST_SUM, _WIDEST_RETURN = 32, 256
"""A step costs as much as the ops that it touches have operands, so one op that takes every dx
would make time quadratic. A longer sum is cut up, and more results each pass an Identity."""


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


def _dialect_near(value: Value) -> str:
    if not isinstance(value.type, TensorType):
        return "arith"
    near = chain([value.op], value.users, islice(value.block or (), _NEAR))
    return next((op.dialect for op in near if op and op.dialect in _ADDITIONS), "tf")


def zeros_like(value: Value) -> Value:
    """Zeros as the gradient of `value`, in the dialect around it."""
    type_ = value_type(value)
    if isinstance(type_.element, HandleType) and not is_resource(type_):
        shape = tf.TensorListElementShape(value, type=tensor(None, I32))
        return tf.TensorListReserve(shape, tf.TensorListLength(value), type=type_)
    if dx_type(value) is None:
        return tf.ZerosLike(value, type=type_)
    if is_resource(value.type):
        return tf.Fill(shape_of(value), constant(0, type_.element), type=type_)
    dialect = _dialect_near(value)
    if dialect == "arith":
        return build("arith.constant", (), {"value": FloatAttr(0.0, type_)}, [type_]).result
    if dialect == "tf" or type_.static_shape is None:
        return tf.ZerosLike(value, type=type_)
    zeros = np.broadcast_to(np.zeros((), dtype_of(type_)), type_.static_shape)
    return constant(DenseAttr(type_, zeros), dialect=dialect)


def added(terms: Sequence[Value], value: Value) -> Value:
    """The sum of two or more gradients of `value`, in the dialect around it."""
    types, name = [value_type(value)], _ADDITIONS.get(_dialect_near(value), "arith.addf")
    if dx_type(value) is None:
        # Such terms come only from placeholders that stay, and no dialect can add them.
        name = "grad.sum"
    width = _WIDEST_SUM if name in ("tf.AddN", "grad.sum") else 2
    total = terms[0]
    for start in range(1, len(terms), width - 1):
        total = build(name, [total, *terms[start : start + width - 1]], types=types).result
    return total


def handed_over(dxs: Sequence[Value], values: Sequence[Value]) -> list[Value]:
    """The gradients of `values`, as a function returns them."""
    results = [as_type(dx, value_type(value)) for dx, value in zip(dxs, values, strict=True)]
    if len(results) <= _WIDEST_RETURN:
        return results
    return [
        tf.Identity(dx) if _dialect_near(value) == "tf" else dx
        for dx, value in zip(results, values, strict=True)
    ]


def as_type(value: Value, type_: Type) -> Value:
    """`value` as `type_`, which differs at most in what it knows of the shape."""
    return value if value.type == type_ else tf.Cast(value, type=type_, Truncate=False)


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
