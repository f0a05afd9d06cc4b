"""Ops that permute, reverse, roll or repeat a tensor."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import int_attr
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.dialects.shapes import normalize_axis, same_type
from irstep.ir.elements import Array
from irstep.ir.types import Shape, Type, tensor

from .declare import array_op
from .dims import concrete, times, unknown_sizes
from .known import exact_ints, known_ints, known_shape
from .operands import axis_of, check_indices, ints, sizes


def _permutation(order: tuple[int, ...], rank: int) -> list[int]:
    axes = [axis + rank if axis < 0 else axis for axis in order]
    if sorted(axes) != list(range(rank)):
        raise InvalidOpError(f"{list(order)} is not a permutation of {rank} axes")
    return axes


def transposed_type(op: Op) -> Type:
    x, order = op.operands[0].type, exact_ints(op.operands[1])
    if order is None or x.shape is None:
        partial = known_ints(op.operands[1])
        return tensor(unknown_sizes(x.rank if partial is None else len(partial)), x.element)
    return tensor([x.shape[axis] for axis in _permutation(order, len(x.shape))], x.element)


@array_op("tf.Transpose", "tfl.transpose", infer=transposed_type, copies=True)
def transpose(call: Call, x: Array, order: Array) -> Array:
    try:
        return x.transpose(_permutation(ints(order), x.ndim))
    except InvalidOpError as error:
        raise DomainError(str(error), range(x.ndim)) from None


@array_op("tf.ConjugateTranspose", infer=transposed_type)
def conjugate_transpose(call: Call, x: Array, order: Array) -> Array:
    return transpose(call, x.conj() if x.dtype.kind == "c" else x, order)


@array_op("tf.ReverseV2", "tfl.reverse_v2", infer=same_type, copies=True)
def reverse_v2(call: Call, x: Array, axes: Array) -> Array:
    flipped = [axis_of(axis, x.ndim) for axis in axes.reshape(-1)]
    if len(set(flipped)) < len(flipped):
        raise DomainError(f"the axes {flipped} repeat", range(x.ndim))
    return np.flip(x, tuple(flipped))


@array_op("tf.Reverse", infer=same_type, copies=True)
def reverse(call: Call, x: Array, flags: Array) -> Array:
    if flags.shape != (x.ndim,):
        raise InvalidOpError(f"{flags.size} flags do not fit rank {x.ndim}")
    return reverse_v2(call, x, np.flatnonzero(flags))


@array_op("tf.ReverseSequence", "tfl.reverse_sequence", infer=same_type, copies=True)
def reverse_sequence(call: Call, x: Array, lengths: Array) -> Array:
    axes = [
        normalize_axis(axis, x.ndim)
        for axis in (int_attr(call.op, "batch_dim", 0), int_attr(call.op, "seq_dim"))
    ]
    rows = np.moveaxis(x, axes, (0, 1))
    if lengths.shape != rows.shape[:1]:
        raise InvalidOpError(f"{lengths.size} lengths do not fit a batch of {len(rows)}")
    check_indices(lengths, rows.shape[1] + 1)
    steps, ends = np.arange(rows.shape[1]), lengths[:, None]
    source = np.where(steps < ends, ends - 1 - steps, steps)
    return np.moveaxis(rows[np.arange(len(rows))[:, None], source], (0, 1), axes)


@array_op("tf.Roll", infer=same_type, copies=True)
def roll(call: Call, x: Array, shifts: Array, axes: Array) -> Array:
    if shifts.shape != axes.shape:
        raise InvalidOpError(f"{shifts.size} shifts do not fit {axes.size} axes")
    return np.roll(x, ints(shifts), [axis_of(axis, x.ndim) for axis in axes.reshape(-1)])


def _tiled(shape: Shape | None, counts: Shape | None) -> Shape | None:
    if shape is None or counts is None:
        return unknown_sizes(next((len(s) for s in (shape, counts) if s is not None), None))
    if len(shape) != len(counts):
        raise InvalidOpError(f"{len(counts)} multiples do not fit rank {len(shape)}")
    return tuple(map(times, shape, counts))


def tiled_type(op: Op) -> Type:
    x = op.operands[0].type
    return tensor(_tiled(x.shape, known_shape(op.operands[1])), x.element)


@array_op("tf.Tile", "tfl.tile", infer=tiled_type, copies=True)
def tile(call: Call, x: Array, multiples: Array) -> Array:
    call.reserve(concrete(_tiled(x.shape, sizes(multiples))), x.dtype)
    return np.tile(x, sizes(multiples))
