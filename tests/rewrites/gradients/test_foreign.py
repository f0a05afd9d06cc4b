"""`irstep check --gradient`, and programs as JAX and TensorFlow leave them."""

import numpy as np
import pytest

from irstep.ir import parse, to_text
from irstep.ir.cost.ledger import Ledger
from irstep.ir.eval.interpreter import Interpreter
from irstep.rewrites import Timeline, const, gradient, gradient_stage, rule, rule_stage, variables
from irstep.rewrites.rules.ops import stablehlo, tf
from tests.rewrites.gradients.harness import checked
from tests.rewrites.gradients.programs import X, expand
from tests.tui.cli.running import cli

FORWARD = """ func @main(%x: $S, %w: $S) -> $S {
  %y = stablehlo.multiply %x, %w : $S
  return %y : $S }"""
BACKWARD = """ func @main(%x: $S, %w: $S, %dy: $S) -> ($S, $S) {
  %dx = stablehlo.multiply %dy, %w : $S
  %dw = stablehlo.multiply %dy, %x : $S
  return %dx, %dw : $S, $S }"""


@pytest.fixture
def check(tmp_path):
    def run(backward, *flags):
        paths = tmp_path / "f.mlir", tmp_path / "g.mlir"
        for path, text in zip(paths, (FORWARD, backward), strict=True):
            path.write_text(expand(text))
        return cli("check", *paths, "--gradient", *flags)

    return run


def test_a_right_gradient_is_same(check):
    assert check(BACKWARD, "--json").json["verdict"] == "same"


def test_the_wrong_argument_is_named(check):
    found = check(BACKWARD.replace("%dy, %x", "%dy, %dy"), "--json")
    assert (found.status, found.json["verdict"]) == (1, "differs")
    assert "by %w " in found.json["reason"]
    assert found.json["witness"]


def test_a_scalars_gradient_needs_no_dy_and_wrt_chooses(check):
    plain = " func @main(%x: $S, %w: $S) -> $S { return %x : $S }"
    assert [check(plain, "--wrt", wrt).status for wrt in ("%w", "0")] == [0, 1]


def test_a_signature_that_does_not_fit_is_an_error(check):
    found = check(BACKWARD, "--wrt", "0")
    assert found.status == 2
    assert "a dx for each of --wrt" in found.err


def test_a_convention_at_zero_is_found_where_there_is_a_derivative():
    @gradient("tf.Xlogy")
    def zero_at_zero(op, dy):
        a, b = op.operands
        return [dy * tf.Log(tf.SelectV2(tf.NotEqual(a, 0), b, 1)), dy * tf.Xdivy(a, b)]

    text = expand(""" func @main(%a: $T, %b: $T) -> $T {
      %y = tf.Xlogy(%a, %b) : ($T, $T) -> $T
      return %y : $T }""")
    assert checked(parse(text)) == []
    (fault,) = checked(parse(text), rules={"tf.Xlogy": zero_at_zero})
    assert "differs: the gradient by %a" in fault


UNRANKED = expand(""" func @main(%x: tensor<2x3x4x5x2xf32>, %w: tensor<2x7xf32>) -> $U {
  %axes = tf.Const() {value = dense<[1, 2, 3]> : $N} : () -> $N
  %a = tf.Neg(%x) : (tensor<2x3x4x5x2xf32>) -> $U
  %b = tf.Mean(%a, %axes) {keep_dims = false} : ($U, $N) -> $U
  %y = tf.MatMul(%b, %w) : ($U, tensor<2x7xf32>) -> $U
  return %y : $U }""")


def test_shapes_are_inferred_for_checks_and_costs():
    assert checked(parse(UNRANKED)) == []
    module = parse(UNRANKED)
    cost = Ledger(module).costs[module.function().body.last.previous]
    assert (cost.flops, cost.assumed_flops) == (2 * 2 * 2 * 7, 0)
    timeline = Timeline(module, [gradient_stage()])
    timeline.total(0)
    for move in (timeline.forward, timeline.back):
        while move():
            assert timeline.op_costs() == Ledger(module).costs


SHARDED = expand("""sdy.mesh @mesh = <["d"=3]>
 func @main(%x: $T) -> $T {
  %0 = sdy.sharding_constraint %x <@mesh, [{"d"}]> : $T
  %1 = sdy.propagation_barrier %0 allowed_direction=BACKWARD : $T
  sdy.sharding_group %1 group_id=0 : $T
  %two = stablehlo.constant dense<2.0> : $S
  %2 = stablehlo.broadcast_in_dim %two, dims = [] : ($S) -> $T
  %3 = stablehlo.multiply %1, %2 : $T
  return %3 : $T
}""")


def test_shardings_run_and_differentiate_as_the_identity():
    module = parse(SHARDED)
    assert np.array_equal(Interpreter().run(module.function(), [X])[0], 2 * X)
    assert str(module.function().body.first.attr("sharding")) == '#sdy.sharding<@mesh, [{"d"}]>'
    assert checked(module) == []
    assert 'sdy.sharding_constraint %x <@mesh, [{"d"}]>' in to_text(module)


def test_const_sees_through_a_broadcast():
    x, c = variables("x c")

    @rule(stablehlo.multiply(x, const(c)))
    def double(m):
        assert m.array(c).tolist() == [2, 2, 2]
        return m[x] + m[x]

    module = parse(SHARDED)
    Timeline(module, [rule_stage("mine", [double])]).run()
    assert module.function().body.last.previous.name == "stablehlo.add"
