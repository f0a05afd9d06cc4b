"""Recording: what it adds to a conversion, its size, how soon it opens, and a step's cost."""

import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks.bench_screen import Terminal
from benchmarks.measure import IRSTEP, MODELS, process, report

CONVERT = Path(__file__).resolve().parents[1] / "tests/oracles/record_keras.py"
# Runs a pipeline on one module, and prints the CPU time of that and of printing the module.
TIMED = """
import sys, time
from litert_converter import converter_api_ext
from litert_converter.mlir import ir, passmanager

with ir.Context() as context:
    converter_api_ext.prepare_mlir_context(context)
    module = ir.Module.parse(open(sys.argv[1]).read())
    start = time.process_time()
    module.operation.get_asm(print_generic_op_form=True, enable_debug_info=True)
    printed = time.process_time()
    pipeline = "builtin.module(func.func(stablehlo-aggressive-simplification))"
    passmanager.PassManager.parse(pipeline).run(module.operation)
    print(printed - start, time.process_time() - printed)
"""


def conversion(python: str, folder: Path) -> None:
    model, run, first = folder / "model.tflite", folder / "run.irstep", folder / "first.mlir"
    words = [python, CONVERT, "mobilenet", model]
    plain = process(words, 2).seconds
    recorded = process([IRSTEP, "record", "-o", run, "--", *words], 2).seconds
    detail = f"{recorded:.1f} s against {plain:.1f} s"
    report(
        "recorded over plain, MobileNetV2", recorded / plain, "≤ 2", recorded <= 2 * plain, detail
    )
    size, least = run.stat().st_size / 1e6, model.stat().st_size / 1e6
    detail = f"{size:.1f} MB against {least:.1f} MB"
    report("the run over the .tflite", size / least, "≤ 3", size <= 3 * least, detail)
    frames = []
    for _ in range(3):
        terminal = Terminal(run)
        frames.append(terminal.first_graph)
        terminal.close()
    subprocess.run([IRSTEP, "print", run, "-o", first], check=True)
    for name, path in (("its text", first), ("the run", run)):
        frame, info = min(frames), process([IRSTEP, "info", path]).seconds
        detail = f"{frame:.2f} s against {info:.2f} s"
        report(f"first frame over info of {name}", frame / info, "≤ 3", frame <= 3 * info, detail)


def step_cost(python: str, folder: Path) -> None:
    """All that recording adds is put down to the steps: the attempts and the first state too."""
    from irstep.rewrites.run.document import open_document

    words, run = [python, "-c", TIMED, MODELS / "gpt_train.stablehlo.mlir"], folder / "gpt.irstep"
    printing, plain = map(float, subprocess.check_output(words).split())
    _, recorded = map(
        float, subprocess.check_output([IRSTEP, "record", "-o", run, "--", *words]).split()
    )
    trials = open_document(str(run)).parts[0].compiled.history.trials
    steps = sum(trial.result.value == "applied" for trial in trials)
    each = (recorded - plain) / steps
    detail = f"{each * 1000:.2f} ms for each of {steps:,} patterns against {printing * 1000:.0f} ms"
    report("a step over a print, 16,880 ops", each / printing, "< 1", each < printing, detail)


def main() -> None:
    for measure, variable in ((conversion, "ORACLE"), (step_cost, "LITERT")):
        python = os.environ.get(f"IRSTEP_{variable}_PYTHON")
        if python is None:
            print(f"skipped: IRSTEP_{variable}_PYTHON names no Python with the compiler")
            continue
        with tempfile.TemporaryDirectory() as folder:
            measure(python, Path(folder))
