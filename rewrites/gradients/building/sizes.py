"""Arithmetic on sizes for gradient rules: Python ints where they are static, ops where not."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

from irstep.ir.build import constant
from irstep.ir.core import Value
from irstep.ir.types import I32, I64, Type, tensor
from irstep.rewrites.rules.ops import tf

from .shaping import shape_of, value_type

Size = int | Value
"""A number, or a scalar tensor."""


def sizes_of(value: Value, element: Type = I32) -> list[Size]:
    """The size of each axis of a tensor or a variable, whose rank has to be known."""
    dims = value_type(value).shape
    assert dims is not None, "the rank is not known"
    if None not in dims:
        return [dim or 0 for dim in dims]
    types = [tensor((), element)] * len(dims)
    found = tf.Unpack.op(shape_of(value, element), types=types, axis=0).results
    return [size if dim is None else dim for dim, size in zip(dims, found, strict=True)]


def scalar(size: Size, element: Type = I32) -> Value:
    return size if isinstance(size, Value) else constant(size, element)


def vector(sizes: Sequence[Size], element: Type = I32) -> Value:
    numbers = [size for size in sizes if isinstance(size, int)]
    if len(numbers) == len(sizes):
        return constant(numbers, element)
    return tf.Pack(*(scalar(size, element) for size in sizes), axis=0)


def product(sizes: Sequence[Size]) -> Size:
    number = math.prod(size for size in sizes if isinstance(size, int))
    values = [size for size in sizes if isinstance(size, Value)]
    if not values:
        return number
    total = reduce(lambda a, b: tf.Mul(a, b), values)
    return total if number == 1 else tf.Mul(total, number)


def as_element(value: Value, element: Type) -> Value:
    if value.type.element == element:
        return value
    return tf.Cast(value, type=tensor(value.type.shape, element), Truncate=False)


def as_index(value: Value) -> Value:
    """Indices as i32 or i64, the two types that every op takes and that a size fits in."""
    return value if value.type.element == I64 else as_element(value, I32)


def rank_of(value: Value) -> Value:
    rank = value_type(value).rank
    return tf.Size(shape_of(value)) if rank is None else constant(rank, I32)


def sum_all(value: Value, like: Value) -> Value:
    """As the gradient of the scalar `like`, for which some kernels take a vector of one."""
    rank = value.type.rank
    axes = tf.Range(0, tf.Rank(value), 1) if rank is None else constant(list(range(rank)), I32)
    total = tf.Sum(value, axes, keep_dims=False, type=tensor((), value.type.element))
    return total if like.type.rank == 0 else tf.Reshape(total, shape_of(like), type=like.type)
