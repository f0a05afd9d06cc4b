"""Quantized types are read rightly, and rounding to them agrees with the runtimes."""

import numpy as np

from irstep.ir.syntax.dialect_terms import dialect_type
from irstep.ir.types import tensor
from tests.ir.dialects.harness import Case, kernel_test, oracle_test
from tests.ir.dialects.nn.inputs import normal

X, DY = normal(40, 3) * 2, normal(40, 3, seed=1)
HALVES = np.arange(-20, 20, dtype=np.float32) / 4
LOWS, HIGHS = np.float32([-1.1, 0, 0.3]), np.float32([2.3, 0, 1.7])
RANGES = [(-1.1, 2.3), (0.3, 1.7), (-3.0, -0.5), (-3.5, 4.0), (-1.0, 1.0), (-6.0, 6.0)]
MODES = [{}, {"num_bits": 4}, *({"num_bits": n, "narrow_range": True} for n in (3, 4))]


def uniform(text):
    return dialect_type(f"!quant.uniform<{text}>")


def round_trip(text, real, stored, restored):
    qtype = tensor(stored.shape, uniform(text))
    yield Case("tfl.quantize", [np.float32(real)], {"qtype": qtype}, expected=stored)
    yield Case("tfl.dequantize", [stored], input_types={0: qtype.element}, expected=restored)


CASES = [
    *(
        case
        for low, high in RANGES
        for mode in MODES
        for x in (X, HALVES)
        for case in (
            Case("tf.FakeQuantWithMinMaxArgs", [x], {"min": low, "max": high, **mode}),
            Case("tf.FakeQuantWithMinMaxVars", [x, low, high], mode),
            Case("tf.QuantizeAndDequantizeV2", [x, low, high], {"range_given": True, **mode}),
        )
    ),
    *(
        Case("tfl.fake_quant", [x], {"min": -3.5, "max": 4.0, "num_bits": 4, "narrow_range": False})
        for x in (X, HALVES)
    ),
    Case(
        "tf.FakeQuantWithMinMaxArgs",
        [[-9, -0.6, 0.4, 1.5, 9]],
        {"min": -0.9, "max": 2.1, "num_bits": 2},
        expected=[-1, -1, 0, 2, 2],
    ),
    *(
        Case(
            name, [[0.5], *limits], {"num_bits": 4, "narrow_range": True, **ends}, expected=[4 / 7]
        )
        for name, limits, ends in (
            ("tf.FakeQuantWithMinMaxArgs", [], {"min": -1.0, "max": 1.0}),
            ("tf.FakeQuantWithMinMaxVarsPerChannel", [[-1.0], [1.0]], {}),
            ("tf.FakeQuantWithMinMaxVars", [-1.0, 1.0], {}),
        )
    ),
    Case("tf.FakeQuantWithMinMaxVars", [X, 0.0, 0.0], expected=np.zeros_like(X)),
    Case("tf.FakeQuantWithMinMaxVarsPerChannel", [X, LOWS, HIGHS], MODES[1]),
    Case(
        "tf.FakeQuantWithMinMaxVarsPerChannel",
        [np.stack([HALVES] * len(RANGES), 1), *np.float32(RANGES).T.copy()],
    ),
    Case("tf.FakeQuantWithMinMaxArgsGradient", [DY, X], {"min": -1.1, "max": 2.3}),
    Case(
        "tf.FakeQuantWithMinMaxVarsGradient",
        [[1.0, 2, 4, 8], [-9.0, -1, 2.05, 9], -0.9, 2.1],
        {"num_bits": 2},
        expected=([0, 2, 0, 0], 1, 12),
    ),
    Case("tf.FakeQuantWithMinMaxVarsPerChannelGradient", [DY, X, LOWS, HIGHS]),
    *(
        Case(
            "tf.QuantizeAndDequantizeV4",
            [[-9, -0.5, 0.5, 1.5, 9], -4.0, 3.0],
            {"range_given": True, "num_bits": 3, "round_mode": mode},
            expected=expected,
        )
        for mode, expected in (("HALF_TO_EVEN", [-4, 0, 0, 2, 3]), ("HALF_UP", [-4, 0, 1, 2, 3]))
    ),
    Case("tf.QuantizeAndDequantizeV2", [X, 0.0, 0.0]),
    Case("tf.QuantizeAndDequantizeV2", [X * 0, 0.0, 0.0], expected=X * 0),
    Case("tf.QuantizeAndDequantizeV2", [X, 0.0, 0.0], {"signed_input": False, "num_bits": 4}),
    Case(
        "tf.QuantizeAndDequantizeV2",
        [X.astype(np.float16), *np.float16([0, 0])],
        MODES[1],
        xla=True,
    ),
    Case("tf.QuantizeAndDequantizeV4", [X.T.copy(), LOWS, HIGHS], {"axis": 0}),
    Case("tf.QuantizeAndDequantizeV3", [X, LOWS, HIGHS, 5], {"axis": 1}),
    Case(
        "tf.QuantizeAndDequantizeV4Grad",
        [[1.0, 2, 4, 8], [-9.0, -1, 2, 9], -1.0, 2.0],
        expected=([0, 2, 4, 0], 0, 0),
    ),
    Case("tf.QuantizeAndDequantizeV4Grad", [DY, X, LOWS, HIGHS], {"axis": 1}),
    *round_trip(
        "i8:f32, 0.5:-3",
        [-99, -0.25, 0.25, 1.1, 99],
        np.int8([-128, -4, -2, -1, 127]),
        [-62.5, -0.5, 0.5, 1, 65],
    ),
    *round_trip("u8:f32, 2.0:128", [-300, 5, 300], np.uint8([0, 131, 255]), [-256, 6, 254]),
    *round_trip("i16:f32, 0.25", [-1e6, 3], np.int16([-32768, 12]), [-8192, 3]),
    *round_trip(
        "i8:f32:0, {0.5, 2.0}", [[1, 3], [1, 3]], np.int8([[2, 6], [1, 2]]), [[1, 3], [2, 4]]
    ),
    # The runtime never sees a narrow range: the converter applies it, to constants.
    Case(
        "tfl.quantize",
        [[-999.0]],
        {"qtype": tensor([1], uniform("i8<-127:127>:f32, 1.0"))},
        expected=[-127],
        oracle=False,
    ),
    Case("tfl.dequantize", [np.float16([1.5, -2])], expected=[1.5, -2]),
]

test_kernel = kernel_test(CASES)
test_oracle = oracle_test(CASES)
