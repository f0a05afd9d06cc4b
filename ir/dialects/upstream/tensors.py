"""The tensor dialect: casts, single elements and slices of builtin tensors."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import int_attr, ints_attr
from irstep.ir.dialects.array.declare import array_op
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.hlo.control import scalar
from irstep.ir.dialects.hlo.fields import check_lengths
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.dialects.shapes import shape_text, stated_types
from irstep.ir.elements import Array
from irstep.ir.types import INDEX, Type, compatible, shapes_compatible

_DYNAMIC = -(1 << 63)
"""In a list of static sizes, this stands for the next operand."""


def cast_type(op: Op) -> None:
    if op.results and not compatible(op.operands[0].type, op.result.type):
        raise InvalidOpError(f"{op.operands[0].type} cannot be cast to {op.result.type}")


@array_op("tensor.cast", infer=cast_type, copies=True)
def cast(call: Call, x: Array) -> Array:
    """The cast is a promise. It is checked only where the operand's type leaves it open."""
    source, target = call.op.operands[0].type, call.op.result.type
    if shapes_compatible(x.shape, source.shape) and not shapes_compatible(x.shape, target.shape):
        raise DomainError(f"a tensor of shape {shape_text(x.shape)} is cast to {target}")
    return x


@array_op("tensor.rank", infer=lambda op: INDEX, shape_only=True)
def rank(call: Call, x: Array) -> Array:
    return np.array(x.ndim)


def _position(x: Array, indices: Sequence[Array]) -> tuple[int, ...]:
    check_lengths(x.ndim, indices=indices)
    position = tuple(map(scalar, indices))
    for index, dim in zip(position, x.shape, strict=True):
        if not 0 <= index < dim:
            raise DomainError(f"index {index} is out of range for size {dim}", range(dim))
    return position


@array_op("tensor.extract", infer=lambda op: op.operands[0].type.element, copies=True)
def extract(call: Call, x: Array, *indices: Array) -> Array:
    return np.asarray(x[_position(x, indices)], x.dtype)


def destination_type(op: Op) -> Type:
    return op.operands[1].type


@array_op("tensor.insert", infer=destination_type, copies=True)
def insert(call: Call, element: Array, x: Array, *indices: Array) -> Array:
    result = x.copy()
    result[_position(x, indices)] = element
    return result


def _filled(known: Sequence[int | None], operands: Iterator[Array]) -> list[int]:
    """`known`, with the next of `operands` for each entry that is dynamic."""
    numbers = []
    for number in known:
        if number is None or number == _DYNAMIC:
            if (operand := next(operands, None)) is None:
                raise InvalidOpError("it lacks an operand for a dynamic size")
            number = scalar(operand)
        numbers.append(number)
    return numbers


def _result_shape(call: Call, sizes: Sequence[Array]) -> list[int]:
    shape = _filled(call.op.result.type.shape or (), iter(sizes))
    if min(shape, default=0) < 0:
        raise DomainError(f"the shape {shape} has a negative size", range(1, 5))
    return shape


@array_op("tensor.from_elements", infer=stated_types, copies=True)
def from_elements(call: Call, *elements: Array) -> Array:
    return np.array(elements, call.dtype()).reshape(_result_shape(call, ()))


@array_op("tensor.splat", infer=stated_types, copies=True)
def splat(call: Call, element: Array, *sizes: Array) -> Array:
    return np.broadcast_to(element, _result_shape(call, sizes))


@array_op("tensor.empty", infer=stated_types)
def empty(call: Call, *sizes: Array) -> Array:
    """Its contents are unspecified; here they are zeros."""
    return splat(call, np.zeros((), call.dtype()), *sizes)


@array_op("tensor.concat", infer=stated_types, copies=True)
def concat(call: Call, first: Array, *others: Array) -> Array:
    call.reserve([first.size + sum(x.size for x in others)], first.dtype)
    return np.concatenate([first, *others], int_attr(call.op, "dim"))


@array_op("tensor.collapse_shape", infer=stated_types, copies=True)
def collapse_shape(call: Call, x: Array) -> Array:
    groups = call.op.attr("reassociation")
    if not isinstance(groups, tuple):
        raise InvalidOpError("it lacks the attribute reassociation")
    dims = iter(x.shape)
    lengths = [len(group) for group in groups if isinstance(group, tuple)]
    return x.reshape([math.prod([next(dims, 1) for _ in range(length)]) for length in lengths])


@array_op("tensor.expand_shape", infer=stated_types, copies=True)
def expand_shape(call: Call, x: Array, *sizes: Array) -> Array:
    return x.reshape(_filled(ints_attr(call.op, "static_output_shape"), iter(sizes)))


def _window(op: Op, x: Array, operands: Sequence[Array]) -> tuple[Array, ...]:
    pending, rows = iter(operands), []
    lists = [
        _filled(ints_attr(op, f"static_{n}"), pending) for n in ("offsets", "sizes", "strides")
    ]
    for dim, offset, size, stride in zip(x.shape, *lists, strict=True):
        ends = (offset, offset + (size - 1) * stride)
        if not 0 <= size <= dim or (size and not all(0 <= end < dim for end in ends)):
            raise DomainError(f"a slice from {offset} of size {size} leaves size {dim}", range(dim))
        rows.append(offset + stride * np.arange(size))
    return np.ix_(*rows)


@array_op("tensor.extract_slice", infer=stated_types, copies=True)
def extract_slice(call: Call, x: Array, *operands: Array) -> Array:
    """The result's type may leave out axes whose static size is 1."""
    part, kept = np.asarray(x[_window(call.op, x, operands)]), list(call.op.result.type.shape or ())
    shape = []
    for size, dim in zip(ints_attr(call.op, "static_sizes"), part.shape, strict=True):
        if size != 1 or kept[:1] == [1]:
            shape.append(dim)
            kept = kept[1:]
    return part.reshape(shape)


@array_op("tensor.insert_slice", infer=destination_type, copies=True)
def insert_slice(call: Call, part: Array, x: Array, *operands: Array) -> Array:
    result, window = x.copy(), _window(call.op, x, operands)
    result[window] = part.reshape([row.size for row in window])
    return result
