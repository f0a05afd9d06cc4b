"""Recipes for the HLO ops that have no twin in tf."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from irstep.ir.attributes import ArrayAttr
from irstep.ir.build import build
from irstep.ir.core import Block, Region
from irstep.ir.terms.attributes import ConvolutionLabels, DimensionNumbers, EnumAttr
from irstep.ir.types import F32, I1, I32, Type, tensor
from irstep.rewrites.audit import shapes
from irstep.rewrites.audit.draft import Draft, Role
from irstep.rewrites.audit.elements import C64

from . import alike, broadcasting, recipe
from .indexing import bounds, indices
from .math import SOME, axes_of

_STARTS = {"add": 0.0, "maximum": -np.inf, "multiply": 1.0, "minimum": np.inf}


def _body(d: Draft, element: Type, name: str, direction: str | None = None) -> None:
    """Adds a region that is one op on two scalars."""
    block = Block([tensor((), element)] * 2)
    compares = {
        "comparison_direction": EnumAttr(d.dialect, "comparison_direction", direction or "")
    }
    op = block.append(build(f"{d.dialect}.{name}", block.arguments, compares if direction else {}))
    block.append(build(f"{d.dialect}.return", op.results, types=[]))
    for value, word in zip((*block.arguments, op.result), ("a", "b", "c"), strict=True):
        value.name = f"%{word}{len(d.regions)}_{len(d.maker.seen)}"
    d.regions.append(Region([block]))


def _numbers(d: Draft, name: str, kind: str, **fields: int | Sequence[int]) -> None:
    d.attr(name, DimensionNumbers(d.dialect, kind, fields))


@recipe(hlo="broadcast_in_dim dynamic_broadcast_in_dim")
def broadcast_in_dim(d: Draft) -> None:
    goal = list(d.shape())
    is_whole = d.choices.chance("whole")
    axes = list(range(len(goal))) if is_whole else d.choices.subset("kept", range(len(goal)))
    axes = d.choices.shuffled("order", axes) if d.choices.chance("shuffled", 0.3) else axes
    x = d.tensor(0, [1 if d.choices.chance("one", 0.2) else goal[axis] for axis in axes])
    axes = d.ints("broadcast_dimensions", axes).tolist()
    for axis, dim in zip(axes, x.shape, strict=True):
        goal[axis] = goal[axis] if dim == 1 else dim
    d.ints(1, goal)
    if d.has(1) and d.choices.chance("known"):
        kept = [n for n, axis in enumerate(axes) if goal[axis] == x.shape[n]]
        d.ints("known_nonexpanding_dimensions", kept)
    d.gives(goal)


@recipe(hlo="broadcast")
def broadcast(d: Draft) -> None:
    d.tensor(0, d.shape((0, 1, 2)))
    d.ints("broadcast_sizes", shapes.fresh(d.choices, (1, 2)))


@recipe(hlo="iota dynamic_iota")
def iota(d: Draft) -> None:
    shape = d.ints(0, d.shape(SOME)).tolist()
    d.attr("iota_dimension", d.axis(len(shape)))
    d.gives(shape, d.choices.pick("element", (F32, I32)))


@recipe(hlo="compare", chlo="broadcast_compare")
def compare(d: Draft) -> None:
    (broadcasting if d.dialect == "chlo" else alike)(d)
    if "compare_type" in d.pattern.attributes or d.choices.chance("typed"):
        name = str(d.element)
        is_whole = d.element is not None and d.element.is_integer
        whole = "UNSIGNED" if name.startswith("u") or name == "i1" else "SIGNED"
        cases = [whole] if is_whole else ["FLOAT", *["TOTALORDER"] * (d.element != C64)]
        d.attr("compare_type", None, *(EnumAttr(d.dialect, "comparison_type", x) for x in cases))


@recipe(hlo="get_dimension_size")
def dimension_size(d: Draft) -> None:
    d.attr("dimension", d.axis(d.tensor(0, shapes.fresh(d.choices, SOME)).rank))


@recipe(hlo="slice real_dynamic_slice")
def slice_(d: Draft) -> None:
    begin, end = bounds(d, d.tensor(0, d.shape(SOME)).shape)
    d.ints("start_indices", begin)
    d.ints("limit_indices", end)
    d.ints("strides", [d.choices.pick("stride", (1, 2), (3, 1)) for _ in begin])


@recipe(hlo="dynamic_slice dynamic_update_slice")
def dynamic_slice(d: Draft) -> None:
    begin, end = bounds(d, d.tensor(0, d.shape(SOME)).shape)
    sizes, at = d.ints("slice_sizes", np.subtract(end, begin)), len(d.operands) - 1
    if d.has("update"):
        d.tensor(1, sizes.tolist())
    d.count(at, [len(begin)])
    for start in begin:
        d.ints(at, start, Role.INDICES, I32)


@recipe(hlo="pad dynamic_pad")
def pad(d: Draft) -> None:
    rank = d.tensor(0, d.shape(SOME)).rank
    d.tensor(1, ())
    for name in ("edge_padding_low", "edge_padding_high", "interior_padding"):
        amounts = (0, 1, 2) if "interior" in name else (0, 1, 2, -1)
        d.ints(name, [d.choices.pick(name, amounts) for _ in range(rank)])


def _reducer(d: Draft, at: int) -> None:
    name = d.choices.pick("reducer", list(_STARTS))
    d.count(at, [1])
    _body(d, d.tensor(at, (), F32, Role.FIXED, np.array(_STARTS[name])).element, name)


@recipe(hlo="reduce")
def reduce(d: Draft) -> None:
    d.count(0, [1])
    d.ints("dimensions", axes_of(d, d.tensor(0, None, F32).rank))
    _reducer(d, 1)


@recipe(hlo="all_reduce all_gather reduce_scatter all_to_all collective_permute")
def collective(d: Draft) -> None:
    """Among two devices."""
    d.count(0, [1])
    rows, *rest = d.tensor(0, (2 * d.size(), d.size()), F32).shape
    d.ints("replica_groups", [[0, 1]])
    d.ints("source_target_pairs", [[0, 1], [1, 0]])
    for name in ("all_gather_dim", "scatter_dimension", "split_dimension", "concat_dimension"):
        d.attr(name, 0)
    d.attr("split_count", 2)
    if "reduce" in d.name:
        _body(d, F32, "add")
    d.gives(({"gather": 2 * rows, "scatter": rows // 2}.get(d.name.split("_")[-1], rows), *rest))


@recipe(hlo="custom_call")
def custom_call(d: Draft) -> None:
    """The one target whose meaning is known."""
    d.count(0, [1])
    d.gives(d.tensor(0).shape, d.element)
    d.attr("call_target_name", "Sharding")


def _windows(d: Draft, shape: Sequence[int], given: Sequence[int] = ()) -> list[int]:
    """Gives the sizes of the result."""
    sizes = d.ints("window_dimensions", given or [d.choices.between("window", 1, n) for n in shape])
    strides = d.ints("window_strides", [d.choices.pick("stride", (1, 2)) for _ in shape])
    ends = d.ints("padding", [[d.choices.below("padded", min(n, 2)) for _ in "lh"] for n in sizes])
    return list((np.add(shape, ends.sum(1)) - sizes) // strides + 1)


@recipe(hlo="reduce_window")
def reduce_window(d: Draft) -> None:
    d.count(0, [1])
    shape = d.tensor(0, d.shape((1, 2, 3)), F32).shape
    _windows(d, shape)
    for name in ("base_dilations", "window_dilations"):
        if d.choices.chance(name, 0.2):
            d.ints(name, [d.choices.pick("dilation", (1, 2)) for _ in shape])
    _reducer(d, 1)


@recipe(hlo="select_and_scatter")
def select_and_scatter(d: Draft) -> None:
    d.tensor(1, _windows(d, d.tensor(0, d.shape((1, 2, 3)), F32).shape), F32)
    d.tensor(2, (), F32, Role.FIXED, np.array(0))
    _body(d, F32, "compare", "GE")
    _body(d, F32, "add")


@recipe(hlo="sort")
def sort(d: Draft) -> None:
    d.count(0, [1])
    x = d.tensor(0, d.shape(SOME))
    d.attr("dimension", d.axis(x.rank))
    _body(d, x.element, "compare", d.choices.pick("direction", ("LT", "GT")))


@recipe(hlo="convolution dynamic_conv")
def convolution(d: Draft) -> None:
    groups = d.attr("feature_group_count", 1, 2)
    sides = [d.choices.pick("side", (3, 4, 5)) for _ in range(d.choices.pick("axes", (1, 2)))]
    x = d.tensor(0, (d.size(), *sides, groups * d.choices.pick("channels", (1, 2))))
    sizes = [d.choices.pick("window", (2, 1)) for _ in sides]
    d.tensor(1, (*sizes, x.shape[-1] // groups, groups * d.choices.pick("filters", (1, 2))))
    _windows(d, sides, sizes)
    for name in ("lhs_dilation", "rhs_dilation"):
        d.ints(name, [d.choices.pick(name, (1, 2), (3, 1)) for _ in sides])
    if d.choices.chance("reversed", 0.15):
        flips = tuple(d.choices.chance("flips") for _ in sides)
        d.attr("window_reversal", ArrayAttr(I1, flips) if d.dialect != "mhlo" else np.array(flips))
    axes = tuple(map(str, range(len(sides))))
    image = ("b", *axes, "f")
    d.attr("dimension_numbers", ConvolutionLabels(d.dialect, image, (*axes, "i", "o"), image))
    d.attr("batch_group_count", 1)


@recipe(hlo="dot")
def dot(d: Draft) -> None:
    inner = d.tensor(0, shapes.fresh(d.choices, (2, 1))).shape[-1]
    d.tensor(1, (inner, *shapes.fresh(d.choices, (1, 0))))


@recipe(hlo="dot_general")
def dot_general(d: Draft) -> None:
    x = d.tensor(0, shapes.fresh(d.choices, SOME))
    left = d.choices.shuffled("left", range(x.rank))[
        : d.choices.between("shared", 1, min(3, x.rank))
    ]
    sizes = [*(x.shape[axis] for axis in left), *shapes.fresh(d.choices, (1, 0))]
    right, batch = (
        d.choices.shuffled("right", range(len(sizes))),
        d.choices.below("batch", len(left)),
    )
    d.tensor(1, [sizes[right.index(axis)] for axis in range(len(sizes))])
    _numbers(
        d,
        "dot_dimension_numbers",
        "dot",
        lhs_batching_dimensions=left[:batch],
        rhs_batching_dimensions=right[:batch],
        lhs_contracting_dimensions=left[batch:],
        rhs_contracting_dimensions=right[batch : len(left)],
    )


@recipe(hlo="gather dynamic_gather scatter")
def indexed(d: Draft) -> None:
    is_scatter = d.has("updates")
    d.count(0, [1])
    x = d.tensor(0, d.shape((2, 1, 3)))
    axis = d.axis(x.rank)
    count = d.choices.between("count", 1, x.shape[axis])
    d.ints(1, indices(d, (count, 1), x.shape[axis]), Role.INDICES)
    sizes = [
        1 if n == axis else d.choices.between("slice", 1, dim) for n, dim in enumerate(x.shape)
    ]
    window = list(range(1, x.rank))
    if is_scatter:
        d.count(2, [1])
        d.tensor(2, (count, *sizes[:axis], *sizes[axis + 1 :]))
        _body(d, x.element, "add")
        names = "update_window_dims", "inserted_window_dims", "scatter_dims_to_operand_dims"
    else:
        d.ints("slice_sizes", sizes)
        names = "offset_dims", "collapsed_slice_dims", "start_index_map"
    fields = dict(zip(names, (window, [axis], [axis]), strict=True))
    name = "scatter_dimension_numbers" if is_scatter else "dimension_numbers"
    _numbers(d, name, "scatter" if is_scatter else "gather", **fields, index_vector_dim=1)


@recipe(hlo="batch_norm_*")
def batch_norm(d: Draft) -> None:
    x = d.tensor(0, d.shape((2, 3, 4)))
    channels = x.shape[d.attr("feature_index", d.axis(x.rank))]
    for at, name in enumerate((operand.name for operand in d.operands[1:]), 1):
        role = Role.POSITIVE if name == "variance" else Role.DATA
        d.tensor(at, x.shape if name == "grad_output" else [channels], None, role)


@recipe(hlo="cholesky triangular_solve")
def solve(d: Draft) -> None:
    size = d.size()
    d.tensor(0, (size, size), None, Role.INDICES, np.eye(size) * 4 + 1)
    if d.has(1):
        d.tensor(1, (size, 2) if d.flag("left_side") else (2, size))


@recipe(hlo="fft")
def fft(d: Draft) -> None:
    kind = d.choices.pick("kind", ("FFT", "IFFT", "RFFT"))
    x = d.tensor(0, d.shape((1, 2)), F32 if kind == "RFFT" else C64)
    d.attr("fft_type", EnumAttr(d.dialect, "fft_type", kind))
    d.ints("fft_length", x.shape[-1:])
