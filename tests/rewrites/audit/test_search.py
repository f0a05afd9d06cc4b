"""What the audit varies, and how small its findings are."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from irstep.ir import parse
from irstep.ir.verifier import verify
from irstep.rewrites.audit.budget import Budget
from irstep.rewrites.audit.search import audit
from irstep.rewrites.audit.subjects import load_subjects
from irstep.rewrites.rules.options import RuleOptions
from tests.rewrites.audit.breaks import BREAKS, FUSION, broken_file
from tests.rewrites.tablegen.real import source_tree


def subject(path, name, *include_dirs):
    """Alone, so that no other rule takes its matches."""
    subjects = load_subjects(str(Path(__file__).parent / path), RuleOptions(include_dirs))
    (found,) = (each for each in subjects if each.name == name)
    return replace(found, siblings=[found.rule])


@pytest.mark.parametrize(
    ("freedom", "shown"),
    [
        ("higher_ranks", "tensor<1x1x2xf32>"),
        ("ones", "%x: tensor<1xf32>"),
        ("dynamic_sizes", "?"),
        ("broadcasts", "tf.Minimum"),
        ("integers", "i32>) ->"),
        ("negative_constants", "dense<-"),
        ("an_attribute", "transpose_b = true"),
        ("a_second_user", "return %1, %0"),
    ],
)
def test_a_fault_that_needs_one_freedom_is_found_and_shrunk(freedom, shown):
    found = audit(subject("slips.py", f"wrong_for_{freedom}"), budget=Budget(checks=1))
    assert found.verdict.is_finding() and shown in found.reproducer.text
    module = parse(found.reproducer.text)
    assert not verify(module)
    assert all((value.type.size or 1) <= 4 for value in module.function().body.arguments)


@pytest.mark.parametrize(
    "name", ["Right", "BiasNotScaled", "StridesSwapped", "ActivationDropped", "GuardRemoved"]
)
def test_four_breaks_of_a_depthwise_fusion(name):
    found = audit(subject("depthwise.td", name), budget=Budget(programs=10, checks=1, shrinks=0))
    assert found.verdict.is_finding() == (name != "Right")
    assert found.judged


@pytest.mark.oracle
@pytest.mark.parametrize("name", BREAKS)
def test_four_breaks_of_tensorflows_own_fusion(name, tmp_path):
    root = source_tree()
    broken = subject(broken_file(root, name, tmp_path), FUSION, str(root.parents[2]))
    assert all(audit(broken, seed).verdict.is_finding() for seed in range(3))


@pytest.mark.oracle
def test_tensorflows_own_fusion_passes():
    found = audit(subject(source_tree() / "lite/transforms/optimize_patterns.td", FUSION))
    assert found.word in ("same", "edge") and found.judged > 60


def test_a_value_that_is_no_integer_is_not_taken_for_an_axis(tmp_path):
    (path := tmp_path / "rule.td").write_text(
        "def Odd : Pat<(TF_AddV2Op $x, (TF_SplitOp $x, $y)), (replaceWithValue $y)>;"
    )
    assert audit(subject(path, "Odd"), budget=Budget(300, 1, 1, 0)).word in ("untested", "differs")


@pytest.mark.parametrize(
    ("pack", "name"),
    [("legalize-hlo", "legalize_log_softmax"), ("fuse-tfl", "fold_div_into_conv_2d")],
)
def test_a_widened_sum_and_a_limit_on_sizes_lead_to_no_finding(pack, name):
    (rule,) = (each for each in load_subjects(pack, RuleOptions()) if each.name == name)
    assert audit(rule, budget=Budget(checks=1)).word == "edge"


def test_a_finding_on_integers_does_not_speak_of_nan():
    (rule,) = (s for s in load_subjects("legalize-hlo", RuleOptions()) if s.name == "legalize_mean")
    assert re.search(r"differ on .*integers$", audit(rule).reason)


def test_long_literals_that_start_alike_are_told_apart(tmp_path):
    (path := tmp_path / "rules.py").write_text(
        """
import numpy as np
from irstep.ir.build import dense
from irstep.rewrites import rule, tf, variables

(x,) = variables("x")
inner, outer = (dense(np.array([*range(200), last])) for last in (0, 1))

@rule(tf.Neg(tf.Neg(x, mark=inner), mark=outer))
def marked(m):
    return m[x]
"""
    )
    assert audit(subject(path, "marked"), budget=Budget(20, 1, 1, 0)).fired
