"""A layout as vector shapes: the same cells, stretched to pixels."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import accumulate

from irstep.ir.errors import counted
from irstep.tui.draw.layout.geometry import Box, GroupFrame, Layout, Port, Rect, Wire
from irstep.tui.draw.layout.shapes import INSET
from irstep.tui.draw.layout.visibility import Showing
from irstep.tui.draw.scene.captions import first_row
from irstep.tui.draw.scene.glyphs import cell_width, cut
from irstep.tui.draw.scene.model import Mark, NodeKind, View

from .palette import (
    FAINT,
    FOLDED,
    FRAME,
    MARK_LOOKS,
    PAPER,
    STUB,
    Appearance,
    node_look,
    wire_paint,
)
from .primitives import Drawn, Font, Paint, Panel, Polygon, Polyline, ShapeGroup, Spot, Text

COLUMN = 8
_TRACK, _TEXT_ROW, _BESIDE_BOX, _BETWEEN_BOXES, _BESIDE_FRAME = 11, 18, 19, 27, 20
_ARROW = 7


def pill(x: float, y: float, text: str, look: Appearance) -> tuple[Drawn, ...]:
    """A label that starts at `x` and sits astride the line at `y`."""
    width = cell_width(text) * COLUMN + 4
    return (
        Panel(x - 2, y - 7.5, width, 15, 7.5, look.paint),
        Text(x - 2 + width / 2, y + 3.5, ((text, Font(look.ink, 10.5)),), centred=True),
    )


def arrow(points: tuple[Spot, ...], paint: Paint, hollow: bool) -> tuple[Drawn, ...]:
    """A line that ends going down, with its head."""
    x, y = points[-1]
    head = ((x - 3.5, y - _ARROW - 1), (x + 3.5, y - _ARROW - 1), (x, y - 1.5))
    return (
        Polyline((*points[:-1], (x, y - _ARROW)), paint),
        Polygon(head, Paint(PAPER if hollow else paint.stroke, paint.stroke)),
    )


class Vectors:
    """`anchors` names each node of the whole picture, by key, for the stubs to link to."""

    def __init__(self, layout: Layout, anchors: Mapping[int, str]) -> None:
        self.layout = layout
        self.anchors = anchors
        self.showings = {view: Showing(layout, view) for view in View}
        self.ys = _row_positions(layout)
        rects = [*(box.rect for box in layout.boxes), *(frame.rect for frame in layout.frames)]
        columns = [x for rect in rects for x in (rect.x, rect.x + rect.width - 1)]
        columns += [x for wire in layout.wires for x, _ in wire.points]
        self.left = min(columns, default=0)
        self.width = (max(columns, default=0) - self.left) * COLUMN
        self.height = self.ys[-1]

    def parts(self) -> Iterator[ShapeGroup]:
        frames = {view: set(map(id, seen.frames())) for view, seen in self.showings.items()}
        for frame in self.layout.frames:
            yield self._frame(frame, frozenset(v for v in View if id(frame) in frames[v]))
        # Wires of one value overlap, and the last one drawn shows: a solid one before a dashed.
        ranks = {Mark.REMOVED: 0, Mark.ADDED: 2}
        for wire, mark in sorted(
            self.showings[View.BOTH].wires(),
            key=lambda pair: ranks.get(pair[1], 1 if pair[0].input.control else 3),
        ):
            yield self._wire(wire, mark)
        for box in self.layout.boxes:
            views = frozenset(view for view in View if box.node.mark.shown_in(view))
            yield self._box(box, views)
            yield from self._labels(box, views)

    def _x(self, column: float) -> float:
        return (column - self.left) * COLUMN

    def _panel(self, rect: Rect, radius: float, paint: Paint) -> Panel:
        top, bottom = self.ys[rect.y], self.ys[rect.y + rect.height - 1]
        return Panel(self._x(rect.x), top, (rect.width - 1) * COLUMN, bottom - top, radius, paint)

    def _frame(self, frame: GroupFrame, views: frozenset[View]) -> ShapeGroup:
        shapes: list[Drawn] = [self._panel(frame.rect, 10, FRAME)]
        if frame.label:
            x, y = self._x(frame.label_x - 0.5), self.ys[frame.rect.y]
            width = cell_width(frame.label) * COLUMN + 8
            label = ((frame.label, Font(FAINT, 12, bold=True)),)
            shapes.append(Panel(x - 4, y - 9, width, 18, 4, Paint(PAPER, FRAME.stroke)))
            shapes.append(Text(x - 4 + width / 2, y + 4, label, centred=True))
        return ShapeGroup(tuple(shapes), "frame", frame.group.label, views)

    def _wire(self, wire: Wire, mark: Mark) -> ShapeGroup:
        operand = wire.input
        points = tuple((self._x(x), self.ys[y]) for x, y in wire.points)
        shapes = arrow(points, wire_paint(mark, operand.control), operand.control)
        nodes = self.showings[View.BOTH].nodes
        tooltip = f"{operand.label}: {nodes[operand.source].title} → {nodes[wire.target].title}"
        views = frozenset(view for view, seen in self.showings.items() if seen.shows_wire(wire))
        role = " ".join(["edge", *["control"][: operand.control], *_mark_role(mark)])
        return ShapeGroup(shapes, role, tooltip, views)

    def _box(self, box: Box, views: frozenset[View]) -> ShapeGroup:
        node, look = box.node, node_look(box.node)
        panel = self._panel(box.rect, 17 if node.kind is NodeKind.ARGUMENT else 6, look.paint)
        room = box.rect.width - 2 * INSET
        title, detail, heat = first_row(node, room)
        dim = Font(FAINT if node.heat is None else FOLDED.ink, 12)
        runs = ((title, Font(look.ink, 13, bold=True)), (detail, dim))
        baseline = panel.y + _TEXT_ROW + 4.5
        middle = panel.x + (panel.width - len(heat) * COLUMN) / 2
        shapes: list[Drawn] = [panel, Text(middle, baseline, runs, centred=True)]
        if heat and node.heat is not None:
            # A gauge, so that heat does not rely on colour alone.
            level = 2 + round(14 * max(0.0, min(1.0, node.heat)))
            x, foot = panel.x + panel.width - 12, panel.y + _TEXT_ROW + 8
            shapes.append(Panel(x, foot - level, 4, level, 1, Paint("#b4441c")))
        for row, line in enumerate(node.lines, 1):
            shapes.append(Text(panel.x + 12, baseline + row * _TEXT_ROW, ((cut(line, room), dim),)))
        tooltip = node.tooltip or "\n".join([f"{node.title} {node.detail}".strip(), *node.lines])
        role = " ".join(["node", *_mark_role(node.mark)])
        return ShapeGroup(tuple(shapes), role, tooltip, views, self.anchors[node.key])

    def _labels(self, box: Box, views: frozenset[View]) -> Iterator[ShapeGroup]:
        node, rect = box.node, box.rect
        for port, operand in self.showings[View.BOTH].input_labels(box):
            look = STUB if port.targets else FOLDED
            look = look if operand.mark is node.mark else MARK_LOOKS.get(operand.mark, look)
            shown = frozenset(view for view in views if self.showings[view].shows_input(operand))
            yield self._label(port, rect.y, look, operand.label, shown)
        for port in self.showings[View.BOTH].output_labels(box):
            shown = frozenset(view for view in views if self.showings[view].shows_output(port))
            count = len(port.targets)
            tooltip = f"{port.label[1:]}: {counted(count, 'more user')}"
            yield self._label(port, rect.y + rect.height - 1, STUB, tooltip, shown)

    def _label(
        self, port: Port, row: int, look: Appearance, tip: str, views: frozenset[View]
    ) -> ShapeGroup:
        link = next((self.anchors[key] for key in port.targets if key in self.anchors), "")
        label = port.label.removeprefix("▼")
        start = port.x + (0.9 if label != port.label else -0.5)
        shapes = pill(self._x(start), self.ys[row], label, look)
        return ShapeGroup(shapes, "stub" if port.targets else "folded", tip, views, link=link)


def _mark_role(mark: Mark) -> list[str]:
    return [] if mark is Mark.NONE else [mark.name.lower()]


def _row_positions(layout: Layout) -> list[int]:
    """The y of each row of cells. Tracks lie close together; boxes and frames get air."""
    steps = [_TRACK] * (layout.height + 1)
    tops = {box.rect.y for box in layout.boxes}
    for frame in layout.frames:
        for row in (frame.rect.y, frame.rect.y + frame.rect.height - 1):
            steps[row] = steps[row + 1] = _BESIDE_FRAME
        if frame.rect.y + 1 in tops:
            steps[frame.rect.y + 1] = _BETWEEN_BOXES
    for box in layout.boxes:
        below = box.rect.y + box.rect.height
        steps[box.rect.y] = max(steps[box.rect.y], _BESIDE_BOX)
        steps[below] = max(steps[below], _BETWEEN_BOXES if below in tops else _BESIDE_BOX)
    for box in layout.boxes:
        steps[box.rect.y + 1 : box.rect.y + box.rect.height] = [_TEXT_ROW] * (box.rect.height - 1)
    return [0, *accumulate(steps[1:-1])]
