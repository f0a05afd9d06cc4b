"""Whole networks that mlir-opt lowers from tosa, as logs and as recordings."""

from pathlib import Path

import pytest

from irstep.ir import parse
from irstep.ir.cost.ledger import Ledger
from tests.oracles.mlir_runner import needs_runner
from tests.rewrites.lowering import pipelines
from tests.rewrites.lowering.models import Network, attention, cnn
from tests.support import irstep
from tests.tui.cli.running import cli

pytestmark = [pytest.mark.oracle, needs_runner, pytest.mark.usefixtures("scratch")]


def recording_of(folder, model, steps):
    done = irstep("record", "-o", "run.irstep", "--", *pipelines.command(folder, model, steps))
    assert done.returncode == 0, done.stderr
    return "run.irstep"


@pytest.mark.parametrize("source", [pipelines.log_of, recording_of])
@pytest.mark.parametrize(
    ("route", "made"),
    [("TILED", "cf.cond_br"), ("PACKED", "linalg.pack"), ("VECTORIZED", "vector.transfer_read")],
)
@pytest.mark.parametrize("model", [cnn, attention])
def test_each_step_of_a_right_lowering_is_judged_and_agrees(model, route, made, source):
    path = source(Path.cwd(), model(), getattr(pipelines, route))
    result = cli("run", path, "--check", "--json")
    steps = result.json["steps"]
    others = {(s["rule"], s["reason"]) for s in steps if s["verdict"] not in ("same", "edge")}
    assert (others, result.status) == (set(), 0)
    # Sums are taken in another order, and the probes decide whether one of them cancels.
    whole = result.json["end_to_end"]
    assert whole["verdict"] in ("same", "edge") and whole["max_rel"] < 1e-6
    assert any(made in step["added"] for step in steps)


def flops(text):
    return sum(cost.flops for cost in Ledger(parse(text)).costs.values())


@pytest.mark.parametrize(("kind", "count"), [("matmul", 2 * 2 * 5 * 7 * 3), ("conv", 2 * 80 * 27)])
def test_flops_stay_the_same_from_tosa_to_linalg(kind, count):
    net = Network()
    if kind == "matmul":
        text = net.text(net.matmul(net.input(2, 5, 7), net.input(2, 7, 3)))
    else:
        text = net.text(net.conv(net.input(1, 8, 8, 3), 5, stride=2))
    routes = [], pipelines.TO_LINALG, [*pipelines.TO_LINALG, "linalg-generalize-named-ops"]
    assert [flops(pipelines.lowered(Path.cwd(), text, steps)) for steps in routes] == [count] * 3
