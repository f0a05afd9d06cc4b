"""A scene: a bounded piece of a graph with its marks. It is plain data and holds no IR.

One scene feeds both the terminal and the exports. The scene of a step is the union of before
and after; a `View` hides one side without moving anything.
"""

from __future__ import annotations

import enum
from dataclasses import dataclass


class View(enum.Enum):
    BEFORE = "before"
    BOTH = "both"
    AFTER = "after"


class Mark(enum.Enum):
    """What a step did to a node or an input. The value is the sign that shows it."""

    NONE = ""
    MATCHED = "●"
    CHANGED = "~"
    ADDED = "+"
    REMOVED = "−"

    def shown_in(self, view: View) -> bool:
        hidden = {View.BEFORE: Mark.ADDED, View.AFTER: Mark.REMOVED}.get(view)
        return self is not hidden


class Feed(enum.Enum):
    """How an input is drawn."""

    WIRE = "wire"
    """As a wire from `source`, which is a node of the scene."""
    FOLDED = "folded"
    """As a label in the top border: a constant or an argument."""
    STUB = "stub"
    """As `↑label` in the top border: `source` is elsewhere, and can be followed."""


@dataclass(frozen=True, slots=True)
class NodeInput:
    """One operand. An operand that a step changed is two inputs side by side, one REMOVED and
    one ADDED. `source` is a node's key and `output` the index in that node's `outputs`."""

    label: str
    feed: Feed
    source: int | None = None
    output: int = 0
    mark: Mark = Mark.NONE
    control: bool = False
    tag: str = ""
    """Beside a wire's head: which of several results it is, or how many values it stands for."""


@dataclass(frozen=True, slots=True)
class NodeOutput:
    """One result. `elsewhere` holds the keys of users outside the scene; if there are any, the
    output gets a stub, `↓label`, in the bottom border."""

    label: str
    elsewhere: tuple[int, ...] = ()


class NodeKind(enum.Enum):
    OP = "op"
    ARGUMENT = "argument"
    SCOPE = "scope"
    """A folded name scope: many ops in one box."""
    OPAQUE = "opaque"
    """An op whose custom syntax is kept as text."""
    PLACEHOLDER = "placeholder"
    """A gradient that is not lowered yet."""


@dataclass(frozen=True, slots=True)
class Node:
    """One box. `key` is stable from scene to scene; for an op it is `Op.id`.

    The first row is `title` and a dimmer `detail`; each of `lines` is one more row. All text is
    already printable and cut to a fair width. `heat` runs from 0 to 1.
    """

    key: int
    title: str
    detail: str = ""
    lines: tuple[str, ...] = ()
    inputs: tuple[NodeInput, ...] = ()
    outputs: tuple[NodeOutput, ...] = ()
    mark: Mark = Mark.NONE
    kind: NodeKind = NodeKind.OP
    group: int | None = None
    heat: float | None = None
    tooltip: str = ""


@dataclass(frozen=True, slots=True)
class Group:
    """A labelled frame around nodes and other groups: a region, a block or a cluster."""

    key: int
    label: str
    parent: int | None = None
    brief: str = ""
    """Stands for a label that has no room between the wires."""


@dataclass(frozen=True, slots=True)
class Scene:
    """`nodes` come producers first, and the members of a group come together. A WIRE from a
    later node (a cycle in a graph region) is allowed, and is drawn as a pair of stubs."""

    nodes: tuple[Node, ...]
    groups: tuple[Group, ...] = ()
