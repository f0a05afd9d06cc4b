"""Turns TensorFlow's `*Grad` ops into primitives."""

from ...ir import Value
from .. import Match, rule, tf, variables

y, dy = variables("y dy")


@rule(tf.RsqrtGrad(y, dy))
def lower_rsqrt_grad(m: Match) -> Value:
    """RsqrtGrad(y, dy) → y³ · (dy / −2)"""
    return tf.Mul(tf.Mul(tf.Mul(m[y], m[y]), m[y]), tf.Div(m[dy], -2))
