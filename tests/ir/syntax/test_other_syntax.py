"""Valid text that irstep has no exact form for loads, prints back, and states no wrong type."""

import shutil
import subprocess

import pytest

from irstep.ir.errors import InputError
from irstep.ir.syntax.printer import to_text
from irstep.ir.syntax.reader import parse
from irstep.ir.verifier import verify
from tests.tui.cli.running import cli

T = "tensor<4xf32>"


def function(*lines):
    body = "".join(f"  {line}\n" for line in lines)
    return f"func.func @f(%x: {T}, %n: index, %s: !stream.resource<*>) {{\n{body}  return\n}}\n"


def first_op(*lines):
    module = parse(function(*lines))
    assert to_text(module) == function(*lines)
    assert not verify(module)
    return module.function().body.first


@pytest.mark.parametrize(
    "line",
    [
        f"check.expect_eq(%x, %x) : {T}",
        f"check.expect_eq_const(%x, dense<2.0> : {T}) : {T}",
        "%0 = constant unit",
        "%0 = constant 1.5 : f32",
        f"%0 = tensor.expand_shape %x [[0, 1]] : {T} into tensor<2x2xf32>",
        "%0 = arith.addi %n, %n saturating : index",
        "%0 = arith.addi lazily %n, %n : index",
        f"%0 = stablehlo.abs %x : {T} sharded",
        f"%0 = math.exp(%x) : ({T}) -> {T}",
    ],
)
def test_another_syntax_for_a_known_name_is_opaque(line):
    op = first_op(line)
    assert op.opaque and op.spelling.misfit.line == 2


def test_a_misfit_after_a_region_leaves_no_trace_of_the_first_reading():
    lines = ["scf.execute_region {"] * 30 + ["%0 = arith.addi %n, %n : index"] + ["} eagerly"] * 30
    module = parse(function(*lines))
    assert module.function().body.first.opaque
    assert module.function().body.arguments[1].user_count == 1


@pytest.mark.parametrize(
    ("head", "arguments"),
    [
        ('my.for %i loc("m.py":1:2) = 0 to 4', ["%i"]),
        ('my.loop (%i: index loc("a"), %j: index loc("b"))', ["%i", "%j"]),
        ("my.iterate(%n) with (%n -> %i = 0 to 3)", ["%i"]),
        ("my.scope", []),
    ],
)
def test_the_arguments_of_an_empty_region(head, arguments):
    op = first_op(f"{head} {{", '} loc("end")')
    assert [argument.name for argument in op.body.arguments] == arguments
    assert "loc(" not in op.attr("opaque_text")
    assert op.location.name == "end"


@pytest.mark.parametrize(
    ("text", "operands", "result"),
    [
        (f"%x : {T} -> {T} in !stream.resource<*>{{%n}}", "%x %n", "!stream.resource<*>"),
        (f"%x : {T} -> {T} in !my.pool", "%x", "!irstep.unknown"),
        (f"%x : {T} -> i32 through f32", "%x", "!irstep.unknown"),
        (f"%x : {T}", "%x", "!irstep.unknown"),
        (f"%x : {T} -> tensor<?xf32>{{%n}}", "%x %n", "tensor<?xf32>"),
        (f"@g(%n, %x) : (index, {T}) -> %x", "%n %x", T),
        (f"%x : {T} -> %x as tensor<2x2xf32>", "%x", "tensor<2x2xf32>"),
    ],
)
def test_a_result_has_its_stated_type_or_none(text, operands, result):
    op = first_op(f"%0 = my.op {text}")
    assert [value.name for value in op.operands] == operands.split()
    assert str(op.result.type) == result


def test_the_types_of_a_later_region_are_not_the_results():
    op = first_op("%0 = my.op : () -> f32 {", "} count(%w: index) -> index {", "}")
    assert str(op.result.type) == "f32"


@pytest.mark.parametrize(
    "line",
    [
        '"t.op"() <[1, 2]> : () -> ()',
        '"t.op"() <"text"> {b} : () -> ()',
        '"t.op"() <{a = "inner"}> {a = "outer", b} : () -> ()',
        f"%0 = my.op %n, %x : (index, {T}) -> %x",
    ],
)
def test_properties_and_ties_print_back_and_are_saved(line, tmp_path):
    first_op(line)
    source, saved = tmp_path / "in.mlir", tmp_path / "run.irstep"
    source.write_text(function(line))
    assert cli("run", source, "--rules", "strip-identity", "--save", saved).status == 0
    assert cli("print", saved).out == function(line)


PRETTY = """\
#loc4 = my models/net.py:3:4
module {
  func.func @f(%a: f32 {my.s = "t"} my models/net.py:1:9, %m: memref<4xf32> [unknown]) -> f32 {
    affine.for %i <stdin>:2:5 = 0 to 4 {
    } "loop"(#loc4)
    %0 = arith.negf %a : f32 <"why">["Neg:", "dense/Neg"]
    %1 = arith.negf %0 : f32 "call"(a.py:1:2)
 at b.py:3:4 at c.py:5:6
    my.slice [0:4:2] "text"  d.py:7:8 to :9
    return %1 : f32 [unknown]
  } my models/net.py:1:1
} my models/net.py:0:0
"""


@pytest.mark.parametrize("line_end", ["\n", "  \r\n"])
def test_pretty_locations(line_end):
    module = parse(PRETTY.replace("\n", line_end))
    ops = list(module.function().children())
    assert [op.location.text for op in ops] == [
        '"loop"(#loc4)',
        'fused<"why">["Neg:", "dense/Neg"]',
        'callsite("call"("a.py":1:2) at callsite("b.py":3:4 at "c.py":5:6))',
        '"d.py":7:8 to :9',
        "unknown",
    ]
    assert ops[3].attr("opaque_text") == 'my.slice [0:4:2] "text"'
    assert str(ops[0].location.position) == "my models/net.py:3:4"
    assert str(module.function().body.arguments[0].location.position) == "my models/net.py:1:9"
    assert module.line_of(ops[4]) == 10
    with pytest.raises(InputError, match=":10:12: error: %2 is not defined"):
        parse(PRETTY.replace("return %1", "return %2"))


def test_trailing_spaces_are_no_location():
    assert parse('my.name "a"\nmodule {\n}  \n').op.body.first.location is None


UPSTREAM = f"""
func.func @f(%x: {T}, %n: index, %v: f32) {{
  %r = affine.for %i = 0 to 4 iter_args(%s = %v) -> f32 {{ affine.yield %s : f32 }}
  affine.parallel (%i, %j) = (0, 0) to (4, 4) {{ }}
  scf.parallel (%i) = (%n) to (%n) step (%n) {{ scf.reduce }}
  %a = linalg.map {{ arith.addf {{fastmath = #arith.fastmath<fast>}} }}
    ins(%x, %x : {T}, {T}) outs(%x : {T})
  %b = linalg.map ins(%x : {T}) outs(%x : {T}) (%in: f32, %out: f32) {{ linalg.yield %v : f32 }}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
    threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {{ gpu.terminator }}
  return
}}
llvm.func @g(%a: i32 {{llvm.noundef}}) {{ llvm.return }}
"""


@pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs mlir-opt-22")
@pytest.mark.parametrize("flags", ["", "pretty-debuginfo", "pretty-debuginfo print-local-scope"])
def test_debug_info_changes_no_op(flags):
    def printed(text, flags=""):
        command = ["mlir-opt-22", *(f"--mlir-{flag}" for flag in flags.split())]
        return subprocess.run(
            command, input=text, capture_output=True, text=True, check=True
        ).stdout

    def ops(module):
        return [(op.name, op.attributes, len(op.operands)) for op in module.walk()]

    plain, module = printed(UPSTREAM), parse(printed(UPSTREAM, f"print-debuginfo {flags}"))
    assert ops(module) == ops(parse(plain))
    assert printed(to_text(module)) == printed(to_text(parse(UPSTREAM))) == plain
