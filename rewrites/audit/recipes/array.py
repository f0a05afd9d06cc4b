"""Recipes for ops that make tensors or move their elements."""

from __future__ import annotations

import math

import numpy as np

from irstep.ir.attributes import TextAttr
from irstep.ir.terms.attributes import EnumAttr
from irstep.ir.types import I1, I32
from irstep.rewrites.audit import shapes
from irstep.rewrites.audit.draft import Draft, Role

from . import recipe
from .math import SOME, axes_of


@recipe(tf="Reshape", tfl="reshape", hlo="reshape dynamic_reshape")
def reshape(d: Draft) -> None:
    goal = d.wish.shape
    x = d.tensor(0, d.shape() if goal is None else shapes.regrouped(d.choices, goal))
    if goal is None or math.prod(goal) != x.array.size or d.choices.chance("free", 0.2):
        goal = shapes.regrouped(d.choices, x.shape, d.maker.seen)
    stated = list(goal)
    is_loose = x.value.type.static_shape is None
    if goal and d.dialect in ("tf", "tfl") and d.choices.chance("open", 0.8 if is_loose else 0.1):
        stated[d.choices.below("open axis", len(goal))] = -1
    d.ints(1, stated)
    d.gives(goal)


@recipe(tf="Transpose ConjugateTranspose", tfl="transpose", hlo="transpose")
def transpose(d: Draft) -> None:
    def order(rank: int) -> list[int]:
        axes = list(range(rank))
        usual = (axes, [*axes[:-2], *axes[:-3:-1]], [*axes[:1], *axes[:0:-1][:1], *axes[1:-1]])
        kind = d.choices.below("order", 4, (0.5, 2, 1, 4))
        return usual[kind] if kind < 3 else d.choices.shuffled("axis", axes)

    goal = d.shape()
    axes = order(len(goal))
    rank = d.tensor(0, [goal[axes.index(axis)] for axis in range(len(goal))]).rank
    d.ints("perm permutation", axes if rank == len(goal) else order(rank))


@recipe(tf="ExpandDims", tfl="expand_dims")
def expand_dims(d: Draft) -> None:
    d.ints(1, d.axis(d.tensor(0, d.shape(range(5))).rank + 1))


@recipe(tf="Squeeze", tfl="squeeze")
def squeeze(d: Draft) -> None:
    shape = list(d.shape(range(4)))
    shape.insert(d.choices.between("at", 0, len(shape)), 1)
    ones = [axis for axis, dim in enumerate(d.tensor(0, shape).shape) if dim == 1]
    d.attr("squeeze_dims", ones, ones[:1], [])


@recipe(tf="Tile", tfl="tile")
def tile(d: Draft) -> None:
    goal = d.shape(SOME)
    x = d.tensor(0, [1 if d.choices.chance("one") else dim for dim in goal])
    goal = goal if len(goal) == x.rank else x.shape
    times = (max(1, whole // dim) for whole, dim in zip(goal, x.shape, strict=True))
    d.ints(1, [n * d.choices.pick("more", (1, 2), (4, 1)) for n in times])


@recipe(tf="BroadcastTo", tfl="broadcast_to")
def broadcast_to(d: Draft) -> None:
    goal = d.shape()
    d.ints(1, np.broadcast_shapes(goal, d.tensor(0, shapes.narrowed(d.choices, goal)).shape))


@recipe(tf="BroadcastArgs BroadcastGradientArgs", tfl="broadcast_args")
def broadcast_args(d: Draft) -> None:
    shape = shapes.fresh(d.choices)
    d.ints(0, shape)
    d.ints(1, shapes.partner(d.choices, shape))


@recipe(tf="Fill Empty RandomUniform RandomStandardNormal", tfl="fill")
def fill(d: Draft) -> None:
    """Shrinking prefers sizes that are an argument, as a compiler folds what asks for others."""
    shape, is_fixed = d.shape(), not d.has(1) or d.choices.chance("fixed", 0.75)
    d.ints(0, shape, Role.FIXED if is_fixed else Role.INDICES)
    if d.has(1):
        d.tensor(1, ())
    d.gives(shape)


@recipe(tf="Range LinSpace", tfl="range")
def steps(d: Draft) -> None:
    start, step = d.choices.pick("start", (0, 2, -3)), d.choices.pick("step", (1, 2, -1, -3))
    ends = (start, start + step * d.size() + d.choices.below("over", 2), step)
    for at, end in enumerate(ends[: 2 if d.has("num") else 3]):
        d.tensor(at, (), None, Role.FIXED, np.array(end))
    d.ints("num", d.size())


@recipe(tf="Concat ConcatV2", tfl="concatenation", hlo="concatenate")
def concatenate(d: Draft) -> None:
    at = 1 if d.name == "tf.Concat" else 0
    shape = list(d.tensor(at, d.shape(SOME)).shape)
    axis = d.axis(len(shape))
    for _ in range(d.count(at) - 1):
        shape[axis] = d.size()
        d.tensor(at, shape)
    d.ints("axis concat_dim dimension", axis)
    d.attr("fused_activation_function", "NONE")


@recipe(tf="ConcatOffset")
def concat_offset(d: Draft) -> None:
    shape = list(shapes.fresh(d.choices, SOME))
    axis = int(d.ints(0, d.axis(len(shape))))
    for _ in range(d.count(1, (2, 3))):
        shape[axis] = d.size()
        d.ints(1, shape, element=I32)
    d.gives([len(shape)], I32, d.count(1))


@recipe(tf="Pack", tfl="pack")
def pack(d: Draft) -> None:
    shape = d.shape(range(4))
    for _ in range(d.count(0)):
        shape = d.tensor(0, shape).shape
    d.attr("axis", d.axis(len(shape) + 1))
    d.attr("values_count", d.count(0))


@recipe(tf="IdentityN ShapeN", hlo="optimization_barrier tuple")
def each_alone(d: Draft) -> None:
    made = [d.tensor(0, shapes.fresh(d.choices)) for _ in range(d.count(0))]
    d.gives(None, count=len(made))


@recipe(tf="Unpack", tfl="unpack")
def unpack(d: Draft) -> None:
    x = d.tensor(0, shapes.fresh(d.choices, SOME))
    count = x.shape[d.attr("axis", d.axis(x.rank))]
    d.gives(None, count=d.attr("num", count))


@recipe(tf="Split SplitV", tfl="split split_v")
def split(d: Draft) -> None:
    x = d.tensor("value", shapes.fresh(d.choices, SOME))
    whole = x.shape[d.ints("split_dim", d.axis(x.rank)).item()]
    count = d.choices.pick("parts", [n for n in range(1, whole + 1) if not whole % n][::-1])
    if d.has("size_splits"):
        first = d.choices.between("first", 1, max(1, whole - 1))
        count = len(d.ints("size_splits", [first, d.choices.pick("rest", (whole - first, -1))]))
    d.gives(None, count=d.attr("num_splits", count))


@recipe(tf="Pad PadV2 MirrorPad MirrorPadGrad", tfl="pad padv2 mirror_pad")
def pad(d: Draft) -> None:
    x = d.tensor(0, d.shape(SOME))
    is_spatial = x.rank > 2 and d.choices.chance("spatial", 0.6)
    rows = []
    for axis in range(x.rank):
        low = (
            0
            if is_spatial and axis in (0, x.rank - 1)
            else d.choices.pick("low", (1, 0, 2), (3, 2, 1))
        )
        is_even = (is_spatial and axis in (0, x.rank - 1)) or not d.choices.chance("uneven", 0.3)
        rows.append((low, low if is_even else d.choices.below("high", 3)))
    if d.has("mode"):
        modes = ("REFLECT", "SYMMETRIC")
        cases = [EnumAttr("tfl", "mirror_pad_attr", mode) for mode in modes]
        d.attr("mode", *(modes if d.dialect == "tf" else cases))
        rows = [
            (min(low, dim - 1), min(high, dim - 1))
            for (low, high), dim in zip(rows, x.shape, strict=True)
        ]
    d.ints(1, rows)
    if d.has(2):
        d.tensor(2, ())


@recipe(tf="ReverseV2 Reverse", tfl="reverse_v2", hlo="reverse")
def reverse(d: Draft) -> None:
    rank = d.tensor(0, d.shape(SOME)).rank
    if d.name == "tf.Reverse":
        d.tensor(
            1, [rank], I1, Role.FIXED, np.array([d.choices.chance("flips") for _ in range(rank)])
        )
    else:
        d.ints("axis dimensions", axes_of(d, rank))


@recipe(tf="ReverseSequence", tfl="reverse_sequence")
def reverse_sequence(d: Draft) -> None:
    x = d.tensor(0, d.shape((2, 3, 4)))
    along, batch = d.choices.shuffled("axis", range(x.rank))[:2]
    along, batch = d.attr("seq_dim", along), d.attr("batch_dim", batch)
    d.ints(1, x.shape[along] - np.arange(x.shape[batch]) % x.shape[along], Role.INDICES)


@recipe(tf="Roll")
def roll(d: Draft) -> None:
    axes = axes_of(d, d.tensor(0, d.shape(SOME)).rank)
    d.ints(1, [d.choices.pick("shift", (1, -1, 2, 5)) for _ in axes])
    d.ints(2, axes)


@recipe(tf="InvertPermutation")
def invert_permutation(d: Draft) -> None:
    d.ints(0, d.choices.shuffled("order", range(d.size())), Role.INDICES)


@recipe(tf="DepthToSpace SpaceToDepth", tfl="depth_to_space space_to_depth")
def depth_blocks(d: Draft) -> None:
    block = d.attr("block_size", 2, 3)
    times = (1, 1, 1, block**2) if d.name.lower().endswith("space") else (1, block, block, 1)
    batch, *sides, channels = (n * d.choices.pick("size", (1, 2)) for n in times)
    is_first = d.attr("data_format", "NHWC", "NCHW") == "NCHW"
    d.tensor(0, (batch, channels, *sides) if is_first else (batch, *sides, channels))


@recipe(tf="SpaceToBatch* BatchToSpace*", tfl="space_to_batch_nd batch_to_space_nd")
def batch_blocks(d: Draft) -> None:
    if d.has("block_size"):
        blocks = [d.attr("block_size", 2, 3)] * 2
    else:
        blocks = [d.choices.pick("block", (2, 1, 3)) for _ in range(d.choices.pick("axes", (2, 1)))]
    ends = [(d.choices.below("low", 2), d.choices.below("high", 2)) for _ in blocks]
    sizes = [d.choices.pick("size", (2, 3)) for _ in blocks]
    batch = d.choices.pick("batch", (1, 2))
    if "tospace" in d.name.lower().replace("_", ""):
        d.tensor(0, (batch * math.prod(blocks), *sizes, d.size()))
    else:
        inner = (n * block - sum(end) for n, block, end in zip(sizes, blocks, ends, strict=True))
        d.tensor(0, (batch, *inner, d.size()))
    d.ints("block_shape", blocks)
    d.ints("paddings crops indices", ends)


@recipe(tf="EnsureShape")
def ensure_shape(d: Draft) -> None:
    d.attr("shape", TextAttr(f"#tf_type.shape<{'x'.join(map(str, d.tensor(0).shape))}>"))


@recipe(tf="Diag MatrixDiag Unique* ListDiff", tfl="matrix_diag unique")
def of_vector(d: Draft) -> None:
    d.tensor(0, shapes.fresh(d.choices, (1, 2) if "iag" in d.name else (1,)))
    if d.has("y"):
        d.tensor("y", [d.size()])


@recipe(tf="Shape", tfl="shape")
def shape_of(d: Draft) -> None:
    """Its user mostly wishes for certain sizes."""
    wished = d.wish.values
    if wished is not None and wished.ndim == 1 and (wished > 0).all():
        d.tensor(0, wished.tolist())
    else:
        d.tensor(0, shapes.fresh(d.choices))


@recipe(tf="DiagPart")
def diag_part(d: Draft) -> None:
    d.tensor(0, d.shape((1, 2)) * 2)


@recipe(
    tf="MatrixDiagV2 MatrixDiagV3 MatrixDiagPart* MatrixSetDiag* MatrixBandPart",
    tfl="matrix_set_diag",
)
def diagonals(d: Draft) -> None:
    shape = d.shape((2, 3))
    *batch, rows, columns = shape if "MatrixDiagV" in d.name else d.tensor(0, shape).shape
    low = high = 0
    if d.has("k") or d.name == "tf.MatrixDiagPartV2":
        low = -d.choices.below("below", rows, [2, *[1] * (rows - 1)])
        high = low + d.choices.below("above", columns - low, [2, *[1] * (columns - low - 1)])
        k = d.ints(
            "k operand1", low if low == high and not d.choices.chance("pair") else [low, high]
        )
        low, high = k.flat[0], k.flat[-1]
    if d.has("diagonal"):
        length = min(rows + min(high, 0), columns - max(low, 0))
        d.tensor("diagonal", (*batch, *([high - low + 1] if high > low else []), length))
    d.ints("num_rows", rows)
    d.ints("num_cols", columns)
    d.ints("num_lower", d.choices.below("lower", rows + 1) - 1)
    d.ints("num_upper", d.choices.below("upper", columns + 1) - 1)
    if d.has("padding_value operand2"):
        d.tensor("padding_value operand2", ())
