"""Runs functions of MLIR's own dialects with mlir-opt and mlir-runner, many in one process."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from irstep.ir.elements import dtype_of
from irstep.ir.types import ScalarType

OPT, RUNNER = shutil.which("mlir-opt-22"), shutil.which("mlir-runner-22")
needs_runner = pytest.mark.skipif(not (OPT and RUNNER), reason="mlir-22-tools is not installed")

FROM_TOSA = (
    "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-scf,"
    "tosa-to-arith{include-apply-rescale},tosa-to-tensor)"
)
_TO_LLVM = (
    "func.func(lower-vector-mask,lower-vector-multi-reduction),convert-elementwise-to-linalg,"
    "one-shot-bufferize{bufferize-function-boundaries},convert-bufferization-to-memref,"
    "convert-linalg-to-loops,scf-forall-to-for,func.func(affine-expand-index-ops),"
    "convert-vector-to-scf{full-unroll},func.func(expand-realloc),expand-strided-metadata,"
    "lower-affine,convert-scf-to-cf,arith-expand,convert-vector-to-llvm,convert-math-to-llvm,"
    "convert-math-to-libm,convert-to-llvm,reconcile-unrealized-casts"
)
_SIGNATURE = re.compile(r"func\.func @main\((.*?)\)\s*->\s*(.*?)\s*\{\s", re.DOTALL)
_TYPE = re.compile(r"tensor<[^>]*>|\b(?:[su]?i\d+|b?f\d+|index)\b")


def optimized(text, *flags):
    """What mlir-opt prints."""
    done = subprocess.run([OPT, *flags], input=text, capture_output=True, text=True, timeout=600)
    if done.returncode:
        raise RuntimeError(done.stderr[:2000])
    return done.stdout


def run_cases(cases, first=FROM_TOSA):
    """The results of each case, or a str that tells why the tools refused it.

    A case is a text without aliases, and arguments for its `func.func @main`. That takes and gives
    ranked tensors and scalars. `first` holds the passes that lead to linalg.
    """
    cases = list(cases)
    try:
        return _run(cases, first)
    except (RuntimeError, subprocess.TimeoutExpired) as error:
        if len(cases) == 1:
            return [str(error)]
    half = len(cases) // 2
    return run_cases(cases[:half], first) + run_cases(cases[half:], first)


def _run(cases, first):
    texts, calls, gives = [], [], []
    for number, (text, arguments) in enumerate(cases):
        signature = _SIGNATURE.search(text)
        takes, results = (_TYPE.findall(re.sub(r"%\w+", "", part)) for part in signature.groups())
        texts.append(re.sub(r"@(\w+)", rf"@case{number}_\1", text))
        texts.append(_driver(number, takes, arguments, results))
        calls.append(f"func.call @drive{number}() : () -> ()")
        gives.append(results)
    module = "\n".join([*texts, "func.func @main() {", *calls, "return }"])
    lowered = optimized(module, f"--pass-pipeline=builtin.module({first},{_TO_LLVM})")
    folder = Path(RUNNER).resolve().parent.parent / "lib"
    library = next(folder.glob("libmlir_c_runner_utils.so*"))
    command = [RUNNER, "--entry-point-result=void", f"--shared-libs={library}"]
    seconds = 10 + len(cases)
    done = subprocess.run(command, input=lowered, capture_output=True, text=True, timeout=seconds)
    if done.returncode:
        raise RuntimeError(f"mlir-runner failed: {done.stderr[:2000]}")
    numbers = map(int, done.stdout.split())
    return [[_read(type_, numbers) for type_ in results] for results in gives]


def _parts(type_):
    """The dimensions as written, and the element."""
    found = re.fullmatch(r"(?:tensor<)?((?:[\d?]+x)*)(\w+)>?", type_)
    return found[1].split("x")[:-1], found[2]


def _driver(number, takes, arguments, results):
    """Calls a case, and prints each result's sizes and the bits of its elements."""
    lines = [f"func.func @drive{number}() {{"]
    for n, (type_, values) in enumerate(zip(takes, arguments, strict=True)):
        element = _parts(type_)[1]
        values = np.asarray(values).astype(dtype_of(ScalarType(element)))
        static = f"tensor<{''.join(f'{dim}x' for dim in values.shape)}{element}>"
        literal = f'"0x{values.tobytes().hex()}"' if values.size else ""
        if element == "i1":
            literal = str(values.tolist()).lower()
        lines.append(f"%c{n} = arith.constant dense<{literal}> : {static}")
        if type_.startswith("tensor"):
            lines.append(f"%a{n} = tensor.cast %c{n} : {static} to {type_}")
        else:
            lines.append(f"%a{n} = tensor.extract %c{n}[] : {static}")
    given = ", ".join(f"%a{n}" for n in range(len(takes)))
    lines.append(
        f"%r:{len(results)} = func.call @case{number}_main({given})"
        f" : ({', '.join(takes)}) -> ({', '.join(results)})"
    )
    lines += [f"%k{n} = arith.constant {n} : index" for n in range(10)]
    for n, type_ in enumerate(results):
        lines += _printing(n, type_)
    return "\n".join([*lines, "return }"])


def _printing(n, type_):
    dims, element = _parts(type_)
    axes, value, lines = range(len(dims)), f"%r#{n}", []
    for axis in axes:
        lines.append(f"%d{n}_{axis} = tensor.dim {value}, %k{axis} : {type_}")
        lines.append(f"vector.print %d{n}_{axis} : index")
    lines += [f"scf.for %i{axis} = %k0 to %d{n}_{axis} step %k1 {{" for axis in axes]
    if type_.startswith("tensor"):
        place = ", ".join(f"%i{axis}" for axis in axes)
        lines.append(f"%e{n} = tensor.extract {value}[{place}] : {type_}")
        value = f"%e{n}"
    if (scalar := ScalarType(element)).is_float:
        lines.append(f"%b{n} = arith.bitcast {value} : {element} to i{scalar.bits}")
        value, element = f"%b{n}", f"i{scalar.bits}"
    return [*lines, f"vector.print {value} : {element}", "}" * len(dims)]


def _read(type_, numbers):
    dims, element = _parts(type_)
    shape, dtype = [next(numbers) for _ in dims], dtype_of(ScalarType(element))
    bits = [next(numbers) % (1 << 8 * dtype.itemsize) for _ in range(int(np.prod(shape)))]
    return np.array(bits, f"u{dtype.itemsize}").view(dtype).reshape(shape)
