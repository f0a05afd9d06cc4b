"""Estimates what one run of a function costs, which decides how many probes it gets."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping

from ...ir.analysis.inputs import reachable_functions
from ...ir.core import Op, Value
from ...ir.dialects import definitions
from ...ir.errors import IrstepError

COSTLY_FROM = 1 << 19
HEAVY_FROM = 1 << 26
MAX_WORK = 1 << 30
"""In elements made; a second of CPU makes one or two hundred million."""
_FLOPS_PER_ELEMENT = 128
"""A matrix product is that much cheaper for each FLOP than an elementwise op."""


def work_of(function: Op, sizes: Mapping[int, int]) -> int:
    """With `sizes` in the place of the stated ones. A loop counts as one turn."""
    ops = [op for scope in (function, *reachable_functions([function])) for op in scope.walk()]
    values = [result for op in ops for result in op.results]
    made, stated = _elements(values, sizes), _elements(values, {})
    return made + sum(map(_flops, ops)) * made // max(stated, 1) // _FLOPS_PER_ELEMENT


def _elements(values: Iterable[Value], sizes: Mapping[int, int]) -> int:
    shapes = (value.type.shape or () for value in values)
    return sum(math.prod(sizes.get(dim or 1, dim or 1) for dim in shape) for shape in shapes)


def _flops(op: Op) -> int:
    definition = definitions().get(op.name)
    if definition is None or not callable(definition.flops):
        return 0
    try:
        return definition.flops(op) or 0
    except (IrstepError, IndexError, ValueError, TypeError, ZeroDivisionError):
        # The op is malformed, which running it reports.
        return 0
