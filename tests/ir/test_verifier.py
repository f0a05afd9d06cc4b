"""The verifier finds each kind of fault, in a whole module and in a change alone."""

import pytest

from irstep.ir import F32, I32, parse, tensor
from irstep.ir.build import build
from irstep.ir.editor import Editor
from irstep.ir.edits import Place
from irstep.ir.verifier import verify, verify_change
from tests.ir.random_edits import TEXT


class Parts:
    def __init__(self, module):
        self.function = module.function()
        self.entry, self.left, self.right = self.function.regions[0].blocks
        self.neg, self.pair, self.choice, self.scale, _ = self.entry
        self.add, self.abs = self.choice.body.first, self.left.first


FAULTS = {
    "%0 is used before it is defined": lambda e, p: e.move(p.neg, Place.after_op(p.scale)),
    "%0 is used, but its definition is not in the module": lambda e, p: e.erase(p.neg),
    "%3 is used outside the region": lambda e, p: e.set_operands(p.abs, [p.add.result]),
    "%9 is not defined on every path": lambda e, p: e.set_operands(p.right.last, [p.abs.result]),
    "%v is used, but is no longer an argument": lambda e, p: e.set_arguments(p.left, []),
    "this returns (), but @main declares": lambda e, p: e.set_operands(p.left.last, []),
    "tf.Abs comes after the return": lambda e, p: e.move(p.abs, Place(p.left, None)),
    "tf.Abs gives (tensor<4xf32>), but is typed (tensor<4xi32>)": (
        lambda e, p: e.set_type(p.abs.result, tensor([4], I32))
    ),
    "tf.Abs takes 1 operand, not 0": lambda e, p: e.set_operands(p.abs, []),
    "but its body takes": lambda e, p: e.insert_argument(p.entry, 0, F32),
    "has a block that does not end": lambda e, p: e.erase(p.right.last),
    "%v is used, but its definition is not in the module": lambda e, p: (
        e.move(p.abs, Place.before_op(p.right.last)),
        e.erase_block(p.left),
    ),
}


def test_a_sound_module_has_no_problem():
    assert verify(parse(TEXT)) == []


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_found_in_the_module_and_in_the_change(message):
    module = parse(TEXT)
    editor = Editor(module)
    FAULTS[message](editor, Parts(module))
    for problems in (verify(module), verify_change(editor.finish())):
        assert any(message in problem.message for problem in problems), problems


def test_a_less_exact_type_is_no_fault():
    module = parse(TEXT)
    editor = Editor(module)
    editor.set_type(Parts(module).abs.result, tensor([None], F32))
    assert verify(module) == verify_change(editor.finish()) == []


def test_use_lists_are_checked_both_ways():
    module = parse(TEXT)
    parts = Parts(module)
    parts.abs.unlink()
    build("tf.Relu", [parts.neg.result]).link()
    assert [problem.message for problem in verify(module)] == [
        "the use list of %v lacks this tf.Abs",
        "the use list of %0 has a stale tf.Relu",
    ]
