"""Finds the casts that round more than the other side does, and the results that they reach."""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from irstep.ir.core import Op
from irstep.ir.dialects import definitions, is_removable
from irstep.ir.elements import dtype_of

from .side import Side, epsilon
from .signature import rekeyed


class Casts:
    """Those of one side. A cast of a constant is as good as folded, and one loses nothing that the
    other side keeps if that has no finer float, as when only a sum was widened."""

    def __init__(self, side: Side, other: Side) -> None:
        self._side = side
        self._ops = [op for op in side.ops if _narrows(op, other)]
        self.by_type = Counter(str(op.result.type.element) for op in self._ops)

    @cached_property
    def spared(self) -> set[str]:
        """The keys of the results that no cast leads to. One that is within a region or a callee,
        or that leads to an op with effects, may lead to any."""
        body, reached, stack = self._side.function.body, set[Op](), list(self._ops)
        while stack:
            op = stack.pop()
            if op not in reached and op is not body.last:
                if op.block is not body or not is_removable(op):
                    return set()
                reached.add(op)
                stack += (user for result in op.results for user in result.users)
        given = enumerate(body.last.operands if body.last else ())
        keys = self._side.wiring.keys
        return {rekeyed(f"result{n}", keys) for n, value in given if value.op not in reached}


def _narrows(op: Op, other: Side) -> bool:
    if not (len(op.operands) == len(op.results) == 1 and op.name in definitions()):
        return False
    old, new, maker = op.operands[0].type, op.result.type, op.operands[0].op
    if not (old.is_float and new.is_float and old.element != new.element):
        return False
    is_coarser = epsilon(dtype_of(new)) > max(other.finest_step, epsilon(dtype_of(old)))
    return is_coarser and (maker is None or bool(maker.operands or maker.regions))
