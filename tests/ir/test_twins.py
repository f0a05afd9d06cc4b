"""The table of twins and the use lists of wide ops follow edits, forwards and backwards."""

import random

import pytest

from irstep.ir import F32, I32, Op, parse, tensor
from irstep.ir.analysis.twins import earlier_twin
from irstep.ir.attributes import FloatAttr
from irstep.ir.editor import Editor
from irstep.ir.edits import Place, redo, undo

T = tensor([2], F32)


def edit(rng, editor, block):
    op, values = rng.choice(list(block)), block.arguments
    kind = rng.choice(["add"] * 3 + ["erase", "move", "uses", "attribute", "type"])
    if kind == "add" or op is block.last:
        operands = rng.choices(values, k=rng.choice([0, 1, 1, 20, 300]))
        editor.insert(Op("my.op", operands, [T]), Place.before_op(op))
    elif kind == "erase":
        editor.erase(op)
    elif kind == "move":
        editor.move(op, Place.before_op(rng.choice(list(block))))
    elif kind == "uses":
        editor.replace_uses(*rng.sample(values, 2), spare=[op])
    elif kind == "attribute":
        editor.set_attribute(op, "a", rng.choice([None, FloatAttr(0.0), FloatAttr(-0.0)]))
    else:
        editor.set_type(op.result, rng.choice([T, tensor([2], I32)]))


def assert_found(block):
    first = {}
    for op in list(block)[:-1]:
        twin = first.setdefault((op.operands, op.result.type, str(op.attr("a"))), op)
        assert earlier_twin(op) is (None if twin is op else twin)
    for value in block.arguments:
        uses = {(op, i) for op in block for i, v in enumerate(op.operands) if v is value}
        assert set(value.uses) == uses
        assert set(value.users) == {op for op, _ in uses}


@pytest.mark.parametrize("seed", range(6))
def test_twins_and_uses_are_those_that_a_scan_finds(seed):
    rng = random.Random(seed)
    module = parse(f"func.func @main(%a: {T}, %b: {T}, %c: {T}) {{ return }}")
    block, changes = module.function().body, []
    for _ in range(50):
        editor = Editor(module)
        for _ in range(rng.randint(1, 3)):
            edit(rng, editor, block)
        changes.append(editor.finish())
        assert_found(block)
    assert any(map(earlier_twin, block))
    for apply, order in ((undo, changes[::-1]), (redo, changes)):
        for change in order:
            apply(change.edits)
            assert_found(block)
