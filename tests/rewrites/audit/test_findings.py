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
    PASSES,
    TO_HLO,
    Case,
    Fate,
    rule_file,
    trials,
    unconfirmed,
)

PAGE = Path(__file__).parents[3] / "docs/findings.md"
LISTED = sorted(PAGE.with_suffix("").glob("*.mlir"))
_UNSUPPORTED = "the converter drops the invalid op, and reports the tf op as unsupported"
_MENDED = "the pattern fires, and then FuseFullyConnectedAndAdd, in C++, mends the type"
_MIXED = "no published package takes a program of both tf and quantized tfl ops"
OUT_OF_REACH = {
    "RemoveRedundantShapeOp": "a C++ folder removes the match first",
    "UndoBroadcastFullyConnectedBiasAdd": _MENDED,
    **{f"MoveBinaryOpFlattenConstBeforeReshapeTFL_{op}Op": _MENDED for op in ("Add", "Sub")},
    **{f"ReorderTransposeDequantQuantUsedBy{op}Conv": _MIXED for op in ("", "Depthwise")},
    "LowerTensorScatterAdd": "the converter's next lowering has a fault that cancels this one",
    **{f"Legalize{op}": _UNSUPPORTED for op in ("MaxPool2D", "ResizeBilinear")},
    **{f"Legalize{op}": _UNSUPPORTED for op in ("Softsign", "SigmoidGrad")},
    "LegalizeNCHWMaxPool2D": "TensorFlow has no CPU kernel for the input",
    "DynamicBroadcastInDimOp_RemoveNoop": "StableHLO's interpreter cannot run the shape dialect",
}
"""The findings that the published packages do not show, and why."""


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
        cases[path.name] = Case.of(with_own_witness(subject, shown, 0))
    assert unconfirmed(cases, PASSES[file]) == {}


@pytest.mark.oracle
@pytest.mark.parametrize("file", PASSES)
def test_the_real_compiler_confirms_each_finding_of_a_whole_audit(file):
    found = audit_all(str(rule_file(file)), RuleOptions(), dict(enumerate(subjects_of(file))))
    cases = {each.name: Case.of(each.reproducer) for each in found if each.reproducer}
    left = unconfirmed(cases, PASSES[file])
    known = {*OUT_OF_REACH, *(stated(path, "RULE") for path in LISTED)}
    assert {name: fate for name, fate in left.items() if name not in known} == {}


@pytest.mark.oracle
@pytest.mark.parametrize(
    ("pipeline", "op"),
    [
        ("tfl-optimize", "tfl.pow"),
        *((each, "tf.Add") for each in ("canonicalize", TO_HLO, CONVERTER)),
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
