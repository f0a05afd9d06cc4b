"""Padding with a constant or with a mirror image, and the gradient of the latter."""

from __future__ import annotations

from functools import partial

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import enum_attr
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.elements import Array
from irstep.ir.types import Shape, Type, tensor

from .declare import array_op
from .dims import concrete, plus, times, unknown_sizes
from .known import known_ints
from .operands import box, sizes, zero


def padded_shape(shape: Shape, amounts: Shape | None, sign: int = 1) -> Shape:
    """`amounts` holds a pair for each axis, flattened. With a `sign` of -1 they are cut off."""
    if amounts is None:
        return (None,) * len(shape)
    if len(amounts) != 2 * len(shape) or any((amount or 0) < 0 for amount in amounts):
        raise InvalidOpError(f"{list(amounts)} is not a pair of sizes for {len(shape)} axes")
    signed = [times(sign, amount) for amount in amounts]
    return tuple(map(plus, shape, signed[::2], signed[1::2]))


def padded_type(op: Op, sign: int = 1) -> Type:
    x, amounts = op.operands[0].type, known_ints(op.operands[1])
    if x.shape is None:
        return tensor(unknown_sizes(None if amounts is None else len(amounts) // 2), x.element)
    return tensor(padded_shape(x.shape, amounts, sign), x.element)


@array_op("tf.PadV2", "tfl.padv2", infer=padded_type, copies=True)
def pad_with(call: Call, x: Array, paddings: Array, value: Array) -> Array:
    amounts = sizes(paddings)
    shape = concrete(padded_shape(x.shape, amounts))
    call.reserve(shape, x.dtype)
    result = np.full(shape, value.reshape(()), x.dtype)
    result[box(amounts[::2], x.shape)] = x
    return result


@array_op("tf.Pad", "tfl.pad", infer=padded_type)
def pad(call: Call, x: Array, paddings: Array) -> Array:
    return pad_with(call, x, paddings, zero(x.dtype))


def _mirror_sources(op: Op, shape: tuple[int, ...], amounts: tuple[int, ...]) -> list[Array]:
    """For each axis, the position in `shape` that each padded position copies."""
    skip = int(enum_attr(op, "mode", ("REFLECT", "SYMMETRIC")) == "REFLECT")
    sources = []
    for dim, before, after in zip(shape, amounts[::2], amounts[1::2], strict=True):
        if max(before, after) > max(dim - skip, 0):
            raise DomainError(
                f"a size of {dim} cannot be mirrored by {max(before, after)}",
                range(min(shape) - skip + 1),
            )
        place = np.arange(-before, dim + after)
        place = np.where(place < 0, skip - 1 - place, place)
        sources.append(np.where(place >= dim, 2 * dim - 1 - skip - place, place))
    return sources


@array_op("tf.MirrorPad", "tfl.mirror_pad", infer=padded_type, copies=True)
def mirror_pad(call: Call, x: Array, paddings: Array) -> Array:
    shape = concrete(padded_shape(x.shape, sizes(paddings)))
    sources = _mirror_sources(call.op, x.shape, sizes(paddings))
    call.reserve(shape, x.dtype)
    return x[np.ix_(*sources)]


@array_op("tf.MirrorPadGrad", infer=partial(padded_type, sign=-1), flops=1)
def mirror_pad_grad(call: Call, dy: Array, paddings: Array) -> Array:
    dx = np.zeros(concrete(padded_shape(dy.shape, sizes(paddings), -1)), dy.dtype)
    np.add.at(dx, np.ix_(*_mirror_sources(call.op, dx.shape, sizes(paddings))), dy)
    return dx
