"""legalize-hlo and to-hlo: each rule under the checker, whole models, and the real pass."""

import re

import numpy as np
import pytest

from irstep.ir import parse, to_text
from irstep.ir.eval.inputs import evaluate
from irstep.ir.eval.interpreter import Interpreter
from irstep.rewrites import load_rules
from irstep.rewrites.check.comparing.compare import compare
from irstep.rewrites.planning.plan import Plan
from tests.oracles.batch import run_batch
from tests.rewrites.packs.bridge import (
    beside_real_pass,
    findings,
    one_op,
    op_names,
    refusal,
    rewritten,
    roots,
)
from tests.rewrites.packs.examples.legalize_hlo import (
    EXAMPLES,
    IMAGE,
    STATIC,
    STRIDED,
    UNRANKED_BETWEEN,
    X,
)
from tests.support import ROOT, SHARED, needs_shared, oracle_python

PACK = "legalize-hlo"
MODELS = ("small_cnn", "mobilenet_v2", "resnet50")


def model(name):
    return (SHARED / "models" / f"{name}.tf.mlir").read_text()


def last_op(text):
    return rewritten(text, PACK)[0].function().body.last.previous


@pytest.mark.parametrize("text", EXAMPLES[PACK], ids=lambda t: re.findall(r'tf\.(\w+)"', t)[-1])
def test_each_example_is_lowered_and_passes_the_checker(text):
    module, steps = rewritten(text, PACK, check=True)
    assert findings(steps) == []
    assert op_names(module, "tf") == []
    if text in STATIC:
        assert not [name for name in op_names(module) if "dynamic_broadcast" in name]


def test_every_rule_has_an_example():
    fired = {rule for text in EXAMPLES[PACK] for rule, _ in rewritten(text, PACK)[1]}
    borrowed = {rule.name for rule in load_rules("lower-gradients")}
    assert fired == {rule.name for rule in load_rules(PACK)} - borrowed


def test_gather_counts_negative_axes_from_the_end():
    op = last_op(one_op("GatherV2", "2x3x4xf32 2x5xi32 -1:i32", "2x3x5xf32", "batch_dims = -1"))
    assert (op.name, op.attr("dim"), op.attr("batch_dims")) == ("mhlo.torch_index_select", 2, 1)


def test_static_shapes_get_static_broadcasts_and_dynamic_ones_chlo():
    static, _ = rewritten(one_op("AddV2", f"{X} 3xf32", X), PACK)
    assert op_names(static) == ["mhlo.broadcast_in_dim", "mhlo.add"]
    dynamic, _ = rewritten(one_op("AddV2", "?xf32 ?xf32", "?xf32"), PACK)
    assert op_names(dynamic) == ["chlo.broadcast_add"]


def test_a_shape_that_is_known_reaches_the_next_op():
    module, _ = rewritten(UNRANKED_BETWEEN, PACK)
    assert op_names(module)[-2:] == ["mhlo.maximum", "tensor.cast"]
    assert op_names(module).count("tensor.cast") == 1


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (one_op("GatherV2", "*xf32 2xi32 0:i32", "*xf32"), "%v0 is unranked"),
        (one_op("GatherV2", f"{X} 2xi32 i32", "?x?xf32"), "axis (%v2) is an argument"),
        (one_op("FFT", "2x?xcomplex<f32>", "2x?xcomplex<f32>"), "x is 2x?, needs a static last"),
        (one_op("IFFT", "?xcomplex<f32>", "?xcomplex<f32>"), "x is ?, needs a static last"),
        (one_op("Cast", X, "2x3xf16", "Truncate = true"), "Truncate is true"),
        (one_op("Equal", f"{X} {X}", "2x3xi1", "incompatible_shape_error = false"), "is false"),
        (one_op("AddV2", "2x!tf_type.string 2x!tf_type.string", "2x!tf_type.string"), "no type"),
        (one_op("AddV2", f"{X} 2xf32", X), "2x3 and 2 do not broadcast"),
        (one_op("Softmax", "f32", "f32"), "rank 0"),
        (one_op("Sum", "f32 0:i32", "f32"), "axis 0 is out of range for rank 0"),
        (one_op("Max", "2xcomplex<f32> 0:i32", "complex<f32>"), "need to be real"),
        (one_op("MatrixBandPart", "3xf32 i64 i64", "3xf32"), "rank"),
        (one_op("MatrixBandPart", f"{X} 5xi64 i64", X), "do not broadcast"),
        (one_op("Abs", "2xui8", "2xui8"), "the elements are ui8"),
        (one_op("Conv2D", "1x?x4x2xf32 2x2x2x3xf32", "1x?x4x3xf32", STRIDED), "is 1x?x4x2"),
        (one_op("Conv2D", f"{IMAGE} ?x2x2x3xf32", "1x3x4x3xf32", STRIDED), "filter is ?x2x2x3"),
        (one_op("Squeeze", "?x1xf32", "*xf32"), "any ? may be 1"),
        (one_op("Slice", f"{X} 2xi32 [1,-1]:2xi32", "1x?xf32"), "begin is not a constant"),
        (one_op("StridedSlice", "?xf32 1:1xi32 3:1xi32 1:1xi32", "?xf32"), "axis 0 of ? is cut"),
    ],
)
def test_says_why_it_does_not_fire(text, reason):
    assert reason in refusal(text, PACK)


def test_the_gradient_of_the_demo_is_lowered_whole():
    text = (ROOT / "examples" / f"{PACK}.mlir").read_text()
    timeline = Plan(grad=True, lower=True).timeline(parse(text))
    while timeline.forward():
        pass
    before = timeline.module
    after, _ = rewritten(to_text(before), PACK)
    assert {name.partition(".")[0] for name in op_names(after)} == {"mhlo"}
    for name in ("main", "main_grad"):
        outcome = compare(before.function(name), after.function(name))
        assert outcome.verdict.value in ("same", "edge"), outcome.reason


@needs_shared
def test_small_cnn_still_gives_tensorflows_results():
    module, steps = rewritten(model("small_cnn"), "to-hlo", check=True)
    assert findings(steps) == []
    assert op_names(module, "tf") == []
    saved = np.load(SHARED / "models" / "small_cnn.npz")
    results = evaluate(Interpreter(), module.function(), {"arg0": saved["arg0"]})
    for key in ("result0", "result1"):
        np.testing.assert_allclose(results[key], saved[key], rtol=1e-4, atol=1e-5)


@needs_shared
@pytest.mark.parametrize("name", MODELS[1:])
def test_large_models_have_only_mhlo_left(name):
    module, _ = rewritten(model(name), "to-hlo")
    assert op_names(module) == op_names(module, "mhlo")
    convolutions = len(re.findall(r'"tf\.\w*Conv2', model(name)))
    assert op_names(module).count("mhlo.convolution") == convolutions


@needs_shared
def test_a_training_step_keeps_only_its_variables():
    module, _ = rewritten(model("adagrad_train_step"), "to-hlo")
    variables = {"tf.VarHandleOp", "tf.ReadVariableOp", "tf.AssignVariableOp"}
    assert set(op_names(module, "tf")) == variables


def refused_by_tensorflow(modules):
    return [
        text for text in run_batch(oracle_python(), "verify_mhlo", map(to_text, modules)) if text
    ]


@pytest.mark.oracle
def test_tensorflow_accepts_each_lowered_example():
    assert refused_by_tensorflow([rewritten(text, PACK)[0] for text in EXAMPLES[PACK]]) == []
    wrong = parse(one_op("Abs", X, "4xf32").replace("tf.Abs", "mhlo.abs"))
    assert "mhlo.abs" in refused_by_tensorflow([wrong])[0]


@needs_shared
@pytest.mark.oracle
def test_every_step_of_the_models_passes_and_tensorflow_accepts_them():
    oracle_python()
    runs = [
        rewritten(model(name), "to-hlo", check=True) for name in (*MODELS, "adagrad_train_step")
    ]
    assert [finding for _, steps in runs for finding in findings(steps)] == []
    bert, _ = rewritten(model("bert_encoder"), "to-hlo")
    assert refused_by_tensorflow([bert, *(module for module, _ in runs)]) == []


def computing_ops(module):
    """The kinds of op, apart from those that only hold, shape, convert or broadcast values."""
    names = {re.sub(r"^chlo\.broadcast_", "mhlo.", name) for name in op_names(module)}
    aside = r"^(shape|arith|tensor)\.|constant|broadcast|reshape|convert|return|dimension_size"
    return {name for name in names if not re.search(aside, name)}


@needs_shared
@pytest.mark.oracle
def test_agrees_with_the_real_pass_on_the_corpus():
    covered = roots(PACK)
    pairs = [
        pair
        for suffix in ("", "-binary-elementwise", "-BatchMatMulV2")
        for pair in beside_real_pass(
            f"tf2xla/tests/legalize-tf{suffix}.mlir",
            PACK,
            "xla-legalize-tf",
            lambda names: names and names <= covered,
        )
    ]
    apart = {p.name for p in pairs if op_names(p.ours, "tf") != op_names(p.real, "tf")}
    alike = [p.name for p in pairs if computing_ops(p.ours) == computing_ops(p.real)]
    assert (len(pairs), len(alike)) == (223, 203)
    assert apart == {"Roll_0D", "unary_einsum", "shape_rankless"}
    assert refused_by_tensorflow([pair.ours for pair in pairs]) == []
