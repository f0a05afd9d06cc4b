"""A layer that is wrong, or that irstep cannot run, gives a clear error and never a value."""

import numpy as np
import pytest

from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import DomainError, LimitError, UnsupportedError
from tests.ir.dialects.harness import Case, build, run
from tests.ir.dialects.nn.inputs import normal

X, W = normal(1, 5, 5, 4), normal(3, 3, 4, 2)
VALID = {"strides": [1, 1, 1, 1], "padding": "VALID"}
POOL = {"ksize": [1, 2, 2, 1], **VALID}

INVALID = {
    "needs rank 4": Case("tf.Conv2D", [X[0], W], VALID),
    "does not fit 4 channels": Case("tf.Conv2D", [X, W[:, :, :3]], VALID),
    "do not divide into 4 groups": Case("tf.Conv2D", [X, W[:, :, :1]], VALID),
    "does not fit in 1": Case("tf.Conv2D", [X[:, :1], W], VALID),
    "must be positive": Case("tf.Conv2D", [X, W], VALID | {"strides": [1, 0, 1, 1]}),
    "has 2 entries, needs 4": Case("tf.Conv2D", [X, W], VALID | {"strides": [1, 1]}),
    "not SAME, VALID or EXPLICIT": Case("tf.MaxPool", [X], POOL | {"padding": "FULL"}),
    "disagree: 4 and 3": Case("tf.BiasAdd", [X, normal(3)]),
    "rows of 3": Case("tfl.fully_connected", [X, normal(2, 3), None]),
    "more than the size 5": Case("tf.FractionalAvgPool", [X], {"pooling_ratio": [1, 6.0, 1, 1]}),
}
UNSUPPORTED = [
    Case("tf.Conv2D", [X, W], VALID | {"strides": [2, 1, 1, 1]}),
    Case("tf.MaxPool", [X[None]], POOL | {"data_format": "NCHW_VECT_C"}),
    Case("tf.FractionalMaxPool", [X], {"pooling_ratio": [1.0, 2.0, 2.0, 1.0]}),
    Case("tfl.resize_bilinear", [X.astype(np.uint8), [2, 2]]),
]
OUT_OF_DOMAIN = {
    "the label 4": Case("tf.SparseSoftmaxCrossEntropyWithLogits", [normal(1, 4), [4]]),
    "at least 1": Case("tf.ResizeBilinear", [X, [0, 2]]),
    "forward op gives 1x3x3x2": Case("tf.Conv2DBackpropInput", [X.shape, W, X], VALID),
    "convolve back": Case(
        "tfl.transpose_conv",
        [[1, 9, 9, 3], normal(3, 2, 2, 4), X, None],
        {"padding": "VALID", "stride_h": 1, "stride_w": 1},
    ),
    "not less than its max": Case("tf.FakeQuantWithMinMaxVars", [X, 1.0, -1.0]),
    "must rise": Case("tf.FractionalAvgPoolGrad", [X.shape, X, [0, 9], [0, 5]]),
}


@pytest.mark.parametrize("message", INVALID)
def test_the_type_rule_names_what_is_wrong(message):
    with pytest.raises(InvalidOpError, match=message):
        build(INVALID[message])


@pytest.mark.parametrize("case", UNSUPPORTED, ids=lambda case: case.op)
def test_what_is_not_implemented_says_so(case):
    with pytest.raises(UnsupportedError, match="unsupported"):
        run(case)


@pytest.mark.parametrize("message", OUT_OF_DOMAIN)
def test_values_that_the_runtime_rejects(message):
    with pytest.raises(DomainError, match=message):
        run(OUT_OF_DOMAIN[message])


@pytest.mark.parametrize(
    "case",
    [
        Case("tf.ResizeNearestNeighbor", [X, [1 << 20, 1 << 20]]),
        Case("tf.AvgPool", [X], POOL | {"ksize": [1, 1 << 20, 1 << 20, 1], "padding": "SAME"}),
    ],
    ids=lambda case: case.op,
)
def test_a_huge_tensor_is_refused_before_it_is_made(case):
    with pytest.raises(LimitError, match="memory budget"):
        run(case)
