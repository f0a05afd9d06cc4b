"""The cf dialect: branches between blocks, and assertions."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from irstep.ir.core import Block, Op, Value
from irstep.ir.dialects.access import constant_ints, ints_attr, str_attr
from irstep.ir.dialects.definition import Effect, InvalidOpError, define
from irstep.ir.dialects.hlo.control import scalar
from irstep.ir.dialects.memory.lanes import LANES_PER_TURN, Lanes, written_by
from irstep.ir.dialects.memory.origins import is_kept
from irstep.ir.dialects.runtime import Call, Datum, DomainError, Jump
from irstep.ir.dialects.shapes import no_results
from irstep.ir.elements import Array
from irstep.ir.types import INDEX

_SIGNED_LESS = 2


def _jump(call: Call, index: int, operands: Sequence[Datum]) -> Jump:
    """`operands` holds the arguments of all successors, one after the other."""
    counts = [len(block.arguments) for block in call.op.successors]
    if sum(counts) != len(operands):
        raise InvalidOpError(f"it passes {len(operands)} values to {sum(counts)} block arguments")
    start = sum(counts[:index])
    return Jump(call.op.successors[index], operands[start : start + counts[index]])


@define("cf.br", infer=no_results, effect=Effect.TERMINATES)
def branch(call: Call, *operands: Datum) -> Jump:
    return _jump(call, 0, operands)


@dataclass(frozen=True)
class _CountedLoop:
    """What an `scf.for` becomes: a `head` that takes a counter, and goes on while its `test` finds
    that below a bound. Each way back to the head adds `step`, and changes nothing else."""

    head: Block
    counter: Value
    test: Op
    step: int
    written: list[Value]


def _counted_loop(branch: Op) -> _CountedLoop | None:
    """The loop that `branch` heads, if its turns may be tried all at once."""
    head, test = branch.block, branch.operands[0].op
    if head is None or test is None or list(head) != [test, branch] or not head.arguments:
        return None
    counter, *carried = head.arguments
    body, pending = dict[Block, None](), [branch.successors[0]]
    while pending:
        if (block := pending.pop()) is not head and block not in body:
            body[block] = None
            pending += block.last.successors if block.last else ()
    is_below = test.name == "arith.cmpi" and test.attr("predicate") == _SIGNED_LESS
    if not is_below or test.operands[0] is not counter or test.operands[1] in head.arguments:
        return None
    users = (user for value in (counter, test.result) for user in value.users)
    is_closed = all(user is test or user is branch or _within(user, body) for user in users)
    if (
        not is_closed
        or counter.type != INDEX
        or counter in branch.operands
        or branch.successors[1] in body
    ):
        return None
    ends = [block.last for block in body if block.last and head in block.last.successors]
    steps = {_step(end, counter) for end in ends}
    written = written_by(op for block in body for op in block)
    if written is None or len(steps) != 1 or (step := steps.pop()) < 1:
        return None
    if not all(all(map(is_kept, carried, end.operands[1:])) for end in ends):
        return None
    return _CountedLoop(head, counter, test, step, written)


def _within(op: Op, blocks: Collection[Block]) -> bool:
    return op.block in blocks or (op.parent is not None and _within(op.parent, blocks))


def _step(end: Op, counter: Value) -> int:
    """What a branch adds to `counter`; 0 unless that is a constant."""
    total = end.operands[0].op if end.name == "cf.br" and end.operands else None
    if total is None or total.name != "arith.addi" or total.operands[0] is not counter:
        return 0
    return (constant_ints(total.operands[1]) or (0,))[0]


@define("cf.cond_br", infer=no_results, effect=Effect.TERMINATES)
def conditional_branch(call: Call, condition: Datum, *operands: Datum) -> Jump:
    lanes, loop = call.state(Lanes), call.once(_counted_loop)
    goes_on = lanes.uniform(condition)
    call.tick(lanes.count // LANES_PER_TURN)
    if goes_on and loop is not None:
        lower, upper = (lanes.uniform(call.value(value)) for value in loop.test.operands)
        turns = range(lower, upper, loop.step)

        def body(indices: Array) -> None:
            call.run_ops((), {loop.counter: indices})
            call.run_blocks(_jump(call, 0, operands), loop.head)

        first = call.value(loop.counter)
        if done := lanes.at_once(call, turns, loop.written, body):
            kept = map(call.value, loop.head.arguments[1:])
            return Jump(loop.head, [np.array(lower + done * loop.step), *kept])
        call.run_ops((), {loop.counter: first})
    return _jump(call, 0 if goes_on else 1, operands)


@define("cf.switch", infer=no_results, effect=Effect.TERMINATES)
def switch(call: Call, flag: Datum, *operands: Datum) -> Jump:
    """The default successor comes first."""
    cases, chosen = ints_attr(call.op, "case_values", ()), scalar(flag)
    return _jump(call, cases.index(chosen) + 1 if chosen in cases else 0, operands)


@define("cf.assert", infer=no_results, effect=Effect.WRITES)
def assertion(call: Call, condition: Datum) -> None:
    if not scalar(condition):
        raise DomainError(f"an assertion failed: {str_attr(call.op, 'msg', '')}")
