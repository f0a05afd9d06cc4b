"""Gradients of gather, scatter, sort and top_k."""

import math
from collections.abc import Sequence
from dataclasses import astuple
from functools import partial

from irstep.ir import I32, I64, Op, Value, constant
from irstep.ir.build import AttributeLike, build
from irstep.ir.core import Block, Region, clone
from irstep.ir.dialects.access import int_attr
from irstep.ir.dialects.hlo.fields import other_axes
from irstep.ir.dialects.hlo.indexing import GATHER, SCATTER, Slices, slices_of
from irstep.ir.terms.attributes import DimensionNumbers
from irstep.ir.types import tensor
from irstep.rewrites.gradients.gradient import Gradients
from irstep.rewrites.gradients.placeholder import dx_type, inputs_of
from irstep.rewrites.hlo import emit
from irstep.rewrites.rules.ops import mhlo

from .declare import combiner_of, combines_by, conj, constant_from, hlo_gradient, settings_of, shape
from .layout import edges
from .reductions import is_equal


def _numbers(slices: Slices, kind: str, names: Sequence[str]) -> dict[str, AttributeLike]:
    fields = dict(zip((*names[1:], "index_vector_dim"), astuple(slices), strict=True))
    return {names[0]: DimensionNumbers("mhlo", kind, fields)}


def _scatter(slices: Slices, indices: Value, name: str, x: Value, updates: Value) -> Value:
    body = emit.region([x.type.element], (lambda _, new: new) if name == "replace" else mhlo[name])
    numbers = _numbers(slices, "scatter", SCATTER)
    return emit.with_regions("scatter", [x, indices, updates], body, **numbers).result


def _vectors(slices: Slices, indices: Value, by_axis: Sequence[int]) -> Value:
    """Index vectors that each hold the numbers `by_axis` of the axes that they index."""
    numbers, element = [by_axis[axis] for axis in slices.indexed], indices.type.element
    if len(set(numbers)) < 2:
        return emit.splat(max(numbers, default=0), shape(indices), element)
    return emit.spread(constant(numbers, element, "mhlo"), [slices.vector_axis], indices)


def _clamped(slices: Slices, indices: Value, low: Sequence[int], high: Sequence[int]) -> Value:
    if indices.type.element != I32:
        indices = emit.convert(indices, I64)
    return mhlo.clamp(_vectors(slices, indices, low), indices, _vectors(slices, indices, high))


@hlo_gradient("gather", "dynamic_gather", wrt=[0], unless=constant_from(2))
def gather(op: Op, dy: Value) -> Gradients:
    """dx = dy, added into zeros at the indices, which are moved inside as gather moves them"""
    (x, indices), slices = op.operands[:2], slices_of(op, GATHER)
    (sizes,) = settings_of(op, 2, "slice_sizes")
    last = [whole - size for whole, size in zip(shape(x), sizes, strict=True)]
    inside = _clamped(slices, indices, [0] * len(last), last)
    return [_scatter(slices, inside, "add", emit.full(0, x), dy)]


@hlo_gradient("torch_index_select", wrt=[0])
def torch_index_select(op: Op, dy: Value) -> Gradients:
    """dx = dy, added into zeros at the indices"""
    x, indices = op.operands
    rank, depth = len(shape(x)), len(shape(indices))
    axis, batch = int_attr(op, "dim") % rank, int_attr(op, "batch_dims")
    shared = tuple(range(batch + depth if batch < 0 else batch))
    window = (*range(len(shared), axis), *range(axis + depth - len(shared), len(shape(dy))))
    slices = Slices(window, (axis,), shared, shared, (axis,), depth)
    inside = _clamped(slices, indices, [0] * rank, [size - 1 for size in shape(x)])
    return [_scatter(slices, inside, "add", emit.full(0, x), dy)]


def _seen_by(slices: Slices, indices: Value, updates: Value, x: Value) -> Value:
    """The element of `x` that each update meets; 0 for one that falls outside."""
    sizes = [1] * len(shape(x))
    for axis, source in zip(slices.spanned(len(sizes)), slices.window, strict=True):
        sizes[axis] = shape(updates)[source]
    margins = [size if axis in slices.indexed else 0 for axis, size in enumerate(sizes)]
    near = _clamped(slices, indices, [-margin for margin in margins], shape(x))
    operands = [
        emit.pad(x, edges(margins, margins)),
        emit.add(near, _vectors(slices, near, margins)),
    ]
    attributes = _numbers(slices, "gather", GATHER) | {"slice_sizes": emit.i64s(sizes)}
    return build("mhlo.gather", operands, attributes).result


def _is_unusual(op: Op) -> str | None:
    if combiner_of(op) == "multiply" and not op.attr("unique_indices"):
        return "it multiplies, and its indices are not stated to be unique"
    return combines_by("add", "subtract", "replace", "maximum", "minimum", "multiply")(op)


@hlo_gradient("scatter", unless=_is_unusual)
def scatter(op: Op, dy: Value) -> Gradients:
    """dx = dy and dupdates = gather(dy), each where it counts toward the result"""
    (x, indices, updates), slices, name = op.operands, slices_of(op, SCATTER), combiner_of(op)
    seen, scattered = (
        partial(_seen_by, slices, indices, updates),
        partial(_scatter, slices, indices),
    )
    if name == "add":
        return [dy, None, seen(dy)]
    if name == "subtract":
        return [dy, None, mhlo.negate(seen(dy))]
    if name == "multiply":
        return [scattered(name, dy, conj(updates)), None, seen(emit.multiply(dy, conj(x)))]
    if name == "replace":
        # Numbering the updates tells which one is left where several meet.
        numbers = emit.add(emit.iota([math.prod(shape(updates))], I32, 0), 1)
        numbers = emit.reshape(numbers, shape(updates))
        left = scattered(name, emit.splat(0, shape(x), I32), numbers)
        dupdates = emit.select(emit.compare("EQ", seen(left), numbers), seen(dy), 0)
        return [emit.select(emit.compare("EQ", left, 0), dy, 0), None, dupdates]
    stays, wins = is_equal(x, op.result), is_equal(updates, seen(op.result))
    share = emit.divide(dy, scattered("add", stays, wins))
    return [emit.multiply(stays, share), None, emit.multiply(wins, seen(share))]


def _put_back(x: Value, places: Value, dy: Value, axis: int) -> Value:
    """Zeros like `x`, with each dy at its place along `axis`."""
    rank = len(shape(x))
    others = other_axes(rank, [axis])
    slices = Slices((), (axis,), others, others, (axis,), rank)
    return _scatter(slices, places, "add", emit.full(0, x), dy)


@hlo_gradient("sort")
def sort(op: Op, *dys: Value) -> Gradients:
    """dxᵢ = dyᵢ, put back in the order of x"""
    x = op.operands[0]
    axis = int_attr(op, "dimension", -1) % len(shape(x))
    compare = Block([*(v.type for v in op.body.arguments), *[tensor((), I32)] * 2])
    copies = dict(zip(op.body.arguments, compare.arguments, strict=False))
    for inner in op.body:
        for result in compare.append(clone(inner, copies)).results:
            result.name = ""
    operands, body = [*op.operands, emit.iota(shape(x), I32, axis)], Region([compare])
    places = emit.with_regions("sort", operands, body, dimension=axis, is_stable=True).results[-1]
    dxs = [
        _put_back(v, places, dy, axis) if dx_type(v) else None
        for v, dy in zip(op.operands, dys, strict=True)
    ]
    return dxs + [None] * (len(inputs_of(op)) - len(dxs))


@hlo_gradient("chlo.top_k", "mhlo.topk")
def top_k(op: Op, dy: Value, _: Value) -> Gradients:
    """dx = zeros, with dy at the indices"""
    (x,) = op.operands
    return [_put_back(x, op.results[1], dy, len(shape(x)) - 1)]
