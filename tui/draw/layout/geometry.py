"""A layout: where each box, port and wire of a scene lies, in terminal cells."""

from __future__ import annotations

from dataclasses import dataclass

from irstep.tui.draw.scene.model import Group, Node, NodeInput, Scene

Point = tuple[int, int]
"""Column and row, from the top left."""


@dataclass(frozen=True, slots=True)
class Rect:
    """Borders included."""

    x: int
    y: int
    width: int
    height: int

    def contains(self, x: int, y: int) -> bool:
        return self.x <= x < self.x + self.width and self.y <= y < self.y + self.height


@dataclass(frozen=True, slots=True)
class Port:
    """A place in a box's top or bottom border: `label` starts at column `x`, or, when `label`
    is empty or starts with the wire's own `▼`, a wire meets the border there.
    `index` is into the node's inputs or outputs.
    `targets` holds the keys of the nodes that a stub leads to."""

    index: int
    x: int
    label: str = ""
    targets: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Box:
    """`inputs` has one port for each input, left to right. An output has a port for its wires,
    one for its stub, both or none."""

    node: Node
    rect: Rect
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]


@dataclass(frozen=True, slots=True)
class Wire:
    """The corners of one edge, from the source's bottom border to the target's top border.
    Wires of the same value may share segments; no others do."""

    input: NodeInput
    target: int
    points: tuple[Point, ...]


@dataclass(frozen=True, slots=True)
class GroupFrame:
    """`label` starts at column `label_x` of the top border, clear of the wires that cross it."""

    group: Group
    rect: Rect
    label: str = ""
    label_x: int = 0


@dataclass(frozen=True, slots=True)
class Lane:
    """The column in which a value passes each row of boxes. The next layout keeps to it."""

    source: int
    output: int
    columns: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Layout:
    """`frames` come outermost first."""

    scene: Scene
    width: int
    height: int
    boxes: tuple[Box, ...]
    wires: tuple[Wire, ...]
    frames: tuple[GroupFrame, ...] = ()
    pane: int = 0
    """The width that was asked for. `width` is more when the scene does not fit."""
    lanes: tuple[Lane, ...] = ()
