"""Roots, exponentials, logarithms and trigonometry."""

from __future__ import annotations

import math

import numpy as np

from irstep.ir.elements import Array
from irstep.ir.traits import hlo

from .elementwise import binary, hlo_binary, unary
from .operands import double

_FUNCTIONS: dict[np.ufunc, tuple[str, ...]] = {
    np.sqrt: ("tf.Sqrt", "tfl.sqrt", *hlo("sqrt"), "math.sqrt"),
    np.exp: ("tf.Exp", "tfl.exp", *hlo("exponential"), "math.exp"),
    np.exp2: ("math.exp2",),
    np.expm1: ("tf.Expm1", *hlo("exponential_minus_one"), "math.expm1"),
    np.log: ("tf.Log", "tfl.log", *hlo("log"), "math.log"),
    np.log2: ("math.log2",),
    np.log10: ("math.log10",),
    np.sin: ("tf.Sin", "tfl.sin", *hlo("sine"), "math.sin"),
    np.cos: ("tf.Cos", "tfl.cos", *hlo("cosine"), "math.cos"),
    np.tan: ("tf.Tan", *hlo("tan"), "chlo.tan", "math.tan"),
    np.arcsin: ("tf.Asin", "mhlo.asin", "chlo.asin", "math.asin"),
    np.arccos: ("tf.Acos", "mhlo.acos", "chlo.acos", "math.acos"),
    np.arctan: ("tf.Atan", "chlo.atan", "math.atan"),
    np.sinh: ("tf.Sinh", "mhlo.sinh", "math.sinh"),
    np.cosh: ("tf.Cosh", "mhlo.cosh", "math.cosh"),
    np.tanh: ("tf.Tanh", "tfl.tanh", *hlo("tanh"), "math.tanh"),
    np.arcsinh: ("tf.Asinh", "mhlo.asinh", "chlo.asinh", "math.asinh"),
    np.arccosh: ("tf.Acosh", "mhlo.acosh", "chlo.acosh", "math.acosh"),
    np.arctanh: ("tf.Atanh", "mhlo.atanh", "chlo.atanh", "math.atanh"),
}
for function, names in _FUNCTIONS.items():
    unary(*names, precise=True)(function)


@unary("chlo._asin_acos_kernel", precise=True)
def arc_kernel(z: Array) -> Array:
    """√(a² − x²) + i·acosh(a) at z = x + iy, where a = (|z + 1| + |z − 1|) / 2. With
    z = cos(u − iv) the root is cosh(v)·sin(u), or |y| / tanh(v), and nothing cancels."""
    angle = np.arccos(np.where(z.real < 0, -z, z))
    u, v, result = angle.real, np.abs(angle.imag), np.empty_like(z)
    result.real = np.where(v > 1, np.abs(z.imag) / np.tanh(v), np.cosh(v) * np.sin(u))
    result.imag = v
    return result


@unary("tf.Rsqrt", "tfl.rsqrt", *hlo("rsqrt"), "math.rsqrt", flops=2, precise=True)
def rsqrt(x: Array) -> Array:
    return 1 / np.sqrt(x)


def _half_exp(x: Array) -> Array:
    """eˣ/2 as chlo's lowering has it: rounding x + log ½ costs a few digits at large x."""
    return np.asarray(np.exp(double(x + math.log(0.5))).astype(x.dtype))


@unary("chlo.sinh")
def lowered_sinh(x: Array) -> Array:
    return np.where(abs(x) < 1, np.sinh(double(x)), _half_exp(x) - _half_exp(-x))


@unary("chlo.cosh")
def lowered_cosh(x: Array) -> Array:
    return _half_exp(x) + _half_exp(-x)


@unary(*hlo("cbrt"), "math.cbrt", precise=True)
def cube_root(x: Array) -> Array:
    return x ** (1 / 3) if x.dtype.kind == "c" else np.cbrt(x)


@unary("tf.Log1p", *hlo("log_plus_one"), "math.log1p", precise=True)
def log_one_plus(x: Array) -> Array:
    if x.dtype.kind != "c":
        return np.log1p(x)
    # NumPy's complex log1p forms 1 + x, and so loses a small real part.
    from scipy.special import log1p

    return np.asarray(log1p(x))


@binary("tf.Atan2", "tfl.atan2", *hlo_binary("atan2"), "math.atan2", precise=True)
def atan2(y: Array, x: Array) -> Array:
    if x.dtype.kind == "c":
        return np.asarray(-1j * np.log((x + 1j * y) / np.sqrt(x * x + y * y)))
    return np.arctan2(y, x)


@binary("tf.Xlogy", flops=3, precise=True)
def times_log(x: Array, y: Array) -> Array:
    return np.where(x == 0, 0, x * np.log(y))


@binary("tf.Xlog1py", flops=3, precise=True)
def times_log_one_plus(x: Array, y: Array) -> Array:
    return np.where(x == 0, 0, x * log_one_plus(y))


@binary("tf.SqrtGrad", flops=2)
def sqrt_grad(y: Array, dy: Array) -> Array:
    """Here and in RsqrtGrad a zero dy gives zero, also at the pole."""
    return np.where(dy == 0, 0, 0.5 * dy / np.conj(y))


@binary("tf.RsqrtGrad", flops=4)
def rsqrt_grad(y: Array, dy: Array) -> Array:
    return np.where(dy == 0, 0, -0.5 * (dy * np.conj(y)) * np.conj(y * y))


@binary("tf.TanhGrad", flops=3)
def tanh_grad(y: Array, dy: Array) -> Array:
    return np.asarray(dy * (1 - y * y))
