"""A stage of rules, on the driver that they were written for."""

from __future__ import annotations

from collections.abc import Sequence

from irstep.ir.module import Module
from irstep.rewrites.history.control import Control
from irstep.rewrites.history.step import Stage, Steps
from irstep.rewrites.rules.rule import Rule

from .greedy import greedy
from .mlir_greedy import MlirDriver
from .tidying import driving_of


def rule_stage(name: str, rules: Sequence[Rule], function: str | None = None) -> Stage:
    """A stage that runs `rules` on one function, or on the whole module."""

    def run(module: Module, control: Control | None = None) -> Steps:
        scope = module.op if function is None else module.function(function)
        if driving := driving_of(rules):
            return MlirDriver(module, rules, driving, scope, control or Control()).steps()
        return greedy(module, rules, [scope], control)

    return Stage(name, run, rules, run)
