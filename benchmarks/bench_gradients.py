"""Building a gradient takes time in proportion to the number of ops."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.measure import MODELS, best_of, report
from irstep.ir import parse, to_text
from irstep.rewrites import Timeline, gradient_stage
from irstep.rewrites.history.step import Reason
from tests.oracles.batch import run_batch

T = "tensor<8x8xf32>"
SMALL, GROWTH = 600, 8


def layers(count: int) -> str:
    """Residual layers that all share one weight, so that its gradient is one long sum."""
    lines = [f"func.func @main(%x0: {T}, %w: {T}) -> {T} {{"]
    for n in range(count // 3):
        lines += [
            f'%a{n} = "tf.MatMul"(%x{n}, %w) : ({T}, {T}) -> {T}',
            f'%b{n} = "tf.Tanh"(%a{n}) : ({T}) -> {T}',
            f'%x{n + 1} = "tf.AddV2"(%b{n}, %x{n}) : ({T}, {T}) -> {T}',
        ]
    return "\n".join([*lines, f"return %x{count // 3} : {T} }}"])


def weights(count: int) -> str:
    """Layers with a weight each, so that the gradient has as many results."""
    numbers = range(count)
    lines = [f"func.func @main(%x0: {T}{''.join(f', %w{n}: {T}' for n in numbers)}) -> {T} {{"]
    lines += [f'%x{n + 1} = "tf.Mul"(%x{n}, %w{n}) : ({T}, {T}) -> {T}' for n in numbers]
    return "\n".join([*lines, f"return %x{count} : {T} }}"])


def calls(count: int) -> str:
    """A chain of calls, each to a function of its own with 20 ops."""
    numbers = range(count // 20)
    lines = [layers(20).replace("@main", f"private @f{n}") for n in numbers]
    lines += [f"func.func @main(%x0: {T}, %w: {T}) -> {T} {{"]
    lines += [f"%x{n + 1} = call @f{n}(%x{n}, %w) : ({T}, {T}) -> {T}" for n in numbers]
    return "\n".join([*lines, f"return %x{len(numbers)} : {T} }}"])


def cost(text: str, wrt: str | None = None, runs: int = 2) -> float:
    """The least CPU time for each op of the input, in microseconds."""
    times = []
    for _ in range(runs):
        module = parse(text)
        ops, start = sum(1 for _ in module.walk()), time.process_time()
        stop = Timeline(module, [gradient_stage(None, wrt)]).run()
        times.append((time.process_time() - start) / ops * 1e6)
        if stop.reason is not Reason.FIXPOINT:
            raise SystemExit(f"the gradient is incomplete: {stop.details[0]}")
    return min(times)


def beside_jax() -> None:
    """JAX starts from the Python function, and irstep from the text of its forward pass."""
    python = os.environ.get("IRSTEP_JAX_PYTHON")
    if python is None or not Path(python).exists():
        print("skipped the Flax transformer: IRSTEP_JAX_PYTHON names no Python with JAX and Flax")
        return
    ((text, theirs),) = run_batch(python, "vjp_jax", ["timing"])

    def ours() -> None:
        module = parse(text)
        Timeline(module, [gradient_stage()]).run()
        to_text(module)

    seconds = best_of(2, ours)
    print(
        f"       a Flax transformer's gradient: {seconds:.2f} s to read, build and print; "
        f"JAX traces and lowers it in {theirs:.2f} s"
    )


def main() -> None:
    programs: list[Callable[[int], str]] = [layers, weights, calls]
    for program in programs:
        small, large = cost(program(SMALL)), cost(program(SMALL * GROWTH))
        what = f"{program.__name__}: time per op at {GROWTH}x the ops, as a ratio"
        detail = f"{small:.0f} and {large:.0f} µs"
        report(what, large / small, "≤ 1.5", large / small <= 1.5, detail)
    plain = cost(layers(SMALL))
    for name in ("resnet50", "mobilenet_v2", "bert_encoder"):
        found = cost((MODELS / f"{name}.tf.mlir").read_text(), "weights")
        what = f"{name}: time per op over that of plain layers"
        report(what, found / plain, "≤ 4", found / plain <= 4, f"{found:.0f} µs")
    beside_jax()
