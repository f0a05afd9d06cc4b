"""The pipeline `to-tflite` on real models, and the demos of its packs."""

import re

import numpy as np
import pytest

from irstep.ir.eval.interpreter import Interpreter
from irstep.rewrites import load_rules
from irstep.rewrites.debug.why import explain
from tests.rewrites.packs.shorthand import checked_run, finished, op_counts
from tests.support import ROOT, SHARED, needs_shared

_TAIL = {"tfl.mean": 1, "tfl.fully_connected": 1, "tfl.softmax": 1}
FINAL_OPS = {
    "small_cnn": {
        "tfl.conv_2d+RELU": 3,
        "tfl.reshape": 1,
        "tfl.fully_connected": 2,
        "tfl.l2_normalization": 1,
    },
    "mobilenet_v2": {
        "tfl.conv_2d": 17,
        "tfl.conv_2d+RELU6": 18,
        "tfl.depthwise_conv_2d+RELU6": 17,
        "tfl.add": 10,
        "tfl.pad": 4,
        **_TAIL,
    },
    "resnet50": {
        "tfl.conv_2d": 20,
        "tfl.conv_2d+RELU": 33,
        "tfl.add+RELU": 16,
        "tfl.pad": 2,
        "tfl.max_pool_2d": 1,
        **_TAIL,
    },
}


def model(name, dialect="tf"):
    return (SHARED / "models" / f"{name}.{dialect}.mlir").read_text()


@needs_shared
@pytest.mark.parametrize("name", ["mobilenet_v2", "resnet50"])
def test_model_ends_in_fused_tfl_ops(name):
    module = finished(model(name), "to-tflite")
    assert op_counts(module) == FINAL_OPS[name]
    assert not [op for op in module.walk() if op.dialect == "tf"]


@needs_shared
def test_small_cnn_passes_every_check_and_keeps_its_results():
    module, steps = checked_run(model("small_cnn"), "to-tflite")
    assert {verdict for _, verdict in steps} == {"same", "edge"}
    assert op_counts(module) == FINAL_OPS["small_cnn"]
    saved = np.load(SHARED / "models/small_cnn.npz")
    logits, embedding = Interpreter().run(module.function(), [saved["arg0"]])
    np.testing.assert_allclose(logits, saved["result0"], atol=1e-5)
    np.testing.assert_allclose(embedding, saved["result1"], atol=1e-5)


@needs_shared
def test_a_rule_that_needs_elided_weights_says_so():
    module = finished(model("mobilenet_v2", "tfl"), "to-tflite")
    muls = [op for op in module.walk() if op.name == "tfl.mul"]
    attempts = explain(muls, load_rules("fuse-tfl"), "fold_mul_into_depthwise_conv_2d")
    assert len(attempts) == len(muls) == 17
    assert all(re.search(r"values of w \(%\w+\) are not known", one.reason) for one in attempts)


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("strip-identity", {"tf.MatMul": 1}),
        ("canonicalize", {"tf.Mul": 1, "tf.SquaredDifference": 1, "tf.AddV2": 1}),
        ("batch-norm", {"tf.Add": 2, "tf.Rsqrt": 1, "tf.Mul": 3, "tf.Sub": 1, "tf.Relu": 1}),
        ("l2-normalize", {"tfl.l2_normalization": 1}),
        (
            "legalize-tfl",
            {"tfl.transpose", "tfl.conv_2d", "tfl.add", "tfl.relu", "tfl.max_pool_2d"},
        ),
        ("fuse-tfl", {"tfl.conv_2d+RELU6": 1, "tfl.hard_swish": 1}),
        ("to-tflite", {"tfl.conv_2d+RELU": 1}),
    ],
)
def test_demo(name, left):
    text = (ROOT / "examples" / f"{name}.mlir").read_text()
    assert text.splitlines()[1] == f"// ARGS: --rules {name}"
    module, steps = checked_run(text, name)
    assert {verdict for _, verdict in steps} <= {"same", "edge"}
    assert op_counts(module) == (left if isinstance(left, dict) else dict.fromkeys(left, 1))
