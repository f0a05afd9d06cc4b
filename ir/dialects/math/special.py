"""Special functions. SciPy is slow to import, so it is loaded when one first runs."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.elements import Array, dtype_of
from irstep.ir.types import I32

from .elementwise import binary, elementwise_type, pointwise, ternary, unary


def from_scipy(name: str) -> Callable[..., Array]:
    def apply(*operands: Array) -> Array:
        import scipy.special

        return np.asarray(getattr(scipy.special, name)(*operands))

    return apply


_FUNCTIONS = {
    "erf": ("tf.Erf", "mhlo.erf", "chlo.erf", "math.erf"),
    "erfc": ("tf.Erfc", "chlo.erfc", "math.erfc"),
    "erfinv": ("tf.Erfinv", "chlo.erf_inv"),
    "ndtri": ("tf.Ndtri",),
    "i0": ("tf.BesselI0",),
    "i0e": ("tf.BesselI0e",),
    "i1": ("tf.BesselI1",),
    "i1e": ("tf.BesselI1e", "chlo.bessel_i1e"),
    "j0": ("tf.BesselJ0",),
    "j1": ("tf.BesselJ1",),
    "k0": ("tf.BesselK0",),
    "k0e": ("tf.BesselK0e",),
    "k1": ("tf.BesselK1",),
    "k1e": ("tf.BesselK1e",),
    "y0": ("tf.BesselY0",),
    "y1": ("tf.BesselY1",),
    "dawsn": ("tf.Dawsn",),
    "spence": ("tf.Spence",),
}
for function, names in _FUNCTIONS.items():
    unary(*names, precise=True)(from_scipy(function))


@unary("tf.Lgamma", "chlo.lgamma", precise=True)
def log_gamma(x: Array) -> Array:
    return np.where(np.isinf(x), np.inf, from_scipy("gammaln")(x))


@unary("tf.Digamma", "chlo.digamma", precise=True)
def digamma(x: Array) -> Array:
    return np.where(x == 0, np.nan, from_scipy("digamma")(x))


@binary("tf.Zeta", "chlo.zeta", "chlo.broadcast_zeta", precise=True)
def zeta(x: Array, q: Array) -> Array:
    """Σₖ (q + k)⁻ˣ. At a pole in q only an even x has a limit."""
    pole = (q <= 0) & (q == np.floor(q)) & (x > 1)
    return np.where(pole & (x % 2 != 0), np.nan, from_scipy("zeta")(x, q))


@binary("tf.Polygamma", "chlo.polygamma", "chlo.broadcast_polygamma", precise=True)
def polygamma(n: Array, x: Array) -> Array:
    """(-1)ⁿ⁺¹ · n! · ζ(n + 1, x)"""
    higher = (2 * (n % 2) - 1) * from_scipy("gamma")(n + 1) * zeta(n + 1, x)
    return np.where((n < 0) | (n != np.floor(n)), np.nan, np.where(n == 0, digamma(x), higher))


@binary("tf.Igamma", precise=True)
def lower_gamma(a: Array, x: Array) -> Array:
    return np.where(x == 0, 0, np.where(a > 0, from_scipy("gammainc")(a, x), np.nan))


@binary("tf.Igammac", precise=True)
def upper_gamma(a: Array, x: Array) -> Array:
    return np.where(a > 0, from_scipy("gammaincc")(a, x), np.nan)


@ternary("tf.Betainc", precise=True)
def incomplete_beta(a: Array, b: Array, x: Array) -> Array:
    return np.where((a > 0) & (b > 0), from_scipy("betainc")(a, b, x), np.nan)


@pointwise(
    "tf.NextAfter", "chlo.next_after", "chlo.broadcast_next_after", infer=elementwise_type(2)
)
def next_after(op: Op, x: Array, toward: Array) -> Array:
    """The step is one of the declared type, also in a wide run."""
    dtype = dtype_of(op.operands[0].type)
    return np.where(
        x == toward, toward.astype(dtype), np.nextafter(x.astype(dtype), toward.astype(dtype))
    )


@pointwise("tf.Bucketize", "tfl.bucketize", infer=elementwise_type(1, lambda _: I32))
def bucketize(op: Op, x: Array) -> Array:
    listed = op.attr("boundaries")
    boundaries = [b for b in listed if isinstance(b, float)] if isinstance(listed, tuple) else None
    if boundaries is None or tuple(sorted(boundaries)) != listed:
        raise InvalidOpError(f"the boundaries of {op.name} need to be a sorted list of floats")
    return np.searchsorted(boundaries, x, "right")
