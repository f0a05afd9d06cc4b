"""Gradients of the error and gamma functions."""

import math

from irstep.ir import Op
from irstep.rewrites.gradients.building.terms import Applied, Term, Terms, elementwise, fn
from irstep.rewrites.gradients.placeholder import Placeholder

_ERF_SLOPE = 2 / math.sqrt(math.pi)


@elementwise("Erf")
def erf(op: Applied, dy: Term) -> Terms:
    """dx = dy · 2/√π · exp(−x²)"""
    return [dy * _ERF_SLOPE * fn.Exp(-fn.Square(op.operands[0].conj()))]


@elementwise("Erfc")
def erfc(op: Applied, dy: Term) -> Terms:
    """dx = −dy · 2/√π · exp(−x²)"""
    return [dy * -_ERF_SLOPE * fn.Exp(-fn.Square(op.operands[0].conj()))]


@elementwise("Erfinv")
def erfinv(op: Applied, dy: Term) -> Terms:
    """dx = dy · √π/2 · exp(y²)"""
    return [dy * (1 / _ERF_SLOPE) * fn.Exp(fn.Square(op.result))]


@elementwise("Ndtri")
def ndtri(op: Applied, dy: Term) -> Terms:
    """dx = dy · √(2π) · exp(y² / 2)"""
    return [dy * math.sqrt(2 * math.pi) * fn.Exp(fn.Square(op.result) / 2)]


@elementwise("Lgamma")
def lgamma(op: Applied, dy: Term) -> Terms:
    """dx = dy · digamma(x)"""
    return [dy * fn.Digamma(op.operands[0])]


@elementwise("Digamma")
def digamma(op: Applied, dy: Term) -> Terms:
    """dx = dy · polygamma(1, x)"""
    return [dy * fn.Polygamma(1, op.operands[0])]


@elementwise("Polygamma", wrt=(1,))
def polygamma(op: Applied, dy: Term) -> Terms:
    """dx = dy · polygamma(n + 1, x); the order n is a whole number"""
    n, x = op.operands
    return [None, dy * fn.Polygamma(n + 1, x)]


def _varies_exponent(op: Op) -> str | None:
    found = (Placeholder.of(user) for user in op.result.users)
    is_asked = any(parts and parts.forward is op and 0 in parts.dx_for for parts in found)
    return "no op gives its derivative by the exponent" if is_asked else None


@elementwise("Zeta", unless=_varies_exponent)
def zeta(op: Applied, dy: Term) -> Terms:
    """dq = −dy · s · zeta(s + 1, q)"""
    s, q = op.operands
    return [None, dy * -s * fn.Zeta(s + 1, q)]
