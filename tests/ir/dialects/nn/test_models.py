"""Whole convolutional networks run, and give what TensorFlow gave."""

import numpy as np
import pytest

from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.syntax.reader import parse
from tests.ir.dialects.nn.inputs import normal
from tests.support import SHARED, needs_shared

pytestmark = needs_shared


def main_of(path):
    return parse(path.read_text()).function()


@pytest.mark.parametrize("wide", [False, True])
def test_the_small_cnn_gives_tensorflows_results(wide):
    recorded = np.load(SHARED / "models/small_cnn.npz")
    function = main_of(SHARED / "models/small_cnn.tf.mlir")
    results = Interpreter(wide=wide).run(function, [recorded["arg0"]])
    assert len(results) == 2
    for index, result in enumerate(results):
        np.testing.assert_allclose(result, recorded[f"result{index}"], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", ["resnet50", "mobilenet_v2"])
def test_every_value_of_a_large_model_has_its_declared_shape(name):
    seen = []

    def observe(op, results):
        for value, result in zip(op.results, results, strict=True):
            assert value.type.static_shape in (None, result.shape), op
        seen.append(op)
        return results

    function = main_of(SHARED / f"models/{name}.tf.mlir")
    (scores,) = Interpreter(observer=observe).run(function, [normal(1, 224, 224, 3)])
    assert seen == list(function.body)[:-1]
    assert np.isfinite(scores).all()


def test_the_tflite_converter_keeps_the_results():
    states = sorted(SHARED.glob("dumps/tflite-converter/*/0*.serving_default.*.mlir"))
    inlined = [path for path in states if path.name.endswith("Inliner_before.mlir")][-1]
    before, after = main_of(inlined), main_of(states[-1])
    assert "tf.BiasAdd" in {op.name for op in before.walk()}
    assert "tfl.fully_connected" in {op.name for op in after.walk()}
    inputs = [normal(*argument.type.shape) for argument in after.body.arguments]
    wanted, actual = (Interpreter().run(function, inputs) for function in (before, after))
    np.testing.assert_allclose(actual, wanted, rtol=1e-4, atol=1e-5)
