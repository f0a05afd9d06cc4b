"""Max and average pooling, and their gradients."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import constant_ints, int_attr
from irstep.ir.dialects.definition import FlopRule, define
from irstep.ir.dialects.math.activation import clamped
from irstep.ir.dialects.math.operands import working
from irstep.ir.dialects.runtime import Call, UnsupportedError
from irstep.ir.elements import Array, dtype_of, float_limits, is_float
from irstep.ir.types import Type, tensor

from .lite_layers import NO_ACTIVATION
from .operands import of_rank, shape_held_by, sizes_in, unless_quantized, working_floats
from .window import (
    Slide,
    Window,
    per_axis,
    require_gradient_shape,
    slid_shape,
    tf_slides,
    tfl_slides,
)

Geometry = tuple[Sequence[int], Sequence[Slide]]
"""A window's size and slide on every axis; in the op's own order, whatever its data format."""


def _rank(op: Op) -> int:
    return 5 if "3D" in op.name else 4


def _is_vectorized(op: Op) -> bool:
    return op.attr("data_format") == "NCHW_VECT_C"


def _geometry(op: Op, given: Sequence[Array] = ()) -> Geometry:
    """`given` holds `ksize` and `strides` for the V2 ops, which take them as operands."""
    if op.dialect == "tfl":
        taps = (1, int_attr(op, "filter_height"), int_attr(op, "filter_width"), 1)
        return taps, (Slide(), *tfl_slides(op, "hw"), Slide())
    if given:
        ksize, strides = (sizes_in(values, 4, least=1) for values in given)
    else:
        ksize, strides = (per_axis(op, name, _rank(op)) for name in ("ksize", "strides"))
    return ksize, tf_slides(op, strides)


def _known_geometry(op: Op) -> Geometry | None:
    given = [constant_ints(value) for value in op.operands[-2:]] if op.name.endswith("V2") else []
    return None if None in given else _geometry(op, [np.array(values) for values in given])


def _window(call: Call, shape: tuple[int, ...], given: Sequence[Array] = ()) -> Window:
    if _is_vectorized(call.op):
        raise UnsupportedError("pooling in the data format NCHW_VECT_C is unsupported")
    of_rank(shape, _rank(call.op), "the input")
    return Window(call, shape, *_geometry(call.op, given))


def _pooled_type(op: Op) -> Type:
    x, geometry = op.operands[0].type, _known_geometry(op)
    if _is_vectorized(op):
        return tensor(None, x.element)
    shape = of_rank(x.shape, _rank(op), "the input")
    if geometry is None:
        return tensor([None] * len(shape), x.element)
    return tensor(slid_shape(geometry[1], shape, tuple(geometry[0])), x.element)


def _per_tap(position: int | None = None) -> FlopRule:
    """One operation for each tap of each window; the operand at `position`, or else the result,
    has an element for each window."""

    def flops(op: Op) -> int | None:
        windows = (op.result if position is None else op.operands[position]).type.size
        geometry = _known_geometry(op)
        return None if windows is None or geometry is None else windows * math.prod(geometry[0])

    return flops


def _tap_axes(window: Window) -> tuple[int, ...]:
    return tuple(range(-len(window.taps), 0))


def _maxima(window: Window, x: Array) -> Array:
    """NaN and infinities carry through."""
    lowest = -math.inf if is_float(x.dtype) else np.iinfo(x.dtype).min
    return np.asarray(window.patches(x, lowest).max(_tap_axes(window)))


def _counts(window: Window, like: Array) -> Array:
    """For each window, how many of its taps are not padding, which an average leaves out."""
    return np.asarray(window.view(window.padded(np.ones((), like.dtype))).sum(_tap_axes(window)))


@define("tf.MaxPool", "tf.MaxPoolV2", "tf.MaxPool3D", infer=_pooled_type, flops=_per_tap())
def max_pool(call: Call, x: Array, *given: Array) -> Array:
    """In 2D the CPU kernels start from the least finite value, and pass over NaN."""
    window, x = _window(call, x.shape, given), working(x)
    if is_float(x.dtype) and x.ndim == 4:
        x = np.fmax(x, float(float_limits(dtype_of(call.op.result.type)).min))
    return _maxima(window, x)


@define("tf.AvgPool", "tf.AvgPool3D", infer=_pooled_type, flops=_per_tap())
def average_pool(call: Call, x: Array) -> Array:
    window, x = _window(call, x.shape), working_floats(call, x)
    return np.asarray(window.patches(x).sum(_tap_axes(window)) / _counts(window, x))


_lite_type = unless_quantized(_pooled_type)


@define("tfl.max_pool_2d", infer=_lite_type, flops=_per_tap(), defaults=NO_ACTIVATION)
def lite_max_pool(call: Call, x: Array) -> Array:
    return clamped(call.op, max_pool(call, x))


@define("tfl.average_pool_2d", infer=_lite_type, flops=_per_tap(), defaults=NO_ACTIVATION)
def lite_average_pool(call: Call, x: Array) -> Array:
    return clamped(call.op, average_pool(call, x))


def _average_gradient_type(op: Op) -> Type:
    shape = of_rank(shape_held_by(op.operands[0]), _rank(op), "the input")
    return tensor(shape, op.operands[1].type.element)


@define("tf.AvgPoolGrad", "tf.AvgPool3DGrad", infer=_average_gradient_type, flops=_per_tap(1))
def average_pool_gradient(call: Call, sizes: Array, dy: Array) -> Array:
    window, dy = _window(call, sizes_in(sizes, _rank(call.op))), working_floats(call, dy)
    require_gradient_shape(dy, window.stops)
    share, padded = dy / _counts(window, dy), window.padded(np.zeros((), dy.dtype))
    for under in window.by_tap(window.view(padded)):
        under += share
    return window.unpadded(padded)


def _winners(window: Window, x: Array, maxima: Array, *, ties: bool = False) -> Iterator[Array]:
    """For each tap, the windows in which it is the first maximum; with `ties`, any maximum."""
    require_gradient_shape(maxima, window.stops)
    undecided = np.ones(window.stops, bool)
    on_tensor = window.by_tap(window.view(window.padded(np.True_)))
    for under, inside in zip(window.by_tap(window.patches(x)), on_tensor, strict=True):
        wins = ((under == maxima) | np.isnan(under)) & inside & undecided
        if not ties:
            undecided &= ~wins
        yield wins


def _max_gradient_type(op: Op) -> Type:
    shape = of_rank(op.operands[0].type.shape, _rank(op), "the input")
    return tensor(shape, op.operands[2].type.element)


@define(
    "tf.MaxPoolGrad",
    "tf.MaxPoolGradV2",
    "tf.MaxPool3DGrad",
    infer=_max_gradient_type,
    flops=_per_tap(2),
)
def max_pool_gradient(call: Call, x: Array, y: Array, dy: Array, *given: Array) -> Array:
    """As on TensorFlow's CPU: in 2D the first maximum takes all; in 3D each tie with `y` does."""
    window, x, dy = _window(call, x.shape, given), working(x), working(dy)
    require_gradient_shape(dy, window.stops)
    padded, in_3d = window.padded(np.zeros((), dy.dtype)), x.ndim == 5
    winners = _winners(window, x, working(y) if in_3d else _maxima(window, x), ties=in_3d)
    for under, wins in zip(window.by_tap(window.view(padded)), winners, strict=True):
        under += np.where(wins, dy, 0)
    return window.unpadded(padded)


@define(
    "tf.MaxPoolGradGrad",
    "tf.MaxPoolGradGradV2",
    "tf.MaxPool3DGradGrad",
    infer=_pooled_type,
    flops=_per_tap(),
)
def max_pool_second_gradient(call: Call, x: Array, y: Array, ddx: Array, *given: Array) -> Array:
    window, result = _window(call, x.shape, given), np.zeros(y.shape, ddx.dtype)
    winners = _winners(window, working(x), working(y))
    for under, wins in zip(window.by_tap(window.patches(ddx)), winners, strict=True):
        np.copyto(result, under, where=wins)
    return result
