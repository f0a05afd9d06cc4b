"""Whole commands on real models: running, saving, checking, and the app on a long run."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.measure import IRSTEP, MODELS, Usage, process, report
from benchmarks.terminal import Terminal
from benchmarks.unrolling import LARGE, unrolled

TRAIN, RESNET = MODELS / "gpt_train.stablehlo.mlir", MODELS / "resnet50.tf.mlir"
CANONICALIZE, STRIP = ("--rules", "canonicalize"), ("--rules", "strip-identity")
T = "tensor<4xf32>"
JAXLIB = """
import sys, time
from jax._src.interpreters import mlir
from jaxlib.mlir import ir, passmanager
text, times = open(sys.argv[1]).read(), []
for _ in range(5):
    with mlir.make_ir_context():
        start = time.process_time()
        module = ir.Module.parse(text)
        passmanager.PassManager.parse("builtin.module(canonicalize,cse)").run(module.operation)
        times.append(time.process_time() - start)
print(min(times))
"""


def irstep(*words: object, runs: int = 1) -> Usage:
    return process([IRSTEP, *words], runs)


def ratio(what: str, mine: float, other: float, most: float, unit: str = "s") -> None:
    detail = f"{mine:,.2f} {unit} and {other:,.2f} {unit}"
    report(what, mine / other, f"≤ {most:g}", mine <= most * other, detail)


def steps_of(model: Path) -> int:
    printed = subprocess.check_output([IRSTEP, "run", model, *CANONICALIZE, "--json"])
    return len(json.loads(printed)["steps"])


def running(folder: Path) -> None:
    plain = irstep("run", TRAIN, *CANONICALIZE, runs=2).cpu
    if python := os.environ.get("IRSTEP_JAX_PYTHON"):
        jaxlib = float(subprocess.check_output([python, "-c", JAXLIB, TRAIN]))
        ratio("canonicalize of gpt_train over jaxlib's", plain, jaxlib, 15)
    else:
        print("skipped the comparison with jaxlib: IRSTEP_JAX_PYTHON is not set")
    saving = irstep("run", TRAIN, *CANONICALIZE, "--save", folder / "train.irstep", runs=2).cpu
    ratio("the same with --save over without", saving, plain, 1.33)
    large = irstep("run", LARGE, *CANONICALIZE).cpu
    each = (1000 * large / steps_of(LARGE), 1000 * plain / steps_of(TRAIN))
    ratio("a step of gpt_train_100k over one of gpt_train", *each, 1.3, "ms")


def operands(count: int) -> str:
    names = [f"%v{n}" for n in range(count)]
    lines = [f'{name} = "tf.Identity"(%x) : ({T}) -> {T}' for name in names]
    lines.append(f'%r = "tf.AddN"({", ".join(names)}) : ({", ".join([T] * count)}) -> {T}')
    return "\n".join([f"func.func @main(%x: {T}) -> {T} {{", *lines, f"return %r : {T} }}"])


def calls(depth: int) -> str:
    return "\n".join(
        f"func.func {f'private @f{n}' if n else '@main'}(%x: {T}) -> {T} {{\n"
        f'%a = "tf.Identity"(%x) : ({T}) -> {T}\n'
        f"""%b = {f"call @f{n + 1}" if n + 1 < depth else '"tf.Tanh"'}(%a) : ({T}) -> {T}\n"""
        f"return %b : {T} }}"
        for n in range(depth)
    )


def growing(folder: Path, program: Callable[[int], str], size: int) -> None:
    """The start of the process is taken off, as it would hide a curve."""
    times = []
    for count in (1, size, 10 * size):
        (folder / "grown.mlir").write_text(program(count))
        times.append(irstep("run", folder / "grown.mlir", *STRIP, runs=2).cpu)
    what = f"{program.__name__}: {10 * size:,} over {size:,}"
    ratio(what, times[2] - times[0], times[1] - times[0], 13)


def long_run(folder: Path) -> None:
    """Two training steps of the large model give more rewrites than the limit of 100,000."""
    model, saved = folder / "two.mlir", folder / "two.irstep"
    model.write_text(unrolled(2))
    words = [IRSTEP, "run", model, *CANONICALIZE]
    plain = process(words, 1, status=1).seconds
    terminal = Terminal(model, *CANONICALIZE)
    taken = terminal.first_graph + terminal.press(b"c", "unchecked until")
    terminal.press(b"S", "irstep")
    terminal.press(b"\x15" + bytes(saved) + b"\r", "wrote")
    terminal.close()
    ratio("the app and c over run, 100,000 steps", taken, plain, 1.3)
    firsts = []
    for opened in (saved, model):
        terminal = Terminal(opened)
        firsts.append(terminal.first_graph)
        terminal.close()
    ratio("the first graph of that run, saved, over that of its input", firsts[0], firsts[1], 2)


def large_constant(folder: Path) -> None:
    peaks, model = [], folder / "constant.mlir"
    for rows in (1, 4096):
        weights = np.random.default_rng(0).standard_normal((rows, 5000), np.float32)
        x, w, y = (f"tensor<{shape}xf32>" for shape in (f"1x{rows}", f"{rows}x5000", "1x5000"))
        model.write_text(
            f"func.func @main(%x: {x}) -> {y} {{\n"
            f'%w = "tf.Const"() {{value = dense<"0x{weights.tobytes().hex()}"> : {w}}}'
            f" : () -> {w}\n"
            f'%i = "tf.Identity"(%w) : ({w}) -> {w}\n'
            f'%y = "tf.MatMul"(%x, %i) : ({x}, {w}) -> {y}\n'
            f"return %y : {y} }}"
        )
        peaks.append(irstep("run", model, *STRIP, "--check", "--save", folder / "c.irstep"))
    added = peaks[1].megabytes - peaks[0].megabytes
    what = "the memory that a constant adds to --check --save, over its size"
    ratio(what, added, weights.nbytes / 2**20, 4, "MiB")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        running(folder)
        growing(folder, operands, 2400)
        growing(folder, calls, 800)
        long_run(folder)
        checked = irstep("run", RESNET, "--rules", "to-tflite", "--check").cpu
        once = irstep("eval", RESNET, runs=3).cpu
        ratio("to-tflite --check of ResNet-50 over one eval", checked, once, 20)
        large_constant(folder)
