"""quantize-lift and quantize: each rule, the refusals, libraries, and the real passes."""

import re
from collections import Counter

import numpy as np
import pytest

from irstep.ir import IrstepError, parse, to_text
from irstep.ir.dialects.access import constant_of
from irstep.ir.syntax.loading import read_source
from irstep.ir.syntax.reader import part_spans
from irstep.ir.verifier import verify
from irstep.rewrites import load_rules
from irstep.rewrites.check.checker import Checker
from irstep.rewrites.check.verdict import Verdict
from irstep.rewrites.debug.why import explain
from irstep.rewrites.packs.quantize import to_int8
from irstep.rewrites.planning.plan import Plan
from irstep.rewrites.rules.options import RuleOptions
from tests.oracles.batch import run_batch
from tests.rewrites.packs.examples.quantize import COMPOSITES, lifted
from tests.rewrites.packs.examples.quantize_lift import GATHER, SPOTS
from tests.support import ROOT, SHARED, needs_shared, oracle_python

CORPUS = SHARED / "corpus/tensorflow/quantization/tensorflow"
VERDICTS = {"strip": Verdict.SAME, "lift": Verdict.SAME, "quantize": Verdict.EDGE}


def run(text, spec, library=None, check=True):
    options = RuleOptions(library=library and str(library))
    timeline = Plan(rules=(spec,), options=options).timeline(parse(text))
    checker = Checker(timeline)
    while step := timeline.forward():
        assert step.fault is None, step.fault
        if check:
            outcome = checker.check()
            assert outcome.verdict is VERDICTS[step.cause.rule.split("_")[0]], outcome.reason
    return timeline


def fired(timeline):
    return [step.cause.rule for step in timeline.steps]


def calls(module):
    return [op for op in module.walk() if op.name == "tf.PartitionedCall"]


def reasons(text, spec, library=None):
    timeline = run(text, spec, library)
    assert fired(timeline) == []
    rules = load_rules(spec, RuleOptions(library=library and str(library)))
    return "\n".join(attempt.reason for attempt in explain(timeline.module.walk(), rules))


def test_every_rule_has_an_example():
    assert {rule.name for rule in load_rules("quantize-lift")} == {f"lift_{n}" for n in SPOTS}
    assert {rule.name for rule in load_rules("quantize")} == {f"quantize_{n}" for n in COMPOSITES}


@pytest.mark.parametrize("name", SPOTS)
def test_a_spot_is_lifted_whole_and_quantized(name):
    timeline = run(SPOTS[name], "to-int8")
    assert fired(timeline) == [f"lift_{name}", f"quantize_{name.split('_with_')[0]}"]
    assert [f.symbol for f in timeline.module.functions] == ["main", f"quantized_{name}_fn_0"]
    assert timeline.total(2).weights < timeline.total(1).weights == timeline.total(0).weights
    assert timeline.total(1).flops == timeline.total(0).flops
    assert verify(parse(to_text(timeline.module))) == []
    timeline.seek(0)
    assert to_text(timeline.module) == to_text(parse(SPOTS[name]))


def test_a_composite_is_marked():
    module = parse(COMPOSITES["matmul"])
    function = module.function("composite_matmul_fn_1")
    assert function.attr("tf_quant.composite_function") is True
    assert function.body.first.attr("attr_map") == "0:transpose_a,1:transpose_b"
    assert calls(module)[0].attr("_tfl_quant_trait") == "fully_quantizable"


def test_a_layer_with_another_user_is_lifted_twice():
    text = SPOTS["matmul_with_relu"].replace("return %1 :", "return %0, %1 : tensor<4x6xf32>,")
    text = text.replace("-> tensor<4x6xf32> {", "-> (tensor<4x6xf32>, tensor<4x6xf32>) {")
    timeline = run(text, "to-int8")
    assert fired(timeline) == ["lift_matmul_with_relu", "lift_matmul", *["quantize_matmul"] * 2]
    assert timeline.total(4).weights == 36 + 6 * 4 + 4


def test_only_f32_is_marked_quantizable():
    text = re.sub(r"dense<\[\[.*\]\]>", "dense<1.5>", GATHER).replace("f32", "f64")
    timeline = run(text, "to-int8")
    assert fired(timeline) == ["lift_gather"]
    assert "attr_map" not in to_text(timeline.module)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (SPOTS["conv2d"].replace("{strides", '{data_format = "NCHW", strides'), "is NCHW"),
        (SPOTS["einsum"].replace("abc,cd->abd", "...c,cd->...d"), "no ellipsis"),
        (SPOTS["einsum"].replace("->abd", "->bad"), "a dot gives abd"),
        (
            re.sub(r"%w = .*", "", GATHER).replace("(%ids", "(%w: tensor<12x8xf32>, %ids"),
            "tf.Const",
        ),
        (COMPOSITES["matmul"], "lifted already"),
    ],
)
def test_what_is_not_lifted(text, reason):
    assert reason in reasons(text, "quantize-lift")


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (r"dense<\[\[.*\]\]>", "dense_resource<__elided__>", "were elided"),
        (r"dense<\[\[.*\]\]>", "dense<0x7F800000>", "inf or NaN"),
        (r'"tf.Const"\(\) .* :(?= \(\))', '"tf.Mystery"() :', "made by tf.Mystery"),
        ("f = @composite_matmul_fn_1", "f = @absent", "no body for @absent"),
        (" attributes {tf_quant.composite_function}", "", "is not one block marked"),
    ],
)
def test_what_is_not_quantized(old, new, reason):
    assert reason in reasons(re.sub(old, new, COMPOSITES["matmul"]), "quantize")


def test_weights_round_half_away_from_zero_and_splats_stay_splats():
    stored, scale, zero = to_int8(np.array([-127, -0.5, 0.4, 2.5, 100], np.float32))
    assert (stored.tolist(), scale, zero) == ([-127, -1, 0, 3, 100], 1, 0)
    stored, scale, _ = to_int8(np.broadcast_to(np.float32(0), (10**6, 10**6)))
    assert (stored.strides, scale) == ((0, 0), np.float32(5e-7 / 127))


def test_a_gather_reads_int8_rows():
    function = run(GATHER, "to-int8").module.function("quantized_gather_fn_0")
    first, second, *_ = function.body
    assert (first.name, str(first.result.type)) == ("tf.GatherV2", "tensor<5x8xi8>")
    assert (second.name, str(second.result.type)) == ("tf.Cast", "tensor<5x8xf32>")


def test_an_outlier_breaks_the_bound():
    rows = str([[0.25] * 8] * 11 + [[1000.0] * 8])
    text = re.sub(r"dense<\[\[.*\]\]>", f"dense<{rows}>", GATHER)
    timeline = Plan(rules=("to-int8",)).timeline(parse(text))
    checker = Checker(timeline)
    timeline.seek(2)
    assert checker.check().verdict is Verdict.DIFFERS


def test_saturation_is_an_edge_and_not_a_finding():
    timeline = Plan(rules=("quantize-lift", "quantize=per-tensor")).timeline(
        parse(SPOTS["einsum_with_relu6"])
    )
    checker = Checker(timeline)
    timeline.seek(2)
    outcome = checker.check()
    assert outcome.verdict is Verdict.EDGE and "where the results saturate" in outcome.reason


def test_an_op_whose_shapes_never_fitted_is_lifted_but_not_quantized():
    text = (
        SPOTS["matmul"]
        .replace("%x: tensor<4x6", "%x: tensor<4x7")
        .replace(": (tensor<4x6", ": (tensor<4x7")
    )
    assert fired(run(text, "quantize-lift", check=False)) == ["lift_matmul"]
    assert "7 columns by 6 rows" in reasons(lifted(text), "quantize")


def test_the_demo_saves_most_of_its_table():
    timeline = run((ROOT / "examples/quantize.mlir").read_text(), "to-int8")
    assert "quantize_gather" in fired(timeline)
    assert timeline.total(timeline.position).weights < 0.35 * timeline.total(0).weights


def test_a_library_that_cannot_serve_says_why(tmp_path):
    path = tmp_path / "mine.mlir"
    path.write_text(GATHER)
    with pytest.raises(IrstepError, match="not a quantization library"):
        run(GATHER, "to-int8", path)
    own = (ROOT / "rewrites/packs/quantize/library.mlir").read_text()
    for old, new, reason in [
        ("quantized_gather_fn", "other", "there is no @quantized_gather_fn"),
        ("func.call @restore", "func.call @absent", "needs @absent"),
        ("xi8>", "xi16>", "takes (i16, i32, i32, f32, i32)"),
    ]:
        path.write_text(own.replace(old, new))
        assert reason in reasons(COMPOSITES["gather"], "quantize", path)


@needs_shared
@pytest.mark.parametrize("suffix", ["", "_xla_weight_only", "_tf_drq"])
@pytest.mark.parametrize("name", ["gather", "einsum", "conv2d_with_bias", "matmul_with_relu"])
def test_tensorflows_libraries(suffix, name):
    library = CORPUS / f"passes/quantized_function_library{suffix}.mlir"
    assert len(run(SPOTS[name], "to-int8", library).steps) == 2


@needs_shared
def test_a_small_network_goes_to_int8():
    timeline = run((SHARED / "models/small_cnn.tf.mlir").read_text(), "to-int8")
    assert sum(rule.startswith("quantize") for rule in fired(timeline)) == 5
    assert (timeline.total(0).weights, timeline.total(timeline.position).weights) == (35320, 9868)


def parts(pattern):
    texts = [read_source(path).text for path in sorted(CORPUS.glob(f"tests/{pattern}"))]
    return [text[start:end] for text in texts for start, end in part_spans(text)]


def stem(call):
    return re.sub(r"_\d+$", "", call.attr("f"))


def spots(module):
    """Each call with its function, its mark, and the ops and attr_maps of its callee."""
    functions = {function.symbol: function for function in module.functions}
    return Counter(
        (call.function.symbol, stem(call), call.attr("_tfl_quant_trait"), *body)
        for call in calls(module)
        if call.attr("f").startswith("composite_")
        for body in [[(op.name, op.attr("attr_map")) for op in functions[call.attr("f")].body]]
    )


def real(pipeline, texts):
    answers = run_batch(oracle_python(), "quantize_tensorflow", [(pipeline, t) for t in texts])
    assert [answer for answer in answers if isinstance(answer, str)] == []
    return [parse(printed) for (printed,) in answers]


@needs_shared
@pytest.mark.oracle
def test_lifting_agrees_with_tensorflow():
    models = ["small_cnn", "mobilenet_v2", "resnet50", "bert_encoder", "adagrad_train_step"]
    texts = [*parts("lift_quantizable_spots_as_functions*.mlir"), *SPOTS.values()]
    texts += [(SHARED / f"models/{name}.tf.mlir").read_text() for name in models]
    # TensorFlow's Python entry does not know the dialect of the one part that uses it.
    texts = [text for text in texts if "quantization.qcast" not in text]
    assert len(texts) == 28 + len(SPOTS) + len(models)
    for text, theirs in zip(texts, real("lift", texts), strict=True):
        assert spots(run(text, "quantize-lift", check=False).module) == spots(theirs)


def int8_calls(module):
    """Each call, with the values of its constant operands and the ops of its callee."""
    return [
        (
            stem(call),
            [None if (v := constant_of(value)) is None else v.tolist() for value in call.operands],
            [op.name for op in module.function(call.attr("f")).body],
        )
        for call in calls(module)
    ]


@needs_shared
@pytest.mark.oracle
def test_quantizing_agrees_with_tensorflow():
    library = CORPUS / "passes/quantized_function_library_xla_weight_only.mlir"
    texts = parts("quantize_composite_functions_weight_only.mlir")
    assert len(texts) == 3
    texts += [text for name, text in COMPOSITES.items() if name != "einsum"]
    for text, theirs in zip(texts, real("quantize", texts), strict=True):
        assert int8_calls(run(text, "quantize", library, check=False).module) == int8_calls(theirs)


@pytest.mark.oracle
def test_tensorflow_accepts_what_comes_out():
    texts = [lifted(text) for text in SPOTS.values()]
    texts += [to_text(run(text, "quantize", check=False).module) for text in texts]
    assert len(real("verify", texts)) == 2 * len(SPOTS)
