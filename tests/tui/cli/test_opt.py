"""`--opt TOOL`, with mlir-opt and ops of its dialects that irstep has no form for."""

import subprocess
from pathlib import Path

import pytest

from tests.oracles.mlir_runner import OPT
from tests.tui.cli.running import cli, write

pytestmark = pytest.mark.skipif(not OPT, reason="mlir-opt-22 is absent")

TEXT = """// A comment, so that lines differ from the tool's.

func.func private @g(index) -> index
func.func @main(%x: index) -> index {
  %0 = index.add %x, %x
  %1 = index.add %x, %x
  %2 = call @g(%0) : (index) -> index
  %3 = index.mul %2, %1
  return %3 : index
}
"""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("in.mlir", TEXT)


def opaque(*words):
    return [part["opaque"] for part in cli("info", "--json", *words).json["modules"]]


def test_nothing_is_opaque_and_ops_keep_their_lines():
    write("two.mlir", f"{TEXT}// -----\n{TEXT}")
    assert (opaque("two.mlir"), opaque("two.mlir", "--opt", OPT)) == ([3, 3], [0, 0])
    rows = cli("cost", "two.mlir", "--part", 2, "--opt", OPT).out.splitlines()[1:6]
    assert [int(row.split()[0]) for row in rows] == [16, 17, 18, 19, 20]
    assert "stdin" not in cli("print", "in.mlir", "--opt", OPT).out


@pytest.mark.parametrize("where", ["passes.log", "tree"])
def test_each_dump_of_one_function(where):
    flags = ["--mlir-print-ir-before-all", "--mlir-print-ir-after-all", "--mlir-disable-threading"]
    flags += ["--mlir-print-ir-tree-dir=tree"] if where == "tree" else []
    command = [OPT, "in.mlir", "--pass-pipeline=builtin.module(func.func(cse))", *flags]
    write("passes.log", subprocess.run(command, capture_output=True, text=True).stderr)
    steps = cli("run", where, "--opt", OPT, "--json").json["steps"]
    assert [step["removed"] for step in steps] == [["index.add"]]
    assert opaque(where, "--opt", OPT) == [0]


def test_bytecode():
    subprocess.run([OPT, "in.mlir", "--emit-bytecode", "-o", "in.mlirbc"], check=True)
    assert opaque("in.mlirbc", "--opt", OPT) == [0]


def test_a_verdict_that_an_opaque_op_blocks_names_the_flag():
    write("other.mlir", TEXT.replace("index.mul", "index.sub"))
    assert "it is opaque; --opt TOOL" in cli("check", "in.mlir", "other.mlir").out


def test_a_tool_that_is_missing_or_refuses():
    done = cli("info", "in.mlir", "--opt", "no-such-opt")
    assert (done.status, done.err) == (2, "error: --opt no-such-opt: there is no such program\n")
    done = cli("info", write("bad.mlir", TEXT.replace("index.mul", "my.mul")), "--opt", OPT)
    assert done.status == 2 and done.err.startswith(f"bad.mlir:8:8: error: {OPT} refuses this: ")
    Path(write("my-opt", "#!/bin/sh\nexit 7\n")).chmod(0o755)
    assert "it ended with status 7" in cli("info", "in.mlir", "--opt", "./my-opt").err
