"""Gradients of while loops, their trip counts, and what they cost."""

import numpy as np
import pytest

from irstep.ir import parse, to_text
from irstep.ir.analysis.loops import trip_count
from irstep.ir.cost.ledger import Ledger
from irstep.ir.eval.inputs import evaluate as run_function
from irstep.ir.eval.interpreter import Interpreter
from irstep.rewrites import Timeline, gradient_stage
from irstep.rewrites.gradients import loops
from irstep.rewrites.gradients.provenance import kept_bytes, passes_of
from irstep.rewrites.planning.plan import Plan
from tests.oracles.batch import run_batch
from tests.rewrites.gradients.harness import (
    attempt,
    check_module,
    check_second,
    checked,
    differentiate,
    evaluate,
)
from tests.rewrites.gradients.programs import X, Y, expand, missing
from tests.support import oracle_python


def hlo_loop(
    start=0, step=1, test="LT", limit=3, inner="%next = stablehlo.multiply %h, %w : $T", n=""
):
    """`%r#1` is `%x`, put through `inner` in each turn."""
    return f"""
      %start{n} = stablehlo.constant dense<{start}> : $I
      %r{n}:2 = stablehlo.while(%i{n} = %start{n}, %h{n} = {"%h" if n else "%x"}) : $I, $T
      cond {{
        %limit{n} = stablehlo.constant dense<{limit}> : $I
        %go{n} = stablehlo.compare {test}, %i{n}, %limit{n} : ($I, $I) -> $B
        stablehlo.return %go{n} : $B
      }} do {{
        {inner}
        %step{n} = stablehlo.constant dense<{step}> : $I
        %j{n} = stablehlo.add %i{n}, %step{n} : $I
        stablehlo.return %j{n}, %next{n} : $I, $T
      }}"""


def main_of(loop):
    return expand(f" func @main(%x: $T, %w: $T) -> $T {{ {loop}\n return %r#1 : $T }}")


NESTED = hlo_loop(
    inner=hlo_loop(limit=2, inner="%next_in = stablehlo.multiply %h_in, %w : $T", n="_in")
    + "\n%next = stablehlo.sine %r_in#1 : $T"
)
CONVERGING = expand("""
 func @main(%x: $T, %w: $T) -> $T {
  %all = tf.Const() {value = dense<0> : $I} : () -> $I
  %small = tf.Const() {value = dense<1.0e-9> : $S} : () -> $S
  %half = tf.Const() {value = dense<0.5> : $S} : () -> $S
  %r:2 = tf.WhileRegion(%half, %w) ({
  ^bb0(%gap: $S, %h: $T):
    %go = tf.Greater(%gap, %small) : ($S, $S) -> $B
    tf.Yield(%go) : ($B) -> ()
  }, {
  ^bb0(%gap: $S, %h: $T):
    %t = tf.Tanh(%h) : ($T) -> $T
    %u = tf.Mul(%t, %half) : ($T, $S) -> $T
    %next = tf.AddV2(%u, %w) : ($T, $T) -> $T
    %d = tf.SquaredDifference(%next, %h) : ($T, $T) -> $T
    %sum = tf.Sum(%d, %all) : ($T, $I) -> $S
    %norm = tf.Sqrt(%sum) : ($S) -> $S
    tf.Yield(%norm, %next) : ($S, $T) -> ()
  }) {is_stateless = true} : ($S, $T) -> ($S, $T)
  return %r#1 : $T
}""")
GROWING = expand("""
 func @main(%x: $T, %w: $T) -> $U {
  %zero = tf.Const() {value = dense<0> : $I} : () -> $I
  %one = tf.Const() {value = dense<1> : $I} : () -> $I
  %two = tf.Const() {value = dense<2> : $I} : () -> $I
  %r:4 = tf.WhileRegion(%zero, %x, %x, %w) ({
  ^bb0(%i: $I, %all: tensor<?xf32>, %a: $T, %b: $T):
    %go = tf.LessEqual(%i, %two) : ($I, $I) -> $B
    tf.Yield(%go) : ($B) -> ()
  }, {
  ^bb0(%i: $I, %all: tensor<?xf32>, %a: $T, %b: $T):
    %j = tf.AddV2(%i, %one) : ($I, $I) -> $I
    %more = tf.ConcatV2(%all, %a, %zero) : (tensor<?xf32>, $T, $I) -> tensor<?xf32>
    %c = tf.Mul(%a, %x) : ($T, $T) -> $T
    tf.Yield(%j, %more, %b, %c) : ($I, tensor<?xf32>, $T, $T) -> ()
  }) {is_stateless = true, shape_invariant} : ($I, $T, $T, $T) -> ($I, $U, $T, $T)
  return %r#1 : $U
}""")
LISTS = expand("""
 func @main(%x: $M, %w: $T) -> $M {
  %zero = tf.Const() {value = dense<0> : $I} : () -> $I
  %any = tf.Const() {value = dense<-1> : $I} : () -> $I
  %rows = tf.TensorListFromTensor(%x, %any) : ($M, $I) -> $L
  %r:3 = tf.While(%zero, %rows, %w) {cond = @test, body = @turn, is_stateless = true}
    : ($I, $L, $T) -> ($I, $L, $T)
  %y = tf.TensorListStack(%r#1, %any) : ($L, $I) -> $M
  return %y : $M
}
 func private @test(%i: $I, %rows: $L, %h: $T) -> $B {
  %two = tf.Const() {value = dense<2> : $I} : () -> $I
  %go = tf.Less(%i, %two) : ($I, $I) -> $B
  return %go : $B
}
 func private @turn(%i: $I, %rows: $L, %h: $T) -> ($I, $L, $T) {
  %one = tf.Const() {value = dense<1> : $I} : () -> $I
  %any = tf.Const() {value = dense<-1> : $I} : () -> $I
  %row = tf.TensorListGetItem(%rows, %i, %any) : ($L, $I, $I) -> $T
  %next = tf.Mul(%row, %h) : ($T, $T) -> $T
  %new = tf.TensorListSetItem(%rows, %i, %next) : ($L, $I, $T) -> $L
  %j = tf.AddV2(%i, %one) : ($I, $I) -> $I
  return %j, %new, %next : $I, $L, $T
}""")


@pytest.mark.parametrize(
    ("text", "x"),
    [
        (main_of(hlo_loop()), X),
        (main_of(hlo_loop(limit=0)), X),
        (main_of(NESTED), X),
        (CONVERGING, X),
        (GROWING, X),
        (LISTS, np.stack([X, Y])),
    ],
    ids=[
        "hlo",
        "no turn",
        "nested",
        "converging",
        "growing and swapping",
        "a list that is read and written",
    ],
)
def test_a_loop_is_differentiated_and_each_step_is_judged(text, x):
    assert checked(parse(text)) == []
    check_module(text, [x, Y], [0, 1])


@pytest.mark.parametrize(
    "text", [main_of(hlo_loop()), main_of(NESTED), CONVERGING], ids=["hlo", "nested", "tf"]
)
def test_second_derivative(text):
    check_second(text, [X, Y], [0, 1])


def test_what_only_the_test_reads_gets_no_gradient():
    """The root's slope is infinite where the loop has converged exactly."""
    zeros = np.zeros(3, np.float32)
    _, dw = evaluate(differentiate(parse(CONVERGING)), [X, zeros, Y])
    assert dw == pytest.approx(1.5 * Y)


def test_the_steps_save_then_reverse_then_lower():
    timeline = attempt(parse(main_of(hlo_loop())))
    rules = [step.cause.rule for step in timeline.steps[1:]]
    assert rules == ["save_stablehlo.while", "grad_stablehlo.while", "grad_stablehlo.multiply"]
    kept = passes_of(timeline, timeline.module.function("main_grad")).kept
    assert max(kept_bytes(value) for value in kept) == (3 * 3 * 4, False)


def test_a_wrong_reversed_loop_is_found(monkeypatch):
    monkeypatch.setattr(loops, "_to_save", lambda loop: [])
    (fault,) = checked(parse(main_of(hlo_loop())))
    assert fault.startswith("grad_stablehlo.while: differs")


@pytest.mark.parametrize(
    ("counter", "turns"),
    [
        ((2, 3, "LT", 9), 3),
        ((0, 2, "LE", 4), 3),
        ((5, -2, "GT", 0), 3),
        ((0, 2, "NE", 6), 3),
        ((7, 1, "LT", 3), 0),
        ((0, 2, "NE", 5), None),
        ((0, -1, "LT", 3), None),
        ((0, 2, "LE", 2**31 - 1), None),
    ],
)
def test_trip_count(counter, turns):
    module = parse(main_of(hlo_loop(*counter)))
    assert trip_count(module.function().body.last.operands[0].op) == turns


@pytest.mark.parametrize(("limit", "turns"), [(6, 3), (7, None)])
def test_a_counter_of_four_bits_wraps_at_eight(limit, turns):
    module = parse(main_of(hlo_loop(0, 2, "LT", limit).replace("$I", "tensor<i4>")))
    assert trip_count(module.function().body.last.operands[0].op) == turns


def test_a_counter_of_another_type_than_its_start_gives_no_trip_count():
    loop = parse(main_of(hlo_loop())).function().body.last.operands[0].op
    loop.body.arguments[0].type = loop.results[1].type
    assert trip_count(loop) is None


def test_an_hlo_loop_without_a_trip_count_says_so():
    assert "no trip count" in missing(main_of(hlo_loop(0, 2, "NE", 5)))[1]


@pytest.mark.parametrize("name", ["save_stablehlo.while", "grad_stablehlo.while"])
def test_a_rule_for_loops_can_be_disabled(name):
    timeline = Plan(grad=True, disabled=(name,)).timeline(parse(main_of(hlo_loop())))
    (detail,) = timeline.run().details
    assert detail.endswith("its rule failed or is disabled")


def test_a_loop_that_draws_random_numbers_is_not_run_again():
    noise = """%noise = "my.random"() : () -> $T
      %next = stablehlo.multiply %h, %noise : $T"""
    assert "my.random again" in missing(main_of(hlo_loop(inner=noise)))[1]


def test_costs_count_every_turn_at_every_step():
    module = parse(main_of(NESTED))
    total = Ledger(module).total
    sine = Ledger(parse(main_of(hlo_loop(limit=1, inner="%next = stablehlo.sine %h : $T")))).total
    assert (total.flops, total.assumed_flops) == (3 * (2 * (3 + 2) + sine.flops), 0)
    timeline = Timeline(module, [gradient_stage()])
    timeline.total(0)
    while timeline.forward():
        assert timeline.op_costs() == Ledger(module).costs
    while timeline.back():
        assert timeline.op_costs() == Ledger(module).costs


@pytest.mark.oracle
@pytest.mark.parametrize("name", ["lstm", "bidirectional_gru", "converging", "nested"])
def test_matches_gradient_tape(name):
    ((text, given, wanted),) = run_batch(oracle_python(), "loops_tensorflow", [name])
    module = parse(text)
    forward = module.function()
    assert checked(module, function=forward.symbol) == []
    interpreter, backward = Interpreter(), module.function(f"{forward.symbol}_grad")
    found = run_function(interpreter, backward, {f"arg{n}": x for n, x in enumerate(given)})
    for number, dx in enumerate(wanted):
        np.testing.assert_allclose(found[f"result{number}"], dx, 1e-3, 1e-5)
    assert run_batch(oracle_python(), "verify_tensorflow", [to_text(module)]) == [None]
