"""Stitching bands into one scene, so that the edges between them become wires."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from .model import Feed, Node, Scene

_SHEET_NODES = 2500


def sheets(bands: Sequence[Scene]) -> Iterator[Scene]:
    """The bands in as few scenes as keep each layout short. Stubs link one to the next."""
    start = count = 0
    for end, band in enumerate(bands):
        if count and count + len(band.nodes) > _SHEET_NODES:
            yield stitch(bands[start:end])
            start, count = end, 0
        count += len(band.nodes)
    yield stitch(bands[start:])


def stitch(bands: Sequence[Scene]) -> Scene:
    if len(bands) == 1:
        return bands[0]
    nodes: dict[int, Node] = {}
    band_of: dict[int | None, int] = {}
    for number, band in enumerate(bands):
        for node in band.nodes:
            nodes.setdefault(node.key, node)
            band_of.setdefault(node.key, number)
    joined: dict[tuple[int | None, int], set[int]] = defaultdict(set)
    for key, node in nodes.items():
        inputs = list(node.inputs)
        for index, operand in enumerate(inputs):
            elsewhere = band_of.get(operand.source, band_of[key]) != band_of[key]
            if operand.feed is not Feed.FOLDED and elsewhere:
                inputs[index] = replace(operand, feed=Feed.WIRE)
                joined[operand.source, operand.output].add(key)
        if tuple(inputs) != node.inputs:
            nodes[key] = replace(node, inputs=tuple(inputs))
    for key, node in nodes.items():
        if any(output.elsewhere for output in node.outputs):
            outputs = tuple(
                replace(out, elsewhere=tuple(k for k in out.elsewhere if k not in joined[key, n]))
                for n, out in enumerate(node.outputs)
            )
            nodes[key] = replace(node, outputs=outputs)
    groups = {group.key: group for band in bands for group in band.groups}
    return Scene(tuple(nodes.values()), tuple(groups.values()))
