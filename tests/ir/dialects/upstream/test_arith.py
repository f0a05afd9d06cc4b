"""arith and math on scalars, by hand and against the constant folder of mlir-opt."""

import itertools
import math
import shutil
import subprocess

import numpy as np
import pytest

from irstep.ir.attributes import float_literal
from irstep.ir.dialects import definitions
from irstep.ir.dialects.runtime import DomainError
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.syntax.reader import parse
from irstep.ir.types import F32, Type

NAN = math.nan


def program(op, operands, source, targets, predicate=None, name="main"):
    """A function that applies `op` to constants."""
    literals = [float_literal(x, F32) if isinstance(x, float) else x for x in operands]
    lines = [f"%c{n} = arith.constant {x} : {source}" for n, x in enumerate(literals)]
    inputs = ", ".join(f"%c{n}" for n in range(len(operands)))
    results = ", ".join(f"%r{n}" for n in range(len(targets.split(","))))
    attributes = "" if predicate is None else f"<{{predicate = {predicate} : i64}}>"
    types = ", ".join([source] * len(operands))
    lines.append(f'{results} = "{op}"({inputs}) {attributes} : ({types}) -> ({targets})')
    body = "\n".join(lines)
    return f"func.func @{name}() -> ({targets}) {{\n{body}\nreturn {results} : {targets}\n}}\n"


def evaluate(function):
    return [result.item() for result in Interpreter().run(function, [])]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("arith.addi", (127, 1), "i8", "i8"), [-128]),
        (("arith.addi", (1, 1), "i1", "i1"), [False]),
        (("arith.muli", (-3, 5), "index", "index"), [-15]),
        (("arith.divsi", (-7, 2), "i8", "i8"), [-3]),
        (("arith.divui", (-7, 2), "i8", "i8"), [124]),
        (("arith.floordivsi", (-7, 2), "i8", "i8"), [-4]),
        (("arith.ceildivsi", (7, 2), "i8", "i8"), [4]),
        (("arith.remui", (-1, 10), "i64", "i64"), [5]),
        (("arith.maxui", (-1, 3), "i4", "i4"), [-1]),
        (("arith.shrui", (-128, 7), "i8", "i8"), [1]),
        (("arith.shrsi", (-128, 7), "i8", "i8"), [-1]),
        (("arith.addui_extended", (-1, 2), "i8", "i8, i1"), [1, True]),
        (("arith.mulsi_extended", (-100, 3), "i8", "i8, i8"), [-44, -2]),
        (("arith.mului_extended", (-1, -1), "i64", "i64, i64"), [1, -2]),
        (("arith.cmpi", (-1, 1), "i8", "i1", 2), [True]),
        (("arith.cmpi", (-1, 1), "i8", "i1", 6), [False]),
        (("arith.cmpf", (NAN, 1.0), "f32", "i1", 6), [False]),
        (("arith.cmpf", (NAN, 1.0), "f32", "i1", 8), [True]),
        (("arith.maxnumf", (NAN, 1.0), "f32", "f32"), [1]),
        (("arith.extsi", (1,), "i1", "i32"), [-1]),
        (("arith.extui", (-1,), "i8", "i32"), [255]),
        (("arith.trunci", (2,), "i8", "i1"), [False]),
        (("arith.uitofp", (-1,), "i8", "f32"), [255]),
        (("arith.fptoui", (200.5,), "f32", "i8"), [-56]),
        (("arith.bitcast", (1.0,), "f32", "i32"), [0x3F800000]),
        (("math.cttz", (0,), "i8", "i8"), [8]),
        (("math.fma", (2.0, 3.0, 4.0), "f32", "f32"), [10]),
    ],
)
def test_scalar_op(arguments, expected):
    function = parse(program(*arguments)).function()
    assert evaluate(function) == expected
    op = function.body.last.previous
    inferred = definitions()[op.name].infer(op)
    if inferred is not None:
        inferred = [inferred] if isinstance(inferred, Type) else inferred
        assert inferred == [result.type for result in op.results]


def sweep():
    """Every op on edge values, as arguments for `program`."""
    floats = (-math.inf, -2.5, -0.0, 0.0, 0.5, 200.5, NAN)
    integer_ops = "addi subi muli divsi divui floordivsi ceildivsi ceildivui remsi remui maxsi"
    integer_ops += " maxui minsi minui andi ori xori shli shrui shrsi"
    for bits in (1, 4, 8, 64):
        type_, low = f"i{bits}", -(2 ** (bits - 1))
        values = sorted({x for x in (low, -3, -1, 0, 2, ~low) if low <= x <= ~low})
        for pair in itertools.product(values, repeat=2):
            yield from ((f"arith.{op}", pair, type_, type_) for op in integer_ops.split())
            yield from (("arith.cmpi", pair, type_, "i1", predicate) for predicate in range(10))
            yield "arith.addui_extended", pair, type_, f"{type_}, i1"
            yield "arith.mului_extended", pair, type_, f"{type_}, {type_}"
        for x in values:
            yield from ((f"math.{op}", [x], type_, type_) for op in ("ctlz", "cttz", "ctpop"))
            yield from ((f"arith.{op}", [x], type_, "f32") for op in ("sitofp", "uitofp"))
            casts = ("extsi", "extui") if bits < 32 else ("trunci",)
            yield from ((f"arith.{op}", [x], type_, "i32") for op in casts)
    for pair in itertools.product(floats, repeat=2):
        yield from (("arith.cmpf", pair, "f32", "i1", predicate) for predicate in range(16))
        for op in ("divf", "remf", "maximumf", "minimumf", "maxnumf", "minnumf"):
            yield f"arith.{op}", pair, "f32", "f32"
    for x in floats:
        yield from ((f"math.{op}", [x], "f32", "f32") for op in ("round", "roundeven", "trunc"))
        yield from ((f"arith.{op}", [x], "f32", "i8") for op in ("fptosi", "fptoui"))


@pytest.mark.oracle
@pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="mlir-opt-22 is not on PATH")
def test_constant_folding_agrees():
    cases = list(sweep())
    text = "".join(program(*case, name=f"f{n}") for n, case in enumerate(cases))
    command = ["mlir-opt-22", "--canonicalize", "--mlir-print-op-generic"]
    folded = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    functions = parse(text).functions, parse(folded).functions
    compared = 0
    for case, before, after in zip(cases, *functions, strict=True):
        if any(op.name == case[0] for op in after.body):
            continue
        try:
            ours = evaluate(before)
        except DomainError:
            continue
        np.testing.assert_array_equal(ours, evaluate(after), str(case))
        compared += 1
    assert compared > 0.9 * len(cases)
