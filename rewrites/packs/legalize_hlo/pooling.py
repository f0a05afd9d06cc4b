"""Pooling and its gradients, as windows that reduce or select."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

from irstep.ir import Op, Type, Value
from irstep.ir.dialects.access import constant_ints
from irstep.ir.dialects.nn.window import Slide, per_axis, tf_slides
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.types import Shape
from irstep.rewrites.hlo.emit import (
    combiner,
    compare,
    convert,
    dims,
    divide,
    for_sums,
    i64s,
    pad,
    reduce_window,
    region,
    scalar,
    splat,
    static,
    with_regions,
)
from irstep.rewrites.rules.rule import Failure, Match, condition

from .declare import all_static, holds_floats, ints, lowers, result_type
from .layers import has_plain_format


@dataclass(frozen=True)
class Pool:
    """A window over a tensor of `shape`, along every axis."""

    shape: Shape
    taps: tuple[int, ...]
    slides: list[Slide]

    @classmethod
    def of(cls, op: Op, shape: Shape) -> Pool:
        if op.name.endswith("V2"):
            taps, strides = map(ints, op.operands[-2:])
        else:
            taps, strides = (per_axis(op, name, len(shape)) for name in ("ksize", "strides"))
        return cls(shape, taps, tf_slides(op, strides))

    @property
    def strides(self) -> list[int]:
        return [slide.stride for slide in self.slides]

    @property
    def padding(self) -> list[tuple[int, int]]:
        axes = zip(self.slides, self.shape, self.taps, strict=True)
        return [slide.padding(size or 1, taps) for slide, size, taps in axes]

    def reduce(self, name: str, x: Value) -> Value:
        return reduce_window(name, x, self.taps, self.padding, self.strides)

    def counts(self, element: Type) -> Value | int:
        """How many taps of each window are not padding."""
        if not any(map(any, self.padding)):
            return math.prod(self.taps)
        return self.reduce("add", splat(1, [size or 1 for size in self.shape], element))


@condition("the window is known, and under SAME padding the axes that it spans are static")
def has_known_window(m: Match) -> bool | Failure:
    op, shape = m.root, dims(m.root.operands[0])
    if op.name.endswith("V2") and None in map(constant_ints, op.operands[-2:]):
        return Failure("ksize and strides are not both constants")
    pool = Pool.of(op, shape)
    axes = zip(pool.slides, shape, pool.taps, strict=True)
    unknown = any(s.pads is None and size is None and taps > 1 for s, size, taps in axes)
    return not unknown or Failure(f"the input is {shape_text(shape)}")


@lowers("MaxPool", "MaxPoolV2", "MaxPool3D", where=[has_plain_format, has_known_window])
def max_pool(op: Op, x: Value, *window: Value) -> Value:
    """MaxPool(x) → reduce_window by maximum"""
    return Pool.of(op, dims(x)).reduce("maximum", x)


@lowers("AvgPool", "AvgPool3D", where=[holds_floats, has_plain_format, has_known_window])
def average_pool(op: Op, x: Value) -> Value:
    """AvgPool(x) → reduce_window by add, divided by the count of elements in each window"""
    pool = Pool.of(op, dims(x))
    sums = pool.reduce("add", for_sums(x))
    return convert(divide(sums, pool.counts(sums.type.element)), x.type.element)


@lowers("MaxPoolGrad", "MaxPoolGradV2", "MaxPool3DGrad", where=[has_plain_format, has_known_window])
def max_pool_gradient(op: Op, x: Value, y: Value, dy: Value, *window: Value) -> Value:
    """→ select_and_scatter: each dy is added where its window has its first maximum"""
    pool, element = Pool.of(op, dims(x)), x.type.element
    return with_regions(
        "select_and_scatter",
        [x, dy, scalar(0, element)],
        region([element], partial(compare, "GE")),
        combiner("add", element),
        window_dimensions=i64s(pool.taps),
        window_strides=i64s(pool.strides),
        padding=i64s(pool.padding),
    ).result


@lowers("AvgPoolGrad", "AvgPool3DGrad", where=[has_plain_format, all_static])
def average_pool_gradient(op: Op, sizes: Value, dy: Value) -> Value:
    """→ dy / count, spread by the strides, then reduce_window by add"""
    shape, wide = static(result_type(op)), for_sums(dy)
    pool, edges = Pool.of(op, shape), []
    for axis, (low, _) in enumerate(pool.padding):
        spread = (static(dy.type)[axis] - 1) * pool.strides[axis] + 1
        edges += [pool.taps[axis] - 1 - low, shape[axis] + low - spread]
    shares = divide(wide, pool.counts(wide.type.element))
    spaced = pad(shares, edges, 0, [stride - 1 for stride in pool.strides])
    return convert(reduce_window("add", spaced, pool.taps, [(0, 0)] * len(shape)), dy.type.element)
