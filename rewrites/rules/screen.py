"""Rules out most attempts of a rule by a glance at the op, before the matcher is set up."""

from __future__ import annotations

from irstep.ir.core import Op
from irstep.ir.dialects.access import broadcast_constant

from .pattern import Constant, OpPattern
from .rule import Rule, Screen


def screens_of(rule: Rule) -> list[Screen]:
    """Each is false only at an op where the rule surely fails."""
    found = [each.screen for each in rule.conditions if each.screen]
    operands = () if rule.pattern.has_runs else rule.pattern.operands or ()
    for index, operand in enumerate(operands):
        if isinstance(operand, Constant):
            found.append(_made_by(index, None))
        elif isinstance(operand, OpPattern) and operand.names:
            found.append(_made_by(index, frozenset(operand.names)))
    return found


def _made_by(index: int, names: frozenset[str] | None) -> Screen:
    """By an op with one of `names`; without them, by what may be a constant."""

    def screen(op: Op) -> bool:
        if index >= len(op.operands) or not isinstance(maker := op.operands[index].owner, Op):
            return False
        if names is not None:
            return maker.name in names
        return not maker.operands or broadcast_constant(maker) is not None

    return screen
