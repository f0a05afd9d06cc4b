"""The size of a node's box, and the row of ports in each of its two borders."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from irstep.tui.draw.scene.captions import signed_label, text_width
from irstep.tui.draw.scene.glyphs import cell_width, cut
from irstep.tui.draw.scene.model import Feed, Node

INSET = 2
"""Cells between a box's side and its text or its outermost port."""


@dataclass(frozen=True, slots=True)
class NodeEdge:
    """An input fed by another node of the scene. Both ends are indexes into `Scene.nodes`."""

    source: int
    output: int
    target: int
    input: int


@dataclass(frozen=True, slots=True)
class PortSlot:
    """A port before it has a place. It can slide from `low` to `high`, counted from the box's
    left side, and rests at `home`."""

    index: int
    label: str
    targets: tuple[int, ...]
    width: int
    low: int
    high: int
    home: int


@dataclass(frozen=True, slots=True)
class Shape:
    width: int
    height: int
    top: tuple[PortSlot, ...]
    bottom: tuple[PortSlot, ...]


_Entry = tuple[int, str, tuple[int, ...]]


def shape_of(
    node: Node, wired: set[int], feeding: set[int], cut_users: dict[int, list[int]], room: int
) -> Shape:
    """`wired` and `feeding` are the inputs and outputs that wires meet; `cut_users` holds, by
    output, the keys of users in the scene that get a stub instead."""
    top: list[_Entry] = []
    for index, operand in enumerate(node.inputs):
        if index in wired:
            top.append((index, operand.tag and f"▼{operand.tag}", ()))
        elif operand.feed is Feed.FOLDED:
            top.append((index, signed_label(node, operand, ""), ()))
        else:
            targets = () if operand.source is None else (operand.source,)
            top.append((index, signed_label(node, operand, "↑"), targets))
    bottom: list[_Entry] = []
    for index in sorted({*range(len(node.outputs)), *feeding, *cut_users}):
        output = node.outputs[index] if 0 <= index < len(node.outputs) else None
        users = (*cut_users.get(index, ()), *(output.elsewhere if output else ()))
        if index in feeding:
            bottom.append((index, "", ()))
        if users:
            label = output.label if output else ""
            bottom.append((index, "↓" + label, tuple(dict.fromkeys(users))))
    room -= 2 * INSET
    top, bottom = _shortened(top, room), _shortened(bottom, room)
    width = max(min(text_width(node), room), _length(top), _length(bottom), 1) + 2 * INSET
    return Shape(width, 3 + len(node.lines), _slots(top, width), _slots(bottom, width))


def _length(entries: Sequence[_Entry]) -> int:
    return sum((cell_width(label) or 1) + 1 for _, label, _ in entries) - 1


def _shortened(entries: list[_Entry], room: int) -> list[_Entry]:
    """Cut the longest labels until the border fits, or until they would say nothing."""
    if entries and _length(entries) > room:
        for limit in range(min(room, max(cell_width(entry[1]) for entry in entries)), 2, -1):
            entries = [(index, cut(label, limit), targets) for index, label, targets in entries]
            if _length(entries) <= room:
                break
    return entries


def _slots(entries: Sequence[_Entry], width: int) -> tuple[PortSlot, ...]:
    slack = width - 2 * INSET - _length(entries)
    slots, low = [], INSET
    for place, (index, label, targets) in enumerate(entries):
        size = cell_width(label) or 1
        home = low + (slack + 1) * (place + 1) // (len(entries) + 1)
        slots.append(PortSlot(index, label, targets, size, low, low + slack, home))
        low += size + 1
    return tuple(slots)
