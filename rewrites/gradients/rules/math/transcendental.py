"""Gradients of exponentials, logarithms, and circular and hyperbolic functions."""

import math

from irstep.ir import Op, Value
from irstep.rewrites.gradients.building.elements import conj
from irstep.rewrites.gradients.building.terms import Applied, Term, Terms, elementwise, fn
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


@elementwise("Exp")
def exp(op: Applied, dy: Term) -> Terms:
    """dx = dy · y"""
    return [fn.Mul(dy, op.result.conj())]


@elementwise("Expm1")
def expm1(op: Applied, dy: Term) -> Terms:
    """dx = dy · eˣ"""
    return [dy * fn.Exp(op.operands[0]).conj()]


@elementwise("Log")
def log(op: Applied, dy: Term) -> Terms:
    """dx = dy / x"""
    return [dy * fn.Reciprocal(op.operands[0]).conj()]


@elementwise("Log1p")
def log1p(op: Applied, dy: Term) -> Terms:
    """dx = dy / (1 + x)"""
    return [dy * fn.Reciprocal(1 + op.operands[0]).conj()]


def _has_log(a: Term, b: Term, pole: float) -> Term:
    """Where a = 0 and b has no logarithm, the result is 0 by decree, and so is da."""
    is_inside = fn.NotEqual(b, pole) if b.is_complex else fn.Greater(b, pole)
    return fn.LogicalOr(fn.NotEqual(a, 0), is_inside)


@elementwise("Xlogy")
def xlogy(op: Applied, dy: Term) -> Terms:
    """da = dy · log b, db = dy · a / b"""
    a, b = map(Term.conj, op.operands)
    return [dy * fn.Log(fn.SelectV2(_has_log(a, b, 0), b, 1)), dy * fn.Xdivy(a, b)]


@elementwise("Xlog1py")
def xlog1py(op: Applied, dy: Term) -> Terms:
    """da = dy · log(1 + b), db = dy · a / (1 + b)"""
    a, b = map(Term.conj, op.operands)
    return [dy * fn.Log1p(fn.SelectV2(_has_log(a, b, -1), b, 0)), dy * fn.Xdivy(a, 1 + b)]


@elementwise("Exp2")
def exp2(op: Applied, dy: Term) -> Terms:
    """dx = dy · y · log 2"""
    return [dy * op.result * math.log(2)]


@elementwise("Log2", "Log10")
def log_to_base(op: Applied, dy: Term) -> Terms:
    """dx = dy / (x · log base)"""
    return [dy / (op.operands[0] * math.log(int(op.word.removeprefix("Log"))))]


@elementwise("Sin")
def sin(op: Applied, dy: Term) -> Terms:
    """dx = dy · cos x"""
    return [dy * fn.Cos(op.operands[0]).conj()]


@elementwise("Cos")
def cos(op: Applied, dy: Term) -> Terms:
    """dx = −dy · sin x"""
    return [dy * (-fn.Sin(op.operands[0])).conj()]


@elementwise("Tan")
def tan(op: Applied, dy: Term) -> Terms:
    """dx = dy / cos² x"""
    return [dy * fn.Square(fn.Reciprocal(fn.Cos(op.operands[0]))).conj()]


@elementwise("Asin")
def asin(op: Applied, dy: Term) -> Terms:
    """dx = dy / √(1 − x²)"""
    return [dy * fn.Reciprocal(fn.Sqrt(1 - fn.Square(op.operands[0]))).conj()]


@elementwise("Acos")
def acos(op: Applied, dy: Term) -> Terms:
    """dx = −dy / √(1 − x²)"""
    return [dy * (-fn.Reciprocal(fn.Sqrt(1 - fn.Square(op.operands[0])))).conj()]


@elementwise("Atan")
def atan(op: Applied, dy: Term) -> Terms:
    """dx = dy / (1 + x²)"""
    return [dy * fn.Reciprocal(1 + fn.Square(op.operands[0])).conj()]


@elementwise("Atan2")
def atan2(op: Applied, dy: Term) -> Terms:
    """s = dy / (a² + b²): da = b · s, db = −a · s"""
    a, b = map(Term.conj, op.operands)
    share = dy / (fn.Square(a) + fn.Square(b))
    return [b * share, -a * share]


@elementwise("Sinh")
def sinh(op: Applied, dy: Term) -> Terms:
    """dx = dy · cosh x"""
    return [dy * fn.Cosh(op.operands[0]).conj()]


@elementwise("Cosh")
def cosh(op: Applied, dy: Term) -> Terms:
    """dx = dy · sinh x"""
    return [dy * fn.Sinh(op.operands[0]).conj()]


@elementwise("Tanh")
def tanh(op: Applied, dy: Term) -> Terms:
    """dx = TanhGrad(y, dy) = dy · (1 − y²)"""
    return [fn.TanhGrad(op.result.conj(), dy)]


@gradient("tf.TanhGrad")
def tanh_grad(op: Op, dz: Value) -> Gradients:
    """z = g · (1 − y²): dy = −2 · y · g · dz, dg = dz · (1 − y²)"""
    y, g = map(conj, op.operands)
    return [-2 * dz * g * y, tf.TanhGrad(y, dz)]


@elementwise("Asinh")
def asinh(op: Applied, dy: Term) -> Terms:
    """dx = dy / cosh y"""
    return [dy * fn.Reciprocal(fn.Cosh(op.result)).conj()]


@elementwise("Acosh")
def acosh(op: Applied, dy: Term) -> Terms:
    """dx = dy / sinh y"""
    return [dy * fn.Reciprocal(fn.Sinh(op.result)).conj()]


@elementwise("Atanh")
def atanh(op: Applied, dy: Term) -> Terms:
    """dx = dy / (1 − x²)"""
    return [dy * fn.Reciprocal(1 - fn.Square(op.operands[0])).conj()]
