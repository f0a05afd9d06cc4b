"""What a view shows of a layout, and the mark that each wire and port takes from its ends."""

from __future__ import annotations

from collections.abc import Iterator

from irstep.tui.draw.scene.model import Mark, Node, NodeInput, View

from .geometry import Box, GroupFrame, Layout, Port, Wire


class Showing:
    """A layout seen through a view."""

    def __init__(self, layout: Layout, view: View) -> None:
        self.layout = layout
        self.view = view
        self.nodes: dict[int | None, Node] = {box.node.key: box.node for box in layout.boxes}
        self.hidden = {box.node.key for box in layout.boxes if not box.node.mark.shown_in(view)}

    def boxes(self) -> list[Box]:
        return [box for box in self.layout.boxes if box.node.key not in self.hidden]

    def wires(self) -> Iterator[tuple[Wire, Mark]]:
        for wire in self.layout.wires:
            if self.shows_wire(wire):
                source, user = self.nodes[wire.input.source], self.nodes[wire.target]
                yield wire, edge_mark(wire.input, source, user)

    def frames(self) -> list[GroupFrame]:
        """The frames that have a shown box in them."""
        if not self.hidden:
            return list(self.layout.frames)
        corners = [(box.rect.x, box.rect.y) for box in self.boxes()]
        return [f for f in self.layout.frames if any(f.rect.contains(*at) for at in corners)]

    def input_labels(self, box: Box) -> Iterator[tuple[Port, NodeInput]]:
        for port in box.inputs:
            operand = box.node.inputs[port.index]
            if port.label and self.shows_input(operand):
                yield port, operand

    def output_labels(self, box: Box) -> list[Port]:
        return [port for port in box.outputs if self.shows_output(port)]

    def shows_wire(self, wire: Wire) -> bool:
        return wire.target not in self.hidden and self.shows_input(wire.input)

    def shows_input(self, operand: NodeInput) -> bool:
        return operand.mark.shown_in(self.view) and operand.source not in self.hidden

    def shows_output(self, port: Port) -> bool:
        """Whether `port` is a stub that leads to a shown node, or out of the scene."""
        return not self.hidden.issuperset(port.targets)


def edge_mark(operand: NodeInput, source: Node, user: Node) -> Mark:
    """REMOVED or ADDED if the edge or either of its ends is, else NONE."""
    marks = (operand.mark, source.mark, user.mark)
    if Mark.REMOVED in marks:
        return Mark.REMOVED
    return Mark.ADDED if Mark.ADDED in marks else Mark.NONE
