"""Normalisations, biases and softmax agree with their formulas, and with the runtimes."""

from dataclasses import replace

import numpy as np
import pytest

from tests.ir.dialects.harness import Case, each_case, kernel_test, oracle_test, run
from tests.ir.dialects.nn.inputs import channels_first, normal

X, LOGITS = normal(2, 3, 5, 4), normal(3, 5)
SCALE, OFFSET, MEAN = (normal(4, seed=seed) for seed in range(3))
VARIANCE = normal(4, seed=3) ** 2
SPACE = (0, 1, 2)
CHANCES = np.exp(LOGITS) / np.exp(LOGITS).sum(-1, keepdims=True)
RESPONSE = {"bias": 2.0, "alpha": 0.5, "beta": 0.75}


def batch_norm(version, training, x=X, weight=1.0, first=False):
    mean, variance = (x.mean(SPACE, float), x.var(SPACE, float)) if training else (MEAN, VARIANCE)
    y = (x - mean) / np.sqrt(variance + 0.01) * SCALE + OFFSET
    running = (
        (1 - weight) * MEAN + weight * mean,
        (1 - weight) * VARIANCE + weight * (x.var(SPACE, float, ddof=1) if training else VARIANCE),
    )
    attributes = {"epsilon": 0.01, "is_training": training, "exponential_avg_factor": weight}
    if first:
        x, y, attributes["data_format"] = channels_first(x), channels_first(y), "NCHW"
    return Case(
        f"tf.FusedBatchNorm{version}",
        [x, SCALE, OFFSET, MEAN, VARIANCE],
        attributes,
        expected=(y, *running),
        compared=range(5 if training else 3),
    )


def gradient_of(case):
    x = case.inputs[0]
    dy, (y, *results) = normal(*x.shape, dtype=x.dtype, seed=1), run(case)
    if case.op == "tf.LRN":
        return Case("tf.LRNGrad", [dy, x, y], case.attributes)
    attributes = {name: v for name, v in case.attributes.items() if not name.startswith("expon")}
    op, inputs = case.op.replace("Norm", "NormGrad"), [dy, x, SCALE, *results[2:]]
    # The CPU kernel for inference has no NCHW.
    return Case(op, inputs, attributes, compared=range(3), xla="data_format" in attributes)


def response_normalized(radius):
    sums = [(X[..., max(0, c - radius) : c + radius + 1] ** 2).sum(-1) for c in range(4)]
    return X / (2 + 0.5 * np.stack(sums, -1)) ** 0.75


DIFFERENTIABLE = [
    *(batch_norm(version, training) for version in ("", "V2", "V3") for training in (False, True)),
    batch_norm("V3", False, first=True),
    batch_norm("V3", True, first=True, weight=0.25),
    Case("tf.LRN", [X], {"depth_radius": 1, **RESPONSE}, expected=response_normalized(1)),
    Case("tf.LRN", [X], expected=X / np.sqrt(1 + (X**2).sum(-1, keepdims=True))),
]
CASES = [
    *DIFFERENTIABLE,
    *map(gradient_of, DIFFERENTIABLE),
    batch_norm("V3", True, X.astype(np.float16)),
    Case(
        "tf.FusedBatchNormV3",
        [normal(2, 4, 3, 2, 3), SCALE, OFFSET, MEAN[:0], MEAN[:0]],
        {"data_format": "NCDHW"},
        compared=range(5),
    ),
    Case("tf.BiasAdd", [X, OFFSET], expected=X + OFFSET),
    Case("tf.BiasAddV1", [np.int8([[127, 1]]), np.int8([1, 2])], expected=[[-128, 3]]),
    Case(
        "tf.BiasAdd",
        [channels_first(X), OFFSET],
        {"data_format": "NCHW"},
        expected=channels_first(X + OFFSET),
    ),
    Case("tf.BiasAddGrad", [X], expected=X.sum(SPACE)),
    Case("tf.BiasAddGrad", [X[0]], {"data_format": "NCHW"}, expected=X[0].sum((0, 2))),
    Case(
        "tfl.local_response_normalization",
        [X],
        {"radius": 2, **RESPONSE},
        expected=response_normalized(2),
    ),
    Case(
        "tfl.l2_normalization",
        [[[3, 4], [3e-6, 4e-6], [3e-8, 4e-8], [0, 0]]],
        expected=[[0.6, 0.8], [0.6, 0.8], [0.03, 0.04], [0, 0]],
    ),
    Case("tf.L2Loss", [[[1.0, 2], [3, 4]]], expected=15),
    Case("tf.Softmax", [LOGITS], expected=CHANCES),
    Case("tf.Softmax", [[1e4, 1e4, -np.inf]], expected=[0.5, 0.5, 0]),
    Case("tf.Softmax", [np.float16([[0, 0, 0, 0]])], expected=[[0.25] * 4]),
    Case("tfl.softmax", [LOGITS / 2], {"beta": 2.0}, expected=CHANCES),
    *(Case(op, [LOGITS], expected=np.log(CHANCES)) for op in ("tf.LogSoftmax", "tfl.log_softmax")),
    *(
        Case(
            "tf.SoftmaxCrossEntropyWithLogits",
            [LOGITS, labels],
            expected=(-(labels * np.log(CHANCES)).sum(-1), CHANCES - labels),
        )
        for labels in (CHANCES[::-1].copy(), CHANCES[:1])
    ),
    Case(
        "tf.SparseSoftmaxCrossEntropyWithLogits",
        [LOGITS, [4, 0, 4]],
        expected=(-np.log(CHANCES[range(3), [4, 0, 4]]), CHANCES - np.eye(5)[[4, 0, 4]]),
    ),
]

test_kernel = kernel_test(CASES)
test_oracle = oracle_test(CASES)


@each_case(DIFFERENTIABLE)
def test_gradients_match_finite_differences(case):
    backward, step = gradient_of(case), 1e-6
    for position, gradient in enumerate(run(backward, wide=True)[:3]):
        direction, ends = normal(*gradient.shape, dtype=np.float64, seed=5), []
        for sign in (1, -1):
            inputs = list(case.inputs)
            inputs[position] = inputs[position] + sign * step * direction
            ends.append(run(replace(case, inputs=inputs), wide=True)[0])
        slope = ((ends[0] - ends[1]) * backward.inputs[0]).sum() / (2 * step)
        assert (gradient * direction).sum() == pytest.approx(slope, rel=1e-5)


def test_a_wide_run_keeps_float64_precision():
    x = X.astype(np.float64)
    (y,) = run(Case("tf.Softmax", [X]), wide=True)
    np.testing.assert_allclose(y, np.exp(x) / np.exp(x).sum(-1, keepdims=True), rtol=1e-14)
