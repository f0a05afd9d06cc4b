"""The audit prefers programs that a real pass and runtime would show, and drops false alarms."""

from random import Random

import pytest

from irstep.ir import parse
from irstep.rewrites.audit.budget import Budget
from irstep.rewrites.audit.choices import Choices
from irstep.rewrites.audit.elements import rows
from irstep.rewrites.audit.examiner import Examiner
from irstep.rewrites.audit.firings import Firing, attempt
from irstep.rewrites.audit.folding import restores_a_batch
from irstep.rewrites.audit.search import audit
from irstep.rewrites.audit.shrinking import kept_twin, shrunk
from irstep.rewrites.audit.subjects import load_subjects
from irstep.rewrites.check.verdict import Verdict
from irstep.rewrites.rules.options import RuleOptions
from tests.oracles.batch import run_batch
from tests.rewrites.audit.confirming import LEGALIZE
from tests.rewrites.audit.cpu_kernels import lacking_rows
from tests.rewrites.audit.ods_elements import litert_rows, tensorflow_rows
from tests.rewrites.tablegen.real import litert_tree, source_tree
from tests.support import oracle_python

GUARDED = "lite/transforms/legalize_patterns.td"
ONE = '(Arith_ConstantOp ConstantAttr<RankedF32ElementsAttr<[]>, "1.0f">)'
SOFTSIGN = f"(TFL_DivOp $x, (TFL_AddOp (TFL_AbsOp $x), {ONE}, TFL_AF_None), TFL_AF_None)"
LITERT = "tflite/converter/transforms/legalize_patterns.td"
PRELUDE = """
def TFL_AF_None : ConstantStrAttr<StrAttr, "NONE">;
def IsLayer : Constraint<CPred<"$0.getDefiningOp<TFL::FullyConnectedOp>() != nullptr">>;
"""


def firings(subject, draws=200):
    drawn = (attempt(subject, Choices({}, Random(seed))) for seed in range(draws))
    return (each for each in drawn if isinstance(each, Firing))


@pytest.fixture
def loaded(tmp_path):
    def load(source, result, file="rules.td"):
        (path := tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{PRELUDE} def Rule : Pat<{source}, {result}>;")
        (subject,) = load_subjects(str(path), RuleOptions())
        return subject

    return load


@pytest.fixture
def audited(loaded):
    return lambda *rule: audit(loaded(*rule), budget=Budget(checks=1))


@pytest.mark.parametrize(
    ("source", "result"),
    [
        ("(TF_ResizeBilinearOp $x, $size, $a, $b)", "(TFL_ResizeBilinearOp $x, $size, $a, $b)"),
        ("(TF_SoftsignOp $x)", SOFTSIGN),
    ],
)
def test_an_op_without_a_kernel_is_a_finding_unless_the_pass_takes_it_back(audited, source, result):
    assert audited(source, result).word == "invalid"
    assert {audited(source, result, file).word for file in (GUARDED, LITERT)} <= {"same", "edge"}


@pytest.mark.parametrize(("file", "has_kernel"), [(GUARDED, False), (LITERT, True)])
def test_each_file_goes_by_its_own_kernels(loaded, file, has_kernel):
    subject = loaded("(TF_SinOp $x)", "(TFL_SinOp $x)", file)
    half = next(each for each in firings(subject) if "xf16" in each.text)
    assert half.is_taken_back != has_kernel


def test_a_builder_that_crashes_before_the_pass_can_take_it_back_is_a_finding(audited):
    found = audited("(TF_SoftsignOp $x)", f"(TFL_NegOp (TFL_NegOp {SOFTSIGN}))", GUARDED)
    assert "mixes elements" in found.reason


def test_a_rule_that_is_always_taken_back_is_reported(audited):
    assert audited("(TF_LogicalNotOp $x)", "(TFL_AbsOp $x)", GUARDED).verdict.is_finding()


def test_a_wrong_legalization_is_shown_on_elements_that_the_pass_accepts(audited):
    found = audited("(TF_SinOp $x)", "(TFL_CosOp $x)", GUARDED)
    assert found.word == "differs" and "f32" in found.reproducer.text


def test_a_fault_that_is_met_on_a_refused_element_is_tried_on_a_plain_one(loaded):
    subject = loaded("(TF_SinOp $x)", "(TFL_CosOp $x)", GUARDED)
    refused = next(each for each in firings(subject) if each.is_taken_back)
    twin, verdict = kept_twin(Examiner(subject, 0, Budget(), ()), refused)
    assert verdict.is_finding() and "f32" in twin.text


def test_sizes_are_an_argument_where_a_constant_would_be_folded(audited):
    found = audited("(TF_ShapeOp (TF_FillOp $sizes, $x))", "(replaceWithValue $sizes)")
    assert "%sizes: " in found.reproducer.text and found.reproducer.hindrances == (0, 0)


def test_a_finding_is_freed_of_a_reshape_that_does_nothing(loaded):
    subject = loaded("(TF_SinOp (TF_ReshapeOp:$y $x, $how))", "(TF_CosOp $y)")
    plainest = attempt(subject, Choices({}))
    assert plainest.obstacles(subject)
    steps = shrunk(Examiner(subject, 0, Budget(), ()), plainest, Verdict.DIFFERS)
    with pytest.raises(StopIteration) as end:
        while True:
            next(steps)
    assert end.value.value.hindrances == (0, 0)


def test_elements_with_a_cpu_kernel_are_preferred(audited):
    found = audited("(TF_ApproximateEqualOp $x, $y, $tolerance)", "(TF_LessOp $x, $y)")
    assert found.reproducer.hindrances == (0, 0)
    found = audited("(TF_ApproximateEqualOp I32Tensor:$x, $y, $tolerance)", "(TF_LessOp $x, $y)")
    assert found.word == "differs" and found.reproducer.hindrances == (0, 1)


def test_a_layer_is_preferred_that_cannot_take_the_faulty_op_as_its_bias(audited):
    layer = "(TFL_FullyConnectedOp:$y $x, $w, $b, $act, $format, $keeps, $asymmetric)"
    found = audited(
        f"(TFL_AddOp {layer}, (Arith_ConstantOp $c), TFL_AF_None)",
        f"(TFL_AddOp $y, {ONE}, TFL_AF_None)",
    )
    assert found.reproducer.hindrances == (0, 0)


@pytest.mark.parametrize(("shape", "restores"), [("2x3x5", True), ("3x2x5", False)])
def test_a_reshape_that_restores_a_layers_batch(shape, restores):
    text = f"""func.func @main(%x: tensor<2x3x4xf32>, %w: tensor<5x4xf32>, %s: tensor<3xi32>) {{
      %0 = "tfl.fully_connected"(%x, %w) : (tensor<2x3x4xf32>, tensor<5x4xf32>) -> tensor<6x5xf32>
      %1 = "tfl.reshape"(%0, %s) : (tensor<6x5xf32>, tensor<3xi32>) -> tensor<{shape}xf32>
      return
    }}"""
    _, reshape, _ = parse(text).function("main").body
    assert restores_a_batch(reshape) == restores


@pytest.mark.parametrize(("op", "more"), [("Conv2D", ""), ("DepthwiseConv2D", ", $multiplier")])
def test_a_convolution_is_drawn_with_the_bias_that_its_kernel_needs(loaded, op, more):
    source = f"(TFL_{op}Op $x, $w, $b, $dh, $dw, $act, $padding, $sh, $sw{more})"
    subject = loaded(source, "(TFL_NegOp $x)")
    texts = [each.text for each in firings(subject, 30)]
    assert texts and not any("none" in text for text in texts)


@pytest.mark.oracle
def test_the_table_of_kernels_is_tensorflows():
    assert rows("kernels.txt") == lacking_rows()


@pytest.mark.oracle
def test_the_tables_of_elements_are_those_of_the_op_definitions():
    listed = {name: row for name, row in rows().items() if name.startswith(("tf.", "tfl."))}
    assert listed == tensorflow_rows() and rows("litert.txt") == litert_rows()


@pytest.mark.oracle
@pytest.mark.parametrize("file", [GUARDED, LITERT])
@pytest.mark.parametrize("name", ["MaxPool2D", "NCHWMaxPool2D", "ResizeBilinear", "Softsign"])
def test_the_real_pass_takes_back_the_steps_that_the_audit_sets_aside(name, file):
    path = (litert_tree() if file == LITERT else source_tree()) / file
    subjects = load_subjects(str(path), RuleOptions((str(source_tree().parents[2]),)))
    (subject,) = (each for each in subjects if each.name == f"Legalize{name}")
    fired = [each for each in firings(subject) if not each.obstacles(subject)]
    asked = [(each.text, LEGALIZE) for each in fired if each.is_taken_back]
    answers = run_batch(oracle_python("IRSTEP_LITERT_PYTHON"), "optimize_litert", asked)
    assert asked and all(f'"{subject.pattern.names[0]}"' in answer[0] for answer in answers)
