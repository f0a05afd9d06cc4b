"""The most memory that is live at once in each block, kept up to date from the ops that change.

A value lives from its op to its last user in that block. Each op has a net effect on the live
bytes and a height that it needs while it runs, so a block's peak is the largest of prefix sum
plus height. Blocks are cut into runs that each keep their sum and peak, so a change re-reads
the runs that it touches and two numbers for each of the others.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import accumulate
from operator import add, attrgetter

from irstep.ir.core import Block, Op, Value

from .models import Cost

_RUN = 128
_net_of, _peak_of = attrgetter("net"), attrgetter("peak")


class _Stretch:
    __slots__ = ("block", "net", "ops", "peak")

    def __init__(self, block: Block, ops: list[Op]) -> None:
        self.block = block
        self.ops = ops
        self.net = self.peak = 0


def _standing_in(block: Block | None, op: Op | None) -> Op | None:
    """The op of `block` that is `op` or holds it."""
    while op is not None and op.block is not block:
        op = op.parent
    return op


def _highest(nets: Iterable[int], heights: Iterable[int]) -> int:
    return max(map(add, accumulate(nets, initial=0), heights), default=0)


class Liveness:
    """Follows the ops in `costs`, whose `peak` is their height. `size` gives a result's bytes."""

    def __init__(self, costs: Mapping[Op, Cost], size: Callable[[Op, Value], int]) -> None:
        self.peaks: dict[Block, int] = {}
        self._costs = costs
        self._size = size
        self._lives: dict[Value, tuple[Op, Op, int]] = {}
        self._nets: dict[Op, int] = {}
        self._runs: dict[Op, _Stretch] = {}
        self._blocks: dict[Block, list[_Stretch]] = {}
        self._stale: dict[_Stretch, None] = {}

    def enter(self, ops: list[Op]) -> None:
        """Take in all the ops of a function, in the order of the text. At this point an op's
        height has to be the size of its results."""
        nets, lives, costs = self._nets, self._lives, self._costs
        ends: dict[Value, Op] = {}
        for op in reversed(ops):
            block, net = op.block, 0
            for value in op.results:
                end = ends.pop(value, op)
                held = costs[op].peak if len(op.results) == 1 else self._size(op, value)
                if held:
                    lives[value] = op, end, held
                    if end is not op:
                        net += held
                        nets[end] -= held
            nets[op] = net
            for value in op.operands:
                if value not in ends and isinstance(maker := value.owner, Op):
                    user = op if maker.block is block else _standing_in(maker.block, op)
                    if user is not None:
                        ends[value] = user
            if op.previous is None and block is not None:
                self._blocks[block] = self._cut(block, list(block))

    def follow(self, touched: Collection[Op], released: Iterable[Value]) -> None:
        """`touched` ops came, went, moved or changed; `released` values may have lost a user."""
        users: dict[Value, list[Op]] = {value: [] for value in released}
        for op in touched:
            for value in op.operands + op.results:
                users.setdefault(value, []).append(op)
        old = {value: self._lives.pop(value) for value in users if value in self._lives}
        for start, end, held in old.values():
            self._shift(start, end, -held)
        for op in touched:
            if op in self._runs:
                run = self._runs.pop(op)
                run.ops.remove(op)
                self._stale[run] = None
                if op not in self._costs:
                    del self._nets[op]
        for op in touched:
            if op in self._costs and op not in self._runs:
                self._place(op)
        for value, near in users.items():
            maker = value.op
            if maker is None or maker not in self._runs or not (held := self._size(maker, value)):
                continue
            end = old[value][1] if value in old else maker
            # While the last user stays, only the ops that changed can come after it.
            if maker in touched or end in touched or not value.is_used_by(end):
                end, near = maker, value.users
            for user in near:
                standing = _standing_in(maker.block, user) if value.is_used_by(user) else None
                if standing is not None and end.is_before(standing):
                    end = standing
            self._lives[value] = maker, end, held
            self._shift(maker, end, held)

    def resized(self, op: Op) -> None:
        """The height of `op` has changed."""
        self._stale[self._runs[op]] = None

    def settle(self) -> list[Block]:
        """Bring `peaks` up to date, and give the blocks whose peak changed."""
        blocks: dict[Block, None] = {}
        for run in [run for run in self._stale if not 0 < len(run.ops) <= 2 * _RUN]:
            blocks[run.block] = None
            runs = self._blocks[run.block]
            index = runs.index(run)
            runs[index : index + 1] = self._cut(run.block, run.ops)
        for run in self._stale:
            nets, known = list(map(self._nets.__getitem__, run.ops)), (run.net, run.peak)
            run.net = sum(nets)
            run.peak = _highest(nets, map(_peak_of, map(self._costs.__getitem__, run.ops)))
            if (run.net, run.peak) != known or run.block not in self.peaks:
                blocks[run.block] = None
        self._stale.clear()
        changed = []
        for block in blocks:
            runs = self._blocks[block]
            peak = _highest(map(_net_of, runs), map(_peak_of, runs))
            if peak != self.peaks.get(block, 0):
                changed.append(block)
            self.peaks[block] = peak
            if not runs:
                del self._blocks[block], self.peaks[block]
        return changed

    def _cut(self, block: Block, ops: list[Op]) -> list[_Stretch]:
        runs = [_Stretch(block, ops[start : start + _RUN]) for start in range(0, len(ops), _RUN)]
        for run in runs:
            self._runs.update(dict.fromkeys(run.ops, run))
            self._stale[run] = None
        return runs

    def _shift(self, start: Op, end: Op, held: int) -> None:
        self._nets[start] += held
        self._nets[end] -= held
        self._stale[self._runs[start]] = self._stale[self._runs[end]] = None

    def _place(self, op: Op) -> None:
        """Put `op`, and the ops next to it that have no run either, into the run before them."""
        block = op.block
        assert block is not None
        while op.previous is not None and op.previous not in self._runs:
            op = op.previous
        ops = [op]
        while (following := ops[-1].next) is not None and following not in self._runs:
            ops.append(following)
        if op.previous is None:
            run, index = self._blocks.setdefault(block, [_Stretch(block, [])])[0], 0
        else:
            run = self._runs[op.previous]
            index = run.ops.index(op.previous) + 1
        run.ops[index:index] = ops
        self._stale[run] = None
        for placed in ops:
            self._runs[placed] = run
            self._nets.setdefault(placed, 0)
