"""cholesky, triangular_solve and fft. They compute in float64 and round once."""

from __future__ import annotations

import math

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr, enum_attr, ints_attr
from irstep.ir.dialects.array.declare import array_op
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.math.elementwise import real_part
from irstep.ir.dialects.math.operands import double
from irstep.ir.dialects.runtime import Call
from irstep.ir.dialects.shapes import same_type
from irstep.ir.elements import Array
from irstep.ir.traits import hlo
from irstep.ir.types import ComplexType, Shape, Type, tensor

from .sizes import agreed, agreed_shape, static

_FFT_TYPES = ("FFT", "IFFT", "RFFT", "IRFFT")
_TRANSPOSES = ("NO_TRANSPOSE", "TRANSPOSE", "ADJOINT")


def _check_square(shape: Shape | None) -> None:
    if shape is not None:
        if len(shape) < 2:
            raise InvalidOpError("it needs a matrix, or a batch of them")
        agreed("the sides of the matrix", shape[-2:])


def cholesky_type(op: Op) -> Type:
    _check_square(op.operands[0].type.shape)
    return same_type(op)


def cholesky_flops(op: Op) -> int | None:
    """n³ / 3 for each matrix."""
    shape = op.operands[0].type.static_shape
    return math.prod(shape) * shape[-1] // 3 if shape else None


@array_op(*hlo("cholesky"), infer=cholesky_type, flops=cholesky_flops)
def cholesky(call: Call, a: Array) -> Array:
    """Reads one triangle and zeroes the other. Not positive definite gives NaN, as in XLA."""
    _check_square(a.shape)
    lower = bool_attr(call.op, "lower", False)
    a = double(a if lower else a.mT)
    result = np.full(a.shape, np.nan, a.dtype)
    for index in np.ndindex(a.shape[:-2]):
        try:
            result[index] = np.linalg.cholesky(a[index])
        except np.linalg.LinAlgError:
            continue
    return result if lower else result.mT


def _check_system(op: Op, a: Shape | None, b: Shape | None) -> None:
    _check_square(a)
    if a is not None and b is not None:
        agreed_shape("the batch axes", [(*a[:-2], None, None), (*b[:-1], None)])
        agreed("a and b", [a[-1], b[-2 if bool_attr(op, "left_side") else -1]])


def triangular_solve_type(op: Op) -> Type:
    _check_system(op, *(value.type.shape for value in op.operands))
    return op.operands[1].type


def triangular_solve_flops(op: Op) -> int | None:
    a, size = op.operands[0].type.static_shape, op.operands[1].type.size
    return 2 * a[-1] * size if a and size is not None else None


@array_op(*hlo("triangular_solve"), infer=triangular_solve_type, flops=triangular_solve_flops)
def triangular_solve(call: Call, a: Array, b: Array) -> Array:
    """By substitution, as SciPy's solver rejects the singular systems that give inf here."""
    op = call.op
    _check_system(op, a.shape, b.shape)
    mode, left = enum_attr(op, "transpose_a", _TRANSPOSES), bool_attr(op, "left_side")
    lower, unit = bool_attr(op, "lower"), bool_attr(op, "unit_diagonal")
    a, x = double(a).conj() if mode == "ADJOINT" else double(a), double(b if left else b.mT).copy()
    # x·A = b is Aᵀ·xᵀ = bᵀ.
    if (mode == "NO_TRANSPOSE") != left:
        a, lower = a.mT, not lower
    size = a.shape[-1]
    for i in range(size) if lower else reversed(range(size)):
        row, solved = slice(i, i + 1), slice(0, i) if lower else slice(i + 1, size)
        x[..., row, :] -= a[..., row, solved] @ x[..., solved, :]
        if not unit:
            x[..., row, :] /= a[..., row, row]
    return x if left else x.mT


def _fft_shape(op: Op, shape: Shape) -> Shape:
    kind, lengths = enum_attr(op, "fft_type", _FFT_TYPES), ints_attr(op, "fft_length")
    if not 1 <= len(lengths) <= min(3, len(shape)):
        raise InvalidOpError(f"fft_length {list(lengths)} does not fit rank {len(shape)}")
    if kind in ("FFT", "IFFT"):
        return shape
    halved = (*lengths[:-1], lengths[-1] and lengths[-1] // 2 + 1)
    takes, gives = (lengths, halved) if kind == "RFFT" else (halved, lengths)
    agreed_shape("the operand and fft_length", [shape[-len(lengths) :], takes])
    return (*shape[: -len(lengths)], *gives)


def fft_type(op: Op) -> Type:
    x = op.operands[0].type
    real = real_part(x.element)
    element = real if enum_attr(op, "fft_type", _FFT_TYPES) == "IRFFT" else ComplexType(real)
    return tensor(None if x.shape is None else _fft_shape(op, x.shape), element)


def fft_flops(op: Op) -> int | None:
    """Four multiply-adds for each element, times ⌊log₂ n⌋ for each transformed axis."""
    size, lengths = op.operands[0].type.size, ints_attr(op, "fft_length")
    return size and 8 * size * math.prod(max(n.bit_length() - 1, 0) for n in lengths)


@array_op(*hlo("fft"), infer=fft_type, flops=fft_flops)
def fft(call: Call, x: Array) -> Array:
    shape = static(_fft_shape(call.op, x.shape))
    if 0 in shape:
        return np.empty(shape, call.dtype())
    kind = enum_attr(call.op, "fft_type", _FFT_TYPES)
    axes = range(x.ndim - len(ints_attr(call.op, "fft_length")), x.ndim)
    if kind == "IRFFT":
        return np.fft.irfftn(double(x), shape[axes.start :], axes)
    if kind == "RFFT":
        return np.fft.rfftn(double(x), axes=axes)
    return (np.fft.fftn if kind == "FFT" else np.fft.ifftn)(double(x), axes=axes)
