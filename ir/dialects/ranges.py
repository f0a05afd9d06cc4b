"""The least and the greatest number that a value can hold, as far as the ops behind it tell."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from irstep.ir.core import Op, Value
from irstep.ir.elements import compact, dtype_of, integer_limits
from irstep.ir.traits import hlo
from irstep.ir.types import I1

from .access import constant_of
from .math.activation import FUSED_RANGES
from .math.elementwise import hlo_binary

Range = tuple[float, float]
ANY: Range = (-math.inf, math.inf)
_DEPTH = 8


def range_of(value: Value, passed: Mapping[Value, Sequence[Value]], depth: int = _DEPTH) -> Range:
    """`passed` holds all that each argument of a called function is given. NaN is left aside.
    Wrapping integer arithmetic may give any number."""
    low, high = _of_type(value)
    op = value.op
    if depth and (given := [range_of(v, passed, depth - 1) for v in passed.get(value, ())]):
        return min(low for low, _ in given), max(high for _, high in given)
    if op is None or not depth:
        return low, high
    if (values := constant_of(value)) is not None and values.size and values.dtype.kind not in "cO":
        distinct = compact(values).astype(np.float64)
        return ANY if np.isnan(distinct).any() else (float(distinct.min()), float(distinct.max()))
    found = _FIXED.get(op.name, ANY)
    rule = _RULES.get(op.name)
    if rule is not None and (value.type.is_float or rule in _EXACT):
        found = rule(op, *(range_of(operand, passed, depth - 1) for operand in op.operands))
    if math.isnan(found[0]) or math.isnan(found[1]):
        found = ANY
    found = _clamped(found, FUSED_RANGES.get(str(op.attr("fused_activation_function")), ANY))
    return found if low <= found[0] and found[1] <= high else (low, high)


def _of_type(value: Value) -> Range:
    if value.type.element == I1:
        return 0, 1
    if value.type.is_integer:
        limits = integer_limits(dtype_of(value.type))
        return int(limits.min), int(limits.max)
    return ANY


def _clamped(x: Range, to: Range) -> Range:
    return min(max(x[0], to[0]), to[1]), min(max(x[1], to[0]), to[1])


def _kept(op: Op, x: Range, *others: Range) -> Range:
    return x


def _cast(op: Op, x: Range) -> Range:
    return ANY if op.operands[0].type.is_float and not op.result.type.is_float else x


def _maximum(op: Op, x: Range, y: Range) -> Range:
    return max(x[0], y[0]), max(x[1], y[1])


def _minimum(op: Op, x: Range, y: Range) -> Range:
    return min(x[0], y[0]), min(x[1], y[1])


def _clip(op: Op, *ranges: Range) -> Range:
    x, low, high = (ranges[1], ranges[0], ranges[2]) if op.name in hlo("clamp") else ranges
    return _minimum(op, _maximum(op, x, low), high)


def _activation(op: Op, x: Range) -> Range:
    return _clamped(x, _ACTIVATIONS[op.name])


def _product(op: Op, x: Range, y: Range) -> Range:
    corners = [a * b if a and b else 0 for a in x for b in y]
    least = max(min(corners), 0) if op.operands[0] is op.operands[1] else min(corners)
    return least, max(corners)


_ACTIVATIONS: dict[str, Range] = {
    **dict.fromkeys(("tf.Relu", "tfl.relu"), (0, math.inf)),
    **dict.fromkeys(("tf.Relu6", "tfl.relu6"), (0, 6)),
    "tfl.relu_n1_to_1": (-1, 1),
    "tfl.relu_0_to_1": (0, 1),
}
_NOT_NEGATIVE = (
    *("tf.Exp", "tf.Sqrt", "tf.Rsqrt", "tf.Square", "tf.SquaredDifference", "tf.Softplus"),
    *("tfl.exp", "tfl.sqrt", "tfl.rsqrt", "tfl.square", "tfl.squared_difference", "tf.Shape"),
    *("tf.Abs", "tfl.abs", "math.absf", "math.exp", "math.sqrt", "chlo.square", "tfl.shape"),
    *hlo("abs", "exponential", "sqrt", "rsqrt"),
)
_FIXED: dict[str, Range] = {
    **dict.fromkeys(_NOT_NEGATIVE, (0, math.inf)),
    **dict.fromkeys(
        ("tf.Sigmoid", "tf.Softmax", "tfl.logistic", "tfl.softmax", *hlo("logistic")), (0, 1)
    ),
    **dict.fromkeys(
        (
            *("tf.Tanh", "tf.Sin", "tf.Cos", "tf.Erf", "tf.Sign", "tf.Softsign", "math.tanh"),
            *("tfl.tanh", "tfl.sin", "tfl.cos", "tfl.sign", *hlo("tanh", "sine", "cosine", "sign")),
        ),
        (-1, 1),
    ),
}
_SELECTING = (
    *("tf.Identity", "tf.Reshape", "tf.Transpose", "tf.Squeeze", "tf.ExpandDims", "tf.Slice"),
    *("tf.StridedSlice", "tf.BroadcastTo", "tf.Tile", "tf.GatherV2", "tf.MaxPool", "tf.AvgPool"),
    *("tf.Max", "tf.Min", "tf.Mean", "tfl.reshape", "tfl.transpose", "tfl.squeeze", "tfl.slice"),
    *("tfl.expand_dims", "tfl.strided_slice", "tfl.broadcast_to", "tfl.gather", "tfl.mean"),
    *("tfl.max_pool_2d", "tfl.average_pool_2d", "tfl.reduce_max", "tfl.reduce_min", "tensor.cast"),
    *hlo("reshape", "transpose", "slice", "broadcast_in_dim", "dynamic_broadcast_in_dim"),
)
_RULES: dict[str, Callable[..., Range]] = {
    **dict.fromkeys(_SELECTING, _kept),
    **dict.fromkeys(_ACTIVATIONS, _activation),
    **dict.fromkeys(("tf.Cast", "tfl.cast", *hlo("convert")), _cast),
    **dict.fromkeys(("tf.ClipByValue", *hlo("clamp")), _clip),
    **dict.fromkeys(
        ("tf.Maximum", "tfl.maximum", "arith.maximumf", *hlo_binary("maximum")), _maximum
    ),
    **dict.fromkeys(
        ("tf.Minimum", "tfl.minimum", "arith.minimumf", *hlo_binary("minimum")), _minimum
    ),
    **dict.fromkeys(("tf.Mul", "tfl.mul", "arith.mulf", *hlo_binary("multiply")), _product),
    **dict.fromkeys(
        ("tf.Add", "tf.AddV2", "tfl.add", "arith.addf", *hlo_binary("add")),
        lambda op, x, y: (x[0] + y[0], x[1] + y[1]),
    ),
    **dict.fromkeys(
        ("tf.Sub", "tfl.sub", "arith.subf", *hlo_binary("subtract")),
        lambda op, x, y: (x[0] - y[1], x[1] - y[0]),
    ),
    **dict.fromkeys(
        ("tf.Neg", "tfl.neg", "arith.negf", *hlo("negate")), lambda op, x: (-x[1], -x[0])
    ),
    **dict.fromkeys(("tf.Sum", "tfl.sum"), lambda op, x, axes: (0, math.inf) if x[0] >= 0 else ANY),
}
_EXACT = (_kept, _activation, _cast, _clip, _maximum, _minimum)
