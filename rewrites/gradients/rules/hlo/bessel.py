"""The gradient of bessel_i1e. Its usual formula needs i0e, for which HLO has no op."""

import math

import numpy as np

from irstep.ir import Op, Value, constant
from irstep.rewrites.gradients.gradient import Gradients
from irstep.rewrites.hlo import emit
from irstep.rewrites.rules.ops import mhlo

from .declare import hlo_gradient, real_only, shape

_FAR = 30
"""Up to here `_POINTS` give the integral to float64, and from here on `_TERMS` give the series."""
_POINTS, _TERMS = 32, 16


def _integral(a: Value) -> Value:
    """1/π ∫₀^π (cos θ − 1) · cos θ · exp(a · (cos θ − 1)) dθ, by the midpoint rule"""
    cos, rank = np.cos((np.arange(_POINTS) + 0.5) * math.pi / _POINTS), len(shape(a))
    rates, weights = (
        constant(values, a.type.element, "mhlo") for values in (cos - 1, (cos - 1) * cos / _POINTS)
    )
    powers = mhlo.exponential(emit.multiply(emit.reshape(a, [*shape(a), 1]), rates))
    return emit.total(emit.multiply(powers, weights), [rank])


def _series(a: Value) -> Value:
    """The derivative of i1e(a) ≈ Σₖ cₖ · a^(−k − ½), with cₖ / cₖ₋₁ = ((2k − 1)² − 4) / 8k"""
    k = np.arange(_TERMS)
    ratios = np.where(k, ((2 * k - 1) ** 2 - 4) / (8 * np.maximum(k, 1)), (2 * math.pi) ** -0.5)
    slopes = np.cumprod(ratios) * (-k - 0.5) / float(_FAR) ** (k + 1.5)
    powers, weights = (constant(values, a.type.element, "mhlo") for values in (k + 1.5, slopes))
    small = emit.reshape(emit.divide(_FAR, emit.binary("maximum", a, _FAR)), [*shape(a), 1])
    terms = emit.multiply(emit.binary("power", small, powers), weights)
    return emit.total(terms, [len(shape(a))])


@hlo_gradient("chlo.bessel_i1e", unless=real_only)
def bessel_i1e(op: Op, dy: Value) -> Gradients:
    """dx = dy · i1e′(|x|), as an integral near 0 and as a series far from it"""
    a = mhlo.abs(emit.for_sums(op.operands[0]))
    slope = emit.select(emit.compare("LE", a, _FAR), _integral(a), _series(a))
    return [emit.multiply(dy, emit.convert(slope, dy.type.element))]
