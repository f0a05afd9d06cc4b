"""Recipes for slices, gathers, scatters and segments."""

from __future__ import annotations

import math
from collections.abc import Sequence
from types import EllipsisType

import numpy as np

from irstep.ir.elements import Array
from irstep.ir.types import I32
from irstep.rewrites.audit import shapes
from irstep.rewrites.audit.draft import Draft, Role, Sample

from . import recipe
from .math import SOME


def indices(d: Draft, shape: Sequence[int], limit: int) -> Array:
    """In order, or else at random."""
    seed = d.choices.below("indices", 8, (3, *[1] * 7))
    if seed:
        return np.asarray(np.random.default_rng(seed).integers(limit, size=shape))
    return np.arange(math.prod(shape)).reshape(shape) % limit


def source(d: Draft, ranks: Sequence[int] = SOME) -> Sample:
    """The first operand, which a resource op takes as a variable."""
    return d.tensor(0, d.shape(ranks), None, Role.VARIABLE if "Resource" in d.name else Role.DATA)


def bounds(d: Draft, shape: Sequence[int]) -> tuple[list[int], list[int]]:
    """Where a slice begins and ends."""
    if not d.choices.chance("part", 0.75):
        return [0] * len(shape), list(shape)
    begin = [d.choices.below("begin", dim) for dim in shape]
    pairs = zip(begin, shape, strict=True)
    return begin, [dim - d.choices.below("end", dim - start) for start, dim in pairs]


@recipe(tf="Slice XlaDynamicSlice", tfl="slice")
def slice_(d: Draft) -> None:
    begin, end = bounds(d, source(d).shape)
    d.ints(1, begin)
    may_be_open = "Xla" not in d.name
    sizes = np.subtract(end, begin)
    d.ints(2, [-1 if may_be_open and d.choices.chance("open", 0.15) else n for n in sizes])


@recipe(tf="XlaDynamicUpdateSlice", tfl="dynamic_update_slice")
def update_slice(d: Draft) -> None:
    begin, end = bounds(d, source(d).shape)
    d.tensor(1, np.subtract(end, begin).tolist())
    d.ints(2, begin, Role.INDICES)


@recipe(
    tf="StridedSlice StridedSliceGrad TensorStridedSliceUpdate ResourceStridedSliceAssign",
    tfl="strided_slice",
)
def strided_slice(d: Draft) -> None:
    shape = tuple(d.ints(0, d.shape(SOME))) if d.has("dy") else source(d).shape
    begin, end = bounds(d, shape)
    is_plain = not d.choices.chance("fancy", 0.6)
    strides = [1 if is_plain else d.choices.pick("stride", (1, 2, -1), (3, 1, 1)) for _ in shape]
    for axis, dim in enumerate(shape):
        if strides[axis] < 0:
            begin[axis], end[axis] = end[axis] - 1, begin[axis] - 1 - dim
        elif not is_plain:
            begin[axis] -= dim * d.choices.chance("from the end", 0.15)
            end[axis] += d.choices.pick("beyond", (0, 2), (5, 1))
    masks = {}
    for name in ("begin", "end", "shrink_axis", "new_axis", "ellipsis"):
        bits = [
            1 << axis for axis in range(len(shape)) if name != "shrink_axis" or strides[axis] == 1
        ]
        if is_plain:
            mask = 0
        elif name in ("begin", "end"):
            mask = sum(d.choices.subset(name, bits))
        else:
            mask = d.choices.pick("bit", bits or [0]) if d.choices.chance(name, 0.3) else 0
        masks[name] = d.attr(f"{name}_mask", mask, 0)
    if not is_plain and len(shape) > 1 and d.choices.chance("short", 0.15):
        del begin[-1], end[-1], strides[-1]
    for name, values in (("begin", begin), ("end", end), ("strides", strides)):
        d.ints(name, values, element=I32)
    if d.has("dy value"):
        index = []
        for axis, ends in enumerate(zip(begin, end, strides, strict=True)):
            on = {name for name, mask in masks.items() if mask >> axis & 1}
            part = slice(
                None if "begin" in on else ends[0], None if "end" in on else ends[1], ends[2]
            )
            special: dict[str, EllipsisType | int | None] = {
                "ellipsis": ...,
                "new_axis": None,
                "shrink_axis": ends[0],
            }
            index.append(next((special[name] for name in special if name in on), part))
        d.tensor("dy value", np.empty(shape)[tuple(index)].shape)


@recipe(tf="Gather GatherV2 ResourceGather", tfl="gather", hlo="torch_index_select")
def gather(d: Draft) -> None:
    x = source(d)
    axis = d.axis(x.rank) if d.has("axis dim") else 0
    most = axis % x.rank if d.has("axis dim") else x.rank - 1
    batch = d.attr("batch_dims", 0, *range(1, most + 1))
    axis = axis if d.has("axis dim") else batch
    shape = (*x.shape[:batch], *shapes.fresh(d.choices, (1, 0, 2)))
    d.ints(1, indices(d, shape, x.shape[axis]), Role.INDICES)
    d.ints("axis dim", axis)


@recipe(tfl="embedding_lookup")
def embedding_lookup(d: Draft) -> None:
    d.ints(0, indices(d, [d.size()], d.tensor(1, d.shape((2, 3))).shape[0]), Role.INDICES)


def points(d: Draft, at: int, shape: Sequence[int]) -> tuple[int, ...]:
    """Draws distinct indices into the first axes of `shape`; gives the shape of what they pick."""
    depth = d.choices.between("depth", 1, len(shape))
    total = math.prod(shape[:depth])
    count = min(total, d.choices.pick("points", (shape[0], 1, 2)))
    flat = np.arange(count) if not d.choices.chance("backwards") else total - 1 - np.arange(count)
    found = np.stack(np.unravel_index(flat, shape[:depth]), -1)
    if d.attr("bad_indices_policy", "", "DEFAULT", "ERROR", "IGNORE") == "IGNORE":
        found[-1, 0] += shape[0] * d.choices.chance("beyond")
    found = found[None] if d.choices.chance("batched", 0.2) else found
    return (*d.ints(at, found, Role.INDICES).shape[:-1], *shape[depth:])


@recipe(
    tf="GatherNd ResourceGatherNd TensorScatter* ResourceScatterNd* ScatterNdNon*",
    tfl="gather_nd",
)
def at_points(d: Draft) -> None:
    picked = points(d, 1, source(d).shape)
    if d.has(2):
        d.tensor(2, picked)


@recipe(tf="ScatterNd", tfl="scatter_nd")
def scatter_nd(d: Draft) -> None:
    shape = d.shape(SOME)
    d.tensor(1, points(d, 0, shape))
    d.ints(2, shape)


@recipe(
    tf=" ".join(f"ResourceScatter{x}" for x in ["Add", "Sub", "Mul", "Div", "Min", "Max", "Update"])
)
def scatter_rows(d: Draft) -> None:
    rows, *rest = source(d).shape
    count = len(d.ints(1, np.arange(min(rows, d.size()))[::-1], Role.INDICES))
    d.tensor(2, () if d.choices.chance("scalar", 0.15) else (count, *rest))


@recipe(tf="SparseToDense", tfl="sparse_to_dense")
def sparse_to_dense(d: Draft) -> None:
    shape = d.shape((1, 2))
    count = min(d.size(), shape[0])
    d.ints(0, np.arange(count)[:, None] % shape)
    d.ints(1, shape)
    d.tensor(2, d.choices.pick("values", ((count,), ())))
    d.tensor(3, ())


@recipe(tf="OneHot", tfl="one_hot")
def one_hot(d: Draft) -> None:
    *shape, depth = d.shape((2, 1, 3))
    d.tensor(2, ())
    d.tensor(3, ())
    rank = d.ints(0, indices(d, shape, depth), Role.INDICES).ndim
    d.ints(1, depth)
    d.attr("axis", -1, *range(rank + 1))


@recipe(tf="TopKV2", tfl="topk_v2", chlo="top_k")
def top_k(d: Draft) -> None:
    d.ints("k", d.choices.between("k", 1, source(d).shape[-1]))


@recipe(tf="Segment* UnsortedSegment* SparseSegment*", tfl="segment_sum unsorted_segment*")
def segments(d: Draft) -> None:
    rows, count, at = source(d).shape[0], d.size("segments"), 1
    is_gradient = d.name.endswith("Grad")
    total, count = (count, rows) if is_gradient else (rows, count)
    if "Sparse" in d.name:
        rows, at = len(d.ints(1, indices(d, [d.size()], total), Role.INDICES)), 2
    ids = indices(d, [rows], count)
    is_sorted = "nsorted" not in d.name
    d.ints(at, np.sort(ids) if is_sorted else ids, Role.FIXED if is_sorted else Role.INDICES)
    d.ints(at + 1, total if is_gradient else count)


@recipe(tf="DynamicPartition")
def partition(d: Draft) -> None:
    d.ints(1, indices(d, source(d).shape[:1], 2))
    d.gives(None, count=2)


@recipe(tf="DynamicStitch ParallelDynamicStitch")
def stitch(d: Draft) -> None:
    count, rest = d.count(0), shapes.fresh(d.choices, (0, 1))
    order = d.choices.shuffled("order", range(2 * d.count(1, (count,))))
    for start in range(0, 2 * count, 2):
        d.ints(0, order[start : start + 2])
        d.tensor(1, (2, *rest))
