"""Cases for the gradients of elementwise ops."""

import numpy as np

from irstep.ir.types import F16, F32, F64, ComplexType, tensor
from tests.rewrites.gradients.harness import Case, complex_uniform, floats, uniform

X, POSITIVE, SMALL = uniform(2, 3), uniform(2, 3, low=0.3), uniform(2, 3, low=-0.9, high=0.9)
A, B = uniform(2, 1, 3), uniform(4, 1, low=0.4)
Z, W = complex_uniform(2, 3), complex_uniform(3, seed=3)
MASK = np.array([[True, False, True], [False, False, True]])

HOLOMORPHIC = "Neg Square Reciprocal Inv Exp Expm1 Sin Cos Tan Atan Sinh Cosh Tanh Asinh Sigmoid"
REAL = "Abs Sign Erf Erfc Relu Elu Selu Softplus Softsign LeakyRelu Floor Ceil Round Rint"
UNARY = [
    (f"{HOLOMORPHIC} {REAL}", X),
    ("Sqrt Rsqrt Log Log1p Lgamma Digamma", POSITIVE),
    ("Asin Acos Atanh Erfinv", SMALL),
    ("Acosh", POSITIVE + 1),
    ("Ndtri", POSITIVE / 2.5),
    ("Relu6", uniform(3, 4, low=-3, high=9)),
    (f"{HOLOMORPHIC} Sqrt Rsqrt Log Log1p Asin Acos Acosh Atanh", Z),
    ("Real Imag Conj Angle ComplexAbs", Z),
]
BINARY = [
    ("Add AddV2 Sub Mul MulNoNan Div RealDiv DivNoNan Xdivy Xlogy Xlog1py", A, B),
    ("SquaredDifference Maximum Minimum Atan2 FloorMod FloorDiv Complex", A, B),
    ("Pow", B, A),
    ("Mul RealDiv Maximum", uniform(low=0.5), X),
    ("Mul RealDiv DivNoNan Pow", Z, W),
    ("ReluGrad LeakyReluGrad EluGrad SeluGrad SoftplusGrad SigmoidGrad TanhGrad", SMALL, X),
    ("Relu6Grad", SMALL, 4 * X),
    ("SqrtGrad RsqrtGrad ReciprocalGrad InvGrad", POSITIVE, X),
    ("TanhGrad SigmoidGrad SqrtGrad ReciprocalGrad", Z, Z[::-1]),
]
NOT_AS_TENSORFLOW = [
    # TensorFlow has no gradient for these.
    ("Mod TruncateMod", A, B),
    ("TruncateDiv", A, B),
    ("SoftsignGrad", SMALL, X),
    # Its gradient of these leaves out a conjugate.
    ("SquaredDifference Xdivy Xlogy Xlog1py MulNoNan", Z, W),
    ("RsqrtGrad", Z, Z[::-1]),
]
KINKS = floats(-1, 0, 6, 7)
LEFT, RIGHT = floats(1, 2, 3), floats(1, 5, 0)


def at_kink(op, inputs, expected, attributes=None, **options):
    return Case(op, inputs, attributes or {}, expected=expected, smooth=False, **options)


CASES = [
    *(Case(f"tf.{op}", inputs) for ops, *inputs in UNARY + BINARY for op in ops.split()),
    *(
        Case(f"tf.{op}", inputs, oracle=False)
        for ops, *inputs in NOT_AS_TENSORFLOW
        for op in ops.split()
    ),
    Case("tf.AddN", [[X, SMALL, POSITIVE]]),
    Case("tf.Pow", [X, np.float32(3)], constants=[1]),
    Case("tf.Polygamma", [np.float32(2), POSITIVE], constants=[0]),
    Case("tf.LeakyRelu", [X], {"alpha": 0.7}),
    Case("tf.LeakyReluGrad", [SMALL, X], {"alpha": -0.5}),
    Case("tf.Erf", [X.astype(np.float64)]),
    Case("tf.Sign", [Z], refused=("static", "batch", "dynamic", "unranked")),
    Case("tf.Select", [MASK, X, SMALL]),
    Case("tf.Select", [MASK[:, 0], X, SMALL]),
    Case("tf.SelectV2", [MASK[0], A, B]),
    Case("tf.SelectV2", [MASK, uniform(), uniform(1, 1)]),
    Case("tf.ClipByValue", [X, np.float32(-1), np.float32(0.9)], oracle=False),
    Case("tf.ClipByValue", [X, SMALL - 0.5, SMALL + 0.5], oracle=False),
    *(
        Case("tf.Cast", [x], results=[tensor((2, 3), element)], tf_attributes={"DstT": element})
        for x, element in ((X, F64), (X, F16), (X, ComplexType(F32)), (Z, F32))
    ),
    at_kink("tf.Abs", [KINKS], [-1, 0, 1, 1]),
    at_kink("tf.Relu", [KINKS], [0, 0, 1, 1]),
    at_kink("tf.Relu6", [KINKS], [0, 0, 0, 0]),
    at_kink("tf.LeakyRelu", [KINKS], [0.25, 0.25, 1, 1], {"alpha": 0.25}),
    at_kink("tf.Elu", [KINKS], [np.exp(-1), 1, 1, 1]),
    at_kink("tf.Selu", [floats(0, 1)], [1.050701, 1.050701]),
    at_kink("tf.Maximum", [LEFT, RIGHT], ([1, 0, 1], [0, 1, 0])),
    at_kink("tf.Minimum", [LEFT, RIGHT], ([1, 1, 0], [0, 0, 1])),
    at_kink("tf.DivNoNan", [LEFT, RIGHT], ([1, 0.2, 0], [-1, -0.08, 0])),
    at_kink("tf.Xdivy", [floats(0, 0), floats(0, 2)], ([0, 0.5], [0, 0]), oracle=False),
    at_kink("tf.Xlogy", [floats(0, 0), floats(0, 2)], ([0, np.log(2)], [0, 0]), oracle=False),
    at_kink("tf.Xlog1py", [floats(0, 0), floats(-1, 1)], ([0, np.log(2)], [0, 0]), oracle=False),
    at_kink("tf.Pow", [floats(0), floats(0)], ([0], [0]), oracle=False),
    at_kink("tf.Pow", [floats(0, -3), floats(2, 2)], ([0, -6], [0, 0])),
    at_kink("tf.ComplexAbs", [np.array([0, 3 + 4j], np.complex64)], [0, 0.6 + 0.8j]),
]
