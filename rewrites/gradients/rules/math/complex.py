"""Gradients of casts, and of the ops between real and complex numbers."""

from irstep.ir import Op, Value
from irstep.ir.analysis.state import is_resource
from irstep.rewrites.gradients.building.elements import cast
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


@gradient("tf.Cast")
def cast_back(op: Op, dy: Value) -> Gradients:
    """dx = dy, cast to the type of x"""
    (x,) = op.operands
    # The cast of a variable's handle leaves its value as it is.
    return [dy if is_resource(x.type) else cast(dy, x.type)]


@gradient("tf.Complex")
def from_parts(op: Op, dy: Value) -> Gradients:
    """da = Re dy, db = Im dy"""
    return [tf.Real(dy), tf.Imag(dy)]


@gradient("tf.Real")
def real(op: Op, dy: Value) -> Gradients:
    """dx = dy + 0i"""
    return [tf.Complex(dy, 0)]


@gradient("tf.Imag")
def imag(op: Op, dy: Value) -> Gradients:
    """dx = 0 + dy · i"""
    return [tf.Complex(0, dy)]


@gradient("tf.Conj")
def conjugate(op: Op, dy: Value) -> Gradients:
    """dx = conj(dy)"""
    return [tf.Conj(dy)]


@gradient("tf.Angle")
def angle(op: Op, dy: Value) -> Gradients:
    """dx = −dy / (Im x + Re x · i)"""
    (x,) = op.operands
    return [-(tf.Complex(dy, 0) * tf.Reciprocal(tf.Complex(tf.Imag(x), tf.Real(x))))]


@gradient("tf.ComplexAbs")
def magnitude(op: Op, dy: Value) -> Gradients:
    """dx = dy · x / |x|; 0 where x = 0"""
    return [tf.DivNoNan(tf.Complex(dy, 0) * op.operands[0], tf.Complex(op.result, 0))]
