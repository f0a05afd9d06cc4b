"""Gradients of elementwise arithmetic."""

from irstep.ir import Op, Value
from irstep.rewrites.gradients.building.elements import conj, is_complex
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf


@gradient("tf.AddV2", "tf.Add")
def add(op: Op, dy: Value) -> Gradients:
    """da = dy, db = dy"""
    return [dy, dy]


@gradient("tf.AddN")
def add_n(op: Op, dy: Value) -> Gradients:
    """dxᵢ = dy"""
    return [dy] * len(op.operands)


@gradient("tf.Sub")
def sub(op: Op, dy: Value) -> Gradients:
    """da = dy, db = −dy"""
    return [dy, tf.Neg(dy)]


@gradient("tf.Neg")
def neg(op: Op, dy: Value) -> Gradients:
    """dx = −dy"""
    return [tf.Neg(dy)]


@gradient("tf.Mul")
def mul(op: Op, dy: Value) -> Gradients:
    """da = dy · b, db = dy · a"""
    a, b = map(conj, op.operands)
    return [tf.Mul(dy, b), tf.Mul(dy, a)]


@gradient("tf.MulNoNan")
def mul_no_nan(op: Op, dy: Value) -> Gradients:
    """da = MulNoNan(dy, b), db = MulNoNan(a, dy)"""
    a, b = map(conj, op.operands)
    return [tf.MulNoNan(dy, b), tf.MulNoNan(a, dy)]


@gradient("tf.RealDiv", "tf.Div", "tf.DivNoNan")
def div(op: Op, dy: Value) -> Gradients:
    """da = dy / b, db = dy · (−a / b / b)"""
    (a, b), divide = map(conj, op.operands), tf[op.name.removeprefix("tf.")]
    return [divide(dy, b), dy * divide(divide(-a, b), b)]


@gradient("tf.Xdivy")
def xdivy(op: Op, dy: Value) -> Gradients:
    """da = dy / b, db = −dy · a / b²; 0 where a = 0"""
    a, b = map(conj, op.operands)
    return [tf.SelectV2(tf.NotEqual(a, 0), dy / b, 0), dy * tf.Xdivy(-a, tf.Square(b))]


@gradient("tf.FloorMod")
def floor_mod(op: Op, dy: Value) -> Gradients:
    """da = dy, db = −dy · ⌊a / b⌋"""
    return [dy, dy * -tf.FloorDiv(*op.operands)]


@gradient("tf.Mod", "tf.TruncateMod")
def truncate_mod(op: Op, dy: Value) -> Gradients:
    """da = dy, db = −dy · trunc(a / b)"""
    a, b = op.operands
    return [dy, dy * tf.Round((op.result - a) / b)]


@gradient("tf.Reciprocal", "tf.Inv")
def reciprocal(op: Op, dy: Value) -> Gradients:
    """dx = ReciprocalGrad(y, dy) = −y² · dy"""
    return [tf.ReciprocalGrad(op.result, dy)]


@gradient("tf.ReciprocalGrad", "tf.InvGrad")
def reciprocal_grad(op: Op, dz: Value) -> Gradients:
    """z = −y² · g: dy = −2 · y · g · dz, dg = −y² · dz"""
    y, g = op.operands
    return [-2 * conj(dz) * g * conj(y), tf.ReciprocalGrad(conj(y), dz)]


@gradient("tf.Square")
def square(op: Op, dy: Value) -> Gradients:
    """dx = dy · 2x"""
    return [dy * (2 * conj(op.operands[0]))]


@gradient("tf.SquaredDifference")
def squared_difference(op: Op, dy: Value) -> Gradients:
    """da = dy · 2(a − b), db = −da"""
    a, b = op.operands
    if is_complex(dy):
        # The result is |a − b|², which is real.
        dy = (dy + conj(dy)) / 2
    da = dy * (2 * (a - b))
    return [da, -da]


@gradient("tf.Sqrt")
def sqrt(op: Op, dy: Value) -> Gradients:
    """dx = SqrtGrad(y, dy) = ½ · dy / y"""
    return [tf.SqrtGrad(op.result, dy)]


@gradient("tf.SqrtGrad")
def sqrt_grad(op: Op, dz: Value) -> Gradients:
    """z = ½ · g / y: dy = −z · dz / y, dg = ½ · dz / y"""
    ratio = dz / op.operands[0]
    return [-conj(ratio) * op.result, 0.5 * ratio]


@gradient("tf.Rsqrt")
def rsqrt(op: Op, dy: Value) -> Gradients:
    """dx = RsqrtGrad(y, dy) = −½ · y³ · dy"""
    return [tf.RsqrtGrad(op.result, dy)]


@gradient("tf.RsqrtGrad")
def rsqrt_grad(op: Op, dz: Value) -> Gradients:
    """z = −½ · y³ · g: dy = −1.5 · y² · g · dz, dg = −½ · y³ · dz"""
    y, g = conj(op.operands[0]), op.operands[1]
    return [-1.5 * conj(dz) * g * tf.Square(y), tf.RsqrtGrad(y, dz)]


@gradient("tf.Pow")
def pow_(op: Op, dy: Value) -> Gradients:
    """da = dy · b · aᵇ⁻¹, db = dy · y · log a, or 0 where a ≤ 0"""
    a, b = map(conj, op.operands)
    has_log = tf.NotEqual(a, 0) if is_complex(a) else tf.Greater(a, 0)
    # Choosing before the logarithm, not after, keeps NaN out of the second derivative.
    log_a = tf.Log(tf.SelectV2(has_log, a, 1))
    return [dy * b * tf.Pow(a, b - 1), dy * conj(op.result) * log_a]


@gradient("tf.Abs")
def abs_(op: Op, dy: Value) -> Gradients:
    """dx = dy · sign(x)"""
    return [dy * tf.Sign(op.operands[0])]


def _turns(op: Op) -> str | None:
    return "the sign of a complex number is not constant" if is_complex(op.result) else None


@gradient("tf.Sign", unless=_turns)
def sign(op: Op, dy: Value) -> Gradients:
    """dx = 0"""
    return [None]


@gradient("tf.Floor", "tf.Ceil", "tf.Round", "tf.Rint", "tf.FloorDiv", "tf.TruncateDiv", wrt=())
def rounding(op: Op, dy: Value) -> Gradients:
    """A staircase is flat: no gradient"""
    return []
