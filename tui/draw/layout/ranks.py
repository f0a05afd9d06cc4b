"""Ranking: which row each box goes in, and which edges are too long to draw as wires."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby, zip_longest

from irstep.tui.draw.scene.model import Feed, Group, Scene

from .shapes import NodeEdge, Shape, shape_of

BOX_GAP = 2
LANE_ROOM = 2
_HORIZON = 10
"""How many rows ahead to look before starting a branch."""
_NEW_BRANCH_FILL = 0.8
"""A branch that no wire is waiting for starts only if it leaves some air."""
FRAME_ROOM = 2
"""Columns that a frame takes on each side."""

Nesting = tuple[Group, ...]
"""The groups around a node, outermost first."""


@dataclass(frozen=True, slots=True)
class Ranking:
    """`rows` hold indexes into `Scene.nodes`, top row first. The boxes of a row are all in the
    same groups, so a frame around some rows holds its members and nothing else."""

    rows: list[list[int]]
    nestings: list[Nesting]
    shapes: list[Shape]
    wires: list[NodeEdge]
    depths: list[int]
    """The longest path to each node."""


def rank(scene: Scene, width: int, reach: int) -> Ranking:
    """Sink each node to just above its first user, spill rows wider than `width` upwards, and
    cut the edges that then span more than `reach` rows."""
    edges = _edges(scene)
    forward = [edge for edge in edges if edge.source < edge.target]
    producers: list[list[int]] = [[] for _ in scene.nodes]
    depths = [0] * len(scene.nodes)
    for edge in forward:
        producers[edge.target].append(edge.source)
        depths[edge.target] = max(depths[edge.target], depths[edge.source] + 1)
    nestings = _nestings(scene)
    runs = _runs(nestings, producers)
    rooms = [room_inside(nesting, width) for nesting in nestings]
    wires = forward
    shapes: dict[int, Shape] = {}
    stale = set(range(len(scene.nodes)))
    while True:
        shapes |= _shapes(scene, stale, edges, wires, rooms)
        rows = _fill_rows(runs, producers, depths, wires, shapes, rooms)
        row_of = {node: number for number, row in enumerate(rows) for node in row}
        long = {edge for edge in wires if row_of[edge.target] - row_of[edge.source] > reach}
        if not long:
            in_order = [shapes[node] for node in range(len(shapes))]
            return Ranking(rows, [nestings[row[0]] for row in rows], in_order, wires, depths)
        # A stub makes its two boxes wider, which can spill more rows.
        wires = [edge for edge in wires if edge not in long]
        stale = {end for edge in long for end in (edge.source, edge.target)}


def room_inside(nesting: Nesting, width: int) -> int:
    return max(width - 2 * FRAME_ROOM * len(nesting), min(width, 24))


def _edges(scene: Scene) -> list[NodeEdge]:
    index = {node.key: number for number, node in enumerate(scene.nodes)}
    return [
        NodeEdge(index[operand.source], operand.output, target, place)
        for target, node in enumerate(scene.nodes)
        for place, operand in enumerate(node.inputs)
        if operand.feed is Feed.WIRE and operand.source is not None and operand.source in index
    ]


def _nestings(scene: Scene) -> list[Nesting]:
    groups: dict[int | None, Group] = {group.key: group for group in scene.groups}
    known: dict[int | None, Nesting] = {}
    for key in {node.group for node in scene.nodes}:
        around: list[Group] = []
        group = groups.get(key)
        while group is not None and len(around) < len(groups):
            around.append(group)
            group = groups.get(group.parent)
        known[key] = tuple(reversed(around))
    return [known[node.group] for node in scene.nodes]


def _runs(nestings: list[Nesting], producers: list[list[int]]) -> list[list[int]]:
    """Split the nodes where a frame opens or closes. A node sinks past a frame that does not
    use it, if its first user is beside it in the same group."""
    run_of = [number for number, (_, members) in enumerate(groupby(nestings)) for _ in members]
    nesting_of = dict(zip(run_of, nestings, strict=True))
    first_use: dict[int, int] = {}
    for node in reversed(range(len(nestings))):
        if node in first_use and nesting_of[first_use[node]] == nestings[node]:
            run_of[node] = first_use[node]
        for producer in producers[node]:
            first_use[producer] = min(first_use.get(producer, run_of[node]), run_of[node])
    runs: list[list[int]] = [[] for _ in nesting_of]
    for node, number in enumerate(run_of):
        runs[number].append(node)
    return runs


def _shapes(
    scene: Scene, nodes: set[int], edges: list[NodeEdge], wires: list[NodeEdge], rooms: list[int]
) -> dict[int, Shape]:
    wired: dict[int, set[int]] = defaultdict(set)
    feeding: dict[int, set[int]] = defaultdict(set)
    cut_users: dict[int, dict[int, list[int]]] = defaultdict(dict)
    for edge in wires:
        wired[edge.target].add(edge.input)
        feeding[edge.source].add(edge.output)
    for edge in edges:
        if edge.input not in wired[edge.target]:
            cut_users[edge.source].setdefault(edge.output, []).append(scene.nodes[edge.target].key)
    return {
        node: shape_of(scene.nodes[node], wired[node], feeding[node], cut_users[node], rooms[node])
        for node in nodes
    }


@dataclass(slots=True)
class _Cone:
    """A node and all that would sink to it: how many they are, and the width of each row of
    them, from the node's own upwards."""

    size: int
    widths: list[int]


def _cones(wires: list[NodeEdge], shapes: dict[int, Shape]) -> list[_Cone]:
    cones = [_Cone(1, [shapes[node].width + BOX_GAP]) for node in range(len(shapes))]
    owned: set[int] = set()
    for edge in wires:
        if edge.source not in owned:
            owned.add(edge.source)
            cone, part = cones[edge.target], cones[edge.source]
            cone.size += part.size
            cone.widths = _added(cone.widths, [0, *part.widths[:_HORIZON]])
    return cones


def _added(one: list[int], other: list[int]) -> list[int]:
    return [a + b for a, b in zip_longest(one, other, fillvalue=0)]


def _choose_row(
    due: list[int], cones: list[_Cone], lanes: dict[int, set[int]], room: int
) -> list[int]:
    """The nodes of the next row up. A branch starts only if the rows above have room for it too:
    half-finished branches would fill the pane with lanes. Short ones go first, to end theirs."""

    def urgency(node: int) -> tuple[float, int]:
        size = cones[node].size
        return size if node in lanes or size == 1 else math.inf, -node

    room += BOX_GAP - LANE_ROOM * sum(map(len, lanes.values()))
    row: list[int] = []
    taken: list[int] = []
    for node in sorted(due, key=urgency):
        freed = LANE_ROOM * len(lanes.get(node, ()))
        widths = cones[node].widths
        is_new = node not in lanes and len(widths) > 1
        limit = room * _NEW_BRANCH_FILL if is_new else room + freed
        if all(used + width <= limit for used, width in zip(taken, widths, strict=False)):
            row.append(node)
            taken = _added(taken, widths)
            room += freed
        elif is_new:
            break
    return row


def _fill_rows(
    runs: list[list[int]],
    producers: list[list[int]],
    depths: list[int],
    wires: list[NodeEdge],
    shapes: dict[int, Shape],
    rooms: list[int],
) -> list[list[int]]:
    """Fill rows from the bottom with the nodes whose users are all placed."""
    waiting = Counter(producer for sources in producers for producer in sources)
    unused = [not waiting[node] for node in range(len(producers))]
    feeds: dict[int, list[NodeEdge]] = defaultdict(list)
    for edge in wires:
        feeds[edge.target].append(edge)
    cones = _cones(wires, shapes)
    lanes: dict[int, set[int]] = {}
    rows: list[list[int]] = []
    for run in reversed(runs):
        members = set(run)
        ready = [node for node in run if not waiting[node]]
        while ready:
            # A node with no user has nothing to sink to: it waits for its own depth.
            front = max(depths[node] for node in ready)
            front = max((depths[node] for node in ready if not unused[node]), default=front)
            due = [node for node in ready if not unused[node] or depths[node] >= front]
            row = _choose_row(due, cones, lanes, rooms[ready[0]])
            for node in row:
                ready.remove(node)
                lanes.pop(node, None)
                for edge in feeds[node]:
                    lanes.setdefault(edge.source, set()).add(edge.output)
                for producer in producers[node]:
                    waiting[producer] -= 1
                    if not waiting[producer] and producer in members:
                        ready.append(producer)
            rows.append(sorted(row))
    return rows[::-1]
