"""Composing a picture's figure: the heading and the legend, over the graph."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterable

from irstep.tui.draw.layout.geometry import Layout
from irstep.tui.draw.layout.visibility import Showing
from irstep.tui.draw.scene.glyphs import cell_width, legible
from irstep.tui.draw.scene.model import Scene, View
from irstep.tui.draw.scene.stitch import sheets

from .legend import Entry, entries
from .palette import FAINT, INK, RULE
from .pictures import Picture
from .primitives import ADVANCE, Figure, Font, Overlay, Paint, Polyline, ShapeGroup, Text
from .vectors import Vectors

LayOut = Callable[[Scene, int], Layout]

_COLUMNS = 220
_MARGIN, _LEAST_WIDTH, _HEADING_WIDTH, _SHEET_GAP = 28, 480, 820, 48
_TITLE, _SUBTITLE, _NOTE = Font(INK, 17, bold=True), Font(INK, 13), Font(FAINT, 12)
_VERDICT, _ROW = Font(INK, 13, bold=True), Font(INK, 12)


class Composition:
    """A picture, laid out once. Its figures hold all three views."""

    def __init__(self, picture: Picture, lay_out: LayOut) -> None:
        self.picture = picture
        self.layouts = [lay_out(scene, _COLUMNS) for scene in sheets(picture.bands) if scene.nodes]
        boxes = (box for layout in self.layouts for box in layout.boxes)
        anchors = {box.node.key: f"op{number}" for number, box in enumerate(boxes, 1)}
        drawn = [Vectors(layout, anchors) for layout in self.layouts]
        self.sheets = [(sheet.width, sheet.height, tuple(sheet.parts())) for sheet in drawn]

    def figure(self, view: View, heading: bool = True) -> Figure:
        """`view` decides what the legend lists."""
        picture = self.picture
        side = "" if view is View.BOTH else f" ({view.value})"
        lines = [(picture.title + side, _TITLE), (picture.subtitle, _SUBTITLE)]
        lines += [(note, _NOTE) for note in picture.notes]
        lines += [(line, _ROW if n else _VERDICT) for n, line in enumerate(picture.finding)]
        lines = [(legible(text), font) for text, font in lines if text and heading]
        legend = list(entries([Showing(one, view) for one in self.layouts], picture.heat_legend))
        wanted = [cell_width(text) * font.size * ADVANCE + 2 for text, font in lines]
        wanted.append(sum(width + 18 for width, _ in legend))
        least = [_LEAST_WIDTH, *(width for width, _, _ in self.sheets), *(w for w, _ in legend)]
        width = round(max(*least, min(_HEADING_WIDTH, max(wanted))))
        layers: list[Overlay] = []
        y = _add_heading(layers, lines, width, _MARGIN - 8)
        y = _add_legend(layers, legend, width, y)
        if layers:
            rule = Polyline(((0, 0), (width, 0)), Paint(None, RULE))
            layers.append(Overlay((_MARGIN, y + 14), (ShapeGroup((rule,), "heading"),)))
            y += 14
        y += _MARGIN + 4
        for sheet_width, height, parts in self.sheets:
            layers.append(Overlay((_MARGIN + (width - sheet_width) // 2, y), parts))
            y += height + _SHEET_GAP
        height = y - (_SHEET_GAP if self.sheets else 0) + _MARGIN + 4
        return Figure(width + 2 * _MARGIN, height, tuple(layers), picture.title)


def _add_heading(
    layers: list[Overlay], lines: Iterable[tuple[str, Font]], width: int, y: int
) -> int:
    texts = []
    for text, font in lines:
        # textwrap counts characters, and a wide one takes two cells.
        room = int(width / (font.size * ADVANCE)) * len(text) // max(1, cell_width(text))
        for line in textwrap.wrap(text, max(room, 1)):
            y += round(font.size * 1.6)
            texts.append(Text(0, y, ((line, font),)))
    if texts:
        layers.append(Overlay((_MARGIN, 0), (ShapeGroup(tuple(texts), "heading"),)))
    return y


def _add_legend(layers: list[Overlay], legend: Iterable[Entry], width: int, y: int) -> int:
    x: float = width
    for size, part in legend:
        if x + size > width:
            x, y = 0, y + 28
        layers.append(Overlay((_MARGIN + x, y - 6), (part,)))
        x += size + 18
    return y
