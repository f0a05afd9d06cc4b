"""A ledger that follows random edits, forwards and backwards, agrees with a fresh one."""

import random

import pytest

from irstep.ir import F32, Op, parse, tensor
from irstep.ir.attributes import StringAttr, SymbolAttr
from irstep.ir.core import clone
from irstep.ir.cost import liveness
from irstep.ir.cost.ledger import Ledger
from irstep.ir.cost.op_cost import Meter
from irstep.ir.editor import Editor
from irstep.ir.edits import Place, redo, undo

T = "tensor<4x8xf32>"
HANDLE = f"tensor<!tf_type.resource<{T}>>"
MODULE = f"""
"tf_saved_model.global_tensor"() {{sym_name = "w", type = {T}, value = dense<1.0> : {T}}} : () -> ()
func.func @main(%x: {T}, %p: tensor<i1>) -> {T} {{
  %c = "tf.Const"() {{value = dense<1.0> : {T}}} : () -> {T}
  %w = "tf.Identity"(%c) : ({T}) -> {T}
  %h = "tf.VarHandleOp"() {{shared_name = "v"}} : () -> {HANDLE}
  %0 = "tf.Mul"(%x, %w) : ({T}, {T}) -> {T}
  %1 = "tf.PartitionedCall"(%0) {{f = @f}} : ({T}) -> {T}
  %2 = "tf.IfRegion"(%p) ({{
    %a = "tf.AddV2"(%0, %1) : ({T}, {T}) -> {T}
    "tf.Yield"(%a) : ({T}) -> ()
  }}, {{
    %b = "tf.PartitionedCall"(%1) {{f = @g}} : ({T}) -> {T}
    "tf.Yield"(%b) : ({T}) -> ()
  }}) : (tensor<i1>) -> {T}
  %3 = "tf.Relu"(%2) : ({T}) -> {T}
  return %3 : {T}
}}
func.func @f(%x: {T}) -> {T} {{
  %h = "tf.VarHandleOp"() {{shared_name = "v"}} : () -> {HANDLE}
  %0 = func.call @g(%x) : ({T}) -> {T}
  %1 = "tf.Exp"(%0) : ({T}) -> {T}
  return %1 : {T}
}}
func.func @g(%x: {T}) -> {T} {{
  %z = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.reduce(%x init: %z) applies stablehlo.add across dimensions = [0]
    : ({T}, tensor<f32>) -> tensor<8xf32>
  %1 = "tf.Neg"(%x) : ({T}) -> {T}
  return %1 : {T}
}}
"""
I32 = "tensor<i32>"
LOOPS = f"""
func.func @main(%x: {T}) -> {T} {{
  %one = stablehlo.constant dense<1> : {I32}
  %end = stablehlo.constant dense<4> : {I32}
  %r:2 = stablehlo.while(%i = %one, %a = %x) : {I32}, {T} cond {{
    %go = stablehlo.compare LT, %i, %end : ({I32}, {I32}) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  }} do {{
    %s:2 = stablehlo.while(%j = %one, %b = %a) : {I32}, {T} cond {{
      %go = stablehlo.compare LT, %j, %end : ({I32}, {I32}) -> tensor<i1>
      stablehlo.return %go : tensor<i1>
    }} do {{
      %c = func.call @f(%b) : ({T}) -> {T}
      %k = stablehlo.add %j, %one : {I32}
      stablehlo.return %k, %c : {I32}, {T}
    }}
    %next = stablehlo.add %i, %one : {I32}
    stablehlo.return %next, %s#1 : {I32}, {T}
  }}
  return %r#1 : {T}
}}
func.func @f(%x: {T}) -> {T} {{
  %0 = "tf.Exp"(%x) : ({T}) -> {T}
  return %0 : {T}
}}
"""
NAMES = ("main", "f", "g", "h", "absent")


def visible(op):
    values = []
    while op.name != "func.func":
        values += op.block.arguments
        values += [value for other in op.block if other.is_before(op) for value in other.results]
        op = op.parent
    return values


def random_type(rng):
    return tensor([rng.choice([1, 4, 50, None]), 8], F32)


def edit_function(rng, editor, function):
    free = [name for name in NAMES[:-1] if name not in {f.symbol for f in editor.module.functions}]
    kind = rng.choice(["copy", "erase", "rename"])
    if kind == "erase" and len(editor.module.functions) > 2:
        editor.erase(function)
    elif free:
        if kind == "copy":
            function = editor.insert(clone(function, {}), Place.before_op(function))
        editor.set_attribute(function, "sym_name", StringAttr(rng.choice(free)))


def edit(
    rng, editor, kinds=("add",) * 3 + ("copy", "erase", "use", "move", "type", "mark", "call", "fn")
):
    function = rng.choice(editor.module.functions)
    op = rng.choice(list(function.walk())[1:])
    values, movable = visible(op), op.next is not None
    kind = rng.choice(kinds)
    if kind == "add":
        operands = rng.choices(values, k=2)
        editor.insert(Op("tf.Mul", operands, [random_type(rng)]), Place.before_op(op))
    elif kind == "copy" and movable:
        editor.insert(clone(op, {}), Place.before_op(op))
    elif kind == "erase" and movable:
        for result in op.results:
            editor.replace_uses(result, rng.choice(values))
        editor.erase(op)
    elif kind == "use":
        editor.set_operands(op, rng.choices(values, k=len(op.operands)))
    elif kind == "move" and movable and op.next.next is not None:
        if not any(v.op is op for inner in op.next.walk() for v in inner.operands):
            editor.move(op, Place.after_op(op.next))
    elif kind == "type":
        editor.set_type(rng.choice(values), random_type(rng))
    elif kind == "mark":
        for member in (op, op.previous or op):
            editor.set_attribute(member, "_XlaCluster", rng.choice([None, *map(StringAttr, "aab")]))
    elif kind == "call":
        callee = {"f": SymbolAttr((rng.choice(NAMES),))}
        editor.insert(Op("tf.PartitionedCall", values[:1], [F32], callee), Place.before_op(op))
    elif kind == "fn":
        edit_function(rng, editor, function)


def assert_fresh(ledger, module):
    fresh = Ledger(module)
    assert ledger.total == fresh.total
    assert ledger.op_costs() == fresh.costs
    assert ledger.total == fresh.total


@pytest.mark.parametrize("text", [MODULE, LOOPS], ids=["calls", "loops"])
@pytest.mark.parametrize("seed", range(12))
def test_updated_costs_equal_fresh_ones(seed, text, monkeypatch):
    # Short stretches make these small blocks split and empty them.
    monkeypatch.setattr(liveness, "_FAN_OUT", 2)
    rng, module = random.Random(seed), parse(text)
    ledger, changes, totals = Ledger(module), [], set()
    for _ in range(25):
        editor = Editor(module)
        for _ in range(rng.randint(1, 3)):
            edit(rng, editor)
        changes.append(editor.finish())
        ledger.update(changes[-1])
        assert_fresh(ledger, module)
        totals.add(ledger.total)
    assert len(totals) > 5
    for apply, order in ((undo, changes[::-1]), (redo, changes)):
        for change in order:
            apply(change.edits)
            ledger.update(change)
            assert_fresh(ledger, module)


def call_tree(rng, count=9):
    """Each function is called once, by one of the two before it."""
    callers = [max(0, n - rng.randint(1, 2)) for n in range(count)]
    text = ""
    for n in range(count):
        text += f'func.func @n{n}(%x: {T}) -> {T} {{\n%v = "tf.Neg"(%x) : ({T}) -> {T}\n'
        for callee in (c for c in range(1, count) if callers[c] == n):
            text += f"%c{callee} = func.call @n{callee}(%v) : ({T}) -> {T}\n"
        text += f'%y = "tf.Sub"(%v, %x) : ({T}, {T}) -> {T}\nreturn %y : {T}\n}}\n'
    return text


@pytest.mark.parametrize("seed", range(8))
def test_the_total_is_right_while_callers_wait(seed, monkeypatch):
    monkeypatch.setattr(liveness, "_FAN_OUT", 2)
    rng = random.Random(seed)
    module = parse(call_tree(rng))
    ledger, waited = Ledger(module), 0
    for _ in range(40):
        editor = Editor(module)
        edit(rng, editor, ["add"] * 8 + ["erase", "use", "move", "copy"])
        ledger.update(editor.finish())
        fresh = Ledger(module)
        assert ledger.total == fresh.total
        waited += ledger.costs != fresh.costs
    assert waited
    assert_fresh(ledger, module)


def test_a_call_loses_its_inferred_shape_with_its_callee():
    module = parse(f"""
      func.func @main(%x: {T}) {{
        %0 = "tf.PartitionedCall"(%x) {{f = @f}} : ({T}) -> tensor<?x8xf32>
        %1 = "tf.Neg"(%0) : (tensor<?x8xf32>) -> tensor<?x8xf32>
        return
      }}
      func.func @f(%x: {T}) -> {T} {{ return %x : {T} }}""")
    ledger, editor = Ledger(module), Editor(module)
    editor.set_attribute(module.function("f"), "sym_name", StringAttr("g"))
    change = editor.finish()
    ledger.update(change)
    assert_fresh(ledger, module)
    undo(change.edits)
    ledger.update(change)
    assert_fresh(ledger, module)


def test_an_update_measures_only_what_it_touches(monkeypatch):
    lines = [f'%{n + 1} = "tf.Neg"(%{n}) : ({T}) -> {T}' for n in range(2000)]
    unused = "".join(f", %unused{n}: tensor<0xf32>" for n in range(100))
    module = parse("\n".join([f"func.func @main(%0: {T}{unused}) {{", *lines, "return", "}"]))
    ledger, op = Ledger(module), list(module.walk())[1000]
    looked_at, footprint = [], Meter.footprint
    monkeypatch.setattr(Meter, "footprint", lambda *a: looked_at.append(a) or footprint(*a))
    editor = Editor(module)
    editor.insert(Op("tf.Tile", op.results, [tensor([1000], F32)]), Place.after_op(op))
    ledger.update(editor.finish())
    assert ledger.total.peak == 128 + 128 + 4000
    assert len(looked_at) < 20
