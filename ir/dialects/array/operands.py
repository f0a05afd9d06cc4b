"""Run-time operands that are shapes, axes and indices, read and checked."""

from __future__ import annotations

import numpy as np

from irstep.ir.dialects.runtime import DomainError, EvalError
from irstep.ir.elements import Array, DType


def ints(values: Array) -> tuple[int, ...]:
    return tuple(int(item) for item in values.reshape(-1).tolist())


def one_int(values: Array, what: str) -> int:
    if values.size != 1:
        raise EvalError(f"{what} has {values.size} elements, needs one")
    return ints(values)[0]


def sizes(values: Array) -> tuple[int, ...]:
    """A shape."""
    dims = ints(values)
    if any(dim < 0 for dim in dims):
        raise DomainError(f"the shape {list(dims)} has a negative size", range(8))
    return dims


def axis_of(values: Array, rank: int) -> int:
    """An axis, which may count from the end."""
    return checked_axis(one_int(values, "the axis"), rank)


def check_indices(indices: Array, size: int, valid: range | None = None) -> None:
    """Raises DomainError unless all are in [0, size)."""
    if indices.size and not 0 <= int(indices.min()) <= int(indices.max()) < size:
        worst = int(indices.min()) if int(indices.min()) < 0 else int(indices.max())
        raise DomainError(
            f"index {worst} is not in [0, {size})", range(size) if valid is None else valid
        )


def zero(dtype: DType) -> Array:
    """What TensorFlow fills with: 0, false or the empty string."""
    return np.array("", object) if dtype.kind == "O" else np.zeros((), dtype)


def box(starts: tuple[int, ...], extents: tuple[int, ...]) -> tuple[slice, ...]:
    return tuple(slice(start, start + size) for start, size in zip(starts, extents, strict=True))


def checked_axis(axis: int, rank: int) -> int:
    """An axis that came as an operand's value, counted from the front."""
    if not -rank <= axis < rank:
        raise DomainError(f"axis {axis} is out of range for rank {rank}", range(-rank, rank))
    return axis % rank
