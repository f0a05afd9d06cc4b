"""A function's data flow as a networkx graph."""

from __future__ import annotations

import networkx as nx

from irstep.ir.core import Op, Value


def to_networkx(function: Op) -> nx.MultiDiGraph[Op | Value]:
    """A node for each op and block argument within `function`, at any depth, and an edge from
    producer to user for each operand, whose number is the edge's key.

    A node has a `name` and the op around it as `parent`. An edge has the `value` that it carries.
    """
    graph: nx.MultiDiGraph[Op | Value] = nx.MultiDiGraph(name=function.symbol or function.name)
    for op in function.walk():
        if op is not function:
            graph.add_node(op, name=op.name, parent=op.parent)
            for number, value in enumerate(op.operands):
                graph.add_edge(value.op or value, op, number, value=value)
        for block in (block for region in op.regions for block in region.blocks):
            for argument in block.arguments:
                graph.add_node(argument, name=argument.name, parent=op)
    return graph
