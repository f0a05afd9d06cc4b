"""Quantized ops on numbers that were worked out by hand, or against their float twins."""

import numpy as np
import pytest

from irstep.ir import parse
from irstep.ir.eval.interpreter import Interpreter
from tests.rewrites.packs.shorthand import function


def q(shape, scale, zero=0, storage="i8"):
    return f"{shape}x!quant.uniform<{storage}:f32,{scale}:{zero}>"


def run(arguments, *lines, given):
    return Interpreter().run(parse(function(arguments, *lines)).function(), given)[0].tolist()


@pytest.mark.parametrize(
    ("storage", "zero", "expected"),
    [
        ("i8", 0, [-128, -3, 0, 3, 127]),
        ("u8", 128, [0, 125, 128, 131, 255]),
        ("i4", 0, [-8, -3, 0, 3, 7]),
        ("i16", 0, [-2000, -3, 0, 3, 2000]),
    ],
)
@pytest.mark.parametrize("op", ["quant.qcast", "quantfork.qcast", "tfl.quantize"])
def test_a_half_goes_away_from_zero_and_the_ends_saturate(op, storage, zero, expected):
    line = f"y = {op}(x) :: {q(5, 0.5, zero, storage)}"
    assert run("x: 5", line, given=[np.float32([-1000, -1.25, 0, 1.25, 1000])]) == expected


def test_stablehlo_rounds_a_half_to_even_and_runs_any_op():
    lines = (
        f"a = stablehlo.uniform_quantize(x) :: {q(2, 0.5)}",
        f"y = stablehlo.multiply(a, a) :: {q(2, 0.25, 1)}",
    )
    assert run("x: 2", *lines, given=[np.float32([1.25, -1.75])]) == [5, 17]


def test_a_scale_for_each_index_of_an_axis():
    lines = (
        "a = quant.qcast(x) :: 2x2x!quant.uniform<i8:f32:0,{0.5,2.0:1}>",
        "y = quant.dcast(a) :: 2x2",
    )
    assert run("x: 2x2", *lines, given=[np.float32([[1.2, 3], [1.2, 5]])]) == [[1, 3], [2, 6]]


def test_a_storage_cast_keeps_the_bits():
    line = f"y = quant.scast(x) :: {q(2, 1.0, 0, 'u8')}"
    assert run("x: 2xi8", line, given=[np.int8([-1, 5])]) == [255, 5]


def test_a_copy_between_two_types_requantizes():
    line = f"y = tfl.concatenation(a, b) {{axis = 0 : i32}} :: {q(2, 1.0)}"
    assert run(f"a: {q(1, 0.5)}, b: {q(1, 2.0, 3)}", line, given=[np.int8([8]), np.int8([8])]) == [
        4,
        10,
    ]


@pytest.mark.parametrize(("activation", "expected"), [("NONE", [-25, 85]), ("RELU6", [-5, 55])])
def test_a_fused_activation_clamps_the_stored_integers(activation, expected):
    line = f'y = tfl.add(a, b) {{fused_activation_function = "{activation}"}} :: {q(2, 0.1, -5)}'
    given = [np.int8([-10, 40]), np.int8([1, 11])]
    assert run(f"a: {q(2, 0.2)}, b: {q(2, 0.1, 1)}", line, given=given) == expected


def test_the_integer_product_rounds_twice():
    """3 · 0.4375 is 1.3125, but its doubled high half is rounded to 3 halves first."""
    line = f'y = tfl.mul(a, b) {{fused_activation_function = "NONE"}} :: {q(1, 1.0)}'
    assert run(f"a: {q(1, 0.4375)}, b: {q(1, 1.0)}", line, given=[np.int8([3]), np.int8([1])]) == [
        2
    ]


def test_dynamic_range_rounds_each_row_of_the_input():
    lines = "n = tfl.no_value {value} :: none", "y = tfl.fully_connected(x, w, n) :: 1x1"
    given = [np.float32([[127, 0.4]]), np.int8([[0, 100]])]
    assert run(f"x: 1x2, w: {q('1x2', 1.0)}", *lines, given=given) == [[0]]


def test_a_float_region_within_a_quantized_custom_tf():
    text = """func.func @main(%x: tensor<2xQ>) -> tensor<2xQ> {
      %y = "tfl.custom_tf"(%x) ({ ^bb0(%a: tensor<2xf32>):
        %f = "tf.FakeQuantWithMinMaxArgs"(%a) {min = 0.0 : f32, max = 255.0 : f32}
          : (tensor<2xf32>) -> tensor<2xf32>
        "tfl.yield"(%f) : (tensor<2xf32>) -> ()
      }) : (tensor<2xQ>) -> tensor<2xQ>
      return %y : tensor<2xQ>
    }""".replace("xQ", "x!quant.uniform<i8:f32, 0.25>")
    assert Interpreter().run(parse(text).function(), [np.int8([-9, 9])])[0].tolist() == [0, 8]


def ends(*names):
    limits = ("axis", -1), ("min_val", -128), ("max_val", 127)
    return ", ".join(f"{name}quantization_{k} = {v} : i64" for name in names for k, v in limits)


GRID = "s = tf.Const 0.5 :: f32", "z = tf.Const 2 :: i32"
QINT = "!tf_type.qint8"


def test_tensorflows_uniform_ops():
    all_ends = ends("lhs_", "rhs_", "output_")
    lines = (
        f"a = tf.UniformQuantize(x, s, z) {{{ends('')}}} :: 2x2x{QINT}",
        f"d = tf.UniformQuantizedDot(a, a, s, z, s, z, s, z) {{{all_ends}}}",
        f"e = tf.UniformQuantizedAdd(d, a, s, z, s, z, s, z) {{{all_ends}}}",
        f"y = tf.UniformDequantize(e, s, z) {{{ends('')}}} :: 2x2",
    )
    x = np.float32([[1, 2], [-1, 3]])
    assert run("x: 2x2", *GRID, *lines, given=[x]) == (x @ x + x).tolist()


def test_a_uniform_convolution_is_the_float_one():
    layout = r"\10\03\1A\02\01\02 \02(\032\02\00\01@\03J\02\01\02"
    shared = f'padding = "SAME", window_strides = [2, 1], dimension_numbers = "{layout}"'
    x, w = (
        np.arange(40, dtype="f4").reshape(1, 5, 4, 2),
        np.arange(24, dtype="i1").reshape(2, 2, 2, 3),
    )
    line = f"y = tf.UniformQuantizedConvolutionHybrid(x, w, s, z) {{{shared}, {ends('rhs_')}}}"
    line += " :: 1x3x4x3"
    plain = 'y = tf.Conv2D(x, w) {strides = [1, 2, 1, 1], padding = "SAME"} :: 1x3x4x3'
    expected = run("x: 1x5x4x2, w: 2x2x2x3", plain, given=[x, (w - np.float32(2)) / 2])
    assert run(f"x: 1x5x4x2, w: 2x2x2x3x{QINT}", *GRID, line, given=[x, w]) == expected
