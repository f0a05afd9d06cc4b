"""inf, NaN and -0 come out as they do of TensorFlow's CPU kernels and TFLite's built-in ones."""

import itertools

import numpy as np
import pytest

from irstep.ir.dialects.runtime import DomainError
from irstep.ir.types import I1, I32, I64, tensor
from tests.ir.dialects.harness import Case, assert_close, each_case, real_result, run

INF, NAN, MOST = np.inf, np.nan, float(np.finfo(np.float32).max)
VALUES = np.float32([INF, -INF, NAN, -0.0, 0, 1, -2, 0.5, 7])
PAIRS = np.float32(list(itertools.product(VALUES, repeat=2)))
TRIPLES = np.float32(list(itertools.product(VALUES[:7], repeat=3)))
X, Y = PAIRS.T.copy()
# 32 channels leave no remainder to a scalar loop.
IMAGES = np.repeat(PAIRS.reshape(-1, 1, 2, 1), 32, -1)
ONES, BIAS = np.ones((32, 1, 2, 32), np.float32), np.zeros(32, np.float32)
ACTIVATIONS = [{"fused_activation_function": a} for a in ("NONE", "RELU", "RELU6", "RELU_N1_TO_1")]
LITE_WINDOW = {"stride_h": 1, "stride_w": 1, "padding": "VALID"}
WINDOW = {"strides": [1, 1, 1, 1], "padding": "VALID"}

UNARY = """
    tf.Relu tf.Relu6 tf.Elu tf.Selu tf.Sigmoid tf.Softplus tf.Softsign tf.Neg tf.Abs tf.Sign
    tf.Square tf.Reciprocal tf.Floor tf.Ceil tf.Round tf.Rint tf.IsFinite tf.IsInf tf.IsNan tf.Erf
    tf.Erfc tf.Erfinv tf.Lgamma tf.Digamma tf.Sqrt tf.Exp tf.Expm1 tf.Log tf.Sin tf.Cos tf.Tan
    tf.Asin tf.Acos tf.Atan tf.Sinh tf.Cosh tf.Tanh tf.Asinh tf.Acosh tf.Atanh tf.Rsqrt tf.Log1p
    tfl.relu tfl.relu6 tfl.relu_n1_to_1 tfl.relu_0_to_1 tfl.elu tfl.logistic tfl.hard_swish
    tfl.gelu tfl.neg tfl.abs tfl.sign tfl.square tfl.floor tfl.ceil tfl.round tfl.sqrt tfl.exp
    tfl.log tfl.sin tfl.cos tfl.tanh tfl.rsqrt
"""
BINARY = """
    tf.AddV2 tf.Sub tf.Mul tf.Div tf.RealDiv tf.Mod tf.TruncateDiv tf.FloorDiv tf.FloorMod
    tf.DivNoNan tf.MulNoNan tf.Xdivy tf.SquaredDifference tf.Pow tf.Maximum tf.Minimum tf.Equal
    tf.NotEqual tf.Less tf.LessEqual tf.Greater tf.GreaterEqual tf.ApproximateEqual tf.Atan2
    tf.Xlogy tf.Xlog1py tf.ReluGrad tf.Relu6Grad tf.LeakyReluGrad tf.EluGrad tf.SeluGrad
    tf.SoftplusGrad tf.SoftsignGrad tf.SigmoidGrad tf.TanhGrad tf.SqrtGrad tf.RsqrtGrad
    tf.ReciprocalGrad tfl.floor_mod tfl.squared_difference tfl.pow tfl.maximum tfl.minimum
    tfl.equal tfl.not_equal tfl.less tfl.less_equal tfl.greater tfl.greater_equal tfl.atan2
"""
ALONG_AXIS = """
    tf.Sum tf.Mean tf.Prod tf.Max tf.Min tf.Cumsum
    tfl.sum tfl.mean tfl.reduce_prod tfl.reduce_max tfl.reduce_min tfl.cumsum
"""
# The sign of their zeros depends on the vector width, or on the order in which ties are met.
ANY_ZERO = """
    tf.Relu tf.Relu6 tf.Maximum tf.Minimum tf.Xdivy tf.Xlogy tf.Xlog1py tf.RsqrtGrad
    tf.Max tf.Min tfl.reduce_max tfl.reduce_min tf.MaxPool tf.MaxPool3D tfl.max_pool_2d
"""


def lite_layers(activation):
    window = {**LITE_WINDOW, **activation}
    pool = {"filter_height": 1, "filter_width": 2, **window}
    rows, taps = IMAGES.reshape(-1, 64), ONES[:1]
    return [
        *(Case(f"tfl.{name}", [X, Y], activation) for name in ("add", "sub", "mul", "div")),
        *(Case(f"tfl.{name}_pool_2d", [IMAGES], pool) for name in ("max", "average")),
        Case("tfl.conv_2d", [IMAGES, ONES, BIAS], window, (1, 2)),
        Case("tfl.depthwise_conv_2d", [IMAGES, taps, BIAS], window | {"depth_multiplier": 1}),
        Case(
            "tfl.conv_3d",
            [IMAGES[:, None], ONES.reshape(1, 1, 2, 32, 32), BIAS],
            window | {"stride_d": 1},
        ),
        Case(
            "tfl.transpose_conv",
            [np.int32(IMAGES.shape), ONES[:, :, :1], IMAGES, BIAS],
            window,
            (0, 1, 3),
        ),
        Case("tfl.fully_connected", [rows, ONES.reshape(32, 64), BIAS], activation, (1, 2)),
    ]


SWEEP = [
    *(Case(name, [X]) for name in UNARY.split()),
    *(Case(name, [X], {"alpha": 0.25}) for name in ("tf.LeakyRelu", "tfl.leaky_relu")),
    *(Case(name, [X, Y]) for name in BINARY.split()),
    *(Case(name, [X, 0.5]) for name in ("tf.Pow", "tfl.pow")),
    *(Case(name, [[X, Y]]) for name in ("tf.AddN", "tfl.add_n")),
    Case("tfl.floor_div", [X[Y != 0], Y[Y != 0]]),
    Case("tfl.prelu", [X[None], Y]),
    *(Case("tf.ClipByValue", [X, *bounds]) for bounds in ((NAN, 1.0), (-1.0, NAN), (0.0, INF))),
    Case("tf.Cast", [X], results=[tensor(X.shape, I1)], tf_attributes={"DstT": I1}),
    Case("tfl.cast", [X], results=[tensor(X.shape, I1)]),
    Case("tfl.cast", [VALUES[:2]], results=[tensor([2], I32)]),
    *(Case(name, [TRIPLES, 1], constants=[1]) for name in ALONG_AXIS.split()),
    *(
        Case(name, [TRIPLES[:340].reshape(-1, 2, 3), [1, 2]], constants=[1])
        for name in ("tfl.reduce_max", "tfl.reduce_min")
    ),
    *(
        Case(name, [TRIPLES, 1], constants=[1], results=[tensor([len(TRIPLES)], I64)])
        for name in ("tf.ArgMax", "tf.ArgMin", "tfl.arg_max", "tfl.arg_min")
    ),
    *(Case(name, [PAIRS]) for name in ("tf.Softmax", "tf.LogSoftmax", "tfl.l2_normalization")),
    *(Case(name, [PAIRS]) for name in ("tfl.softmax", "tfl.log_softmax")),
    *(Case(f"tf.{n}Pool", [IMAGES], WINDOW | {"ksize": [1, 1, 2, 1]}) for n in ("Max", "Avg")),
    Case(
        "tf.MaxPool3D",
        [IMAGES[~np.isnan(PAIRS).any(1), None]],
        {"ksize": [1, 1, 1, 2, 1], "strides": [1] * 5, "padding": "VALID"},
    ),
    Case("tf.Conv2D", [IMAGES, ONES.reshape(1, 2, 32, 32)], WINDOW),
    Case("tf.DepthwiseConv2dNative", [IMAGES, ONES[0, ..., None]], WINDOW),
    Case("tf.MatMul", [PAIRS, ONES[0, 0]]),
    Case("tfl.batch_matmul", [PAIRS, ONES[0, 0]]),
    *(case for activation in ACTIVATIONS for case in lite_layers(activation)),
]
SAMPLES = [
    Case("tfl.div", [[1.0, -1.0, 0.0], 0.0], expected=[MOST, -MOST, NAN]),
    Case("tfl.mul", [[INF, -INF], 2.0], ACTIVATIONS[1], expected=[MOST, 0]),
    Case("tfl.add", [np.float16([6e4]), np.float16([6e4])], expected=[65504], oracle=False),
    Case("tfl.fully_connected", [[[3e38, 3e38]], [[1.0, 1.0]], None], expected=[[MOST]]),
    Case("tfl.maximum", [[NAN, 1.0], [1.0, NAN]], expected=[1, NAN]),
    Case("tfl.sign", [[NAN, -0.0, -3.0]], expected=[0, 0, -1]),
    Case("tfl.reduce_max", [[[9.0, NAN, 1.0], [9.0, 1.0, NAN]], 1], {}, [1], [1, NAN]),
    Case("tfl.cast", [[INF, -3e9]], expected=[2**31 - 1, -(2**31)], results=[tensor([2], I32)]),
    Case("tf.Pow", [[-INF, -0.0], 0.5], expected=[INF, 0]),
    Case("tf.FloorMod", [[-2.0, -3.0], 2.0], expected=[-0.0, 1]),
    Case("tf.ApproximateEqual", [1.0, 1.5], {"tolerance": 0.5}, expected=True),
    Case(
        "tf.MaxPool",
        [np.float32([NAN, 1, NAN, -INF]).reshape(2, 1, 2, 1)],
        WINDOW | {"ksize": [1, 1, 2, 1]},
        expected=[[[[1]]], [[[-MOST]]]],
    ),
]
FAILURES = [
    Case("tf.CheckNumerics", [[1.0, NAN]], {"message": "m"}),
    Case("tf.CheckNumerics", [np.float16([-INF])], {"message": "m"}),
    Case("tf.CheckNumericsV2", [[INF]], {"message": "m"}),
    Case("tf.Assert", [False, [X]]),
    Case("tf.Assert", [[True], [X]]),
    Case("tfl.floor_div", [[1.0], [0.0]]),
]
REAL = [case for case in (*SWEEP, *SAMPLES) if case.oracle]


def assert_alike(case, actual, wanted):
    assert_close(actual, wanted, 2e-5)
    if actual.dtype.kind == "f" and case.op not in ANY_ZERO.split():
        zeros = (actual == 0) & (wanted == 0)
        np.testing.assert_array_equal(np.signbit(actual[zeros]), np.signbit(wanted[zeros]))


@pytest.mark.parametrize("wide", [False, True])
@each_case(SAMPLES)
def test_sample(case, wide):
    assert_alike(case, run(case, wide)[0], np.array(case.expected))


@each_case(FAILURES)
def test_failure(case):
    with pytest.raises(DomainError):
        run(case)


@pytest.mark.oracle
@each_case(REAL)
def test_sweep(case):
    results = real_result(case, REAL)
    assert not isinstance(results, str), results
    assert_alike(case, run(case)[0], results[0])


@pytest.mark.oracle
@each_case(FAILURES)
def test_the_runtime_fails_too(case):
    assert str(real_result(case, FAILURES)).startswith(("InvalidArgumentError", "RuntimeError"))
