"""Comparisons, and the tests for infinities and NaN."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import enum_attr, float_attr
from irstep.ir.elements import Array
from irstep.ir.traits import hlo

from .elementwise import binary, boolean, elementwise_type, hlo_binary, pointwise, unary

RELATIONS: dict[str, np.ufunc] = {
    "EQ": np.equal,
    "NE": np.not_equal,
    "LT": np.less,
    "LE": np.less_equal,
    "GT": np.greater,
    "GE": np.greater_equal,
}
_ORDERS = ("NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED")
_NAMES = {
    "EQ": ("tfl.equal",),
    "NE": ("tfl.not_equal",),
    "LT": ("tf.Less", "tfl.less"),
    "LE": ("tf.LessEqual", "tfl.less_equal"),
    "GT": ("tf.Greater", "tfl.greater"),
    "GE": ("tf.GreaterEqual", "tfl.greater_equal"),
}
for relation, names in _NAMES.items():
    binary(*names, gives=boolean)(RELATIONS[relation])


@pointwise("tf.Equal", "tf.NotEqual", infer=elementwise_type(2, boolean))
def equality(op: Op, x: Array, y: Array) -> Array:
    """Where that is no error, tensors that do not broadcast are unequal as a whole."""
    sizes = zip(x.shape[::-1], y.shape[::-1], strict=False)
    is_apart = any(a != b and 1 not in (a, b) for a, b in sizes)
    if is_apart and op.attr("incompatible_shape_error") is False:
        return np.array(op.name == "tf.NotEqual")
    return np.asarray(x == y if op.name == "tf.Equal" else x != y)


def total_order(x: Array) -> Array:
    """Integers that order as IEEE's totalOrder does: -NaN < -inf < -0 < +0 < inf < NaN."""
    bits = x.view(f"i{x.dtype.itemsize}")
    return np.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)


@pointwise(*hlo_binary("compare"), infer=elementwise_type(2, boolean))
def compare(op: Op, x: Array, y: Array) -> Array:
    if x.dtype.kind == "f" and enum_attr(op, "compare_type", _ORDERS, "NOTYPE") == "TOTALORDER":
        x, y = total_order(x), total_order(y)
    return np.asarray(RELATIONS[enum_attr(op, "comparison_direction", RELATIONS)](x, y))


@pointwise("tf.ApproximateEqual", infer=elementwise_type(2, boolean), flops=3)
def approximately_equal(op: Op, x: Array, y: Array) -> Array:
    distance = abs(x - y)
    return distance <= np.array(float_attr(op, "tolerance", 1e-5)).astype(distance.dtype)


unary("tf.IsFinite", *hlo("is_finite"), "math.isfinite", gives=boolean)(np.isfinite)
unary("tf.IsInf", "chlo.is_inf", "math.isinf", gives=boolean)(np.isinf)
unary("tf.IsNan", "math.isnan", gives=boolean)(np.isnan)
unary("chlo.is_pos_inf", gives=boolean)(np.isposinf)
unary("chlo.is_neg_inf", gives=boolean)(np.isneginf)
