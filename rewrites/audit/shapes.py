"""Draws shapes: new ones, and those that broadcast with another or hold as many elements."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .choices import Choices

Dims = tuple[int, ...]
RANKS = (1, 2, 0, 3, 4, 5)
_RANK_WEIGHTS = (3, 5, 1, 4, 4, 0.5)
_SIZES, _SIZE_WEIGHTS = (1, 2, 3, 4, 6), (3, 4, 4, 2, 0.4)
_REPEATS = 5


def size(choices: Choices, label: str = "size") -> int:
    """Often one that the program has already, as many conditions ask for equal sizes."""
    earlier = [index for key, index in choices.taken.items() if is_size(key) and index]
    weights = [
        weight + _REPEATS * earlier.count(index) / max(1, len(earlier))
        for index, weight in enumerate(_SIZE_WEIGHTS)
    ]
    return choices.pick(label, _SIZES, weights)


def is_size(key: str) -> bool:
    return key.rstrip("'").endswith(("size", "inner", "side"))


def fresh(choices: Choices, ranks: Sequence[int] = RANKS) -> Dims:
    """Equal sizes let axes be mixed up without a change of type, and so they are often drawn."""
    weights = [_RANK_WEIGHTS[RANKS.index(rank)] if rank in RANKS else 1 for rank in ranks]
    rank = choices.pick("rank", ranks, weights)
    # This is no choice of its own, so that each size can be shrunk alone.
    if rank > 1 and choices.rng and choices.rng.random() < 0.25:
        first = size(choices)
        odds = [float(each == first) for each in _SIZES]
        return (first, *(choices.pick("size", _SIZES, odds) for _ in range(rank - 1)))
    return tuple(size(choices) for _ in range(rank))


def narrowed(choices: Choices, shape: Dims) -> Dims:
    """One that broadcasts to `shape`."""
    rank = len(shape)
    match choices.below("narrowed", 6, (4, 3, 2, 2, 1.5, 1.5)):
        case 0:
            return shape
        case 1:
            return ()
        case 2:
            return shape[-1:]
        case 3:
            kept = rank - 1 - choices.below("kept", rank, [3, *[1] * (rank - 1)])
            return tuple(dim if axis == kept else 1 for axis, dim in enumerate(shape))
        case 4:
            return shape[choices.below("dropped", rank) :]
    tail = shape[choices.below("dropped", rank, [3, *[1] * (rank - 1)]) :]
    return tuple(1 if choices.chance("one") else dim for dim in tail)


def partner(choices: Choices, shape: Dims) -> Dims:
    """One that broadcasts with `shape`, and may enlarge it."""
    if choices.chance("enlarges", 0.25):
        more = min(choices.below("more", 3, (2, 2, 1)), max(0, choices.rank - len(shape)))
        lead = [size(choices) if choices.chance("leads") else 1 for _ in range(more)]
        shape = (*lead, *(size(choices) if dim == 1 else dim for dim in shape))
        return tuple(1 if choices.chance("one", 0.3) else dim for dim in shape)
    return narrowed(choices, shape)


def regrouped(choices: Choices, shape: Dims, seen: Sequence[Dims] = ()) -> Dims:
    """One with as many elements. A reshape often restores one that the program has `seen`."""
    rank, total = len(shape), math.prod(shape)
    match choices.below("regrouped", 8, (1, 2, 2, 1, 2, 1.5, 1, 4 if seen else 0)):
        case 1:
            at = choices.between("at", 0, rank)
            return (*shape[:at], 1, *shape[at:]) if rank < 5 else shape
        case 2:
            cut = rank - choices.between("cut", min(1, rank), rank)
            return math.prod(shape[:cut]), math.prod(shape[cut:])
        case 3:
            return tuple(dim for dim in shape if dim != 1 or choices.chance("keeps", 0.3))
        case 4 if rank:
            at = choices.below("at", rank)
            parts = [n for n in range(1, shape[at] + 1) if not shape[at] % n] or [1]
            part = choices.pick("part", parts)
            split = (*shape[:at], part, shape[at] // part, *shape[at + 1 :])
            return (1, *split) if rank < 4 and choices.chance("batch", 0.3) else split[:6]
        case 5 if rank:
            at = choices.below("at", rank)
            return (*shape[:at], math.prod(shape[at : at + 2]), *shape[at + 2 :])
        case 6:
            return tuple(choices.shuffled("order", shape))
        case 7:
            near = [
                (*other[:cut], *middle, *rest)
                for other in seen
                for cut in range(len(other) + 1)
                for middle, rest in (((1,), other[cut + 1 :]), ((), shape[-1:]), ((), ()))
            ]
            fitting = [each for each in dict.fromkeys(near) if math.prod(each) == total]
            return choices.pick("restored", fitting or [shape])
    return shape
