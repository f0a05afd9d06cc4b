"""Gradients of batch and local response normalisation, and of their `*Grad` ops."""

from irstep.ir import Op, Value, constant
from irstep.ir.dialects.access import float_attr, int_attr, is_training
from irstep.rewrites.gradients.building.channels import Channels, NormalizationGradient
from irstep.rewrites.gradients.building.elements import cast
from irstep.rewrites.gradients.building.forward import is_used, set_like
from irstep.rewrites.gradients.building.reduction import sizes_at
from irstep.rewrites.gradients.gradient import Gradients, gradient
from irstep.rewrites.rules.ops import tf

_VERSIONS = ("", "V2", "V3")
_RESPONSE = ("depth_radius", "bias", "alpha", "beta")


def _through_statistics(op: Op, channels: Channels, dx: Value, dys: list[Value]) -> Value:
    """`dx`, plus what reaches x through the running mean and variance and the batch's own."""
    weight, n = float_attr(op, "exponential_avg_factor", 1.0), channels.count
    bessel = n / tf.Maximum(n - 1, 1)
    deviations = 2 * (channels.x - channels.spread(op.results[3]))
    weighted = [weight * dys[0], weight * bessel * dys[1], *dys[2:]]
    for index, (dy, total) in enumerate(zip(dys, weighted, strict=True)):
        if is_used(dy):
            share = channels.spread(total / n)
            dx += cast(share * deviations if index % 2 else share, dx.type)
    return dx


@gradient(*(f"tf.FusedBatchNorm{version}" for version in _VERSIONS), wrt=(0, 1, 2))
def batch_norm(op: Op, dy: Value, *others: Value) -> Gradients:
    """FusedBatchNormGrad(dy, x, scale); none for mean and variance"""
    x, scale = op.operands[:2]
    name, channels = op.name.replace("Norm", "NormGrad"), Channels(op, x, scale)
    saved = op.results[3:] if is_training(op) else (*op.operands[3:], *op.results[5:])
    if channels.come_first and not is_training(op):
        # TensorFlow's kernel for inference takes the channels last only.
        last = channels.rank - 1
        moved = [tf.Transpose(values, [0, *range(2, last + 1), 1]) for values in (dy, x)]
        made = tf[name.removeprefix("tf.")].op(
            *moved,
            scale,
            *saved,
            epsilon=float_attr(op, "epsilon", 1e-4),
            data_format="NHWC" if last == 3 else "NDHWC",
            is_training=False,
        )
        return [tf.Transpose(made.result, [0, last, *range(1, last)]), *made.results[1:3]]
    made = set_like(op, ["epsilon", "data_format", "is_training"], name, dy, x, scale, *saved)
    dx, dscale, doffset = made.results[:3]
    if is_training(op):
        dx = _through_statistics(op, channels, dx, list(others[:4]))
    return [dx, dscale, doffset]


@gradient(
    *(f"tf.FusedBatchNormGrad{version}" for version in _VERSIONS),
    wrt=lambda op: range(5 if is_training(op) else 3),
)
def batch_norm_grad(op: Op, dz: Value, dslope: Value, dlevel: Value, *_: Value) -> Gradients:
    """Back through scale · r · centred(g), Σ g · x̂ and Σ g"""
    terms = NormalizationGradient(op)
    g, normalized, spread = terms.dy, terms.normalized, terms.spread
    dz = cast(dz, g.type)
    g_sums, dz_sums = terms.sums(g), terms.sums(dz)
    dg = spread(terms.gain) * terms.centred(dz, dz_sums)
    dg += spread(dslope) * normalized + spread(dlevel)
    dnormalized = spread(dslope) * g
    if terms.is_training:
        crossed = dz * spread(g_sums[0]) + g * spread(dz_sums[0])
        dnormalized -= spread(terms.gain / terms.count) * crossed
    dx = dnormalized * spread(terms.r)
    dgain = terms.sum(dz * terms.centred(g, g_sums))
    dlog_r = dgain * terms.gain + terms.sum(dnormalized * normalized)
    dvariance = -0.5 * tf.Square(terms.r) * dlog_r
    narrow = op.result.type
    return [cast(dg, narrow), cast(dx, narrow), dgain * terms.r, -terms.sum(dx), dvariance]


@gradient("tf.LRN")
def local_response(op: Op, dy: Value) -> Gradients:
    """dx = LRNGrad(dy, x, y)"""
    return [set_like(op, _RESPONSE, "tf.LRNGrad", dy, op.operands[0], op.result).result]


@gradient("tf.LRNGrad")
def local_response_grad(op: Op, dz: Value) -> Gradients:
    """Back through z = g · r^−β − 2αβ · x · Σ g · y / r, where r = bias + α Σ x²"""
    g, x, y = op.operands
    alpha, beta = float_attr(op, "alpha", 1.0), float_attr(op, "beta", 0.5)
    channels = tf.Range(0, sizes_at(x, 3), 1)
    distances = tf.Abs(tf.ExpandDims(channels, 1) - channels)
    radius = constant(min(int_attr(op, "depth_radius", 5), 2**31 - 1))
    band = cast(tf.LessEqual(distances, radius), x.type)

    def neighbours(values: Value) -> Value:
        return tf.BatchMatMulV2(values, band, adj_x=False, adj_y=False)

    r = float_attr(op, "bias", 1.0) + alpha * neighbours(tf.Square(x))
    direct = dz * tf.Pow(r, -beta)
    shared = -2 * alpha * beta * neighbours(dz * x) / r
    dr = -g * (beta * direct + shared * y) / r
    dx = 2 * alpha * (x * neighbours(dr) - beta * dz * neighbours(g * y / r))
    return [direct + shared * y, dx, shared * g]
