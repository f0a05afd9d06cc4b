"""The formats that go through a child process: its limits, its screening, and the real tools."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from irstep.ir.errors import Source
from irstep.rewrites.readers.frameworks import child
from irstep.rewrites.readers.frameworks.child import Framework, Job, convert_all
from irstep.rewrites.readers.frameworks.scripts import screening
from irstep.rewrites.readers.frameworks.scripts.with_mlir_opt import program
from irstep.rewrites.readers.frameworks.xla_dumps import banners_of, modules_in
from tests.support import ROOT, SHARED, irstep, needs_shared, oracle_python
from tests.tui.cli.running import cli, function, write

FILES = SHARED / "files"
SCRIPT = """
import os, time

def echo(path):
    yield "only", open(path).read(), ["a note"]

def abort(path):
    os.abort()

def hang(path):
    time.sleep(600)

def eat(path):
    bytearray(1 << 40)

def misread(path):
    raise RuntimeError("was parsing 2:3: error: no such opcode")
"""


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def outcomes(tmp_path, monkeypatch):
    write("pretend.py", SCRIPT)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    def run(*functions):
        jobs = [Job(name, "m.hlo", Source("m.hlo", "one\na two\n")) for name in functions]
        return convert_all(Framework("Tool", "pretend", ""), sys.executable, jobs)

    return run


def test_a_child_that_dies_loses_one_job(outcomes):
    first, aborted, misread, last = outcomes("echo", "abort", "misread", "echo")
    assert first == last and (first[0].source.text, first[0].notes) == ("one\na two\n", ("a note",))
    assert str(aborted).startswith("m.hlo: Tool ended while reading it (Abort")
    assert str(misread) == "m.hlo:2:3: error: no such opcode"


def test_a_child_has_limits(outcomes, monkeypatch):
    assert str(outcomes("eat")[0]) == "m.hlo: Tool needs more than 4 GiB to read it"
    monkeypatch.setattr(child, "SECONDS", 0.2)
    assert str(outcomes("hang")[0]).startswith("m.hlo: Tool was stopped after")


def test_one_line_says_what_to_install():
    python = shutil.which("false")
    Path("saved").mkdir()
    for name in ("saved/saved_model.pb", "m.pb"):
        Path(name).write_bytes(b"\x08\x01")
    Path("m").write_bytes(b"\x89HDF\r\n\x1a\n")
    extras = dict.fromkeys(["saved", "m.pb", "m", write("g", 'node { name: "x" }')], "tensorflow")
    for name, extra in (extras | {write("h", "// mine\nHloModule m\n"): "jax"}).items():
        done = cli("info", name, "--python", python)
        assert done.status == 2 and done.err.count("\n") == 1 and f"irstep[{extra}]" in done.err
    assert "no such program" in cli("info", "m.pb", "--python", "nowhere").err
    assert "irstep[tensorflow]" in cli("record", "saved", "--json", "--python", python).err
    assert "put -- before it" in cli("record", "h", "--json").err
    for words in (["print", "saved"], ["record", "saved"]):
        assert "will not write" in cli(*words, "-o", "saved/saved_model.pb").err


@pytest.mark.parametrize(
    "layer",
    [
        {"class_name": "Lambda"},
        {"class_name": "Mine", "module": "my_layers"},
        {"class_name": "get_file", "module": "keras.utils"},
        {"class_name": "eval", "module": "builtins"},
    ],
)
def test_code_in_a_keras_config_is_refused_at_its_layer(layer):
    dense = {"class_name": "Dense", "module": "keras.layers", "config": {"name": "fine"}}
    screening.screen_config({"config": {"layers": [dense]}, "compile_config": layer})
    with pytest.raises(screening.PlacedError, match="never runs") as raised:
        screening.screen_config({"config": {"layers": [dense, layer | {"config": {"name": "f"}}]}})
    assert raised.value.place == "f"


def test_a_keras_archive_is_whole_and_holds_no_pickle():
    with zipfile.ZipFile(path := Path("m.keras"), "w") as archive:
        archive.writestr("config.json", json.dumps({"a": 1}))
    assert screening.archive_config(path) == {"a": 1}
    whole = path.read_bytes()
    for data, place in ((whole[:50], 50), (whole.replace(b'"a"', b'"b"'), 0)):
        Path("bad.keras").write_bytes(data)
        with pytest.raises(screening.PlacedError) as raised:
            screening.archive_config(Path("bad.keras"))
        assert raised.value.place == place
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("model.weights.npz", "")
    with pytest.raises(ValueError, match="pickled"):
        screening.archive_config(path)


@pytest.mark.skipif(program() is None, reason="there is no mlir-opt")
def test_bytecode_is_read_and_any_cut_names_a_byte():
    text = "func.func @f(%x: f32) -> f32 {\n  %0 = arith.negf %x : f32\n  return %0 : f32\n}\n"
    subprocess.run([program(), write("m.mlir", text), "--emit-bytecode", "-o", "m"], check=True)
    assert cli("info", "m", "--json").json["modules"][0]["ops"]["arith.negf"] == 1
    whole = Path("m").read_bytes()
    for size in range(4, len(whole)):
        Path("cut").write_bytes(whole[:size])
        assert cli("info", "cut").err.startswith("error: cut, at byte ")


def titles(*middles):
    for name in ["before_optimizations", *middles, "sm_8.0_gpu_after_optimizations"]:
        Path(f"module_0001.jit_f.{name}.txt").touch()
    Path("module_0001.jit_f.cpu_after_optimizations-buffer-assignment.txt").touch()
    (files,) = modules_in(Path()).values()
    return [f"{banner.moment.value} {banner.name}" for banner in banners_of(files)][1:-1]


def test_a_dump_of_all_passes_names_each_change():
    found = titles("0000.p.after_pipeline-start.before_a", "0001.p.after_cse.before_dce")
    assert found == ["between p", "after cse"]


def test_a_dump_of_some_passes_blames_no_other():
    found = titles("0000.p.after_cse.before_algsimp", "0001.p.after_algsimp.before_dce")
    assert found == ["between algsimp", "after algsimp"]


def test_mlir_beside_xla_s_dumps_opens_without_jax():
    titles("0000.p.after_cse.before_dce")
    write("kernel.mlir", function("%y = Tanh %x; %y"))
    assert "tf.Tanh" in cli("info", ".", "--python", shutil.which("false")).out


def test_a_fusion_runs_and_a_bitcast_follows_its_layouts():
    text = """func.func @main(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
      %0 = "mhlo.fusion"(%x) ({
      ^bb0(%a: tensor<2x3xf32>):
        %1 = mhlo.bitcast %a {result_layout = dense<[0, 1]> : tensor<2xindex>, source_layout =
          dense<[1, 0]> : tensor<2xindex>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
        mhlo.return %1 : tensor<3x2xf32>
      }) : (tensor<2x3xf32>) -> tensor<3x2xf32>
      return %0 : tensor<3x2xf32>
    }"""
    np.savez("in.npz", arg0=(x := np.arange(6, dtype="f").reshape(2, 3)))
    assert cli("eval", write("m.mlir", text), "--inputs", "in.npz", "-o", "out.npz").status == 0
    assert np.load("out.npz")["result0"].tolist() == x.T.tolist()


def assert_gives(model, expected, python, *flags):
    done = cli("eval", model, "--python", python, "--inputs", expected, "-o", "out.npz", *flags)
    assert done.status == 0, done.err
    for key, values in np.load(expected).items():
        if key.startswith("result"):
            np.testing.assert_allclose(np.load("out.npz")[key], values, atol=1e-5)


@pytest.mark.oracle
def test_tensorflow_s_formats():
    python = oracle_python()
    subprocess.run([python, ROOT / "tests/oracles/save_models.py", "."], check=True)
    for name in ("plain.h5", "plain.pb", "plain.pbtxt", "pair.keras", "recurrent.keras"):
        assert_gives(name, Path(name).with_suffix(".npz"), python)
    assert "tf.Softmax" in cli("info", "tf.mlirbc", "--python", python).out
    assert_gives("two", "two.npz", python)
    assert_gives("old_style", "old_style.npz", python)
    assert cli("check", "pair.keras", "pair.tflite", "--python", python).status == 0
    write("new.pbtxt", Path("plain.pbtxt").read_text().replace('"Relu"', '"Newer"'))
    Path("cut.pb").write_bytes(Path("plain.pb").read_bytes()[:-200])
    places = {
        "coded.keras": "node f",
        "coded.h5": "node f",
        "calls_python": "node",
        "writes": "node SaveV2",
        "cut.pb": "byte",
        "new.pbtxt": "node",
    }
    for name, place in places.items():
        assert cli("info", name, "--python", python).err.startswith(f"error: {name}, at {place}")
    assert not list(Path().glob("ran*"))
    assert irstep("record", "plain.keras", "--python", python, "-o", "r.irstep").returncode == 0
    assert "tfl.fully_connected" in irstep("run", "r.irstep").stdout


@pytest.mark.oracle
def test_xla_s_dumps():
    python = oracle_python("IRSTEP_JAX_PYTHON")
    words = [python, ROOT / "tests/oracles/dump_xla.py", ".", "--xla_dump_hlo_pass_re=.*"]
    subprocess.run(words, check=True)
    for name in ("attention", "loops", "indexing", "gradient"):
        assert_gives(f"{name}.hlo", f"{name}.npz", python)
    assert "were elided" in cli("eval", "layers.hlo", "--python", python).err
    done = cli("run", "dump", "--part", "2", "--check", "--python", python)
    assert done.status == 0 and " fusion " in done.out
    assert done.out.partition("end to end: ")[2].startswith(("same", "edge"))


@needs_shared
@pytest.mark.oracle
def test_the_samples_give_their_runtimes_results():
    tensorflow, jax = oracle_python(), oracle_python("IRSTEP_JAX_PYTHON")
    for name in ("conv_net.keras", "conv_net.savedmodel"):
        assert_gives(FILES / name, FILES / "conv_net.npz", tensorflow)
    for name in ("jax.mlirbc", "jax.portable.mlirbc", "jax.optimized.hlo", "xla_dump"):
        assert_gives(FILES / name, FILES / "jax.npz", jax)
    pair = FILES / "conv_net.keras", FILES / "conv_net.float.tflite"
    assert cli("check", *pair, "--python", tensorflow).out.startswith(("same", "edge"))
