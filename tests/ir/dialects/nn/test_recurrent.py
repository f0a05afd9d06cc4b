"""TFLite's fused LSTM and RNN."""

import math

import numpy as np

from irstep.ir.types import F32, tensor
from tests.ir.dialects.harness import Case, kernel_test, oracle_test

TANH = {"fused_activation_function": "TANH"}
RANDOM = np.random.default_rng(0)


def weights(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def lstm(x, attributes, coupled=False, peepholes=False, outputs=4, norms=False):
    """Two rows, three inputs and four cells; other `outputs` take a projection."""

    def gates(*shape):
        return [None if coupled else weights(*shape), *(weights(*shape) for _ in range(3))]

    operands = [
        *gates(4, 3),
        *gates(4, outputs),
        *(gates(4)[:3] if peepholes else [None] * 3),
        *gates(4),
        *([None] * 2 if outputs == 4 else [weights(outputs, 4), weights(outputs)]),
        np.zeros((2, outputs), np.float32),
        np.zeros((2, 4), np.float32),
        *(gates(4) if norms else [None] * 4),
    ]
    return Case(
        "tfl.unidirectional_sequence_lstm",
        [x, *operands],
        {**TANH, "time_major": False, **attributes},
        constants=range(1, 24),
        results=[tensor([*x.shape[:-1], outputs], F32)],
    )


# With no weights every gate is half open, and the cell's bias alone feeds the state.
ZERO, BIAS = np.zeros((1, 1), np.float32), np.zeros(1, np.float32)
BY_HAND = [*[ZERO] * 8, *[None] * 3, BIAS, BIAS, BIAS + 1, BIAS, None, None, ZERO, ZERO + 2]
FIRST = 2 / 2 + math.tanh(1) / 2
SECOND = FIRST / 2 + math.tanh(1) / 2

CASES = [
    Case(
        "tfl.unidirectional_sequence_lstm",
        [weights(1, 2, 1), *BY_HAND],
        {**TANH, "time_major": False},
        expected=[[[math.tanh(FIRST) / 2], [math.tanh(SECOND) / 2]]],
        results=[tensor([1, 2, 1], F32)],
        oracle=False,
    ),
    Case(
        "tfl.lstm",
        [ZERO, *BY_HAND],
        {**TANH, "cell_clip": 0.5},
        expected=[[math.tanh(0.5) / 2]],
        results=[tensor([1, 1], F32)],
        oracle=False,
    ),
    Case(
        "tfl.unidirectional_sequence_rnn",
        [[[[1.0]], [[-4.0]]], [[2.0]], [[3.0]], [0.5], ZERO],
        {"fused_activation_function": "RELU", "time_major": True},
        constants=range(1, 5),
        expected=[[[2.5]], [[0.0]]],
        results=[tensor([2, 1, 1], F32)],
    ),
    lstm(weights(2, 5, 3), {}),
    lstm(weights(5, 2, 3), {"time_major": True, "cell_clip": 0.6}),
    lstm(weights(2, 5, 3), {"fused_activation_function": "RELU6"}, coupled=True),
    lstm(weights(2, 5, 3), {"proj_clip": 0.7}, peepholes=True, outputs=3),
    lstm(weights(2, 5, 3), {}, peepholes=True, norms=True),
]

test_kernel = kernel_test(CASES)
test_oracle = oracle_test(CASES)
