"""Cases for the gradients of reductions, scans and segment ops."""

import numpy as np

from tests.rewrites.gradients.harness import Case, complex_uniform, floats, uniform

X, ROWS, Z = uniform(2, 3, 4), uniform(5, 2), complex_uniform(2, 3)
SORTED, UNSORTED = [0, 0, 2, 2, 2], [2, -1, 0, 2, 0]
ZEROS = np.array([[2, 0, 3, 4], [0, 5, 0, 2], [1, 2, 3, 0]], np.float32)
TIES = np.array([[1, 3, 3], [2, 2, 2]], np.float32)
MANNERS = [{"exclusive": e, "reverse": r} for e in (False, True) for r in (False, True)]
KEEP = {"keep_dims": True}
THIRDS = [1 / 3] * 3

CASES = [
    *(
        case
        for op in ("tf.Sum", "tf.Mean", "tf.Max", "tf.Prod")
        for case in (
            Case(op, [X, -2], constants=[1]),
            Case(op, [X, np.array([2, 0])], KEEP, constants=[1]),
            Case(op, [X, [-1, 1]]),
            Case(op, [X, np.zeros(0, np.int32)], constants=[1]),
        )
    ),
    Case("tf.Sum", [X, [0, 1, 2]], constants=[1]),
    Case("tf.Sum", [X, np.int64(1)]),
    Case("tf.Mean", [uniform(), np.zeros(0, np.int32)], constants=[1]),
    Case("tf.Mean", [uniform(0, 3), 1], constants=[1]),
    Case("tf.Mean", [Z, 1], constants=[1]),
    Case("tf.Min", [X, [0, 2]], constants=[1]),
    Case("tf.EuclideanNorm", [X, [0, 2]], constants=[1]),
    Case("tf.EuclideanNorm", [Z, 1], KEEP, constants=[1], oracle=False),
    Case("tf.L2Loss", [X]),
    Case("tf.TopKV2", [X, 3], constants=[1]),
    Case("tf.TopKV2", [uniform(5), 2]),
    Case("tf.Max", [TIES, 1], constants=[1], expected=[[0, 0.5, 0.5], THIRDS], smooth=False),
    Case("tf.Min", [TIES, 1], constants=[1], expected=[[1, 0, 0], THIRDS], smooth=False),
    Case("tf.Prod", [Z, [1, 0]], constants=[1]),
    Case("tf.Prod", [uniform(2, 0, 3), [0, 2]], constants=[1]),
    Case("tf.Prod", [ZEROS, 1], constants=[1], expected=[[0, 24, 0, 0], [0] * 4, [0, 0, 0, 6]]),
    *(Case(op, [X, -2], way, [1]) for op in ("tf.Cumsum", "tf.Cumprod") for way in MANNERS),
    Case("tf.Cumprod", [Z, 1], oracle=False),
    # TensorFlow gives 0 for an element that is zero.
    *(Case("tf.Cumprod", [ZEROS, 1], way, [1], oracle=False) for way in MANNERS),
    Case("tf.Cumprod", [floats(2, 0, 3), 0], expected=[1, 8, 0], oracle=False),
    *(
        case
        for kind in ("Sum", "Max", "Min", "Prod")
        for case in (
            Case(f"tf.Segment{kind}", [ROWS, SORTED], oracle=kind != "Prod"),
            Case(f"tf.Segment{kind}V2", [ROWS, SORTED, 4], constants=[2], oracle=False),
            Case(f"tf.UnsortedSegment{kind}", [ROWS, UNSORTED, 4], constants=[2]),
        )
    ),
    Case("tf.UnsortedSegmentSum", [X, [[1, 0, 1], [2, 2, 0]], 3], constants=[1, 2]),
    Case("tf.UnsortedSegmentSum", [X, np.array([[1, -1, 1], [2, 2, 0]]), np.int64(3)]),
    Case("tf.UnsortedSegmentProd", [ZEROS.T, [0, 0, 0, 1], 2], constants=[2]),
    Case("tf.SegmentMean", [ROWS, SORTED]),
    Case(
        "tf.UnsortedSegmentMax",
        [floats(0, 0, 0, -1, 4), [0, -1, 0, 0, 1], 2],
        expected=[0.5, 0, 0.5, 0, 1],
        smooth=False,
    ),
    Case("tf.SegmentMin", [floats(1, 1, 2), [0, 0, 0]], expected=[0.5, 0.5, 0], smooth=False),
    *(
        case
        for name in ("tf.SparseSegmentSum", "tf.SparseSegmentMean", "tf.SparseSegmentSqrtN")
        for case in (
            Case(name, [ROWS, [4, 1, 1, 0], [0, 0, 0, 2]]),
            Case(f"{name}WithNumSegments", [ROWS, [4, 1, 1], [0, 0, 2], 4], constants=[3]),
            Case(f"{name}Grad", [ROWS, [2, 1, 1], [0, 0, 3], 3], constants=[3], oracle=False),
        )
    ),
]
