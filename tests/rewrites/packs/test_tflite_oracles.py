"""The packs of `to-tflite` beside the real passes, and their output on the real runtime."""

from collections import Counter

import numpy as np
import pytest

from irstep.ir import parse, to_text
from irstep.ir.eval.interpreter import Interpreter
from irstep.rewrites import load_rules
from tests.oracles.batch import run_batch
from tests.rewrites.packs.examples import fuse_tfl as examples_fuse_tfl
from tests.rewrites.packs.examples import legalize_tfl as examples_legalize_tfl
from tests.rewrites.packs.lit_functions import lit_functions
from tests.rewrites.packs.shorthand import checked_run, finished, op_counts
from tests.rewrites.packs.test_to_tflite import model
from tests.support import SHARED, needs_shared, oracle_python

pytestmark = [pytest.mark.oracle, needs_shared]

_LITE = "tensorflow/lite/tests"
_PREPARE = f"{_LITE}/prepare-tf.mlir"


def litert_python():
    return oracle_python("IRSTEP_LITERT_PYTHON")


def roots(pack):
    return {name for rule in load_rules(pack) for name in rule.pattern.names}


def agreement(functions, answers, rules):
    """How the ops that the rules leave compare with those that the real pass leaves."""
    found = Counter()
    for function, answer in zip(functions, answers, strict=True):
        if isinstance(answer, str):
            continue
        given, real = op_counts(parse(function.text)), op_counts(parse(answer[0]))
        ours = op_counts(finished(function.text, rules))
        if ours == real:
            found["both leave it" if real == given else "same change"] += 1
        elif real == given:
            found[f"only irstep changes {function.name}"] += 1
        else:
            found["only the real pass changes it" if ours == given else "other change"] += 1
    return found


def beside_tfl_optimize(wanted, rules):
    functions = [
        function
        for function in lit_functions(f"{_LITE}/optimize.mlir")
        # litert-converter aborts on tf ops and types.
        if '"tf.' not in function.text and "tf_type" not in function.text and wanted(function.ops)
    ]
    answers = run_batch(litert_python(), "optimize_litert", [f.text for f in functions])
    return agreement(functions, answers, rules)


def check_lines_met(path, wanted, pack):
    """The names of the functions whose CHECK lines are met, and of the others."""
    met, missed = [], []
    for function in lit_functions(path):
        if wanted(function.ops) and (function.expected or function.banned):
            module = finished(function.text, pack)
            (met if function.is_met_by(module) else missed).append(function.name)
    return met, missed


def test_canonicalize_beside_tensorflow():
    functions = lit_functions("tensorflow/tensorflow/tests/canonicalize.mlir")
    requests = [(function.text, "canonicalize,cse") for function in functions]
    answers = run_batch(oracle_python(), "bridge_tensorflow", requests)
    assert agreement(functions, answers, "canonicalize") == {
        "same change": 83,
        "both leave it": 49,
        "only the real pass changes it": 41,
        "other change": 7,
    }


def test_canonicalize_against_stablehlo_check_lines():
    path = "stablehlo/tests/transforms/stablehlo_aggressive_simplification.mlir"
    known = roots("canonicalize")
    met, missed = check_lines_met(path, lambda ops: ops and ops <= known, "canonicalize")
    assert (len(met), len(missed)) == (44, 9), missed


def test_strip_identity_against_check_lines():
    wanted = roots("strip-identity")
    met = check_lines_met(_PREPARE, lambda ops: ops and ops <= wanted, "strip-identity")
    assert met == (["identity"], [])


def test_tensorflows_canonicalizer_leaves_identity():
    request = model("small_cnn"), "canonicalize"
    [[text]] = run_batch(oracle_python(), "bridge_tensorflow", [request])
    assert op_counts(parse(text))["tf.Identity"] == 23


def test_batch_norm_against_check_lines():
    wanted = "tf.FusedBatchNormV3"
    met, missed = check_lines_met(_PREPARE, lambda ops: wanted in ops, "batch-norm")
    assert (len(met), missed) == (5, [])


def test_l2_normalize_beside_tfl_optimize():
    found = beside_tfl_optimize(lambda ops: {"tfl.square", "tfl.sum"} <= ops, "l2-normalize")
    assert found == {"same change": 6, "both leave it": 3}


def test_fuse_tfl_beside_tfl_optimize():
    known = roots("fuse-tfl") | {"tfl.transpose_conv", "tfl.max_pool_2d", "tfl.average_pool_2d"}
    known.add("tfl.neg")
    found = beside_tfl_optimize(lambda ops: ops and ops <= known, "canonicalize,fuse-tfl")
    assert found == {
        "same change": 69,
        "both leave it": 22,
        "only the real pass changes it": 12,
        "other change": 1,
    }


def test_legalize_tfl_against_check_lines():
    known, path = roots("legalize-tfl"), f"{_LITE}/legalize-tf.mlir"
    met, missed = check_lines_met(path, lambda ops: ops and ops <= known, "legalize-tfl")
    assert (len(met), len(missed)) == (195, 27), missed


def test_legalize_tfl_converts_the_convolutions_that_prepare_does():
    layers = {"tf.Conv2D", "tf.DepthwiseConv2dNative", "tfl.conv_2d", "tfl.depthwise_conv_2d"}
    functions = [f for f in lit_functions(_PREPARE) if f.ops & layers and f.expected & layers]
    for function in functions:
        left = op_counts(finished(function.text, "legalize-tfl"))
        assert function.expected & layers <= left.keys(), function.name
    assert len(functions) == 12


def on_tflite(modules, arguments):
    models = run_batch(litert_python(), "convert_litert", map(to_text, modules))
    return run_batch(oracle_python(), "run_tflite", zip(models, arguments, strict=True))


def test_small_cnn_gives_its_results_on_the_real_runtime():
    saved = np.load(SHARED / "models/small_cnn.npz")
    text = model("small_cnn")
    module = finished(text.replace(f"@{parse(text).function().symbol}", "@main"), "to-tflite")
    [(logits, embedding)] = on_tflite([module], [[saved["arg0"]]])
    np.testing.assert_allclose(logits, saved["result0"], atol=1e-5)
    np.testing.assert_allclose(embedding, saved["result1"], atol=1e-5)


@pytest.mark.parametrize(
    ("pack", "examples"), [("legalize-tfl", examples_legalize_tfl), ("fuse-tfl", examples_fuse_tfl)]
)
def test_the_real_converter_accepts_what_each_rule_builds(pack, examples):
    cases = [*examples.BY_RULE.items(), *examples.VARIANTS]
    cases = [(rule, text) for rule, text in cases if "elided" not in text]
    texts = [to_text(finished(text, pack)) for _, text in cases]
    answers = run_batch(litert_python(), "convert_litert", texts)
    refused = zip(cases, answers, strict=True)
    assert {rule: answer for (rule, _), answer in refused if isinstance(answer, str)} == {}


@pytest.mark.parametrize("name", ["mobilenet_v2", "resnet50"])
def test_every_step_of_a_large_model_is_checked(name):
    """Among the oracle tests because it takes minutes."""
    module, steps = checked_run(model(name), "to-tflite")
    assert {verdict for _, verdict in steps} == {"same", "edge"}
    image = np.random.default_rng(0).random((1, 224, 224, 3), np.float32)
    [old], [new] = (Interpreter().run(m.function(), [image]) for m in (parse(model(name)), module))
    np.testing.assert_allclose(new, old, atol=1e-5)
