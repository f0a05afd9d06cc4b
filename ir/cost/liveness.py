"""The most memory that is live at once in each block, kept up to date from the ops that change.

A value lives from its op to its last user in that block. Each op has a net effect on the live
bytes and a height that it needs while it runs, so a block's peak is the largest of prefix sum
plus height. A block's ops are the leaves of a tree whose nodes each keep their sum and their
peak, so a change re-reads only the nodes above it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from irstep.ir.core import Block, Op, Value

from .models import Cost

_FAN_OUT = 12
Uses = list[tuple[Value, Op]]


class _Stretch:
    """One op, or the stretches in `members`, which follow each other."""

    __slots__ = ("above", "members", "net", "peak")

    def __init__(self, members: list[_Stretch], peak: int = 0) -> None:
        self.above: _Stretch | Block | None = None
        self.members = members
        self.net, self.peak = 0, peak
        for member in members:
            member.above = self

    def add_up(self) -> bool:
        """Whether that changes it."""
        net = peak = 0
        for member in self.members:
            if net + member.peak > peak:
                peak = net + member.peak
            net += member.net
        if net == self.net and peak == self.peak:
            return False
        self.net, self.peak = net, peak
        return True


_NO_MEMBERS: list[_Stretch] = []


def _grouped(members: list[_Stretch]) -> list[_Stretch]:
    groups = [_Stretch(members[i : i + _FAN_OUT]) for i in range(0, len(members), _FAN_OUT)]
    for group in groups:
        group.add_up()
    return groups


def _standing_in(block: Block | None, op: Op | None) -> Op | None:
    """The op of `block` that is `op` or holds it."""
    while op is not None and op.block is not block:
        op = op.parent
    return op


class Liveness:
    """Follows the ops in `costs`, whose `peak` is their height. `size` gives a result's bytes."""

    def __init__(self, costs: Mapping[Op, Cost], size: Callable[[Op, Value], int]) -> None:
        self.peaks: dict[Block, int] = {}
        self._costs = costs
        self._size = size
        self._lives: dict[Value, tuple[Op, Op, int]] = {}
        self._leaves: dict[Op, _Stretch] = {}
        self._roots: dict[Block, _Stretch] = {}
        self._stale: dict[_Stretch | Block | None, None] = {}

    def enter(self, ops: list[Op]) -> None:
        """Take in all the ops of a function, in the order of the text. At this point an op's
        height has to be the size of its results."""
        leaves, lives, costs = self._leaves, self._lives, self._costs
        ends: dict[Value, Op] = {}
        for op in reversed(ops):
            block = op.block
            leaf = leaves[op] = _Stretch(_NO_MEMBERS, costs[op].peak)
            for value in op.results:
                end = ends.pop(value, op)
                held = leaf.peak if len(op.results) == 1 else self._size(op, value)
                if held:
                    lives[value] = op, end, held
                    leaf.net += held
                    leaves[end].net -= held
            for value in op.operands:
                if value not in ends and isinstance(maker := value.owner, Op):
                    user = op if maker.block is block else _standing_in(maker.block, op)
                    if user is not None:
                        ends[value] = user
            if op.previous is None and block is not None:
                self._plant(block, _grouped([leaves[each] for each in block]))

    def follow(self, touched: Collection[Op], uses: Uses) -> None:
        """`touched` ops came, went, moved or changed; `uses` began or ended."""
        leaves, lives = self._leaves, self._lives
        users: dict[Value, list[Op]] = defaultdict(list)
        for value, op in uses:
            users[value].append(op)
        for op in touched:
            for value in op.operands + op.results:
                users[value].append(op)
        ends: dict[Value, Op] = {}
        for value in users:
            if value in lives:
                start, ends[value], held = lives.pop(value)
                self._shift(start, ends[value], -held)
        # An op with regions is still the last user of what the ops within it take.
        nets: dict[Op, int] = {}
        for op in touched:
            if (leaf := leaves.pop(op, None)) is not None:
                nets[op] = leaf.net
                assert isinstance(leaf.above, _Stretch)
                leaf.above.members.remove(leaf)
                self._stale[leaf.above] = None
        for op in touched:
            if op in self._costs and op not in leaves:
                self._place(op, nets)
        for value, near in users.items():
            maker = value.owner
            if not isinstance(maker, Op) or maker not in leaves:
                continue
            if not (held := self._size(maker, value)):
                continue
            end = ends.get(value, maker)
            # While the last user stays, only the ops that changed can come after it.
            if maker in touched or end in touched or not value.is_used_by(end):
                end, near = maker, value.users
            else:
                near = list(filter(value.is_used_by, near))
            for user in near:
                standing = user if user.block is maker.block else _standing_in(maker.block, user)
                if standing is not None and end.is_before(standing):
                    end = standing
            lives[value] = maker, end, held
            self._shift(maker, end, held)

    def resized(self, op: Op) -> None:
        """The height of `op` has changed."""
        leaf = self._leaves[op]
        leaf.peak, self._stale[leaf.above] = self._costs[op].peak, None

    def around(self, op: Op) -> tuple[int, int]:
        """The peak of the block but for the height of `op`, and the bytes that are live at it."""
        node, peak, below = self._leaves[op], None, 0
        while isinstance(node.above, _Stretch):
            net, peaks = 0, []
            for member in node.above.members:
                if member is not node:
                    peaks.append(net + member.peak)
                else:
                    below += net
                    peaks += [] if peak is None else [net + peak]
                net += member.net
            node, peak = node.above, max(peaks, default=None)
        return peak or 0, below

    def settle(self) -> list[Block]:
        """Bring `peaks` up to date, and give the blocks whose peak changed."""
        blocks: dict[Block, None] = {}
        while self._stale:
            level, self._stale = self._stale, {}
            for stale in level:
                if isinstance(stale, Block):
                    blocks[stale] = None
                elif stale is not None and stale.above is not None:
                    above = stale.above
                    if not 0 < len(stale.members) <= 2 * _FAN_OUT:
                        self._split(stale)
                    elif not stale.add_up():
                        continue
                    self._stale[above] = None
        changed = []
        for block in blocks:
            before = self.peaks.pop(block, 0)
            if block in self._roots:
                self.peaks[block] = self._roots[block].peak
            if self.peaks.get(block, 0) != before:
                changed.append(block)
        return changed

    def _split(self, stretch: _Stretch) -> None:
        """Put stretches of the usual size in the place of one that is too long, or empty."""
        above, parts = stretch.above, _grouped(stretch.members)
        stretch.above = None
        if isinstance(above, Block):
            self._plant(above, parts)
        elif above is not None:
            index = above.members.index(stretch)
            above.members[index : index + 1] = parts
            for part in parts:
                part.above = above

    def _plant(self, block: Block, parts: list[_Stretch]) -> None:
        while len(parts) > 1:
            parts = _grouped(parts)
        self._stale[block] = None
        if parts:
            self._roots[block], parts[0].above = parts[0], block
        else:
            del self._roots[block]

    def _shift(self, start: Op, end: Op, held: int) -> None:
        first, last = self._leaves[start], self._leaves[end]
        first.net += held
        last.net -= held
        self._stale[first.above] = self._stale[last.above] = None

    def _place(self, op: Op, nets: Mapping[Op, int]) -> None:
        """Put `op`, and the ops next to it that have no leaf either, after the op before them."""
        block, leaves = op.block, self._leaves
        assert block is not None
        while op.previous is not None and op.previous not in leaves:
            op = op.previous
        if op.previous is None:
            if block not in self._roots:
                self._plant(block, [_Stretch([])])
            home, index = self._roots[block], 0
            while home.members and home.members[0].members is not _NO_MEMBERS:
                home = home.members[0]
        else:
            before = leaves[op.previous]
            assert isinstance(before.above, _Stretch)
            home, index = before.above, before.above.members.index(before) + 1
        self._stale[home] = None
        following: Op | None = op
        while following is not None and following not in leaves:
            leaf = leaves[following] = _Stretch(_NO_MEMBERS, self._costs[following].peak)
            home.members.insert(index, leaf)
            leaf.above, leaf.net = home, nets.get(following, 0)
            following, index = following.next, index + 1
