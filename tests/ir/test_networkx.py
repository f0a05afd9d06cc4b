"""A function as a networkx graph, and as GraphML."""

import networkx as nx

from irstep.ir import parse, to_networkx
from irstep.tui.cli import main

TEXT = r"""func.func @f(%x: f32, %unused: f32) -> f32 {
  %0 = "t.<a>&\01"(%x, %x) : (f32, f32) -> f32
  %1 = "t.wrap"() ({
  ^bb0(%i: f32):
    "t.yield"(%i, %0, %0) : (f32, f32, f32) -> ()
  }) : () -> f32
  return %1 : f32
}"""


def test_each_operand_is_an_edge():
    graph = to_networkx(parse(TEXT.replace(r"<a>&\01", "a")).function("f"))
    name = dict(graph.nodes(data="name"))
    assert sorted((name[a], name[b], key) for a, b, key in graph.edges) == [
        ("%i", "t.yield", 0),
        ("%x", "t.a", 0),
        ("%x", "t.a", 1),
        ("t.a", "t.yield", 1),
        ("t.a", "t.yield", 2),
        ("t.wrap", "func.return", 0),
    ]
    assert [name[node] for node in nx.isolates(graph)] == ["%unused"]
    inside = [name[node] for node, parent in graph.nodes(data="parent") if parent.name == "t.wrap"]
    assert inside == ["%i", "t.yield"]
    assert all(
        user.operands[k] is value for _, user, k, value in graph.edges(keys=True, data="value")
    )


def test_graphml_keeps_input_text_as_text(tmp_path):
    (tmp_path / "a.mlir").write_text(TEXT)
    assert main(["export", str(tmp_path / "a.mlir"), "-o", str(tmp_path / "a.graphml")]) == 0
    graph = nx.read_graphml(tmp_path / "a.graphml")
    label = dict(graph.nodes(data="label"))
    edges = [(label[a], label[b], place) for a, b, place in graph.edges(data="operand")]
    assert [edge for edge in edges if edge[0] == r"t.<a>&\x01"] == [
        (r"t.<a>&\x01", "t.yield", place) for place in (1, 2)
    ]
