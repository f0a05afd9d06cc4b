"""The type of a buffer, and its layouts."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from irstep.ir.attributes import Attribute
from irstep.ir.types import Dim, Shape, Type, dims_text

from .written import Written


@dataclass(frozen=True)
class StridedLayout(Written, Attribute):
    """`strided<[8, 1], offset: ?>`, in elements. None is `?`."""

    strides: Shape
    offset: Dim = 0

    def spell(self) -> str:
        offset = "" if self.offset == 0 else f", offset: {self.offset}"
        return f"strided<{list(self.strides)}{offset}>".replace("None", "?")


@dataclass(frozen=True)
class MemRefType(Type):
    """`layout` is a StridedLayout or an AffineMap, or None for rows one after another.
    `space` is the memory space, as written."""

    dims: Shape | None
    of: Type
    layout: Attribute | None = None
    space: str | None = None

    @property
    def shape(self) -> Shape | None:
        return self.dims

    @property
    def element(self) -> Type:
        return self.of

    @cached_property
    def _text(self) -> str:
        rest = "".join(f", {given}" for given in (self.layout, self.space) if given)
        return f"memref<{dims_text(self.dims)}{self.of}{rest}>"

    def __str__(self) -> str:
        return self._text
