"""Reductions over the rows that share a segment id."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import constant_ints
from irstep.ir.dialects.definition import InvalidOpError, define
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.dialects.shapes import input_size, shape_text
from irstep.ir.elements import Array, dtype_of, float_limits, is_float
from irstep.ir.types import Dim, Shape, Type, shapes_compatible, tensor

from .arithmetic import divide
from .operands import expect_operands, has_foreign_elements, limits, working

_STEPS: dict[str, np.ufunc] = {
    "Sum": np.add,
    "Prod": np.multiply,
    "Max": np.maximum,
    "Min": np.minimum,
    "Mean": np.add,
    "SqrtN": np.add,
}


def _row_shape(op: Op, data: Shape | None, ids: Shape | None) -> Shape | None:
    """What is left of the data's shape after the axes that the ids cover."""
    if data is None or ids is None:
        return None
    if not shapes_compatible(data[: len(ids)], ids):
        raise InvalidOpError(
            f"the ids of {op.name} are {shape_text(ids)}, which does not begin {shape_text(data)}"
        )
    return data[len(ids) :]


def _stated_count(op: Op) -> Dim:
    count = constant_ints(op.operands[-1])
    if count is None or len(count) != 1:
        return None
    if count[0] < 0:
        raise InvalidOpError(f"{op.name} cannot give {count[0]} rows")
    return count[0]


def _implied_count(op: Op) -> Dim:
    ids = constant_ints(op.operands[-1])
    return None if ids is None else max((-1, *ids)) + 1


def segment_type(op: Op, operands: int, count: Callable[[Op], Dim]) -> Type | None:
    expect_operands(op, operands)
    data = op.operands[0].type
    ids = op.operands[1].type.shape if "nsorted" in op.name else (None,)
    row = _row_shape(op, data.shape, ids)
    shape = None if row is None else (count(op), *row)
    return None if has_foreign_elements(op) else tensor(shape, data.element)


def _check_range(what: str, indices: Array, count: int) -> None:
    outside = (indices < 0) | (indices >= count)
    if outside.any():
        raise DomainError(f"{what} {indices[outside][0]} is not in [0, {count})", range(count))


def _row_count(count: Array) -> int:
    if count.size != 1 or count.item() < 0:
        raise DomainError(f"{count.tolist()} is not a number of rows")
    return int(count.item())


def _sorted_count(ids: Array, count: Array | None) -> int:
    """The rows of the result, for ids that have to be sorted."""
    if ids.ndim != 1:
        raise InvalidOpError(f"sorted segment ids need rank 1, not {ids.ndim}")
    rows = int(ids.max(initial=-1)) + 1 if count is None else _row_count(count)
    if count is None and (ids < 0).any():
        raise DomainError(f"the segment id {ids.min()} is negative", range(ids.size))
    _check_range("the segment id", ids, rows)
    if (ids[1:] < ids[:-1]).any():
        raise DomainError("the segment ids are not sorted")
    return rows


def _identity(call: Call, kind: str) -> float:
    """What an empty segment gives. For Max and Min it is finite."""
    if kind not in ("Max", "Min"):
        return int(kind == "Prod")
    dtype = dtype_of(call.op.result.type)
    if not is_float(dtype):
        return limits(dtype)[kind == "Min"]
    largest = float(float_limits(dtype).max)
    return largest if kind == "Min" else -largest


def _scaled(kind: str, rows: Array, counts: Array) -> Array:
    """Each row divided as `kind` says by the size of its segment."""
    if kind not in ("Mean", "SqrtN"):
        return rows
    sizes = np.maximum(counts, 1).reshape(-1, *[1] * (rows.ndim - 1)).astype(rows.dtype)
    return divide(rows, np.sqrt(sizes) if kind == "SqrtN" else sizes)


def _combined(call: Call, kind: str, rows: Array, ids: Array, count: int, empty: float) -> Array:
    call.reserve((count, *rows.shape[1:]), call.dtype())
    rows = working(rows)
    result = np.full((count, *rows.shape[1:]), empty, rows.dtype)
    present, counts = np.unique(ids, return_counts=True)
    if present.size:
        grouped = rows[np.argsort(ids, kind="stable")]
        totals = _STEPS[kind].reduceat(grouped, np.cumsum(counts) - counts)
        result[present] = _scaled(kind, totals, counts)
    return result


def unsorted_segments(kind: str, call: Call, data: Array, ids: Array, count: Array) -> Array:
    """A row whose id is negative is left out."""
    _row_shape(call.op, data.shape, ids.shape)
    rows, flat = data.reshape(ids.size, *data.shape[ids.ndim :]), ids.reshape(-1)
    kept, empty = flat >= 0, _identity(call, kind)
    _check_range("the segment id", flat[kept], _row_count(count))
    result = _combined(call, kind, rows[kept], flat[kept], _row_count(count), empty)
    return _STEPS[kind](result, empty) if kind in ("Max", "Min") else result


def sorted_segments(
    kind: str, call: Call, data: Array, ids: Array, count: Array | None = None
) -> Array:
    """Without a `count`, an empty segment's Max and Min are 0."""
    _row_shape(call.op, data.shape, ids.shape)
    empty = int(kind == "Prod") if count is None else _identity(call, kind)
    rows = _sorted_count(ids, count)
    if call.op.dialect == "tfl" and np.unique(ids).size < rows:
        raise DomainError("TFLite refuses segment ids that skip a number")
    return _combined(call, kind, data, ids, rows, empty)


def sparse_segments(
    kind: str, call: Call, data: Array, indices: Array, ids: Array, count: Array | None = None
) -> Array:
    if indices.ndim != 1:
        raise InvalidOpError(f"the indices of {call.op.name} have rank {indices.ndim}, need 1")
    _check_range("the index", indices, len(data))
    return sorted_segments(kind, call, data[indices], ids, count)


def sparse_segments_grad(
    kind: str, call: Call, dy: Array, indices: Array, ids: Array, count: Array
) -> Array:
    _row_shape(call.op, indices.shape, ids.shape)
    _check_range("the segment id", ids, len(dy))
    _check_range("the index", indices, _row_count(count))
    shares = _scaled(kind, working(dy), np.bincount(ids, minlength=len(dy)))
    return _combined(call, "Sum", shares[ids], indices, _row_count(count), 0)


def gathered_size(op: Op) -> int | None:
    data, rows = op.operands[0].type.shape, op.operands[1].type.size
    row = None if data is None else tensor(data[1:], op.operands[0].type.element).size
    return None if row is None or rows is None else row * rows


_FAMILIES: tuple[tuple[str, str, Callable[..., Array], int, Callable[[Op], Dim]], ...] = (
    ("tf.UnsortedSegment{}", "Sum Prod Max Min", unsorted_segments, 3, _stated_count),
    ("tfl.unsorted_segment_{}", "Sum Prod Max Min", unsorted_segments, 3, _stated_count),
    ("tf.Segment{}", "Sum Prod Max Min Mean", sorted_segments, 2, _implied_count),
    ("tf.Segment{}V2", "Sum Prod Max Min", sorted_segments, 3, _stated_count),
    ("tfl.segment_{}", "Sum", sorted_segments, 2, _implied_count),
    ("tf.SparseSegment{}", "Sum Mean SqrtN", sparse_segments, 3, _implied_count),
    ("tf.SparseSegment{}WithNumSegments", "Sum Mean SqrtN", sparse_segments, 4, _stated_count),
    ("tf.SparseSegment{}Grad", "Sum Mean SqrtN", sparse_segments_grad, 4, _stated_count),
)
"""The pattern of the names, the reductions, the kernel, its operands, the rows of the result."""

for pattern, kinds, kernel, operands, count in _FAMILIES:
    for kind in kinds.split():
        define(
            pattern.format(kind.lower() if pattern.startswith("tfl.") else kind),
            infer=partial(segment_type, operands=operands, count=count),
            flops=gathered_size if "Sparse" in pattern else input_size,
        )(partial(kernel, kind))


def bincount_type(op: Op) -> Type:
    expect_operands(op, 3)
    size = constant_ints(op.operands[1])
    return tensor([size[0] if size and size[0] >= 0 else None], op.operands[2].type.element)


@define("tf.Bincount", infer=bincount_type, flops=input_size)
def bincount(call: Call, bins: Array, size: Array, weights: Array) -> Array:
    """Empty weights count as ones. Bins past the size are left out."""
    count, flat = _row_count(size), bins.reshape(-1)
    if (flat < 0).any():
        raise DomainError(f"the bin {flat.min()} is negative", range(count))
    rows = weights.reshape(flat.shape) if weights.size else np.ones(flat.shape, weights.dtype)
    return _combined(call, "Sum", rows[flat < count], flat[flat < count], count, 0)
