"""The skeleton loses no gradient: what it cannot follow stays a placeholder with a reason."""

import numpy as np
import pytest

from irstep.ir import IrstepError, parse, to_text
from irstep.ir.dialects.runtime import Variable
from irstep.ir.eval.interpreter import Interpreter
from irstep.rewrites.gradients.selection import select
from tests.rewrites.gradients.harness import attempt, check_module, check_second, differentiate
from tests.rewrites.gradients.programs import X, Y, expand, makers, missing

ONES = np.ones(3, np.float32)
HANDLE = 'tf.VarHandleOp() {container = "", shared_name = "w"} : () -> $V'


def gradient_of(text, arguments, wrt=None, variables=None):
    module = parse(expand(text))
    differentiate(module, wrt)
    printed = parse(to_text(module)).function("main_grad")
    return [dx.tolist() for dx in Interpreter(variables=variables).run(printed, arguments)]


def test_results_returned_twice_arguments_returned_and_arguments_unused():
    text = """ func @main(%x: $T, %n: $N, %y: $T, %unused: $U) -> ($T, $N, $T, $T) {
      %0 = tf.Mul(%x, %x) : ($T, $T) -> $T
      return %0, %n, %0, %y : $T, $N, $T, $T
    }"""
    dxs = gradient_of(text, [X, np.int32([1, 2, 3]), Y, Y[:2], ONES, 2 * ONES, X])
    assert dxs == [[6, -12, 18], [1, -2, 3], [0, 0]]


def test_by_an_intermediate_value_and_by_one_value_twice():
    text = """ func @main(%dy: $T) -> $T {
      %square = tf.Mul(%dy, %dy) : ($T, $T) -> $T
      %0 = tf.Mul(%square, %dy) : ($T, $T) -> $T
      return %0 : $T
    }"""
    assert gradient_of(text, [X, ONES], "%square,0,0") == [[1, -2, 3], [3, 12, 27], [3, 12, 27]]


def test_long_sums_and_many_results():
    numbers = range(300)
    lines = [f" func @main(%x: $T{''.join(f', %w{n}: $T' for n in numbers)}) -> $T {{"]
    lines += [f"%p{n} = tf.Mul(%x, %w{n}) : ($T, $T) -> $T" for n in numbers]
    terms, types = ", ".join(f"%p{n}" for n in numbers), ", ".join("$T" for _ in numbers)
    lines += [f"%y = tf.AddN({terms}) : ({types}) -> $T", "return %y : $T }"]
    dx, *dws = gradient_of("\n".join(lines), [X, *(n * ONES for n in numbers), ONES])
    assert dx == [sum(numbers)] * 3
    assert dws == [X.tolist()] * 300


def test_rounding_to_an_integer_has_a_zero_gradient():
    text = """ func @main(%x: $T) -> $T {
      %0 = tf.Cast(%x) : ($T) -> $N
      %1 = tf.Cast(%0) : ($N) -> $T
      %2 = tf.Mul(%1, %x) : ($T, $T) -> $T
      return %2 : $T
    }"""
    assert gradient_of(text, [X + 0.25, ONES]) == [[1, -1, 3]]


def test_types_that_know_more_or_less_than_their_neighbours():
    text = expand(""" func @main(%x: $U, %y: $T) -> ($T, $U) {
      %0 = "tf.EnsureShape"(%x) {shape = #tf_type.shape<3>} : ($U) -> $T
      %1 = tf.Identity(%y) : ($T) -> $U
      %2 = tf.Mul(%1, %0) : ($U, $T) -> $U
      return %0, %2 : $T, $U
    }""")
    check_module(text, [X, Y], [0, 1])
    results = differentiate(parse(text)).body.last.operands
    assert [str(dx.type) for dx in results] == ["tensor<*xf32>", "tensor<3xf32>"]


def test_shapes_and_constants_carry_no_gradient():
    assert gradient_of(
        """ func @main(%x: $T) -> $T {
          %one = "tf.Const"() {value = dense<1.0> : $S} : () -> $S
          %0 = "tf.Shape"(%x) : ($T) -> tensor<1xi32>
          %1 = "tf.ShapeN"(%x) : ($T) -> tensor<1xi32>
          %2 = "tf.Size"(%x) : ($T) -> $I
          %3 = "tf.Rank"(%x) : ($T) -> $I
          %4:2 = "tf.BroadcastGradientArgs"(%0, %1) : (tensor<1xi32>, tensor<1xi32>)
              -> (tensor<?xi32>, tensor<?xi32>)
          %5 = tf.Fill(%0, %one) : (tensor<1xi32>, $S) -> $T
          return %5 : $T
        }""",
        [X, ONES],
        "0,%one",
    ) == [[0, 0, 0], 3]


@pytest.mark.parametrize("op", ["tf.EditDistance", "tf.ConcatOffset", "tf.InvertPermutation"])
def test_an_op_without_a_gradient_gets_no_placeholder(op):
    text = f" func @main(%x: $T) -> $T {{\n %0 = {op}(%x, %x) : ($T, $T) -> $T\n return %0 : $T }}"
    timeline = attempt(parse(expand(text)))
    assert timeline.stop.details == ()
    assert makers(timeline.module.function("main_grad")) == ["tf.ZerosLike"]


HIDING = {
    "tf.Bitcast": """%0 = tf.Bitcast(%x) : ($T) -> $N
        %1 = tf.Identity(%0) : ($N) -> $N
        %y = tf.Bitcast(%1) : ($N) -> $T""",
    "tfl.quantize": """%0 = "tfl.quantize"(%x) {qtype = Q} : ($T) -> Q
        %1 = "tfl.dequantize"(%0) : (Q) -> $T
        %2 = "tfl.dequantize"(%0) : (Q) -> $T
        %y = tf.Mul(%1, %2) : ($T, $T) -> $T""".replace(
        "Q", "tensor<3x!quant.uniform<i8:f32, 0.1>>"
    ),
    "stablehlo.tuple": """%t = "stablehlo.tuple"(%x) : ($T) -> tuple<$T>
        %0 = "my.op"(%t) : (tuple<$T>) -> tuple<$T>
        %y = "stablehlo.get_tuple_element"(%0) {index = 0 : i32} : (tuple<$T>) -> $T""",
    "my.op": "%y = my.op %x with care : $T",
    "tf.PreventGradient": '%y = "tf.PreventGradient"(%x) {message = "no"} : ($T) -> $T',
    "scf.execute_region": "%y = scf.execute_region -> $T { scf.yield %x : $T }",
}


@pytest.mark.parametrize("op", HIDING)
def test_a_path_that_no_rule_follows_is_not_a_zero(op):
    backward, reasons = missing(f" func @main(%x: $T) -> $T {{\n{HIDING[op]}\n return %y : $T\n}}")
    assert f"no gradient for {op} " in reasons
    assert makers(backward) == ["grad.vjp"]


def test_the_rest_is_built_around_an_unknown_op():
    backward, reasons = missing(""" func @main(%x: $T, %y: $T) -> $T {
      %0 = tf.Mystery(%x) : ($T) -> $T loc("layer/mystery")
      %1 = tf.Mul(%0, %y) : ($T, $T) -> $T
      return %1 : $T
    }""")
    assert reasons == (
        "no gradient for tf.Mystery (%0 in @main_grad, layer/mystery): "
        "there is no gradient rule for it"
    )
    assert makers(backward) == ["grad.vjp", "tf.Mul"]


@pytest.mark.parametrize(
    ("op", "type_", "expected"),
    [
        ('"stablehlo.multiply"(%x, %x) : ($T, $T) -> $T', "$T", "stablehlo.add stablehlo.constant"),
        (
            '"tfl.mul"(%x, %x) {fused_activation_function = "NONE"} : ($T, $T) -> $T',
            "$T",
            "tfl.add tfl.zeros_like",
        ),
        ('"arith.mulf"(%x, %x) : (f32, f32) -> f32', "f32", "arith.addf arith.constant"),
    ],
)
def test_other_dialects_get_their_own_sums_and_zeros(op, type_, expected):
    text = (
        f" func @main(%x: {type_}, %u: {type_}) -> {type_} {{\n %0 = {op}\n return %0 : {type_} }}"
    )
    assert makers(differentiate(parse(expand(text)))) == expected.split()


def test_variables_have_dense_gradients_of_their_values_type():
    text = """ func @main(%v: $V, %unused: $V, %i: $N) -> ($T, $T, $S) {
      %alias = tf.Identity(%v) : ($V) -> $V
      %0 = "tf.ReadVariableOp"(%alias) : ($V) -> $T
      %1 = "tf.ResourceGather"(%v, %i) : ($V, $N) -> $T
      %at = tf.Const() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
      %2 = "tf.ResourceGatherNd"(%v, %at) : ($V, tensor<1xi32>) -> $S
      return %0, %1, %2 : $T, $T, $S
    }"""
    variables = [Variable("v", X), Variable("unused", Y)]
    dys = [ONES, np.float32([10, 20, 40]), np.array(100, np.float32)]
    assert gradient_of(text, [*variables, np.int32([2, 0, 2]), *dys]) == [[21, 101, 51], [0, 0, 0]]


def test_a_batched_gather_from_a_variable_of_unstated_type():
    bare = "tensor<*x!tf_type.resource>"
    text = f""" func @main(%v: {bare}, %count: {bare}, %i: tensor<2x2xi32>) -> tensor<*xf64> {{
      %0 = tf.ResourceGather(%v, %i) {{batch_dims = 1}} : ({bare}, tensor<2x2xi32>) -> tensor<*xf64>
      %1 = tf.ReadVariableOp(%count) : ({bare}) -> $I
      return %0 : tensor<*xf64>
    }}"""
    variables = [Variable("v", np.zeros((2, 3))), Variable("count", np.array(1, np.int32))]
    arguments = [*variables, np.int32([[2, 2], [0, 1]]), np.float64([[1, 2], [4, 8]])]
    assert gradient_of(text, arguments) == [[[0, 0, 3], [4, 8, 0]]]


@pytest.mark.parametrize("wrt", ["weights", "%a", "%b"])
def test_two_handles_to_one_variable_share_a_gradient(wrt):
    text = f""" func @main() -> $T {{
      %a = {HANDLE}
      %0 = tf.ReadVariableOp(%a) : ($V) -> $T
      %b = {HANDLE}
      %1 = tf.ReadVariableOp(%b) : ($V) -> $T
      %2 = tf.Mul(%0, %1) : ($T, $T) -> $T
      return %2 : $T
    }}"""
    assert gradient_of(text, [ONES], wrt, {"w": X}) == [[2, -4, 6]]


WRITES = {
    "the same handle": "tf.AssignVariableOp(%v, %x) : ($V, $T) -> ()",
    "another handle": f"%b = {HANDLE}\n tf.AssignAddVariableOp(%b, %x) : ($V, $T) -> ()",
    "an alias": "%b = tf.Identity(%v) : ($V) -> $V\n tf.AssignVariableOp(%b, %x) : ($V, $T) -> ()",
    "a call": "call @store(%x) : ($T) -> ()",
    "a branch": """%i = tf.Const() {value = dense<0> : $I} : () -> $I
        tf.Case(%i, %x) {branches = [@store], is_stateless = false} : ($I, $T) -> ()""",
    "an unknown op": "tf.Mystery(%v, %x) : ($V, $T) -> ()",
}


@pytest.mark.parametrize("wrt", ["0", "%v"])
@pytest.mark.parametrize("way", WRITES)
def test_a_read_after_a_write_stays_a_placeholder(way, wrt):
    text = f""" func @main(%x: $T) -> $T {{
      %v = {HANDLE}
      {WRITES[way]}
      %0 = tf.ReadVariableOp(%v) : ($V) -> $T
      return %0 : $T
    }}
    func private @store(%x: $T) {{
      %v = {HANDLE}
      tf.AssignVariableOp(%v, %x) : ($V, $T) -> ()
      return
    }}"""
    backward, reasons = missing(text, wrt)
    assert "it reads a variable that tf." in reasons
    (dx,) = backward.body.last.operands
    terms = dx.op.operands if dx.op.name == "tf.AddN" else [dx]
    assert {term.op.name for term in terms} == {"grad.vjp"}


def test_a_read_before_a_write_has_its_gradient():
    text = """ func @main(%v: $V, %x: $T) -> $T {
      %0 = tf.ReadVariableOp(%v) : ($V) -> $T
      %1 = tf.Mul(%0, %x) : ($T, $T) -> $T
      tf.AssignVariableOp(%v, %1) : ($V, $T) -> ()
      return %1 : $T
    }"""
    assert gradient_of(text, [Variable("v", X), Y, ONES]) == [Y.tolist(), X.tolist()]


def test_fake_quantization_by_channel():
    """Not among the cases, as TensorFlow's parser refuses this op on dynamic shapes."""
    text = """ func @main(%x: $T, %min: $T, %max: $T) -> $T {
      %0 = "tf.FakeQuantWithMinMaxVarsPerChannel"(%x, %min, %max) : ($T, $T, $T) -> $T
      return %0 : $T
    }"""
    assert gradient_of(text, [Y, -ONES, ONES, X]) == [[1, 0, 0], [0, 0, 3], [0, -2, 0]]


def test_tensor_lists():
    text = expand(""" func @main(%m: $M, %x: $T) -> ($M, $T, $T, $T, tensor<3x3xf32>) {
      %shape = tf.Const() {value = dense<3> : tensor<1xi32>} : () -> tensor<1xi32>
      %picks = tf.Const() {value = dense<[1, 0, 1]> : $N} : () -> $N
      %one = tf.Const() {value = dense<1> : $I} : () -> $I
      %two = tf.Const() {value = dense<2> : $I} : () -> $I
      %0 = "tf.TensorListFromTensor"(%m, %shape) : ($M, tensor<1xi32>) -> $L
      %1 = "tf.TensorListGetItem"(%0, %one, %shape) : ($L, $I, tensor<1xi32>) -> $T
      %2 = tf.Mul(%1, %x) : ($T, $T) -> $T
      %3 = "tf.TensorListSetItem"(%0, %one, %2) : ($L, $I, $T) -> $L
      %4 = "tf.TensorListPushBack"(%3, %x) : ($L, $T) -> $L
      %5:2 = "tf.TensorListPopBack"(%4, %shape) : ($L, tensor<1xi32>) -> ($L, $T)
      %6:2 = tf.TensorListPopBack(%3, %shape) : ($L, tensor<1xi32>) -> ($L, $T)
      %7 = tf.TensorListSetItem(%5#0, %two, %x) {resize_if_index_out_of_bounds = true}
          : ($L, $I, $T) -> $L
      %8 = "tf.TensorListResize"(%7, %two) : ($L, $I) -> $L
      %9 = "tf.TensorListStack"(%8, %shape) : ($L, tensor<1xi32>) -> $M
      %10 = "tf.TensorListGather"(%7, %picks, %shape) : ($L, $N, tensor<1xi32>) -> tensor<3x3xf32>
      return %9, %5#1, %6#1, %1, %10 : $M, $T, $T, $T, tensor<3x3xf32>
    }""")
    arguments = [np.stack([X, Y]), Y + 1]
    check_module(text, arguments, [0, 1])
    check_second(text, arguments, [0, 1])


ISLANDS = """ func @main(%x: $T) -> $T {
  %0 = tf_executor.graph {
    %w:2 = tf_executor.island wraps tf.Const() {value = dense<2.0> : $T} : () -> $T
    %a, %c1 = tf_executor.island(%w#1) {
      %1 = tf.Mul(%x, %w#0) : ($T, $T) -> $T
      %2 = tf.Mul(%1, %x) : ($T, $T) -> $T
      tf_executor.yield %2 : $T
    }
    %b:2, %c2 = tf_executor.island {
      %1 = tf.Mul(%a, %x) : ($T, $T) -> $T
      tf_executor.yield %x, %1 : $T, $T
    }
    SWITCH
    tf_executor.fetch %b#1, %c1 : $T, !tf_executor.control
  }
  return %0 : $T
}"""


def test_a_graph_of_islands_is_opened_up():
    dxs = gradient_of(ISLANDS.replace("SWITCH", ""), [X, ONES], "0,weights,%a")
    assert dxs == [[6, 24, 54], [1, -8, 27], [1, -2, 3]]


def test_a_graph_with_dataflow_control_stays_a_placeholder():
    backward, reasons = missing(ISLANDS.replace("SWITCH", "%e, %c3 = tf_executor.Exit %a : $T"))
    assert "only a graph of islands" in reasons
    assert makers(backward) == ["grad.vjp"]


@pytest.mark.parametrize(
    ("wrt", "message"),
    [("1", "has no gradient"), ("2", "has 2 arguments"), ("%z", "no such value"), ("", "takes")],
)
def test_a_wrong_choice_is_an_error(wrt, message):
    module = parse(expand(" func @main(%x: $T, %n: $N) -> $T { return %x : $T }"))
    with pytest.raises(IrstepError, match=message):
        select(module.function(), wrt)
