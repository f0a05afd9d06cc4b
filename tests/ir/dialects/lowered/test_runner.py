"""Each op of the dialects that lowerings go through, against mlir-runner."""

import zlib
from functools import cache

import numpy as np
import pytest

from irstep.ir.dialects import definitions
from irstep.ir.dialects.structured.maps import STRUCTURED, indexing_of
from irstep.ir.eval.inputs import evaluate, fit_inputs
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.syntax.reader import parse
from irstep.ir.verifier import verify
from tests.ir.dialects.lowered import cases_linalg, cases_memory, cases_vector  # noqa: F401
from tests.ir.dialects.lowered.drawing import CASES, Program
from tests.oracles.mlir_runner import needs_runner, optimized, run_cases

pytestmark = [pytest.mark.oracle, needs_runner]

DRAWS = 4
DIALECTS = ("linalg", "tensor", "memref", "bufferization", "affine", "scf", "vector")
NOT_LOWERED = {
    *("tensor.gather", "tensor.scatter", "tensor.bitcast", "bufferization.dealloc_tensor"),
    *("bufferization.to_memref", "vector.splat", "memref.memory_space_cast"),
}
"""mlir-opt 22 has no way from these to LLVM, or no longer has them."""
DECOMPOSITION = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %softmax = transform.structured.match ops{["linalg.softmax"]} in %root
      : (!transform.any_op) -> !transform.any_op
    transform.structured.decompose_interface %softmax : (!transform.any_op) -> !transform.any_op
    %pack = transform.structured.match ops{["linalg.pack"]} in %root
      : (!transform.any_op) -> !transform.op<"linalg.pack">
    transform.structured.lower_pack %pack : (!transform.op<"linalg.pack">) -> (
      !transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">,
      !transform.op<"linalg.transpose">)
    %unpack = transform.structured.match ops{["linalg.unpack"]} in %root
      : (!transform.any_op) -> !transform.op<"linalg.unpack">
    transform.structured.lower_unpack %unpack : (!transform.op<"linalg.unpack">) -> (
      !transform.op<"tensor.empty">, !transform.op<"linalg.transpose">,
      !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
    %functions = transform.structured.match ops{["func.func"]} in %root
      : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %functions {
      transform.apply_patterns.vector.lower_scan
      transform.apply_patterns.vector.transfer_permutation_patterns
    } : !transform.any_op
    transform.yield
  }
}"""


@cache
def programs(name):
    drawn = [Program([zlib.crc32(name.encode()), seed]) for seed in range(DRAWS)]
    for program in drawn:
        CASES[name](program)
    return drawn


def rewritten(name, *flags):
    text = "\n// -----\n".join(program.text for program in programs(name))
    parts = optimized(text, "--split-input-file", "--mlir-print-op-generic", *flags)
    return [parse(part) for part in parts.split("// -----\n")]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    script = tmp_path_factory.mktemp("runner") / "decomposition.mlir"
    script.write_text(DECOMPOSITION)
    first = f"transform-preload-library{{transform-library-paths={script}}},transform-interpreter"
    drawn = [program for name in CASES for program in programs(name)]
    return dict(zip(drawn, run_cases([(p.text, p.arguments) for p in drawn], first), strict=True))


def check(module, program, wanted):
    assert not isinstance(wanted, str), wanted
    assert [problem.message for problem in verify(module)] == []
    function = module.function()
    given = {f"arg{n}": np.asarray(values) for n, values in enumerate(program.arguments)}
    found = evaluate(Interpreter(), function, fit_inputs(function, given))
    for n, values in enumerate(wanted):
        result = found[f"result{n}"]
        np.testing.assert_allclose(result, values, 1e-5, 1e-6, err_msg=program.text, strict=True)


@pytest.mark.parametrize("name", CASES)
def test_an_op_gives_what_the_runner_does(name, expected):
    for module, program in zip(rewritten(name), programs(name), strict=True):
        check(module, program, expected[program])


@pytest.mark.parametrize("name", [n for n in CASES if n.startswith(("window", "loop", "generic"))])
@pytest.mark.parametrize("to", ["loops", "branches"])
def test_its_loops_give_that_too(name, to, expected):
    flags = ["--one-shot-bufferize", "--convert-linalg-to-affine-loops"]
    flags += ["--lower-affine", "--convert-scf-to-cf"] if to == "branches" else []
    for module, program in zip(rewritten(name, *flags), programs(name), strict=True):
        check(module, program, expected[program])


@pytest.mark.parametrize("name", [n for n in CASES if n.startswith(("window", "product"))])
def test_a_named_op_has_the_loops_of_its_generic_form(name):
    forms = rewritten(name), rewritten(name, "--linalg-generalize-named-ops")
    for modules in zip(*forms, strict=True):
        named, generic = (indexing_of(m.function().body.last.previous) for m in modules)
        point = [10**n for n in range(len(generic.reduces))]
        assert named.reduces == generic.reduces
        assert [m.evaluate(point) for m in named.maps] == [m.evaluate(point) for m in generic.maps]


def test_every_op_has_a_case():
    text = "\n// -----\n".join(programs(name)[0].text for name in CASES)
    printed = optimized(text, "--split-input-file", "--mlir-print-op-generic")
    known = {name for name in definitions() if name.startswith(DIALECTS)}
    assert known > STRUCTURED
    assert {name for name in known if f'"{name}"' not in printed} == NOT_LOWERED
