"""The gradients of whole networks: small ones against TensorFlow's, real ones for validity."""

import functools

import numpy as np
import pytest

from irstep.ir import parse, to_text
from irstep.ir.eval.interpreter import Interpreter
from tests.ir.dialects.harness import assert_close
from tests.oracles.batch import run_batch
from tests.rewrites.gradients import harness
from tests.support import SHARED, needs_shared, oracle_python

SHAPES = {
    "layer_norm": [(2, 3, 5), (5,), (5,)],
    "attention": [(2, 5, 6), (6, 3, 4), (6, 3, 4), (6, 3, 4), (3, 4, 6)],
    "cnn": [(2, 8, 6, 3), (3, 3, 3, 4), (4,), (4,), (2, 2, 4, 2), (8, 5)],
}
SMALL = [(name, blur) for name in SHAPES for blur in ("static", "batch")]
REAL = [(name, wrt) for name in ("resnet50", "mobilenet_v2") for wrt in (None, "weights")]
LOWERED = {"tf.RsqrtGrad", "tf.TanhGrad", "tf.ReluGrad", "tf.Relu6Grad", "tf.BiasAddGrad"}
LOWERED |= {"tf.FusedBatchNormGradV3"}


def arguments_of(name):
    return [harness.uniform(*shape, low=-1, high=1, seed=n) for n, shape in enumerate(SHAPES[name])]


@functools.cache
def converted():
    requests = [
        (name, arguments_of(name), [harness.BLURS[blur](SHAPES[name][0]), *SHAPES[name][1:]])
        for name, blur in SMALL
    ]
    return dict(zip(SMALL, run_batch(oracle_python(), "models_tensorflow", requests), strict=True))


def lowered_gradient(text, wrt=None):
    """The module with its gradient lowered, that function, and the text before lowering."""
    module = parse(text)
    backward = harness.differentiate(module, wrt, module.function().symbol)
    as_built = to_text(module)
    assert harness.lower(module)
    assert not LOWERED & {op.name for op in backward.walk()}
    return module, backward, as_built


@pytest.mark.oracle
@pytest.mark.parametrize(("name", "blur"), SMALL)
def test_matches_tensorflow_after_lowering(name, blur):
    answer = converted()[name, blur]
    assert not isinstance(answer, str), answer
    text, dy, wanted = answer
    _, backward, _ = lowered_gradient(text)
    for dx, real in zip(
        Interpreter().run(backward, [*arguments_of(name), dy]), wanted, strict=True
    ):
        assert np.abs(real).max() > 0.01
        assert_close(dx, real, 2e-4)


@pytest.mark.oracle
@pytest.mark.parametrize("blur", ["static", "batch"])
@pytest.mark.parametrize("name", ["attention", "cnn"])
def test_second_derivative(name, blur):
    """Layer norm is left out: `tf.nn.moments` has a StopGradient, which is no derivative."""
    text, arguments = converted()[name, blur][0], arguments_of(name)
    harness.check_second(text, arguments, range(len(arguments)), parse(text).function().symbol)


@functools.cache
def real_gradient(name, wrt):
    return lowered_gradient((SHARED / "models" / f"{name}.tf.mlir").read_text(), wrt)


@needs_shared
@pytest.mark.parametrize(("name", "wrt"), [("resnet50", None), ("mobilenet_v2", "weights")])
def test_real_model_has_a_whole_gradient(name, wrt):
    _, backward, _ = real_gradient(name, wrt)
    names = [op.name for op in backward.walk()]
    convolutions = sum(op.name == "tf.Conv2D" for op in backward.parent.walk()) - names.count(
        "tf.Conv2D"
    )
    assert "grad.vjp" not in names
    assert (
        names.count("tf.Conv2DBackpropFilter" if wrt else "tf.Conv2DBackpropInput") == convolutions
    )


@needs_shared
@pytest.mark.oracle
def test_tensorflow_accepts_real_gradients():
    python, built = oracle_python(), [real_gradient(name, wrt) for name, wrt in REAL]
    texts = [text for module, _, as_built in built for text in (as_built, to_text(module))]
    assert run_batch(python, "verify_tensorflow", texts) == [None] * len(texts)
