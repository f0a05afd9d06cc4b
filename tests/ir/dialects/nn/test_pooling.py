"""Pooling and resizing agree with values worked out by hand, and with the runtimes."""

from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest

from tests.ir.dialects.harness import Case, each_case, kernel_test, oracle_test, run
from tests.ir.dialects.nn.inputs import channels_first, image, normal, tied


def window(ksize, strides, padding, **more):
    return {"ksize": [1, *ksize, 1], "strides": [1, *strides, 1], "padding": padding, **more}


def lite_window(activation):
    return {
        **{"filter_height": 3, "filter_width": 2, "stride_h": 2, "stride_w": 1},
        **{"padding": "SAME", "fused_activation_function": activation},
    }


def fractions(rows, columns, **more):
    return {"pooling_ratio": [1.0, rows, columns, 1.0], **more}


X, VOLUME, GRID = normal(2, 7, 6, 3), normal(1, 5, 4, 6, 2), image([[-1, -2, -3], [-4, -5, -9]])
HALVES = window((2, 2), (2, 2), "SAME")
NCHW = {"ksize": [1, 1, 3, 2], "strides": [1, 1, 2, 1], "padding": "SAME", "data_format": "NCHW"}
SEEDED = {"deterministic": True, "seed": 7, "seed2": -3}
SAMPLING = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
DIFFERENTIABLE = [
    *(
        case
        for op in ("tf.MaxPool", "tf.AvgPool")
        for case in (
            Case(op, [X], window((3, 2), (2, 1), "VALID")),
            Case(op, [X], window((4, 3), (2, 3), "SAME")),
            Case(op, [channels_first(X)], NCHW, xla=True),
            Case(f"{op}3D", [VOLUME], window((2, 3, 2), (2, 1, 3), "SAME")),
            Case(f"{op}3D", [VOLUME], window((2, 3, 2), (1, 1, 2), "VALID")),
        )
    ),
    Case(
        "tf.MaxPool",
        [X],
        window((3, 2), (2, 2), "EXPLICIT", explicit_paddings=[0, 0, 2, 1, 0, 1, 0, 0]),
    ),
    Case("tf.MaxPoolV2", [X, [1, 3, 2, 1], [1, 2, 2, 1]], {"padding": "SAME"}, [1, 2]),
    *(
        Case(op, [normal(2, 17, 11, 2)], fractions(1.44, 2.6, **SEEDED, **mode))
        for op in ("tf.FractionalMaxPool", "tf.FractionalAvgPool")
        for mode in ({}, {"overlapping": True}, {"pseudo_random": True})
    ),
    *(
        Case(op, [X, size], mode, [1])
        for op in ("tf.ResizeBilinear", "tf.ResizeNearestNeighbor")
        for mode in SAMPLING
        for size in ([3, 11], [14, 1])
    ),
]


def gradient_of(case):
    """The gradient op's case, and its dy."""
    x, *parameters = case.inputs
    y, *edges = run(case)
    dy, attributes, constants = normal(*y.shape, seed=1), case.attributes, ()
    if "Fractional" in case.op:
        attributes = {"overlapping": attributes.get("overlapping", False)}
        inputs = [x, y, dy, *edges] if "Max" in case.op else [np.array(x.shape), dy, *edges]
    elif "Resize" in case.op:
        inputs = [dy, x if "Bilinear" in case.op else x.shape[1:3]]
    else:
        inputs = [x, y, dy, *parameters] if "Max" in case.op else [x.shape, dy]
        constants = (3, 4) if "Max" in case.op else (0,)
    op = case.op.replace("V2", "GradV2") if "V2" in case.op else f"{case.op}Grad"
    return Case(op, inputs, attributes, constants, xla=case.xla), dy


def second_gradient_of(case):
    first, _ = gradient_of(case)
    x, y, _, *parameters = first.inputs
    inputs = [x, y, normal(*x.shape, seed=2), *parameters]
    return replace(first, op=first.op.replace("Grad", "GradGrad"), inputs=inputs)


TIED = [
    Case("tf.MaxPool", [tied(2, 7, 6, 3)], window((3, 3), (2, 1), "SAME")),
    Case("tf.MaxPool3D", [tied(1, 5, 4, 6, 2)], window((2, 3, 2), (2, 1, 3), "SAME")),
]
TWICE = [
    case
    for case in DIFFERENTIABLE
    if case.op.startswith("tf.Max") and not case.xla and "explicit_paddings" not in case.attributes
]
CASES = [
    *DIFFERENTIABLE,
    *(gradient_of(case)[0] for case in (*DIFFERENTIABLE, *TIED)),
    *map(second_gradient_of, (*TWICE, *TIED)),
    gradient_of(Case("tf.FractionalMaxPool", [tied(1, 9, 8, 2)], fractions(2.2, 1.5, **SEEDED)))[0],
    *(
        Case("tf.MaxPool", [GRID.astype(dtype)], HALVES, expected=image([[-1, -3]]))
        for dtype in (np.float32, np.float16, ml_dtypes.bfloat16, np.int8)
    ),
    Case("tf.AvgPool", [GRID], HALVES, expected=image([[-3, -6]])),
    Case(
        "tf.MaxPool",
        [X],
        {"ksize": [1, 1, 1, 3], "strides": [1, 1, 1, 3], "padding": "VALID"},
        expected=X.max(-1, keepdims=True),
    ),
    Case(
        "tf.MaxPoolGrad",
        [image([[0, 5], [5, 5]]), image([[5]]), image([[2]])],
        HALVES,
        expected=image([[0, 2], [0, 0]]),
    ),
    Case("tf.MaxPoolV2", [GRID, *[[1, 2, 2, 1]] * 2], {"padding": "VALID"}, expected=image([[-1]])),
    Case(
        "tf.FractionalAvgPool",
        [GRID.astype(np.int32)],
        fractions(2.0, 1.0),
        expected=(image([[-2, -3, -6]]), [0, 2], [0, 1, 2, 3]),
    ),
    Case("tfl.max_pool_2d", [GRID + 4], lite_window("RELU6"), expected=image([[3, 2, 1]])),
    Case("tfl.average_pool_2d", [GRID + 4], lite_window("RELU"), expected=image([[1, 0, 0]])),
    *(Case(op, [X], lite_window("NONE")) for op in ("tfl.max_pool_2d", "tfl.average_pool_2d")),
    *(
        Case(op, [X, size], mode, [1])
        for op in ("tfl.resize_bilinear", "tfl.resize_nearest_neighbor")
        for mode in SAMPLING
        for size in ([3, 11], [14, 1], [14, 12])
    ),
    *(
        Case(op, [image([[0, 12]], np.int32), [1, 4]], mode, expected=image([row]))
        for op, rows in {
            "tf.ResizeBilinear": ([0, 6, 12, 12], [0, 4, 8, 12], [0, 3, 9, 12]),
            "tf.ResizeNearestNeighbor": [[0, 0, 12, 12]] * 3,
        }.items()
        for mode, row in zip(SAMPLING, rows, strict=True)
    ),
]

test_kernel = kernel_test(CASES)
test_oracle = oracle_test(CASES)


@each_case(DIFFERENTIABLE)
def test_gradients_match_finite_differences(case):
    backward, dy = gradient_of(case)
    x, *parameters = case.inputs
    direction, step = normal(*x.shape, dtype=np.float64, seed=3), 1e-7
    ahead, behind = (
        run(replace(case, inputs=[x + sign * step * direction, *parameters]), wide=True)[0]
        for sign in (1, -1)
    )
    slope = ((ahead - behind) * dy).sum() / (2 * step)
    assert (run(backward, wide=True)[0] * direction).sum() == pytest.approx(slope, rel=1e-6)


@each_case(TWICE)
def test_the_second_gradient_is_the_transpose_of_the_first(case):
    (first, dy), second = gradient_of(case), second_gradient_of(case)
    forward = (run(first, wide=True)[0] * second.inputs[2]).sum()
    assert (run(second, wide=True)[0] * dy).sum() == pytest.approx(forward)
