"""The structural diff: what is no change, and that one change is reported alone."""

import json
import random

import pytest

from irstep.ir.attributes import IntAttr
from irstep.ir.core import clone
from irstep.ir.diff.structure import diff_ops
from irstep.ir.module import Module
from irstep.ir.syntax.printer import to_text
from irstep.ir.syntax.reader import parse
from irstep.rewrites.replay.dumps.blobs import blobs_of, named_in
from irstep.rewrites.run.document import open_document
from irstep.rewrites.run.request import Request
from tests.rewrites.replay.variants import reshuffle
from tests.support import SHARED, irstep, needs_shared
from tests.tui.cli.running import cli, write

BASE = """
func.func @f(%x: f32, %y: f32, %n: index) -> f32 {
  %one = arith.constant 1.0 : f32
  %c1 = arith.constant 1 : index
  %a = arith.subf %x, %y : f32
  %b = arith.mulf %x, %one : f32
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%acc = %a) -> (f32) {
    %two = arith.constant 2.0 : f32
    %c = arith.divf %acc, %two : f32
    %d = arith.addf %c, %b : f32
    scf.yield %d : f32
  }
  return %r : f32
}"""
MEMORY = """
func.func @f(%v: tensor<!tf_type.resource>, %w: tensor<!tf_type.resource>, %x: tensor<f32>)
    -> tensor<f32> {
  "tf.AssignVariableOp"(%w, %x) : (tensor<!tf_type.resource>, tensor<f32>) -> ()
  "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource>, tensor<f32>) -> ()
  %r = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource>) -> tensor<f32>
  return %r : tensor<f32>
}"""


def moved(text, what, before):
    lines = text.split("\n")
    (line,) = [line for line in lines if what in line]
    lines.remove(line)
    lines.insert(next(i for i, other in enumerate(lines) if before in other), line)
    return "\n".join(lines)


def summary(old, new):
    diff = diff_ops(parse(old).op, parse(new).op)
    return [
        *(f"-{op.name}" for op in diff.removed),
        *(f"+{op.name}" for op in diff.added),
        *(f"{change.old.name}: {', '.join(change.aspects)}" for change in diff.changed),
    ]


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (BASE.replace("%a", "%other"), []),
        (moved(BASE, "%b =", "%a ="), []),
        (moved(BASE, "%two =", "%one ="), []),
        (BASE.replace("2.0", "0x40000000"), []),
        (BASE.replace("2.0", "3.0"), ["arith.constant: attribute value"]),
        (BASE.replace("subf %x, %y", "subf %y, %x"), ["arith.subf: operand 0, operand 1"]),
        (BASE.replace("addf %c, %b", "addf %c, %a"), ["arith.addf: operand 1"]),
        (BASE.replace("divf", "remf"), ["-arith.divf", "+arith.remf"]),
        (moved(BASE, "%b =", "%two ="), ["arith.mulf: moved to another block"]),
        (BASE.replace("@f", "@g"), ["func.func: attribute sym_name"]),
    ],
)
def test_one_edit(new, expected):
    assert summary(BASE, new) == expected


def test_two_arguments_may_be_one_variable():
    read = "tf.ReadVariableOp: order of effects"
    assert summary(MEMORY, moved(MEMORY, "(%v, %x)", "return")) == [read]
    assert read in summary(MEMORY, moved(MEMORY, "(%w, %x)", "return"))


LOAD = "%r = memref.load %m[] : memref<f32>"
STORE = "memref.store %x, %{}[] : memref<f32>"


@pytest.mark.parametrize(
    ("first", "second", "counts"),
    [
        (LOAD, STORE.format("n"), True),
        (LOAD, "scf.if %c {\n" + STORE.format("m") + "\n}", True),
        (LOAD, "func.call @declared() : () -> ()", True),
        (LOAD, "%s = func.call @writes(%x) : (f32) -> f32", True),
        (LOAD, '%s = "tf.Case"(%c, %x) {branches = [@writes]} : (i1, f32) -> f32', True),
        (LOAD, '%s = "t.swap"(%m) : (memref<f32>) -> f32', True),
        ('"t.print"(%x) : (f32) -> ()', '"t.barrier"() : () -> ()', True),
        (LOAD, "%s = memref.load %n[] : memref<f32>", False),
        (STORE.format("m"), "%s = func.call @pure(%x) : (f32) -> f32", False),
        (LOAD.replace("%m", "%a"), STORE.format("a"), True),
        (STORE.format("a"), STORE.format("b"), False),
    ],
)
def test_the_order_of_effects(first, second, counts):
    def program(*ops):
        return f"""func.func @f(%m: memref<f32>, %n: memref<f32>, %x: f32, %c: i1) {{
          %a = memref.alloc() : memref<f32>
          %b = memref.alloca() : memref<f32>
          {ops[0]}
          {ops[1]}
          return
        }}
        func.func private @declared()
        func.func @pure(%x: f32) -> f32 {{ return %x : f32 }}
        func.func @writes(%x: f32) -> f32 {{
          func.call @declared() : () -> ()
          return %x : f32
        }}"""

    found = summary(program(first, second), program(second, first))
    assert {line.partition(": ")[2] for line in found} == (
        {"order of effects"} if counts else set()
    )


def test_constants_compare_by_value():
    def constant(literal, blob="0000803F"):
        resources = f'{{-# dialect_resources: {{ builtin: {{ w: "0x04000000{blob}" }} }} #-}}'
        return f"%0 = arith.constant {literal} : tensor<1xf32>\n{resources}"

    changed = ["arith.constant: attribute value"]
    assert summary(constant("dense<1.0>"), constant('dense<"0x0000803F">')) == []
    resource = "dense_resource<w>"
    assert summary(constant(resource), constant(resource)) == []
    assert summary(constant(resource), constant(resource, "00000040")) == changed


def compared(old, new):
    """What `diff` lists as changed, and what stepping from one to the other leaves."""
    files = write("a.mlir", old), write("b.mlir", new)
    found = cli("diff", *files, "--json").json
    assert (found["added"], found["removed"]) == ([], [])
    paths = [str(file) for file in files]
    timeline = Request(paths[0], after=paths[1]).start(open_document(paths[0]), 1).timeline
    timeline.run()
    return found["changed"], to_text(timeline.module)


@pytest.mark.parametrize(
    "use",
    [
        "t.apply {map = #m}",
        '%0 = "t.new"() : () -> memref<4xf32, #m>',
        '"t.new"() {layout = #t.layout<#m>} : () -> ()',
        "t.apply {map = #outer}",
    ],
)
@pytest.mark.parametrize("padding", ["", (" + " + "0" * 1000) * 20], ids=["short", "long"])
def test_an_alias_is_what_it_stands_for(scratch, use, padding):
    def program(offset, name="#m"):
        definition = f"#m = affine_map<(d) -> // a comment\n (d{padding} + {offset})>"
        text = f"#outer = [#m]\n  {definition}\nfunc.func @f() {{\n  {use}\n  return\n}}"
        return text.replace("#m", name)

    assert compared(program(1), program(1, "#other"))[0] == []
    changed, output = compared(program(1), program(2))
    assert len(changed) == 1
    assert compared(output, program(2))[0] == []


@pytest.mark.parametrize("op", ["arith.constant", "t.literal"])
def test_a_blob_is_compared_where_both_files_have_it(scratch, op):
    def program(blob=None):
        resources = f'{{-# dialect_resources: {{ builtin: {{ w: "0x04000000{blob}" }} }} #-}}'
        body = f"%0 = {op} dense_resource<w> : tensor<1xf32>\nreturn %0 : tensor<1xf32>"
        return f"func.func @f() -> tensor<1xf32> {{\n{body}\n}}\n{resources if blob else ''}"

    assert compared(program("0000803F"), program())[0] == []
    changed, output = compared(program("0000803F"), program("00000040"))
    assert changed == [op]
    module = parse(output)
    assert [blobs_of(module)[name] for name in named_in(output)] == ["0x0400000000000040"]


def test_an_opaque_op_is_compared_without_the_names_of_its_arguments():
    loop = "func.func @f() {\n t.loop %i, %j = 0 to 4 {\n t.use %i\n }\n return\n}"
    assert summary(loop, loop.replace("%i", "%k")) == []
    assert summary(loop, loop.replace("%i, %j", "%j, %i")) == ["t.use: operand 0"]
    assert summary(loop, loop.replace("4", "5")) == ["t.loop: text"]


def test_a_location_tells_which_of_two_like_ops_is_left():
    def program(*names):
        ops = [f'"t.log"(%x) {{level = {i}}} : (i1) -> () loc("{n}")' for i, n in names]
        return parse("func.func @f(%x: i1) {\n" + "\n".join(ops) + "\nreturn\n}").op

    diff = diff_ops(program((1, "a"), (2, "b")), program((3, "b")))
    assert [op.location.name for op in diff.removed] == ["a"]
    assert [change.old.location.name for change in diff.changed] == ["b"]


@needs_shared
@pytest.mark.parametrize(
    ("name", "edits"),
    [("gpt_train.generic", 1), ("lstm_while.tf_executor", 20), ("mobilenet_v2.tfl", 10)],
)
def test_one_change_in_a_reshuffled_model(name, edits):
    rng = random.Random(0)
    old = parse((SHARED / "models" / f"{name}.mlir").read_text())
    new = Module(clone(old.op, {}))
    reshuffle(new, rng)
    assert [op.name for op in new.walk()] != [op.name for op in old.walk()]
    assert not diff_ops(old.op, new.op)

    def only_change(op, field, value):
        kept = getattr(op, field)
        setattr(op, field, value)
        diff = diff_ops(old.op, new.op)
        setattr(op, field, kept)
        assert (diff.added, diff.removed, [c.new for c in diff.changed]) == ([], [], [op])

    ops = [op for op in new.walk() if op.function not in (None, op)]
    for op in rng.choices([op for op in ops if op.attributes], k=edits):
        only_change(op, "attributes", {**op.attributes, min(op.attributes): IntAttr(77)})
    for op in rng.choices([op for op in ops if len(set(op.operands[:2])) == 2], k=edits):
        only_change(op, "operands", (op.operands[1], op.operands[0], *op.operands[2:]))


def test_the_command(tmp_path):
    old, new = tmp_path / "a.mlir", tmp_path / "b.mlir"
    old.write_text(BASE)
    new.write_text(BASE.replace("divf", "remf").replace("1.0", "1.5"))
    result = irstep("diff", old, new, "--json")
    found = json.loads(result.stdout)
    assert result.returncode == 0
    lists = [found[key] for key in ("added", "removed", "changed")]
    assert lists == [["arith.remf"], ["arith.divf"], ["arith.constant"]]
    assert "- 9: %c = arith.divf %acc, %two : f32" in irstep("diff", old, new).stdout
    assert irstep("diff", old, old).stdout == "no difference in structure\n"
    new.write_text(f"{BASE}\n// -----\n{BASE}")
    result = irstep("diff", old, new)
    assert (result.returncode, "--part" in result.stderr) == (2, True)
