"""`irstep compare` names the layer that lost the accuracy, and why."""

import csv
from pathlib import Path

import numpy as np
import pytest

from tests.rewrites.damage.networks import in_floats, quantized, samples, weights
from tests.support import SHARED, needs_shared
from tests.tui.cli.running import cli, function, write

pytestmark = pytest.mark.usefixtures("scratch")


def compared(first, second, *flags, inputs=None):
    np.savez("in.npz", arg0=samples() if inputs is None else inputs)
    return cli(
        "compare", write("a.mlir", first), write("b.mlir", second), "--inputs", "in.npz", *flags
    )


def uneven():
    """Layer 2 has one large row, and layer 1's result is small where that row looks."""
    matrices = weights()
    matrices[2][0, 0], matrices[1][0] = 100, matrices[1][0] * 0
    return matrices


@pytest.mark.parametrize(
    ("matrices", "options", "name", "cause"),
    [
        (weights(outlier=1), {}, "dense1", "an outlier channel (3)"),
        (weights(), {"narrowed": 2}, "dense2", "a range calibrated too narrow"),
        (uneven(), {"per_tensor": True}, "dense2", "per-tensor weights"),
    ],
)
def test_the_planted_layer_comes_first(matrices, options, name, cause):
    found = compared(in_floats(matrices), quantized(matrices, **options), "--json").json
    worst, *others = found["layers"]
    assert (worst["name"], worst["op"], worst["cause"]) == (name, "tfl.fully_connected", cause)
    assert worst["damage"] == pytest.approx(found["error"], rel=0.1)
    assert max(layer["damage"] for layer in others) < worst["damage"] / 5
    assert found["keep_in_float"]["layers"] == [name]
    assert found["keep_in_float"]["error"] < found["error"] / 5


def test_the_errors_are_those_of_the_two_programs():
    matrices = weights()
    found = compared(in_floats(matrices), quantized(matrices), "--json", inputs=samples(1)).json
    np.savez("one.npz", arg0=samples(1)[0])
    outputs = [cli("eval", p, "--inputs", "one.npz", "--json") for p in ("a.mlir", "b.mlir")]
    a, b = (np.array(output.json["results"]["result0"]) for output in outputs)
    (result,) = found["results"]
    assert result["max_abs"] == pytest.approx(np.abs(a - b).max())
    assert result["max_rel"] == pytest.approx(np.abs(a - b).max() / np.abs(a).max())
    last = next(layer for layer in found["layers"] if layer["name"] == "dense3")
    assert last["accumulated"] == pytest.approx(np.linalg.norm(a - b) / np.linalg.norm(a), rel=1e-4)


def test_samples_may_lie_along_the_batch_and_layers_need_no_names():
    sides = in_floats(weights(1), "a{}"), quantized(weights(1), "b{}")
    stacked, batched = (
        compared(*sides, "--json", inputs=x).json for x in (samples(), samples()[:, 0])
    )
    assert stacked == batched and (stacked["samples"], stacked["layers"][0]["name"]) == (16, "a1")


def test_random_inputs_are_owned_up_to():
    paths = write("a.mlir", in_floats(weights())), write("b.mlir", quantized(weights()))
    assert "random inputs" in cli("compare", *paths).out.splitlines()[0]


def test_a_name_stays_text_in_csv():
    name = "=cmd|{},x"
    assert (
        compared(in_floats(weights(1), name), quantized(weights(1), name), "-o", "o.csv").status
        == 0
    )
    rows = list(csv.DictReader(Path("o.csv").read_text().splitlines()))
    assert rows[0]["name"] == "'=cmd|1,x" and float(rows[0]["damage"]) > 0.1


@pytest.mark.parametrize(
    "other", [function("%a = Exp %x; %a"), function("%a = Exp %x; %a", type_="tensor<1x16xf32>")]
)
def test_models_that_cannot_be_paired(other):
    result = compared(in_floats(weights()), other)
    assert result.status == 2 and "cannot be paired" in result.err


@needs_shared
def test_the_real_outlier():
    files = SHARED / "files"
    paths = files / "outlier2.float.tflite", files / "outlier2.int8.tflite"
    found = cli("compare", *paths, "--inputs", files / "outlier2.npz", "--json").json
    assert "layer2" in found["layers"][0]["name"]
