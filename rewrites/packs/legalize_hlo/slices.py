"""Slices, splits and padding."""

from __future__ import annotations

from itertools import accumulate, pairwise

from irstep.ir import Op, Value
from irstep.ir.dialects.access import constant_ints, int_attr, str_attr
from irstep.ir.dialects.indexing.strided import AxisCut, axis_cuts
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.types import Shape
from irstep.rewrites.hlo.emit import (
    Size,
    Term,
    box,
    concatenate,
    cut,
    dims,
    i64s,
    pad,
    reshape,
    reverse,
    scalar,
    size_of,
    sizes_of,
    splat,
    static,
)
from irstep.rewrites.rules.ops import mhlo
from irstep.rewrites.rules.rule import Failure, Match, condition

from .declare import all_static, ints, is_constant, is_static, lowers, result_type

_KNOWN_BOUNDS = [is_constant(name) for name in ("begin", "end", "strides")]


def _unpacked(vector: Value) -> list[Value]:
    return [reshape(cut(vector, 0, n, n + 1), ()) for n in range(static(vector.type)[0])]


@condition("a size of −1 has a constant begin")
def knows_slice_sizes(m: Match) -> bool | Failure:
    _, begin, size = m.root.operands
    if -1 not in ints(size) or constant_ints(begin) is not None:
        return True
    return Failure(f"size is {list(ints(size))}, and begin is not a constant")


@lowers("Slice", where=[is_static("begin"), is_constant("size"), knows_slice_sizes])
def slice_(op: Op, x: Value, begin: Value, size: Value) -> Value:
    """Slice(x, begin, size) → slice; or dynamic_slice if begin is not a constant"""
    starts = constant_ints(begin)
    if starts is None:
        return mhlo.dynamic_slice(x, *_unpacked(begin), slice_sizes=i64s(ints(size)))
    spans = enumerate(zip(starts, ints(size), strict=True))
    return box(x, starts, [size_of(x, axis) if n == -1 else at + n for axis, (at, n) in spans])


@lowers("XlaDynamicSlice", where=[is_static("begin"), is_constant("size")])
def dynamic_slice(op: Op, x: Value, begin: Value, size: Value) -> Value:
    """XlaDynamicSlice(x, begin, size) → dynamic_slice"""
    return mhlo.dynamic_slice(x, *_unpacked(begin), slice_sizes=i64s(ints(size)))


@lowers("XlaDynamicUpdateSlice", where=[is_static("begin")])
def dynamic_update_slice(op: Op, x: Value, update: Value, begin: Value) -> Value:
    """XlaDynamicUpdateSlice(x, update, begin) → dynamic_update_slice"""
    return mhlo.dynamic_update_slice(x, update, *_unpacked(begin))


def _cuts(op: Op, shape: Shape) -> list[AxisCut | None]:
    """None stands for a new axis."""
    return list(axis_cuts(op, shape, [ints(bound) for bound in op.operands[1:4]]))


def _picked(axis_cut: AxisCut) -> range | None:
    """The indices that are taken, in order; None along a dynamic axis."""
    if axis_cut.dim is None or axis_cut.index is None:
        return None
    found = range(axis_cut.dim)[axis_cut.index]
    return range(found, found + 1) if isinstance(found, int) else found or range(0)


def _ascending(picked: range) -> range:
    return picked if picked.step > 0 else picked[::-1]


@condition("dynamic axes are taken whole")
def cuts_static_axes(m: Match) -> bool | Failure:
    shape = dims(m.root.operands[0])
    for axis, found in enumerate(filter(None, _cuts(m.root, shape))):
        if found.dim is None and found.index not in (slice(None), slice(None, None, 1)):
            return Failure(f"axis {axis} of {shape_text(shape)} is cut")
    return True


@lowers("StridedSlice", where=[*_KNOWN_BOUNDS, cuts_static_axes])
def strided_slice(op: Op, x: Value, begin: Value, end: Value, strides: Value) -> Value:
    """→ slice, reverse where a stride is negative, and reshape for new and dropped axes"""
    cuts = _cuts(op, dims(x))
    picks = list(map(_picked, filter(None, cuts)))
    spans = [None if picked is None else _ascending(picked) for picked in picks]
    limits: list[Size] = [
        size_of(x, axis) if span is None else span[-1] + 1 if span else 0
        for axis, span in enumerate(spans)
    ]
    y = box(x, [s.start if s else 0 for s in spans], limits, [s.step if s else 1 for s in spans])
    y = reverse(y, [axis for axis, picked in enumerate(picks) if picked and picked.step < 0])
    if all(found and not found.shrinks for found in cuts):
        return y
    lengths = iter(sizes_of(y))
    sizes = [(next(lengths), found.shrinks) if found else (1, False) for found in cuts]
    return reshape(y, [size for size, dropped in sizes if not dropped])


@lowers("StridedSliceGrad", where=[*_KNOWN_BOUNDS, all_static])
def strided_slice_gradient(
    op: Op, shape: Value, begin: Value, end: Value, strides: Value, dy: Value
) -> Value:
    """→ dy, padded with zeros around and between its elements"""
    sizes = static(result_type(op))
    picks = [_picked(found) or range(0) for found in filter(None, _cuts(op, sizes))]
    spans, edges = list(map(_ascending, picks)), []
    for span, size in zip(spans, sizes, strict=True):
        edges += [span[0], size - 1 - span[-1]] if span else [0, size]
    dy = reshape(dy, list(map(len, picks)))
    dy = reverse(dy, [axis for axis, picked in enumerate(picks) if picked.step < 0])
    return pad(dy, edges, 0, [span.step - 1 for span in spans])


def _split_axis(op: Op) -> tuple[Value, int]:
    if op.name == "tf.Split":
        x, axis = op.operands[1], ints(op.operands[0])[0]
    else:
        x, axis = op.operands[0], ints(op.operands[2])[0]
    return x, axis % len(dims(x))


@condition("the axis that is split is static")
def splits_static_axis(m: Match) -> bool | Failure:
    x, axis = _split_axis(m.root)
    return dims(x)[axis] is not None or Failure(f"axis {axis} of {shape_text(dims(x))} is dynamic")


def _pieces(op: Op) -> list[Value]:
    x, axis = _split_axis(op)
    lengths = [(result_type(op, n).shape or ())[axis] or 0 for n in range(len(op.results))]
    return [cut(x, axis, *span) for span in pairwise(accumulate(lengths, initial=0))]


@lowers("Split", where=[is_constant("axis"), splits_static_axis])
def split(op: Op, axis: Value, x: Value) -> list[Value]:
    """Split(axis, x) → a slice for each result"""
    return _pieces(op)


@lowers("SplitV", where=[is_constant("sizes"), is_constant("axis"), splits_static_axis])
def split_v(op: Op, x: Value, sizes: Value, axis: Value) -> list[Value]:
    """SplitV(x, sizes, axis) → a slice for each size"""
    return _pieces(op)


@lowers("Unpack")
def unpack(op: Op, x: Value) -> list[Value]:
    """Unpack(x) → a slice for each result, without the axis"""
    axis = int_attr(op, "axis", 0) % len(dims(x))
    sizes = [size for n, size in enumerate(sizes_of(x)) if n != axis]
    return [reshape(cut(x, axis, n, n + 1), sizes) for n in range(len(op.results))]


def _padded(op: Op, x: Value, paddings: Value, fill: Term) -> Value:
    if (edges := constant_ints(paddings)) is not None:
        return pad(x, edges, fill)
    rank = len(dims(x))
    low, high = (reshape(cut(paddings, 1, side, side + 1), [rank]) for side in (0, 1))
    value = fill if isinstance(fill, Value) else scalar(fill, x.type.element)
    between = splat(0, [rank], paddings.type.element)
    return mhlo.dynamic_pad(x, value, low, high, between, type=result_type(op))


@lowers("Pad", where=[is_static("paddings")])
def pad_(op: Op, x: Value, paddings: Value) -> Value:
    """Pad(x, paddings) → pad with 0; or dynamic_pad if the paddings are not a constant"""
    return _padded(op, x, paddings, 0)


@lowers("PadV2", where=[is_static("paddings")], name="legalize_pad_v2")
def pad_v2(op: Op, x: Value, paddings: Value, value: Value) -> Value:
    """PadV2(x, paddings, value) → pad; or dynamic_pad if the paddings are not a constant"""
    return _padded(op, x, paddings, reshape(value, ()))


@lowers("MirrorPad", where=[is_static("x"), is_constant("paddings")])
def mirror_pad(op: Op, x: Value, paddings: Value) -> Value:
    """MirrorPad(x, paddings) → concatenate with reversed slices, an axis at a time"""
    skip, edges = int(str_attr(op, "mode") == "REFLECT"), ints(paddings)
    for axis, size in enumerate(static(x.type)):
        low, high = edges[2 * axis : 2 * axis + 2]
        before = [reverse(cut(x, axis, skip, skip + low), [axis])] if low else []
        after = [reverse(cut(x, axis, size - skip - high, size - skip), [axis])] if high else []
        x = concatenate([*before, x, *after], axis)
    return x


@lowers("Roll", where=[is_static("x"), is_constant("shifts"), is_constant("axes")])
def roll(op: Op, x: Value, shifts: Value, axes: Value) -> Value:
    """Roll(x, shifts, axes) → concatenate the tail and the head, an axis at a time"""
    sizes = static(x.type)
    for shift, axis in zip(ints(shifts), (n % len(sizes) for n in ints(axes)), strict=True):
        if head := -shift % (sizes[axis] or 1):
            x = concatenate([cut(x, axis, head, sizes[axis]), cut(x, axis, 0, head)], axis)
    return x
