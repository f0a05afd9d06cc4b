"""The words and signs that a box shows, in the terminal and in the exports alike."""

from __future__ import annotations

from .glyphs import cell_width, cut
from .model import Mark, Node, NodeInput, NodeKind

KIND_SIGNS = {NodeKind.OPAQUE: "?", NodeKind.SCOPE: "▸", NodeKind.PLACEHOLDER: "◌"}
HEAT_SIGNS = "▁▂▃▄▅▆▇█"
_HEAT_ROOM = 2


def heat_sign(heat: float) -> str:
    return HEAT_SIGNS[max(0, min(len(HEAT_SIGNS) - 1, int(heat * len(HEAT_SIGNS))))]


def signed_title(node: Node) -> str:
    return " ".join(filter(None, (node.mark.value, KIND_SIGNS.get(node.kind), node.title)))


def signed_label(node: Node, operand: NodeInput, arrow: str) -> str:
    """An input's label, with a sign if a step changed the input but kept the node."""
    swapped = operand.mark in (Mark.ADDED, Mark.REMOVED) and operand.mark is not node.mark
    return (operand.mark.value if swapped else "") + arrow + operand.label or "·"


def text_width(node: Node) -> int:
    """The cells that a node's text needs, when none of it is cut."""
    first = cell_width(signed_title(node)) + (node.detail != "") + cell_width(node.detail)
    return max([first if node.heat is None else first + _HEAT_ROOM, *map(cell_width, node.lines)])


def first_row(node: Node, room: int) -> tuple[str, str, str]:
    """The title, the detail and the heat sign, in `room` cells. The last two start with a space."""
    heat = "" if node.heat is None else " " + heat_sign(node.heat)
    title = cut(signed_title(node), room - len(heat))
    detail = cut(node.detail, room - len(heat) - cell_width(title) - 1)
    return title, detail and " " + detail, heat
