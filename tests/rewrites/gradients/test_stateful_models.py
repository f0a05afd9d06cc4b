"""Gradients of the shared models that have variables or loops."""

import numpy as np
import pytest

from irstep.ir import parse, to_text
from irstep.ir.dialects.runtime import Variable
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.module import function_type
from irstep.ir.verifier import verify
from irstep.rewrites.gradients.selection import select
from tests.oracles.batch import run_batch
from tests.rewrites.gradients.harness import differentiate
from tests.support import SHARED, needs_shared, oracle_python

pytestmark = needs_shared


def load(name):
    module = parse((SHARED / "models" / f"{name}.mlir").read_text())
    return module, module.function()


def held_types(function):
    return [t.element.subtypes[0] for t in function_type(function).inputs if "resource" in str(t)]


def test_bert_by_its_variables():
    module, forward = load("bert_encoder.tf")
    backward = differentiate(module, None, forward.symbol)
    assert len(held_types(forward)) == 199
    assert list(function_type(backward).results) == held_types(forward)
    assert select(forward, "weights")[:199] == select(forward, None)


@pytest.mark.oracle
def test_tensorflow_accepts_the_gradient_of_bert():
    python, texts = oracle_python(), []
    for wrt in (None, "weights"):
        module, forward = load("bert_encoder.tf")
        differentiate(module, wrt, forward.symbol)
        texts.append(to_text(module))
    assert run_batch(python, "verify_tensorflow", texts) == [None, None]


@pytest.mark.oracle
def test_the_gradient_of_bert_matches_finite_differences():
    """With the slow tests, as it takes 4 GB: one direction through all 110 million weights."""
    oracle_python()
    module, forward = load("bert_encoder.tf")
    backward, generator = differentiate(module, None, forward.symbol), np.random.default_rng(0)
    tokens = [generator.integers(top, size=(1, 128), dtype=np.int32) for top in (50, 2, 2)]
    weights, directions = (
        [generator.standard_normal(t.static_shape, np.float32) / 20 for t in held_types(forward)]
        for _ in range(2)
    )

    def run(function, step, dys=()):
        moved = (w + step * v.astype(np.float64) for w, v in zip(weights, directions, strict=True))
        variables = [Variable("w", values) for values in moved]
        return Interpreter(wide=True).run(function, [*tokens, *variables, *dys])

    above, below = run(forward, 1e-6), run(forward, -1e-6)
    dys = [generator.normal(size=y.shape) for y in above]
    wanted = sum(np.vdot(dy, a - b) / 2e-6 for dy, a, b in zip(dys, above, below, strict=True))
    assert sum(map(np.vdot, run(backward, 0, dys), directions)) == pytest.approx(wanted, 1e-5)


def test_a_training_step_by_the_variables_that_it_then_updates():
    module, forward = load("adagrad_train_step.tf")
    backward, generator = differentiate(module, "weights", forward.symbol), np.random.default_rng(0)
    chosen = select(forward, "weights")
    start = {
        value.op.attr("shared_name"): generator.uniform(
            0.1, 1, value.type.element.subtypes[0].shape
        )
        for value in chosen
        if value.op.name == "tf.VarHandleOp"
    }
    arguments = [np.int32([[0, 1, 1]] * 4), np.ones((4, 1)), np.array(0.1)]
    dxs = Interpreter(wide=True, variables=start).run(backward, [*arguments, np.array(1.0)])
    for value, dx in zip(chosen, dxs, strict=True):
        if name := value.op.attr("shared_name"):
            step = generator.normal(size=dx.shape) * 1e-6
            above, below = (
                Interpreter(wide=True, variables={**start, name: moved}).run(forward, arguments)[0]
                for moved in (start[name] + step, start[name] - step)
            )
            assert np.vdot(dx, step) == pytest.approx((above - below) / 2, 1e-5)


@pytest.mark.parametrize(
    "name", ["lstm_while.tf", "lstm_while_regions.tf", "lstm_while.tf_executor"]
)
def test_an_lstm_is_differentiated_through_its_loop(name):
    module, forward = load(name)
    differentiate(module, None, forward.symbol)
    assert verify(parse(to_text(module))) == []
