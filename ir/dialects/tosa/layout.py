"""Ops that move elements about."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import ints_attr
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.math.elementwise import equal_shape
from irstep.ir.dialects.nn.operands import agreed, of_rank
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.elements import Array
from irstep.ir.types import Dim, Shape

from .declare import axis_of, first_shape, held, product_of, stating, tosa_op


def _sum(*dims: Dim) -> Dim:
    return None if None in dims else sum(dim or 0 for dim in dims)


def _by_axis(count: int, size: Callable[..., Dim]) -> Callable[[Op], Shape | None]:
    """The rule that gives each axis `size(dim, *numbers)`, from `count` numbers of operand 1."""

    def rule(op: Op) -> Shape | None:
        shape = first_shape(op)
        if shape is None:
            return None
        numbers = held(op.operands[1], count * len(shape)) or ()
        return tuple(size(dim, *numbers[count * n :][:count]) for n, dim in enumerate(shape))

    return rule


@tosa_op("identity", infer=stating(first_shape))
def identity(call: Call, x: Array) -> Array:
    return x


def _joined_shape(op: Op) -> Shape | None:
    shapes = [value.type.shape for value in op.operands if value.type.shape is not None]
    if len(shapes) < len(op.operands):
        return None
    axis = axis_of(op, len(shapes[0]))
    rest = equal_shape(op, [shape[:axis] + shape[axis + 1 :] for shape in shapes]) or ()
    return (*rest[:axis], _sum(*(shape[axis] for shape in shapes)), *rest[axis:])


@tosa_op("concat", infer=stating(_joined_shape))
def concat(call: Call, *parts: Array) -> Array:
    return np.concatenate(parts, axis_of(call.op, parts[0].ndim))


@tosa_op("pad", infer=stating(_by_axis(2, _sum)))
def pad(call: Call, x: Array, padding: Array, fill: Array) -> Array:
    pairs = padding.reshape(-1, 2)
    if (pairs < 0).any():
        raise DomainError("a padding is negative", range(4))
    call.reserve((pairs.sum(1) + x.shape).tolist(), x.dtype)
    return np.pad(x, pairs, constant_values=fill.item())


@tosa_op(
    "tile", infer=stating(_by_axis(1, lambda n, by: None if by == -1 else product_of([n, by])))
)
def tile(call: Call, x: Array, multiples: Array) -> Array:
    call.reserve((multiples * x.shape).tolist(), x.dtype)
    return np.tile(x, multiples)


def _reshaped(op: Op) -> Shape | None:
    shape, size = held(op.operands[1]), op.operands[0].type.size
    known = product_of(dim for dim in shape or () if dim != -1)
    if shape is None or size is None or not known:
        return shape and tuple(None if dim == -1 else dim for dim in shape)
    if size % known if -1 in shape else size != known:
        raise InvalidOpError(f"{size} elements do not fit the shape {list(shape)}")
    return tuple(size // known if dim == -1 else dim for dim in shape)


@tosa_op("reshape", infer=stating(_reshaped))
def reshape(call: Call, x: Array, shape: Array) -> Array:
    return x.reshape(shape.tolist())


@tosa_op("reverse", infer=stating(first_shape))
def reverse(call: Call, x: Array) -> Array:
    return np.flip(x, axis_of(call.op, x.ndim))


def _sliced_shape(op: Op) -> Shape | None:
    sizes = held(op.operands[2], op.operands[0].type.rank)
    return sizes and tuple(None if size == -1 else size for size in sizes)


@tosa_op("slice", infer=stating(_sliced_shape))
def slice_(call: Call, x: Array, starts: Array, sizes: Array) -> Array:
    """A size of -1 goes to the end."""
    ends = np.where(sizes == -1, x.shape, starts + sizes)
    if ((starts < 0) | (ends < starts) | (ends > x.shape)).any():
        raise DomainError(f"a slice from {starts} to {ends} leaves the shape {list(x.shape)}")
    return x[tuple(map(slice, starts.flat, ends.flat))]


def _transposed_shape(op: Op) -> Shape:
    order = ints_attr(op, "perms")
    if sorted(order) != list(range(len(order))):
        raise InvalidOpError(f"{list(order)} is not a permutation")
    shape = of_rank(first_shape(op), len(order), "the input")
    return tuple(shape[axis] for axis in order)


@tosa_op("transpose", infer=stating(_transposed_shape))
def transpose(call: Call, x: Array) -> Array:
    return x.transpose(ints_attr(call.op, "perms"))


def _rows(values: Array, indices: Array) -> tuple[Array, Array]:
    count = values.shape[1]
    if ((indices < 0) | (indices >= count)).any():
        raise DomainError(f"an index is out of range for size {count}", range(count))
    return np.arange(len(values))[:, None], indices


def _gathered_shape(op: Op) -> Shape:
    values = of_rank(first_shape(op), 3, "the input")
    indices = of_rank(op.operands[1].type.shape, 2, "the list of indices")
    return agreed(values[0], indices[0], "the batches"), indices[1], values[2]


@tosa_op("gather", infer=stating(_gathered_shape))
def gather(call: Call, values: Array, indices: Array) -> Array:
    call.reserve((*indices.shape, values.shape[2]), values.dtype)
    return values[_rows(values, indices)]


@tosa_op("scatter", infer=stating(first_shape))
def scatter(call: Call, values: Array, indices: Array, rows: Array) -> Array:
    """Of rows with one index, the last is kept."""
    result = values.copy()
    result[_rows(values, indices)] = rows
    return result
