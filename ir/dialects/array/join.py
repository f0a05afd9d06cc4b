"""Ops that join tensors along an axis, or split them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from irstep.ir.core import Op, Value
from irstep.ir.dialects.access import int_attr
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call
from irstep.ir.dialects.shapes import normalize_axis
from irstep.ir.elements import Array
from irstep.ir.types import Shape, Type, tensor

from .declare import array_op
from .dims import concrete, divided, merged_shape, plus, replaced, unknown_sizes
from .known import known_int, known_ints
from .operands import axis_of, ints


def concatenated(parts: Sequence[Value], axis: int | None) -> Type:
    element = parts[0].type.element
    shapes = [part.type.shape for part in parts if part.type.shape is not None]
    if not shapes or axis is None:
        return tensor(unknown_sizes(len(shapes[0]) if shapes else None), element)
    if len({len(shape) for shape in shapes}) > 1:
        raise InvalidOpError("the parts to be joined differ in rank")
    axis = normalize_axis(axis, len(shapes[0]))
    rest = merged_shape(*(replaced(shape, axis, None) for shape in shapes)) or ()
    length = plus(*(shape[axis] for shape in shapes)) if len(shapes) == len(parts) else None
    return tensor(replaced(rest, axis, length), element)


def concat_v2_type(op: Op) -> Type:
    *parts, axis = op.operands
    if not axis.type.is_integer:
        raise InvalidOpError(f"the axis is {axis.type}, needs to be an integer")
    return concatenated(parts, known_int(axis))


@array_op("tf.ConcatV2", infer=concat_v2_type, copies=True)
def concat_v2(call: Call, first: Array, second: Array, *others: Array) -> Array:
    operands = [first, second, *others]
    return concat(call, operands[-1], *operands[:-1])


@array_op(
    "tf.Concat",
    infer=lambda op: concatenated(op.operands[1:], known_int(op.operands[0])),
    copies=True,
)
def concat(call: Call, axis: Array, first: Array, *others: Array) -> Array:
    along, parts = axis_of(axis, first.ndim), (first, *others)
    call.reserve([sum(part.size for part in parts)], first.dtype)
    return np.concatenate(parts, along)


def packed_type(op: Op) -> Type:
    shape = merged_shape(*(operand.type.shape for operand in op.operands))
    if shape is not None:
        axis = normalize_axis(int_attr(op, "axis", 0), len(shape) + 1)
        shape = (*shape[:axis], len(op.operands), *shape[axis:])
    return tensor(shape, op.operands[0].type.element)


@array_op("tf.Pack", "tfl.pack", infer=packed_type, copies=True)
def pack(call: Call, first: Array, *others: Array) -> Array:
    call.reserve([1 + len(others), *first.shape], first.dtype)
    return np.stack([first, *others], int_attr(call.op, "axis", 0))


def _part_count(op: Op) -> int | None:
    """In tf the number of results is the parameter; an op being built may state it instead."""
    stated = [int_attr(op, n) for n in ("num", "num_split", "num_splits") if n in op.attributes]
    return len(op.results) or (stated[0] if stated else None)


def unpacked_types(op: Op) -> list[Type] | None:
    x, count, shape = op.operands[0].type, _part_count(op), None
    if x.shape is not None:
        axis = normalize_axis(int_attr(op, "axis", 0), len(x.shape))
        shape = replaced(x.shape, axis)
        if count is not None and x.shape[axis] not in (None, count):
            raise InvalidOpError(f"an axis of size {x.shape[axis]} does not give {count} results")
        count = x.shape[axis] if count is None else count
    return None if count is None else [tensor(shape, x.element)] * count


@array_op("tf.Unpack", "tfl.unpack", infer=unpacked_types, copies=True)
def unpack(call: Call, x: Array) -> list[Array]:
    return list(np.moveaxis(x, int_attr(call.op, "axis", 0), 0))


def split_types(op: Op) -> list[Type] | None:
    axis, x, count = known_int(op.operands[0]), op.operands[1].type, _part_count(op)
    if count is None:
        return None
    shape = unknown_sizes(x.rank)
    if x.shape is not None and axis is not None:
        axis = normalize_axis(axis, len(x.shape))
        shape = replaced(x.shape, axis, divided(x.shape[axis], count))
    return [tensor(shape, x.element)] * count


@array_op("tf.Split", "tfl.split", infer=split_types, copies=True)
def split(call: Call, axis: Array, x: Array) -> list[Array]:
    along, count = axis_of(axis, x.ndim), len(call.op.results)
    divided(x.shape[along], count)
    return np.split(x, count, along)


def _part_sizes(total: int | None, wanted: Shape) -> Shape:
    """`wanted`, with its -1 worked out."""
    if wanted.count(-1) > 1 or any(size is not None and size < -1 for size in wanted):
        raise InvalidOpError(f"{list(wanted)} are not sizes with at most one -1")
    given = plus(*(size for size in wanted if size != -1))
    rest = None if total is None or given is None else total - given
    if rest and (rest < 0 or -1 not in wanted):
        raise InvalidOpError(f"the sizes {list(wanted)} do not add up to {total}")
    return tuple(rest if size == -1 else size for size in wanted)


def split_v_types(op: Op) -> list[Type] | None:
    x, axis = op.operands[0].type, known_int(op.operands[2])
    wanted = known_ints(op.operands[1]) or unknown_sizes(_part_count(op))
    if wanted is None:
        return None
    if x.shape is None or axis is None:
        return [tensor(unknown_sizes(x.rank), x.element)] * len(wanted)
    axis = normalize_axis(axis, len(x.shape))
    sizes = _part_sizes(x.shape[axis], wanted)
    return [tensor(replaced(x.shape, axis, size), x.element) for size in sizes]


@array_op("tf.SplitV", "tfl.split_v", infer=split_v_types, copies=True)
def split_v(call: Call, x: Array, sizes: Array, axis: Array) -> list[Array]:
    along = axis_of(axis, x.ndim)
    return np.split(x, np.cumsum(concrete(_part_sizes(x.shape[along], ints(sizes))))[:-1], along)
