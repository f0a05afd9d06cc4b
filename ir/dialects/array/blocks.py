"""Ops that trade blocks of space for batch or for depth."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import int_attr, str_attr
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call, UnsupportedError
from irstep.ir.elements import Array
from irstep.ir.types import Shape, Type, tensor

from .declare import array_op
from .dims import concrete, divided, times, unknown_sizes
from .known import known_ints
from .operands import ints, sizes
from .pad import pad, padded_shape

BatchRule = Callable[[Shape, Shape, Shape | None], Shape]


def _spatial(shape: Shape, block: Shape) -> Shape:
    if len(block) >= len(shape) or any(size is not None and size < 1 for size in block):
        raise InvalidOpError(f"the block {list(block)} does not fit rank {len(shape)}")
    return shape[1 : 1 + len(block)]


def _batched(shape: Shape, block: Shape, paddings: Shape | None) -> Shape:
    space = map(divided, padded_shape(_spatial(shape, block), paddings), block)
    return (times(shape[0], *block), *space, *shape[1 + len(block) :])


def _unbatched(shape: Shape, block: Shape, crops: Shape | None) -> Shape:
    space = padded_shape(tuple(map(times, _spatial(shape, block), block)), crops, -1)
    return (divided(shape[0], times(*block)), *space, *shape[1 + len(block) :])


def _square(op: Op) -> tuple[int, int]:
    size = int_attr(op, "block_size")
    if size < 1:
        raise InvalidOpError(f"block_size of {op.name} is {size}, needs to be positive")
    return size, size


def _batch_type(rule: BatchRule, op: Op) -> Type:
    x = op.operands[0].type
    block = _square(op) if len(op.operands) == 2 else known_ints(op.operands[1])
    if x.shape is None or block is None:
        return tensor(unknown_sizes(x.rank), x.element)
    return tensor(rule(x.shape, block, known_ints(op.operands[-1])), x.element)


@array_op("tf.SpaceToBatchND", "tfl.space_to_batch_nd", infer=partial(_batch_type, _batched))
def space_to_batch_nd(call: Call, x: Array, block: Array, paddings: Array) -> Array:
    shape, count = concrete(_batched(x.shape, ints(block), sizes(paddings))), block.size
    x = pad(call, x, np.pad(paddings.reshape(-1, 2), [(1, x.ndim - 1 - count), (0, 0)]))
    pairs = [n for pair in zip(shape[1:], ints(block), strict=False) for n in pair]
    x = x.reshape(len(x), *pairs, *shape[1 + count :])
    return np.moveaxis(x, range(2, 2 * count + 1, 2), range(count)).reshape(shape)


@array_op(
    "tf.BatchToSpaceND",
    "tfl.batch_to_space_nd",
    infer=partial(_batch_type, _unbatched),
    copies=True,
)
def batch_to_space_nd(call: Call, x: Array, block: Array, crops: Array) -> Array:
    shape, count = concrete(_unbatched(x.shape, ints(block), sizes(crops))), block.size
    whole = concrete(_unbatched(x.shape, ints(block), (0,) * 2 * count))
    x = x.reshape(*ints(block), shape[0], *x.shape[1:])
    x = np.moveaxis(x, range(count), range(2, 2 * count + 1, 2)).reshape(whole)
    kept = (slice(a, a + n) for a, n in zip(sizes(crops)[::2], shape[1:], strict=False))
    return x[(slice(None), *kept)]


@array_op("tf.SpaceToBatch", infer=partial(_batch_type, _batched))
def space_to_batch(call: Call, x: Array, paddings: Array) -> Array:
    return space_to_batch_nd(call, x, np.array(_square(call.op)), paddings)


@array_op("tf.BatchToSpace", infer=partial(_batch_type, _unbatched), copies=True)
def batch_to_space(call: Call, x: Array, crops: Array) -> Array:
    return batch_to_space_nd(call, x, np.array(_square(call.op)), crops)


_DEPTH_AXES = {"NHWC": 3, "NCHW": 1}


def _depth_shape(op: Op, shape: Shape, deepens: bool) -> Shape:
    """The result's shape, for an operand of `shape` in NHWC order."""
    if len(shape) != 4:
        raise InvalidOpError(f"{op.name} needs an operand of rank 4, not {len(shape)}")
    size = _square(op)[0]
    on_space, on_depth = (divided, times) if deepens else (times, divided)
    height, width = on_space(shape[1], size), on_space(shape[2], size)
    return (shape[0], height, width, on_depth(shape[3], size * size))


def _depth_type(deepens: bool, op: Op) -> Type:
    x, axis = op.operands[0].type, _DEPTH_AXES.get(str_attr(op, "data_format", "NHWC"))
    if axis is None:
        return tensor(None, x.element)
    shape = (None,) * 4 if x.shape is None else x.shape
    last = (*shape[:axis], *shape[axis + 1 :], *shape[axis : axis + 1])
    *rest, depth = _depth_shape(op, last, deepens)
    return tensor((*rest[:axis], depth, *rest[axis:]), x.element)


def _trade_depth(deepens: bool, call: Call, x: Array) -> Array:
    layout = str_attr(call.op, "data_format", "NHWC")
    if layout not in _DEPTH_AXES:
        raise UnsupportedError(f"the data format {layout} is unsupported")
    x = np.moveaxis(x, _DEPTH_AXES[layout], -1)
    shape, size = concrete(_depth_shape(call.op, x.shape, deepens)), _square(call.op)[0]
    if deepens:
        x = x.reshape(shape[0], shape[1], size, shape[2], size, x.shape[3])
    else:
        x = x.reshape(*x.shape[:3], size, size, shape[3])
    return np.moveaxis(x.swapaxes(2, 3).reshape(shape), -1, _DEPTH_AXES[layout])


for _names, _deepens in (
    (("tf.SpaceToDepth", "tfl.space_to_depth"), True),
    (("tf.DepthToSpace", "tfl.depth_to_space"), False),
):
    array_op(*_names, infer=partial(_depth_type, _deepens), copies=True)(
        partial(_trade_depth, _deepens)
    )
