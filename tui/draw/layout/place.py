"""Placing: fit dot's x to the pane, with as many wires straight as there is room for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from .layers import SPINE_WEIGHT, Item, Link, Rows, gap
from .packing import Wish, pack

_PIN_WEIGHT = 1000
_BEND = 12
"""What a bend costs, in columns of wire."""
_PLAY = 24
"""Columns beyond the widest row that a graph may wander over. More lets a tall one drift."""
_ROUNDS = 3
_MOST_MOVED = 24
"""The items that one move may shift."""


def place(rows: Rows, margins: Sequence[int], width: int) -> None:
    """Give each item its x. A row keeps its margin free at both sides, if it can."""
    _Placer(rows, margins, width).run()


def _span(link: Link) -> tuple[int, int, int]:
    """The least, the best and the greatest `lower.x - upper.x` at which a link is straight."""
    out, into = link.out, link.into
    low, high = out.low - into.high, out.high - into.low
    if link.upper.node is None or link.lower.node is None or len(link.lower.ups) > 2:
        return low, out.home - into.home, high
    centred = link.upper.shape.width // 2 - link.lower.shape.width // 2
    return low, max(low, min(high, centred)), high


def _pieces(items: Sequence[Item]) -> Iterator[set[Item]]:
    """The sets of items that wires connect."""
    seen: set[Item] = set()
    for first in items:
        if first not in seen:
            piece, pending = {first}, [first]
            while pending:
                item = pending.pop()
                near = {link.upper for link in item.ups} | {link.lower for link in item.downs}
                pending += near - piece
                piece |= near
            seen |= piece
            yield piece


def _middle(piece: set[Item]) -> int:
    return sum(item.x + item.shape.width // 2 for item in piece) // len(piece)


class _Placer:
    def __init__(self, rows: Rows, margins: Sequence[int], width: int) -> None:
        self.rows = rows
        self.items = [item for row in rows for item in row]
        self.spans = {link: _span(link) for item in self.items for link in item.ups}
        self.ties: dict[Item, list[tuple[Item, int]]] = {item: [] for item in self.items}
        """Each item's neighbours in its chain or lane, and their offset when lined up with it."""
        for link, (_, best, _) in self.spans.items():
            if link.weight >= SPINE_WEIGHT:
                self.ties[link.upper].append((link.lower, best))
                self.ties[link.lower].append((link.upper, -best))
        self.offsets = [[0, *accumulate(gap(*pair) for pair in pairwise(row))] for row in rows]
        lengths = [
            offsets[-1] + row[-1].shape.width
            for offsets, row in zip(self.offsets, rows, strict=True)
        ]
        needed = max(n + 2 * m for n, m in zip(lengths, margins, strict=True))
        if all(item.pin is None for item in self.items):
            width = min(width, needed + _PLAY)
        self.width = max(width, needed)
        self.margins = margins
        self.unsettled = set(range(len(rows)))
        """The rows whose links are worth another try, because something near them moved."""
        self.highs = [self.width - m - n for n, m in zip(lengths, margins, strict=True)]

    def run(self) -> None:
        self._fit()
        best, best_xs = self._cost(), [item.x for item in self.items]
        down = range(len(self.rows))
        for above, below in ((True, False), (False, True), (True, True)):
            for index in down if above else reversed(down):
                self._pack(index, [self._wishes(item, above, below) for item in self.rows[index]])
            if (cost := self._cost()) < best:
                best, best_xs = cost, [item.x for item in self.items]
        for item, x in zip(self.items, best_xs, strict=True):
            item.x = x
        for _ in range(_ROUNDS):
            rows, self.unsettled = self.unsettled, set()
            for link in self.spans:
                if link.lower.row in rows:
                    self._straighten(link)
        self._gather()

    def _gather(self) -> None:
        """Slide each loose piece of the graph towards the largest: no wire pulls it there."""
        main, *others = sorted(_pieces(self.items), key=len, reverse=True)
        middle = _middle(main)
        for piece in sorted(others, key=lambda piece: abs(_middle(piece) - middle)):
            if any(item.pin is not None for item in piece):
                continue
            low = high = middle - _middle(piece)
            low, high = min(low, 0), max(high, 0)
            for item in piece:
                row, slid = self.rows[item.row], item.x - self.offsets[item.row][item.place]
                low = max(low, self.margins[item.row] - slid)
                high = min(high, self.highs[item.row] - slid)
                if item.place and (left := row[item.place - 1]) not in piece:
                    low = max(low, left.x + gap(left, item) - item.x)
                if item.place + 1 < len(row) and (right := row[item.place + 1]) not in piece:
                    high = min(high, right.x - gap(item, right) - item.x)
            for item in piece:
                item.x += low + high

    def _fit(self) -> None:
        """Move dot's picture onto the pins, or into the middle, and squeeze it into the pane."""
        left = min(item.x for item in self.items)
        extent = max(item.x + item.shape.width for item in self.items) - left
        shifts = sorted(item.pin - item.x for item in self.items if item.pin is not None)
        shift = shifts[len(shifts) // 2] if shifts else (self.width - extent) // 2 - left
        for item in self.items:
            if extent > self.width and not shifts:
                half = item.shape.width // 2
                item.x = (item.x + half - left) * self.width // extent - half
            else:
                item.x += shift
        for index, row in enumerate(self.rows):
            self._pack(index, [self._wishes(item, False, False) for item in row])

    def _pack(self, index: int, wishes: list[list[Wish]]) -> None:
        xs = pack(wishes, self.offsets[index], self.margins[index], self.highs[index])
        for item, x in zip(self.rows[index], xs, strict=True):
            item.x = x

    def _wishes(self, item: Item, above: bool, below: bool) -> list[Wish]:
        if item.pin is not None:
            return [(item.pin, _PIN_WEIGHT)]
        wishes = []
        if above:
            wishes += [(link.upper.x + self.spans[link][1], link.weight) for link in item.ups]
        if below:
            wishes += [(link.lower.x - self.spans[link][1], link.weight) for link in item.downs]
        return wishes or [(item.x, 1)]

    def _link_cost(self, link: Link, difference: int) -> int:
        low, best, high = self.spans[link]
        miss = low - difference if difference < low else difference - high
        lean = abs(difference - best)
        return link.weight * (lean + (4 * (_BEND + miss) if miss > 0 else 2 if lean > 0 else 0))

    def _cost(self) -> int:
        wires = sum(self._link_cost(link, link.lower.x - link.upper.x) for link in self.spans)
        pins = sum(abs(item.x - item.pin) for item in self.items if item.pin is not None)
        return wires + _PIN_WEIGHT * pins

    def _straighten(self, link: Link) -> None:
        """Try to line up the ends of `link` by moving one of them with what hangs on it."""
        low, best, high = self.spans[link]
        difference = link.lower.x - link.upper.x
        if difference == best:
            return
        straight = low <= difference <= high
        if straight and (link.upper.node is None or link.lower.node is None):
            return
        for goal in dict.fromkeys((best, max(low, min(high, difference)))):
            step = goal - difference
            if step and (
                self._try_move(link.lower, step, link.upper)
                or self._try_move(link.upper, -step, link.lower)
            ):
                return

    def _try_move(self, start: Item, step: int, anchor: Item) -> bool:
        moves = self._dragged(start, step, anchor)
        change = 0
        for item, shift in moves.items():
            for link in item.ups:
                difference = item.x - link.upper.x
                if after := shift - moves.get(link.upper, 0):
                    change += self._link_cost(link, difference + after)
                    change -= self._link_cost(link, difference)
            for link in item.downs:
                if link.lower not in moves:
                    difference = link.lower.x - item.x
                    change += self._link_cost(link, difference - shift)
                    change -= self._link_cost(link, difference)
        if change < 0:
            for item, shift in moves.items():
                item.x += shift
                self.unsettled |= {item.row, item.row + 1}
        return change < 0

    def _dragged(self, start: Item, step: int, anchor: Item) -> dict[Item, int]:
        """How far each item goes when `start` moves: it pushes its neighbours and drags its
        chain or lane. Empty when a wall, a pin or `anchor` is in the way."""
        side = 1 if step > 0 else -1
        moves: dict[Item, int] = {}
        pending = [(start, step)]
        while pending:
            item, shift = pending.pop()
            if side * shift <= side * moves.get(item, 0):
                continue
            slid = item.x + shift - self.offsets[item.row][item.place]
            inside = self.margins[item.row] <= slid <= self.highs[item.row]
            if not inside or item is anchor or item.pin is not None or len(moves) > _MOST_MOVED:
                return {}
            moves[item] = shift
            row = self.rows[item.row]
            if 0 <= item.place + side < len(row):
                other = row[item.place + side]
                least = gap(item, other) if side > 0 else gap(other, item)
                pending.append((other, item.x + shift + side * least - other.x))
            for other, lined_up in self.ties[item]:
                if other.x - item.x == lined_up and other is not anchor:
                    pending.append((other, shift))
        return moves
