"""Gradients of the error and gamma functions."""

import math

from irstep.ir import Op, Value
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf

_ERF_SLOPE = 2 / math.sqrt(math.pi)


@gradient("tf.Erf")
def erf(op: Op, dy: Value) -> Gradients:
    """dx = dy · 2/√π · exp(−x²)"""
    return [dy * _ERF_SLOPE * tf.Exp(-tf.Square(op.operands[0]))]


@gradient("tf.Erfc")
def erfc(op: Op, dy: Value) -> Gradients:
    """dx = −dy · 2/√π · exp(−x²)"""
    return [dy * -_ERF_SLOPE * tf.Exp(-tf.Square(op.operands[0]))]


@gradient("tf.Erfinv")
def erfinv(op: Op, dy: Value) -> Gradients:
    """dx = dy · √π/2 · exp(y²)"""
    return [dy * (1 / _ERF_SLOPE) * tf.Exp(tf.Square(op.result))]


@gradient("tf.Ndtri")
def ndtri(op: Op, dy: Value) -> Gradients:
    """dx = dy · √(2π) · exp(y² / 2)"""
    return [dy * math.sqrt(2 * math.pi) * tf.Exp(tf.Square(op.result) / 2)]


@gradient("tf.Lgamma")
def lgamma(op: Op, dy: Value) -> Gradients:
    """dx = dy · digamma(x)"""
    return [dy * tf.Digamma(op.operands[0])]


@gradient("tf.Digamma")
def digamma(op: Op, dy: Value) -> Gradients:
    """dx = dy · polygamma(1, x)"""
    return [dy * tf.Polygamma(1, op.operands[0])]


@gradient("tf.Polygamma", wrt=(1,))
def polygamma(op: Op, dy: Value) -> Gradients:
    """dx = dy · polygamma(n + 1, x); the order n is a whole number"""
    n, x = op.operands
    return [None, dy * tf.Polygamma(n + 1, x)]
