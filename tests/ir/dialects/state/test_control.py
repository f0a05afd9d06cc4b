"""Calls, branches, loops, lists and graphs, in small programs and in real models."""

import functools
import itertools

import numpy as np
import pytest

from irstep.ir.dialects.runtime import DomainError, EvalError, LimitError
from irstep.ir.elements import dtype_of
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.syntax.reader import parse
from tests.ir.dialects.harness import as_array, assert_close
from tests.oracles.batch import run_batch
from tests.support import SHARED, needs_shared, oracle_python

PROGRAM = """
!i = tensor<i32>
!b = tensor<i1>
!r = tensor<!tf_type.resource<tensor<i32>>>
!l = tensor<!tf_type.variant>
func.func private @double(%x: !i) -> !i {
  %0 = "tf.AddV2"(%x, %x) : (!i, !i) -> !i
  return %0 : !i
}
func.func private @negate(%x: !i) -> !i {
  %0 = "tf.Neg"(%x) : (!i) -> !i
  return %0 : !i
}
func.func private @small(%x: !i) -> !b {
  %0 = "tf.Const"() {value = dense<20> : !i} : () -> !i
  %1 = "tf.Less"(%x, %0) : (!i, !i) -> !b
  return %1 : !b
}
func.func @main(%x: !i, %y: !i) -> !i {
  BODY
  return %out : !i
}
"""
DOUBLE = '%d = "func.call"(%x) {callee = @double} : (!i) -> !i'
IF = """%out = "tf.If"(%y, %x) {then_branch = @double, else_branch = @negate} : (!i, !i) -> !i"""
CASE = '%out = "tf.Case"(%y, %x) {branches = [@double, @negate]} : (!i, !i) -> !i'
WHILE = '%out = "tf.While"(%x) {cond = @small, body = @double} : (!i) -> !i'
READ = """%v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !r
  %out = "tf.ReadVariableOp"(%v) : (!r) -> !i"""
LIST = """%scalar = "tf.Const"() {value = dense<> : tensor<0xi32>} : () -> tensor<0xi32>
  %two = "tf.Const"() {value = dense<2> : !i} : () -> !i
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %0 = "tf.TensorListReserve"(%scalar, %two) : (tensor<0xi32>, !i) -> !l
  %1 = "tf.TensorListSetItem"(%0, %one, %x) : (!l, !i, !i) -> !l
  %2 = "tf.TensorListSetItem"(%1, %one, %two) : (!l, !i, !i) -> !l
  %out = "tf.TensorListGetItem"(%1, %y, %scalar) : (!l, !i, tensor<0xi32>) -> !i"""
GRAPH = """%out = "tf_executor.graph"() ({
    %a, %c = "tf_executor.island"() ({
      %0 = "tf.Sub"(%x, %y) : (!i, !i) -> !i
      "tf_executor.yield"(%0) : (!i) -> ()
    }) : () -> (!i, !tf_executor.control)
    "tf_executor.fetch"(%a, %c) : (!i, !tf_executor.control) -> ()
  }) : () -> !i"""
CONTAINERS = """%v = "tf.VarHandleOp"() {container = "a", shared_name = "v"} : () -> !r
  %w = "tf.VarHandleOp"() {container = "b", shared_name = "v"} : () -> !r
  "tf.AssignVariableOp"(%v, %x) : (!r, !i) -> ()
  "tf.AssignVariableOp"(%w, %y) : (!r, !i) -> ()
  %out = "tf.ReadVariableOp"(%v) : (!r) -> !i"""
LITE_VARIABLE = """%v = "tfl.var_handle"() {container = "", shared_name = "v"} : () -> !r
  %w = "tfl.var_handle"() {container = "", shared_name = "v"} : () -> !r
  "tfl.assign_variable"(%v, %y) : (!r, !i) -> ()
  %out = "tfl.read_variable"(%w) : (!r) -> !i"""


OUTLINED = """%out, %same = "tfl.while"(%x, %y) ({
    ^bb0(%a: !i):
      %0 = "func.call"(%a) {callee = @small} : (!i) -> !b
      "tfl.yield"(%0) : (!b) -> ()
    }, {
    ^bb0(%a: !i):
      %0 = "tf.AddV2"(%a, %y) : (!i, !i) -> !i
      "tfl.yield"(%0, %y) : (!i, !i) -> ()
    }) : (!i, !i) -> (!i, !i)"""
ASSERT_ROW = """%row = "tf.Const"() {value = dense<true> : tensor<1xi1>} : () -> tensor<1xi1>
  "tf.Assert"(%row, %y) : (tensor<1xi1>, !i) -> ()
"""
INITIALIZED = """
!i = tensor<i32>
!r = tensor<!tf_type.resource<tensor<i32>>>
SESSION
func.func private @start() {
  %seven = "tf.Const"() {value = dense<7> : !i} : () -> !i
  %a = "tf.VarHandleOp"() {container = "", shared_name = "a"} : () -> !r
  %b = "tf.VarHandleOp"() {container = "", shared_name = "b"} : () -> !r
  "tf.AssignVariableOp"(%a, %seven) : (!r, !i) -> ()
  "tf.AssignVariableOp"(%b, %seven) : (!r, !i) -> ()
  return
}
func.func @main() -> (!i, !i) {
  ONCE
  %a = "tf.VarHandleOp"() {container = "", shared_name = "a"} : () -> !r
  %b = "tf.VarHandleOp"() {container = "", shared_name = "b"} : () -> !r
  %0 = "tf.ReadVariableOp"(%a) : (!r) -> !i
  %1 = "tf.ReadVariableOp"(%b) : (!r) -> !i
  return %0, %1 : !i, !i
}
"""


def choice(op, end):
    return f"""%out = "{op}"(%y) ({{ {DOUBLE}
      "{end}"(%d) : (!i) -> () }}, {{ "{end}"(%x) : (!i) -> () }}) : (!i) -> !i"""


def loop(op, end):
    return f"""%out = "{op}"(%x) ({{
    ^bb0(%a: !i):
      %0 = "func.call"(%a) {{callee = @small}} : (!i) -> !b
      "{end}"(%0) : (!b) -> ()
    }}, {{
    ^bb0(%a: !i):
      %0 = "tf.AddV2"(%a, %y) : (!i, !i) -> !i
      "{end}"(%0) : (!i) -> ()
    }}) : (!i) -> !i"""


def run(body, x, y, **settings):
    function = parse(PROGRAM.replace("BODY", body)).function()
    return Interpreter(**settings).run(function, [as_array(x), as_array(y)])[0]


@pytest.mark.parametrize(
    ("body", "y", "expected"),
    [
        *(
            (f'%out = "{op}"(%x) {{f = @double}} : (!i) -> !i', 0, 6)
            for op in ("tf.PartitionedCall", "tf.StatefulPartitionedCall", "tf.LegacyCall")
        ),
        (IF, 7, 6),
        (IF, 0, -3),
        (CASE, 0, 6),
        (CASE, -2, -3),
        (CASE, 2, -3),
        (WHILE, 0, 24),
        (choice("tf.IfRegion", "tf.Yield"), 1, 6),
        (choice("tfl.if", "tfl.yield"), 0, 3),
        (choice("tf.CaseRegion", "tf.Yield"), 0, 6),
        (loop("tf.WhileRegion", "tf.Yield"), 5, 23),
        (loop("tfl.while", "tfl.yield"), 1, 20),
        *(
            (
                f'%out = "{op}"() ({{ {DOUBLE}\n"tf_device.return"(%d) : (!i) -> () }}) : () -> !i',
                0,
                6,
            )
            for op in ("tf_device.launch", "tf_device.cluster")
        ),
        (OUTLINED, 5, 23),
        (GRAPH, 1, 2),
        (LIST, 1, 3),
        (LIST, 0, 0),
        (CONTAINERS, 5, 3),
        (LITE_VARIABLE, 5, 5),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_program(body, y, expected):
    assert run(body, 3, y) == expected


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        (WHILE, LimitError, "did not end"),
        (READ, EvalError, "'v' is read before it has a value"),
        (
            LIST.replace("(%1, %y, %scalar) : (!l, !i", "(%1, %1, %scalar) : (!l, !l"),
            EvalError,
            "needs to be a tensor",
        ),
        (LIST, DomainError, r"index 2 is not in \[0, 2\)"),
        ('"tf.Assert"(%x, %y) : (!i, !i) -> ()\n' + WHILE, DomainError, r"failed: \[2\]"),
        (ASSERT_ROW + WHILE, DomainError, "no scalar"),
        ('%out = "func.call"(%x, %y) {callee = @main} : (!i, !i) -> !i', LimitError, "nest"),
    ],
    ids=["endless", "unset", "handle", "index", "assert", "assert-row", "recursion"],
)
def test_failure(body, error, message):
    with pytest.raises(error, match=message):
        run(body, 0, 2, loop_budget=50)


@pytest.mark.parametrize(
    ("session", "once"),
    [
        ('"tf_saved_model.session_initializer"() {initializers = [@start]} : () -> ()', ""),
        ("", '"tfl.call_once"() {session_init_function = "start"} : () -> ()'),
    ],
    ids=["session", "call_once"],
)
def test_an_initializer_fills_the_variables_that_have_no_value(session, once):
    function = parse(INITIALIZED.replace("SESSION", session).replace("ONCE", once)).function()
    interpreter = Interpreter(variables={"b": as_array(2)})
    assert interpreter.run(function, []) == [7, 2]
    assert set(interpreter.variables) == {"a", "b"}


def model(name):
    return parse((SHARED / "models" / name).read_text())


@needs_shared
def test_three_forms_of_one_lstm_agree():
    x = np.random.default_rng(0).normal(size=(5, 2, 4)).astype(np.float32)
    first, *others = (
        Interpreter().run(model(f"lstm_while{form}.mlir").functions[0], [x, np.float32(0.2)[...]])
        for form in (".tf", "_regions.tf", ".tf_executor")
    )
    assert first[0].shape == (5, 2, 8) and first[0].std() > 0.01
    for other in others:
        for result, wanted in zip(other, first, strict=True):
            assert_close(result, wanted)


def filled(type_, rng):
    shape = [2 if dim is None else dim for dim in type_.shape]
    return np.asarray(rng.uniform(0.1, 0.5, shape)).astype(dtype_of(type_))


@needs_shared
def test_adagrad_steps_lower_the_loss():
    function, rng = model("adagrad_train_step.tf.mlir").function(), np.random.default_rng(0)
    interpreter = Interpreter(
        variables={
            op.attr("shared_name"): filled(op.result.type.element.subtypes[0], rng)
            for op in function.walk()
            if op.name == "tf.VarHandleOp"
        }
    )
    ids, labels = (filled(argument.type, rng) for argument in function.body.arguments[:2])
    losses = [interpreter.run(function, [ids, labels, as_array(0.01)])[0] for _ in range(3)]
    assert losses[0] > losses[1] > losses[2]


FUNCTIONAL = "func.func(tf-executor-to-functional-conversion),tf-shape-inference"
PIPELINES = ["", FUNCTIONAL, f"{FUNCTIONAL},tf-functional-control-flow-to-regions"]
TRACES = list(itertools.product(["branches", "growing_loop", "scan", "lists"], PIPELINES))
RUNS = [[np.float32([[1, 2], [3, 4], [5, 7]]), as_array(n)] for n in (0, 1, 2, 5)]


@functools.cache
def real_traces():
    requests = [("trace", *trace, RUNS) for trace in TRACES]
    return dict(
        zip(TRACES, run_batch(oracle_python(), "run_tensorflow_state", requests), strict=True)
    )


@pytest.mark.oracle
@pytest.mark.parametrize("trace", TRACES, ids=[f"{t[0]}-{n}" for n, t in enumerate(TRACES)])
def test_oracle(trace):
    answer = real_traces()[trace]
    assert not isinstance(answer, str), answer
    function = parse(answer[0]).functions[0]
    for arguments, real in zip(RUNS, answer[1], strict=True):
        for result, wanted in zip(Interpreter().run(function, arguments), real, strict=True):
            assert_close(result, np.asarray(wanted))
