"""How often a loop with counters turns, where its constants tell."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import islice

from irstep.ir.core import Op, Value
from irstep.ir.dialects.access import constant_ints, int_attr, ints_attr
from irstep.ir.dialects.memory.places import mixed, segments
from irstep.ir.errors import IrstepError
from irstep.ir.terms.affine import AffineMap

from .affine import map_attr
from .scf import FORALL_BOUNDS

_FAR = 1 << 40


def static_turns(loop: Op) -> int | None:
    """Over all of its counters together."""
    try:
        if loop.dialect == "affine":
            return _affine_turns(loop)
        groups: Sequence[Sequence[Value | int]] = [loop.operands[n : n + 1] for n in range(3)]
        if loop.name != "scf.for":
            groups = segments(loop, loop.operands)[:3]
        if loop.name == "scf.forall":
            pairs = zip(FORALL_BOUNDS, segments(loop, loop.operands), strict=False)
            groups = [mixed(ints_attr(loop, name), iter(given)) for name, given in pairs]
        bounds = [[n for each in group if (n := _number(each)) is not None] for group in groups]
        if list(map(len, bounds)) != list(map(len, groups)):
            return None
        return None if "unsignedCmp" in loop.attributes else _turns(*bounds)
    except (IrstepError, ValueError):
        # The loop is malformed, which is for the verifier to report.
        return None


def _number(bound: Value | int) -> int | None:
    return bound if isinstance(bound, int) else (constant_ints(bound) or (None,))[0]


def _turns(lower: Sequence[int], upper: Sequence[int], steps: Sequence[int]) -> int:
    if min(steps, default=1) < 1:
        raise ValueError("a step is not positive")
    counters = zip(lower, upper, steps, strict=True)
    return math.prod(max(0, -((low - high) // step)) for low, high, step in counters)


def _affine_turns(loop: Op) -> int | None:
    """A tile runs from `i` to `i + 4`. Between linear bounds, a count is fixed if it stays the same
    with each unknown operand far away."""
    known = {value: _number(value) for value in loop.operands}
    unknown = [value for value, number in known.items() if number is None]
    maps = (each for each in loop.attributes.values() if isinstance(each, AffineMap))
    if unknown and any(each.results[1:] or re.search("mod|div", each.spell()) for each in maps):
        return None
    base = {value: 1 if number is None else number for value, number in known.items()}
    trials = [base, *(base | {value: _FAR} for value in unknown)]
    counts = {_affine_turns_at(loop, [trial[value] for value in loop.operands]) for trial in trials}
    return counts.pop() if len(counts) == 1 else None


def _affine_turns_at(loop: Op, operands: list[int]) -> int:
    is_for = loop.name == "affine.for"
    bounds = []
    for side, choose in (("lower", max), ("upper", min)):
        affine = map_attr(loop, f"{side}BoundMap" if is_for else f"{side}BoundsMap")
        count = affine.dimensions + affine.symbols
        taken, operands = operands[:count], operands[count:]
        found = iter(affine.evaluate(taken[: affine.dimensions], taken[affine.dimensions :]))
        groups = [len(affine.results)] if is_for else ints_attr(loop, f"{side}BoundsGroups")
        bounds.append([choose(islice(found, size)) for size in groups])
    return _turns(
        bounds[0], bounds[1], [int_attr(loop, "step")] if is_for else ints_attr(loop, "steps")
    )
