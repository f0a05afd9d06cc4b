"""A figure: the shapes and text of an export, in pixels. SVG and PNG draw the same one."""

from __future__ import annotations

from dataclasses import dataclass

from irstep.tui.draw.scene.model import View

Spot = tuple[float, float]

ADVANCE = 0.6
"""The width of a monospace character, as a part of the font size."""
EVERY_VIEW = frozenset(View)


@dataclass(frozen=True, slots=True)
class Paint:
    fill: str | None = None
    stroke: str | None = None
    width: float = 1
    dash: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class Font:
    colour: str
    size: float
    bold: bool = False


@dataclass(frozen=True, slots=True)
class Panel:
    """A rectangle with round corners."""

    x: float
    y: float
    width: float
    height: float
    radius: float
    paint: Paint


@dataclass(frozen=True, slots=True)
class Polyline:
    """Level and upright stretches, joined by round bends."""

    points: tuple[Spot, ...]
    paint: Paint


@dataclass(frozen=True, slots=True)
class Polygon:
    points: tuple[Spot, ...]
    paint: Paint


@dataclass(frozen=True, slots=True)
class Text:
    """One line. `y` is its baseline, and `x` its middle or its start."""

    x: float
    y: float
    runs: tuple[tuple[str, Font], ...]
    centred: bool = False


Drawn = Panel | Polyline | Polygon | Text


@dataclass(frozen=True, slots=True)
class ShapeGroup:
    """Shapes that belong together. `link` names the `anchor` of another part."""

    shapes: tuple[Drawn, ...]
    role: str
    tooltip: str = ""
    views: frozenset[View] = EVERY_VIEW
    anchor: str = ""
    link: str = ""


@dataclass(frozen=True, slots=True)
class Overlay:
    """Parts whose coordinates count from `origin`, bottom part first."""

    origin: Spot
    parts: tuple[ShapeGroup, ...]


@dataclass(frozen=True, slots=True)
class Figure:
    width: int
    height: int
    layers: tuple[Overlay, ...]
    title: str = ""


def bends(points: tuple[Spot, ...], radius: float = 6) -> list[tuple[Spot, Spot, Spot]]:
    """For each corner of a line: where its curve starts, the corner, and where the curve ends."""

    def towards(corner: Spot, other: Spot, reach: float) -> Spot:
        (x, y), (x2, y2) = corner, other
        return x + reach * ((x2 > x) - (x2 < x)), y + reach * ((y2 > y) - (y2 < y))

    found = []
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        lengths = (abs(x - corner[0]) + abs(y - corner[1]) for x, y in (before, after))
        reach = min(radius, min(lengths) / 2)
        found.append((towards(corner, before, reach), corner, towards(corner, after, reach)))
    return found
