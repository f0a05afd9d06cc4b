"""How a program changes: rules, gradients, and the timeline of their steps."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .check.checker import Checker
    from .driver.stage import rule_stage
    from .gradients.gradient import Gradients, gradient
    from .gradients.stage import gradient_stage
    from .history.timeline import Timeline
    from .planning.rule_sets import load_rules
    from .rules.ops import Dialect, arith, chlo, mhlo, stablehlo, tf, tfl
    from .rules.pattern import any_op, const, variables
    from .rules.rule import Failure, Match, UnknownError, condition, rule

__all__ = [
    "Checker",
    "Dialect",
    "Failure",
    "Gradients",
    "Match",
    "Timeline",
    "UnknownError",
    "any_op",
    "arith",
    "chlo",
    "condition",
    "const",
    "gradient",
    "gradient_stage",
    "load_rules",
    "mhlo",
    "rule",
    "rule_stage",
    "stablehlo",
    "tf",
    "tfl",
    "variables",
]

if not TYPE_CHECKING:
    # These need NumPy, which reading or printing a file should not load.
    _LATE = {
        ".check.checker": "Checker",
        ".rules.rule": "Failure Match UnknownError condition rule",
        ".driver.stage": "rule_stage",
        ".gradients.gradient": "Gradients gradient",
        ".gradients.stage": "gradient_stage",
        ".rules.ops": "Dialect arith chlo mhlo stablehlo tf tfl",
        ".rules.pattern": "any_op const variables",
        ".planning.rule_sets": "load_rules",
        ".history.timeline": "Timeline",
    }

    def __getattr__(name):
        from importlib import import_module

        for module, names in _LATE.items():
            if name in names.split():
                return getattr(import_module(module, __name__), name)
        raise AttributeError(f"module {__name__} has no attribute {name}")
