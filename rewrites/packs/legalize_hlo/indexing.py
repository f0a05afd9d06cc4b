"""Gathers, scatters and segment reductions."""

from __future__ import annotations

from irstep.ir import Op, Value
from irstep.ir.dialects.indexing.gather import batch_count
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.elements import dtype_of, float_limits
from irstep.ir.terms.attributes import DimensionNumbers
from irstep.rewrites.hlo.emit import (
    broadcast_to,
    combiner,
    dims,
    extreme,
    i64s,
    region,
    sizes_of,
    splat,
    static,
    with_regions,
)
from irstep.rewrites.rules.ops import mhlo
from irstep.rewrites.rules.rule import Failure, Match, condition

from .declare import all_static, holds_reals, ints, is_constant, lowers, result_type

SCATTERS = {"Update": None, "Add": "add", "Sub": "subtract", "Min": "minimum", "Max": "maximum"}
SEGMENTS = {"Sum": "add", "Prod": "multiply", "Min": "minimum", "Max": "maximum"}


@lowers("GatherV2", where=[is_constant("axis")], name="legalize_gather_v2")
def gather_v2(op: Op, params: Value, indices: Value, axis: Value) -> Value:
    """GatherV2(params, indices, axis) → torch_index_select; negative axes count from the end"""
    along, batch = ints(axis)[0] % len(dims(params)), batch_count(op, len(dims(indices)))
    return mhlo.torch_index_select(params, indices, dim=along, batch_dims=batch)


@lowers("Gather")
def gather(op: Op, params: Value, indices: Value) -> Value:
    """Gather(params, indices) → torch_index_select along axis 0"""
    return mhlo.torch_index_select(params, indices, dim=0, batch_dims=0)


@lowers("GatherNd", where=[all_static])
def gather_nd(op: Op, params: Value, indices: Value) -> Value:
    """GatherNd(params, indices) → gather"""
    (*batch, depth), sizes = static(indices.type), static(params.type)
    numbers = DimensionNumbers(
        "mhlo",
        "gather",
        {
            "offset_dims": range(len(batch), len(batch) + len(sizes) - depth),
            "collapsed_slice_dims": range(depth),
            "start_index_map": range(depth),
            "index_vector_dim": len(batch),
        },
    )
    window = i64s([1] * depth + list(sizes[depth:]))
    return mhlo.gather(params, indices, dimension_numbers=numbers, slice_sizes=window)


def _scatter(name: str | None, x: Value, indices: Value, updates: Value, batch: int) -> Value:
    """The first `batch` axes of `indices` list positions; a further one holds their coordinates."""
    depth = (*dims(indices)[batch:], 1)[0] or 0
    numbers = DimensionNumbers(
        "mhlo",
        "scatter",
        {
            "update_window_dims": range(batch, len(dims(updates))),
            "inserted_window_dims": range(depth),
            "scatter_dims_to_operand_dims": range(depth),
            "index_vector_dim": batch,
        },
    )
    element = x.type.element
    body = combiner(name, element) if name else region([element], lambda old, new: new)
    operands = [x, indices, updates]
    return with_regions("scatter", operands, body, scatter_dimension_numbers=numbers).result


@condition("the number of coordinates is static")
def has_static_depth(m: Match) -> bool | Failure:
    shape = dims(m.root.operands[1])
    return shape[-1:] not in ((), (None,)) or Failure(f"indices are {shape_text(shape)}")


for kind, hlo_name in SCATTERS.items():

    @lowers(
        f"TensorScatter{kind}",
        where=[has_static_depth],
        formula=f"TensorScatter{kind}(x, indices, updates) → scatter by {hlo_name or 'replacing'}",
    )
    def scatter(
        op: Op, x: Value, indices: Value, updates: Value, *, name: str | None = hlo_name
    ) -> Value:
        batch = sizes_of(indices)[:-1]
        if not dims(updates):
            updates = broadcast_to(updates, [*batch, *sizes_of(x)[dims(indices)[-1] :]])
        return _scatter(name, x, indices, updates, len(batch))


@lowers("ScatterNd", where=[all_static])
def scatter_nd(op: Op, indices: Value, updates: Value, shape: Value) -> Value:
    """ScatterNd(indices, updates, shape) → scatter by add into zeros"""
    zeros = splat(0, static(result_type(op)), updates.type.element)
    return _scatter("add", zeros, indices, updates, len(dims(indices)) - 1)


def _empty_segment(name: str, data: Value) -> float:
    """A segment with no elements holds the neutral value; for min and max, a finite one."""
    if name in ("add", "multiply"):
        return int(name == "multiply")
    sign = -1 if name == "maximum" else 1
    if data.type.is_float:
        return sign * float(float_limits(dtype_of(data.type)).max)
    return extreme(data.type.element, sign)


@condition("the result has a static shape")
def gives_static(m: Match) -> bool | Failure:
    type_ = result_type(m.root)
    return type_.static_shape is not None or Failure(f"the result is {shape_text(type_.shape)}")


for kind, combining in SEGMENTS.items():

    @lowers(
        f"UnsortedSegment{kind}",
        where=[gives_static, *([holds_reals] if kind in ("Min", "Max") else [])],
        formula=f"UnsortedSegment{kind}(data, ids, count) → scatter by {combining}",
    )
    def segments(op: Op, data: Value, ids: Value, count: Value, *, name: str = combining) -> Value:
        start = splat(_empty_segment(name, data), static(result_type(op)), data.type.element)
        return _scatter(name, start, ids, data, len(dims(ids)))
