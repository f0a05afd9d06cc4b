"""Edits undo exactly, and say what they changed."""

import random
from collections import Counter
from typing import get_args

import pytest

from irstep.ir import F32, Op, parse, tensor, to_text
from irstep.ir.build import build
from irstep.ir.core import defined_values
from irstep.ir.editor import Editor
from irstep.ir.edits import Edit, Place, redo, undo
from tests.ir.random_edits import TEXT, RandomEdits
from tests.rewrites.programs import program, state


def random_changes(module, seed, count=12):
    chance = random.Random(seed)
    for _ in range(count):
        editor = Editor(module)
        for _ in range(chance.randint(1, 4)):
            RandomEdits(editor, chance).make()
        yield editor.finish()


@pytest.mark.parametrize("seed", range(20))
def test_random_edits_undo_and_redo_exactly(seed):
    module = parse(TEXT)
    states, changes = [state(module)], []
    for change in random_changes(module, seed):
        changes.append(change)
        states.append(state(module))
    for change, before in zip(reversed(changes), reversed(states[:-1]), strict=True):
        undo(change.edits)
        assert state(module) == before
    for change, after in zip(changes, states[1:], strict=True):
        redo(change.edits)
        assert state(module) == after


@pytest.mark.parametrize("seed", range(8))
def test_random_edits_keep_names_order_and_summary_true(seed):
    module = parse(TEXT)
    before = set(module.walk())
    for change in random_changes(module, seed):
        ops = list(module.walk())
        assert (set(change.added), set(change.removed)) == (set(ops) - before, before - set(ops))
        assert set(change.modified) <= before & set(ops)
        assert sorted(ops, key=lambda op: op.place) == ops
        values = list(defined_values(module.op))
        assert max(Counter(value.name for value in values).values()) == 1
        assert all(
            v.users == sorted((o for o in ops if v in o.operands), key=lambda o: o.id)
            for v in values
        )
        before = set(ops)


def test_the_random_edits_are_of_every_kind():
    changes = (change for seed in range(5) for change in random_changes(parse(TEXT), seed))
    assert {type(edit) for change in changes for edit in change.edits} == set(get_args(Edit))


def test_rollback_leaves_nothing():
    module = parse(TEXT)
    before, editor, chance = state(module), Editor(module), random.Random(1)
    for _ in range(30):
        RandomEdits(editor, chance).make()
    editor.rollback()
    assert state(module) == before
    assert editor.finish().edits == ()


def test_the_name_of_an_erased_value_is_not_given_again():
    module = parse(program("0 = Neg a", "7 = Abs a", returns=["0"]))
    body, editor = module.function().body, Editor(module)
    editor.erase(body.first.next)
    made = editor.insert(build("tf.Relu", [body.first.result]), Place.before_op(body.last))
    assert made.result.name == "%8"


def test_new_names_keep_clear_of_those_that_an_inserted_op_brings():
    module = parse(program("0 = Neg a"))
    body, editor = module.function().body, Editor(module)
    ops = [build("tf.Abs", [body.first.result]) for _ in range(3)]
    ops[1].result.name = "%2"
    for op in ops:
        editor.insert(op, Place.before_op(body.last))
    assert [op.result.name for op in ops] == ["%1", "%2", "%3"]


def test_several_results_share_a_number():
    module = parse(program("0 = Neg a"))
    pair = Op("test.pair", [], [tensor([], F32)] * 2)
    Editor(module).insert(pair, Place.before_op(module.function().body.last))
    assert '%1:2 = "test.pair"()' in to_text(module)


def test_order_holds_after_many_insertions_at_one_place():
    module = parse(program("0 = Neg a"))
    body, editor = module.function().body, Editor(module)
    for _ in range(500):
        editor.insert(Op("test.op"), Place.after_op(body.first))
    assert all(op.is_before(op.next) for op in body if op.next)
