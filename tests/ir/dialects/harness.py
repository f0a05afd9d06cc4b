"""Runs one op on given inputs, in irstep and in the real TensorFlow or TFLite runtime.

A table of cases serves two tests:

    test_kernel = kernel_test(CASES)   # results fit the type rule and `expected`
    test_oracle = oracle_test(CASES)   # results are the real runtime's
"""

from __future__ import annotations

import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pytest

from irstep.ir.attributes import (
    Attribute,
    BoolAttr,
    FloatAttr,
    IntAttr,
    ListAttr,
    StringAttr,
    TypeAttr,
    UnitAttr,
    dictionary_text,
)
from irstep.ir.core import Block, Op, Region, Value
from irstep.ir.dense import DenseAttr
from irstep.ir.dialects import definitions
from irstep.ir.dialects.runtime import Handle
from irstep.ir.elements import dtype_of, element_of, is_float
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.types import I32, I64, NONE, Type, compatible, join_types, tensor
from tests.oracles.batch import run_batch
from tests.support import oracle_python

_TOLERANCES = {"float16": 4e-3, "bfloat16": 3e-2, "float64": 1e-10, "complex128": 1e-10}


@dataclass(frozen=True, eq=False)
class Case:
    """One use of an op."""

    op: str
    inputs: Sequence
    """Arrays. A list of arrays is a variadic operand; None is an absent tfl operand. A Python
    number, or a list of them, becomes an i32 or f32 tensor."""
    attributes: Mapping = field(default_factory=dict)
    """Python data, dtypes, arrays or Attributes. An int is i32 in tfl and i64 elsewhere."""
    constants: Collection[int] = ()
    """The positions in `inputs` that are constant ops and not arguments."""
    expected: object = None
    """Values worked out without irstep: an array, or a tuple for the first few results."""
    results: Sequence[Type] | None = None
    """The declared result types, where the type rule cannot give them."""
    input_types: Mapping[int, Type] = field(default_factory=dict)
    """Element types by position, where the dtype does not tell: quantized types."""
    tf_attributes: Mapping = field(default_factory=dict)
    """For `tf.raw_ops` alone: what MLIR derives from types, such as `out_type` or `DstT`."""
    compared: Collection[int] | None = None
    """The results that the real runtime defines; all by default."""
    tolerance: float | None = None
    """Relative and absolute; by default it follows the dtype."""
    xla: bool = False
    """Run the tf op through XLA, for modes that TensorFlow's CPU kernels lack."""
    oracle: bool = True
    """False where the real runtime cannot run the case."""


def as_array(value):
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    array = np.array(value)
    return array.astype({"i": np.int32, "f": np.float32}.get(array.dtype.kind, array.dtype))


def _is_variadic(value):
    return isinstance(value, list) and bool(value) and isinstance(value[0], np.ndarray | np.generic)


def as_attribute(value, integer=I64):
    match value:
        case Attribute():
            return value
        case bool():
            return BoolAttr(value)
        case int():
            return IntAttr(value, integer)
        case float():
            return FloatAttr(value)
        case str():
            return StringAttr(value)
        case Type():
            return TypeAttr(value)
        case np.ndarray():
            return DenseAttr(tensor(value.shape, element_of(value.dtype)), value)
        case list() | tuple():
            return ListAttr(tuple(as_attribute(item, integer) for item in value))
    return TypeAttr(element_of(np.dtype(value)))


def _add_operands(case, block, blur):
    """The op's operands, made in `block`, and the arrays for the block's arguments."""
    operands, arguments = [], []
    constant = {"tf": "tf.Const"}.get(case.op.partition(".")[0], "arith.constant")
    for position, given in enumerate(case.inputs):
        if given is None:
            absent = Op("tfl.no_value", (), [NONE], {"value": UnitAttr()})
            operands.append(block.append(absent).result)
            continue
        for array in map(as_array, given if _is_variadic(given) else [given]):
            element = case.input_types.get(position) or element_of(array.dtype)
            if position in case.constants:
                type_ = tensor(array.shape, element)
                if position in case.input_types:
                    stored = DenseAttr(tensor(array.shape, element_of(array.dtype)), array)
                    attributes = {"value": stored, "qtype": TypeAttr(type_)}
                    made = Op("tfl.pseudo_qconst", (), [type_], attributes)
                else:
                    made = Op(constant, (), [type_], {"value": DenseAttr(type_, array)})
                operands.append(block.append(made).result)
            else:
                argument = Value(tensor(blur(array.shape), element), block, len(arguments))
                block.arguments.append(argument)
                operands.append(argument)
                arguments.append(array)
    return operands, arguments


def _inferred(op):
    types = definitions()[op.name].infer(op)
    return [types] if isinstance(types, Type) else types


def build(case, blur=tuple):
    """The op, in a function, and that function's arguments. `blur` maps argument shapes."""
    block = Block()
    operands, arguments = _add_operands(case, block, blur)
    integer = I32 if case.op.startswith("tfl.") else I64
    given = {**definitions()[case.op].defaults, **case.attributes}
    attributes = {name: as_attribute(value, integer) for name, value in given.items()}
    types = case.results or _inferred(Op(case.op, operands, (), attributes))
    assert types is not None, f"the type rule of {case.op} gives nothing: state `results`"
    op = block.append(Op(case.op, operands, types, attributes))
    block.append(Op("func.return", op.results))
    Op("func.func", attributes={"sym_name": StringAttr("main")}, regions=[Region([block])])
    return op, arguments


def run(case, wide=False):
    """irstep's results."""
    op, arguments = build(case)
    return Interpreter(wide=wide).run(op.function, arguments)


def assert_close(actual, wanted, tolerance=None):
    assert actual.shape == wanted.shape
    if is_float(actual.dtype) or actual.dtype.kind == "c":
        tolerance = _TOLERANCES.get(actual.dtype.name, 2e-5) if tolerance is None else tolerance
        wide = np.complex128 if actual.dtype.kind == "c" else np.float64
        np.testing.assert_allclose(actual.astype(wide), wanted.astype(wide), tolerance, tolerance)
    else:
        np.testing.assert_array_equal(actual, wanted)


def check(case):
    """The results fit the type rule, however little the operand types tell, and `expected`."""
    results = run(case)
    for blur in (tuple, lambda shape: [None] * len(shape), lambda shape: None):
        op, _ = build(case, blur)
        for result, type_ in zip(results, _inferred(op) or case.results, strict=True):
            if not isinstance(result, Handle):
                assert result.dtype == dtype_of(type_)
                assert compatible(tensor(result.shape, type_.element), type_), (result.shape, type_)
    if case.expected is not None:
        expected = case.expected if isinstance(case.expected, tuple) else (case.expected,)
        assert len(expected) <= len(results)
        for result, wanted in zip(results, expected, strict=False):
            assert_close(result, np.asarray(wanted), case.tolerance)


def _tfl_request(case):
    """The case as MLIR text, and its arguments."""
    op, arguments = build(case)
    block = op.block
    names = {value: f"%arg{value.index}" for value in block.arguments}
    signature = ", ".join(f"{name}: {value.type}" for value, name in names.items())
    lines = [f"func.func @main({signature}) -> ({join_types(r.type for r in op.results)}) {{"]
    for inner in block:
        names.update({result: f"%v{inner.id}_{result.index}" for result in inner.results})
        results = ", ".join(names[result] for result in inner.results)
        lines.append(
            f'{results and results + " = "}"{inner.name}"'
            f"({', '.join(names[operand] for operand in inner.operands)}) "
            f"{dictionary_text(inner.attributes)} : "
            f"({join_types(operand.type for operand in inner.operands)}) -> "
            f"({join_types(result.type for result in inner.results)})"
        )
    return "\n".join([*lines, "}"]), arguments


def _tf_request(case):
    def plain(value):
        value = value.plain if isinstance(value, Attribute) else value
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        return dtype_of(value) if isinstance(value, Type) else value

    inputs = [list(map(as_array, x)) if _is_variadic(x) else as_array(x) for x in case.inputs]
    attributes = {name: plain(x) for name, x in {**case.attributes, **case.tf_attributes}.items()}
    return case.op.removeprefix("tf."), inputs, attributes, case.xla


@functools.cache
def real_results(cases):
    """For each of a tuple of cases of one dialect, the real results, or an error's text."""
    if cases[0].op.startswith("tf."):
        answers = run_batch(oracle_python(), "run_tensorflow", map(_tf_request, cases))
        return dict(zip(cases, answers, strict=True))
    pythons = oracle_python("IRSTEP_LITERT_PYTHON"), oracle_python()
    texts, arguments = zip(*map(_tfl_request, cases), strict=True)
    models = run_batch(pythons[0], "convert_litert", texts)
    answers = run_batch(pythons[1], "run_tflite", zip(models, arguments, strict=True))
    return dict(zip(cases, answers, strict=True))


def real_result(case, table):
    """The real runtime runs `table` once for each dialect."""
    dialect = case.op.partition(".")[0] + "."
    return real_results(tuple(other for other in table if other.op.startswith(dialect)))[case]


def check_against_runtime(case, table):
    real = real_result(case, table)
    assert not isinstance(real, str), f"the real runtime refuses the case: {real}"
    results = run(case)
    assert len(results) == len(real)
    for index in range(len(real)) if case.compared is None else case.compared:
        assert results[index].dtype == real[index].dtype
        assert_close(results[index], real[index], case.tolerance)


def each_case(cases):
    """Parametrizes a test over `case`."""
    return pytest.mark.parametrize("case", cases, ids=[f"{c.op}-{n}" for n, c in enumerate(cases)])


def kernel_test(cases):
    @each_case(cases)
    def test(case):
        check(case)

    return test


def oracle_test(cases):
    runnable = [case for case in cases if case.oracle]

    @pytest.mark.oracle
    @each_case(runnable)
    def test(case):
        check_against_runtime(case, runnable)

    return test
