"""Indices, sizes and slices, which ops give partly as attributes and partly as operands."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import ints_attr
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.hlo.control import scalar
from irstep.ir.dialects.runtime import Call, Datum, DomainError, Handle, T
from irstep.ir.elements import Array

DYNAMIC = -(1 << 63)
"""In a list of static sizes, this stands for the next operand."""
_FEW = 64


def segments(op: Op, operands: Sequence[T]) -> list[Sequence[T]]:
    """The operands in the groups that the op declares."""
    ends = list(accumulate(ints_attr(op, "operandSegmentSizes"), initial=0))
    if ends[-1] != len(operands):
        raise InvalidOpError(f"its operandSegmentSizes do not add up to {len(operands)} operands")
    return [operands[start:end] for start, end in pairwise(ends)]


def mixed(known: Iterable[int | None], operands: Iterator[T]) -> list[int | T]:
    """`known`, with the next of `operands` for each entry that is dynamic."""
    numbers = [next(operands, None) if n is None or n == DYNAMIC else n for n in known]
    given = [number for number in numbers if number is not None]
    if len(given) < len(numbers):
        raise InvalidOpError("it lacks an operand for a dynamic size")
    return given


def filled(known: Iterable[int | None], operands: Iterable[Datum]) -> list[int]:
    """`mixed`, as plain integers."""
    return mixed(known, map(scalar, operands))


def result_shape(call: Call, sizes: Iterable[Datum]) -> list[int]:
    """The first result's, with `sizes` for each `?`."""
    shape = filled(call.op.result.type.shape or (), sizes)
    if min(shape, default=0) < 0:
        raise DomainError(f"the shape {shape} has a negative size", range(1, 5))
    return shape


def slice_lists(call: Call, operands: Iterable[T]) -> list[list[int | T]]:
    """The offsets, the sizes and the strides."""
    pending = iter(operands)
    return [mixed(known, pending) for known in call.once(_static_lists)]


def _static_lists(op: Op) -> list[tuple[int, ...]]:
    return [ints_attr(op, f"static_{name}") for name in ("offsets", "sizes", "strides")]


def check_slice(dim: int, offset: int, size: int, stride: int) -> None:
    last = offset + (size - 1) * stride
    if not 0 <= size <= dim or (size and not (0 <= offset < dim and 0 <= last < dim)):
        raise DomainError(f"a slice from {offset} of size {size} leaves size {dim}", range(dim))


def kept_axes(op: Op) -> list[int]:
    """The type of a slice may leave out axes whose static size is 1."""
    stated, kept = list(op.result.type.shape or ()), list[int]()
    for axis, size in enumerate(ints_attr(op, "static_sizes")):
        if size != 1 or stated[len(kept) : len(kept) + 1] == [1]:
            kept.append(axis)
    return kept


def group_lengths(op: Op) -> list[int]:
    """How many axes a reshape joins into each one, or splits each one into."""
    groups = op.attr("reassociation")
    if not isinstance(groups, tuple):
        raise InvalidOpError("it lacks the attribute reassociation")
    return [len(group) for group in groups if isinstance(group, tuple)]


def arrays(data: Iterable[Datum | int]) -> list[Array]:
    found = []
    for datum in data:
        if isinstance(datum, Handle):
            raise InvalidOpError("it needs numbers where it has a memref")
        found.append(np.asarray(datum))
    return found


def check_indices(shape: Sequence[int], indices: Sequence[Array]) -> None:
    """Each index may be an array of them."""
    if len(indices) != len(shape):
        raise InvalidOpError(f"it has {len(indices)} indices for rank {len(shape)}")
    for index, dim in zip(indices, shape, strict=True):
        # Python is faster than NumPy on a few numbers.
        ends = index.ravel().tolist() if index.size < _FEW else (index.min(), index.max())
        for end in ends:
            if not 0 <= end < dim:
                raise DomainError(f"index {end} is out of range for size {dim}", range(dim))
