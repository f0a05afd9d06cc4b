"""Tells which steps TFLite's legalization takes back, so that they can do no harm.

Its patterns may build what TFLite does not have: the pass is a dialect conversion, which tests
each new tfl op, and leaves the tf op as it was if one fails. Only the tests of elements and of
the padding are known here, so any other invalid op stays a finding.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from irstep.ir.core import Op
from irstep.ir.dialects.definition import InvalidOpError
from irstep.rewrites.history.step import Step
from irstep.rewrites.rules.matcher import match
from irstep.rewrites.rules.rule import Rule
from irstep.rewrites.tablegen.result import UntypedError

from .elements import ANY, elements_of
from .folding import is_foldable

_GUARDED = {
    "lite/transforms/legalize_patterns.td": "elements.txt",
    "converter/transforms/legalize_patterns.td": "litert.txt",
}
"""TensorFlow's file and LiteRT's, each with the table of the elements that its kernels take."""


def is_taken_back(rule: Rule, step: Step) -> bool:
    file = Path(rule.origin.file).absolute()
    table = next((table for ending, table in _GUARDED.items() if file.match(ending)), None)
    if table is None or (step.fault and step.fault.raised):
        return False
    # An op that folds needs no kernel, but a root that folds is gone before any pattern is tried.
    root, ops = step.matched[0], step.change.added or _built_in_part(rule, step)
    return any(_is_illegal(op, table) and (is_foldable(root) or not is_foldable(op)) for op in ops)


def _built_in_part(rule: Rule, step: Step) -> Sequence[Op]:
    """The ops that the conversion tests before it comes to one that got no type. If a further op
    infers its type from that one, the real builder crashes, and nothing is tested."""
    try:
        if step.fault and (found := match(rule, step.matched[0])):
            rule.builder(found)
    except InvalidOpError as error:
        if isinstance(error, UntypedError) and error.inferring[:2] == [True, False]:
            return error.earlier
    return ()


def _is_illegal(op: Op, table: str) -> bool:
    if op.dialect != "tfl":
        return False
    elements = elements_of(op.name, table)
    sides = ((op.operands, elements.of_operand), (op.results, elements.of_result))
    return op.attr("padding") == "EXPLICIT" or any(
        value.type.element in ANY and value.type.element not in allowed(index)
        for values, allowed in sides
        for index, value in enumerate(values)
    )
