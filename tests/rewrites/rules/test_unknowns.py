"""Rules say what they could not read or convert, and a misspelt op does not pass for a miss."""

import pytest

from irstep.ir import parse
from irstep.ir.errors import IrstepError
from irstep.rewrites import Dialect, any_op, condition, const, rule, tf, variables
from irstep.rewrites.debug.why import attempt
from irstep.rewrites.planning.plan import Plan
from tests.rewrites.packs.shorthand import finished, function, op_counts
from tests.tui.cli.running import cli

x, c, bound = variables("x c bound")
my = Dialect("my")
OPAQUE = """func.func @f(%x: f32) -> f32 {
  %k = "my.literal"() {values = 1.0} : () -> f32
  %y = my.clamp %x, %k {top = 6.0} : (f32, f32) -> f32
  return %y : f32
}"""


def declare(pattern, *conditions, **options):
    return rule(pattern, conditions, **options)(lambda m: m[x])


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        (my.clamp(x, c, top=6.0), "top is unknown: my.clamp is opaque"),
        (my.clamp(x, c, top=bound), "top is unknown: my.clamp is opaque"),
        (my.clamp(x, const(c)), "cannot read my.literal as one"),
    ],
)
def test_what_is_not_read_blocks_a_match(pattern, reason):
    found = attempt(declare(pattern), parse(OPAQUE).function().body.last.previous)
    assert found.blocked and reason in found.reason


def test_a_condition_that_fails_on_an_opaque_op_says_so():
    op = parse(OPAQUE).function().body.last.previous
    assert attempt(declare(my.clamp(x, c)), op).matched
    has_top = condition("it has a top")(lambda m: m.root.attr("top") is not None)
    assert "my.clamp is opaque" in attempt(declare(my.clamp(x, c), has_top), op).reason


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("tf.Mull", "tf.Mul"),
        ("tf.Matmul", "tf.MatMul"),
        ("tf.Nge", "tf.Neg"),
        ("tf.Multiply", "tf.Mul"),
        ("tfl.Add", "tfl.add"),
        ("stablehlo.mul", "stablehlo.multiply"),
        ("arith.adf", "arith.addf"),
    ],
)
def test_a_misspelt_op(written, meant):
    with pytest.raises(IrstepError, match=rf"no op {written} \(did you mean {meant}\?\)"):
        declare(tf.Neg(any_op(written)))
    assert declare(any_op(written), new_ops=[written]).pattern.names == (written,)


@pytest.mark.parametrize(
    "name", ["tf.Erfinv", "tf.Conv", "stablehlo.all_reduce", "tf.MyFusedLayer", "tosa.mull"]
)
def test_real_and_custom_ops_can_be_named(name):
    assert declare(any_op(name)).pattern.names == (name,)


@pytest.mark.parametrize(
    ("pipeline", "left"),
    [
        ("to-tflite", "tf.Mystery (2)"),
        ("to-hlo", "tf.Mystery (2)"),
        ("to-hlo,batch-norm", "tf.Mystery (2)"),
        ("to-int8", "tf.MatMul"),
    ],
)
def test_a_pipeline_names_what_it_leaves(pipeline, left, tmp_path):
    path = tmp_path / "in.mlir"
    lines = "a = tf.Mystery(x)", "b = tf.Mystery(a)", "y = tf.MatMul(x, b)"
    path.write_text(function("x: 2x2", *lines))
    detail = f"{pipeline.partition(',')[0]} could not convert: {left}"
    assert cli("run", path, "--rules", pipeline, "--json").json["details"] == [detail]
    assert detail in cli("run", path, "--rules", pipeline).out
    whole = parse(function("x: 2x2", "y = tf.Neg(x)"))
    assert Plan(rules=(pipeline,)).timeline(whole).run().details == ()


def test_ops_that_declare_no_effects_are_neither_merged_nor_erased():
    text = function(
        "s: 1xi32",
        'h = tfl.var_handle {container = "", shared_name = "v"} :: !tf_type.resource',
        "unused = tfl.read_variable(h) :: 2",
        "a = tf.Empty(s) {init = true} :: 4",
        "b = tf.Empty(s) {init = true} :: 4",
        returns="a, b",
    )
    assert op_counts(finished(text, "canonicalize")) == op_counts(parse(text))
