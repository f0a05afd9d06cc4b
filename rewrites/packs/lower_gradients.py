"""Turns TensorFlow's `*Grad` ops into primitives.

Each rule gives what the op's kernel gives, at kinks and for complex numbers too.
"""

import numpy as np

from irstep.ir import I32, Value, constant
from irstep.ir.dialects.access import float_attr
from irstep.ir.dialects.math.activation import SELU_SCALE, SELU_SCALE_ALPHA
from irstep.ir.dialects.nn.operands import all_but, channel_axis
from irstep.rewrites.gradients.building.channels import NormalizationGradient
from irstep.rewrites.gradients.building.elements import cast, conj
from irstep.rewrites.gradients.building.sizes import rank_of
from irstep.rewrites.rules.ops import tf
from irstep.rewrites.rules.pattern import OpPattern, any_op, variables
from irstep.rewrites.rules.rule import Match, rule

x, y, dy = variables("x y dy")


@rule(tf.RsqrtGrad(y, dy))
def lower_rsqrt_grad(m: Match) -> Value:
    """RsqrtGrad(y, dy) → y³ · (dy / −2)"""
    return tf.Mul(conj(tf.Mul(tf.Mul(m[y], m[y]), m[y])), tf.Div(m[dy], -2))


@rule(tf.SqrtGrad(y, dy))
def lower_sqrt_grad(m: Match) -> Value:
    """SqrtGrad(y, dy) → dy · ½ / y, and 0 where dy is"""
    # TensorFlow's own lowering uses Div, which gives NaN for SqrtGrad(0, 0); its kernel gives 0.
    return tf.Xdivy(tf.Mul(m[dy], 0.5), conj(m[y]))


@rule(OpPattern(("tf.ReciprocalGrad", "tf.InvGrad"), (y, dy), {}))
def lower_reciprocal_grad(m: Match) -> Value:
    """ReciprocalGrad(y, dy) → −dy · y²"""
    return tf.Mul(tf.Neg(m[dy]), conj(tf.Square(m[y])))


@rule(tf.TanhGrad(y, dy))
def lower_tanh_grad(m: Match) -> Value:
    """TanhGrad(y, dy) → dy · (1 − y²)"""
    return tf.Mul(m[dy], tf.Sub(1, tf.Square(m[y])))


@rule(tf.SigmoidGrad(y, dy))
def lower_sigmoid_grad(m: Match) -> Value:
    """SigmoidGrad(y, dy) → dy · y · (1 − y)"""
    return tf.Mul(tf.Mul(m[dy], m[y]), tf.Sub(1, m[y]))


@rule(tf.ReluGrad(dy, x))
def lower_relu_grad(m: Match) -> Value:
    """ReluGrad(dy, x) → dy where x > 0, else 0"""
    return tf.SelectV2(tf.Greater(m[x], 0), m[dy], 0)


@rule(tf.Relu6Grad(dy, x))
def lower_relu6_grad(m: Match) -> Value:
    """Relu6Grad(dy, x) → dy where 0 < x < 6, else 0"""
    return tf.SelectV2(tf.LogicalAnd(tf.Greater(m[x], 0), tf.Less(m[x], 6)), m[dy], 0)


@rule(tf.LeakyReluGrad(dy, x))
def lower_leaky_relu_grad(m: Match) -> Value:
    """LeakyReluGrad(dy, x) → dy where x > 0, else α · dy"""
    return tf.SelectV2(tf.Greater(m[x], 0), m[dy], tf.Mul(m[dy], float_attr(m.root, "alpha", 0.2)))


@rule(tf.EluGrad(dy, y))
def lower_elu_grad(m: Match) -> Value:
    """EluGrad(dy, y) → dy · (y + 1) where y < 0, else dy"""
    return tf.SelectV2(tf.Less(m[y], 0), tf.Mul(m[dy], tf.AddV2(m[y], 1)), m[dy])


@rule(tf.SeluGrad(dy, y))
def lower_selu_grad(m: Match) -> Value:
    """SeluGrad(dy, y) → dy · (y + λα) where y < 0, else λ · dy"""
    # lower_tf.td tests y > 0, and so takes the other slope than the kernel does at 0.
    below = tf.Mul(m[dy], tf.AddV2(m[y], SELU_SCALE_ALPHA))
    return tf.SelectV2(tf.Less(m[y], 0), below, tf.Mul(m[dy], SELU_SCALE))


@rule(tf.SoftplusGrad(dy, x))
def lower_softplus_grad(m: Match) -> Value:
    """SoftplusGrad(dy, x) → dy · σ(x)"""
    return tf.Mul(m[dy], tf.Sigmoid(m[x]))


@rule(tf.SoftsignGrad(dy, x))
def lower_softsign_grad(m: Match) -> Value:
    """SoftsignGrad(dy, x) → dy / (1 + |x|)²"""
    return tf.Div(m[dy], tf.Square(tf.AddV2(tf.Abs(m[x]), 1)))


@rule(tf.BiasAddGrad(dy))
def lower_bias_add_grad(m: Match) -> Value:
    """BiasAddGrad(dy) → Σ dy over all but the channels"""
    rank, channels = m[dy].type.rank, channel_axis(m.root)
    if rank is not None:
        axes = constant(all_but(channels, rank), I32)
    elif channels == 1:
        axes = tf.ConcatV2([0], tf.Range(2, rank_of(m[dy]), 1), 0)
    else:
        axes = tf.Range(0, tf.Sub(rank_of(m[dy]), 1), 1)
    return tf.Sum(m[dy], axes, keep_dims=False)


@rule(any_op("tf.FusedBatchNormGrad", "tf.FusedBatchNormGradV2", "tf.FusedBatchNormGradV3"))
def lower_batch_norm_grad(m: Match) -> list[Value]:
    """doffset = Σ dy, dscale = Σ dy · x̂, dx = scale · r · dy, with dy centred in training"""
    terms = NormalizationGradient(m.root)
    sums = terms.sums(terms.dy)
    dx = terms.centred(terms.dy, sums) * terms.spread(terms.gain)
    # The last two results hold nothing. They are typed as empty, or as one number per channel.
    shapes = [result.type.static_shape for result in m.root.results[3:]]
    sizes = [(0,) if shape is None else shape for shape in shapes]
    spare = {
        size: constant(np.zeros(size), terms.gain.type.element) for size in dict.fromkeys(sizes)
    }
    return [cast(dx, m.root.result.type), *sums, *(spare[size] for size in sizes)]
