"""Each op of real integer models, given the reference interpreter's inputs, gives its output."""

import numpy as np
import pytest

from irstep.ir.dialects.quantized.integer import INTEGER_KERNELS
from irstep.ir.eval.interpreter import Interpreter
from irstep.rewrites.run.document import open_document
from tests.oracles.batch import run_batch
from tests.support import oracle_python

MODELS = [(name, "int8") for name in ("cnn", "mobile", "unet", "attention", "mlp", "signal")]
MODELS += [("cnn", "int16"), ("signal", "int16"), ("mlp", "uint8")]


def gaps(function, sample, tensors):
    """For each op on quantized tensors, how many steps it is off at most."""
    interpreter, values = Interpreter(), {function.body.arguments[0]: sample}
    for op in list(function.body)[:-1]:
        with np.errstate(all="ignore"):
            interpreter.execute(op, values)
        name = op.location and op.location.name
        if op.operands and name in tensors:
            if op.result.type.is_quantized:
                yield op.name, np.abs(values[op.result].astype(int) - tensors[name]).max()
            values[op.result] = tensors[name]


@pytest.fixture(scope="module")
def converted():
    return dict(
        zip(MODELS, run_batch(oracle_python(), "quantized_tensorflow", MODELS), strict=True)
    )


@pytest.mark.oracle
@pytest.mark.parametrize("model", MODELS, ids="-".join)
def test_each_op_is_within_a_step_and_the_integer_kernels_are_exact(model, converted, tmp_path):
    flatbuffer, sample, tensors = converted[model]
    (path := tmp_path / "m.tflite").write_bytes(flatbuffer)
    found = list(gaps(open_document(str(path)).choose(None, None)[1].function(), sample, tensors))
    assert len(found) >= 5
    assert [(op, gap) for op, gap in found if gap > (op not in INTEGER_KERNELS)] == []
