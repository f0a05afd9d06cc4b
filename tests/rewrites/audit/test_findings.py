"""What the audit finds in TensorFlow's and StableHLO's rules, put to the real compilers."""

import re
from functools import cache
from pathlib import Path

import pytest

from irstep.ir import parse
from irstep.ir.verifier import verify
from irstep.rewrites.audit.reproducer import reproduced, with_own_witness
from irstep.rewrites.audit.subjects import load_subjects
from irstep.rewrites.audit.workers import audit_all
from irstep.rewrites.rules.options import RuleOptions
from tests.rewrites.audit.confirming import (
    CONVERTER,
    DEPRECATED,
    PASSES,
    PREPARE,
    TO_HLO,
    Case,
    Fate,
    rule_file,
    trials,
    unconfirmed,
)

PAGE = Path(__file__).parents[3] / "docs/findings.md"
LISTED = sorted(PAGE.with_suffix("").glob("*.mlir"))


def stated(path, word):
    return re.search(rf"^// {word}: (.*)", path.read_text(), re.MULTILINE)[1]


@cache
def subjects_of(file):
    return load_subjects(str(rule_file(file)), RuleOptions())


def test_the_page_links_each_reproducer_and_each_is_valid():
    linked = re.findall(r"\(findings/(.*?)\)", PAGE.read_text(encoding="utf-8"))
    assert sorted(linked) == sorted(path.name for path in LISTED)
    for path in LISTED:
        assert stated(path, "FILE") in PASSES and not verify(parse(path.read_text())), path.name


@pytest.mark.oracle
@pytest.mark.parametrize("file", sorted({stated(path, "FILE") for path in LISTED}))
def test_listed_findings_show_in_irstep_and_in_the_real_compiler(file):
    subjects, cases = {each.name: each for each in subjects_of(file)}, {}
    for path in (path for path in LISTED if stated(path, "FILE") == file):
        subject = subjects[stated(path, "RULE")]
        shown = reproduced(subject, path.read_text(), 0)
        assert shown and not shown.plan.disabled, path.name
        cases[path.name] = Case.of(with_own_witness(subject, shown, 0), subject.name)
    assert unconfirmed(cases, PASSES[file]) == {}


@pytest.mark.oracle
@pytest.mark.parametrize("file", PASSES)
def test_the_real_compiler_confirms_each_finding_of_a_whole_audit(file):
    found = audit_all(str(rule_file(file)), RuleOptions(), dict(enumerate(subjects_of(file))))
    cases = {each.name: Case.of(each.reproducer, each.name) for each in found if each.reproducer}
    assert unconfirmed(cases, PASSES[file]) == {}


@pytest.mark.oracle
@pytest.mark.parametrize(
    ("pipeline", "op"),
    [
        ("tfl-optimize", "tfl.pow"),
        *((each, "tf.Add") for each in ("canonicalize", TO_HLO, CONVERTER, PREPARE)),
    ],
)
def test_a_right_rewrite_is_not_confirmed(pipeline, op):
    text = f"""func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {{
      %c = arith.constant dense<2.0> : tensor<2xf32>
      %y = "{op}"(%x, %c) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }}"""
    (trial,) = trials([Case(text)], pipeline)
    assert trial.fate is Fate.SAME


@pytest.mark.oracle
@pytest.mark.parametrize(
    ("name", "wrong", "right", "pipeline"),
    [
        ("quantized-axis", "[0, 3, 1, 2]", "[3, 0, 1, 2]", PREPARE),
        ("broadcast", "?", "3", DEPRECATED),
    ],
)
def test_a_reproducer_that_is_as_its_pattern_assumes_is_not_confirmed(name, wrong, right, pipeline):
    text = (PAGE.with_suffix("") / f"{name}.mlir").read_text()
    (trial,) = trials([Case(text.replace(wrong, right))], pipeline)
    assert trial.fate is Fate.SAME


@pytest.mark.oracle
def test_a_right_rewrite_with_a_shape_op_is_not_confirmed():
    text = """func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
      %s = "shape.shape_of"(%x) : (tensor<?xf32>) -> tensor<1xindex>
      %y = stablehlo.dynamic_broadcast_in_dim %x, %s, dims = [0]
        : (tensor<?xf32>, tensor<1xindex>) -> tensor<?xf32>
      return %y : tensor<?xf32>
    }"""
    (trial,) = trials([Case(text)], "stablehlo-aggressive-simplification")
    assert trial.fate is Fate.SAME


@pytest.mark.oracle
def test_a_crash_confirms_only_the_pattern_that_was_running():
    text = (PAGE.with_suffix("") / "sigmoid-grad.mlir").read_text()
    cases = [Case(text, rule=rule) for rule in ("LegalizeSigmoidGrad", "LegalizeSigmoid")]
    cases.append(Case(text.replace("f16", "f32"), rule="LegalizeSigmoidGrad"))
    fates = [trial.fate for trial in trials(cases, CONVERTER)]
    assert fates == [Fate.CRASHES, Fate.NOT_TAKEN, Fate.SAME]
