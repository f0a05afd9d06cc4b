"""The legend of an export: one entry for each mark that occurs in it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from irstep.tui.draw.layout.visibility import Showing
from irstep.tui.draw.scene.captions import KIND_SIGNS
from irstep.tui.draw.scene.glyphs import cell_width

from .palette import CONTROL, FAINT, FOLDED, KIND_LOOKS, MARK_LOOKS, STUB, Appearance, heat_colour
from .primitives import ADVANCE, Drawn, Font, Paint, Panel, Polyline, ShapeGroup, Text

_FONT = Font(FAINT, 11)
_SWATCH, _HEAT_STEPS, _HEAT_STEP = 24, 12, 7

Entry = tuple[float, ShapeGroup]
"""A width, and a part that starts at x 0 and is centred on y 0."""


def entries(showings: Sequence[Showing], heat: tuple[str, str, str] | None) -> Iterator[Entry]:
    boxes = [(seen, box) for seen in showings for box in seen.boxes()]
    labels = [pair for seen, box in boxes for pair in seen.input_labels(box)]
    wires = [pair for seen in showings for pair in seen.wires()]
    marks = {box.node.mark for _, box in boxes} | {operand.mark for _, operand in labels}
    marks |= {mark for _, mark in wires}
    kinds = {box.node.kind for _, box in boxes}
    for mark, look in MARK_LOOKS.items():
        if mark in marks:
            yield _swatch(mark.value, look, 4)
    for kind, look in KIND_LOOKS.items():
        if kind in kinds:
            yield _swatch(KIND_SIGNS.get(kind, ""), look, 4 if kind in KIND_SIGNS else 8)
    if any(not port.targets for port, _ in labels):
        yield _swatch("%", FOLDED, 8)
    if any(port.targets for port, _ in labels) or any(s.output_labels(b) for s, b in boxes):
        yield _swatch("↑↓", STUB, 8)
    dotted = {
        "write to read" if w.input.tag else "control edge" for w, _ in wires if w.input.control
    }
    if dotted:
        name = ", or ".join(sorted(dotted))
        yield _named((Polyline(((0, 0), (_SWATCH, 0)), CONTROL),), _SWATCH, name)
    if heat is not None:
        yield _heat(*heat)


def _width(text: str) -> int:
    return round(cell_width(text) * _FONT.size * ADVANCE)


def _named(shapes: tuple[Drawn, ...], width: float, name: str) -> Entry:
    label = Text(width + 6, 4, ((name, _FONT),))
    return width + 6 + _width(name), ShapeGroup((*shapes, label), "legend")


def _swatch(sign: str, look: Appearance, radius: float) -> Entry:
    text = Text(_SWATCH / 2, 4, ((sign, Font(look.ink, 11, bold=True)),), centred=True)
    return _named((Panel(0, -8, _SWATCH, 16, radius, look.paint), text), _SWATCH, look.name)


def _heat(model: str, low: str, high: str) -> Entry:
    start = _width(f"{model}: {low}") + 6
    ramp = (
        Panel(start + step * _HEAT_STEP, -6, _HEAT_STEP, 12, 0, Paint(colour))
        for step, colour in enumerate(
            heat_colour(n / (_HEAT_STEPS - 1)) for n in range(_HEAT_STEPS)
        )
    )
    length = _HEAT_STEPS * _HEAT_STEP
    border = Panel(start, -6, length, 12, 0, Paint(None, FOLDED.paint.stroke))
    return _named((Text(0, 4, ((f"{model}: {low}", _FONT),)), *ramp, border), start + length, high)
