"""Finds sizes for dynamic dimensions where a program accepts none of the usual small ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from irstep.ir.elements import Array, is_integer
from irstep.ir.eval.inputs import InputSlot

Outline = tuple[int | None, ...]
Outlines = dict[str, Outline]
"""A shape for each input that states none in full. None stands for any small size."""

_ROUND_SIZES = (8, 16, 32, 64, 224)
_FREE = 3
_RANDOM_TRIES = 150
_MAX_ELEMENTS = 1 << 20


def fit_shapes(
    slots: Sequence[InputSlot],
    constants: Sequence[Array],
    rng: np.random.Generator,
    works: Callable[[Outlines], bool],
) -> Outlines | None:
    """Outlines that `works` accepts, with only those sizes fixed that have to be."""
    stated = {slot.key: slot.type.shape for slot in slots if slot.type}
    loose = {key: shape for key, shape in stated.items() if shape is None or None in shape}
    tried = set()
    sizes = _named_sizes(stated.values(), constants)
    for outlines in chain(_borrowed(loose, stated.values()), _guesses(loose, sizes, rng)):
        shapes = tuple(outlines.values())
        if shapes not in tried and sum(map(_size, shapes)) <= _MAX_ELEMENTS:
            tried.add(shapes)
            if works(outlines):
                return _relaxed(outlines, loose, works)
    return None


def _size(outline: Outline) -> int:
    return math.prod(dim or _FREE for dim in outline)


def _named_sizes(shapes: Iterable[Outline | None], constants: Sequence[Array]) -> list[int]:
    """The sizes that the program mentions, and some that windows and strides fit into."""
    found = {dim for shape in (*shapes, *(c.shape for c in constants)) for dim in shape or ()}
    for values in constants:
        if is_integer(values.dtype) and values.size <= 8:
            numbers = [abs(number) for number in values.reshape(-1).tolist()]
            found |= {*numbers, math.prod(numbers)}
    named = sorted(size for size in found if size and 1 < size <= _MAX_ELEMENTS)
    return list(dict.fromkeys([*named[:16], *_ROUND_SIZES]))


def _borrowed(
    loose: Mapping[str, Outline | None], shapes: Iterable[Outline | None]
) -> Iterator[Outlines]:
    """The sizes that the inputs of one rank state between them, as a gradient has its operand's
    shape. An unranked input gets them all or the last ones, as a list's item does."""
    merged: dict[int, Outline] = {}
    for shape in filter(None, shapes):
        known = merged.get(len(shape), shape)
        merged[len(shape)] = tuple(a or b for a, b in zip(known, shape, strict=True))

    def filled(shape: Outline) -> Outline:
        return tuple(a or b or _FREE for a, b in zip(shape, merged[len(shape)], strict=True))

    for model in merged.values():
        for start in range(len(model)):
            yield {key: filled(s) if s else filled(model)[start:] for key, s in loose.items()}


def _guesses(
    loose: Mapping[str, Outline | None], sizes: Sequence[int], rng: np.random.Generator
) -> Iterator[Outlines]:
    def filled(rank: Callable[[], int], size: Callable[[int], int]) -> Outlines:
        shapes = {key: (None,) * rank() if s is None else s for key, s in loose.items()}
        return {
            key: tuple(size(axis) if dim is None else dim for axis, dim in enumerate(shape))
            for key, shape in shapes.items()
        }

    def alike(rank: int, first: int, rest: int) -> Outlines:
        return filled(lambda: rank, lambda axis: rest if axis else first)

    for size in sizes:
        for rank in (2, 1, 4, 3):
            # The first dimension is most often a batch, which may stay small.
            yield from (alike(rank, _FREE, size), alike(rank, size, size))
    choices = [1, _FREE, _FREE, *sizes[: max(1, len(sizes) - len(_ROUND_SIZES) + 1)]]
    for _ in range(_RANDOM_TRIES):
        yield filled(lambda: int(rng.integers(5)), lambda _: choices[rng.integers(len(choices))])


def _relaxed(
    outlines: Outlines, loose: Mapping[str, Outline | None], works: Callable[[Outlines], bool]
) -> Outlines:
    """Set free the dimensions of one size together, as a batch is shared; then each alone."""
    places = [
        (key, axis)
        for key, shape in loose.items()
        for axis in range(len(outlines[key]))
        if shape is None or shape[axis] is None
    ]
    groups: dict[int | None, list[tuple[str, int]]] = {}
    for key, axis in places:
        groups.setdefault(outlines[key][axis], []).append((key, axis))
    for group in (*groups.values(), *([place] for place in places[:16])):
        freed = {
            key: tuple(None if (key, axis) in group else dim for axis, dim in enumerate(shape))
            for key, shape in outlines.items()
        }
        if freed != outlines and works(freed):
            outlines = freed
    return outlines
