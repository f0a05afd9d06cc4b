"""TensorFlow 2.21's own rule files. IRSTEP_TENSORFLOW_SOURCE names the source tree."""

import os
import re
from collections import Counter
from pathlib import Path

import pytest

from irstep.ir import parse
from irstep.rewrites import load_rules
from irstep.rewrites.debug.why import explain
from irstep.rewrites.rules.signatures import table
from irstep.rewrites.tablegen.loading import read_program
from irstep.rewrites.tablegen.ods import listed_signature
from irstep.rewrites.tablegen.vocabulary import Vocabulary
from tests.rewrites.packs.lit_functions import lit_functions
from tests.rewrites.tablegen.real import (
    EIGHT_FILES,
    Agreement,
    beside,
    meaning,
    real_pass,
    real_rules,
    run,
    source_tree,
)
from tests.support import needs_shared

OPTIMIZE = "optimize_patterns.td", "lite/tests/optimize.mlir"
CANONICALIZE = "canonicalize.td", "tensorflow/tests/canonicalize.mlir"
DECOMPOSE = "decompose_resource_ops.td", "tensorflow/tests/decompose_resource_ops.mlir"
TO_HLO = "legalize_tf_patterns.td", "tf2xla/tests/legalize-tf.mlir"
LIFT = "drq.td", "quantization/tensorflow/tests/lift_quantizable_spots_as_functions_drq.mlir"
DECOMPOSE_PASS = "func.func(tf-device-decompose-resource-ops)"
LIFT_PASS = "quant-lift-quantizable-spots-as-functions-drq{quantization-method=weight_only}"


def table_line(name, signature):
    """The inverse of `listed_signature`."""
    entries = (
        f"{each.name}{each.kind.value}"
        + (f"={each.default}".replace(" : ", ":").replace(" ", "~") if each.default else "")
        for each in signature.parameters
    )
    marks = [f"_{kind.value}" for kind in signature.results]
    marks += ["same"] * signature.same_type + ["segmented"] * signature.segmented
    return " ".join([name, signature.name, *entries, "->", *marks])


def test_the_table_of_signatures_reads_back():
    for name, rest in table().items():
        assert table_line(name, listed_signature(name)) == f"{name} {rest}"


def test_meaning_tells_programs_apart_and_overlooks_names():
    text = """func.func @f(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
      %0 = "tf.Sub"(%a, %b) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
      return %0 : tensor<2xf32>
    }"""
    edits = [("%0", "%x"), ("(%a, %b)", "(%b, %a)"), ("Sub", "Mul"), ("%b) :", "%b) {n = 1} :")]
    same = [meaning(parse(text.replace(*edit))) == meaning(parse(text)) for edit in edits]
    assert same == [True, False, False, False]


@pytest.mark.parametrize("name", EIGHT_FILES)
def test_every_pattern_loads_and_lacks_nothing(name):
    rules = real_rules(name)
    assert len(rules) == EIGHT_FILES[name]
    assert [rule.name for rule in rules if rule.missing] == []


def test_the_table_of_signatures_agrees_with_the_definitions():
    program = read_program(source_tree() / "lite/transforms/legalize_patterns.td")
    vocabulary = Vocabulary(program, {}, {})
    ops = [record for name, record in program.records.items() if name in table()]
    assert len(ops) > 400
    for op in ops:
        assert table_line(op.name, vocabulary.signature(op)) == f"{op.name} {table()[op.name]}"


@pytest.mark.oracle
def test_every_other_rule_file_loads():
    paths = [p for p in source_tree().rglob("*.td") if re.search(r"\bPat(tern)? *<", p.read_text())]
    assert len(paths) > 40
    assert all(load_rules(str(path)) for path in paths)


@needs_shared
@pytest.mark.oracle
@pytest.mark.parametrize(
    ("ending", "test", "least"),
    [
        (*OPTIMIZE, 139),
        (*CANONICALIZE, 40),
        (*DECOMPOSE, 21),
        (*TO_HLO, 49),
        (*LIFT, 6),
        ("legalize_patterns.td", "lite/tests/legalize-tf.mlir", 127),
        ("prepare_patterns.td", "lite/tests/prepare-tf.mlir", 20),
        ("lower_tf.td", "tensorflow/tests/lower_tf.mlir", 40),
    ],
)
def test_rules_fire_and_build_valid_ir_on_their_public_tests(ending, test, least):
    rules = real_rules(ending)
    runs = {each.name: run(each.text, rules) for each in lit_functions(f"tensorflow/{test}")}
    assert len({rule for each in runs.values() for rule in each.fired}) >= least
    assert {each.stop for each in runs.values()} == {"fixpoint"}
    # These two inputs state a shape that their pooling does not give.
    faulty = {name for name, each in runs.items() if each.faults}
    assert faulty <= {"avgPool2DChannelFirst", "maxPool2DChannelFirst"}
    left = (list(each.module.walk()) for each in runs.values())
    assert not [one.reason for ops in left for one in explain(ops, rules) if one.blocked]


@needs_shared
@pytest.mark.oracle
@pytest.mark.parametrize(
    ("ending", "test", "pipeline", "fired"),
    [
        (*OPTIMIZE, "tfl-optimize", {r"L2NormalizePattern\d?": "L2NormalizePattern"}),
        (
            *DECOMPOSE,
            DECOMPOSE_PASS,
            {
                "decompose_resource_gather_op.*": "DecomposeResourceGather",
                ".*proximal_adagrad_op": "DecomposeResourceApplyProximalAdagrad",
            },
        ),
        (*TO_HLO, "xla-legalize-tf", {"fft_1D": "TF_FFTOp", "ifft_1D": "TF_IFFTOp"}),
        (*LIFT, LIFT_PASS, {"lift_float_gather": "LiftGather"}),
        # The tests of the bridge have no GatherV2, so those of LiteRT's legalization serve.
        (
            TO_HLO[0],
            "lite/tests/legalize-tf.mlir",
            "xla-legalize-tf",
            {"gatherV2VectorIndices.*": "LegalizeGatherV2"},
        ),
    ],
)
def test_named_rules_give_what_the_real_passes_give(ending, test, pipeline, fired):
    functions = lit_functions(f"tensorflow/{test}")
    cases = [
        (f, rule) for key, rule in fired.items() for f in functions if re.fullmatch(key, f.name)
    ]
    assert {rule for _, rule in cases} == set(fired.values())
    rules = real_rules(ending)
    real = real_pass(pipeline, [function.text for function, _ in cases])
    for (function, rule), theirs in zip(cases, real, strict=True):
        ours = run(function.text, rules)
        assert ours.fired[0].startswith(rule)
        assert meaning(ours.module) == meaning(theirs), function.name


@needs_shared
@pytest.mark.oracle
def test_protocol_buffers_are_read_as_the_real_pass_reads_them():
    dot = r"""func.func @dot(%a: tensor<5x2x3xf32>, %b: tensor<5x3x4xf32>) -> tensor<5x2x4xf32> {
      %0 = "tf.XlaDotV2"(%a, %b) {dimension_numbers = "\0A\01\02\12\01\01\1A\01\00\22\01\00",
          precision_config = "\0A\02\01\02"}
          : (tensor<5x2x3xf32>, tensor<5x3x4xf32>) -> tensor<5x2x4xf32>
      return %0 : tensor<5x2x4xf32>
    }"""
    functions = lit_functions("tensorflow/lite/tests/prepare-tf.mlir")
    texts = [dot, *(function.text for function in functions if "tf.XlaGather" in function.ops)]
    real = real_pass("xla-legalize-tf", texts)
    ours = [run(text, real_rules(TO_HLO[0])).module for text in texts]
    assert list(map(meaning, ours)) == list(map(meaning, real))


@needs_shared
@pytest.mark.oracle
@pytest.mark.parametrize(
    ("ending", "test", "pipeline", "same", "otherwise", "flagged"),
    [
        (*DECOMPOSE, DECOMPOSE_PASS, 32, 0, {"DecomposeResourceScatterUpdate"}),
        (*CANONICALIZE, "canonicalize", 86, 0, {"TruncateDivWithSqrtDivisor"}),
        (
            *OPTIMIZE,
            "tfl-optimize",
            220,
            4,
            {
                *("L2NormalizePattern2", "L2NormalizePattern3", "FuseOneHotAndCastToFloat"),
                "RemoveSoftmaxOpBefore",
                "ReplaceOneHotFullyConnectedWithLookup",
                "ReplaceOneHotDynamicShapeFullyConnectedWithLookup",
            },
        ),
    ],
)
def test_whole_files_beside_the_real_passes(ending, test, pipeline, same, otherwise, flagged):
    found = beside(lit_functions(f"tensorflow/{test}"), real_rules(ending), pipeline, check=True)
    counts = Counter(agreement for _, agreement in found.values())
    outcomes = [pair for ours, _ in found.values() for pair in ours.outcomes]
    fired = Counter(agreement for ours, agreement in found.values() if ours.fired)
    print(counts, fired, Counter(outcome.verdict.value for _, outcome in outcomes))
    assert counts[Agreement.SAME] >= same
    assert counts[Agreement.OTHER] <= otherwise
    assert counts[Agreement.REFUSED] == 0
    assert {rule.split("TFL_")[0] for rule, o in outcomes if o.verdict.is_finding()} == flagged


@needs_shared
@pytest.mark.oracle
def test_stablehlos_simplification_patterns_beside_the_real_pass():
    root = Path(os.environ.get("IRSTEP_STABLEHLO_SOURCE") or "/nonexistent")
    path = root / "stablehlo/transforms/optimization/StablehloAggressiveSimplificationPatterns.td"
    if not path.is_file():
        pytest.skip("IRSTEP_STABLEHLO_SOURCE names no StableHLO source tree")
    rules = load_rules(str(path))
    assert [rule.name for rule in rules if rule.missing] == []
    test = "stablehlo/tests/transforms/stablehlo_aggressive_simplification.mlir"
    found = beside(lit_functions(test), rules, "stablehlo-aggressive-simplification")
    counts = Counter(agreement for _, agreement in found.values())
    fired = {rule for ours, _ in found.values() for rule in ours.fired}
    print(counts, len(fired), [name for name, (_, a) in found.items() if a is Agreement.OTHER])
    assert len(fired) >= 52 and not any(ours.faults for ours, _ in found.values())
    assert counts[Agreement.REFUSED] == counts[Agreement.OTHER] == 0
