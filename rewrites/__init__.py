"""How a program changes: rules, gradients, and the timeline of their steps."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .check.checker import Checker
    from .declaration import Failure, Match, UnknownError, condition, rule
    from .driver import rule_stage
    from .gradients.gradient import Gradients, gradient
    from .gradients.stage import gradient_stage
    from .ops import Dialect, arith, chlo, mhlo, stablehlo, tf, tfl
    from .pattern import any_op, const, variables
    from .rule_sets import load_rules
    from .timeline import Timeline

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
        ".declaration": "Failure Match UnknownError condition rule",
        ".driver": "rule_stage",
        ".gradients.gradient": "Gradients gradient",
        ".gradients.stage": "gradient_stage",
        ".ops": "Dialect arith chlo mhlo stablehlo tf tfl",
        ".pattern": "any_op const variables",
        ".rule_sets": "load_rules",
        ".timeline": "Timeline",
    }

    def __getattr__(name):
        from importlib import import_module

        for module, names in _LATE.items():
            if name in names.split():
                return getattr(import_module(module, __name__), name)
        raise AttributeError(f"module {__name__} has no attribute {name}")
