"""Records each real compiler, and holds the recording to what that compiler gives and tells."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from irstep.rewrites.readers.recording import recorded_parts
from irstep.rewrites.record.command import Command
from irstep.rewrites.record.inside.names import plain_name
from irstep.rewrites.record.recording import Recording
from irstep.rewrites.record.what_if import without
from irstep.rewrites.record.why import playback_of
from irstep.rewrites.run.document import Document, open_document
from irstep.rewrites.run.request import Request
from irstep.rewrites.saved.archive import Archive
from tests.support import ROOT, irstep, oracle_python
from tests.tui.cli.running import cli, write

pytestmark = [pytest.mark.oracle, pytest.mark.usefixtures("scratch")]

ORACLES, CONVERT = ROOT / "tests/oracles", ROOT / "examples/convert.py"
OPT = shutil.which("mlir-opt-22") or shutil.which("mlir-opt")
needs_opt = pytest.mark.skipif(OPT is None, reason="mlir-opt is absent")
SUMS = """func.func @main(%x: i32, %flag: i1) -> i32 {
  %one = arith.constant 1 : i32
  %zero = arith.constant 0 : i32
  %true = arith.constant true
  %a = arith.addi %x, %one : i32
  %b = arith.addi %a, %one : i32
  %c = arith.addi %b, %zero : i32
  %not = arith.xori %flag, %true : i1
  %d = arith.select %not, %c, %x : i32
  return %d : i32
}
"""
APPLIED = ["AddIAddConstant", "SelectNotCond"]
ABS = """func.func @abs(%x: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.abs %x : tensor<f32>
  return %0 : tensor<f32>
}
"""
LOOP = """func.func @main(%n: index, %x: i32) -> i32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %sum = scf.for %i = %zero to %n step %one iter_args(%s = %x) -> i32 {
    %next = arith.addi %s, %x : i32
    scf.yield %next : i32
  }
  return %sum : i32
}
"""


def steps(path="run.irstep", *flags):
    return cli("run", path, "--json", *flags).json["steps"]


def patterns(path="run.irstep"):
    return [s["rule"] for s in steps(path) if s["rule"] in APPLIED]


def record(*command, flags=(), **options):
    return irstep("record", "-o", "run.irstep", *flags, "--", *command, **options)


def assert_ends_in(text):
    cli("run", "run.irstep", "-o", "last.mlir")
    found = cli("diff", "last.mlir", write("given.mlir", text), "--json").json
    assert (found["added"], found["removed"], found["changed"]) == ([], [], [])


@pytest.mark.parametrize("compiler", ["tensorflow", "litert", "jaxlib", "iree"])
def test_a_pipeline_in_python_is_recorded_pattern_by_pattern(compiler):
    variable = {"tensorflow": "ORACLE", "jaxlib": "JAX"}.get(compiler, compiler.upper())
    python = oracle_python(f"IRSTEP_{variable}_PYTHON")
    done = record(python, ORACLES / "record_bindings.py", compiler, "canonicalize", input=SUMS)
    assert done.returncode == 0, done.stderr
    assert patterns() == APPLIED
    assert_ends_in(done.stdout)


def test_the_tools_of_iree_are_recorded_where_a_script_starts_them():
    program = f"import iree.compiler as c; c.compile_str({SUMS!r}, target_backends=['vmvx'])"
    done = record(oracle_python("IRSTEP_IREE_PYTHON"), "-c", program)
    assert done.returncode == 0, done.stderr
    assert set(patterns()) == set(APPLIED)


def test_a_crash_leaves_the_steps_so_far_and_names_the_pass():
    pipeline = "canonicalize,func.func(iree-verify-input-legality)"
    text = SUMS + ABS
    script = ORACLES / "record_bindings.py"
    done = record(
        oracle_python("IRSTEP_IREE_PYTHON"), script, "iree", pipeline, "abort", input=text
    )
    assert done.returncode == 134, done.stderr
    assert patterns() == APPLIED
    assert "VerifyInputLegality" in steps()[-1]["rule"]


def test_the_converters_wrong_pattern_is_named_and_can_be_disabled():
    done = irstep("record", "--check", "--json", "--", oracle_python(), CONVERT)
    wrong = [s["rule"] for s in json.loads(done.stdout)["steps"] if s["verdict"] == "differs"]
    assert [name[:19] for name in wrong] == ["L2NormalizePattern3"]
    assert done.returncode == 1 and "differs from Keras" in done.stderr
    done = irstep("record", "--check", "--disable", "L2Normalize", "--", oracle_python(), CONVERT)
    assert done.returncode == 0 and "agrees with Keras" in done.stdout


@pytest.mark.parametrize("model", ["mobilenet", "transformer", "lstm"])
def test_the_converter_writes_the_same_bytes(model):
    words = [oracle_python(), ORACLES / "record_keras.py", model]
    subprocess.run([*words, "plain.tflite"], check=True, capture_output=True)
    done = record(*words, "recorded.tflite")
    assert done.returncode == 0 and "pass by pass" not in done.stderr
    assert Path("recorded.tflite").read_bytes() == Path("plain.tflite").read_bytes()
    assert any(step["rule"].startswith("Legalize") for step in steps())


@pytest.mark.parametrize("python", os.environ.get("IRSTEP_OLD_PYTHONS", "").split())
def test_earlier_tensorflows(python):
    python = ROOT / python
    asked = [
        python,
        "-c",
        "from importlib.metadata import version; print(version('tensorflow-cpu'))",
    ]
    is_too_old = subprocess.check_output(asked, text=True).startswith("2.17")
    done = record(python, CONVERT)
    assert done.returncode == 0 and ("pass by pass" in done.stderr) == is_too_old, done.stderr
    wrong = [s["rule"] for s in steps("run.irstep", "--check") if s["verdict"] == "differs"]
    assert wrong and all(
        n.startswith("OptimizePass" if is_too_old else "L2Normalize") for n in wrong
    )


@needs_opt
def test_attempts_agree_with_mlirs_own_profile_and_counter():
    words = [OPT, write("in.mlir", SUMS), "--canonicalize", "--mlir-disable-threading"]
    assert record(*words).stdout == subprocess.check_output(words, text=True)
    subprocess.run([*words, "--profile-actions-to=actions.json"], check=True, capture_output=True)
    actions = json.loads(Path("actions.json").read_text())
    told = [a["args"]["desc"] for a in actions if (a["name"], a["ph"]) == ("apply-pattern", "B")]
    trials = open_document("run.irstep").parts[0].compiled.history.trials
    assert [t.pattern for t in trials] == [plain_name(d.partition("pattern: ")[2]) for d in told]
    counter = "--mlir-debug-counter=apply-pattern-skip=0,apply-pattern-count="
    texts = [subprocess.check_output([*words, f"{counter}{n}"]) for n in range(len(told) + 1)]
    changing = [texts[n] != texts[n + 1] for n in range(len(told))]
    assert changing == [trial.result.value == "applied" for trial in trials]
    assert sum(changing) == len(APPLIED)


@needs_opt
def test_a_conversion_shows_the_dataflow_that_will_result():
    done = record(OPT, "--convert-scf-to-cf", "--convert-to-llvm", input=LOOP)
    add = next(step for step in steps() if "AddIOp" in step["rule"])
    assert (add["removed"], add["added"], add["changed"]) == (
        ["arith.addi"],
        ["llvm.add"],
        ["cf.br"],
    )
    cli("run", "run.irstep", "-o", "last.mlir")
    assert subprocess.check_output([OPT, "last.mlir"], text=True) == done.stdout


@needs_opt
def test_a_tool_writes_its_output_without_a_disabled_pattern():
    words = [OPT, write("in.mlir", SUMS), "--canonicalize", "-o", "out.mlir"]
    assert record(*words, flags=["--disable", "NotCond"]).returncode == 0
    assert "arith.xori" in Path("out.mlir").read_text()
    assert patterns() == APPLIED[:1]
    assert "it was disabled" in cli("why", "run.irstep", "--rule", "SelectNotCond").out
    done = record(*words, flags=["--disable", "NoSuchPattern"])
    assert done.returncode == 2 and "skipped nothing" in done.stderr


@needs_opt
def test_a_tool_that_cannot_be_hosted_is_recorded_by_its_flags():
    tool = Path(write("my-opt", f'#!/bin/sh\nexec {OPT} "$@"\n')).absolute()
    tool.chmod(0o755)
    done = record(tool, write("in.mlir", SUMS), "--canonicalize")
    assert "recorded by its flags" in done.stderr
    assert patterns() == APPLIED
    assert_ends_in(done.stdout)
    record(tool, write("parts.mlir", "%0 = index.constant 1\n%1 = index.add %0, %0"), "--cse")
    assert cli("info", "run.irstep", "--json").json["modules"][0]["opaque"] == 0


@needs_opt
def test_y_runs_the_command_again_as_a_branch():
    words = (OPT, write("in.mlir", SUMS), "--canonicalize")
    record(*words)
    parts = recorded_parts(Recording(Archive("run.irstep"), Command(words)))
    timeline = Request("run.irstep").start(Document("run.irstep", parts), 1).timeline
    timeline.run()
    list(without(timeline, parts[0].compiled, playback_of(timeline), "NotCond"))
    assert timeline.position and timeline.steps == timeline.branches[0].steps[: timeline.position]
    timeline.run()
    assert "arith.xori" in [op.name for op in timeline.module.walk()]
    timeline.switch(timeline.branches[0], sys.maxsize)
    assert "arith.xori" not in [op.name for op in timeline.module.walk()]
