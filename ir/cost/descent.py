"""The calls that lead down to the function that is being edited, so that an edit there changes
the module's total without a visit to each caller."""

from __future__ import annotations

from typing import NamedTuple

from irstep.ir.core import Op

from .call_graph import Name
from .models import Cost


class _Level(NamedTuple):
    """`call` is the only one of its callee, and is booked as if that still cost `booked`. The
    peak of the outermost function is the larger of `floor`, and of `below` plus the callee's.
    The calls further out are booked `flops` and `bytes` too low."""

    call: Op
    booked: Cost
    floor: int
    below: int
    flops: int
    bytes: int


class Descent:
    def __init__(self) -> None:
        self.root: Name | None = None
        self._levels: dict[Name, _Level] = {}

    def __contains__(self, name: Name) -> bool:
        return name in self._levels or (name == self.root and bool(self._levels))

    @property
    def innermost(self) -> Name | None:
        return next(reversed(self._levels)) if self._levels else None

    def push(
        self, call: Op, callee: Name, costs: tuple[Cost, Cost], floor: int, below: int
    ) -> None:
        """`costs` are the caller's and the callee's. `floor` and `below` are within the caller."""
        flops = moved = 0
        if self._levels:
            outer = next(reversed(self._levels.values()))
            flops, moved, floor = self._owed(outer, costs[0]._replace(peak=floor))
            below += outer.below
        self._levels[callee] = _Level(call, costs[1], floor, below, flops, moved)

    def pop(self) -> Op:
        """Gives the call that now has to be booked."""
        return self._levels.popitem()[1].call

    def owed(self, innermost: Cost) -> tuple[int, int, int]:
        """The FLOPs and bytes that the root lacks, and its true peak."""
        return self._owed(next(reversed(self._levels.values())), innermost)

    def is_as_sure(self, innermost: Cost) -> bool:
        booked = next(reversed(self._levels.values())).booked
        return booked.doubts == innermost.doubts

    @staticmethod
    def _owed(level: _Level, cost: Cost) -> tuple[int, int, int]:
        return (
            level.flops + cost.flops - level.booked.flops,
            level.bytes + cost.bytes - level.booked.bytes,
            max(level.floor, level.below + cost.peak),
        )
