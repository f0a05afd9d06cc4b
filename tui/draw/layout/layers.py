"""The layered graph: rows of boxes and lanes, with links only between neighbouring rows."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from .ranks import BOX_GAP, Ranking
from .shapes import NodeEdge, PortSlot, Shape

Value = tuple[int, int]
"""A node's index and the index of one of its outputs."""

_LANE_WEIGHT, SPINE_WEIGHT, _SIDE_WEIGHT, _END_WEIGHT = 12, 5, 2, 1
"""Along a lane, along a main chain, between other boxes, and between a box and a lane."""
_LANE_SLOT = PortSlot(0, "", (), 1, 0, 0, 0)
_LANE = Shape(1, 0, (_LANE_SLOT,), (_LANE_SLOT,))


@dataclass(eq=False, slots=True)
class Item:
    """A box, or, when `node` is None, the part of a value's lane that passes one row."""

    node: int | None
    shape: Shape
    row: int
    x: int = 0
    place: int = 0
    """Its index in its row."""
    pin: int | None = None
    """The x that it had in the previous layout. A box keeps it; a lane keeps only its order."""
    ups: list[Link] = field(default_factory=list)
    downs: list[Link] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Link:
    """A value's way from one row to the next. `weight` is how much it wants to be straight."""

    upper: Item
    out: PortSlot
    lower: Item
    into: PortSlot
    weight: int
    start: int = 0
    end: int = 0
    """With `start`, the columns of its two ends, once the ports have a place."""
    bends: tuple[tuple[int, int], ...] = ()
    """Its corners, as a column and a track of the channel."""


Rows = list[list[Item]]


def gap(left: Item, right: Item) -> int:
    """The least difference in x between two neighbours in a row."""
    return left.shape.width + (1 if left.node is None or right.node is None else BOX_GAP)


def number(row: list[Item]) -> None:
    for place, item in enumerate(row):
        item.place = place


@dataclass(frozen=True, slots=True)
class Layers:
    """`paths` holds each wire's links. A value has one lane, which its users share."""

    rows: Rows
    paths: dict[NodeEdge, list[Link]]
    lanes: dict[Value, list[Item]]


def build_layers(ranking: Ranking) -> Layers:
    rows = [
        [Item(node, ranking.shapes[node], row) for node in nodes]
        for row, nodes in enumerate(ranking.rows)
    ]
    boxes = {item.node: item for row in rows for item in row}
    spine = _spine(ranking)
    lanes: dict[Value, list[Link]] = defaultdict(list)
    paths: dict[NodeEdge, list[Link]] = {}
    for edge in ranking.wires:
        source, target = boxes[edge.source], boxes[edge.target]
        out = next(slot for slot in source.shape.bottom if slot.index == edge.output)
        lane = lanes[edge.source, edge.output]
        passed = target.row - source.row - 1
        while len(lane) < passed:
            item = Item(None, _LANE, source.row + len(lane) + 1)
            rows[item.row].append(item)
            above = (lane[-1].lower, _LANE_SLOT) if lane else (source, out)
            lane.append(_link(*above, item, _LANE_SLOT, _LANE_WEIGHT if lane else _END_WEIGHT))
        into = target.shape.top[edge.input]
        if passed:
            last = _link(lane[passed - 1].lower, _LANE_SLOT, target, into, _END_WEIGHT)
        else:
            last = _link(source, out, target, into, SPINE_WEIGHT if edge in spine else _SIDE_WEIGHT)
        paths[edge] = [*lane[:passed], last]
    return Layers(rows, paths, {at: [link.lower for link in lane] for at, lane in lanes.items()})


def _link(upper: Item, out: PortSlot, lower: Item, into: PortSlot, weight: int) -> Link:
    link = Link(upper, out, lower, into, weight)
    upper.downs.append(link)
    lower.ups.append(link)
    return link


def _spine(ranking: Ranking) -> set[NodeEdge]:
    """At most one wire into and one out of each node, along the longest paths."""
    heights = [0] * len(ranking.depths)
    for edge in reversed(ranking.wires):
        heights[edge.source] = max(heights[edge.source], heights[edge.target] + 1)
    sources: set[int] = set()
    targets: set[int] = set()
    spine = set()
    for edge in sorted(ranking.wires, key=lambda e: -ranking.depths[e.source] - heights[e.target]):
        if edge.source not in sources and edge.target not in targets:
            sources.add(edge.source)
            targets.add(edge.target)
            spine.add(edge)
    return spine
