"""What array ops refuse, and how much their type rules can tell."""

import numpy as np
import pytest

from irstep.ir.build import inferred_types
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import DomainError, LimitError, UnsupportedError
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.syntax.dialect_terms import dialect_type
from irstep.ir.syntax.reader import parse
from irstep.ir.types import F32, I32, tensor
from tests.ir.dialects.array.cases import M, T
from tests.ir.dialects.harness import Case, build, each_case, run

HUGE = 1 << 20
BYTES = np.int8([[1, 2]])
COARSE = dialect_type("!quant.uniform<i8:f32, 0.5:3>")


@pytest.mark.parametrize(
    ("case", "valid"),
    [
        (Case("tf.GatherV2", [M, [3], 1]), range(3)),
        (Case("tf.GatherV2", [M, [-1], 0]), range(2)),
        (Case("tf.GatherV2", [M, [0], 2]), range(-2, 2)),
        (Case("tf.GatherNd", [M, [[0, 3]]]), range(2)),
        (Case("tf.TensorScatterAdd", [M[0], [[3]], [1.0]]), range(3)),
        (Case("tf.Transpose", [M, [0, 0]]), range(2)),
        (Case("tf.InvertPermutation", [[0, 2]]), range(2)),
        (Case("tf.StridedSlice", [M, [2], [3], [1]], {"shrink_axis_mask": 1}), range(2)),
        (Case("tf.MirrorPad", [M[0], [[3, 0]]], {"mode": "REFLECT"}), range(3)),
        (Case("tf.TopKV2", [M, 4]), range(4)),
        (Case("tf.CheckNumerics", [[np.inf]], {"message": "m"}), None),
    ],
)
def test_values_that_the_runtime_rejects(case, valid):
    with pytest.raises(DomainError) as raised:
        run(case)
    assert raised.value.valid == valid


@each_case(
    [
        Case("tf.Fill", [[HUGE, HUGE], 1.0]),
        Case("tf.Tile", [M, [HUGE, HUGE]]),
        Case("tf.Pad", [M, [[HUGE, 0], [HUGE, 0]]]),
        Case("tf.Range", [np.int64(0), np.int64(HUGE * HUGE), np.int64(1)]),
        Case("tf.OneHot", [[0] * 100, 2**30, 1.0, 0.0]),
        Case("tf.ScatterNd", [[[0, 0]], [1.0], [HUGE, HUGE]]),
    ]
)
def test_memory_budget(case):
    with pytest.raises(LimitError):
        run(case)


@each_case(
    [
        Case("tf.Reshape", [M, [4, -1]], constants=[1]),
        Case("tf.Reshape", [M, [-1, -1]], constants=[1]),
        Case("tf.Reshape", [M]),
        Case("tf.TensorScatterAdd", [M[0], [[0]], [True]]),
        Case("tf.ConcatV2", [[M, M.T], 0], constants=[1]),
        Case("tf.Pack", [[M, T]]),
        Case("tf.Squeeze", [M], {"squeeze_dims": [0]}),
        Case("tf.BroadcastTo", [M, [2, 1]], constants=[1]),
        Case("tf.Split", [1, M], {"num_split": 2}, [0]),
        Case("tf.SplitV", [M, [1, 1], 1], constants=[1, 2]),
        Case("tf.Slice", [M, [1, 0], [2, 1]], constants=[1, 2]),
        Case("tf.StridedSlice", [M, [0], [1], [0]], constants=[3]),
        Case("tf.GatherV2", [T, [[0], [0]], 0], {"batch_dims": 1}, [2]),
        Case("tf.SpaceToDepth", [T[None]], {"block_size": 2}),
    ]
)
def test_ops_that_are_surely_wrong(case):
    with pytest.raises(InvalidOpError):
        build(case)


def test_quantized_storage_is_copied_between_equal_types():
    (result,) = run(Case("tfl.reshape", [BYTES, [2]], constants=[0, 1], input_types={0: COARSE}))
    assert result.tolist() == [1, 2]


def test_storage_is_never_taken_for_values():
    with pytest.raises(UnsupportedError, match="unsupported"):
        run(Case("tfl.embedding_lookup", [[0], BYTES], results=[tensor([1, 2], F32)]))


@each_case(
    [
        Case("tfl.strided_slice", [M[0], [0], [3], [2]], {"offset": True}),
        Case("tfl.strided_slice", [M[0], [1], [3], [1]], {"offset": True}),
        Case("tfl.strided_slice", [M, [0], [1], [1]], {"offset": True}),
        Case("tf.TensorScatterAdd", [M, [1, 0], M]),
    ]
)
def test_forms_that_the_runtime_gets_wrong(case):
    with pytest.raises(UnsupportedError, match="unsupported"):
        run(case)


def test_a_wide_bitcast_reads_the_declared_type():
    (bits,) = run(Case("tf.Bitcast", [1.0], results=[tensor([], I32)]), wide=True)
    assert bits == 0x3F800000


def test_a_wide_range_keeps_its_length():
    case = Case("tf.Range", [0.0, 0.3, 0.1])
    assert run(case, wide=True)[0].shape == run(case)[0].shape


COMPUTED_SHAPE = """
func.func @main(%x: tensor<?x6x4xf32>) -> tensor<*xf32> {
  %one = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %two = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %shape = "tf.Shape"(%x) : (tensor<?x6x4xf32>) -> tensor<3xi32>
  %six = "tf.StridedSlice"(%shape, %one, %two, %one) {shrink_axis_mask = 1 : i64}
    : (tensor<3xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  %packed = "tf.Pack"(%six) : (tensor<i32>) -> tensor<1xi32>
  %dims = "tf.ConcatV2"(%packed, %shape, %zero)
    : (tensor<1xi32>, tensor<3xi32>, tensor<i32>) -> tensor<?xi32>
  %y = "tf.BroadcastTo"(%x, %dims) : (tensor<?x6x4xf32>, tensor<?xi32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
"""


def test_type_rules_see_through_a_computed_shape():
    function = parse(COMPUTED_SHAPE).function()
    assert inferred_types(function.body.last.previous) == [tensor([6, None, 6, 4], F32)]
    assert Interpreter().run(function, [np.ones((5, 6, 4), np.float32)])[0].shape == (6, 5, 6, 4)
