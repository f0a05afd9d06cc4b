"""A picture's graph as GraphML, for networkx, Gephi and yEd."""

from __future__ import annotations

import io

import networkx as nx

from irstep.tui.draw.layout.visibility import edge_mark
from irstep.tui.draw.scene.glyphs import legible
from irstep.tui.draw.scene.stitch import stitch

from .dot_file import shown_inputs
from .pictures import Picture


def to_graphml(picture: Picture) -> bytes:
    scene = stitch(picture.bands)
    everything = {node.key: node for node in scene.nodes}
    shown = [node for node in scene.nodes if node.mark.shown_in(picture.view)]
    names = {node.key: f"op{number}" for number, node in enumerate(shown, 1)}
    groups = {group.key: group.label for group in scene.groups}
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph(name=legible(picture.title))
    for node in shown:
        inputs = list(shown_inputs(node, everything, picture))
        texts = {
            "label": node.title,
            "detail": node.detail,
            "operands": ", ".join(operand.label for operand, _ in inputs),
            "results": ", ".join(output.label for output in node.outputs),
            "text": node.tooltip,
            "group": "" if node.group is None else groups.get(node.group, ""),
            "mark": node.mark.name.lower(),
        }
        graph.add_node(names[node.key], **{k: legible(text) for k, text in texts.items() if text})
        for place, (operand, source) in enumerate(inputs):
            if source is not None:
                graph.add_edge(
                    names[source.key],
                    names[node.key],
                    f"{names[node.key]}.{place}",
                    label=legible(operand.label),
                    operand=place,
                    mark=edge_mark(operand, source, node).name.lower(),
                )
    buffer = io.BytesIO()
    nx.write_graphml_xml(graph, buffer)
    return buffer.getvalue()
