"""What a memref is in a run: an offset, sizes and strides into an allocation that others share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call, Datum, DomainError, Handle, UnsupportedError
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.elements import Array, DType
from irstep.ir.terms.memref import MemRefType, StridedLayout
from irstep.ir.types import Type, VectorType, shapes_compatible

from .places import check_indices

VECTOR = "vector"


@dataclass(eq=False)
class Allocation:
    """`data` is flat. `whole` is the allocation whose bytes these are, as another type.
    Both of those are `retyped`. Where turns run at once, `data` may hold a copy of `size`
    elements for each, at the `shift` of its lane."""

    data: Array
    is_constant: bool = False
    is_freed: bool = False
    is_retyped: bool = False
    whole: Allocation | None = None
    shift: int | Array = 0

    def __post_init__(self) -> None:
        self.size = self.data.size

    @property
    def owner(self) -> Allocation:
        return self.whole or self

    def open(self, writes: bool) -> Array:
        if self.owner.is_freed:
            raise DomainError("a buffer is used after it was freed")
        if writes and self.owner.is_constant:
            raise DomainError("a constant buffer is written")
        return self.data

    def free(self) -> None:
        if self.owner.is_freed or self.owner.is_constant:
            raise DomainError("a buffer is freed that is a constant, or was freed before")
        self.owner.is_freed = True


@dataclass(frozen=True, eq=False)
class Buffer(Handle):
    """The `offset` is an array where a loop's turns run at once, and each has its own."""

    allocation: Allocation
    offset: int | Array
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @staticmethod
    def holding(values: Array, type_: Type) -> Buffer:
        """A new buffer with a copy of `values`, laid out as `type_` says where it does."""
        layout = type_.layout if isinstance(type_, MemRefType) else None
        offset, strides = 0, row_major(values.shape)
        if isinstance(layout, StridedLayout):
            offset, strides = layout.offset or 0, _beyond_stated(values.shape, layout.strides)
        low, high = _reach(values.shape, strides)
        if offset + low < 0 or (values.size and 0 in strides):
            raise UnsupportedError(f"a new buffer with the layout {layout} is unsupported")
        data = np.zeros(offset + high + 1 if values.size else 0, values.dtype)
        buffer = Buffer(Allocation(data), offset, values.shape, strides)
        buffer.write(values)
        return buffer

    def array(self, writes: bool = False) -> Array:
        """The elements themselves, not a copy."""
        data, offset = self.allocation.open(writes), int(self.offset)
        if 0 in self.shape:
            return np.zeros(self.shape, data.dtype)
        low, high = _reach(self.shape, self.strides)
        self._check_within(offset + low, offset + high)
        steps = [stride * data.itemsize for stride in self.strides]
        return np.ndarray(self.shape, data.dtype, data, offset * data.itemsize, steps)

    def read(self) -> Array:
        return self.array().copy()

    def write(self, values: Array) -> None:
        if values.shape != self.shape:
            shapes = f"{shape_text(values.shape)} elements into {shape_text(self.shape)}"
            raise DomainError(f"it copies {shapes}")
        self.array(writes=True)[...] = values

    def addresses(self, indices: Sequence[Array]) -> Array:
        """The places in the allocation of the elements at `indices`, which may be arrays."""
        check_indices(self.shape, indices)
        fixed, varying = 0, self.offset
        for index, stride in zip(indices, self.strides, strict=True):
            if index.ndim:
                varying = varying + index * stride
            else:
                fixed += int(index) * stride
        return np.asarray(varying + fixed)

    def fitted_to(self, type_: Type) -> Buffer:
        """A type is a promise, on which lowerings build."""
        fits = shapes_compatible(self.shape, type_.shape)
        if fits and isinstance(type_, MemRefType) and type_.shape and 0 not in self.shape:
            layout = type_.layout or StridedLayout(row_major(self.shape))
            if isinstance(layout, StridedLayout):
                axes = zip(self.shape, self.strides, layout.strides, strict=True)
                fits = all(size == 1 or stated in (None, own) for size, own, stated in axes)
                fits &= layout.offset is None or bool(np.all(self.offset == layout.offset))
        if not fits:
            layout = StridedLayout(self.strides, int(np.max(self.offset)))
            raise DomainError(f"a buffer of {shape_text(self.shape)}, {layout} is no {type_}")
        return self

    def check_reach(self) -> None:
        """For a view that is not made from one that was within its allocation."""
        if 0 not in self.shape:
            low, high = _reach(self.shape, self.strides)
            self._check_within(int(np.min(self.offset)) + low, int(np.max(self.offset)) + high)

    def _check_within(self, first: int, last: int) -> None:
        if first < 0 or last >= (size := self.allocation.size):
            raise DomainError(f"a view reaches from {first} to {last} of {size} elements")


def cell_dtype(call: Call, element: Type) -> DType:
    """Of a buffer's elements. One that is a vector is a record, with the field `VECTOR`."""
    dtype = call.dtype(element)
    return (
        np.dtype([(VECTOR, dtype, lengths(element))]) if isinstance(element, VectorType) else dtype
    )


def lengths(type_: Type) -> tuple[int, ...]:
    if type_.static_shape is None:
        raise UnsupportedError(f"{type_} is unsupported: only the machine knows its length")
    return type_.static_shape


def numbers_in(cells: Array) -> Array:
    """With the axes of each vector last."""
    return cells[VECTOR] if cells.dtype.names else cells


def row_major(shape: Sequence[int]) -> tuple[int, ...]:
    return _beyond_stated(shape, [None] * len(shape))


def _beyond_stated(shape: Sequence[int], stated: Sequence[int | None]) -> tuple[int, ...]:
    """Strides for those that are not stated, such that no two elements are one."""
    step = 1 + sum(abs(s or 0) * max(size - 1, 0) for size, s in zip(shape, stated, strict=True))
    strides = []
    for size, stride in zip(shape[::-1], stated[::-1], strict=True):
        strides.append(step if stride is None else stride)
        step *= max(size, 1) if stride is None else 1
    return tuple(strides[::-1])


def _reach(shape: Sequence[int], strides: Sequence[int]) -> tuple[int, int]:
    """The least and the greatest address, counted from the first element's."""
    spans = [(size - 1) * stride for size, stride in zip(shape, strides, strict=True)]
    return sum(span for span in spans if span < 0), sum(span for span in spans if span > 0)


def as_buffer(datum: Datum) -> Buffer:
    if not isinstance(datum, Buffer):
        raise InvalidOpError("it needs a memref")
    return datum


def elements_of(datum: Datum, writes: bool = False) -> Array:
    """Of a tensor or of a buffer. Where the caller `writes`, a tensor's are a copy."""
    if isinstance(datum, Handle):
        cells = as_buffer(datum).array(writes)
        if cells.dtype.names:
            raise UnsupportedError("only loads, stores and views work on a buffer of vectors")
        return cells
    return datum.copy() if writes else datum
