"""From a scene to its layout: rank, order, place, then route the wires and fit the frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from irstep.tui.draw.scene.model import Scene

from .borders import FrameExtent, fit_frames
from .channels import route
from .geometry import Box, Lane, Layout, Point, Port, Rect, Wire
from .layers import Layers, Rows, build_layers
from .order import order
from .place import place
from .ports import slide_inputs, slide_outputs
from .ranks import Nesting, rank, room_inside

WIDEST_PANE = 200
_REACH, _PAGE_REACH = 12, 48
"""The most rows that a wire spans: in a pane, and on a page wider than any pane, where the eye
can follow a wire further."""
_SHARED = 0.5
"""The part of a scene that must have been in the previous one for its boxes to stay put."""


def layout(scene: Scene, width: int, previous: Layout | None = None) -> Layout:
    """Lay out `scene`, centred in `width` columns; the layout is wider only if it has to be.
    Boxes that `previous` also has keep their order and, nearly always, their place."""
    width = max(width, 1)
    if not scene.nodes:
        return Layout(scene, width, 0, (), (), pane=width)
    ranking = rank(scene, width, _REACH if width <= WIDEST_PANE else _PAGE_REACH)
    layers = build_layers(ranking)
    rows = layers.rows
    pinned = previous is not None and previous.pane == width and _pin(layers, scene, previous)
    order(rows)
    for lane in layers.lanes.values():
        for item in lane:
            item.pin = None
    margins = [(width - room_inside(nesting, width)) // 2 for nesting in ranking.nestings]
    place(rows, margins, width)
    if not pinned:
        _centre(rows, margins, width)
    return _assemble(scene, layers, ranking.nestings, width)


def _pin(layers: Layers, scene: Scene, previous: Layout) -> bool:
    rects = {box.node.key: box.rect for box in previous.boxes}
    shared = sum(node.key in rects for node in scene.nodes)
    if shared < max(2, _SHARED * min(len(scene.nodes), len(rects))):
        return False
    old_lanes = {(lane.source, lane.output): lane.columns for lane in previous.lanes}
    for (node, output), lane in layers.lanes.items():
        columns = old_lanes.get((scene.nodes[node].key, output), ())
        if len(columns) == len(lane):
            for item, x in zip(lane, columns, strict=True):
                item.pin = x
    for row in layers.rows:
        for item in row:
            if item.node is not None and (rect := rects.get(scene.nodes[item.node].key)):
                item.pin = rect.x + rect.width // 2 - item.shape.width // 2
    return True


def _centre(rows: Rows, margins: Sequence[int], width: int) -> None:
    left = min(row[0].x - margin for row, margin in zip(rows, margins, strict=True))
    right = max(
        row[-1].x + row[-1].shape.width + margin for row, margin in zip(rows, margins, strict=True)
    )
    shift = max(0, (width - right + left) // 2) - left
    for row in rows:
        for item in row:
            item.x += shift


def _assemble(scene: Scene, layers: Layers, nestings: Sequence[Nesting], pane: int) -> Layout:
    """Stack the rows, with a line between two of them for each track and each frame's border."""
    rows = layers.rows
    width = max(pane, *(row[-1].x + row[-1].shape.width for row in rows))
    boxes: dict[int, Box] = {}
    channel_tops: list[int] = []
    outermost: list[FrameExtent] = []
    around: list[FrameExtent] = []
    y = 0
    for row, nesting in zip([*rows, []], [*nestings, ()], strict=True):
        pairs = zip(around, nesting, strict=False)
        kept = len(list(takewhile(lambda pair: pair[0].group is pair[1], pairs)))
        while len(around) > kept:
            around.pop().bottom = y
            y += 1
        inputs = [slide_inputs(item) for item in row]
        channel_tops.append(y)
        y += route([link for item in row for link in item.ups], width)
        for group in nesting[kept:]:
            extent = FrameExtent(group, y)
            (around[-1].inner if around else outermost).append(extent)
            around.append(extent)
            y += 1
        for item, top in zip(row, inputs, strict=True):
            bottom = slide_outputs(item)
            if item.node is not None:
                rect = Rect(item.x, y, item.shape.width, item.shape.height)
                boxes[item.node] = Box(scene.nodes[item.node], rect, top, bottom)
                if around:
                    around[-1].boxes.append(rect)
        y += max((item.shape.height for item in row), default=0)
    wires = []
    for edge, links in layers.paths.items():
        source, target = boxes[edge.source].rect, boxes[edge.target]
        points: list[Point] = [(links[0].start, source.y + source.height - 1)]
        for link in links:
            points += [(x, channel_tops[link.lower.row] + track) for x, track in link.bends]
        points.append((links[-1].end, target.rect.y))
        wires.append(Wire(target.node.inputs[edge.input], target.node.key, tuple(points)))
    frames = fit_frames(outermost, [wire.points for wire in wires], width)
    width = max(
        width,
        *(frame.rect.x + frame.rect.width for frame in frames),
        *(x + 1 for wire in wires for x, _ in wire.points),
        0,
    )
    in_order = tuple(boxes[node] for node in range(len(boxes)))
    lanes = tuple(
        Lane(scene.nodes[node].key, output, tuple(item.x for item in lane))
        for (node, output), lane in layers.lanes.items()
        if lane
    )
    result = Layout(scene, width, y, in_order, tuple(wires), tuple(frames), pane, lanes)
    overhang = -min((frame.rect.x for frame in frames), default=0)
    return _shifted(result, overhang) if overhang > 0 else result


def _shifted(old: Layout, step: int) -> Layout:
    def rect(at: Rect) -> Rect:
        return replace(at, x=at.x + step)

    def ports(row: tuple[Port, ...]) -> tuple[Port, ...]:
        return tuple(replace(port, x=port.x + step) for port in row)

    return replace(
        old,
        width=old.width + step,
        boxes=tuple(
            Box(b.node, rect(b.rect), ports(b.inputs), ports(b.outputs)) for b in old.boxes
        ),
        wires=tuple(
            replace(w, points=tuple((x + step, y) for x, y in w.points)) for w in old.wires
        ),
        lanes=tuple(replace(n, columns=tuple(x + step for x in n.columns)) for n in old.lanes),
        frames=tuple(replace(f, rect=rect(f.rect), label_x=f.label_x + step) for f in old.frames),
    )
