"""Every state of a real conversion runs, and gives the result that Keras gives."""

import subprocess

import numpy as np
import pytest

from irstep.ir.eval.inputs import evaluate, fit_inputs
from irstep.ir.eval.interpreter import Interpreter
from irstep.rewrites.replay.dumps.folders import compilations_in
from irstep.rewrites.replay.dumps.states import States
from tests.support import ROOT, oracle_python


@pytest.mark.oracle
@pytest.mark.parametrize("model", ["cnn", "transformer", "lstm", "gru", "stateful_lstm"])
def test_every_state_gives_the_result_of_keras(model, tmp_path):
    script, folder = ROOT / "tests/oracles/conversions_tensorflow.py", tmp_path / model
    subprocess.run([oracle_python(), script, tmp_path, model], check=True, capture_output=True)
    inputs, wanted = dict(np.load(folder / "in.npz")), np.load(folder / "out.npz")["result0"]
    states = [
        states.at(index)
        for compilation in compilations_in(sorted(folder.glob("dump/*/*.mlir")))
        for states in [States(compilation.dumps)]
        for index in range(len(states.dumps))
        if not states.repeats(index)
    ]
    assert len(states) > 20
    for module in states:
        (entry,) = [f for f in module.functions if f.symbol in ("serving_default", "main")]
        outputs = evaluate(Interpreter(), entry, fit_inputs(entry, inputs))
        np.testing.assert_allclose(outputs["result0"], wanted, rtol=1e-4, atol=2e-5)
