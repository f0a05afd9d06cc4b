"""Reductions, scans, segments, products and transforms, by hand and against the real runtimes."""

import math

import numpy as np
import pytest
from ml_dtypes import bfloat16

from irstep.ir.dialects import definitions
from irstep.ir.types import I32, I64, tensor
from tests.ir.dialects.harness import Case, build, kernel_test, oracle_test

INF, NAN, LARGEST = math.inf, math.nan, float(np.finfo(np.float32).max)
_random = np.random.default_rng(0)


def normal(*shape, dtype=np.float32):
    values = _random.normal(size=shape)
    return (values + 1j * _random.normal(size=shape) if dtype == np.complex64 else values).astype(
        dtype
    )


def each(ops, inputs, expected=None, constants=(), **attributes):
    return [Case(op, inputs, attributes, constants, expected) for op in ops.split()]


def position(op, x, axis, expected, index=I32):
    results = [tensor(np.shape(expected), index)]
    return Case(op, [x, axis], {}, [1], expected, results, tf_attributes={"output_type": index})


def einsum(equation, *operands, expected=None):
    return Case("tf.Einsum", [list(operands)], {"equation": equation}, expected=expected)


M = np.array([[1, -2, 3], [4, 5, -6]], np.float32)
ROWS = np.array([[1, 2], [3, -4], [5, 6], [-7, 8]], np.float32)
TRUTHS = np.array([[True, False], [True, True]])
EMPTY, NO_AXES = np.zeros((0, 2), np.float32), np.zeros(0, np.int32)
REDUCERS = "tf.Sum tf.Mean tf.Prod tf.Max tf.Min"
TFL_REDUCERS = "tfl.sum tfl.mean tfl.reduce_prod tfl.reduce_max tfl.reduce_min"

REDUCTIONS = [
    *each("tf.Sum tfl.sum", [M, 0], [5, 3, -3], [1]),
    *each("tf.Sum tfl.sum", [M, [-1]], [[2], [3]], [1], keep_dims=True),
    *each("tf.Sum tfl.sum", [M, [1, 0]], 5),
    *each("tf.Sum tfl.sum", [M, NO_AXES], M, [1]),
    *each("tfl.sum", [M, [1, -1]], [2, 3], [1]),
    *each("tf.Sum", [np.array([100, 100], np.int8), 0], -56),
    *each("tf.Sum", [np.ones(600, bfloat16), 0], 600),
    *each("tf.Mean tfl.mean", [M, 0], [2.5, 1.5, -1.5], [1]),
    *each("tf.Mean tfl.mean", [M.astype(np.int32), 0], [2, 1, -1], [1]),
    *each("tf.Mean", [np.array([100, 120], np.int8), 0], 110),
    Case("tf.Mean", [np.full(4, 60000, np.float16), 0], expected=60000, xla=True),
    *each("tf.Mean", [EMPTY, 0], [NAN, NAN]),
    *each("tf.Prod tfl.reduce_prod", [M, 1], [-6, -120], [1]),
    *each("tf.Max tfl.reduce_max", [M, 1], [3, 5], [1]),
    *each("tf.Min tfl.reduce_min", [M, 1], [-2, -6], [1]),
    *each("tf.Max", [EMPTY, 0], [-INF, -INF]),
    *each("tf.Min", [EMPTY.astype(np.int8), 0], [127, 127]),
    *each("tf.Max tf.Min", [[1.0, NAN, 2.0], 0], NAN),
    *each("tf.All tfl.reduce_all", [TRUTHS, 1], [False, True], [1]),
    *each("tf.Any tfl.reduce_any", [~TRUTHS, 1], [True, False], [1]),
    *each("tf.EuclideanNorm", [[3.0, -4.0], 0], 5),
    *each(f"{REDUCERS} {TFL_REDUCERS}", [normal(2, 3, 4, 2), [2, 0]], constants=[1]),
    *each(REDUCERS, [normal(3, 5, dtype=np.float16), [1]], keep_dims=True),
    *each(f"{REDUCERS} {TFL_REDUCERS}", [2.0, NO_AXES], 2),
    *(position(op, M, -1, [2, 1]) for op in ("tf.ArgMax", "tfl.arg_max")),
    *(position(op, M, 0, [0, 0, 1], I64) for op in ("tf.ArgMin", "tfl.arg_min")),
    *(position(op, [[1, 7, 7]], 1, [1]) for op in ("tf.ArgMax", "tfl.arg_max")),
    *(position(op, [[1.0, NAN, 3.0]], 1, [2]) for op in ("tf.ArgMax", "tfl.arg_max")),
    *(position(op, [[1.0, NAN, 3.0]], 1, [0]) for op in ("tf.ArgMin", "tfl.arg_min")),
    Case("tfl.arg_max", [M[0], 0], {"output_type": 2}, [1], 2, [tensor([], I32)]),
    position("tf.ArgMax", [[NAN, 1.0, 3.0]], 1, [2]),
    *each("tf.Cumsum tfl.cumsum", [M, 1], [[1, -1, 2], [4, 9, 3]]),
    *each("tf.Cumsum tfl.cumsum", [M, -1], [[1, 3, 0], [-1, -6, 0]], exclusive=True, reverse=True),
    *each("tf.Cumprod", [M, 0], [[1, 1, 1], [1, -2, 3]], exclusive=True),
    *each("tf.Cumprod", [M, 1], [[-6, -6, 3], [-120, -30, -6]], reverse=True),
    *each("tf.CumulativeLogsumexp", [[0.0, 0.0], 0], [0, math.log(2)]),
]

SORTED, LOOSE, PICKS = [0, 0, 2, 2], [2, 0, -1, 2], [3, 0, 0, 1]
SEGMENTS = [
    *each("tfl.segment_sum", [ROWS, [0, 1, 1, 1]], [[1, 2], [1, 10]], [1]),
    *each("tf.SegmentSum", [ROWS, SORTED], [[4, -2], [0, 0], [-2, 14]], [1]),
    *each("tf.SegmentMean", [ROWS, SORTED], [[2, -1], [0, 0], [-1, 7]]),
    *each("tf.SegmentProd", [ROWS, SORTED], [[3, -8], [1, 1], [-35, 48]]),
    *each("tf.SegmentMax", [ROWS, SORTED], [[3, 2], [0, 0], [5, 8]]),
    *each("tf.SegmentMin", [ROWS, SORTED], [[1, -4], [0, 0], [-7, 6]]),
    Case("tf.SegmentMaxV2", [ROWS[:, 0], SORTED, 3], {}, [2], [3, -LARGEST, 5], xla=True),
    *(Case(f"tf.Segment{kind}V2", [ROWS, SORTED, 4], xla=True) for kind in ("Sum", "Prod", "Min")),
    *(
        case
        for kind, expected in (
            ("Sum", [[3, -4], [0, 0], [-6, 10]]),
            ("Prod", [[3, -4], [1, 1], [-7, 16]]),
            ("Max", [[3, -4], [-LARGEST, -LARGEST], [1, 8]]),
            ("Min", [[3, -4], [LARGEST, LARGEST], [-7, 2]]),
        )
        for case in each(
            f"tf.UnsortedSegment{kind} tfl.unsorted_segment_{kind.lower()}",
            [ROWS, LOOSE, 3],
            expected,
            [2],
        )
    ),
    *each("tf.UnsortedSegmentSum", [M, [[0, 1, 0], [1, 1, 0]], 2], [-2, 7]),
    *each("tf.UnsortedSegmentSum", [M[0], 1, 2], [[0, 0, 0], [1, -2, 3]]),
    *each("tf.UnsortedSegmentSum", [EMPTY, NO_AXES, 1], [[0, 0]]),
    *each("tf.UnsortedSegmentMax", [[-INF], [0], 1], [-LARGEST]),
    *each("tf.UnsortedSegmentMin", [np.array([3], np.int64), [1], 2], [2**63 - 1, 3]),
    *each("tf.UnsortedSegmentMax", [np.array([3], bfloat16), [1], 2]),
    *each("tf.SparseSegmentSum", [ROWS, PICKS, SORTED], [[-6, 10], [0, 0], [4, -2]], [2]),
    *each("tf.SparseSegmentMean", [ROWS, PICKS, SORTED], [[-3, 5], [0, 0], [2, -1]]),
    *each("tf.SparseSegmentSqrtN", [ROWS, PICKS, [0, 0, 0, 0]], [[-1, 4]]),
    *each("tf.SparseSegmentMeanGrad", [[2.0, 9.0, 8.0], PICKS, SORTED, 5], [5, 4, 0, 1, 0], [3]),
    *(
        Case(f"tf.SparseSegment{kind}{end}", [ROWS[:rows], PICKS, SORTED, 5], constants=[3])
        for kind in ("Sum", "Mean", "SqrtN")
        for end, rows in (("WithNumSegments", 4), ("Grad", 3))
    ),
    *each("tf.Bincount", [[1, 1, 5, 0], 3, NO_AXES], [1, 2, 0], [1]),
    *each("tf.Bincount", [[1, 1, 5, 0], 3, ROWS[:, 0]], [-7, 4, 0]),
]

GRAM = [[14, -24], [-24, 77]]
BATCHED = "tf.BatchMatMulV2 tfl.batch_matmul"
PRODUCTS = [
    *each("tf.MatMul tf.SparseMatMul", [M, M], GRAM, transpose_b=True),
    *each("tf.MatMul", [M.T, M.T], GRAM, transpose_a=True),
    *each("tf.MatMul", [[[2**30, 2**30]], [[2], [1]]], [[-(2**30)]]),
    *each("tf.MatMul", [np.ones((1, 600), bfloat16), np.ones((600, 1), bfloat16)], [[600]]),
    *each("tf.MatMul", [normal(3, 2, dtype=np.complex64)] * 2, transpose_a=True),
    *each(f"tf.BatchMatMul {BATCHED}", [M[None], M[None]], [GRAM], adj_y=True),
    *each(BATCHED, [normal(2, 1, 4, 3), normal(5, 4, 2)], adj_x=True),
    *each("tf.BatchMatMulV2", [np.complex64([[1j]]), np.complex64([[1j]])], [[1]], adj_x=True),
    Case(
        "tf.BatchMatMulV3",
        [np.full((1, 2), 100, np.int8), np.full((2, 1), 100, np.int8)],
        expected=[[20000]],
        results=[tensor([1, 1], I32)],
        tf_attributes={"Tout": I32},
        xla=True,
    ),
    einsum("ij,kj->ik", M, M, expected=GRAM),
    einsum("ij->j", M, expected=[5, 3, -3]),
    einsum("ii->", M[:, :2], expected=6),
    einsum("i->ii", M[:, 0], expected=[[1, 0], [0, 4]]),
    einsum("...ij,j...->i...", normal(2, 1, 3, 4), normal(4, 5)),
    einsum("abcd,aecd->aceb", normal(2, 3, 4, 5), normal(2, 6, 4, 5)),
    einsum("ab,bc->ac", normal(2, 3, dtype=np.float16), normal(3, 4, dtype=np.float16)),
    *each("tf.Cross", [M[0], M[1]], [-3, 18, 13]),
]

SIGNAL, SPECTRUM = np.array([1, 2, 3, 4], np.float32), np.complex64([10, -2 + 2j, -2, -2 - 2j])
TRANSFORMS = [
    *each("tf.FFT", [SIGNAL.astype(np.complex64)], SPECTRUM),
    *each("tf.IFFT", [SPECTRUM], SIGNAL),
    *each("tf.RFFT", [SIGNAL, [4]], SPECTRUM[:3], [1]),
    *each("tf.RFFT", [SIGNAL, [2]], [3, -1], [1]),
    *each("tf.IRFFT", [SPECTRUM[:3], [4]], SIGNAL, [1]),
    *each("tf.RFFT2D tfl.rfft2d", [M, [2, 2]], [[8, 2], [-10, 4]], [1]),
    *each("tfl.rfft2d", [normal(2, 3, 5), [4, 8]], constants=[1]),
    *each("tf.FFT2D tf.IFFT2D tf.FFT3D tf.IFFT3D", [normal(2, 3, 4, 5, dtype=np.complex64)]),
    *each("tf.RFFT3D", [normal(2, 3, 4, 5), [3, 3, 5]], constants=[1]),
    *each("tf.IRFFT2D", [normal(2, 4, 3, dtype=np.complex64), [3, 5]], constants=[1]),
    *each("tf.IRFFT3D", [normal(3, 4, 5, dtype=np.complex64), [3, 4, 6]]),
]

CASES = [*REDUCTIONS, *SEGMENTS, *PRODUCTS, *TRANSFORMS]
test_kernel = kernel_test(CASES)
test_oracle = oracle_test(CASES)


@pytest.mark.parametrize(
    ("case", "shape", "flops"),
    [
        (Case("tf.Sum", [normal(2, 3, 4), [1]], constants=[1]), (2, 4), 16),
        (Case("tf.Mean", [normal(2, 3), 0], {"keep_dims": True}, [1]), (1, 3), 6),
        (Case("tf.Sum", [normal(2, 3, 4), [1]]), (None, None), None),
        (Case("tfl.sum", [normal(2, 3, 4), [1, 1]]), None, None),
        (Case("tf.MatMul", [normal(3, 2), normal(3, 5)], {"transpose_a": True}), (2, 5), 60),
        (Case("tf.BatchMatMulV2", [normal(7, 2, 3), normal(3, 5)]), (7, 2, 5), 420),
        (einsum("...j,jk->...k", normal(7, 2, 3), normal(3, 5)), (7, 2, 5), 420),
        (einsum("ij->ji", M), (3, 2), 0),
        (Case("tf.AddN", [[M, M, M]]), (2, 3), 12),
        (Case("tf.UnsortedSegmentSum", [ROWS, LOOSE, 3], constants=[2]), (3, 2), 8),
        (Case("tf.SparseSegmentSum", [ROWS, [0], [2]], constants=[2]), (3, 2), 2),
        (Case("tf.RFFT", [normal(3, 8), [8]], constants=[1]), (3, 5), 576),
    ],
)
def test_shape_and_flops(case, shape, flops):
    op, _ = build(case)
    assert op.result.type.shape == shape
    assert definitions()[op.name].flops(op) == flops
