"""What the math ops refuse, and in which words."""

import numpy as np
import pytest

from irstep.ir import IrstepError, parse
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import DomainError, LimitError, UnsupportedError
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.types import I8, tensor
from tests.ir.dialects.harness import Case, build, run

M, V = np.ones((2, 3), np.float32), np.ones(3, np.float32)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (Case("tf.Mul", [M, M.T]), "2x3 and 3x2 do not broadcast"),
        (Case("tf.Mul", [M]), "takes 2 operands, not 1"),
        (Case("tf.Mul", [M, 1]), "mixes elements of f32 and i32"),
        (Case("tf.Exp", [1]), "needs floating-point elements"),
        (Case("stablehlo.add", [M, V]), "needs operands of one shape"),
        (Case("chlo.broadcast_add", [M, V], {"broadcast_dimensions": [0]}), "do not broadcast"),
        (Case("chlo.broadcast_add", [M, V], {"broadcast_dimensions": [2]}), "do not place rank 1"),
        (Case("tf.Select", [[True] * 3, M, M]), "needs operands of one shape"),
        (Case("tf.SelectV2", [M, M, M]), "is of f32, not i1"),
        (Case("tf.Sum", [M, 2], constants=[1]), "axis 2 is out of range for rank 2"),
        (Case("tf.MatMul", [M, M]), "multiplies 3 columns by 2 rows"),
        (Case("tf.MatMul", [M, V]), "needs matrices"),
        (Case("tf.Einsum", [[M]], {"equation": "ij"}), "not an einsum equation"),
        (Case("tf.Einsum", [[M]], {"equation": "ij->k"}), "has the label k"),
        (Case("tf.Einsum", [[M]], {"equation": "i->i"}), "does not label the shape 2x3"),
        (Case("tf.UnsortedSegmentSum", [M, [0, 0, 0], 1]), "does not begin 2x3"),
        (Case("tf.RFFT2D", [M, [4]], constants=[1]), r"cannot take the fft_length \[4\]"),
    ],
)
def test_invalid_op(case, message):
    with pytest.raises(InvalidOpError, match=message):
        build(case)


@pytest.mark.parametrize(
    ("case", "valid"),
    [
        (Case("tf.Div", [1, 0]), range(1, 2**31)),
        (Case("tf.FloorMod", [np.int8(1), np.int8(0)]), range(1, 128)),
        (Case("tfl.floor_div", [1.0, 0.0]), None),
        (Case("tf.Pow", [2, -1]), range(2**31)),
        (Case("arith.shli", [1, 32]), range(32)),
        (Case("tf.Cast", [np.nan], results=[tensor([], I8)]), None),
        (Case("tf.Cast", [128.0], results=[tensor([], I8)]), None),
        (Case("tf.Sum", [M, 2]), range(-2, 2)),
        (Case("tf.Sum", [M, [1, -1]]), None),
        (Case("tf.UnsortedSegmentSum", [M, [0, 4], 4]), range(4)),
        (Case("tf.SegmentSum", [M, [1, 0]]), None),
        (Case("tfl.segment_sum", [M, [0, 2]]), None),
        (Case("tf.SparseSegmentSum", [M, [-1], [0]]), range(2)),
    ],
)
def test_inputs_outside_the_domain(case, valid):
    with pytest.raises(DomainError) as caught:
        run(case)
    assert caught.value.valid == valid


def test_a_fused_tanh_is_unsupported():
    with pytest.raises(UnsupportedError, match="unsupported"):
        run(Case("tfl.add", [M, M], {"fused_activation_function": "TANH"}))


@pytest.mark.parametrize(
    "case",
    [
        Case("tf.SegmentSum", [M, [0, 2**31 - 1]]),
        Case("tf.MatMul", [np.ones((10**5, 1), np.float32)] * 2, {"transpose_b": True}),
        Case("tf.RFFT", [V, [2**30]]),
    ],
)
def test_a_huge_result_is_refused_before_it_is_made(case):
    with pytest.raises(LimitError, match="memory budget"):
        run(case)


@pytest.mark.parametrize(
    "name", ["arith.addf", "stablehlo.maximum", "tf.ReluGrad", "tf.ApproximateEqual", "tf.AddN"]
)
def test_dynamic_sizes_do_not_broadcast_where_static_ones_would_not(name):
    text = f"""func.func @main(%x: T, %y: T) -> T {{
      %0 = "{name}"(%x, %y) : (T, T) -> T
      return %0 : T
    }}"""
    function = parse(text.replace("T", "tensor<?xf32>")).function()
    with pytest.raises(IrstepError, match="needs operands of one shape, not 1 and 3"):
        Interpreter().run(function, [np.ones(1, np.float32), np.ones(3, np.float32)])
