"""Ops on the diagonals and bands of matrices."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import str_attr
from irstep.ir.dialects.array.declare import array_op
from irstep.ir.dialects.array.dims import concrete, merged_shape
from irstep.ir.dialects.array.known import exact_ints, known_int
from irstep.ir.dialects.array.operands import ints, one_int, zero
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.dialects.shapes import same_type, shape_text
from irstep.ir.elements import Array
from irstep.ir.types import Shape, Type, tensor


def diag_type(op: Op) -> Type:
    x = op.operands[0].type
    return tensor(None if x.shape is None else x.shape * 2, x.element)


@array_op("tf.Diag", infer=diag_type)
def diag(call: Call, x: Array) -> Array:
    call.reserve(x.shape * 2, x.dtype)
    return np.diag(x.reshape(-1)).reshape(x.shape * 2)


def _half(shape: Shape | None) -> Shape | None:
    if shape is None:
        return None
    return merged_shape(shape[: len(shape) // 2], shape[len(shape) // 2 :])


def diag_part_type(op: Op) -> Type:
    return tensor(_half(op.operands[0].type.shape), op.operands[0].type.element)


@array_op("tf.DiagPart", infer=diag_part_type, copies=True)
def diag_part(call: Call, x: Array) -> Array:
    shape = concrete(_half(x.shape))
    return x.reshape((math.prod(shape),) * 2).diagonal().reshape(shape)


@array_op("tf.MatrixBandPart", infer=same_type)
def band_part(call: Call, x: Array, lower: Array, upper: Array) -> Array:
    below, above = one_int(lower, "num_lower"), one_int(upper, "num_upper")
    rows, columns = _matrix(x.shape)
    if below > rows or above > columns:
        raise DomainError(
            f"{below} and {above} diagonals do not fit {rows}x{columns}",
            range(-1, min(rows, columns) + 1),
        )
    offset = np.arange(columns) - np.arange(rows)[:, None]
    inside = ((below < 0) | (offset >= -below)) & ((above < 0) | (offset <= above))
    return np.where(inside, x, zero(x.dtype))


def _matrix(shape: Shape) -> tuple[int, ...]:
    if len(shape) < 2:
        raise InvalidOpError(f"{shape_text(shape)} is not a matrix or a batch of them")
    return concrete(shape[-2:])


@dataclass(frozen=True)
class _Band:
    """The diagonals `low` to `high`. Packed, they are rows, the highest first; one stands bare."""

    low: int = 0
    high: int = 0

    @staticmethod
    def of(k: tuple[int, ...]) -> _Band:
        if len(k) not in (1, 2) or k[0] > k[-1]:
            raise InvalidOpError(f"{list(k)} is neither a diagonal nor a rising pair of them")
        return _Band(k[0], k[-1])

    @property
    def stack(self) -> tuple[int, ...]:
        return () if self.low == self.high else (self.high - self.low + 1,)

    def longest(self, rows: int, columns: int) -> int:
        if any(k and not -rows < k < columns for k in (self.low, self.high)):
            raise InvalidOpError(f"diagonals {self.low} to {self.high} leave {rows}x{columns}")
        return min(rows + min(self.high, 0), columns - max(self.low, 0))

    def packed(self, shape: Shape) -> Shape:
        """The shape of this band of matrices of `shape`."""
        length = None if None in shape[-2:] else self.longest(*_matrix(shape))
        return (*shape[:-2], *self.stack, length)

    def unpacked(self, shape: Shape, rows: int | None, columns: int | None) -> Shape:
        """The shape of the matrices that hold diagonals of `shape`. A size of -1 is worked out."""
        if len(shape) <= len(self.stack):
            raise InvalidOpError(f"{shape_text(shape)} has too few axes for these diagonals")
        batch, length = shape[: -1 - len(self.stack)], shape[-1]
        if length is None or rows is None or columns is None:
            return (*batch, *(None if size == -1 else size for size in (rows, columns)))
        least = length - min(self.high, 0), length + max(self.low, 0)
        if rows == columns == -1:
            rows = columns = max(least)
        return (*batch, least[0] if rows == -1 else rows, least[1] if columns == -1 else columns)

    def places(
        self, op: Op, rows: int, columns: int
    ) -> tuple[tuple[Array, ...], tuple[Array, ...]]:
        """Each element of the band: its index in the matrix, and among the packed diagonals.

        Both are for the transposed tensor, whose batch axes come last.
        """
        align = str_attr(op, "align", "RIGHT_LEFT" if op.name.endswith("V3") else "LEFT_LEFT")
        longest = self.longest(rows, columns)
        k = np.arange(self.high, self.low - 1, -1)
        lengths = np.minimum(rows + np.minimum(k, 0), columns - np.maximum(k, 0))
        left = ((k >= 0) & align.startswith("LEFT")) | ((k <= 0) & align.endswith("LEFT"))
        which, step = np.nonzero(np.arange(longest) < lengths[:, None])
        slot = step + np.where(left, 0, longest - lengths)[which]
        in_matrix = (step + np.maximum(k, 0)[which], step - np.minimum(k, 0)[which])
        return in_matrix, (slot, which) if self.stack else (slot,)


def _known_band(op: Op) -> _Band | None:
    k = exact_ints(op.operands[1]) if len(op.operands) > 1 else (0,)
    return None if k is None else _Band.of(k)


def band_type(op: Op) -> Type:
    x, band = op.operands[0].type, _known_band(op)
    return tensor(None if x.shape is None or band is None else band.packed(x.shape), x.element)


@array_op("tf.MatrixDiagPartV2", "tf.MatrixDiagPartV3", infer=band_type, copies=True)
def get_diagonals(call: Call, x: Array, k: Array, padding: Array) -> Array:
    band = _Band.of(ints(k))
    result = np.full(concrete(band.packed(x.shape)), padding.reshape(()), x.dtype)
    in_matrix, packed = band.places(call.op, *_matrix(x.shape))
    result.T[packed] = x.T[in_matrix]
    return result


@array_op("tf.MatrixDiagPart", infer=band_type, copies=True)
def get_main_diagonal(call: Call, x: Array) -> Array:
    return x.diagonal(0, -2, -1)


@array_op("tf.MatrixSetDiagV2", "tf.MatrixSetDiagV3", infer=same_type, copies=True)
def set_diagonals(call: Call, x: Array, diagonals: Array, k: Array) -> Array:
    band = _Band.of(ints(k))
    merged_shape(band.packed(x.shape), diagonals.shape)
    in_matrix, packed = band.places(call.op, *_matrix(x.shape))
    result = x.copy()
    result.T[in_matrix] = diagonals.T[packed]
    return result


@array_op("tf.MatrixSetDiag", "tfl.matrix_set_diag", infer=same_type, copies=True)
def set_main_diagonal(call: Call, x: Array, diagonal: Array) -> Array:
    return set_diagonals(call, x, diagonal, np.array(0))


def matrix_type(op: Op) -> Type:
    x, band = op.operands[0].type, _known_band(op)
    rows, columns = [known_int(operand) for operand in op.operands[2:4]] or (-1, -1)
    if x.shape is None or band is None:
        return tensor(None, x.element)
    return tensor(band.unpacked(x.shape, rows, columns), x.element)


@array_op("tf.MatrixDiagV2", "tf.MatrixDiagV3", infer=matrix_type, copies=True)
def from_diagonals(
    call: Call, diagonals: Array, k: Array, rows: Array, columns: Array, padding: Array
) -> Array:
    wanted = one_int(rows, "num_rows"), one_int(columns, "num_cols")
    shape = concrete(_Band.of(ints(k)).unpacked(diagonals.shape, *wanted))
    call.reserve(shape, diagonals.dtype)
    return set_diagonals(call, np.broadcast_to(padding.reshape(()), shape), diagonals, k)


@array_op("tf.MatrixDiag", "tfl.matrix_diag", infer=matrix_type)
def from_main_diagonal(call: Call, x: Array) -> Array:
    return from_diagonals(call, x, np.array(0), np.array(-1), np.array(-1), zero(x.dtype))
