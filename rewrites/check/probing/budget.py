"""Estimates what one run of a function costs, which decides how many probes it gets."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping

from irstep.ir.analysis.state import reachable_ops
from irstep.ir.core import Op, Value
from irstep.ir.dialects import definitions
from irstep.ir.dialects.memory.lanes import LANES_PER_TURN
from irstep.ir.errors import IrstepError

COSTLY_FROM = 1 << 19
HEAVY_FROM = 1 << 26
MAX_WORK = 1 << 30
"""In elements made; a second of CPU makes one or two hundred million."""
_AIMING_WORK = 1 << 26
_FEWEST_RUNS, _MOST_RUNS = 12, 6000
_OP_WORK = 2000
"""Starting an op takes as long as making so many elements."""
_LOWERED_OP_WORK = 8000
"""Likewise for one that slices, loads or runs a structured body."""
_OPS_PER_TURN = 4
_FLOPS_PER_ELEMENT = 128
"""A matrix product is that much cheaper for each FLOP than an elementwise op."""


def work_of(function: Op, sizes: Mapping[int, int], dynamic: int = 1) -> int:
    """With `sizes` in the place of the stated ones. A loop counts as one turn."""
    ops = reachable_ops(function)
    values = [result for op in ops for result in op.results]
    made, stated = _elements(values, sizes, dynamic), _elements(values, {}, 1)
    return made + sum(map(flops_of, ops)) * max(made, 1) // max(stated, 1) // _FLOPS_PER_ELEMENT


def work_of_run(ops: int, turns: int) -> int:
    """Of a run that has started so many ops. A turn may stand for many, which ran at once."""
    return _LOWERED_OP_WORK * ops + _OPS_PER_TURN * LANES_PER_TURN * turns


def runs_within_budget(work: int, ops: int) -> int:
    """How many runs aiming may take."""
    return max(_FEWEST_RUNS, min(_MOST_RUNS, _AIMING_WORK // (work + _OP_WORK * ops)))


def _elements(values: Iterable[Value], sizes: Mapping[int, int], dynamic: int) -> int:
    shapes = (value.type.shape or () for value in values)
    return sum(math.prod(sizes.get(d, d) if d else dynamic for d in shape) for shape in shapes)


def flops_of(op: Op) -> int:
    definition = definitions().get(op.name)
    if definition is None or not callable(definition.flops):
        return 0
    try:
        return definition.flops(op) or 0
    except (IrstepError, IndexError, ValueError, TypeError, ZeroDivisionError):
        # The op is malformed, which running it reports.
        return 0
