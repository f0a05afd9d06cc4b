"""Reads the operands of a layer: their dimensions for type rules, their values for kernels."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from irstep.ir.core import Op, Value
from irstep.ir.dialects.access import constant_ints, str_attr
from irstep.ir.dialects.definition import InvalidOpError, TypeRule
from irstep.ir.dialects.math.operands import working
from irstep.ir.dialects.runtime import Call, DomainError, UnsupportedError
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.elements import Array, is_float
from irstep.ir.types import Dim, Shape, Type

_CHANNELS_FIRST = {"NHWC": False, "NDHWC": False, "NCHW": True, "NCDHW": True}


def channel_axis(op: Op) -> int:
    """1 or -1, by the op's `data_format`."""
    data_format = str_attr(op, "data_format", "NHWC")
    if data_format not in _CHANNELS_FIRST:
        raise UnsupportedError(f"the data format {data_format} of {op.name} is unsupported")
    return 1 if _CHANNELS_FIRST[data_format] else -1


def of_rank(shape: Shape | None, rank: int, what: str) -> Shape:
    """`shape`, which has to be of this rank; all `?` if it is unranked."""
    if shape is not None and len(shape) != rank:
        raise InvalidOpError(f"{what} has the shape {shape_text(shape)}, needs rank {rank}")
    return (None,) * rank if shape is None else shape


def agreed(first: Dim, second: Dim, what: str) -> Dim:
    """The one size that two dimensions both have to be."""
    if first is not None and second is not None and first != second:
        raise InvalidOpError(f"{what} disagree: {first} and {second}")
    return second if first is None else first


def shape_held_by(value: Value) -> Shape | None:
    """What is known of the shape that an operand spells out, as a constant or by `tf.Shape`."""
    if value.op is not None and value.op.name in ("tf.Shape", "tf.ShapeN"):
        return value.op.operands[value.index].type.shape
    sizes = constant_ints(value)
    return None if sizes is None else tuple(size if size >= 0 else None for size in sizes)


def sizes_in(values: Array, count: int, least: int = 0) -> tuple[int, ...]:
    """An operand that lists sizes."""
    sizes = tuple(int(size) for size in values.reshape(-1))
    if len(sizes) != count or min(sizes) < least:
        raise DomainError(f"{list(sizes)} is not a list of {count} sizes of at least {least}")
    return sizes


def working_floats(call: Call, values: Array) -> Array:
    """`working`, for an op whose integer form is fixed-point arithmetic."""
    values = working(values)
    if not is_float(values.dtype):
        raise UnsupportedError(f"{call.op.name} on {values.dtype} elements is unsupported")
    return values


def unless_quantized(rule: Callable[[Op], Type]) -> TypeRule:
    """`rule`, but a quantized op's result has a scale of its own, which no operand tells."""

    def infer(op: Op) -> Type | None:
        return None if any(value.type.is_quantized for value in op.operands) else rule(op)

    return infer


def along(vector: Array, axis: int, shape: tuple[int, ...], what: str) -> Array:
    """A vector with one value for each index of `axis`, shaped to broadcast against `shape`."""
    if vector.shape != (shape[axis],):
        raise InvalidOpError(f"{what} has the shape {shape_text(vector.shape)}, not {shape[axis]}")
    return vector.reshape(shape[axis], *[1] * (len(shape) - 1 - axis % len(shape)))


def all_but(axis: int, rank: int) -> tuple[int, ...]:
    return tuple(other for other in range(rank) if other != axis % rank)


def round_half_away(values: Array) -> Array:
    """C's `round`, where NumPy's takes a half to the even side."""
    # A whole half would carry the float just below a half over it.
    half = np.nextafter(*np.array([0.5, 0], np.result_type(values, np.float16)))
    moved = np.asarray(np.copysign(half, values))
    moved += values
    return np.asarray(np.trunc(moved, out=moved))
