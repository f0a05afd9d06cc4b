"""Ops that gather, scatter, search, and work on diagonals."""

import ml_dtypes
import numpy as np

from tests.ir.dialects.array.cases import EMPTY, M, T, both
from tests.ir.dialects.harness import Case, kernel_test, oracle_test

f32, i32 = np.float32, np.int32
RANK4 = np.arange(120, dtype=f32).reshape(2, 3, 4, 5)
PICKS = np.random.default_rng(0).integers(0, 3, (2, 3, 2)).astype(i32)


def gathered(x, indices, axis, batch):
    """The definition, one batch at a time."""
    if batch == 0:
        return np.take(x, indices, axis)
    return np.stack([gathered(a, b, axis - 1, batch - 1) for a, b in zip(x, indices, strict=True)])


def gathers(axis, batch):
    expected = gathered(RANK4, PICKS, axis % 4, batch % 3)
    return [
        Case("tf.GatherV2", [RANK4, PICKS, axis], {"batch_dims": batch}, [2], expected),
        Case("tfl.gather", [RANK4, PICKS], {"axis": axis, "batch_dims": batch}, (), expected),
    ]


def bands(k, align):
    """Reading a band, writing it into other matrices, and making matrices of it."""
    count, length = k[1] - k[0] + 1, min(3 + min(k[1], 0), 4 - max(k[0], 0))
    packed = RANK4[:, 0, :count, :length] + 100
    packed = packed[:, 0] if count == 1 else packed
    version, options = ("V3", {"align": align}) if align else ("V2", {})
    return [
        Case(f"tf.MatrixDiagPart{version}", [T, k, -1.0], options, [1]),
        Case(f"tf.MatrixSetDiag{version}", [T, packed, k], options),
        Case(f"tf.MatrixDiag{version}", [packed, k, -1, -1, 9.0], options, [1, 2, 3]),
        Case(f"tf.MatrixDiag{version}", [packed, k, 3, 4, 9.0], options, [1, 2, 3]),
    ]


CASES = [
    *(
        c
        for pair in [(1, 0), (-1, 0), (1, 1), (3, 1), (-2, 2), (3, -1), (2, -2)]
        for c in gathers(*pair)
    ),
    Case("tf.GatherV2", [M, 2, 1], expected=[3, 6]),
    Case("tf.GatherV2", [M[0], 2, 0], constants=[2], expected=3),
    Case("tf.GatherV2", [M, [2, 0], 1], {"batch_dims": 1}, [2], [3, 4]),
    Case("tf.GatherV2", [M, EMPTY, 0], constants=[2], expected=np.zeros((0, 3))),
    Case("tf.Gather", [M, [1, 1]], expected=M[[1, 1]]),
    Case("tfl.embedding_lookup", [[1, 0], M], expected=M[::-1]),
    *both("GatherNd", "gather_nd", [M, [[1, 2], [0, 1]]], expected=[6, 2]),
    *both("GatherNd", "gather_nd", [M, [[[1]]]], expected=[[[4, 5, 6]]]),
    Case("tf.GatherNd", [M, [1, 0]], expected=4),
    Case("tf.GatherNd", [M, [[1, 0], [0, 3]]], {"bad_indices_policy": "IGNORE"}, expected=[4, 0]),
    Case(
        "tf.ScatterNd",
        [[[-1], [1], [2]], [5.0, 6.0, 7.0], [2]],
        {"bad_indices_policy": "IGNORE"},
        expected=[0, 6],
    ),
    Case("tf.GatherNd", [M, EMPTY.reshape(2, 0)], expected=[M, M]),
    *both("ScatterNd", "scatter_nd", [[[2], [0], [2]], M[0], [4]], {}, [2], [2, 0, 4, 0]),
    Case("tf.ScatterNd", [[[1, 0]], [5.0], [2, 2]], expected=[[0, 0], [5, 0]]),
    Case(
        "tf.ScatterNd",
        [[[1], [1]], M.astype(ml_dtypes.bfloat16), [2, 3]],
        {},
        [2],
        [[0] * 3, [5, 7, 9]],
    ),
    *(
        Case(f"tf.{name}", [M, [[0, 1], [1, 2], [0, 1]], [5.0, 1.0, 4.0]], expected=expected)
        for name, expected in {
            "TensorScatterUpdate": [[1, 4, 3], [4, 5, 1]],
            "TensorScatterAdd": [[1, 11, 3], [4, 5, 7]],
            "TensorScatterSub": [[1, -7, 3], [4, 5, 5]],
            "TensorScatterMin": [[1, 2, 3], [4, 5, 1]],
            "TensorScatterMax": [[1, 5, 3], [4, 5, 6]],
            "ScatterNdNonAliasingAdd": [[1, 11, 3], [4, 5, 7]],
        }.items()
    ),
    Case("tf.TensorScatterUpdate", [M, [1], M[0]], expected=[M[0], M[0]], xla=True),
    *both("SparseToDense", "sparse_to_dense", [[0, 2], [3], [5.0, 6.0], 1.0], {}, [1], [5, 1, 6]),
    Case("tf.SparseToDense", [[0, 2], [3], 5.0, 1.0], expected=[5, 1, 5]),
    Case("tf.SparseToDense", [[[0, 1], [1, 0]], [2, 2], [7, 8], 0], expected=[[0, 7], [8, 0]]),
    Case(
        "tf.DynamicStitch",
        [[i32([2, 0]), i32(1), i32(2)], [M, -M[0], -M[1]]],
        {},
        [0],
        [M[1], -M[0], -M[1]],
    ),
    Case(
        "tf.DynamicPartition",
        [M, [[0, 2, 0], [2, 2, 0]]],
        {"num_partitions": 3},
        (),
        ([1, 3, 6], [], [2, 4, 5]),
    ),
    Case("tf.Diag", [[1, 2]], expected=[[1, 0], [0, 2]]),
    Case("tf.Diag", [M]),
    Case("tf.InplaceSub", [M, [1], M[:1]], expected=[[1, 2, 3], [3, 3, 3]]),
    Case("tf.DiagPart", [RANK4[:, :, :2, :3]], expected=[[0, 21, 42], [65, 86, 107]]),
    *both("MatrixDiag", "matrix_diag", [M[:, :2]], expected=[[[1, 0], [0, 2]], [[4, 0], [0, 5]]]),
    Case("tf.MatrixDiagPart", [T], expected=[[0, 5, 10], [12, 17, 22]]),
    *both("MatrixSetDiag", "matrix_set_diag", [M, [8.0, 9.0]], expected=[[8, 2, 3], [4, 9, 6]]),
    Case("tf.MatrixDiagPartV3", [M, [-1, 2], 0.0], {}, [1], [[0, 3], [2, 6], [1, 5], [4, 0]]),
    Case("tf.MatrixDiagV3", [[1, 2], -1, -1, -1, 0], expected=[[0, 0, 0], [1, 0, 0], [0, 2, 0]]),
    *(
        case
        for k in ([1, 1], [-1, 2], [-2, -1], [1, 3])
        for align in (None, "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT")
        for case in bands(k, align)
    ),
    Case("tf.MatrixBandPart", [M, 0, 1], expected=[[1, 2, 0], [0, 5, 6]]),
    Case("tf.MatrixBandPart", [M, -1, 0], expected=[[1, 0, 0], [4, 5, 0]]),
    *both("TopKV2", "topk_v2", [[[1.0, 3.0, 1.0, 3.0]], 3], {}, [1], ([[3, 3, 1]], [[1, 3, 0]])),
    Case("tf.TopKV2", [i32([-(2**31), 0, 5]), 3], expected=([5, 0, -(2**31)], [2, 1, 0])),
    Case("tf.TopKV2", [M, 0], constants=[1], expected=np.zeros((2, 0))),
    Case("tf.InTopKV2", [[[1.0, 1.0, 0.0]] * 3, [1, 2, 3], 1], expected=[True, False, False]),
    *both(
        "Unique",
        "unique",
        [[4, 1, 4, 2]],
        expected=([4, 1, 2], [0, 1, 0, 2]),
        lite={"idx_out_type": i32},
    ),
    Case(
        "tf.UniqueWithCounts",
        [[4.0, np.nan, 4.0, np.nan]],
        expected=([4, np.nan, np.nan], [0, 1, 0, 2], [2, 1, 1]),
    ),
    Case("tf.ListDiff", [[3, 1, 2, 3], [1]], expected=([3, 2, 3], [0, 2, 3])),
    Case("tf.LowerBound", [M, [[2.0], [9.0]]], expected=[[1], [3]]),
    Case("tf.UpperBound", [M, [[2.0], [0.0]]], expected=[[2], [0]]),
]

test_kernel = kernel_test(CASES)
test_oracle = oracle_test(CASES)
