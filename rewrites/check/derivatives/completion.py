"""Gives a meaning to the placeholders that a step leaves in a new function or loop."""

from __future__ import annotations

from functools import cache

from irstep.ir.analysis.state import reachable_ops
from irstep.ir.core import Op
from irstep.ir.module import Module
from irstep.rewrites.driver.greedy import greedy
from irstep.rewrites.gradients.loading import load_gradients
from irstep.rewrites.gradients.lowering import lowering_rules
from irstep.rewrites.gradients.placeholder import PLACEHOLDER

from .premises import has_premise

_built_in = cache(load_gradients)


def open_placeholders(function: Op) -> list[str]:
    """The forward op's name, for each."""
    return [str(op.attr("op")) for op in reachable_ops(function) if op.name == PLACEHOLDER]


def complete(function: Op) -> None:
    """Lower the placeholders of a cut by the built-in rules, so that a user's wrong rule is held
    against its own step alone."""
    assert function.parent is not None
    present = {op.name for op in function.parent.walk()}
    rules = lowering_rules({name: rule for name, rule in _built_in().items() if name in present})
    list(greedy(Module(function.parent), rules, [function.parent]))


def departs(function: Op) -> str | None:
    """An op within `function` whose gradient is, on purpose, not always its derivative."""
    for op in reachable_ops(function):
        rule = _built_in().get(op.name)
        if op.name == "tf.StopGradient" or has_premise(op) or (rule and rule.straight_through):
            return op.name
    return None
