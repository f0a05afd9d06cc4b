"""Ops that measure, make, reshape, join, split and reorder tensors."""

import ml_dtypes
import numpy as np

from irstep.ir.attributes import TextAttr
from irstep.ir.types import F32, I8, I32, I64, tensor
from tests.ir.dialects.array.cases import EMPTY, M, T, both
from tests.ir.dialects.harness import Case, kernel_test, oracle_test

f32, i32, i64 = np.float32, np.int32, np.int64


CASES = [
    *(Case(f"tf.{name}", [M], expected=M) for name in ("Identity", "StopGradient", "Snapshot")),
    Case("tf.IdentityN", [[M, T]], expected=(M, T)),
    Case("tf.CheckNumerics", [M], {"message": "m"}, expected=M),
    Case("tf.EnsureShape", [M], {"shape": TextAttr("#tf_type.shape<2x?>")}, (), M, oracle=False),
    *both("Shape", "shape", [T], expected=[2, 3, 4]),
    Case("tf.Shape", [M], {}, (), [2, 3], [tensor([2], I64)], tf_attributes={"out_type": i64}),
    Case("tf.ShapeN", [[M, f32(1)]], expected=([2, 3], [])),
    Case("tf.Size", [T], expected=24),
    *both("Rank", "rank", [T], expected=3),
    *both("BroadcastArgs", "broadcast_args", [[2, 1, 0], [3, 1]], expected=[2, 3, 0]),
    *(
        Case("tf.BroadcastGradientArgs", [i32(a), i32(b)], constants=constants, expected=axes)
        for constants in ((), (0, 1))
        for a, b, axes in [
            ([2, 3, 5], [1], ([], [0, 1, 2])),
            ([2, 1, 5], [3, 1], ([1], [0, 2])),
            ([1, 1, 5], [1, 3, 5], ([0, 1], [0])),
            ([1, 3], [1, 3], ([], [])),
            ([1, 3], [3], ([0], [0])),
            ([], [1, 1], ([0, 1], [0, 1])),
            ([0, 1], [], ([1], [0, 1])),
        ]
    ),
    Case(
        "tf.ConcatOffset",
        [-1, [i32([2, 2]), i32([2, 3]), i32([2, 5])]],
        expected=([0, 0], [0, 2], [0, 5]),
    ),
    Case("tf.InvertPermutation", [[3, 4, 0, 2, 1]], expected=[2, 4, 3, 0, 1]),
    *both("Reshape", "reshape", [M, [-1, 2]], {}, [1], [[1, 2], [3, 4], [5, 6]]),
    Case("tf.Reshape", [[7.0], EMPTY], expected=7),
    Case("tf.Reshape", [np.zeros((0, 6), f32), [0, -1, 2]], {}, [1], np.zeros((0, 3, 2))),
    Case("tf.Reshape", [np.zeros((0, 6), f32), [-1, 2]], {}, [1], np.zeros((0, 2))),
    *both("ExpandDims", "expand_dims", [M, -1], {}, [1], M[:, :, None]),
    *both("Squeeze", "squeeze", [M[None, :, None]], expected=M),
    Case(
        "tf.Squeeze",
        [M[None, :, None]],
        {"squeeze_dims": [-2]},
        expected=M[None],
        oracle=False,  # tf.raw_ops calls the attribute `axis`.
    ),
    *(
        Case("tf.Bitcast", [x], {}, (), y, [type_], tf_attributes={"type": y.dtype})
        for x, y, type_ in [
            (f32([1, -2]), i32([0x3F800000, -0x40000000]), tensor([2], I32)),
            (i32([258]), np.int8([[2, 1, 0, 0]]), tensor([1, 4], I8)),
            (np.int8([0, 0, -128, 63]), f32(1), tensor([], F32)),
        ]
    ),
    Case("tfl.bitcast", [f32([1])], expected=[0x3F800000], results=[tensor([1], I32)]),
    *both("ZerosLike", "zeros_like", [[np.nan, 1.0]], expected=[0, 0]),
    Case("tf.OnesLike", [[False, True]], expected=[True, True]),
    *both("Fill", "fill", [[2, 1], 7.0], {}, [0], [[7], [7]]),
    Case("tf.Fill", [EMPTY, True], expected=True),
    *both("BroadcastTo", "broadcast_to", [[[1], [2]], [1, 2, 2]], {}, [1], [[[1, 1], [2, 2]]]),
    *both("Range", "range", [7, 0, -3], {}, [0, 1, 2], [7, 4, 1]),
    *both("Range", "range", [0.0, 1.0, 0.25], expected=[0, 0.25, 0.5, 0.75]),
    Case("tf.Range", [0.0, 0.3, 0.1], constants=[0, 1, 2]),
    Case("tf.Range", [3, 3, 1], constants=[0, 1, 2], expected=[]),
    Case("tf.LinSpace", [1.0, 2.0, 3], constants=[2], expected=[1, 1.5, 2]),
    *both("OneHot", "one_hot", [[1, -1, 2], 2, 5.0, 1.0], {}, [1], [[1, 5], [1, 1], [1, 1]]),
    *both("OneHot", "one_hot", [[[1, 0]], 3, 1, 0], {"axis": 1}, [1], [[[0, 1], [1, 0], [0, 0]]]),
    *both("Where", "where", [M > 4], expected=[[1, 1], [1, 2]]),
    Case("tf.Where", [[0.0, np.nan, -0.0, 2.0]], expected=[[1], [3]]),
    Case("tf.ConcatV2", [[M, M[:, :1]], -1], {}, [1], [[1, 2, 3, 1], [4, 5, 6, 4]]),
    Case("tf.ConcatV2", [[M, M[:0]], 0], expected=M),
    Case("tf.Concat", [0, [M[1:], M[:1]]], {}, [0], [[4, 5, 6], [1, 2, 3]]),
    Case("tfl.concatenation", [[M[0], M[1]]], {"axis": -1}, expected=[1, 2, 3, 4, 5, 6]),
    Case(
        "tfl.concatenation",
        [[-M[0], M[1]]],
        {"axis": 0, "fused_activation_function": "RELU"},
        expected=[0, 0, 0, 4, 5, 6],
        oracle=False,  # TFLite refuses any activation here, though the dialect has them.
    ),
    *both(
        "Pack", "pack", [[M[0], M[1]]], {"axis": -1}, (), M.T, lite={"axis": -1, "values_count": 2}
    ),
    *both("Unpack", "unpack", [M], {"axis": -1, "num": 3}, (), ([1, 4], [2, 5], [3, 6])),
    *both(
        "Split",
        "split",
        [-1, T],
        {"num_split": 2},
        [0],
        (T[..., :2], T[..., 2:]),
        lite={"num_splits": 2},
    ),
    *both(
        "SplitV",
        "split_v",
        [M, [1, -1, 0], 1],
        {"num_split": 3},
        [1, 2],
        (M[:, :1], M[:, 1:], M[:, :0]),
        lite={"num_splits": 3},
    ),
    *both("Transpose", "transpose", [T, [2, 0, 1]], {}, [1], np.einsum("abc->cab", T)),
    Case("tf.Transpose", [M.astype(ml_dtypes.bfloat16), i64([1, 0])], expected=M.T),
    Case("tf.ConjugateTranspose", [np.complex64([[1j, 2]]), [1, 0]], expected=[[-1j], [2]]),
    *both("ReverseV2", "reverse_v2", [M, [1]], {}, [1], [[3, 2, 1], [6, 5, 4]]),
    Case("tf.ReverseV2", [M, [-1, 0]], expected=[[6, 5, 4], [3, 2, 1]]),
    Case("tf.ReverseV2", [M, EMPTY], expected=M),
    Case("tf.Reverse", [M, [True, False]], expected=[[4, 5, 6], [1, 2, 3]]),
    *both(
        "ReverseSequence",
        "reverse_sequence",
        [M, [2, 3]],
        {"seq_dim": 1, "batch_dim": 0},
        expected=[[2, 1, 3], [6, 5, 4]],
    ),
    Case("tf.ReverseSequence", [T, i64([0, 1, 2, 2])], {"seq_dim": 0, "batch_dim": 2}),
    Case("tf.Roll", [M, [1, -1, 4], [0, 1, -1]], expected=[[4, 5, 6], [1, 2, 3]]),
    *both("Tile", "tile", [M[:, :2], [1, 2]], {}, [1], [[1, 2, 1, 2], [4, 5, 4, 5]]),
    Case("tf.Tile", [M, [0, 2]], constants=[1], expected=np.zeros((0, 6))),
]

test_kernel = kernel_test(CASES)
test_oracle = oracle_test(CASES)
