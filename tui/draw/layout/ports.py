"""Sliding the ports along each border so that wires run straight where they can."""

from __future__ import annotations

from .geometry import Port
from .layers import Item, Link
from .packing import Wish, pack
from .shapes import PortSlot

_FIRM, _LOOSE, _LABEL = 64, 3, 1


def slide_outputs(item: Item) -> tuple[Port, ...]:
    """Place the ports of a bottom border, and start the item's links at them."""
    slots = item.shape.bottom
    links = [[link for link in item.downs if link.out is slot] for slot in slots]
    xs = _slide(item, slots, [_output_wish(item, *pair) for pair in zip(slots, links, strict=True)])
    for x, leaving in zip(xs, links, strict=True):
        for link in leaving:
            link.start = x
    return _ports(slots, xs)


def slide_inputs(item: Item) -> tuple[Port, ...]:
    """Place the ports of a top border, after those of the row above."""
    slots = item.shape.top
    wishes = [(item.x + slot.home, _LABEL) for slot in slots]
    for link in item.ups:
        slot = link.into
        if slot.low <= link.start - item.x <= slot.high:
            wishes[slot.index] = (link.start, _FIRM * link.weight)
        else:
            wishes[slot.index] = (_towards(item, slot, link.start), _LOOSE)
    xs = _slide(item, slots, wishes)
    for link in item.ups:
        link.end = xs[link.into.index]
    return _ports(slots, xs)


def _towards(item: Item, slot: PortSlot, column: int) -> int:
    """Where a bent wire meets a border: on the side that it comes from, if it has company."""
    if len(item.ups) < 2:
        return item.x + slot.home
    nearest = max(slot.low, min(slot.high, column - item.x))
    return item.x + (slot.home + 3 * nearest + 2) // 4


def _output_wish(item: Item, slot: PortSlot, links: list[Link]) -> Wish:
    home = item.x + slot.home
    for link in sorted(links, key=lambda link: -link.weight):
        left = link.lower.x
        low = max(item.x + slot.low, left + link.into.low)
        high = min(item.x + slot.high, left + link.into.high)
        if low <= high:
            return max(low, min(high, home)), _FIRM * link.weight
    return home, _LOOSE if links else _LABEL


def _slide(item: Item, slots: tuple[PortSlot, ...], wishes: list[Wish]) -> list[int]:
    if not slots:
        return []
    slack = slots[0].high - slots[0].low
    return pack([[wish] for wish in wishes], [slot.low for slot in slots], item.x, item.x + slack)


def _ports(slots: tuple[PortSlot, ...], xs: list[int]) -> tuple[Port, ...]:
    return tuple(
        Port(slot.index, x, slot.label, slot.targets) for slot, x in zip(slots, xs, strict=True)
    )
