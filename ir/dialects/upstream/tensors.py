"""The tensor dialect: casts, single elements and reshapes of builtin tensors."""

from __future__ import annotations

import math

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import int_attr, ints_attr
from irstep.ir.dialects.array.declare import array_op
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.memory.memref import unwritten
from irstep.ir.dialects.memory.places import check_indices, filled, group_lengths, result_shape
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.dialects.shapes import shape_text, stated_types
from irstep.ir.elements import Array
from irstep.ir.types import INDEX, Type, compatible, shapes_compatible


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


@array_op("tensor.extract", infer=lambda op: op.operands[0].type.element, copies=True)
def extract(call: Call, x: Array, *indices: Array) -> Array:
    check_indices(x.shape, indices)
    return np.asarray(x[indices], x.dtype)


def destination_type(op: Op) -> Type:
    return op.operands[1].type


@array_op("tensor.insert", infer=destination_type, copies=True)
def insert(call: Call, element: Array, x: Array, *indices: Array) -> Array:
    check_indices(x.shape, indices)
    result = x.copy()
    result[indices] = element
    return result


@array_op("tensor.from_elements", infer=stated_types, copies=True)
def from_elements(call: Call, *elements: Array) -> Array:
    return np.array(elements, call.dtype()).reshape(result_shape(call, ()))


@array_op("tensor.splat", infer=stated_types, copies=True)
def splat(call: Call, element: Array, *sizes: Array) -> Array:
    return np.broadcast_to(element, result_shape(call, sizes))


@array_op("tensor.empty", "ub.poison", infer=stated_types)
def empty(call: Call, *sizes: Array) -> Array:
    return unwritten(call, sizes)


@array_op("tensor.concat", infer=stated_types, copies=True)
def concat(call: Call, first: Array, *others: Array) -> Array:
    call.reserve([first.size + sum(x.size for x in others)], first.dtype)
    return np.concatenate([first, *others], int_attr(call.op, "dim"))


@array_op("tensor.collapse_shape", infer=stated_types, copies=True)
def collapse_shape(call: Call, x: Array) -> Array:
    dims, lengths = iter(x.shape), group_lengths(call.op)
    return x.reshape([math.prod([next(dims, 1) for _ in range(length)]) for length in lengths])


@array_op("tensor.expand_shape", infer=stated_types, copies=True)
def expand_shape(call: Call, x: Array, *sizes: Array) -> Array:
    return x.reshape(filled(ints_attr(call.op, "static_output_shape"), sizes))
