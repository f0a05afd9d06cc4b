"""Gradients of elementwise arithmetic."""

from ....ir import Op, Value
from ...ops import tf
from ..gradient import Gradients, gradient


@gradient("tf.AddV2", "tf.Add")
def add(op: Op, dy: Value) -> Gradients:
    """da = dy, db = dy"""
    return [dy, dy]


@gradient("tf.Mul")
def mul(op: Op, dy: Value) -> Gradients:
    """da = dy · b, db = dy · a"""
    a, b = op.operands
    return [tf.Mul(dy, b), tf.Mul(dy, a)]


@gradient("tf.Exp")
def exp(op: Op, dy: Value) -> Gradients:
    """dx = dy · y"""
    return [tf.Mul(dy, op.result)]


@gradient("tf.Rsqrt")
def rsqrt(op: Op, dy: Value) -> Gradients:
    """dx = RsqrtGrad(y, dy) = −½ · y³ · dy"""
    return [tf.RsqrtGrad(op.result, dy)]
