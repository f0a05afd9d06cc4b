"""The elementwise tf and tfl ops, against Python's own arithmetic and the real runtimes."""

import math
import operator
from statistics import NormalDist

import numpy as np
from ml_dtypes import bfloat16

from irstep.ir.elements import element_of
from irstep.ir.types import I1, tensor
from tests.ir.dialects.harness import Case, kernel_test, oracle_test

INF, NAN = math.inf, math.nan
SIGNED = [-7.5, -2.5, -0.75, 0.0, 0.5, 1.0, 3.25, 6.5]
UNIT = [-0.9, -0.25, 0.0, 0.5, 0.75]
POSITIVE = [0.125, 0.5, 1.0, 2.5, 7.0]
EXTREMES = [-INF, -60.0, -6.0, -1.0, -0.5, -0.0, 0.0, 1e-3, 1.0, 2.5, 6.0, 60.0, INF, NAN]
FLOATS = (np.float32, np.float64, np.float16, bfloat16)
COMPLEX = np.array([1 + 2j, -0.5 + 0.25j, -2 - 1j, 0.5j, 3], np.complex64)
SELU, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def truncated(x, y):
    return math.trunc(x / y)


UNARY = [
    ("tf.Neg tfl.neg", SIGNED, operator.neg),
    ("tf.Abs tfl.abs", SIGNED, abs),
    ("tf.Sign tfl.sign", SIGNED, lambda x: (x > 0) - (x < 0)),
    ("tf.Square tfl.square", SIGNED, lambda x: x * x),
    ("tf.Reciprocal tf.Inv", POSITIVE, lambda x: 1 / x),
    ("tf.Floor tfl.floor", SIGNED, math.floor),
    ("tf.Ceil tfl.ceil", SIGNED, math.ceil),
    ("tf.Round tf.Rint tfl.round", SIGNED, round),
    ("tf.Sqrt tfl.sqrt", POSITIVE, math.sqrt),
    ("tf.Rsqrt tfl.rsqrt", POSITIVE, lambda x: x**-0.5),
    ("tf.Exp tfl.exp", SIGNED, math.exp),
    ("tf.Expm1", SIGNED, math.expm1),
    ("tf.Log tfl.log", POSITIVE, math.log),
    ("tf.Log1p", UNIT, math.log1p),
    ("tf.Sin tfl.sin", SIGNED, math.sin),
    ("tf.Cos tfl.cos", SIGNED, math.cos),
    ("tf.Tan", SIGNED, math.tan),
    ("tf.Asin", UNIT, math.asin),
    ("tf.Acos", UNIT, math.acos),
    ("tf.Atan", SIGNED, math.atan),
    ("tf.Sinh", SIGNED, math.sinh),
    ("tf.Cosh", SIGNED, math.cosh),
    ("tf.Tanh tfl.tanh", SIGNED, math.tanh),
    ("tf.Asinh", SIGNED, math.asinh),
    ("tf.Acosh", [1.0, 1.5, 40.0], math.acosh),
    ("tf.Atanh", UNIT, math.atanh),
    ("tf.Erf", SIGNED, math.erf),
    ("tf.Erfc", SIGNED, math.erfc),
    ("tf.Erfinv", UNIT, lambda x: NormalDist().inv_cdf((x + 1) / 2) / math.sqrt(2)),
    ("tf.Ndtri", [0.1, 0.5, 0.8], NormalDist().inv_cdf),
    ("tf.Lgamma", [-2.5, *POSITIVE], math.lgamma),
    ("tf.Digamma", POSITIVE, lambda x: (math.lgamma(x + 1e-6) - math.lgamma(x - 1e-6)) / 2e-6),
    ("tf.IsFinite", EXTREMES, math.isfinite),
    ("tf.IsInf", EXTREMES, math.isinf),
    ("tf.IsNan", EXTREMES, math.isnan),
    ("tf.Relu tfl.relu", SIGNED, lambda x: max(x, 0)),
    ("tf.Relu6 tfl.relu6", SIGNED, lambda x: min(max(x, 0), 6)),
    ("tfl.relu_n1_to_1", SIGNED, lambda x: min(max(x, -1), 1)),
    ("tfl.relu_0_to_1", SIGNED, lambda x: min(max(x, 0), 1)),
    ("tf.LeakyRelu", SIGNED, lambda x: max(x, 0.2 * x)),
    ("tf.Elu tfl.elu", SIGNED, lambda x: x if x > 0 else math.exp(x) - 1),
    ("tf.Selu", SIGNED, lambda x: SELU * (x if x > 0 else SELU_ALPHA * (math.exp(x) - 1))),
    ("tf.Sigmoid tfl.logistic", SIGNED, sigmoid),
    ("tf.Softplus", SIGNED, lambda x: math.log(1 + math.exp(x))),
    ("tf.Softsign", SIGNED, lambda x: x / (1 + abs(x))),
    ("tfl.hard_swish", SIGNED, lambda x: x * min(max(x + 3, 0), 6) / 6),
    ("tfl.gelu", SIGNED, lambda x: x * NormalDist().cdf(x)),
]
NONZERO = [-2.5, -0.75, 0.5, 2.0]
BINARY = [
    ("tf.Add tf.AddV2 tfl.add", SIGNED, NONZERO, operator.add),
    ("tf.Sub tfl.sub", SIGNED, NONZERO, operator.sub),
    ("tf.Mul tfl.mul", SIGNED, NONZERO, operator.mul),
    ("tf.Div tf.RealDiv tfl.div", SIGNED, NONZERO, operator.truediv),
    ("tf.FloorDiv tfl.floor_div", SIGNED, NONZERO, operator.floordiv),
    ("tf.TruncateDiv", SIGNED, NONZERO, truncated),
    ("tf.FloorMod tfl.floor_mod", SIGNED, NONZERO, operator.mod),
    ("tf.Mod tf.TruncateMod", SIGNED, NONZERO, math.fmod),
    ("tf.Pow tfl.pow", POSITIVE, NONZERO, operator.pow),
    ("tf.Maximum tfl.maximum", SIGNED, NONZERO, max),
    ("tf.Minimum tfl.minimum", SIGNED, NONZERO, min),
    ("tf.SquaredDifference tfl.squared_difference", SIGNED, NONZERO, lambda x, y: (x - y) ** 2),
    ("tf.Atan2 tfl.atan2", SIGNED, NONZERO, math.atan2),
    ("tf.DivNoNan", SIGNED, SIGNED, lambda x, y: y and x / y),
    ("tf.MulNoNan", [INF, 2.0], [0.0, -3.0], lambda x, y: y and x * y),
    ("tf.Xdivy", SIGNED, NONZERO, lambda x, y: x and x / y),
    ("tf.Xlogy", SIGNED, POSITIVE, lambda x, y: x * math.log(y)),
    ("tf.Xlog1py", SIGNED, UNIT, lambda x, y: x * math.log1p(y)),
    ("tf.Equal tfl.equal", SIGNED, NONZERO, operator.eq),
    ("tf.NotEqual tfl.not_equal", SIGNED, NONZERO, operator.ne),
    ("tf.Less tfl.less", SIGNED, NONZERO, operator.lt),
    ("tf.LessEqual tfl.less_equal", SIGNED, NONZERO, operator.le),
    ("tf.Greater tfl.greater", SIGNED, NONZERO, operator.gt),
    ("tf.GreaterEqual tfl.greater_equal", SIGNED, NONZERO, operator.ge),
    ("tf.ApproximateEqual", [0.5, 0.500001, 0.6], NONZERO, lambda x, y: abs(x - y) < 1e-5),
    ("tf.ReluGrad", NONZERO, SIGNED, lambda dy, x: dy * (x > 0)),
    ("tf.Relu6Grad", NONZERO, [*SIGNED, 6.0], lambda dy, x: dy * (0 < x < 6)),
    ("tf.LeakyReluGrad", NONZERO, SIGNED, lambda dy, x: dy * (1 if x > 0 else 0.2)),
    ("tf.EluGrad", NONZERO, UNIT, lambda dy, y: dy * min(y + 1, 1)),
    ("tf.SeluGrad", NONZERO, UNIT, lambda dy, y: dy * (y + SELU * SELU_ALPHA if y < 0 else SELU)),
    ("tf.SoftplusGrad", NONZERO, SIGNED, lambda dy, x: dy * sigmoid(x)),
    ("tf.SoftsignGrad", NONZERO, SIGNED, lambda dy, x: dy / (1 + abs(x)) ** 2),
    ("tf.SigmoidGrad", UNIT, NONZERO, lambda y, dy: dy * y * (1 - y)),
    ("tf.TanhGrad", UNIT, NONZERO, lambda y, dy: dy * (1 - y * y)),
    ("tf.SqrtGrad", POSITIVE, NONZERO, lambda y, dy: dy / (2 * y)),
    ("tf.RsqrtGrad", POSITIVE, NONZERO, lambda y, dy: -dy * y**3 / 2),
    ("tf.ReciprocalGrad tf.InvGrad", NONZERO, NONZERO, lambda y, dy: -dy * y * y),
    ("tf.Igamma", [1.0], POSITIVE, lambda a, x: 1 - math.exp(-x)),
    ("tf.Igammac", [0.5], POSITIVE, lambda a, x: math.erfc(math.sqrt(x))),
    ("tf.Zeta", [6.0], POSITIVE, lambda x, q: sum((q + k) ** -x for k in range(999))),
    ("tf.Polygamma", [4.0], POSITIVE, lambda n, x: -24 * sum((x + k) ** -5 for k in range(999))),
]
LOW, HIGH = -(2**31), 2**31 - 1
INTEGERS, DIVISORS = [LOW, -7, -6, -1, 0, 1, 7, HIGH], [LOW, -3, -2, 1, 2, 3, HIGH]
BITS, COUNTS = [LOW, -7, 0, 5, HIGH], [-1, 0, 1, 31, 32, 40]
ON_INTEGERS = [
    ("tf.AddV2", INTEGERS, DIVISORS, operator.add),
    ("tf.Sub", INTEGERS, DIVISORS, operator.sub),
    ("tf.Mul", INTEGERS, DIVISORS, operator.mul),
    ("tf.Div tf.TruncateDiv tfl.div", INTEGERS, DIVISORS, truncated),
    ("tf.FloorDiv tfl.floor_div", INTEGERS, DIVISORS, operator.floordiv),
    ("tf.FloorMod tfl.floor_mod", INTEGERS, DIVISORS, operator.mod),
    ("tf.Mod tf.TruncateMod", INTEGERS, DIVISORS, lambda x, y: x - y * truncated(x, y)),
    ("tf.Pow", INTEGERS, [0, 1, 2, 13], operator.pow),
    ("tfl.pow", [-3, 0, 2], [0, 1, 2, 13], operator.pow),
    ("tf.Maximum tfl.maximum", INTEGERS, DIVISORS, max),
    ("tf.BitwiseAnd", BITS, BITS, operator.and_),
    ("tf.BitwiseOr", BITS, BITS, operator.or_),
    ("tf.BitwiseXor tfl.bitwise_xor", BITS, BITS, operator.xor),
    ("tf.LeftShift", BITS, COUNTS, lambda x, n: x << min(max(n, 0), 31)),
    ("tf.RightShift tfl.right_shift", BITS, COUNTS, lambda x, n: x >> min(max(n, 0), 31)),
]


def pairs(xs, ys, dtype=np.float32):
    return [np.array(column, dtype) for column in np.meshgrid(xs, ys, indexing="ij")]


def table(formula, xs, ys):
    return np.array([[formula(x, y) for y in ys] for x in xs], object)


def wrapped(numbers):
    return ((numbers - LOW) % 2**32 + LOW).astype(np.int32)


def cast(op, values, source, target, expected=None, **attributes):
    x = np.array(values, source)
    results = [tensor(x.shape, element_of(np.dtype(target)))]
    return Case(op, [x], attributes, (), expected, results, tf_attributes={"DstT": target})


X, Y = np.array([[1, 2], [3, 4]], np.float32), np.array([[5, 6], [7, 8]], np.float32)
TRUTHS = pairs([False, True], [False, True], bool)
FORMULAS = [
    *(
        Case(op, [xs], expected=[formula(x) for x in xs])
        for ops, xs, formula in UNARY
        for op in ops.split()
    ),
    *(
        Case(op, pairs(xs, ys), expected=table(formula, xs, ys).tolist())
        for ops, xs, ys, formula in BINARY
        for op in ops.split()
    ),
    *(
        Case(op, pairs(xs, ys, np.int32), expected=wrapped(table(formula, xs, ys)))
        for ops, xs, ys, formula in ON_INTEGERS
        for op in ops.split()
    ),
    *(
        Case(f"tfl.{op}", [[-4.0, 0.25, 8.0], y], {"fused_activation_function": name}, (), expected)
        for op, y, name, expected in (
            ("add", 1.0, "RELU", [0, 1.25, 9]),
            ("sub", [1.0], "RELU6", [0, 0, 6]),
            ("mul", 2.0, "RELU_N1_TO_1", [-1, 0.5, 1]),
            ("div", -2.0, "RELU", [2, 0, 0]),
        )
    ),
    Case("tf.Sub", [[[10.0], [20.0]], [1.0, 2.0, 3.0]], expected=[[9, 8, 7], [19, 18, 17]]),
    Case("tf.SqrtGrad", [[0.0, 0.0], [0.0, 1.0]], expected=[0, INF]),
    Case("tf.FloorDiv", [1.0, 0.1], expected=10),
    Case("tf.AddV2", [np.float16(2048), np.float16(1)], expected=2048, tolerance=0),
    Case("tf.AddV2", [np.array(256, bfloat16), np.array(3, bfloat16)], expected=260, tolerance=0),
    Case("tf.Sub", [np.uint8(3), np.uint8(5)], expected=254),
    Case("tf.Abs", [INTEGERS], expected=[LOW, 7, 6, 1, 0, 1, 7, HIGH]),
    # TensorFlow's kernel gives zeros for integers, against its documentation.
    Case("tf.Round", [[HIGH, -3]], expected=[HIGH, -3], oracle=False),
    Case("tf.Relu6", [[-3, 2, 9]], expected=[0, 2, 6]),
    Case("tf.Invert", [[0, 5]], expected=[-1, -6]),
    Case("tf.PopulationCount", [[-1, 0, 5]], expected=[32, 0, 2]),
    Case("tf.LeakyRelu", [[-2.0, 3.0]], {"alpha": 1.5}, expected=[-3, 3]),
    Case("tfl.leaky_relu", [[-2.0, 3.0]], {"alpha": 1.5}, expected=[-3, 3]),
    Case("tfl.prelu", [-X, [0.5, -2.0]], expected=[[-0.5, 4], [-1.5, 8]]),
    Case("tfl.prelu", [X, [0.5, -2.0]], expected=X),
    Case("tfl.gelu", [[-2.0, 1.0]], {"approximate": True}, expected=[-0.0454023, 0.841192]),
    Case("tf.NextAfter", [[1.0, 1.0], [2.0, 0.0]], expected=[1 + 2**-23, 1 - 2**-24], tolerance=0),
    Case("tf.Betainc", [[2.0], [1.0], [0.5]], expected=[0.25]),
    Case("tf.ClipByValue", [X, 2.0, 3.0], expected=[[2, 2], [3, 3]]),
    Case("tf.ClipByValue", [X, 3.0, 2.0], expected=[[3, 3], [3, 3]]),
    Case("tf.Equal", [np.array(["a", "b"], object), np.array("b", object)], expected=[False, True]),
    *(
        Case(
            name,
            [X, [1.0, 2.0, 3.0]],
            {"incompatible_shape_error": False},
            expected=name == "tf.NotEqual",
            results=[tensor([], I1)],
        )
        for name in ("tf.Equal", "tf.NotEqual")
    ),
    Case("tf.Equal", [X, 2.0], {"incompatible_shape_error": False}, results=[tensor([2, 2], I1)]),
    Case("tf.Complex", [[1.0, 2.0], 3.0], expected=[1 + 3j, 2 + 3j]),
    Case("tf.Angle", [COMPLEX[3:]], expected=[math.pi / 2, 0]),
    Case("tf.Conj", [COMPLEX[:1]], expected=[1 - 2j]),
    *(
        Case(op, inputs, attributes, expected=expected)
        for ops, inputs, attributes, expected in (
            ("tf.AddN tfl.add_n", [[X, Y, X]], {}, [[7, 10], [13, 16]]),
            ("tf.Select tfl.select", [[True, False], X, Y], {}, [[1, 2], [7, 8]]),
            ("tf.Select tfl.select", [False, X, Y], {}, Y),
            ("tf.Select tfl.select", [TRUTHS[1], X, Y], {}, [[5, 2], [7, 4]]),
            ("tf.SelectV2 tfl.select_v2", [[True, False], X, 0.0], {}, [[1, 0], [3, 0]]),
            ("tf.LogicalAnd tfl.logical_and", TRUTHS, {}, [[0, 0], [0, 1]]),
            ("tf.LogicalOr tfl.logical_or", TRUTHS, {}, [[0, 1], [1, 1]]),
            ("tf.LogicalNot tfl.logical_not", [[True, False]], {}, [False, True]),
            ("tf.Real tfl.real", [COMPLEX], {}, [1, -0.5, -2, 0, 3]),
            ("tf.Imag tfl.imag", [COMPLEX], {}, [2, 0.25, -1, 0.5, 0]),
            ("tf.ComplexAbs tfl.complex_abs", [np.complex64(3 - 4j)], {}, 5),
            ("tf.Bucketize tfl.bucketize", [X], {"boundaries": [2.0, 3.5]}, [[0, 1], [1, 2]]),
        )
        for op in ops.split()
    ),
    *(
        cast(op, *row)
        for op in ("tf.Cast", "tfl.cast")
        for row in (
            ([-2.9, -0.5, 2.9], np.float32, np.int32, [-2, 0, 2]),
            ([-1, 256, 300], np.int32, np.uint8, [255, 0, 44]),
            ([0.0, -0.5, NAN], np.float32, bool, [False, True, True]),
            ([True, False], bool, np.float32, [1, 0]),
            ([1 + 2j], np.complex64, np.float32, [1]),
            ([2**32 + 5], np.int64, np.int32, [5]),
        )
    ),
    cast("tf.Cast", [1e5, 2049], np.float32, np.float16, [INF, 2048]),
    cast("tf.Cast", [259, NAN], np.float32, bfloat16, [258, NAN], Truncate=True),
    cast("tf.Cast", [1j, 0], np.complex64, bool, [False, False]),
]

_NO_NARROW_KERNEL = "Erfinv Ndtri Igamma Igammac Zeta Polygamma Rint Lgamma Digamma Mod TruncateMod"
_NO_NARROW_KERNEL += " ApproximateEqual"
# Where the real kernels are not IEEE's, irstep is, and the sweep leaves the value out.
_LEFT_OUT = {
    # TensorFlow's approximations overflow, or give NaN at an infinity.
    **dict.fromkeys(
        ("tf.Erf", "tf.Igamma", "tf.Igammac", "tf.Zeta", "tf.Polygamma", "tf.SoftplusGrad"),
        lambda x: not abs(x) < 10,
    ),
    # TFLite's built-in kernels clamp an infinite result to the largest float.
    **dict.fromkeys(("tfl.add", "tfl.sub", "tfl.mul"), math.isinf),
    **dict.fromkeys(("tfl.div", "tfl.floor_div"), lambda x: math.isinf(x) or x == 0),
    # They drop a NaN in the first operand.
    **dict.fromkeys(("tfl.sign", "tfl.maximum", "tfl.minimum"), math.isnan),
}
_BESSEL = ["I0", "I0e", "I1", "I1e", "J0", "J1", "K0", "K0e", "K1", "K1e", "Y0", "Y1"]
_ON_COMPLEX = "Neg Sign Square Reciprocal Sqrt Rsqrt Exp Expm1 Log Log1p Sin Cos Tanh Sigmoid"
_ON_COMPLEX_PAIRS = (
    "Mul RealDiv Pow SquaredDifference DivNoNan SqrtGrad RsqrtGrad TanhGrad SigmoidGrad InvGrad"
)


def dtypes(op):
    if op.startswith("tfl."):
        return FLOATS[:1]
    return FLOATS[:2] if op.removeprefix("tf.") in _NO_NARROW_KERNEL.split() else FLOATS


def extremes(op):
    return [x for x in EXTREMES if op not in _LEFT_OUT or not _LEFT_OUT[op](x)]


SWEEPS = [
    *(
        Case(op, [np.array(extremes(op), dtype)])
        for ops, *_ in UNARY
        for op in ops.split()
        for dtype in dtypes(op)
    ),
    *(
        Case(op, pairs(extremes(op), extremes(op), dtype))
        for ops, *_ in BINARY
        for op in ops.split()
        for dtype in dtypes(op)
    ),
    *(Case(f"tf.Bessel{name}", [POSITIVE]) for name in _BESSEL),
    *(Case(op, [POSITIVE]) for op in ("tf.Dawsn", "tf.Spence")),
    *(Case(f"tf.{name}", [COMPLEX]) for name in _ON_COMPLEX.split()),
    *(
        Case(f"tf.{name}", pairs(COMPLEX, COMPLEX, np.complex64))
        for name in _ON_COMPLEX_PAIRS.split()
    ),
]

test_kernel = kernel_test(FORMULAS)
test_oracle = oracle_test(FORMULAS + SWEEPS)
