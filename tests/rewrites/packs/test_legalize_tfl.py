"""The pack `legalize-tfl`."""

import pytest

from tests.rewrites.packs.examples.legalize_tfl import BY_RULE, VARIANTS, call, pool
from tests.rewrites.packs.shorthand import (
    assert_fires_soundly,
    assert_refused,
    checked_run,
    finished,
    op_counts,
    rule_names,
)

PACK = "legalize-tfl"
CASES = [*BY_RULE.items(), *VARIANTS]
_CONV = BY_RULE["tfl_conv_2d"]


def test_every_rule_has_an_example():
    assert BY_RULE.keys() == rule_names(PACK)


@pytest.mark.parametrize(("rule", "text"), CASES, ids=[rule for rule, _ in CASES])
def test_rule_fires(rule, text):
    assert_fires_soundly(PACK, rule, text)


@pytest.mark.parametrize(
    ("rule", "text", "reason"),
    [
        ("tfl_conv_2d", _CONV.replace("padding", 'data_format = "NCHW", padding'), "is NCHW"),
        ("tfl_conv_2d", _CONV.replace("[1, 2, 1, 1]", "[2, 1, 1, 1]"), "strides is [2, 1, 1, 1]"),
        ("tfl_conv_2d", _CONV.replace("2x3x2x2", "?x3x2x2"), "needs a static shape"),
        ("tfl_conv_2d", _CONV.replace("1x5x6x2", "1x5x6x3"), "the filter takes 2 channels"),
        ("tfl_tanh", call("Tanh", "x: 3xf64"), "it works on f64, needs f32"),
        ("tfl_concat_v2", call("ConcatV2", "x: 3, y: 3, axis: i32", rest=":: 6"), "not one const"),
        (
            "tfl_max_pool_2d",
            pool("MaxPool", "ksize = [1, 1, 1, 2], strides = [1, 1, 1, 2]", "1x5x6x1"),
            "ksize is [1, 1, 1, 2]",
        ),
    ],
)
def test_refusals(rule, text, reason):
    assert_refused(PACK, rule, text, reason)


def test_float_floor_div_differs_as_tflite_refuses_a_zero_divisor():
    _, steps = checked_run(call("FloorDiv", "x: 3, y: 3"), PACK)
    assert steps == [("tfl_floor_div", "differs")]


def test_a_result_type_that_was_wrong_before_is_not_the_fault_of_the_rule():
    text = call("Pad", "x: 2x3, amounts: 2x2xi32", rest=":: ?")
    assert op_counts(finished(text, PACK)) == {"tfl.pad": 1}
