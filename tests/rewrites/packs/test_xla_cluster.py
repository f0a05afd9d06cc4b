"""xla-cluster: what merges, what stays apart and why, and TensorFlow's own clusters."""

import random

import networkx as nx
import pytest

from irstep.ir import IrstepError, parse
from irstep.rewrites import load_rules
from irstep.rewrites.check.checker import Checker
from irstep.rewrites.check.verdict import Verdict
from irstep.rewrites.debug.why import explain
from irstep.rewrites.planning.plan import Plan
from tests.oracles.batch import run_batch
from tests.rewrites.packs.examples.xla_cluster import EXAMPLES, T, chain, program
from tests.support import SHARED, needs_shared, oracle_python

FOUR = chain("Neg", "Tanh", "Sin", "Neg")


def clustered(text, spec="xla-cluster"):
    module = parse(text)
    Plan(rules=(spec,)).timeline(module).run()
    return [op for op in module.function().body if op.results]


def groups(marks):
    return sorted([n for n, own in enumerate(marks) if own == mark] for mark in set(marks) if mark)


def clusters(ops):
    return groups([op.attr("_XlaCluster") for op in ops])


def why(op, spec="xla-cluster"):
    return "\n".join(attempt.reason for attempt in explain([op], load_rules(spec)))


def test_each_rule_fires_and_saves_bytes():
    timeline = Plan(rules=("xla-cluster",)).timeline(parse(EXAMPLES["xla-cluster"][0]))
    checker = Checker(timeline)
    while timeline.forward():
        assert checker.check().verdict is Verdict.SAME
    assert [step.cause.rule for step in timeline.steps] == ["start_cluster", "grow_cluster"]
    assert [timeline.total(n).bytes for n in range(3)] == [160, 64, 32]


def test_identity_does_not_count():
    ops = clustered(program(chain("Neg", "Identity", "Tanh", "Sin")))
    assert clusters(ops) == []
    assert "too small: it counts 3 of 4 ops" in why(ops[0])


def test_a_detour_keeps_neighbours_apart():
    ops = clustered(program([*FOUR, ("MatMul", [3, 3]), ("Mul", [3, 4])]))
    assert clusters(ops) == [[0, 1, 2, 3]]
    assert "with %3 (tf.Neg) would form a cycle through %4 (tf.MatMul)" in why(ops[5])
    assert "%4 (tf.MatMul) is in no fusible category" in why(ops[3])


def test_clusters_merge():
    nodes = [*FOUR, ("Neg", [-1]), ("Sin", [4]), ("Cos", [5]), ("Neg", [6]), ("Mul", [3, 7])]
    assert clusters(clustered(program(nodes))) == [list(range(9))]


@pytest.mark.parametrize(
    ("attribute", "reason"),
    [("{_XlaCompile = false}", "_XlaCompile = false"), ('{device = "/GPU:1"}', "another device")],
)
def test_placement_keeps_an_op_out(attribute, reason):
    ops = clustered(program([*FOUR, ("Cos", [3], attribute)]))
    assert clusters(ops) == [[0, 1, 2, 3]]
    assert reason in why(ops[3])


def test_the_order_of_a_write_and_a_read_is_an_edge():
    handle = f"tensor<!tf_type.resource<{T}>>"
    text = program([*FOUR, ("Cos", [-1]), ("Mul", [3, 4])]).replace("(%x:", f"(%v: {handle}, %x:")
    text = text.replace(
        f'%4 = "tf.Cos"(%x)  : ({T})',
        f'"tf.AssignVariableOp"(%v, %0) : ({handle}, {T}) -> ()\n'
        f'%4 = "tf.ReadVariableOp"(%v) : ({handle})',
    )
    ops = clustered(text)
    assert clusters(ops) == [[0, 1, 2, 3]]
    assert "would form a cycle" in why(ops[5])


def test_categories_are_chosen():
    text = program([*FOUR, ("Softmax", [3]), ("MatMul", [4, 4])])
    ops = clustered(text, "xla-cluster=PW+RED")
    assert clusters(ops) == [[0, 1, 2, 3]]
    assert "category PWRED, and only PW+RED is chosen" in why(ops[4], "xla-cluster=PW+RED")
    assert clusters(clustered(text, "xla-cluster=FUSIBLE+MatMul")) == [list(range(6))]
    with pytest.raises(IrstepError, match=r"no category 'red' \(did you mean RED"):
        load_rules("xla-cluster=PW+red")


def random_graph(seed, size):
    rng, nodes = random.Random(seed), []
    for n in range(size):
        op = rng.choice(["Neg", "Tanh", "Sin", "Identity", "Mul", "Mul", "AddV2", "MatMul"])
        count = 2 if op in ("Mul", "AddV2", "MatMul") else 1
        nodes.append((op, [rng.randrange(max(-1, n - 5), n) for _ in range(count)]))
    return nodes


def contracted(ops, merged=()):
    def node(op):
        own = op.attr("_XlaCluster") or op
        return "merged" if own in merged else own

    edges = [(node(v.op), node(op)) for op in ops for v in op.operands if v.op]
    return nx.DiGraph([(a, b) for a, b in edges if a != b])


@pytest.mark.parametrize("seed", range(25))
def test_clusters_are_acyclic_large_enough_and_cannot_grow(seed):
    ops = clustered(program(random_graph(seed, 40)))
    graph = contracted(ops)
    assert clusters(ops) and nx.is_directed_acyclic_graph(graph)
    for group in clusters(ops):
        assert sum(ops[n].name != "tf.Identity" for n in group) >= 4
        assert all(ops[n].name != "tf.MatMul" for n in group)
    for edge in graph.edges:
        names = [getattr(node, "name", "cluster") for node in edge]
        if "cluster" in names and "tf.MatMul" not in names:
            assert not nx.is_directed_acyclic_graph(contracted(ops, edge))


@needs_shared
def test_resnet50_gets_a_cluster_for_each_residual_add():
    ops = clustered((SHARED / "models/resnet50.tf.mlir").read_text())
    marks = [op.attr("_XlaCluster") for op in ops if op.name == "tf.AddV2"]
    assert len(set(marks) - {None}) == len(marks) == 16
    assert nx.is_directed_acyclic_graph(contracted(ops))


@pytest.mark.oracle
def test_agreement_with_tensorflow():
    graphs = [random_graph(seed, 14) for seed in range(100)]
    real = run_batch(oracle_python(), "cluster_tensorflow", graphs)
    own = [[op.attr("_XlaCluster") for op in clustered(program(nodes))] for nodes in graphs]
    pairs = list(zip(own, real, strict=True))
    same = sum(groups(ours) == groups(theirs) for ours, theirs in pairs)
    alike = sum(bool(a) == bool(b) for pair in pairs for a, b in zip(*pair, strict=True))
    assert same >= 79 and alike >= 1344
