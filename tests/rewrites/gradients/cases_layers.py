"""Cases for the gradients of convolutions, pooling, normalisation and losses."""

import numpy as np

from tests.ir.dialects.harness import run
from tests.rewrites.gradients.harness import Case, uniform

IMAGE, VOLUME, LOGITS = uniform(2, 6, 5, 2), uniform(1, 4, 3, 4, 2), uniform(3, 4)
FIRST = uniform(2, 2, 6, 5)
"""An image with its channels first."""
FILTER, CUBE = uniform(3, 2, 2, 3), uniform(2, 2, 1, 2, 3)
NCHW = {"data_format": "NCHW"}
STRIDED = {"strides": [1, 2, 2, 1], "padding": "SAME"}
DILATED = {"strides": [1, 1, 1, 1], "padding": "VALID", "dilations": [1, 2, 1, 1]}
PADDED = {
    "strides": [1, 1, 1, 1],
    "padding": "EXPLICIT",
    "explicit_paddings": [0, 0, 1, 0, 0, 1, 0, 0],
}
SOLID = {"strides": [1, 2, 1, 2, 1], "padding": "SAME"}
WINDOW = {"ksize": [1, 3, 2, 1], **STRIDED}
WINDOW_3D = {"ksize": [1, 2, 2, 3, 1], **SOLID}
WINDOW_FIRST = {"ksize": [1, 1, 3, 2], "strides": [1, 1, 2, 1], "padding": "VALID", **NCHW}
WINDOW_OPERANDS = [WINDOW["ksize"], WINDOW["strides"]]
FRACTIONS = {"pooling_ratio": [1.0, 1.5, 2.2, 1.0], "deterministic": True, "seed": 7, "seed2": 3}
RESPONSE = {"depth_radius": 1, "bias": 2.0, "alpha": 0.5, "beta": 0.75}
SCALE, OFFSET, MEAN = (uniform(2, seed=seed) for seed in range(3))
VARIANCE = uniform(2, low=0.5)
LABELS = np.array([[0.5, 0.25, 0.25, 0], [0, 1, 0, 0], [0.125, 0.125, 0.25, 0.5]], np.float32)


def like_result(op, inputs, attributes):
    """The op's result, and a dy for it."""
    y = run(Case(op, inputs, attributes))[0]
    return y, uniform(*y.shape, seed=5)


def backprops(op, suffix, x, w, attributes, by_example=False, **more):
    _, dy = like_result(op, [x, w], attributes)
    named = [x, w] if by_example else [list(x.shape), list(w.shape)]
    yield Case(f"{op}BackpropInput{suffix}", [named[0], w, dy], attributes, [0], **more)
    yield Case(f"{op}BackpropFilter{suffix}", [x, named[1], dy], attributes, [1], **more)


def max_pools(names, x, attributes, window=()):
    pool, grad, second = (f"tf.{name}" for name in names.split())
    y, dy = like_result(pool, [x, *window], attributes)
    given = range(3, 3 + len(window))
    yield Case(pool, [x, *window], attributes, range(1, 1 + len(window)))
    yield Case(grad, [x, y, dy, *window], attributes, given, wrt=[2], second=x.ndim == 4)
    yield Case(
        second,
        [x, y, uniform(*x.shape, seed=6), *window],
        attributes,
        given,
        wrt=[2],
        second=x.ndim == 4,
        oracle=not window,
    )


def batch_norm(version, x, training, outputs=(0,), oracle=True, **attributes):
    attributes |= {"is_training": training, "epsilon": 0.01}
    inputs = [x, SCALE, OFFSET, MEAN, VARIANCE]
    op = f"tf.FusedBatchNorm{version}"
    return Case(op, inputs, attributes, wrt=[0, 1, 2], outputs=outputs, oracle=oracle)


def batch_norm_grad(version, x, training, **attributes):
    scratch = [np.zeros((), np.float32)] if version == "V3" else []
    return Case(
        f"tf.FusedBatchNormGrad{version}",
        [uniform(*x.shape, seed=4), x, SCALE, MEAN, VARIANCE, *scratch],
        {"is_training": training, "epsilon": 0.01, **attributes},
        wrt=range(5 if training else 3),
        outputs=[0, 1, 2],
        # In training TensorFlow works the mean and variance out from x again.
        oracle=not training,
    )


CASES = [
    Case("tf.Softmax", [uniform(2, 3, 4)]),
    Case("tf.LogSoftmax", [uniform(2, 3, 4)]),
    Case("tf.SoftmaxCrossEntropyWithLogits", [LOGITS, LABELS], outputs=[0]),
    Case("tf.SoftmaxCrossEntropyWithLogits", [LOGITS[:1], LABELS], oracle=False),
    Case("tf.SoftmaxCrossEntropyWithLogits", [LOGITS, LABELS[:1]], oracle=False),
    Case("tf.SparseSoftmaxCrossEntropyWithLogits", [LOGITS, [3, 0, 0]]),
    Case("tf.BiasAdd", [IMAGE, SCALE]),
    Case("tf.BiasAdd", [FIRST, SCALE], NCHW),
    Case("tf.BiasAddV1", [LOGITS, uniform(4)]),
    Case("tf.BiasAddGrad", [IMAGE]),
    Case("tf.BiasAddGrad", [FIRST], NCHW),
    *(
        case
        for op in ("tf.Conv2D", "tf.DepthwiseConv2dNative")
        for case in (
            Case(op, [IMAGE, FILTER], STRIDED),
            Case(op, [IMAGE, FILTER], PADDED),
            Case(op, [IMAGE, FILTER], DILATED, xla=True),
            Case(op, [FIRST, FILTER], {**STRIDED, "strides": [1, 1, 2, 2], **NCHW}, xla=True),
            *backprops(op, "", IMAGE, FILTER, STRIDED),
        )
    ),
    Case("tf.Conv2D", [IMAGE, uniform(2, 3, 1, 4)], STRIDED, xla=True),
    *backprops("tf.Conv2D", "V2", IMAGE, FILTER, STRIDED, by_example=True, oracle=False),
    Case("tf.Conv3D", [VOLUME, CUBE], SOLID),
    *backprops("tf.Conv3D", "V2", VOLUME, CUBE, SOLID),
    *backprops("tf.Conv3D", "", VOLUME, CUBE, SOLID, by_example=True, oracle=False),
    *max_pools("MaxPool MaxPoolGrad MaxPoolGradGrad", IMAGE, WINDOW),
    *max_pools(
        "MaxPoolV2 MaxPoolGradV2 MaxPoolGradGradV2", IMAGE, {"padding": "SAME"}, WINDOW_OPERANDS
    ),
    *max_pools("MaxPool3D MaxPool3DGrad MaxPool3DGradGrad", VOLUME, WINDOW_3D),
    Case("tf.MaxPool", [FIRST], WINDOW_FIRST, xla=True),
    Case("tf.MaxPool", [IMAGE], {**WINDOW, **PADDED}, second=False),
    Case(
        "tf.MaxPool",
        [np.ones((1, 2, 2, 1), np.float32)],
        {"ksize": [1, 2, 2, 1], **STRIDED},
        expected=[[[[1], [0]], [[0], [0]]]],
        smooth=False,
    ),
    Case("tf.AvgPool", [FIRST], WINDOW_FIRST, xla=True),
    *(
        case
        for op, x, window in (("tf.AvgPool", IMAGE, WINDOW), ("tf.AvgPool3D", VOLUME, WINDOW_3D))
        for case in (
            Case(op, [x], window),
            Case(f"{op}Grad", [list(x.shape), like_result(op, [x], window)[1]], window, [0]),
        )
    ),
    *(
        Case(op, [IMAGE], {**FRACTIONS, "overlapping": overlapping}, second=False)
        for op in ("tf.FractionalMaxPool", "tf.FractionalAvgPool")
        for overlapping in (False, True)
    ),
    *(
        Case(op, [IMAGE, [9, 3]], sampling, [1])
        for op in ("tf.ResizeBilinear", "tf.ResizeNearestNeighbor")
        for sampling in ({"align_corners": True}, {"half_pixel_centers": True})
    ),
    Case("tf.ResizeBilinearGrad", [IMAGE, uniform(2, 3, 4, 2)], oracle=False),
    Case("tf.ResizeNearestNeighborGrad", [IMAGE, [3, 4]], constants=[1], oracle=False),
    Case("tf.LRN", [uniform(1, 2, 2, 5)]),
    Case("tf.LRN", [uniform(1, 2, 2, 5)], RESPONSE),
    Case("tf.LRNGrad", [uniform(1, 2, 2, 5, seed=n) for n in range(3)], RESPONSE, oracle=False),
    *(
        make(version, IMAGE, training)
        for make in (batch_norm, batch_norm_grad)
        for version in ("", "V2", "V3")
        for training in (False, True)
    ),
    *(batch_norm("V3", FIRST, training, **NCHW) for training in (False, True)),
    batch_norm("V3", VOLUME, True, data_format="NDHWC"),
    batch_norm("V3", uniform(2, 2, 3, 1, 4), False, data_format="NCDHW"),
    batch_norm_grad("V3", FIRST, True, **NCHW),
    # TensorFlow drops what reaches x through the statistics.
    batch_norm("V3", IMAGE, True, range(5), oracle=False, exponential_avg_factor=0.25),
    Case(
        "tf.FusedBatchNormV3",
        [IMAGE.astype(np.float16), SCALE, OFFSET, MEAN, VARIANCE],
        wrt=[0, 1, 2],
        outputs=[0],
        tolerance=1e-2,
    ),
]
