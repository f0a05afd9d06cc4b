"""The elementwise ops of StableHLO and chlo, where they differ from TensorFlow's."""

import math

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn, int4, uint4

from irstep.ir.elements import element_of
from irstep.ir.syntax.dialect_terms import dialect_attribute
from irstep.ir.types import tensor
from tests.ir.dialects.harness import Case, kernel_test, run

INF, NAN = math.inf, math.nan


def hlo(name, inputs, expected, **attributes):
    return Case(f"stablehlo.{name}", inputs, attributes, expected=expected, tolerance=0)


def to(name, x, expected):
    results = [tensor(expected.shape, element_of(expected.dtype))]
    return Case(f"stablehlo.{name}", [x], expected=expected, results=results, tolerance=0)


def direction(name, dialect="stablehlo"):
    return {"comparison_direction": dialect_attribute(f"#{dialect}<comparison_direction {name}>")}


def i4(*values):
    return np.array(values, int4)


TOTAL_ORDER = dialect_attribute("#stablehlo<comparison_type TOTALORDER>")
BITCAST = to("bitcast_convert", np.float32([1, -2]), np.int32([0x3F800000, -0x40000000]))
CASES = [
    hlo("add", [[True, True, False], [True, False, False]], [True, True, False]),
    hlo("add", [i4(7, -8), i4(1, -1)], i4(-8, 7)),
    hlo("add", [np.array(16, float8_e4m3fn), np.array(1, float8_e4m3fn)], 16),
    hlo("negate", [np.array([1, 0], uint4)], np.array([15, 0], uint4)),
    hlo("divide", [[7, -7, -(2**31)], [-2, 2, -1]], [-3, -3, -(2**31)]),
    hlo("remainder", [[7, -7], [-2, 2]], [1, -1]),
    hlo("power", [[2, 1, -1, -1, 0, -3], [-1, -5, -3, -2, 0, 3]], [0, 1, -1, 1, 1, -27]),
    hlo("maximum", [[NAN, 1.0], [1.0, NAN]], [NAN, NAN]),
    hlo("minimum", [np.complex64([1 + 5j, 1 + 1j]), np.complex64([2, 1])], [1 + 5j, 1]),
    hlo("abs", [np.complex64(3 + 4j)], 5),
    hlo("cbrt", [[-8.0, 27.0]], [-2, 3]),
    hlo("round_nearest_afz", [[-2.5, 0.49999997, 0.5, INF]], [-3, 0, 1, INF]),
    hlo("round_nearest_even", [[-2.5, 0.5, 1.5]], [-2, 0, 2]),
    hlo("clamp", [0, [-1, 2, 9], [5, 1, 5]], [0, 1, 5]),
    hlo("clamp", [3, 0, 2], 2),
    hlo("select", [True, [1, 2], [3, 4]], [1, 2]),
    hlo("complex", [[1.0], [INF]], [complex(1, INF)]),
    hlo("not", [np.array([0, 9], uint4)], np.array([15, 6], uint4)),
    hlo("shift_left", [[1, 1, 1], [31, 32, -1]], [-(2**31), 0, 0]),
    hlo("shift_right_logical", [[-1, -1], [28, 32]], [15, 0]),
    hlo("shift_right_arithmetic", [[-8, -8, 8], [1, 99, -1]], [-4, -1, 0]),
    hlo("shift_right_arithmetic", [np.uint8(128), np.uint8(1)], 192),
    hlo("popcnt", [i4(-1, 5)], i4(4, 2)),
    hlo("count_leading_zeros", [np.int64([0, 1, -1, 2**62 - 1])], [64, 63, 0, 2]),
    hlo("compare", [[NAN, 1.0], [NAN, 1.0]], [True, False], **direction("NE")),
    hlo("compare", [[-0.0, INF], [0.0, NAN]], [False, False], **direction("LT")),
    hlo(
        "compare",
        [[-0.0, INF, -2.0], [0.0, NAN, -1.0]],
        [True, True, True],
        compare_type=TOTAL_ORDER,
        **direction("LT"),
    ),
    hlo(
        "reduce_precision",
        [[2049.0, 2051.0, 65519.0, 65520.0, -1e-6, NAN]],
        [2048, 2052, 65504, INF, 0, NAN],
        exponent_bits=5,
        mantissa_bits=10,
    ),
    hlo("reduce_precision", [[1.5, 3.0, NAN]], [2, 2, INF], exponent_bits=5, mantissa_bits=0),
    Case("chlo.sinh", [[1e-3, -3.0, 89.0]], expected=[1e-3, math.sinh(-3), math.sinh(89)]),
    Case("chlo.cosh", [[0.0, -89.0]], expected=[1, math.cosh(89)]),
    to("convert", [NAN, -INF, 300.0, -2.9], np.int8([0, -128, 127, -2])),
    to("convert", [2.0**63, -1e30], np.int64([2**63 - 1, -(2**63)])),
    to("convert", i4(-1, 7), np.array([-1, 7], bfloat16)),
    to("convert", i4(-1, 7), np.array([15, 7], uint4)),
    BITCAST,
    to("bitcast_convert", np.uint16([0x0102]), np.uint8([[2, 1]])),
    to("bitcast_convert", i4(1, -1), np.array(0xF1, np.uint8)),
    to("bitcast_convert", np.uint8(5), np.array([1, 0, 1, 0, 0, 0, 0, 0], bool)),
    Case("chlo.broadcast_add", [[[1], [2]], [10, 20]], expected=[[11, 21], [12, 22]]),
    Case(
        "chlo.broadcast_subtract",
        [[10, 20], [[1, 2, 3], [4, 5, 6]]],
        {"broadcast_dimensions": [0]},
        expected=[[9, 8, 7], [16, 15, 14]],
    ),
    Case("chlo.broadcast_compare", [[1, 2], 2], direction("GE", "chlo"), expected=[False, True]),
    Case("chlo.broadcast_select", [[[True], [False]], [1, 2], 0], expected=[[1, 2], [0, 0]]),
    Case(
        "chlo._asin_acos_kernel",
        [np.complex64([-0.6, 0.75j, 1.25])],
        expected=np.complex64([0.8, 1.25 + np.log(2) * 1j, np.log(2) * 1j]),
    ),
    Case("chlo.mulhi", [np.int64([-(2**62), 2**62]), np.int64([8, 8])], expected=[-2, 2]),
    Case(
        "chlo.next_after",
        [np.array(1, bfloat16), np.array(2, bfloat16)],
        {},
        (),
        1 + 2**-7,
        tolerance=0,
    ),
    Case("chlo.is_neg_inf", [[-INF, INF, NAN]], expected=[True, False, False]),
]
test_kernel = kernel_test(CASES)


@pytest.mark.parametrize(("name", "negative"), [("maximum", False), ("minimum", True)])
def test_extremes_order_the_zeros(name, negative):
    (result,) = run(hlo(name, [[0.0, -0.0], [-0.0, 0.0]], None))
    assert np.signbit(result).tolist() == [negative, negative]


def test_a_wide_run_keeps_its_digits():
    (result,) = run(hlo("add", [1.0, 2.0**-40], None), wide=True)
    assert result == 1 + 2.0**-40


def test_a_wide_run_casts_the_bits_of_the_declared_type():
    (result,) = run(BITCAST, wide=True)
    assert result.tolist() == BITCAST.expected.tolist()
