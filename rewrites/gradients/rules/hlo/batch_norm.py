"""Gradients of the three batch-norm ops."""

import math

from irstep.ir import Op, Value
from irstep.ir.dialects.access import float_attr, int_attr
from irstep.ir.dialects.hlo.fields import other_axes
from irstep.rewrites.gradients.building.dialects import dialect_of
from irstep.rewrites.gradients.building.forward import set_like
from irstep.rewrites.gradients.building.terms import Term, fn
from irstep.rewrites.gradients.gradient import Gradients
from irstep.rewrites.hlo import emit
from irstep.rewrites.rules.ops import mhlo

from .declare import hlo_gradient, real_only, shape


def _features(op: Op) -> tuple[list[int], tuple[int, ...]]:
    """The feature axis, and the others."""
    axis = int_attr(op, "feature_index")
    return [axis], other_axes(len(shape(op.operands[0])), [axis])


@hlo_gradient("batch_norm_inference", unless=real_only)
def batch_norm_inference(op: Op, dy: Value) -> Gradients:
    """dx = dy · scale / σ, dscale = Σ dy · x̂, doffset = Σ dy, and so for the statistics"""
    (x, scale, _, mean, variance), (axis, others) = op.operands, _features(op)
    inverse_sigma = mhlo.rsqrt(emit.add(variance, float_attr(op, "epsilon")))
    gain, doffset = emit.multiply(scale, inverse_sigma), emit.total(dy, others)
    centred = emit.subtract(x, emit.spread(mean, axis, x))
    dscale = emit.multiply(emit.total(emit.multiply(dy, centred), others), inverse_sigma)
    dmean = mhlo.negate(emit.multiply(doffset, gain))
    dvariance = emit.multiply(emit.multiply(dscale, gain), emit.multiply(inverse_sigma, -0.5))
    return [emit.multiply(dy, emit.spread(gain, axis, x)), dscale, doffset, dmean, dvariance]


@hlo_gradient("batch_norm_training", unless=real_only)
def batch_norm_training(op: Op, dy: Value, dmean: Value, dvariance: Value) -> Gradients:
    """batch_norm_grad, and dx += (dmean + 2 (x − mean) · dvariance) / n"""
    (x, scale, _), (_, mean, variance), (axis, others) = op.operands, op.results, _features(op)
    settings, operands = ("epsilon", "feature_index"), (x, scale, mean, variance, dy)
    dx, dscale, doffset = set_like(op, settings, "mhlo.batch_norm_grad", *operands).results
    centred = emit.subtract(x, emit.spread(mean, axis, x))
    by_variance = emit.multiply(centred, emit.spread(emit.multiply(dvariance, 2), axis, x))
    both = emit.add(emit.spread(dmean, axis, x), by_variance)
    count = math.prod(shape(x)[other] for other in others)
    return [emit.add(dx, emit.divide(both, count)), dscale, doffset]


@hlo_gradient("batch_norm_grad", unless=real_only)
def batch_norm_grad(op: Op, dz: Value, dscale: Value, doffset: Value) -> Gradients:
    """The chain rule through z = scale / σ · (g − (Σ g + x̂ · Σ g x̂) / n)"""
    (x, scale, mean, variance, g), (axis, others) = op.operands, _features(op)
    dialect, count = dialect_of(op), math.prod(shape(x)[other] for other in others)

    def wide(vector: Term) -> Term:
        return Term(emit.spread(vector.value, axis, x), dialect)

    def total(term: Term) -> Term:
        return Term(emit.total(term.value, others), dialect)

    u, a, b, gain, given = (Term(value, dialect) for value in (dz, dscale, doffset, scale, g))
    by_scale, by_offset = (Term(result, dialect) for result in op.results[1:])
    r = fn.Rsqrt(Term(variance, dialect) + float_attr(op, "epsilon"))
    centred = Term(x, dialect) - wide(Term(mean, dialect))
    normalized, v = centred * wide(r), u * wide(gain * r)
    a, b = a - total(v * normalized) / count, b - total(v) / count
    dnormalized = given * wide(a) - v * wide(by_scale / count)
    dgain = total(u * (given - (wide(by_offset) + normalized * wide(by_scale)) / count))
    dvariance = -0.5 * r * r * r * (dgain * gain + total(dnormalized * centred))
    dxs = dnormalized * wide(r), dgain * r, -total(dnormalized) * r, dvariance
    return [term.value for term in (*dxs, v + wide(b) + normalized * wide(a))]
