"""Gradients of exponentials, logarithms, and circular and hyperbolic functions."""

from irstep.ir import Op, Value
from irstep.rewrites.gradients.building.elements import conj
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


@gradient("tf.Exp")
def exp(op: Op, dy: Value) -> Gradients:
    """dx = dy · y"""
    return [tf.Mul(dy, conj(op.result))]


@gradient("tf.Expm1")
def expm1(op: Op, dy: Value) -> Gradients:
    """dx = dy · eˣ"""
    return [dy * conj(tf.Exp(op.operands[0]))]


@gradient("tf.Log")
def log(op: Op, dy: Value) -> Gradients:
    """dx = dy / x"""
    return [dy * conj(tf.Reciprocal(op.operands[0]))]


@gradient("tf.Log1p")
def log1p(op: Op, dy: Value) -> Gradients:
    """dx = dy / (1 + x)"""
    return [dy * conj(tf.Reciprocal(1 + op.operands[0]))]


@gradient("tf.Xlogy")
def xlogy(op: Op, dy: Value) -> Gradients:
    """da = dy · log b, db = dy · a / b; 0 where a = 0"""
    a, b = map(conj, op.operands)
    return [dy * tf.Log(tf.SelectV2(tf.NotEqual(a, 0), b, 1)), dy * tf.Xdivy(a, b)]


@gradient("tf.Xlog1py")
def xlog1py(op: Op, dy: Value) -> Gradients:
    """da = dy · log(1 + b), db = dy · a / (1 + b); 0 where a = 0"""
    a, b = map(conj, op.operands)
    return [dy * tf.Log1p(tf.SelectV2(tf.NotEqual(a, 0), b, 0)), dy * tf.Xdivy(a, 1 + b)]


@gradient("tf.Sin")
def sin(op: Op, dy: Value) -> Gradients:
    """dx = dy · cos x"""
    return [dy * conj(tf.Cos(op.operands[0]))]


@gradient("tf.Cos")
def cos(op: Op, dy: Value) -> Gradients:
    """dx = −dy · sin x"""
    return [dy * conj(-tf.Sin(op.operands[0]))]


@gradient("tf.Tan")
def tan(op: Op, dy: Value) -> Gradients:
    """dx = dy / cos² x"""
    return [dy * conj(tf.Square(tf.Reciprocal(tf.Cos(op.operands[0]))))]


@gradient("tf.Asin")
def asin(op: Op, dy: Value) -> Gradients:
    """dx = dy / √(1 − x²)"""
    return [dy * conj(tf.Reciprocal(tf.Sqrt(1 - tf.Square(op.operands[0]))))]


@gradient("tf.Acos")
def acos(op: Op, dy: Value) -> Gradients:
    """dx = −dy / √(1 − x²)"""
    return [dy * conj(-tf.Reciprocal(tf.Sqrt(1 - tf.Square(op.operands[0]))))]


@gradient("tf.Atan")
def atan(op: Op, dy: Value) -> Gradients:
    """dx = dy / (1 + x²)"""
    return [dy * conj(tf.Reciprocal(1 + tf.Square(op.operands[0])))]


@gradient("tf.Atan2")
def atan2(op: Op, dy: Value) -> Gradients:
    """s = dy / (a² + b²): da = b · s, db = −a · s"""
    a, b = op.operands
    share = dy / (tf.Square(a) + tf.Square(b))
    return [b * share, -a * share]


@gradient("tf.Sinh")
def sinh(op: Op, dy: Value) -> Gradients:
    """dx = dy · cosh x"""
    return [dy * conj(tf.Cosh(op.operands[0]))]


@gradient("tf.Cosh")
def cosh(op: Op, dy: Value) -> Gradients:
    """dx = dy · sinh x"""
    return [dy * conj(tf.Sinh(op.operands[0]))]


@gradient("tf.Tanh")
def tanh(op: Op, dy: Value) -> Gradients:
    """dx = TanhGrad(y, dy) = dy · (1 − y²)"""
    return [tf.TanhGrad(conj(op.result), dy)]


@gradient("tf.TanhGrad")
def tanh_grad(op: Op, dz: Value) -> Gradients:
    """z = g · (1 − y²): dy = −2 · y · g · dz, dg = dz · (1 − y²)"""
    y, g = map(conj, op.operands)
    return [-2 * dz * g * y, tf.TanhGrad(y, dz)]


@gradient("tf.Asinh")
def asinh(op: Op, dy: Value) -> Gradients:
    """dx = dy / cosh y"""
    return [dy * conj(tf.Reciprocal(tf.Cosh(op.result)))]


@gradient("tf.Acosh")
def acosh(op: Op, dy: Value) -> Gradients:
    """dx = dy / sinh y"""
    return [dy * conj(tf.Reciprocal(tf.Sinh(op.result)))]


@gradient("tf.Atanh")
def atanh(op: Op, dy: Value) -> Gradients:
    """dx = dy / (1 − x²)"""
    return [dy * conj(tf.Reciprocal(1 - tf.Square(op.operands[0])))]
