"""Activation functions, as ops of their own and fused into tfl ops."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr, float_attr, str_attr
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import UnsupportedError
from irstep.ir.elements import Array, dtype_of, float_limits, is_float
from irstep.ir.traits import hlo

from .elementwise import binary, elementwise_type, pointwise, unary
from .operands import working

_DEFAULT_LEAK = float(np.float32(0.2))
SELU_SCALE = 1.0507009873554804934
SELU_SCALE_ALPHA = 1.7580993408473768599


@unary("tf.Relu")
def relu(x: Array) -> Array:
    return np.maximum(x, 0)


@unary("tfl.relu")
def lite_relu(x: Array) -> Array:
    """-0 keeps its sign."""
    return np.clip(x, 0, np.inf) if x.dtype.kind == "f" else relu(x)


@unary("tf.Relu6", "tfl.relu6", flops=2)
def relu6(x: Array) -> Array:
    return np.clip(x, 0, 6)


@unary("tfl.relu_n1_to_1", flops=2)
def relu_n1_to_1(x: Array) -> Array:
    return np.clip(x, -1, 1)


@unary("tfl.relu_0_to_1", flops=2)
def relu_0_to_1(x: Array) -> Array:
    return np.clip(x, 0, 1)


_FUSED = {"RELU": lite_relu, "RELU6": relu6, "RELU_N1_TO_1": relu_n1_to_1}


FUSED_RANGES = {"RELU": (0, math.inf), "RELU6": (0, 6), "RELU_N1_TO_1": (-1, 1)}


def fused(op: Op, values: Array) -> Array:
    """`values` after the op's `fused_activation_function`."""
    name = str_attr(op, "fused_activation_function", "NONE")
    if name == "NONE":
        return values
    if name in ("TANH", "SIGN_BIT"):
        raise UnsupportedError(f"a fused {name} is unsupported: TFLite's kernels only clamp")
    if name not in _FUSED:
        raise InvalidOpError(f"{op.name} has the unknown fused activation {name}")
    return _FUSED[name](working(np.asarray(values)))


def finite(op: Op, values: Array) -> Array:
    """`values` within the finite range of the op's declared result, also in a wide run."""
    declared = dtype_of(op.result.type)
    if not is_float(declared):
        return values
    most = float(float_limits(declared).max)
    if not values.size or (-most <= values.min() and values.max() <= most):
        return values
    beyond = abs(values) > most
    # Rounding to the declared type first lets NumPy report the overflow that the clamp hides.
    rounded = working(np.where(beyond, values, 0).astype(declared))
    return np.where(beyond, np.clip(rounded, -most, most), values)


def clamped(op: Op, values: Array) -> Array:
    """`fused`, as TFLite's arithmetic applies it: an open end of the activation's range is the
    largest finite value, so these ops never give inf."""
    return finite(op, fused(op, values))


def fusing(name: str, formula: Callable[[Array, Array], Array]) -> None:
    """Declare a binary tfl op that ends in a fused activation."""

    @pointwise(name, infer=elementwise_type(2), defaults={"fused_activation_function": "NONE"})
    def activated(op: Op, x: Array, y: Array) -> Array:
        return clamped(op, formula(x, y))


@pointwise("tf.LeakyRelu", "tfl.leaky_relu", infer=elementwise_type(1), flops=2)
def leaky_relu(op: Op, x: Array) -> Array:
    return np.where(x > 0, x, x * float_attr(op, "alpha", _DEFAULT_LEAK))


@binary("tfl.prelu", flops=2)
def prelu(x: Array, alpha: Array) -> Array:
    return np.where(x >= 0, x, x * alpha)


@unary("tf.Elu", "tfl.elu", flops=2, precise=True)
def elu(x: Array) -> Array:
    return np.where(x < 0, np.expm1(x), x)


@unary("tf.Selu", flops=3, precise=True)
def selu(x: Array) -> Array:
    return np.where(x < 0, SELU_SCALE_ALPHA * np.expm1(x), SELU_SCALE * x)


@unary("tf.Sigmoid", "tfl.logistic", *hlo("logistic"), flops=3, precise=True)
def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


@unary("tf.Softplus", flops=3, precise=True)
def softplus(x: Array) -> Array:
    return np.logaddexp(x, 0)


@unary("tf.Softsign", flops=3)
def softsign(x: Array) -> Array:
    return x / (1 + abs(x))


@unary("tfl.hard_swish", flops=5)
def hard_swish(x: Array) -> Array:
    return x * (relu6(x + 3) / 6)


@pointwise("tfl.gelu", infer=elementwise_type(1), flops=8, precise=True)
def gelu(op: Op, x: Array) -> Array:
    if bool_attr(op, "approximate", False):
        return np.asarray(
            0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))
        )
    from scipy.special import ndtr

    return np.asarray(x * ndtr(x))


@binary("tf.ReluGrad", flops=2)
def relu_grad(dy: Array, x: Array) -> Array:
    return dy * (x > 0)


@binary("tf.Relu6Grad", flops=4)
def relu6_grad(dy: Array, x: Array) -> Array:
    return dy * ((x > 0) & (x < 6))


@pointwise("tf.LeakyReluGrad", infer=elementwise_type(2), flops=3)
def leaky_relu_grad(op: Op, dy: Array, x: Array) -> Array:
    return np.where(x > 0, dy, dy * float_attr(op, "alpha", _DEFAULT_LEAK))


@binary("tf.EluGrad", flops=4)
def elu_grad(dy: Array, y: Array) -> Array:
    return np.where(y < 0, dy * (y + 1), dy)


@binary("tf.SeluGrad", flops=4)
def selu_grad(dy: Array, y: Array) -> Array:
    return np.where(y < 0, dy * (y + SELU_SCALE_ALPHA), dy * SELU_SCALE)


@binary("tf.SoftplusGrad", flops=3, precise=True)
def softplus_grad(dy: Array, x: Array) -> Array:
    return np.asarray(dy / (1 + np.exp(-x)))


@binary("tf.SoftsignGrad", flops=4)
def softsign_grad(dy: Array, x: Array) -> Array:
    return dy / np.square(1 + abs(x))


@binary("tf.SigmoidGrad", flops=3)
def sigmoid_grad(y: Array, dy: Array) -> Array:
    return np.asarray(dy * y * (1 - y))
