"""Arithmetic on sizes and shapes that may be unknown."""

from __future__ import annotations

import math

from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.types import Dim, Shape, shapes_compatible


def plus(*dims: Dim) -> Dim:
    total = None if None in dims else sum(dim or 0 for dim in dims)
    if total is not None and total < 0:
        raise InvalidOpError(f"a size comes out as {total}")
    return total


def times(*dims: Dim) -> Dim:
    return None if None in dims else math.prod(dim or 0 for dim in dims)


def divided(dim: Dim, parts: Dim) -> Dim:
    if dim is None or parts is None:
        return None
    if parts < 1 or dim % parts:
        raise InvalidOpError(f"a size of {dim} does not divide into {parts} equal parts")
    return dim // parts


def replaced(shape: Shape, axis: int, *dims: Dim) -> Shape:
    """`shape` with any number of `dims` in place of the one at `axis`."""
    return (*shape[:axis], *dims, *shape[axis + 1 :])


def merged_shape(*shapes: Shape | None) -> Shape | None:
    """All that several descriptions of one shape tell."""
    known: Shape | None = None
    for shape in shapes:
        if not shapes_compatible(known, shape):
            raise InvalidOpError(f"the shapes {shape_text(known)} and {shape_text(shape)} differ")
        if shape is not None:
            known = tuple(
                old if new is None else new for old, new in zip(known or shape, shape, strict=True)
            )
    return known


def unknown_sizes(rank: int | None) -> Shape | None:
    return None if rank is None else (None,) * rank


def concrete(shape: Shape | None) -> tuple[int, ...]:
    """A shape that was worked out from run-time values alone."""
    if shape is None or None in shape:
        raise InvalidOpError(f"the shape {shape_text(shape)} is not fully known")
    return tuple(dim or 0 for dim in shape)
