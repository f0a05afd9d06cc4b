"""Ops that trade space for batch or depth: a reshape, a transpose and a reshape."""

from __future__ import annotations

import math

from irstep.ir import Op, Value
from irstep.ir.dialects.access import int_attr
from irstep.ir.dialects.nn.operands import channel_axis
from irstep.rewrites.hlo.emit import box, pad, reshape, static, transpose

from .declare import all_static, ints, is_constant, lowers, result_type
from .layers import has_plain_format


def _inverse(order: list[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def _batch_order(blocks: int, rank: int) -> list[int]:
    """From (batch, steps₀, block₀, steps₁, block₁, …, rest) to (blocks…, batch, steps…, rest)."""
    end = 1 + 2 * blocks
    return [*range(2, end, 2), 0, *range(1, end, 2), *range(end, rank + blocks)]


@lowers(
    "SpaceToBatchND",
    where=[is_constant("block"), is_constant("paddings"), all_static],
    name="legalize_space_to_batch",
)
def space_to_batch(op: Op, x: Value, block: Value, paddings: Value) -> Value:
    """→ pad, then move each position within a block into the batch"""
    blocks, result = ints(block), static(result_type(op))
    rest = result[1 + len(blocks) :]
    x = pad(x, [0, 0, *ints(paddings), *[0, 0] * len(rest)])
    split = [size for pair in zip(result[1:], blocks, strict=False) for size in pair]
    x = reshape(x, [static(x.type)[0], *split, *rest])
    return reshape(transpose(x, _batch_order(len(blocks), len(result))), result)


@lowers(
    "BatchToSpaceND",
    where=[is_constant("block"), is_constant("crops"), all_static],
    name="legalize_batch_to_space",
)
def batch_to_space(op: Op, x: Value, block: Value, crops: Value) -> Value:
    """→ move the batch back into the blocks, then slice"""
    blocks, result, sizes = ints(block), static(result_type(op)), static(x.type)
    x = reshape(x, [*blocks, result[0], *sizes[1:]])
    x = transpose(x, _inverse(_batch_order(len(blocks), len(result))))
    merged = map(math.prod, zip(sizes[1:], blocks, strict=False))
    rest = result[1 + len(blocks) :]
    starts = [0, *ints(crops)[::2], *[0] * len(rest)]
    limits = [start + size for start, size in zip(starts, result, strict=True)]
    return box(reshape(x, [result[0], *merged, *rest]), starts, limits)


def _depth_split(op: Op, deep: tuple[int, ...]) -> tuple[list[int], list[int]]:
    """The axes of the deep tensor with its depth split, and their order in the wide one."""
    block = int_attr(op, "block_size")
    if channel_axis(op) == 1:
        batch, depth, height, width = deep
        return [batch, block, block, depth // block**2, height, width], [0, 3, 4, 1, 5, 2]
    batch, height, width, depth = deep
    return [batch, height, width, block, block, depth // block**2], [0, 1, 3, 2, 4, 5]


@lowers("DepthToSpace", where=[has_plain_format, all_static])
def depth_to_space(op: Op, x: Value) -> Value:
    """→ split the depth into blocks, and move them beside height and width"""
    sizes, order = _depth_split(op, static(x.type))
    return reshape(transpose(reshape(x, sizes), order), static(result_type(op)))


@lowers("SpaceToDepth", where=[has_plain_format, all_static])
def space_to_depth(op: Op, x: Value) -> Value:
    """→ split height and width into blocks, and move them into the depth"""
    result = static(result_type(op))
    sizes, order = _depth_split(op, result)
    return reshape(transpose(reshape(x, [sizes[axis] for axis in order]), _inverse(order)), result)
