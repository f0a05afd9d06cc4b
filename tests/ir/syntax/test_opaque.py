"""Ops of unknown custom syntax are kept as text, in a graph that is still right."""

import pytest

from irstep.ir.errors import IrstepError
from irstep.ir.syntax.printer import Printer, to_text
from irstep.ir.syntax.reader import parse
from tests.ir.syntax.fuzz import SAMPLES

TEXT = (SAMPLES / "opaque.mlir").read_text()


def ops_by_name(module):
    return {op.name: op for op in module.walk()}


def test_prints_back_unchanged():
    assert to_text(parse(TEXT)) == TEXT


@pytest.mark.parametrize(
    ("name", "operands", "results"),
    [
        ("rt.dim", "%buffer %n", ["!irstep.unknown"]),
        ("rt.cast", "%buffer", ["memref<*xf32>"]),
        ("rt.execute", "%chain %0 %0", ["!irstep.unknown"] * 2),
        ("rt.run", "%2", ["tensor<2xf32>"]),
        ("rt.for", "%n %3", ["f32"]),
        ("rt.load", "%buffer %i", ["f32"]),
        ("rt.generic", "%buffer %buffer", []),
        ("rt.func", "", []),
        ("Negate", "%x", ["!irstep.unknown"]),
    ],
)
def test_operands_and_result_types(name, operands, results):
    op = ops_by_name(parse(TEXT))[name]
    assert op.opaque
    assert [value.name for value in op.operands] == operands.split()
    assert [str(result.type) for result in op.results] == results


def test_regions_successors_and_locations():
    ops = ops_by_name(parse(TEXT))
    loop = ops["rt.for"]
    assert [argument.name for argument in loop.body.arguments] == ["%i", "%sum"]
    assert [op.opaque for op in loop.children()] == [True, False, True]
    assert [block.label for block in ops["rt.jump"].successors] == ["^last"]
    assert ops["rt.execute"].location.name == "execute"


def test_a_replaced_operand_is_printed():
    ops = ops_by_name(parse(TEXT))
    op = ops["rt.execute"]
    op.operands = (*op.operands[:2], ops["rt.cast"].result)
    assert '"tf.Add"(%0, %1) {T = f32, text = "%n }"} : 1' in Printer().summary(op)


def test_a_bare_name_belongs_to_the_op_around_it():
    module = parse("func.func @f() {\n  return\n}\nrt.func @g() {\n  rt.wait 1\n  return\n}\n")
    assert [op.body.last.name for op in module.op.children()] == ["func.return", "rt.return"]


def test_unlike_texts_give_unlike_attributes():
    one, same, other = parse("%a = rt.c 1\n%b = rt.c  1\n%c = rt.c 2").op.children()
    assert one.attributes == same.attributes != other.attributes


def test_generic_printing_names_the_opaque_ops():
    with pytest.raises(IrstepError, match=r":2:3: .*not known: rt.yield \(2\), .*rt.dim, "):
        to_text(parse(TEXT), generic=True)
