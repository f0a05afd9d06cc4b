"""Logs that mlir-opt writes here and now, against its own output."""

import shutil
import subprocess
from pathlib import Path

import pytest

from irstep.ir.errors import Source
from irstep.rewrites.replay.dumps.aliases import read_spelled
from tests.rewrites.replay.harness import play, replays_of, timeline_of

TOOL = shutil.which("mlir-opt-22") or shutil.which("mlir-opt")
pytestmark = pytest.mark.skipif(TOOL is None, reason="mlir-opt is not on PATH")

LOOPS = Path(__file__).with_name("loops.mlir")
PIPELINES = [
    "loop-invariant-code-motion,cse,canonicalize",
    "inline,func.func(cse,loop-invariant-code-motion),symbol-dce",
    "func.func(affine-loop-invariant-code-motion,affine-loop-tile{tile-size=2},canonicalize)",
    "func.func(affine-loop-unroll{unroll-factor=2},affine-scalrep),cse",
    "func.func(affine-loop-fusion,affine-loop-coalescing),lower-affine,sccp",
    "scf-for-loop-peeling,scf-for-loop-canonicalization,control-flow-sink,canonicalize",
    "func.func(scf-for-to-while,convert-linalg-to-loops),cse,loop-invariant-code-motion",
    "func.func(affine-parallelize),lower-affine,convert-linalg-to-parallel-loops,"
    "scf-parallel-loop-tiling{parallel-loop-tile-sizes=2,2},canonicalize",
    "convert-linalg-to-affine-loops,func.func(affine-super-vectorize{virtual-vector-size=4}),"
    "inline{default-pipeline=cse},canonicalize",
    "convert-linalg-to-loops,lower-affine,convert-scf-to-cf,canonicalize,convert-to-llvm,"
    "reconcile-unrealized-casts,llvm.func(cse)",
]
BOTH = "ir-before-all ir-after-all"
MODES = [
    "ir-before-all",
    "ir-after-all",
    BOTH,
    "ir-after-all ir-after-change",
    f"{BOTH} ir-after-change",
    "ir-after-failure",
    "ir-before-all ir-module-scope",
    "ir-after-all ir-module-scope",
    f"{BOTH} ir-module-scope",
    "ir-after-all ir-tree-dir=dumps",
    f"{BOTH} ir-tree-dir=dumps",
    f"{BOTH} local-scope",
    f"{BOTH} debuginfo",
    "ir-after-all ir-module-scope debuginfo",
    "ir-after-all debuginfo pretty-debuginfo",
    f"{BOTH} op-generic",
    "ir-after-all op-generic debuginfo",
    f"{BOTH} threads",
]


def mlir_opt(folder, source, pipeline, mode):
    """The replay of the log, and the module that mlir-opt gives."""
    words = mode.split()
    flags = [f"--mlir-print-{word}" for word in words if word != "threads"]
    flags = [flag.replace("print-pretty", "pretty") for flag in flags]
    if "threads" not in words:
        flags.append("--mlir-disable-threading")

    def run(passes, *flags):
        command = [TOOL, source, f"--pass-pipeline=builtin.module({passes})", *flags]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)

    fails = "ir-after-failure" in words
    output = run(pipeline, *(["--mlir-print-op-generic"] if "op-generic" in words else []))
    assert output.returncode == 0, output.stderr
    if fails:
        pipeline += ",transform-interpreter"
    elif "ir-after-all" not in words:
        # The last pass's work shows only in the dump before another.
        pipeline += ",strip-debuginfo"
    (folder / "passes.log").write_text(run(pipeline, *flags).stderr)
    (replay,) = replays_of(folder / ("dumps" if "tree-dir" in mode else "passes.log"))
    assert (replay.cut_off, bool(replay.failed)) == (None, fails)
    return replay, read_spelled(Source("output", output.stdout))


def cases():
    """Each mode once in every run; all of them with the oracles."""
    for row, pipeline in enumerate(PIPELINES):
        for column, mode in enumerate(MODES):
            marks = () if column % len(PIPELINES) == row else pytest.mark.oracle
            yield pytest.param(pipeline, mode, marks=marks, id=f"{row}-{mode}")


@pytest.mark.parametrize(("pipeline", "mode"), list(cases()))
def test_pipelines_over_loops_replay_to_their_output(tmp_path, pipeline, mode):
    replay, output = mlir_opt(tmp_path, LOOPS, pipeline, mode)
    if pipeline == PIPELINES[2] and "module-scope" not in mode:
        # No dump shows the module, and so the order of its functions or those that never change.
        functions = {op.symbol: op for op in output.op.children()}
        for op in functions.values():
            output.op.body.remove(op)
        for op in replay.load().op.children():
            output.op.body.append(functions.pop(op.symbol))
        assert not functions or "after-change" in mode
    play(timeline_of(replay), output)


def nested(names):
    bodies = [("addf", "1.0"), ("mulf", "1.0"), ("addf", "1.0"), ("subf", "2.0")]
    functions = [
        f"""func.func @main(%x: f32) -> f32 {{
          %k = arith.constant {number} : f32
          %a = arith.{op} %x, %k : f32
          %b = arith.{op} %x, %k : f32
          %c = arith.divf %a, %b : f32
          return %c : f32
        }}\n"""
        for op, number in bodies
    ]
    modules = [f"module {name} {{ {f} }}\n" for name, f in zip(names, functions, strict=False)]
    return "".join(modules) + functions[3]


@pytest.mark.parametrize("names", [("@a", "@b", "@c"), ("", "")], ids=["named", "unnamed"])
@pytest.mark.parametrize(
    "mode", ["ir-before-all", "ir-after-all", BOTH, f"{BOTH} ir-tree-dir=dumps"]
)
@pytest.mark.parametrize(
    "pipeline",
    [
        "builtin.module(func.func(cse,canonicalize)),symbol-dce",
        "symbol-dce,builtin.module(func.func(cse),canonicalize),func.func(cse),symbol-dce",
    ],
    ids=["functions first", "module first"],
)
def test_functions_of_one_name_stay_in_their_modules(tmp_path, names, mode, pipeline):
    if "tree-dir" in mode and not names[0]:
        pytest.skip("mlir-opt writes unnamed modules over each other")
    (tmp_path / "in.mlir").write_text(nested(names))
    replay, output = mlir_opt(tmp_path, "in.mlir", pipeline, mode)
    steps = play(timeline_of(replay), output)
    assert not any(step.change.added or "not dumped" in step.cause.rule for step in steps)
    assert steps
