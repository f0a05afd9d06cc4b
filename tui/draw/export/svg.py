"""A figure as SVG, with real text, tooltips and links."""

from __future__ import annotations

import html
from functools import lru_cache

from irstep.tui.draw.scene.glyphs import legible
from irstep.tui.draw.scene.model import View

from .palette import PAPER
from .primitives import (
    Drawn,
    Figure,
    Font,
    Paint,
    Panel,
    Polygon,
    Polyline,
    ShapeGroup,
    Spot,
    Text,
    bends,
)

SIGNATURE = "<!-- Drawn by irstep -->"
MONOSPACE = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', 'Liberation Mono', monospace"
_STYLE = (
    ".node:hover>rect:first-of-type,.edge:hover>path{stroke-width:2.6}"
    ".node:target>rect:first-of-type{stroke:#0b6073;stroke-width:4}"
    ".node{scroll-margin:40vh}"
)


def escape(text: str) -> str:
    """`text` for XML or HTML, with the characters that XML forbids spelled out."""
    return html.escape(legible(text))


def to_svg(figure: Figure, view: View | None) -> str:
    """With no `view`, all parts are there, and a class such as `not-after` says when to hide."""
    size = f'width="{figure.width}" height="{figure.height}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} '
        f'viewBox="0 0 {figure.width} {figure.height}" font-family="{MONOSPACE}">',
        SIGNATURE,
        f"<title>{escape(figure.title)}</title>",
        f"<style>{_STYLE}</style>",
        f'<rect {size} fill="{PAPER}"/>',
    ]
    for layer in figure.layers:
        # Half a pixel puts thin lines on the pixels, not between them.
        x, y = layer.origin
        lines.append(f'<g transform="translate({_spot((x + 0.5, y + 0.5))})">')
        lines += [_part(part, view) for part in layer.parts if view is None or view in part.views]
        lines.append("</g>")
    return "\n".join([*lines, "</svg>\n"])


def _part(part: ShapeGroup, view: View | None) -> str:
    hidden = [f" not-{one.value}" for one in View if one not in part.views] if view is None else []
    anchor = f' id="{part.anchor}"' if part.anchor else ""
    tooltip = f"<title>{escape(part.tooltip)}</title>" if part.tooltip else ""
    shapes = "".join(map(_shape, part.shapes))
    group = f'<g class="{part.role}{"".join(hidden)}"{anchor}>{tooltip}{shapes}</g>'
    return f'<a href="#{part.link}">{group}</a>' if part.link else group


def _number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")


def _spot(spot: Spot) -> str:
    return f"{_number(spot[0])} {_number(spot[1])}"


def _shape(shape: Drawn) -> str:
    match shape:
        case Panel(x, y, width, height, radius, paint):
            return (
                f'<rect x="{_number(x)}" y="{_number(y)}" width="{_number(width)}" '
                f'height="{_number(height)}" rx="{radius:g}"{_paint(paint)}/>'
            )
        case Polyline(points, paint):
            curves = "".join(f"L{_spot(a)}Q{_spot(b)} {_spot(c)}" for a, b, c in bends(points))
            return f'<path d="M{_spot(points[0])}{curves}L{_spot(points[-1])}"{_paint(paint)}/>'
        case Polygon(points, paint):
            return f'<polygon points="{" ".join(map(_spot, points))}"{_paint(paint)}/>'
        case Text(x, y, runs, centred):
            anchor = ' text-anchor="middle"' if centred else ""
            spans = "".join(f"<tspan{_font(f)}>{escape(text)}</tspan>" for text, f in runs if text)
            at = f'x="{_number(x)}" y="{_number(y)}"'
            return f'<text {at}{anchor} xml:space="preserve">{spans}</text>'


@lru_cache(maxsize=256)
def _paint(paint: Paint) -> str:
    stroke = f' stroke="{paint.stroke}" stroke-width="{paint.width:g}"' if paint.stroke else ""
    dash = f' stroke-dasharray="{_spot(paint.dash)}"' if paint.dash else ""
    return f' fill="{paint.fill or "none"}"{stroke}{dash}'


@lru_cache(maxsize=256)
def _font(font: Font) -> str:
    weight = ' font-weight="600"' if font.bold else ""
    return f' fill="{font.colour}" font-size="{font.size:g}"{weight}'
