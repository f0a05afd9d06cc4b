"""Which ops the math and nn gradients emit, and which they refuse."""

import pytest

from irstep.ir import parse
from tests.rewrites.gradients import harness
from tests.rewrites.gradients.cases_layers import (
    IMAGE,
    MEAN,
    OFFSET,
    PADDED,
    SCALE,
    VARIANCE,
    WINDOW,
)
from tests.rewrites.gradients.harness import Case, complex_uniform, uniform

X = uniform(2, 3, low=0.5)


def built(case):
    text, arguments, wrt = harness.program(case)
    module = parse(text)
    return module, harness.differentiate(module, wrt), arguments


def names(function):
    return " ".join(op.name[3:] for op in function.body if op.dialect == "tf" and op.operands)


@pytest.mark.parametrize(
    ("case", "emitted", "lowered"),
    [
        (Case("tf.Rsqrt", [X]), "Rsqrt RsqrtGrad", "Rsqrt Mul Mul Div Mul"),
        (Case("tf.Sqrt", [X]), "Sqrt SqrtGrad", "Sqrt Mul Xdivy"),
        (Case("tf.Tanh", [X]), "Tanh TanhGrad", "Tanh Square Sub Mul"),
        (Case("tf.Relu", [X]), "ReluGrad", "Greater SelectV2"),
        (Case("tf.BiasAdd", [X, uniform(3)]), "BiasAddGrad", "Sum"),
        (Case("tf.Exp", [X]), "Exp Mul", None),
        (Case("tf.Exp", [complex_uniform(2)]), "Exp Conj Mul", None),
        (Case("tf.Mean", [X, 1], constants=[1]), "Reshape Tile RealDiv", None),
        (
            Case("tf.BatchMatMulV2", [uniform(4, 2, 3), uniform(4, 3, 5)]),
            "BatchMatMulV2 " * 2,
            None,
        ),
        (Case("tf.Einsum", [[X, X]], {"equation": "...i,...j->...ij"}), "Einsum Einsum", None),
        (
            Case("tf.Conv2D", [IMAGE, uniform(1, 1, 2, 3)], PADDED),
            "Conv2DBackpropInput Conv2DBackpropFilter",
            None,
        ),
    ],
    ids=lambda value: value.op if isinstance(value, Case) else "",
)
def test_static_shapes_give_tensorflows_ops_and_no_more(case, emitted, lowered):
    module, backward, _ = built(case)
    assert names(backward) == emitted.strip()
    harness.lower(module)
    assert names(backward) == (lowered or emitted.strip())


def test_moving_statistics_get_no_gradient():
    inputs = [IMAGE, SCALE, OFFSET, MEAN, VARIANCE]
    case = Case("tf.FusedBatchNormV3", inputs, {"is_training": False}, outputs=[0])
    _, backward, arguments = built(case)
    dxs = harness.evaluate(backward, [*arguments, IMAGE])
    assert [bool(dx.any()) for dx in dxs] == [True, True, True, False, False]


def test_second_derivative_of_explicitly_padded_pooling_is_refused():
    module, _, _ = built(Case("tf.MaxPool", [IMAGE], {**WINDOW, **PADDED}))
    (detail,) = harness.attempt(module, function="main_grad").stop.details
    assert "takes no explicit padding" in detail
