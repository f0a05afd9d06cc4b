"""Quantizing is lossy on purpose, and a wrong scale, zero point or axis is not."""

from pathlib import Path

import numpy as np
import pytest

from irstep.ir import parse
from tests.rewrites.check.sound_pairs import pair
from tests.rewrites.check.test_faults import outcome
from tests.rewrites.damage.networks import in_floats, quantized, samples, weights
from tests.support import SHARED, needs_shared
from tests.tui.cli.running import cli, write

FAULTS = {
    "a scale": lambda grid: {"scales": grid["scales"] * 1.1},
    "one channel's scale": lambda grid: {"scales": grid["scales"] * np.r_[2, np.ones(15)]},
    "a zero point": lambda grid: {"zero": 8},
    "the axis": lambda grid: {"axis": 1},
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("options", [{}, {"per_tensor": True}])
def test_a_right_quantization_is_an_edge(seed, options):
    found = outcome((in_floats(weights()), quantized(weights(), **options)), seed=seed)
    assert found.verdict.value == "edge" and "that the scales allow" in found.reason


@pytest.mark.parametrize("name", FAULTS)
@pytest.mark.parametrize("before", [in_floats, quantized])
def test_wrong_weights(name, before):
    found = outcome((before(weights()), quantized(weights(), fault=FAULTS[name])))
    assert found.verdict.value == "differs", found.reason


def rounded(scale, zero=0):
    return (
        f"q = quant.qcast(x) :: 64x!quant.uniform<i8:f32,{scale}:{zero}>; y = quant.dcast(q) :: 64"
    )


CALIBRATED = "y = quantfork.stats(x) {layerStats = dense<[0.0, 2.55]> : tensor<2xf32>}"


@pytest.mark.parametrize(
    ("after", "expected"),
    [(rounded(0.01, -128), "edge"), (rounded(0.005, -128), "differs"), (rounded(0.01), "differs")],
)
def test_a_type_has_to_hold_the_calibrated_range(after, expected):
    assert outcome(pair("x: 64", CALIBRATED, after)).verdict.value == expected


@pytest.mark.parametrize(
    ("after", "expected"),
    [(rounded(0.01, 3), "same"), (rounded(0.01, 40), "differs"), (rounded(0.2, 3), "differs")],
)
def test_a_rewrite_between_quantized_programs(after, expected):
    assert (
        outcome(pair("x: 64", rounded(0.01, 3), after + "; z = tf.Identity(y)")).verdict.value
        == expected
    )


def test_quantized_ends_are_compared_as_real_numbers():
    element = "64x!quant.uniform<i8:f32,0.01>"
    before = pair("x: 64", rounded(0.01) + "; z = tfl.abs(y)", "y = tfl.abs(x)")[0]
    for op, expected in (("abs", "same"), ("neg", "differs")):
        after = pair(f"x: {element}", f"y = tfl.{op}(x)", "y = tfl.abs(x)")[0]
        assert outcome((before, after)).verdict.value in (
            expected,
            expected.replace("same", "edge"),
        )


@pytest.mark.usefixtures("scratch")
def test_the_pack_calibrates_from_your_inputs():
    w = (weights()[0] * np.logspace(-2, 1, 16)).astype(float).tolist()
    text = pair("x: 1x16", f"w = tf.Const {w} :: 16x16; y = tf.MatMul(x, w)", "y = tf.Neg(x)")[0]
    np.savez("in.npz", arg0=samples())
    words = "run", write("f.mlir", text), "--rules", "to-int8", "--inputs", "in.npz"
    steps = cli(*words, "--check", "--json", "-o", "q.mlir").json["steps"]
    assert [s["verdict"] for s in steps if s["rule"] == "quantize_activation"] == ["edge"] * 2
    assert {s["verdict"] for s in steps} == {"same", "edge"}
    ops = list(parse(Path("q.mlir").read_text()).function().body)
    first = next(op for op in ops if op.name == "quantfork.qcast").result.type.element
    assert first.scales == pytest.approx([np.ptp(samples()) / 255])
    scales = next(
        op for op in ops if op.results and op.result.type.shape == (1, 16) and not op.operands
    )
    assert scales.attr("value").array()[0] == pytest.approx(np.abs(w).max(0) / 127)


@needs_shared
def test_a_real_quantizing_dump_and_a_fault_planted_in_it(tmp_path):
    source = SHARED / "faults/quantization/int8-unknown/dump"
    steps = cli("run", source, "--check", "--json").json["steps"]
    assert {step["verdict"] for step in steps} == {"same", "edge"}
    for path in source.glob("00000000.main.PrepareQuantizePass_*"):
        (tmp_path / path.name).write_text(path.read_text().replace("0.010349554009735584", "0.003"))
    assert cli("run", tmp_path, "--check").status == 1


def test_weights_get_their_casts_after_the_results_have_theirs():
    product = f"w = tf.Const {weights()[0].astype(float).tolist()} :: 16x16; "
    cast = "v = quant.qcast(w) :: 16x16x!quant.uniform<i8:f32,0.02>; u = quant.dcast(v) :: 16x16; "
    rest = "; q = quant.qcast(p) :: 4x16x!quant.uniform<i8:f32,0.01>; y = quant.dcast(q) :: 4x16"
    sides = f"{product}p = tf.MatMul(x, w){rest}", f"{product}{cast}p = tf.MatMul(x, u){rest}"
    found = outcome(pair("x: 4x16", *sides))
    assert found.verdict.value == "edge" and "lossy by design" in found.reason
