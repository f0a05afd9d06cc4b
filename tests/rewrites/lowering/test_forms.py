"""Verdicts across changes of form, on memory, and the costs of lowered ops. No compiler runs."""

import pytest

from irstep.ir import parse
from irstep.ir.cost.ledger import Ledger
from tests.support import SHARED, needs_shared
from tests.tui.cli.running import cli, write

pytestmark = pytest.mark.usefixtures("scratch")

FAULTS = SHARED / "faults" / "upstream"
T, M = "tensor<4xf32>", "memref<4xf32>"
NEGATED = f"""func.func @main(%x: {T}) -> {T} {{
  %y = tosa.negate %x, %zero, %zero : ({T}, tensor<1xf32>, tensor<1xf32>) -> {T}
  return %y : {T}
}}""".replace("%y =", "%zero = arith.constant dense<0.0> : tensor<1xf32>\n%y =", 1)
BOUNDS = "\n".join(f"%c{n} = arith.constant {n} : index" for n in range(6))
TURN = f"""%e = memref.load %x[%i] : {M}
  %n = arith.negf %e : f32
  memref.store %n, %y[%i] : {M}"""


def loop(end=4):
    return f"scf.for %i = %c0 to %c{end} step %c1 {{\n{TURN}\n}}"


def branches(end=4):
    return f"""cf.br ^head(%c0 : index)
    ^head(%i: index):
      %more = arith.cmpi slt, %i, %c{end} : index
      cf.cond_br %more, ^body, ^end
    ^body:
      {TURN}
      %next = arith.addi %i, %c1 : index
      cf.br ^head(%next : index)
    ^end:"""


def returning(body):
    head = f"func.func @main(%x: {M}) -> {M} {{\n{BOUNDS}\n%y = memref.alloc() : {M}"
    return f"{head}\n{body}\nreturn %y : {M}\n}}"


def filling(body):
    return f"func.func @main(%x: {M}, %y: {M}) {{\n{BOUNDS}\n{body}\nreturn\n}}"


def verdict(before, after):
    return cli("check", write("a.mlir", before), write("b.mlir", after)).out


@pytest.mark.parametrize("ending", [returning, filling])
@pytest.mark.parametrize("form", [loop, branches])
def test_a_tensor_op_agrees_with_its_loop_and_not_with_a_wrong_one(ending, form):
    assert verdict(NEGATED, ending(form())).startswith("same")
    short, long = (verdict(NEGATED, ending(form(end))) for end in (3, 5))
    assert short.startswith("differs") and "never written" in short
    assert long.startswith("differs") and "index 4 is out of range for size 4" in long


def test_an_out_parameter_of_dynamic_size_is_as_large_as_the_result():
    size = f"%n0 = memref.dim %x, %c0 : {M}\n"
    whole, late = (size + loop().replace("%c0 to %c4", f"%c{n} to %n0") for n in (0, 1))
    before, right, wrong = (
        text.replace("<4x", "<?x") for text in (NEGATED, filling(whole), filling(late))
    )
    assert verdict(before, right).startswith("same")
    assert "elements of an out-parameter that were never written" in verdict(before, wrong)


def test_unwritten_memory_is_a_finding_only_where_it_shows():
    unused = f"%spare = memref.alloc() : {M}\nmemref.copy %spare, %y : {M} to {M}\n{loop()}"
    assert cli("eval", write("a.mlir", returning(unused))).status == 0
    found = cli("eval", write("a.mlir", returning(loop(3))))
    assert found.status == 2
    assert "elements of %y (memref.alloc) that were never written" in found.err


def test_a_buffer_is_not_used_after_it_is_freed():
    found = verdict(NEGATED, returning(f"memref.dealloc %y : {M}\n{loop()}"))
    assert found.startswith("differs") and "after it was freed" in found


@pytest.mark.parametrize("kind", ["tensor", "memref"])
def test_a_large_matmul_costs_two_flops_for_each_multiply_add(kind):
    t = f"{kind}<1024x1024xf32>"
    name, result = ("%d = ", f" -> {t}") if kind == "tensor" else ("", "")
    module = parse(f"""func.func @main(%a: {t}, %b: {t}, %c: {t}) {{
      {name}linalg.matmul ins(%a, %b : {t}, {t}) outs(%c : {t}){result}
      return
    }}""")
    cost = Ledger(module).costs[module.function().body.first]
    assert (cost.flops, cost.is_assumed("flops")) == (2 * 1024**3, False)


@needs_shared
@pytest.mark.parametrize(
    ("case", "wrong"), [("iree-invalid-cast", "invalid"), ("linalg-specialize-swapped", "differs")]
)
def test_a_reported_fault_is_found_and_its_fix_agrees(case, wrong):
    before = FAULTS / case / "before.mlir"
    assert cli("check", before, FAULTS / case / "after.mlir").out.startswith(wrong)
    assert cli("check", before, FAULTS / case / "fixed.mlir").out.startswith("same")


@needs_shared
def test_a_function_of_iree_is_costed_and_run():
    path = FAULTS / "util-func-zero" / "uf.mlir"
    assert cli("cost", path).out.splitlines()[-1].split()[2] == "576"
    assert cli("check", path, path).out.startswith("same")


@pytest.mark.oracle
@needs_shared
def test_a_constant_that_was_planted_in_a_log_to_llvm_is_caught_at_its_pass():
    steps = cli("run", FAULTS / "planted-constant" / "bad.log", "--check", "--json").json["steps"]
    assert {step["stage"] for step in steps if step["verdict"] == "differs"} == {"CSE"}
    unknown = [step for step in steps if step["verdict"] == "unknown"]
    assert unknown == steps[-len(unknown) :] and "LLVM" in unknown[0]["stage"]
