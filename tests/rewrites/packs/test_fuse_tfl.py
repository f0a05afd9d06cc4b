"""The pack `fuse-tfl`."""

import pytest

from tests.rewrites.packs.examples.fuse_tfl import BY_RULE, VARIANTS, first, layer, swish, then
from tests.rewrites.packs.shorthand import assert_fires_soundly, assert_refused, rule_names

PACK = "fuse-tfl"
CASES = [*BY_RULE.items(), *VARIANTS]
_MUL = "fold_mul_into_conv_2d"


def test_every_rule_has_an_example():
    assert BY_RULE.keys() == rule_names(PACK)


@pytest.mark.parametrize(("rule", "text"), CASES, ids=[rule for rule, _ in CASES])
def test_rule_fires(rule, text):
    assert_fires_soundly(PACK, rule, text)


@pytest.mark.parametrize(
    ("rule", "text", "reason"),
    [
        (_MUL, layer("conv_2d", *then("mul"), weights="elided"), "w (%w) are not known"),
        (_MUL, layer("conv_2d", *then("mul"), returns="y, z"), "has 2 uses"),
        (_MUL, layer("conv_2d", *then("mul", "ramp :: 2x1")), "c is tensor<2x1xf32>"),
        (_MUL, BY_RULE[_MUL].replace('"NONE"', '"RELU6"'), "is RELU6, needs NONE"),
        (
            "fold_input_add_into_conv_2d",
            layer("conv_2d", before=first("add")).replace("VALID", "SAME"),
            "padding is SAME",
        ),
        (
            "fuse_activation_into_conv_2d",
            layer("conv_2d", "z = tfl.relu(y)", returns="y, z"),
            "has 2 uses",
        ),
        (
            "match_hard_swish_scaled_last",
            swish("y = tfl.mul(x, g)", "z = tfl.mul(y, d)", scale="0.1667"),
            "d is 0.1667",
        ),
        ("match_leaky_relu", BY_RULE["match_leaky_relu"].replace("0.25", "1.5"), "c is 1.5"),
    ],
)
def test_refusals(rule, text, reason):
    assert_refused(PACK, rule, text, reason)
