"""The shapes around a reduction, for its gradient: constants where they are known."""

from __future__ import annotations

import math

from irstep.ir.build import constant
from irstep.ir.core import Op, Value
from irstep.ir.dialects.access import bool_attr, constant_ints
from irstep.ir.types import I32, tensor
from irstep.rewrites.rules.ops import tf

from .elements import cast
from .shaping import shape_of
from .sizes import rank_of


def size_of(value: Value) -> Value:
    size = value.type.size
    if size is not None and size < 2**31:
        return constant(size)
    return tf.Size(value, type=tensor([], I32))


def sizes_at(value: Value, axes: int | list[int]) -> Value:
    """The size of one axis, or a vector of those of several; axes count from the front."""
    shape = value.type.shape
    listed = [axes] if isinstance(axes, int) else axes
    sizes = [size for axis in listed if shape and (size := shape[axis]) is not None]
    if len(sizes) == len(listed):
        return constant(sizes[0] if isinstance(axes, int) else sizes, I32)
    return tf.GatherV2(shape_of(value), axes, 0, batch_dims=0)


def count_along(value: Value, axes: list[int]) -> Value:
    """The product of the sizes of `axes`, as a scalar of the elements' type."""
    sizes = sizes_at(value, axes)
    known = constant_ints(sizes)
    if known is not None:
        return constant(math.prod(known), value.type.element)
    return cast(tf.Prod(sizes, 0, keep_dims=False), value.type)


class Reduction:
    """An op `y = reduce(x, axes)`. `known` holds the axes, counted from the front and in order,
    if they are constant and x is ranked."""

    def __init__(self, op: Op) -> None:
        self.x, self.axes = op.operands
        self.keeps_dims = bool_attr(op, "keep_dims", False)
        listed, rank = constant_ints(self.axes), self.x.type.rank
        self.known: list[int] | None = None
        if listed is not None and rank is not None:
            self.known = sorted({axis % rank for axis in listed}) if rank else []

    def axes_from_front(self) -> Value:
        """The axes as an i32 vector."""
        if self.known is not None:
            return constant(self.known, I32)
        axes = tf.Reshape(cast(self.axes, I32), [-1])
        return tf.SelectV2(tf.Less(axes, 0), axes + rank_of(self.x), axes)

    def group_size(self) -> Value:
        """How many elements of x each element of y stands for, as i32."""
        sizes = tf.GatherV2(shape_of(self.x), self.axes_from_front(), 0, batch_dims=0)
        return tf.Prod(sizes, 0, keep_dims=False)

    def aligned(self, value: Value) -> Value:
        """`value`, which has the shape of y, with a 1 for each reduced axis."""
        if self.keeps_dims or self.known == []:
            return value
        shape, element = self.x.type.shape, value.type.element
        if self.known is None or shape is None:
            axes = self.axes_from_front()
            places = [tf.Range(0, rank_of(self.x), 1), axes]
            sizes = tf.DynamicStitch(*places, shape_of(self.x), tf.OnesLike(axes))
            return tf.Reshape(value, sizes, type=tensor(shape and [None] * len(shape), element))
        reduced = [axis in self.known for axis in range(len(shape))]
        type_ = tensor([1 if gone else n for gone, n in zip(reduced, shape, strict=True)], element)
        if type_.static_shape is not None:
            return tf.Reshape(value, list(type_.static_shape))
        return tf.Reshape(value, tf.SelectV2(constant(reduced), 1, shape_of(self.x)), type=type_)

    def spread(self, value: Value) -> Value:
        """`value`, which has the shape of y, repeated to the shape of x."""
        shape = self.x.type.static_shape
        if self.known is None or shape is None:
            return tf.BroadcastTo(self.aligned(value), shape_of(self.x), type=self.x.type)
        repeats = [size if axis in self.known else 1 for axis, size in enumerate(shape)]
        return tf.Tile(self.aligned(value), repeats) if self.known else value
