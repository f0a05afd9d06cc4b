"""Ops that give a tensor's shape, or compute with shapes."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.dialects.shapes import broadcast_shapes, same_type
from irstep.ir.elements import Array
from irstep.ir.types import I32, Shape, Type, tensor

from .declare import array_op, stated_element
from .known import exact_ints, known_ints
from .operands import axis_of, ints, sizes


def shape_types(op: Op) -> list[Type]:
    return [
        tensor([operand.type.rank], stated_element(op, I32, index))
        for index, operand in enumerate(op.operands)
    ]


def count_type(op: Op) -> Type:
    return tensor((), stated_element(op, I32))


@array_op("tf.Shape", "tfl.shape", infer=shape_types, shape_only=True)
def shape(call: Call, x: Array) -> Array:
    return np.array(x.shape, np.int64)


@array_op("tf.ShapeN", infer=shape_types, shape_only=True)
def shape_n(call: Call, *values: Array) -> list[Array]:
    return [shape(call, x) for x in values]


@array_op("tf.Size", infer=count_type, shape_only=True)
def size(call: Call, x: Array) -> Array:
    return np.array(x.size)


@array_op("tf.Rank", "tfl.rank", infer=count_type, shape_only=True)
def rank(call: Call, x: Array) -> Array:
    return np.array(x.ndim)


def _broadcast(a: Shape, b: Shape) -> Shape:
    try:
        return broadcast_shapes(a, b) or ()
    except InvalidOpError as error:
        raise DomainError(str(error), range(1, 3)) from None


def broadcast_args_type(op: Op) -> Type:
    a, b = (known_ints(operand) for operand in op.operands)
    length = None if a is None or b is None else max(len(a), len(b))
    return tensor([length], op.operands[0].type.element)


@array_op("tf.BroadcastArgs", "tfl.broadcast_args", infer=broadcast_args_type)
def broadcast_args(call: Call, a: Array, b: Array) -> Array:
    return np.array(_broadcast(sizes(a), sizes(b)), np.int64)


def _summed_axes(a: tuple[int, ...], b: tuple[int, ...]) -> list[list[int]]:
    """For each shape, the axes at which it has size 1; none at all if the two are equal."""
    count = max(len(a), len(b))
    if a == b:
        return [[], []]
    padded = [(1,) * (count - len(dims)) + dims for dims in (a, b)]
    return [[axis for axis, dim in enumerate(dims) if dim == 1] for dims in padded]


def gradient_args_types(op: Op) -> list[Type]:
    a, b = (exact_ints(operand) for operand in op.operands)
    element = op.operands[0].type.element
    if a is None or b is None:
        return [tensor([None], element)] * 2
    broadcast_shapes(a, b)
    return [tensor([len(axes)], element) for axes in _summed_axes(a, b)]


@array_op("tf.BroadcastGradientArgs", infer=gradient_args_types)
def broadcast_gradient_args(call: Call, a: Array, b: Array) -> list[Array]:
    _broadcast(sizes(a), sizes(b))
    return [np.array(axes, np.int64) for axes in _summed_axes(ints(a), ints(b))]


@array_op("tf.ConcatOffset", infer=lambda op: [operand.type for operand in op.operands[1:]])
def concat_offset(call: Call, axis: Array, first: Array, *others: Array) -> list[Array]:
    shapes = np.stack([first, *others])
    along = axis_of(axis, first.size)
    if np.delete(shapes != first, along, 1).any():
        raise DomainError(f"the shapes {shapes.tolist()} differ off axis {along}")
    offsets = np.zeros_like(shapes)
    offsets[1:, along] = np.cumsum(shapes[:-1, along])
    return list(offsets)


@array_op("tf.InvertPermutation", infer=same_type)
def invert_permutation(call: Call, x: Array) -> Array:
    if x.ndim != 1 or not np.array_equal(np.sort(x), np.arange(x.size)):
        raise DomainError(f"{x.tolist()} is not a permutation", range(x.size))
    return np.argsort(x)
