"""Calls and conditionals: which functions or regions they run, and with which operands."""

from __future__ import annotations

from dataclasses import dataclass

from irstep.ir.analysis.loops import Loop
from irstep.ir.attributes import symbols_in
from irstep.ir.core import Op, Value
from irstep.ir.dialects import has
from irstep.ir.module import find_symbol
from irstep.ir.traits import CALLEE_ATTRIBUTE, Trait, hlo


@dataclass(frozen=True)
class Caller:
    """`backward` is the op that runs the backward functions, and `attributes` name them there.
    The first `selectors` operands choose a branch and are not passed to it."""

    backward: str
    attributes: tuple[str, ...]
    selectors: int = 0
    renamed: tuple[str, ...] = ()
    """What `backward` calls `attributes`, or the op's regions, where that differs."""


_BRANCHES = ("then_branch", "else_branch")
CALLERS = {
    **{
        name: Caller(name, (attribute,))
        for name, attribute in CALLEE_ATTRIBUTE.items()
        if name.startswith(("func.", "tf."))
    },
    **dict.fromkeys(hlo("composite"), Caller("func.call", ("decomposition",), 0, ("callee",))),
    "mhlo.fusion": Caller("func.call", (), 0, ("callee",)),
    **{name: Caller(name, (), 1) for name in hlo("if", "case")},
    "tf.If": Caller("tf.If", _BRANCHES, 1),
    "tf.StatelessIf": Caller("tf.If", _BRANCHES, 1),
    "tf.IfRegion": Caller("tf.If", _BRANCHES, 1),
    "tf.Case": Caller("tf.Case", ("branches",), 1),
    "tf.CaseRegion": Caller("tf.Case", ("branches",), 1),
}


def callee_names(op: Op) -> list[str]:
    """The functions that one of `CALLERS` names, in the order of its branches."""
    return [s.plain for s in symbols_in(map(op.attributes.get, CALLERS[op.name].attributes))]


def has_body(function: Op) -> bool:
    return has(function, Trait.FUNCTION) and function.has_body


def received(op: Op, index: int) -> list[Value]:
    """The arguments as which the code that `op` runs gets its operand `index`."""
    if loop := Loop.of(op):
        return [loop.body.arguments[index]]
    if op.name not in CALLERS or (place := index - CALLERS[op.name].selectors) < 0:
        return []
    functions = [find_symbol(op, name) for name in callee_names(op)]
    return [a for f in functions if f and has_body(f) for a in f.body.arguments[place : place + 1]]
