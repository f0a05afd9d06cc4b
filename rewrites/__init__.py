"""How a program changes: rules, gradients, and the timeline of their steps."""

from .declaration import Failure, Match, UnknownError, condition, rule
from .driver import rule_stage
from .gradients.gradient import Gradients, gradient
from .gradients.stage import gradient_stage
from .ops import Dialect, arith, chlo, mhlo, stablehlo, tf, tfl
from .pattern import any_op, const, variables
from .rule_sets import load_rules
from .timeline import Timeline

__all__ = [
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
