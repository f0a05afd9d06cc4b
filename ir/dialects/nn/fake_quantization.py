"""Ops that round floats to the values that a quantized type can hold, and their gradients."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr, float_attr, int_attr, str_attr
from irstep.ir.dialects.definition import InvalidOpError, define
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.dialects.shapes import normalize_axis, same_type
from irstep.ir.elements import Array
from irstep.ir.types import Type

from .operands import all_but, along, round_half_away, working_floats
from .window import require_gradient_shape


def _bound(values: Array, axis: int | None, x: Array) -> Array:
    """A limit of the range, for the whole tensor or for each index of `axis`."""
    if axis is not None:
        return along(values, normalize_axis(axis, x.ndim), x.shape, "a limit of the range")
    if values.size != 1:
        raise InvalidOpError(f"a limit of the range has {values.size} elements, needs 1")
    return values.reshape(())


def _given_range(op: Op, x: Array, limits: tuple[Array, ...]) -> tuple[Array, Array]:
    """The range of a FakeQuant op, from its operands or else its attributes."""
    if not limits:
        ends = float_attr(op, "min", -6.0), float_attr(op, "max", 6.0)
        if not ends[0] < ends[1]:
            raise InvalidOpError(f"min of {op.name} is not less than its max")
        return np.array(ends[0], x.dtype), np.array(ends[1], x.dtype)
    low, high = (_bound(limit, -1 if "PerChannel" in op.name else None, x) for limit in limits)
    if ((low >= high) & ((low != 0) | (high != 0))).any():
        raise DomainError(f"min of {op.name} is not less than its max")
    return low, high


def _nudged(op: Op, low: Array, high: Array) -> tuple[Array, Array, Array, Array]:
    """The range, shifted so that zero is one of its levels, the step between levels, and the
    levels in one unit."""
    bits = int_attr(op, "num_bits", 8)
    if not 2 <= bits <= 16:
        raise InvalidOpError(f"num_bits of {op.name} is {bits}, needs to be from 2 to 16")
    first, last = int(bool_attr(op, "narrow_range", False)), (1 << bits) - 1
    step = (high - low) / (last - first)
    zero = round_half_away(np.clip(first - low / step, first, last))
    return (first - zero) * step, (last - zero) * step, step, (last - first) / (high - low)


@define("tf.FakeQuantWithMinMaxArgs", "tfl.fake_quant", infer=same_type, flops=6, elementwise=True)
@define(
    "tf.FakeQuantWithMinMaxVars", "tf.FakeQuantWithMinMaxVarsPerChannel", infer=same_type, flops=6
)
def fake_quantize(call: Call, x: Array, *limits: Array) -> Array:
    x = working_floats(call, x)
    given = _given_range(call.op, x, limits)
    low, high, step, density = _nudged(call.op, *given)
    above = np.clip(x, low, high) - low
    # The real kernels differ here, which shows on values halfway between two levels.
    if call.op.dialect == "tfl":
        return np.asarray(round_half_away(above * (1 / step)) * step + low)
    levels = above / step if call.op.name.endswith("Vars") else above * density
    rounded = np.floor(levels - np.floor(-low * density + 0.5) + 0.5) * step
    return np.where(given[0] == given[1], 0, rounded)


def _gradient_types(op: Op) -> list[Type]:
    return [operand.type for operand in op.operands[1:]]


@define(
    "tf.FakeQuantWithMinMaxArgsGradient",
    "tf.FakeQuantWithMinMaxVarsGradient",
    "tf.FakeQuantWithMinMaxVarsPerChannelGradient",
    infer=_gradient_types,
    flops=3,
)
def fake_quantize_gradient(call: Call, dy: Array, x: Array, *limits: Array) -> list[Array]:
    """dy passes straight through within the range; beyond it, it goes to the nearer limit."""
    require_gradient_shape(dy, x.shape)
    given = _given_range(call.op, x, limits)
    low, high, *_ = _nudged(call.op, *given)
    dx = dy * ((x >= low) & (x <= high) | (given[0] == given[1]))
    axes = all_but(-1, x.ndim) if "PerChannel" in call.op.name else None
    beyond = zip((x < low, x > high), limits, strict=False)
    return [dx, *((dy * mask).sum(axes).reshape(limit.shape) for mask, limit in beyond)]


def _axis(op: Op) -> int | None:
    """Here -1 stands for the whole tensor, not for the last axis."""
    axis = int_attr(op, "axis", -1)
    return None if axis == -1 else axis


def _levels(op: Op, bits: int) -> tuple[int, int]:
    signed = bool_attr(op, "signed_input", True)
    valid = range(1, 62 if signed else 63)
    if bits not in valid:
        raise DomainError(f"num_bits of {op.name} is {bits}, not from 1 to {valid[-1]}", valid)
    if not signed:
        return 0, (1 << bits) - 1
    return -(1 << bits - 1) + bool_attr(op, "narrow_range", False), (1 << bits - 1) - 1


@define(*(f"tf.QuantizeAndDequantizeV{n}" for n in (2, 3, 4)), infer=same_type, flops=5)
def quantize_and_dequantize(
    call: Call, x: Array, low: Array, high: Array, bits: Array | None = None
) -> Array:
    """Rounds to a grid through zero, as fine as lets both limits of the range fit."""
    op, axis = call.op, _axis(call.op)
    levels = _levels(op, int_attr(op, "num_bits", 8) if bits is None else int(bits.item()))
    first, last, half, infinity = np.array([*levels, 0.5, np.inf], x.dtype)
    most = np.nextafter(infinity, half)
    range_given = bool_attr(op, "range_given", bits is not None)
    if range_given or axis is not None:
        low, high = _bound(low, axis, x), _bound(high, axis, x)
    if range_given:
        if (low > high).any():
            raise DomainError(f"input_min of {op.name} is more than its input_max")
    elif x.size:
        axes = None if axis is None else all_but(normalize_axis(axis, x.ndim), x.ndim)
        low, high = x.min(axes, keepdims=True), x.max(axes, keepdims=True)
    else:
        return x
    by_low = np.where(first * low > 0, first / low, most)
    by_high = np.where(last * high > 0, last / high, most)
    step = np.where(by_low < by_high, low / first, high / last)
    if range_given:
        high = np.where(by_low < by_high, last * step, high)
        low = np.where(by_low < by_high, low, first * step)
        x = np.maximum(np.minimum(x, high), low)
    scaled = x * np.minimum(by_low, by_high)
    half_up = str_attr(op, "round_mode", "HALF_TO_EVEN") == "HALF_UP"
    return np.asarray((np.floor(scaled + half) if half_up else np.rint(scaled)) * step)


@define("tf.QuantizeAndDequantizeV4Grad", infer=_gradient_types, flops=3)
def quantize_and_dequantize_gradient(
    call: Call, dy: Array, x: Array, low: Array, high: Array
) -> list[Array]:
    """dy passes straight through within the range; the limits get no gradient."""
    require_gradient_shape(dy, x.shape)
    axis = _axis(call.op)
    inside = (x >= _bound(low, axis, x)) & (x <= _bound(high, axis, x))
    return [dy * inside.astype(dy.dtype), np.zeros_like(low), np.zeros_like(high)]
