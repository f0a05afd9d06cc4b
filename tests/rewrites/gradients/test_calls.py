"""Gradients of calls and conditionals."""

import numpy as np
import pytest

from irstep.ir import parse, to_text
from irstep.ir.dialects.runtime import Variable
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.verifier import verify
from tests.oracles.batch import run_batch
from tests.rewrites.gradients.harness import attempt, check_module, check_second, differentiate
from tests.rewrites.gradients.programs import X, Y, expand, makers, missing
from tests.support import oracle_python

CALLEES = """
  func private @f(%a: $T, %b: $T) -> ($T, $T) {
    %0 = func.call @square(%a) : ($T) -> $T
    %1 = tf.Mul(%0, %b) : ($T, $T) -> $T
    return %1, %a : $T, $T
  }
  func private @g(%a: $U, %b: $T) -> ($U, $T) {
    %0 = tf.Exp(%a) : ($U) -> $U
    return %0, %b : $U, $T
  }
  func private @square(%a: $T) -> $T {
    %0 = tf.Mul(%a, %a) : ($T, $T) -> $T
    return %0 : $T
  }"""
CONFIG = 'config = "", config_proto = "", executor_type = ""'
BRANCHES = "then_branch = @f, else_branch = @g, is_stateless = true"
REGIONS = """({
    %1 = tf.ReverseV2(%p#1, %axis) : ($T, tensor<1xi32>) -> $T
    %2 = tf.Mul(%1, %x) : ($T, $T) -> $T
    tf.Yield(%2, %p#0) : ($T, $T) -> ()
  }, {
    %1 = tf.IfRegion(%flag) ({ tf.Yield(%x) : ($T) -> () }, {
      %2 = tf.Exp(%y) : ($T) -> $T
      tf.Yield(%2) : ($T) -> ()
    }) {is_stateless = true} : ($B) -> $T
    tf.Yield(%1, %1) : ($T, $T) -> ()
  }) {is_stateless = true}"""
CALLS = {
    "func.call": "func.call @f(%x, %y) : ($T, $T)",
    **{
        name: f"{name}(%x, %y) {{f = @f, {CONFIG}}} : ($T, $T)"
        for name in ("tf.PartitionedCall", "tf.StatefulPartitionedCall", "tf.LegacyCall")
    },
    **{
        name: f"{name}(%c, %x, %y) {{{BRANCHES}}} : ($I, $T, $T)"
        for name in ("tf.If", "tf.StatelessIf")
    },
    "tf.Case": "tf.Case(%c, %x, %y) {branches = [@f, @g, @f], is_stateless = true} : ($I, $T, $T)",
    "tf.CaseRegion": f"tf.CaseRegion(%c) {REGIONS} : ($I)",
    "tf.IfRegion": f"tf.IfRegion(%flag) {REGIONS} : ($B)",
}


def program(call):
    return expand(f""" func @main(%x: $T, %y: $T, %c: $I) -> $T {{
      %axis = tf.Const() {{value = dense<0> : tensor<1xi32>}} : () -> tensor<1xi32>
      %flag = tf.ToBool(%c) : ($I) -> $B
      %p:2 = tf.IdentityN(%x, %y) : ($T, $T) -> ($T, $T)
      %0:2 = {call} -> ($T, $T)
      %r = tf.Mul(%0#0, %0#1) : ($T, $T) -> $T
      return %r : $T
    }} {CALLEES}""")


@pytest.mark.parametrize("choice", [0, 1])
@pytest.mark.parametrize("name", CALLS)
def test_first_and_second_derivatives(name, choice):
    text, arguments = program(CALLS[name]), [X, Y, np.array(choice, np.int32)]
    check_module(text, arguments, [0, 1])
    check_module(text, arguments, [1])
    check_second(text, arguments, [0, 1])


@pytest.mark.oracle
def test_tensorflow_accepts_the_text():
    modules = [parse(program(call)) for call in CALLS.values()]
    for module in modules:
        differentiate(module)
    errors = run_batch(oracle_python(), "verify_tensorflow", map(to_text, modules))
    assert {name: error for name, error in zip(CALLS, errors, strict=True) if error} == {}


def test_one_backward_function_for_each_callee_and_choice():
    text = expand(f""" func @main(%x: $T, %y: $T) -> $T {{
      %0:2 = call @f(%x, %y) : ($T, $T) -> ($T, $T)
      %1:2 = call @f(%0#0, %y) : ($T, $T) -> ($T, $T)
      %2:2 = call @f(%y, %1#0) : ($T, $T) -> ($T, $T)
      return %2#0 : $T
    }} {CALLEES}""")
    check_module(text, [X / 2, Y / 2], [0])
    timeline = attempt(parse(text), [0])
    made = {f.symbol: f.attr("sym_visibility") for f in timeline.module.functions}
    assert {name for name in made if "vjp" in name} == {"f_vjp", "f_vjp_1", "square_vjp"}
    assert made["f_vjp"] == "private"

    final = to_text(timeline.module)
    while timeline.back():
        assert verify(timeline.module) == []
    assert to_text(timeline.module) == to_text(parse(text))
    timeline.run()
    assert to_text(timeline.module) == final


def test_a_float_condition_gets_a_gradient_only_where_a_branch_uses_it():
    text = """ func @main(%c: $S, %x: $T) -> $T {
      %0:2 = tf.If(%c, %x, %x) {BRANCHES} : ($S, $T, $T) -> ($T, $T)
      return %0#0 : $T
    }""".replace("BRANCHES", BRANCHES)
    check_module(expand(text + CALLEES), [np.array(2, np.float32), X], [0, 1])


READER = """
  func private @read(%v: $V, %x: $T) -> ($T, $V) {
    %0 = tf.ReadVariableOp(%v) : ($V) -> $T
    %1 = tf.Mul(%0, %x) : ($T, $T) -> $T
    %2 = tf.CheckNumerics(%1) {message = ""} : ($T) -> $T
    return %2, %v : $T, $V
  }"""


def test_a_variable_is_read_in_a_callee_and_through_the_handle_it_returns():
    module = parse(
        expand(f""" func @main(%v: $V, %x: $T) -> $T {{
          %0:2 = tf.StatefulPartitionedCall(%v, %x) {{f = @read, {CONFIG}}} : ($V, $T) -> ($T, $V)
          %1 = tf.ReadVariableOp(%0#1) : ($V) -> $T
          %2 = tf.AddV2(%0#0, %1) : ($T, $T) -> $T
          return %2 : $T
        }} {READER}""")
    )
    dxs = Interpreter().run(differentiate(module), [Variable("v", X), Y, np.ones(3, np.float32)])
    np.testing.assert_array_equal(dxs, [Y + 1, X])


def test_a_variable_that_is_written_after_the_call():
    backward, reasons = missing(f""" func @main(%v: $V, %x: $T) -> $T {{
      %0:2 = call @read(%v, %x) : ($V, $T) -> ($T, $V)
      tf.AssignVariableOp(%0#1, %x) : ($V, $T) -> ()
      return %0#0 : $T
    }} {READER}""")
    assert "runs it again, after tf.AssignVariableOp" in reasons
    assert makers(backward) == ["grad.vjp"] * 2


HANDLE = '%v = tf.VarHandleOp() {container = "", shared_name = "w"} : () -> $V'
REFUSED = {
    "@f is recursive": "{ %0 = call @main(%x) : ($T) -> $T  return %0 : $T }",
    "@f has no body": "",
    "@f has several blocks": '{ "cf.br"()[^end] : () -> ()\n ^end: return %x : $T }',
    "run tf.AssignAddVariableOp again": f"""{{ {HANDLE}
        tf.AssignAddVariableOp(%v, %x) : ($V, $T) -> ()
        return %x : $T }}""",
    "run tf.RandomUniform again": """{
        %0 = tf.Shape(%x) : ($T) -> tensor<1xi32>
        %1 = tf.RandomUniform(%0) : (tensor<1xi32>) -> $T
        %2 = tf.Mul(%1, %x) : ($T, $T) -> $T
        return %2 : $T }""",
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_callee_that_cannot_run_again(reason):
    backward, reasons = missing(f""" func @main(%x: $T) -> $T {{
      %0 = call @f(%x) : ($T) -> $T
      return %0 : $T
    }}
    func private @f({"%x: " if REFUSED[reason] else ""}$T) -> $T {REFUSED[reason]}""")
    assert reason in reasons
    assert makers(backward) == ["grad.vjp"]


def test_a_callee_that_finds_the_chosen_variable_by_name():
    text = f""" func @main() -> $T {{
      {HANDLE}
      %0 = call @f() : () -> $T
      return %0 : $T
    }}
    func private @f() -> $T {{
      {HANDLE}
      %0 = tf.ReadVariableOp(%v) : ($V) -> $T
      return %0 : $T
    }}"""
    backward, reasons = missing(text, "weights")
    assert "reaches the variable 'w' by name" in reasons
    assert makers(backward) == ["grad.vjp"]


def test_a_placeholder_within_a_callee_is_reported():
    backward, reasons = missing(f""" func @main(%x: $T) -> $T {{
      %0 = tf.PartitionedCall(%x) {{f = @f, {CONFIG}}} : ($T) -> $T
      return %0 : $T
    }}
    func private @f(%x: $T) -> $T {{
      %0 = tf.Mystery(%x) : ($T) -> $T
      return %0 : $T
    }}""")
    assert "tf.Mystery (%0 in @f_vjp)" in reasons
    assert makers(backward) == ["tf.PartitionedCall"]
