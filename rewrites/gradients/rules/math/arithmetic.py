"""Gradients of elementwise arithmetic."""

from irstep.ir import Op, Value
from irstep.ir.dialects.access import constant_of
from irstep.rewrites.gradients.building.elements import conj, is_complex
from irstep.rewrites.gradients.building.terms import Applied, Term, Terms, apply, elementwise, fn
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


@elementwise("AddV2", "Add")
def add(op: Applied, dy: Term) -> Terms:
    """da = dy, db = dy"""
    return [dy, dy]


@elementwise("AddN")
def add_n(op: Applied, dy: Term) -> Terms:
    """dxᵢ = dy"""
    return [dy] * len(op.operands)


@elementwise("Sub")
def sub(op: Applied, dy: Term) -> Terms:
    """da = dy, db = −dy"""
    return [dy, fn.Neg(dy)]


@elementwise("Neg")
def neg(op: Applied, dy: Term) -> Terms:
    """dx = −dy"""
    return [fn.Neg(dy)]


@elementwise("Mul")
def mul(op: Applied, dy: Term) -> Terms:
    """da = dy · b, db = dy · a"""
    a, b = map(Term.conj, op.operands)
    return [fn.Mul(dy, b), fn.Mul(dy, a)]


@gradient("tf.MulNoNan")
def mul_no_nan(op: Op, dy: Value) -> Gradients:
    """da = MulNoNan(dy, b), db = MulNoNan(a, dy)"""
    a, b = map(conj, op.operands)
    return [tf.MulNoNan(dy, b), tf.MulNoNan(a, dy)]


@elementwise("RealDiv", "Div", "DivNoNan")
def div(op: Applied, dy: Term) -> Terms:
    """da = dy / b, db = dy · (−a / b / b)"""
    a, b = map(Term.conj, op.operands)
    return [apply(op.word, dy, b), dy * apply(op.word, apply(op.word, -a, b), b)]


@gradient("tf.Xdivy")
def xdivy(op: Op, dy: Value) -> Gradients:
    """da = dy / b, db = −dy · a / b²; 0 where a = b = 0"""
    a, b = map(conj, op.operands)
    has_slope = tf.LogicalOr(tf.NotEqual(a, 0), tf.NotEqual(b, 0))
    return [tf.SelectV2(has_slope, dy / b, 0), dy * tf.Xdivy(-a, tf.Square(b))]


@elementwise("FloorMod")
def floor_mod(op: Applied, dy: Term) -> Terms:
    """da = dy, db = −dy · ⌊a / b⌋"""
    return [dy, dy * -fn.FloorDiv(*op.operands)]


@elementwise("Mod", "TruncateMod")
def truncate_mod(op: Applied, dy: Term) -> Terms:
    """da = dy, db = −dy · trunc(a / b)"""
    a, b = op.operands
    return [dy, dy * fn.Round((op.result - a) / b)]


@gradient("tf.Reciprocal", "tf.Inv")
def reciprocal(op: Op, dy: Value) -> Gradients:
    """dx = ReciprocalGrad(y, dy) = −y² · dy"""
    return [tf.ReciprocalGrad(op.result, dy)]


@gradient("tf.ReciprocalGrad", "tf.InvGrad")
def reciprocal_grad(op: Op, dz: Value) -> Gradients:
    """z = −y² · g: dy = −2 · y · g · dz, dg = −y² · dz"""
    y, g = op.operands
    return [-2 * conj(dz) * g * conj(y), tf.ReciprocalGrad(conj(y), dz)]


@elementwise("Square")
def square(op: Applied, dy: Term) -> Terms:
    """dx = dy · 2x"""
    return [dy * (2 * op.operands[0].conj())]


@elementwise("SquaredDifference")
def squared_difference(op: Applied, dy: Term) -> Terms:
    """da = dy · 2(a − b), db = −da"""
    a, b = op.operands
    if dy.is_complex:
        # The result is |a − b|², which is real.
        dy = (dy + dy.conj()) / 2
    da = dy * (2 * (a - b))
    return [da, -da]


@elementwise("Sqrt")
def sqrt(op: Applied, dy: Term) -> Terms:
    """dx = SqrtGrad(y, dy) = ½ · dy / y"""
    return [fn.SqrtGrad(op.result, dy)]


@gradient("tf.SqrtGrad")
def sqrt_grad(op: Op, dz: Value) -> Gradients:
    """z = ½ · g / y: dy = −z · dz / y, dg = ½ · dz / y"""
    ratio = dz / op.operands[0]
    return [-conj(ratio) * op.result, 0.5 * ratio]


@elementwise("Rsqrt")
def rsqrt(op: Applied, dy: Term) -> Terms:
    """dx = RsqrtGrad(y, dy) = −½ · y³ · dy"""
    return [fn.RsqrtGrad(op.result, dy)]


@gradient("tf.RsqrtGrad")
def rsqrt_grad(op: Op, dz: Value) -> Gradients:
    """z = −½ · y³ · g: dy = −1.5 · y² · g · dz, dg = −½ · y³ · dz"""
    y, g = conj(op.operands[0]), op.operands[1]
    return [-1.5 * conj(dz) * g * tf.Square(y), tf.RsqrtGrad(y, dz)]


@elementwise("Pow")
def pow_(op: Applied, dy: Term) -> Terms:
    """da = dy · b · aᵇ⁻¹, db = dy · y · log a, or 0 where a ≤ 0"""
    a, b = map(Term.conj, op.operands)
    has_log = fn.NotEqual(a, 0) if a.is_complex else fn.Greater(a, 0)
    # Choosing before the logarithm, not after, keeps NaN out of the second derivative.
    log_a = fn.Log(fn.SelectV2(has_log, a, 1))
    base, exponents = a, constant_of(op.operands[1].value)
    if exponents is None or not exponents.all():
        # a⁰ is flat at a = 0 too, where the formula gives 0 · ∞.
        base = fn.SelectV2(fn.LogicalAnd(fn.Equal(a, 0), fn.Equal(b, 0)), 1, a)
    return [dy * b * fn.Pow(base, b - 1), dy * op.result.conj() * log_a]


@elementwise("Abs")
def abs_(op: Applied, dy: Term) -> Terms:
    """dx = dy · sign(x)"""
    (x,) = op.operands
    return [(fn.Complex(dy, 0) if x.is_complex and not dy.is_complex else dy) * fn.Sign(x)]


def _turns(op: Op) -> str | None:
    return "the sign of a complex number is not constant" if is_complex(op.result) else None


@elementwise("Sign", unless=_turns)
def sign(op: Applied, dy: Term) -> Terms:
    """dx = 0"""
    return [None]


@elementwise("Floor", "Ceil", "Round", "Rint", "FloorDiv", "TruncateDiv", wrt=())
def rounding(op: Applied, dy: Term) -> Terms:
    """A staircase is flat: no gradient"""
    return []


@elementwise("Cbrt")
def cbrt(op: Applied, dy: Term) -> Terms:
    """dx = dy / (3y²)"""
    return [dy / (3 * fn.Square(op.result)).conj()]


@elementwise("Fma")
def fma(op: Applied, dy: Term) -> Terms:
    """da = dy · b, db = dy · a, dc = dy"""
    a, b, _ = op.operands
    return [dy * b, dy * a, dy]


@elementwise("CopySign")
def copy_sign(op: Applied, dy: Term) -> Terms:
    """da = dy · sign(a) · sign(y), db = 0"""
    return [dy * fn.Sign(op.operands[0]) * fn.Sign(op.result), None]
