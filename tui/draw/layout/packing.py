"""Packing things along a line, in a fixed order, each as near as it can be to its wishes."""

from __future__ import annotations

from collections.abc import Sequence

Wish = tuple[int, int]
"""A position and a weight."""


def pack(
    wishes: Sequence[Sequence[Wish]], offsets: Sequence[int], low: int, high: int
) -> list[int]:
    """Positions that minimise the weighted distance to the wishes (isotonic regression).

    `offsets` are the positions when all are pushed together from 0. Each thing is at its offset
    plus a shift from `low` to `high`, and the shifts never decrease. `low` wins over `high`.
    """
    blocks: list[tuple[int, int, list[Wish]]] = []
    for own, offset in zip(wishes, offsets, strict=True):
        count, pooled = 1, [(position - offset, weight) for position, weight in own]
        shift = _median(pooled)
        while blocks and blocks[-1][0] > shift:
            _, earlier_count, earlier = blocks.pop()
            count, pooled = count + earlier_count, earlier + pooled
            shift = _median(pooled)
        blocks.append((shift, count, pooled))
    shifts = [max(low, min(high, shift)) for shift, count, _ in blocks for _ in range(count)]
    return [shift + offset for shift, offset in zip(shifts, offsets, strict=True)]


def _median(wishes: list[Wish]) -> int:
    if len(wishes) == 1:
        return wishes[0][0]
    wishes.sort()
    balance = sum(weight for _, weight in wishes)
    for index, (position, weight) in enumerate(wishes):
        balance -= 2 * weight
        if balance < 0:
            return position
        if balance == 0:
            return (position + wishes[index + 1][0]) // 2
    raise ValueError("a wish needs a positive weight")
