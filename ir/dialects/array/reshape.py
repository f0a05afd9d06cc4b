"""Ops that keep a tensor's bytes in order and change how they are read."""

from __future__ import annotations

import math

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import ints_attr
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call, UnsupportedError
from irstep.ir.dialects.shapes import normalize_axis, shape_text, stated_types
from irstep.ir.elements import Array, dtype_of, is_float
from irstep.ir.types import Shape, Type, tensor

from .declare import array_op
from .dims import concrete
from .known import known_int, known_ints
from .operands import axis_of, ints


def _resolved(given: tuple[int, ...] | None, wanted: Shape) -> Shape:
    """`wanted`, with its -1 worked out where the shape `given` allows."""
    if wanted.count(-1) > 1 or any(dim is not None and dim < -1 for dim in wanted):
        raise InvalidOpError(f"{list(wanted)} is not a shape with at most one -1")
    dims = tuple(None if dim == -1 else dim for dim in wanted)
    if given is None or dims.count(None) > 1 or (None in wanted and 0 in given):
        return dims
    if None in dims:
        # With a 0 on both sides, TensorFlow works the -1 out from the other sizes.
        total = math.prod(dim for dim in given if dim or 0 not in dims)
        missing = total // math.prod(dim for dim in dims if dim)
        dims = tuple(missing if dim is None else dim for dim in dims)
    if math.prod(dim or 0 for dim in dims) != math.prod(given):
        raise InvalidOpError(f"{shape_text(given)} cannot be reshaped to {shape_text(wanted)}")
    return dims


def reshaped_type(op: Op) -> Type:
    x, wanted = op.operands[0].type, known_ints(op.operands[1])
    return tensor(None if wanted is None else _resolved(x.static_shape, wanted), x.element)


@array_op("tf.Reshape", "tfl.reshape", infer=reshaped_type, copies=True)
def reshape(call: Call, x: Array, shape: Array) -> Array:
    return x.reshape(concrete(_resolved(x.shape, ints(shape))))


def expanded_type(op: Op) -> Type:
    x, axis = op.operands[0].type, known_int(op.operands[1])
    if x.shape is None:
        return x
    if axis is None:
        return tensor([None] * (len(x.shape) + 1), x.element)
    axis = normalize_axis(axis, len(x.shape) + 1)
    return tensor((*x.shape[:axis], 1, *x.shape[axis:]), x.element)


@array_op("tf.ExpandDims", "tfl.expand_dims", infer=expanded_type, copies=True)
def expand_dims(call: Call, x: Array, axis: Array) -> Array:
    return np.expand_dims(x, axis_of(axis, x.ndim + 1))


def _squeezed(op: Op, shape: Shape | None) -> Shape | None:
    listed = ints_attr(op, "squeeze_dims", ())
    if shape is None or (not listed and None in shape):
        return None
    if not listed:
        return tuple(dim for dim in shape if dim != 1)
    axes = {normalize_axis(axis, len(shape)) for axis in listed}
    if any(shape[axis] not in (1, None) for axis in axes):
        raise InvalidOpError(f"the axes {sorted(axes)} of {shape_text(shape)} are not all 1")
    return tuple(dim for axis, dim in enumerate(shape) if axis not in axes)


def squeezed_type(op: Op) -> Type:
    x = op.operands[0].type
    return tensor(_squeezed(op, x.shape), x.element)


@array_op("tf.Squeeze", "tfl.squeeze", infer=squeezed_type, copies=True)
def squeeze(call: Call, x: Array) -> Array:
    return x.reshape(concrete(_squeezed(call.op, x.shape)))


@array_op("tf.Bitcast", "tfl.bitcast", infer=stated_types)
def bitcast(call: Call, x: Array) -> Array:
    # Bits belong to the declared types, so a wide run narrows its operand first.
    source, target = dtype_of(call.op.operands[0].type), dtype_of(call.op.result.type)
    if any(d.kind == "O" or (d.kind == "V" and not is_float(d)) for d in (source, target)):
        raise UnsupportedError(f"a bitcast from {source} to {target} is unsupported")
    shape = x.shape
    if source.itemsize > target.itemsize:
        shape = (*shape, source.itemsize // target.itemsize)
    elif source.itemsize < target.itemsize:
        if shape[-1:] != (target.itemsize // source.itemsize,):
            raise InvalidOpError(f"the last axis of {shape_text(shape)} does not make one {target}")
        shape = shape[:-1]
    return np.frombuffer(x.astype(source).tobytes(), target).reshape(shape)
