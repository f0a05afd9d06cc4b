"""A picture as a DOT file, for Graphviz and the tools that read its language."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import graphviz

from irstep.tui.draw.layout.visibility import edge_mark
from irstep.tui.draw.scene.captions import signed_label, signed_title
from irstep.tui.draw.scene.glyphs import legible
from irstep.tui.draw.scene.model import Feed, Group, Node, NodeInput
from irstep.tui.draw.scene.stitch import stitch

from .palette import DOTTED, FRAME, node_look, wire_paint
from .pictures import Picture
from .primitives import Paint


def to_dot(picture: Picture) -> str:
    scene = stitch(picture.bands)
    heading = [picture.title, picture.subtitle, *picture.notes]
    if picture.heat_legend:
        heading.append("heat by {}: {} to {}".format(*picture.heat_legend))
    graph = graphviz.Digraph(
        graph_attr={"label": _text(*heading), "labelloc": "t", "fontname": "monospace"},
        node_attr={"shape": "box", "fontname": "monospace", "fontsize": "11"},
        edge_attr={"fontname": "monospace", "fontsize": "9"},
    )
    everything = {node.key: node for node in scene.nodes}
    shown = [node for node in scene.nodes if node.mark.shown_in(picture.view)]
    names = {node.key: f"op{number}" for number, node in enumerate(shown, 1)}
    members: dict[int | None, list[tuple[str, dict[str, str]]]] = defaultdict(list)
    groups = {group.key for group in scene.groups}
    edges = []
    for node in shown:
        labels = []
        inputs = list(shown_inputs(node, everything, picture))
        for place, (operand, source) in enumerate(inputs):
            if source is None:
                labels.append(
                    signed_label(node, operand, "" if operand.feed is Feed.FOLDED else "↑")
                )
                continue
            labels.append(operand.label)
            paint = wire_paint(edge_mark(operand, source, node), operand.control)
            look = {"color": paint.stroke, "style": _style(paint), "tooltip": _tip(operand.label)}
            look |= {"headlabel": str(place)} if len(inputs) > 1 else {}
            edges.append((names[source.key], names[node.key], look))
        group = node.group if node.group in groups else None
        members[group].append((names[node.key], _node(node, labels)))
    inner: dict[int | None, list[tuple[int, Group]]] = defaultdict(list)
    for number, frame in enumerate(scene.groups):
        inner[frame.parent if frame.parent in groups else None].append((number, frame))

    def fill(outer: graphviz.Digraph, key: int | None) -> None:
        for name, attributes in members[key]:
            outer.node(name, **attributes)
        for number, frame in inner[key]:
            cluster = graphviz.Digraph(f"cluster{number}")
            cluster.attr(label=_text(frame.label), style="rounded", color=FRAME.stroke)
            fill(cluster, frame.key)
            outer.subgraph(cluster)

    fill(graph, None)
    for tail, head, look in edges:
        graph.edge(tail, head, **look)
    return str(graph.source)


def shown_inputs(
    node: Node, nodes: dict[int, Node], picture: Picture
) -> Iterator[tuple[NodeInput, Node | None]]:
    """The inputs that the view shows, each with the node that its edge comes from."""
    for operand in node.inputs:
        source = None if operand.source is None else nodes.get(operand.source)
        if operand.mark.shown_in(picture.view) and (source or node).mark.shown_in(picture.view):
            yield operand, None if operand.feed is Feed.FOLDED else source


def _node(node: Node, operands: list[str]) -> dict[str, str]:
    look = node_look(node)
    title = f"{signed_title(node)} {node.detail}".strip()
    return {
        "label": _text(title, ", ".join(operands), *node.lines),
        "style": f"rounded,filled,{_style(look.paint)}",
        "color": look.paint.stroke or "",
        "fillcolor": look.paint.fill or "",
        "fontcolor": look.ink,
        "tooltip": _tip(node.tooltip or title),
    }


def _style(paint: Paint) -> str:
    return "solid" if paint.dash is None else "dotted" if paint.dash == DOTTED else "dashed"


def _text(*lines: str) -> str:
    """A label in which backslashes, entities and angle brackets are only themselves."""
    plain = (legible(line).replace("\\", "\\\\").replace("&", "&amp;") for line in lines if line)
    label: str = graphviz.nohtml("\\n".join(plain).replace("\n", "\\n"))
    return label


def _tip(text: str) -> str:
    """Graphviz reads the backslashes of a tooltip twice."""
    return _text(legible(text).replace("\\", "\\\\"))
