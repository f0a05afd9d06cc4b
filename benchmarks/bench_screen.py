"""Drawing: a whole export, the first graph on screen, and a key to its painted frame."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.measure import IRSTEP, MODELS, process, report
from benchmarks.terminal import KEYS, Terminal
from benchmarks.unrolling import LARGE, unrolled

RESNET = MODELS / "resnet50.tf.mlir"
BERT = MODELS / "bert_encoder.tf.mlir"
CAP = 60
# Like a batch-norm step: one op becomes a handful.
RULE = """
from irstep.rewrites import rule, stablehlo, variables
(x,) = variables("x")

@rule(stablehlo.rsqrt(x))
def refine(m):
    y = 1 / stablehlo.sqrt(m[x])
    return y * (1.5 - 0.5 * m[x] * y * y)
"""


def _export(folder: Path) -> None:
    ours = process([IRSTEP, "export", BERT, "-o", folder / "bert.svg"]).seconds
    opt = shutil.which("mlir-opt-22") or shutil.which("mlir-opt")
    if not opt or not shutil.which("dot"):
        print(f"skipped: mlir-opt or dot is absent; the export took {ours:.2f} s")
        return
    generic = folder / "bert.mlir"
    subprocess.run([IRSTEP, "print", "--generic", BERT, "-o", generic], check=True)
    started = time.perf_counter()
    flags = ["--allow-unregistered-dialect", "--view-op-graph", "-o", os.devnull]
    graph = subprocess.run([opt, *flags, generic], capture_output=True, check=True).stderr
    try:
        subprocess.run(["dot", "-Tsvg"], input=graph, capture_output=True, timeout=CAP, check=True)
    except subprocess.TimeoutExpired:
        print(f"dot was stopped after {CAP} s")
    theirs = min(CAP, time.perf_counter() - started)
    detail = f"{ours:.2f} s against {theirs:.0f} s"
    report(
        "view-op-graph | dot over export of BERT",
        theirs / ours,
        "≥ 20",
        theirs >= 20 * ours,
        detail,
    )


def _keys(model: Path, rules: object) -> dict[str, float]:
    terminal = Terminal(model, "--rules", rules)
    terminal.wait_for("flops")
    figures = {key: terminal.slowest_keys(key) for key in KEYS}
    terminal.close()
    return figures


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        _export(Path(name))
        rules = Path(name) / "rules.py"
        rules.write_text(RULE)
        info, firsts = process([IRSTEP, "info", LARGE]).seconds, []
        for _ in range(3):
            terminal = Terminal(LARGE)
            firsts.append(terminal.first_graph)
            terminal.close()
        first = min(firsts)
        detail = f"{first:.2f} s against {info:.2f} s"
        report("first graph over info, 100k ops", first / info, "≤ 2", first <= 2 * info, detail)
        million = Path(name) / "million.mlir"
        million.write_text(unrolled(10))
        small = _keys(RESNET, "batch-norm")
        for size, model in (("100k", LARGE), ("a million", million)):
            for key, large in _keys(model, rules).items():
                what, ratio = f"{key}, p95, {size} ops over ResNet-50", large / small[key]
                detail = f"{large * 1000:.0f} ms against {small[key] * 1000:.0f} ms"
                report(what, ratio, "≤ 1.5", ratio <= 1.5, detail)
