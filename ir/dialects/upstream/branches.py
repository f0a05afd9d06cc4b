"""The cf dialect: branches between blocks, and assertions."""

from __future__ import annotations

from collections.abc import Sequence

from irstep.ir.core import Op
from irstep.ir.dense import DenseAttr
from irstep.ir.dense_text import decode
from irstep.ir.dialects.access import str_attr
from irstep.ir.dialects.array.operands import ints
from irstep.ir.dialects.definition import Effect, InvalidOpError, define
from irstep.ir.dialects.hlo.control import scalar
from irstep.ir.dialects.runtime import Call, Datum, DomainError, Jump
from irstep.ir.dialects.shapes import no_results
from irstep.ir.types import tensor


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


@define("cf.cond_br", infer=no_results, effect=Effect.TERMINATES)
def conditional_branch(call: Call, condition: Datum, *operands: Datum) -> Jump:
    return _jump(call, 0 if scalar(condition) else 1, operands)


def _case_values(op: Op) -> tuple[int, ...]:
    """They are typed as a vector, which irstep keeps as text, so they are decoded here."""
    values = op.attributes.get("case_values")
    if not isinstance(values, DenseAttr):
        return ()
    type_ = tensor([len(op.successors) - 1], op.operands[0].type)
    return ints(decode(values.literal, type_))


@define("cf.switch", infer=no_results, effect=Effect.TERMINATES)
def switch(call: Call, flag: Datum, *operands: Datum) -> Jump:
    """The default successor comes first."""
    cases, chosen = _case_values(call.op), scalar(flag)
    return _jump(call, cases.index(chosen) + 1 if chosen in cases else 0, operands)


@define("cf.assert", infer=no_results, effect=Effect.WRITES)
def assertion(call: Call, condition: Datum) -> None:
    if not scalar(condition):
        raise DomainError(f"an assertion failed: {str_attr(call.op, 'msg', '')}")
