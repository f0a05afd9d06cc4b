"""The colours and line styles of the exports."""

from __future__ import annotations

from dataclasses import dataclass, replace

from irstep.tui.draw.scene.model import Mark, Node, NodeKind

from .primitives import Paint

PAPER, INK, FAINT, RULE = "#ffffff", "#1c2430", "#586475", "#dde2e9"
DASHED, DOTTED = (5.0, 3.5), (1.5, 3.0)
FRAME = Paint("#f7f8fb", "#c3cad6")
CONTROL = Paint(None, "#8250df", 1.5, DOTTED)


@dataclass(frozen=True, slots=True)
class Appearance:
    """How a box or a label is drawn, and what the legend calls it."""

    name: str
    paint: Paint
    ink: str


PLAIN = Appearance("op", Paint(PAPER, "#7f8a9b"), INK)
FOLDED = Appearance("constant or argument", Paint("#eef1f5", "#c9d0da"), "#465162")
STUB = Appearance("wire to elsewhere", Paint("#e6f4f7", "#8fc3cf"), "#0b6073")
MARK_LOOKS = {
    Mark.MATCHED: Appearance("matched", Paint("#e7f0ff", "#2f6fdb", 1.6), "#1a4da6"),
    Mark.CHANGED: Appearance("changed", Paint("#fff6dc", "#c08a06", 1.6), "#7a5400"),
    Mark.ADDED: Appearance("added", Paint("#e5f7ea", "#23964b", 1.6), "#136430"),
    Mark.REMOVED: Appearance("removed", Paint("#fdeeed", "#d5433c", 1.4, DASHED), "#a5241f"),
}
KIND_LOOKS = {
    NodeKind.ARGUMENT: Appearance("argument", Paint("#eef1f5", "#7f8a9b"), INK),
    NodeKind.SCOPE: Appearance("folded scope", Paint("#eceffa", "#5b6aa8", 2.4), "#2c3a75"),
    NodeKind.OPAQUE: Appearance("syntax kept as text", Paint("#f3f0ea", "#9a8c72", 1.2), "#5f533c"),
    NodeKind.PLACEHOLDER: Appearance(
        "not lowered yet", Paint("#f5eefe", "#8250df", 1.5, DOTTED), "#5e32b3"
    ),
}
_HEAT = ((255, 252, 240), (254, 220, 140), (250, 140, 100))


def heat_colour(heat: float) -> str:
    """Light enough all the way for dark text to read on it."""
    place = max(0.0, min(1.0, heat)) * (len(_HEAT) - 1)
    low = min(int(place), len(_HEAT) - 2)
    pairs = zip(_HEAT[low], _HEAT[low + 1], strict=True)
    return "#" + "".join(f"{round(a + (b - a) * (place - low)):02x}" for a, b in pairs)


def node_look(node: Node) -> Appearance:
    look = MARK_LOOKS.get(node.mark) or KIND_LOOKS.get(node.kind, PLAIN)
    if node.kind is NodeKind.PLACEHOLDER and look.paint.dash is None:
        look = replace(look, paint=replace(look.paint, dash=DOTTED))
    if node.heat is not None:
        look = replace(look, paint=replace(look.paint, fill=heat_colour(node.heat)))
    return look


def wire_paint(mark: Mark, control: bool) -> Paint:
    paint = CONTROL if control else Paint(None, "#566274")
    if mark in MARK_LOOKS:
        marked = MARK_LOOKS[mark].paint
        return Paint(None, marked.stroke, 1.5, paint.dash or marked.dash)
    return paint
