"""The pack `l2-normalize`, and the two ways in which it is as wrong as the real pass."""

import pytest

from tests.rewrites.packs.examples.l2_normalize import BY_RULE, l2_norm
from tests.rewrites.packs.shorthand import (
    assert_fires_soundly,
    assert_refused,
    checked_run,
    rule_names,
)
from tests.support import ROOT


def test_every_rule_has_an_example():
    assert BY_RULE.keys() == rule_names("l2-normalize")


@pytest.mark.parametrize("rule", BY_RULE)
def test_rule_fires(rule):
    assert_fires_soundly("l2-normalize", rule, BY_RULE[rule])


@pytest.mark.parametrize(
    ("rule", "text", "reason"),
    [
        ("fuse_l2_rsqrt", l2_norm(axes="[0]", summed="1x3"), "axes are [0]"),
        ("fuse_l2_rsqrt_add", l2_norm(floor="_add", epsilon="0.5"), "epsilon is 0.5"),
        ("fuse_l2_rsqrt_max", l2_norm(floor="_max", epsilon="elided"), "are not known"),
    ],
)
def test_refusals(rule, text, reason):
    assert_refused("l2-normalize", rule, text, reason)


def test_a_dropped_epsilon_is_caught():
    _, steps = checked_run(l2_norm(floor="_add", epsilon="1.0e-4"), "l2-normalize")
    assert steps == [("fuse_l2_rsqrt_add", "differs")]


def test_the_demo_of_the_whole_tensor_norm_is_caught():
    _, steps = checked_run((ROOT / "examples/l2-bug.mlir").read_text(), "l2-normalize")
    assert steps == [("fuse_l2_rsqrt", "differs")]
