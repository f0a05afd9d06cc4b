"""The gradient of a while loop: it saves what it carries, and a second loop runs the turns back.

The reversed loop computes each turn again from the values that were saved at its start.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from irstep.ir.analysis.loops import Loop, given_by
from irstep.ir.build import to_attribute
from irstep.ir.core import Block, Op, Value, captured_values, defined_values
from irstep.ir.dialects.access import ints_attr
from irstep.ir.editor import Editor
from irstep.ir.edits import Place
from irstep.ir.types import Type
from irstep.rewrites.driver.rewriter import detached_ops

from .body import copy_unnamed
from .building.dialects import sum_for, zeros_for
from .building.lists import is_list
from .building.shaping import value_type
from .building.tapes import COUNTER, Tapes
from .flow import Flow
from .gradient import Gradient
from .placeholder import SAVED, Placeholder, inputs_of, make_placeholder
from .skeleton import drop_unneeded, sweep


def _to_save(loop: Loop) -> list[int]:
    """For each other carried value, the one that the loop started with serves in every turn."""
    return [
        value.index
        for value in loop.body.arguments
        if not loop.is_invariant(value.index)
        and not loop.only_collects(value.index)
        and (value.user_count or value.type.static_shape is None or is_list(value.type))
    ]


def loop_obstacle(op: Op) -> str | None:
    loop = Loop.of(op)
    if loop is None:
        return "its test and its body are not one block each, which carry its operands"
    return Tapes.of(loop).obstacle([loop.body.arguments[index].type for index in _to_save(loop)])


def save_turns(editor: Editor, placeholder: Op, parts: Placeholder) -> Sequence[Value]:
    """The loop also counts its turns, and saves the values that each one starts with"""
    old, loop = parts.forward, Loop.of(parts.forward)
    assert loop is not None
    tapes, saved, count = Tapes.of(loop), _to_save(loop), len(old.operands)
    extra = [tapes.number(0), *(tapes.empty(loop.body.arguments[index].type) for index in saved)]
    test, body = (Block(v.type for v in (*b.arguments, *extra)) for b in (loop.test, loop.body))
    tapes.end(test, copy_unnamed(loop.test, test, test.arguments)[1][:1])
    _, given = copy_unnamed(loop.body, body, body.arguments)
    turn, *rest = body.arguments[count:]
    written = [tapes.written(t, turn, body.arguments[i]) for t, i in zip(rest, saved, strict=True)]
    tapes.end(body, [*given, tapes.dialect.apply("AddV2", turn, 1), *written])
    types = [value.type for value in (*old.results, *extra)]
    new = tapes.loop([*old.operands, *extra], types, test, body)
    for op in detached_ops([new]):
        op.location = old.location
        editor.insert(op, Place.before_op(old))
    for before, after in zip(old.results, new.results, strict=False):
        editor.replace_uses(before, after, spare=[placeholder])
    was, now = inputs_of(old), inputs_of(new)
    editor.erase(old)
    dx_for = [index if index < count else now.index(was[index]) for index in parts.dx_for]
    made = make_placeholder(new, parts.dys, dx_for, None)
    made.attributes = {**made.attributes, SAVED: to_attribute(saved)}
    return made.results


def _active(
    loop: Loop,
    varied: set[int],
    outer: list[Value],
    useful: set[int],
    rules: Mapping[str, Gradient],
) -> list[int]:
    """The carried values that in some turn both depend on the varied ones and reach a dy."""
    ops, given, carried = list(loop.body)[:-1], given_by(loop.body), loop.body.arguments
    while True:
        flow = Flow(ops, [*(carried[index] for index in varied), *outer], rules, loop.op)
        more = {index for index, value in enumerate(given) if flow.is_varied(value)} - varied
        if not more:
            break
        varied |= more
    while True:
        reached = flow.sources([given[index] for index in useful])
        more = {value.index for value in carried if value in reached} - useful
        if not more:
            return sorted(varied & useful)
        useful |= more


def reverse_turns(
    placeholder: Op, parts: Placeholder, rules: Mapping[str, Gradient]
) -> Sequence[Value]:
    """A loop from the last turn to the first, which takes dy back through one turn each time"""
    op, loop, saved = parts.forward, Loop.of(parts.forward), ints_attr(placeholder, SAVED)
    assert loop is not None
    tapes, inputs, carried = Tapes.of(loop), inputs_of(op), loop.body.arguments
    dialect, count = tapes.dialect, len(carried) - len(saved) - 1
    inside = set(defined_values(op))
    used = {value for inner in loop.body for value in captured_values(inner)} - inside
    outer = list(dict.fromkeys(inputs[index] for index in parts.dx_for if inputs[index] in used))
    varied = {index for index in parts.dx_for if index < count}
    active = _active(loop, varied, outer, set(parts.dys), rules)
    passed = [index for index in range(count) if index not in saved]

    operands = [
        op.results[count] if tapes.turns is None else tapes.number(tapes.turns),
        *(op.operands[index] for index in passed),
        *(parts.dys.get(index) or zeros_for(op.results[index], dialect) for index in active),
        *(zeros_for(value, dialect) for value in outer),
    ]
    types: list[Type] = [COUNTER, *(carried[index].type for index in passed)]
    types += map(value_type, [*(carried[index] for index in active), *outer])
    test, body = Block(types), Block(types)
    tapes.end(test, [dialect.apply("Greater", test.arguments[0], 0)])

    turn = dialect.apply("Sub", body.arguments[0], 1)
    kept, dys = body.arguments[1 : 1 + len(passed)], body.arguments[1 + len(passed) :]
    start = dict(zip(passed, kept, strict=True))
    for index, tape in zip(saved, op.results[count + 1 :], strict=True):
        start[index] = tapes.read(tape, turn, carried[index].type)
    reads = tapes.append(body, [turn, *start.values()])
    forward, given = copy_unnamed(loop.body, body, [start[index] for index in range(count)])
    wrt = [*(start[index] for index in active), *outer]
    seeds = list(zip([*(given[index] for index in active), *outer], dys, strict=True))
    dxs = sweep(body, Flow(forward, wrt, rules, op), seeds, wrt, dialect)
    tapes.end(body, [turn, *kept, *dxs])
    drop_unneeded([*reads, *forward])

    totals = tapes.loop(operands, types, test, body).results[1 + len(passed) :]
    by_index = dict(zip(active, totals, strict=False))
    by_value = dict(zip(outer, totals[len(active) :], strict=True))
    found = ((i, by_index.get(i), by_value.pop(inputs[i], None)) for i in parts.dx_for)
    return [sum_for(inputs[i], [dx for dx in terms if dx], dialect) for i, *terms in found]
