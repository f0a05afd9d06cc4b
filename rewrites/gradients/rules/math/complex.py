"""Gradients of casts, and of the ops between real and complex numbers."""

from irstep.ir import Op, Value
from irstep.ir.analysis.state import is_resource
from irstep.rewrites.gradients.building.dialects import TF
from irstep.rewrites.gradients.building.terms import Applied, Term, Terms, elementwise, fn
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


@elementwise("Cast")
def cast_back(op: Applied, dy: Term) -> Terms:
    """dx = dy, cast to the type of x"""
    (x,) = op.operands
    # The cast of a variable's handle leaves its value as it is.
    if is_resource(x.value.type):
        return [dy]
    if dy.is_complex and not x.is_complex and dy.dialect is not TF:
        dy = fn.Real(dy)
    return [Term(dy.dialect.cast(dy.value, x.value.type), dy.dialect)]


@elementwise("Complex")
def from_parts(op: Applied, dy: Term) -> Terms:
    """da = Re dy, db = Im dy"""
    return [fn.Real(dy), fn.Imag(dy)]


@elementwise("Real")
def real(op: Applied, dy: Term) -> Terms:
    """dx = dy + 0i"""
    return [fn.Complex(dy, 0) if op.operands[0].is_complex else dy]


@elementwise("Imag")
def imag(op: Applied, dy: Term) -> Terms:
    """dx = 0 + dy · i"""
    return [fn.Complex(0, dy) if op.operands[0].is_complex else None]


@elementwise("Conj")
def conjugate(op: Applied, dy: Term) -> Terms:
    """dx = conj(dy)"""
    return [dy.conj()]


@gradient("tf.Angle")
def angle(op: Op, dy: Value) -> Gradients:
    """dx = −dy / (Im x + Re x · i)"""
    (x,) = op.operands
    return [-(tf.Complex(dy, 0) * tf.Reciprocal(tf.Complex(tf.Imag(x), tf.Real(x))))]


@gradient("tf.ComplexAbs")
def magnitude(op: Op, dy: Value) -> Gradients:
    """dx = dy · x / |x|; 0 where x = 0"""
    return [tf.DivNoNan(tf.Complex(dy, 0) * op.operands[0], tf.Complex(op.result, 0))]
