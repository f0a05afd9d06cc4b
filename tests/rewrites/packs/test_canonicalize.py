"""The pack `canonicalize`."""

import pytest

from irstep.ir.dialects.access import constant_of
from tests.rewrites.packs.examples.canonicalize import BY_RULE, with_constant
from tests.rewrites.packs.shorthand import (
    assert_fires_soundly,
    assert_refused,
    checked_run,
    finished,
    op_counts,
    rule_names,
)
from tests.rewrites.packs.shorthand import function as f

PACK = "canonicalize"
_READ = "tf.ReadVariableOp(v) :: 3"
_VARIABLE = "v: !tf_type.resource<tensor<3xf32>>"


def test_every_rule_has_an_example():
    assert BY_RULE.keys() == rule_names(PACK)


@pytest.mark.parametrize("rule", BY_RULE)
def test_rule_fires(rule):
    assert_fires_soundly(PACK, rule, BY_RULE[rule])


def tiled(value):
    lines = f"a = tf.Const {value} :: 4", "n = tf.Const [100000000] :: 1xi32"
    return f("", *lines, "y = tf.Tile(a, n) :: 400000000")


def on_constants(a, b, call, type_="3"):
    return f("", f"a = tf.Const {a} :: {type_}", f"b = tf.Const {b} :: {type_}", f"y = {call}")


@pytest.mark.parametrize(
    ("rule", "text", "reason"),
    [
        ("fold_constants", tiled("ramp"), "memory budget"),
        ("fold_constants", on_constants("elided", "1.0", "tf.Sub(a, b)"), "%a are not known"),
        ("fold_constants", on_constants("1", "0", "tf.FloorDiv(a, b)", "3xi32"), "zero"),
        ("fold_constants", on_constants("1.0", "1.0", "tf.Identity(a)"), "never folded"),
        ("fold_constants", on_constants("1.0", "1.0", "tf.Novel(a)"), "no kernel for tf.Novel"),
        ("fold_constants", on_constants("1.0", "2.0", "tf.MatMul(a, b)", "999x999"), "FLOPs"),
        ("merge_equal_ops", on_constants("elided", "elided", "tf.Sub(a, b)"), "elided"),
        ("merge_equal_ops", on_constants("0.0", "-0.0", "tf.Sub(a, b)"), "no earlier tf.Const"),
        ("merge_equal_ops", f(_VARIABLE, f"a = {_READ}", f"b = {_READ}"), "has effects"),
        ("drop_add_zero", with_constant("[0.0, 0.0, 1.0]", "tf.AddV2(x, c)"), "not one number"),
        (
            "drop_add_zero",
            f("x: 3", "c = tf.Const 0.0 :: 2x3", "y = tf.AddV2(x, c) :: 2x3"),
            "but the result is tensor<2x3xf32>",
        ),
        ("no_nan_of_nonzero", with_constant("[1.0, 0.0, 2.0]", "tf.DivNoNan(x, c)"), "a zero"),
        (
            "cancel_transposes",
            BY_RULE["cancel_transposes"].replace("[2, 0, 1]", "[1, 2, 0]"),
            "the order is [2, 0, 1]",
        ),
        (
            "fold_slice_of_shape",
            BY_RULE["fold_slice_of_shape"].replace("?x2x3", "2x?x3"),
            "it picks a dynamic size",
        ),
        ("fold_shape", f("x: ?x3", "s = tf.Shape(x) :: 2xi32"), "needs a static shape"),
        ("hlo_drop_transpose", BY_RULE["hlo_drop_transpose"].replace("0, 1", "1, 0"), "[1, 0]"),
    ],
)
def test_refusals(rule, text, reason):
    assert_refused(PACK, rule, text, reason)


@pytest.mark.parametrize(
    ("text", "value"),
    [(tiled("2.0"), 2), (on_constants("2.0", "3.0", "tf.Mul(a, b)", "100000x100000"), 6)],
)
def test_a_folded_splat_takes_no_memory(text, value):
    values = constant_of(finished(text, PACK).function().body.last.operands[0])
    assert not any(values.strides)
    assert values.flat[0] == value


def test_a_fold_keeps_the_type_that_the_function_returns():
    module, steps = checked_run(on_constants("ramp", "1.0", "tf.Sub(a, b) :: *"), PACK)
    assert steps == [("fold_constants", "same")]
    assert str(module.function().body.last.operands[0].type) == "tensor<*xf32>"


def test_dead_code_goes_and_effects_stay():
    lines = "a = tf.Neg(x)", 'b = tf.CheckNumerics(x) {message = ""}', "c = tf.Novel(x)"
    module = finished(f("x: 3", *lines, returns="x"), PACK)
    assert list(op_counts(module)) == ["tf.CheckNumerics", "tf.Novel"]


def test_placement_is_kept():
    text = f("x: 3", 'y = tf.Add(x, x) {device = "/GPU:0", _mark = 1, T = f32}')
    assert finished(text, PACK).function().body.first.attributes.keys() == {"device", "_mark"}


def test_absent_operands_merge_by_construction():
    absent = "tfl.no_value() {value} :: none"
    layer = "{} = tfl.fully_connected({}, w, {})"
    lines = f"a = {absent}", f"b = {absent}", layer.format(*"yxa"), layer.format(*"zyb")
    assert checked_run(f("x: 3x3, w: 3x3", *lines), PACK)[1] == [("merge_equal_ops", "same")]
