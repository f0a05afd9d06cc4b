"""Sizes as the HLO ops meet them: partly known in a type, or held by an operand."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from irstep.ir.dialects.array.operands import ints
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.math.operands import working
from irstep.ir.dialects.runtime import DomainError
from irstep.ir.elements import Array
from irstep.ir.types import Dim, Shape

_FAR = 1 << 60


def agreed(what: str, dims: Iterable[Dim]) -> Dim:
    """The one size that all of `dims` must have."""
    known = sorted({dim for dim in dims if dim is not None})
    if len(known) > 1:
        raise InvalidOpError(f"{what} differ in size: {' and '.join(map(str, known))}")
    return known[0] if known else None


def agreed_shape(what: str, shapes: Iterable[Shape | None]) -> Shape | None:
    ranked = [shape for shape in shapes if shape is not None]
    if len(set(map(len, ranked))) > 1:
        raise InvalidOpError(f"{what} differ in rank")
    return tuple(agreed(what, dims) for dims in zip(*ranked, strict=True)) if ranked else None


def static(shape: Shape | None) -> tuple[int, ...]:
    """For a shape that a type rule's arithmetic made from the shapes of arrays."""
    assert shape is not None and None not in shape
    return tuple(dim for dim in shape if dim is not None)


def held_shape(values: Array) -> tuple[int, ...]:
    shape = ints(values)
    if min(shape, default=0) < 0:
        raise DomainError(f"the shape {list(shape)} has a negative size", range(1, 5))
    return shape


def as_indices(values: Array) -> Array:
    """`values` as int64, cut off far beyond any tensor so that adding an offset cannot wrap."""
    if values.dtype == np.uint64:
        values = np.minimum(values, _FAR)
    return np.asarray(np.clip(working(values).astype(np.int64, casting="same_kind"), -_FAR, _FAR))
