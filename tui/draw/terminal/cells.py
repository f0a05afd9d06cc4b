"""Painting a layout into rows of terminal cells. Every mark shows without colour too."""

from __future__ import annotations

import enum
from itertools import groupby, pairwise
from typing import NamedTuple

from rich.cells import get_character_cell_size as char_width

from irstep.tui.draw.layout.geometry import Box, GroupFrame, Layout, Point, Rect, Wire
from irstep.tui.draw.layout.shapes import INSET
from irstep.tui.draw.layout.visibility import Showing
from irstep.tui.draw.scene.captions import first_row
from irstep.tui.draw.scene.glyphs import cell_width, cut, to_ascii
from irstep.tui.draw.scene.model import Mark, NodeKind, View

from .strokes import DOWN, HEAVIER, JOINTS, LEFT, LEVEL, RIGHT, UP, UPRIGHT, Stroke, wire_glyph


class Ink(enum.Enum):
    """The role of a piece of text, which a theme turns into a colour."""

    BLANK = enum.auto()
    TEXT = enum.auto()
    DETAIL = enum.auto()
    BORDER = enum.auto()
    WIRE = enum.auto()
    CONTROL_WIRE = enum.auto()
    LIT_WIRE = enum.auto()
    ADDED = enum.auto()
    REMOVED = enum.auto()
    MATCHED = enum.auto()
    CHANGED = enum.auto()
    SELECTED = enum.auto()
    FOLDED = enum.auto()
    """A constant or an argument in a top border."""
    STUB = enum.auto()
    FRAME = enum.auto()
    FRAME_LABEL = enum.auto()
    ARGUMENT = enum.auto()
    SCOPE = enum.auto()
    OPAQUE = enum.auto()
    PLACEHOLDER = enum.auto()
    HEAT = enum.auto()
    """The bar that shows a box's heat."""


class Span(NamedTuple):
    """`heat` is set on all that is inside the borders of a box that has one."""

    text: str
    ink: Ink
    heat: float | None = None


_MARK_INKS: dict[Mark, Ink] = {mark: Ink[mark.name] for mark in Mark if mark is not Mark.NONE}
_KIND_INKS: dict[NodeKind, Ink] = {
    kind: Ink[kind.name] for kind in NodeKind if kind is not NodeKind.OP
}
_KIND_STROKES = {
    NodeKind.ARGUMENT: Stroke.ROUND,
    NodeKind.SCOPE: Stroke.DOUBLE,
    NodeKind.PLACEHOLDER: Stroke.DOTTED,
}
_WIRE_INKS = (Ink.REMOVED, Ink.CONTROL_WIRE, Ink.ADDED, Ink.WIRE, Ink.LIT_WIRE)
"""Where wires of one value share a cell, the later ink wins."""

_Pen = tuple[Ink, float | None]
_Trace = tuple[int, int, int, Stroke]
"""What the wires of one value leave in a cell: sides, heavy sides, ink and stroke."""
_WIRE_PENS: list[_Pen] = [(ink, None) for ink in _WIRE_INKS]


def paint(
    layout: Layout, view: View, selected: int | None = None, ascii_only: bool = False
) -> list[list[Span]]:
    """One list of spans for each row, each `layout.width` cells wide. `selected` is a node's
    key."""
    showing = Showing(layout, view)
    canvas = _Canvas(showing, selected)
    for frame in showing.frames():
        canvas.frame(frame)
    for box in showing.boxes():
        canvas.box(box)
    canvas.wires()
    return canvas.spans(ascii_only)


class _Canvas:
    def __init__(self, showing: Showing, selected: int | None) -> None:
        self.showing = showing
        self.selected = selected
        width, height = showing.layout.width, showing.layout.height
        blank: _Pen = (Ink.BLANK, None)
        self.chars = [[" "] * width for _ in range(height)]
        self.pens = [[blank] * width for _ in range(height)]

    def spans(self, ascii_only: bool) -> list[list[Span]]:
        rows = []
        for chars, pens in zip(self.chars, self.pens, strict=True):
            row, start = [], 0
            for (ink, heat), run in groupby(pens):
                end = start + len(list(run))
                text = "".join(chars[start:end])
                row.append(Span(to_ascii(text) if ascii_only else text, ink, heat))
                start = end
            rows.append(row)
        return rows

    def put(self, x: int, y: int, cells: str | list[str], pen: _Pen) -> None:
        self.chars[y][x : x + len(cells)] = cells
        self.pens[y][x : x + len(cells)] = [pen] * len(cells)

    def write(self, x: int, y: int, text: str, pen: _Pen) -> int:
        """Put text whose characters may take two cells or none, and return where it ends."""
        cells = text if text.isascii() else _cells(text)
        self.put(x, y, cells, pen)
        return x + len(cells)

    def outline(self, rect: Rect, stroke: Stroke, ink: Ink) -> None:
        level, upright, *corners = list(stroke)
        pen, line, bottom = (ink, None), level * (rect.width - 2), rect.y + rect.height - 1
        self.put(rect.x, rect.y, line.join(corners[:2]), pen)
        self.put(rect.x, bottom, line.join(corners[2:]), pen)
        for y in range(rect.y + 1, bottom):
            for x in (rect.x, rect.x + rect.width - 1):
                self.chars[y][x], self.pens[y][x] = upright, pen

    def frame(self, frame: GroupFrame) -> None:
        self.outline(frame.rect, Stroke.ROUND, Ink.FRAME)
        if frame.label:
            self.write(frame.label_x - 1, frame.rect.y, f" {frame.label} ", (Ink.FRAME_LABEL, None))

    def box(self, box: Box) -> None:
        node, rect = box.node, box.rect
        ink = _MARK_INKS.get(node.mark) or _KIND_INKS.get(node.kind)
        stroke = _KIND_STROKES.get(node.kind, Stroke.SOLID)
        stroke = Stroke.DASHED if node.mark is Mark.REMOVED else stroke
        if node.key == self.selected:
            self.outline(rect, HEAVIER.get(stroke, Stroke.HEAVY), Ink.SELECTED)
        else:
            self.outline(rect, stroke, ink or Ink.BORDER)
        room, dim = rect.width - 2 * INSET, (Ink.DETAIL, node.heat)
        for y in range(rect.y + 1, rect.y + rect.height - 1):
            self.put(rect.x + 1, y, " " * (rect.width - 2), dim)
        title, detail, heat = first_row(node, room)
        x = rect.x + INSET + (room - cell_width(title + detail + heat)) // 2
        x = self.write(x, rect.y + 1, title, (ink or Ink.TEXT, node.heat))
        x = self.write(x, rect.y + 1, detail, dim)
        self.write(x, rect.y + 1, heat, (Ink.HEAT, node.heat))
        for y, line in enumerate(node.lines, rect.y + 2):
            self.write(rect.x + INSET, y, cut(line, room), dim)
        for port, operand in self.showing.input_labels(box):
            ink = Ink.STUB if port.targets else Ink.FOLDED
            if operand.mark is not node.mark:
                ink = _MARK_INKS.get(operand.mark, ink)
            ink = Ink.LIT_WIRE if self.selected in port.targets else ink
            self.write(port.x, rect.y, port.label, (ink, None))
        for port in self.showing.output_labels(box):
            ink = Ink.LIT_WIRE if self.selected in port.targets else Ink.STUB
            self.write(port.x, rect.y + rect.height - 1, port.label, (ink, None))

    def wires(self) -> None:
        values: dict[Point, dict[Point, _Trace]] = {}
        for wire, mark in self.showing.wires():
            self._trace(wire, mark, values.setdefault(wire.points[0], {}))
        uprights: set[Point] = set()
        for traces in values.values():
            for at, (sides, heavy, priority, stroke) in traces.items():
                # At a crossing the upright wire passes over the level one, so it is no junction.
                if sides == UPRIGHT:
                    uprights.add(at)
                elif at in uprights:
                    continue
                x, y = at
                self.chars[y][x] = wire_glyph(sides, heavy, stroke)
                self.pens[y][x] = _WIRE_PENS[priority]

    def _trace(self, wire: Wire, mark: Mark, traces: dict[Point, _Trace]) -> None:
        """Draw both ends of a wire, and add the cells between them to `traces`."""
        operand = wire.input
        lit = self.selected in (operand.source, wire.target)
        plain = Ink.CONTROL_WIRE if operand.control else Ink.WIRE
        ink = Ink.LIT_WIRE if lit else _MARK_INKS.get(mark, plain)
        stroke = Stroke.DOTTED if operand.control else Stroke.SOLID
        stroke = Stroke.DASHED if mark is Mark.REMOVED else stroke
        priority = _WIRE_INKS.index(ink)
        cells = _walk(wire.points)
        (x, y), end = wire.points[0], wire.points[-1]
        del cells[x, y], cells[end]
        heavy = (LEVEL if self.selected == operand.source else 0) | (DOWN if lit else 0)
        if self.showing.nodes[operand.source].kind is NodeKind.SCOPE and not heavy & LEVEL:
            self.chars[y][x] = "╤"
        elif lit or self.chars[y][x] != JOINTS[LEVEL | DOWN, DOWN]:
            self.chars[y][x] = JOINTS[LEVEL | DOWN, heavy]
        self.put(*end, "▽" if operand.control else "▼", (ink, None))
        for at, sides in cells.items():
            if at in traces:
                old_sides, old_heavy, old_priority, old_stroke = traces[at]
                top = max((priority, stroke), (old_priority, old_stroke))
                traces[at] = (sides | old_sides, sides | old_heavy if lit else old_heavy, *top)
            else:
                traces[at] = (sides, sides if lit else 0, priority, stroke)


def _walk(points: tuple[Point, ...]) -> dict[Point, int]:
    """Each cell of a wire, with the sides at which the wire leaves it."""
    cells = dict.fromkeys(points, 0)
    for start, end in pairwise(points):
        (x, y), (x2, y2) = start, end
        if x == x2:
            cells.update({(x, row): UPRIGHT for row in range(y + 1, y2)})
            out, back = DOWN, UP
        else:
            cells.update({(column, y): LEVEL for column in range(min(x, x2) + 1, max(x, x2))})
            out, back = (RIGHT, LEFT) if x < x2 else (LEFT, RIGHT)
        cells[start] |= out
        cells[end] |= back
    return cells


def _cells(text: str) -> list[str]:
    cells: list[str] = []
    for char in text:
        width = char_width(char)
        if width:
            cells += [char, ""][:width]
        elif cells:
            cells[-1] += char
    return cells
