"""Discrete Fourier transforms over the last one, two or three axes."""

from __future__ import annotations

import math

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import constant_ints
from irstep.ir.dialects.definition import InvalidOpError, define
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.elements import Array
from irstep.ir.types import ComplexType, Shape, Type, tensor

from .elementwise import prepared, real_part
from .operands import expect_operands

_RANKS = {"": 1, "2D": 2, "3D": 3}
_COMPLEX = {f"tf.{kind}{end}": rank for kind in ("FFT", "IFFT") for end, rank in _RANKS.items()}
_FROM_REAL = {**{f"tf.RFFT{end}": rank for end, rank in _RANKS.items()}, "tfl.rfft2d": 2}
_TO_REAL = {f"tf.IRFFT{end}": rank for end, rank in _RANKS.items()}
_AXES = {**_COMPLEX, **_FROM_REAL, **_TO_REAL}


def _batch(op: Op, shape: Shape) -> Shape:
    if len(shape) < _AXES[op.name]:
        raise InvalidOpError(f"{op.name} needs rank {_AXES[op.name]} or more, not {len(shape)}")
    return shape[: -_AXES[op.name]]


def _lengths(op: Op) -> Shape:
    """The lengths of the signal along the transformed axes, as far as they are known."""
    rank = _AXES[op.name]
    if op.name in _COMPLEX:
        return (op.operands[0].type.shape or (None,) * rank)[-rank:]
    lengths = constant_ints(op.operands[1])
    if lengths is not None and (len(lengths) != rank or min(lengths) < 0):
        raise InvalidOpError(f"{op.name} cannot take the fft_length {list(lengths)}")
    return lengths or (None,) * rank


def transform_type(op: Op) -> Type:
    expect_operands(op, 1 if op.name in _COMPLEX else 2)
    x = op.operands[0].type
    *lengths, last = _lengths(op)
    element = real_part(x.element) if op.name in _TO_REAL else x.element
    if op.name in _FROM_REAL:
        element, last = ComplexType(element), last and last // 2 + 1
    return tensor(None if x.shape is None else (*_batch(op, x.shape), *lengths, last), element)


def transform_flops(op: Op) -> int | None:
    """XLA's estimate: four multiply-adds for each element, times each axis's log₂."""
    size, lengths = op.operands[0].type.size, _lengths(op)
    if size is None or None in lengths:
        return None
    return 8 * size * math.prod((length or 1).bit_length() - 1 for length in lengths)


@define(*_COMPLEX, infer=transform_type, flops=transform_flops)
def complex_transform(call: Call, x: Array) -> Array:
    axes = range(len(_batch(call.op, x.shape)), x.ndim)
    transform = np.fft.ifftn if call.op.name.startswith("tf.I") else np.fft.fftn
    return transform(prepared(call, [x], precise=True)[0], axes=axes) if x.size else x


@define(*_FROM_REAL, *_TO_REAL, infer=transform_type, flops=transform_flops)
def real_transform(call: Call, x: Array, fft_length: Array) -> Array:
    """The input is cropped, or padded with zeros, to fit the lengths."""
    batch, lengths = x.shape[: len(_batch(call.op, x.shape))], fft_length.reshape(-1).tolist()
    if len(batch) + len(lengths) != x.ndim or min(lengths) < 1:
        raise DomainError(f"{call.op.name} cannot take the fft_length {lengths}")
    call.reserve((*batch, *lengths), call.dtype())
    transform = np.fft.irfftn if call.op.name in _TO_REAL else np.fft.rfftn
    return transform(prepared(call, [x], precise=True)[0], lengths, range(len(batch), x.ndim))
