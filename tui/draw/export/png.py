"""A figure as PNG, drawn with Pillow. It needs no system font and no system library."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from PIL import Image, ImageDraw, ImageFont

from irstep.ir.errors import IrstepError
from irstep.tui.draw.scene.glyphs import legible, to_ascii
from irstep.tui.draw.scene.model import View

from .palette import PAPER
from .primitives import Drawn, Figure, Paint, Panel, Polygon, Polyline, Spot, Text, bends

_MOST_PIXELS = 80_000_000
"""Above about this many, viewers and Pillow itself start to refuse an image."""
_QUALITIES = ((2.0, 2), (1.0, 2), (1.0, 1), (0.75, 1))
"""A scale, and how much larger to draw before shrinking, which smooths the edges."""
_FONT_FILES = {
    False: ("DejaVuSansMono.ttf", "Menlo.ttc", "consola.ttf"),
    True: ("DejaVuSansMono-Bold.ttf", "Menlo.ttc", "consolab.ttf"),
}
_WORDS = str.maketrans({"→": "->", "√": "sqrt", "Σ": "sum ", "…": "...", "✓": "ok", "✗": "no"})

_Face = ImageFont.FreeTypeFont | ImageFont.ImageFont


def to_png(figure: Figure, view: View) -> bytes:
    area = figure.width * figure.height
    fitting = [(scale, n) for scale, n in _QUALITIES if area * (scale * n) ** 2 <= _MOST_PIXELS]
    if not fitting:
        raise IrstepError(
            f"the picture is {figure.width:,} by {figure.height:,} pixels, too large for a "
            "readable PNG; export it as .svg, or export one step"
        )
    scale, larger = fitting[0]
    size = (round(figure.width * scale) * larger, round(figure.height * scale) * larger)
    image = Image.new("RGB", size, PAPER)
    draw = ImageDraw.Draw(image)
    for layer in figure.layers:
        pen = _Pen(draw, layer.origin, scale * larger)
        for part in layer.parts:
            for shape in part.shapes if view in part.views else ():
                pen.shape(shape)
    data = io.BytesIO()
    (image.reduce(larger) if larger > 1 else image).save(data, "PNG", compress_level=3)
    return data.getvalue()


@lru_cache(maxsize=64)
def _face(size: float, bold: bool) -> tuple[_Face, bool]:
    """A monospace font of the system's, or else Pillow's own; and whether it is the system's."""
    for name in _FONT_FILES[bold]:
        try:
            return ImageFont.truetype(name, size, layout_engine=ImageFont.Layout.BASIC), True
        except OSError:
            continue
    return ImageFont.load_default(size), False


def _plain(text: str) -> str:
    """`text` in the characters that Pillow's own font has: ASCII and the middle dot."""
    return "·".join(map(to_ascii, text.translate(_WORDS).split("·")))


class _Pen:
    def __init__(self, draw: ImageDraw.ImageDraw, origin: Spot, scale: float) -> None:
        self.draw, self.origin, self.scale = draw, origin, scale

    def at(self, x: float, y: float) -> Spot:
        return round((x + self.origin[0]) * self.scale), round((y + self.origin[1]) * self.scale)

    def shape(self, shape: Drawn) -> None:
        match shape:
            case Panel(x, y, width, height, radius, paint):
                right, bottom = x + width, y + height
                middle = (x + width / 2, y)
                ring = (middle, (right, y), (right, bottom), (x, bottom), (x, y), middle)
                self.filled(_curved(ring, radius * 1.1), paint)
            case Polygon(points, paint):
                self.filled([*points, points[0]], paint)
            case Polyline(points, paint):
                self.stroke(_curved(points, 6), paint)
            case Text():
                self.text(shape)

    def filled(self, points: Sequence[Spot], paint: Paint) -> None:
        if paint.fill:
            self.draw.polygon([self.at(*point) for point in points], paint.fill)
        self.stroke(points, paint)

    def stroke(self, points: Sequence[Spot], paint: Paint) -> None:
        if paint.stroke:
            width = max(1, round(paint.width * self.scale))
            for piece in _dashes(points, *paint.dash) if paint.dash else [points]:
                self.draw.line([self.at(*point) for point in piece], paint.stroke, width, "curve")

    def text(self, text: Text) -> None:
        runs = []
        for words, font in text.runs:
            face, has_signs = _face(font.size * self.scale, font.bold)
            # No usual monospace font has the sign for parallel.
            words = legible(words).replace("\n", " ").replace("∥", "‖")
            words = words if has_signs else _plain(words)
            weight = font.size * self.scale / 50 if font.bold and not has_signs else 0
            runs.append((words, face, font.colour, weight, face.getlength(words)))
        x, y = self.at(text.x, text.y)
        x -= sum(run[-1] for run in runs) / 2 if text.centred else 0
        for words, face, colour, weight, length in runs:
            self.draw.text((round(x), y), words, colour, face, "ls", stroke_width=weight)
            x += length


def _curved(points: tuple[Spot, ...], radius: float) -> list[Spot]:
    """A line's points, with each bend as a few short chords."""
    curve = [points[0]]
    for start, corner, end in bends(points, radius):
        for t in (0, 0.2, 0.4, 0.6, 0.8, 1):
            curve.append(_between(_between(start, corner, t), _between(corner, end, t), t))
    return [*curve, points[-1]]


def _between(start: Spot, end: Spot, part: float) -> Spot:
    return start[0] + (end[0] - start[0]) * part, start[1] + (end[1] - start[1]) * part


def _dashes(points: Sequence[Spot], on: float, off: float) -> Iterator[Sequence[Spot]]:
    dash_start = 0.0
    for start, end in pairwise(points):
        length = math.dist(start, end)
        while length and dash_start < length:
            low, high = max(dash_start, 0), min(dash_start + on, length)
            yield _between(start, end, low / length), _between(start, end, high / length)
            if dash_start + on > length:
                break
            dash_start += on + off
        dash_start -= length
