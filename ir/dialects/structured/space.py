"""The iteration space of a structured op, and its operands as arrays over that space."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.memory.places import arrays, check_indices
from irstep.ir.elements import Array
from irstep.ir.terms.affine import AffineMap, Index
from irstep.ir.types import Dim, Shape

Box = tuple[slice, ...]
"""A part of the space: a range of each loop."""


def extents_of(maps: Sequence[AffineMap], shapes: Sequence[Shape | None]) -> list[Dim]:
    """How often each loop turns: the size of any axis that it indexes by itself."""
    found: dict[int, Dim] = {}
    for affine, shape in zip(maps, shapes, strict=True):
        for expr, size in zip(affine.results, shape or (), strict=True):
            if isinstance(expr, Index):
                known = found.get(expr.position)
                if None not in (known, size) and known != size:
                    raise InvalidOpError(f"loop {expr} indexes axes of sizes {known} and {size}")
                found[expr.position] = size if known is None else known
    if missing := set(range(maps[0].dimensions)) - set(found):
        raise InvalidOpError(f"no operand tells how often loop d{min(missing)} turns")
    return [found[loop] for loop in sorted(found)]


def plain_loops(affine: AffineMap) -> list[int]:
    """The loops that index an axis by themselves."""
    return [expr.position for expr in affine.results if isinstance(expr, Index)]


def counters(box: Box) -> list[Array]:
    """Each loop's values, along its own axis."""
    return list(np.ix_(*(np.arange(span.start, span.stop) for span in box)))


def _is_transposing(affine: AffineMap) -> bool:
    return len(set(plain_loops(affine))) == len(affine.results)


def _view(values: Array, affine: AffineMap, box: Box) -> Array:
    loops = plain_loops(affine)
    moved = values.transpose(sorted(range(len(loops)), key=loops.__getitem__))
    return moved[(*(span if n in loops else None for n, span in enumerate(box)), ...)]


def _places(values: Array, affine: AffineMap, box: Box) -> tuple[Array, ...]:
    indices = arrays(affine.evaluate(counters(box)))
    check_indices(values.shape, indices)
    return tuple(index if index.ndim else index.reshape([1] * len(box)) for index in indices)


def spread(values: Array, affine: AffineMap, box: Box) -> Array:
    """An operand with an axis for each loop, of size 1 where it does not follow that loop."""
    if _is_transposing(affine):
        return _view(values, affine, box)
    return np.asarray(values[_places(values, affine, box)])


def put(target: Array, affine: AffineMap, box: Box, values: Array) -> None:
    if _is_transposing(affine):
        _view(target, affine, box)[...] = values
    else:
        target[_places(target, affine, box)] = values


def boxes(extents: Sequence[int], steps: Sequence[int]) -> Iterator[Box]:
    """The space in parts that have `steps` of each loop, in the order of the loops."""
    counts = [math.ceil(extent / step) for extent, step in zip(extents, steps, strict=True)]
    for place in np.ndindex(*counts):
        spans = zip(place, steps, extents, strict=True)
        yield tuple(slice(n * step, min((n + 1) * step, extent)) for n, step, extent in spans)
