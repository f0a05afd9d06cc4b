"""Reductions, arg-reductions and scans along axes that an operand gives."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr, constant_ints
from irstep.ir.dialects.array.operands import checked_axis
from irstep.ir.dialects.definition import define
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.dialects.shapes import input_size, normalize_axis
from irstep.ir.elements import Array
from irstep.ir.types import Dim, Shape, Type, tensor

from .arithmetic import divide
from .operands import expect_operands, has_foreign_elements, limits, working

Axes = tuple[int, ...]
Reducer = Callable[[Array, Axes], Array]


def reduced_shape(op: Op, keep: bool) -> Shape | None:
    expect_operands(op, 2)
    x, axes = op.operands
    shape, listed = x.type.shape, constant_ints(axes)
    if shape is None or shape == ():
        return shape
    if listed is None:
        if keep:
            return tuple(1 if dim == 1 else None for dim in shape)
        # tfl lets an axis repeat, so that only a single one tells the rank.
        count = axes.type.size
        if count is None or count > (len(shape) if op.dialect == "tf" else 1):
            return None
        return (None,) * (len(shape) - count)
    gone = {normalize_axis(axis, len(shape)) for axis in listed}
    dims: list[Dim] = [1 if axis in gone else dim for axis, dim in enumerate(shape)]
    return tuple(dim for axis, dim in enumerate(dims) if keep or axis not in gone)


def reduction_type(op: Op) -> Type | None:
    shape = reduced_shape(op, bool_attr(op, "keep_dims", False))
    return None if has_foreign_elements(op) else tensor(shape, op.operands[0].type.element)


def reduction_flops(op: Op) -> int | None:
    """n - 1 steps for n elements."""
    before, after = op.operands[0].type.size, op.result.type.size
    return None if before is None or after is None else max(0, before - after)


def reduction(
    *names: str, flops: Callable[[Op], int | None] = reduction_flops
) -> Callable[[Reducer], Reducer]:
    """Declare `reducer(x, axes)`, which drops the axes."""

    def register(reducer: Reducer) -> Reducer:
        def kernel(call: Call, x: Array, listed: Array) -> Array:
            op = call.op
            if x.ndim == 0 and op.dialect == "tfl":
                return x
            axes = tuple({checked_axis(int(axis), x.ndim) for axis in listed.flat})
            if len(axes) < listed.size and op.dialect == "tf":
                raise DomainError(f"the axes {listed.tolist()} name one axis twice")
            result = reducer(working(x), axes)
            return np.expand_dims(result, axes) if bool_attr(op, "keep_dims", False) else result

        for name in names:
            defaults = {"keep_dims": False} if name.startswith("tfl.") else None
            define(name, infer=reduction_type, flops=flops, defaults=defaults)(kernel)
        return reducer

    return register


@reduction("tf.Sum")
def total(x: Array, axes: Axes) -> Array:
    # NumPy adds pairwise only along the last axis; along others a float32 sum would drift.
    if x.dtype.kind == "f":
        return np.sum(x, axes, np.float64).astype(x.dtype)
    return np.asarray(np.sum(x, axes))


@reduction("tfl.sum")
def lite_total(x: Array, axes: Axes) -> Array:
    """TFLite starts from the first element, so negative zeros add up to -0."""
    sums = total(x, axes)
    if x.dtype.kind != "f" or sums.all() or not x.size:
        return sums
    return np.where(np.signbit(x).all(axes), -abs(sums), sums)


def mean(add_up: Reducer, x: Array, axes: Axes) -> Array:
    sums = add_up(x, axes)
    return divide(sums, np.array(math.prod(x.shape[axis] for axis in axes), sums.dtype))


reduction("tf.Mean", flops=input_size)(partial(mean, total))
reduction("tfl.mean", flops=input_size)(partial(mean, lite_total))


@reduction("tf.Prod", "tfl.reduce_prod")
def product(x: Array, axes: Axes) -> Array:
    return np.asarray(np.prod(x, axes))


@reduction("tf.Max", "tf.Any", "tfl.reduce_any")
def largest(x: Array, axes: Axes) -> Array:
    return np.asarray(np.max(x, axes, initial=limits(x.dtype)[0]))


@reduction("tf.Min", "tf.All", "tfl.reduce_all")
def smallest(x: Array, axes: Axes) -> Array:
    return np.asarray(np.min(x, axes, initial=limits(x.dtype)[1]))


def _since_last_nan(x: Array, axes: Axes, neutral: float) -> Array:
    """TFLite's running extreme becomes NaN at a NaN, and starts anew at the next element."""
    if x.dtype.kind != "f" or not np.isnan(x).any():
        return x
    axes, last = tuple(sorted(axes)), tuple(range(-len(axes), 0))
    moved = np.moveaxis(x, axes, last)
    rows = moved.reshape(*moved.shape[: x.ndim - len(axes)], -1)
    forgotten = np.logical_or.accumulate(np.isnan(rows)[..., ::-1], -1)[..., ::-1]
    forgotten[..., -1] = False
    return np.moveaxis(np.where(forgotten, neutral, rows).reshape(moved.shape), last, axes)


@reduction("tfl.reduce_max")
def lite_largest(x: Array, axes: Axes) -> Array:
    return largest(_since_last_nan(x, axes, -np.inf), axes)


@reduction("tfl.reduce_min")
def lite_smallest(x: Array, axes: Axes) -> Array:
    return smallest(_since_last_nan(x, axes, np.inf), axes)


@reduction("tf.EuclideanNorm", flops=input_size)
def euclidean_norm(x: Array, axes: Axes) -> Array:
    return np.sqrt(total(x * x.conj(), axes))


def position_type(op: Op) -> Type | None:
    """The index type is the result's own parameter, unless an attribute repeats it."""
    shape, index = reduced_shape(op, keep=False), op.attr("output_type")
    return tensor(shape, index) if isinstance(index, Type) else None


def _single_axis(axis: Array, rank: int) -> int:
    if axis.size != 1:
        raise DomainError(f"one axis is needed, not {axis.size}")
    return checked_axis(int(axis.item()), rank)


def _define_position(search: Callable[[Array, int], Array], worst: float, *names: str) -> None:
    @define(*names, infer=position_type, flops=reduction_flops)
    def position(call: Call, x: Array, axis: Array) -> Array:
        """The first of equal elements wins, and a NaN does not, unless in tfl it comes first."""
        along, x = _single_axis(axis, x.ndim), working(x)
        if x.shape[along] == 0:
            raise DomainError(f"{call.op.name} searches an empty axis")
        if x.dtype.kind != "f":
            return search(x, along)
        found = search(np.where(np.isnan(x), worst, x), along)
        return np.where(np.isnan(x.take(0, along)), 0, found) if call.op.dialect == "tfl" else found


_define_position(np.argmax, -np.inf, "tf.ArgMax", "tfl.arg_max")
_define_position(np.argmin, np.inf, "tf.ArgMin", "tfl.arg_min")


def scan_type(op: Op) -> Type:
    reduced_shape(op, keep=True)
    return op.operands[0].type


def _define_scan(step: np.ufunc, *names: str) -> None:
    @define(*names, infer=scan_type, flops=1)
    def scan(call: Call, x: Array, axis: Array) -> Array:
        along = _single_axis(axis, x.ndim)
        order = slice(None, None, -1 if bool_attr(call.op, "reverse", False) else 1)
        running = step.accumulate(np.moveaxis(working(x), along, 0)[order])
        if step is np.add:
            running += 0  # The sums start from +0.
        if bool_attr(call.op, "exclusive", False):
            running = np.concatenate([np.full_like(running[:1], step.identity), running[:-1]])
        return np.moveaxis(running[order], 0, along)


_define_scan(np.add, "tf.Cumsum", "tfl.cumsum")
_define_scan(np.multiply, "tf.Cumprod")
_define_scan(np.logaddexp, "tf.CumulativeLogsumexp")
