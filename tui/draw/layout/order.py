"""Ordering: dot says which item is left of which in each row, and roughly where."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from .dot import node_columns
from .layers import Item, Link, Rows, number
from .shapes import PortSlot

_POINTS = 9
"""Points to a cell."""
_CELLS = 72 / _POINTS
"""Cells to an inch."""
_EASY_ITEMS, _MOST_ITEMS = 150, 500
"""dot's time grows faster than the graph, so a tall graph goes to it in slices of this size."""
_SWAP_ROUNDS = 4


def order(rows: Rows) -> None:
    """Sort each row and give each item a first x. Pinned items keep their order."""
    for first, last in _slices(rows):
        _order_slice(rows[first : last + 1], continues=first > 0)
    for row in rows:
        _restore_pinned(row)
        number(row)
    for _ in range(_SWAP_ROUNDS):
        if not sum(map(_swap_neighbours, rows)):
            break


def _slices(rows: Rows) -> Iterator[tuple[int, int]]:
    """Ranges of rows that end at narrow rows. Each starts with the last row of the one before."""
    first = 0
    while True:
        count, last, ends = len(rows[first]), first, []
        while last + 1 < len(rows) and (count < _MOST_ITEMS or last == first):
            last += 1
            count += len(rows[last])
            if count >= _EASY_ITEMS:
                ends.append(last)
                if len(rows[last]) == 1:
                    break
        if last == len(rows) - 1:
            yield first, last
            return
        last = min(ends, key=lambda end: len(rows[end]))
        yield first, last
        first = last


def _order_slice(rows: Rows, continues: bool) -> None:
    items = [item for row in rows for item in row]
    names = {item: f"n{index}" for index, item in enumerate(items)}
    if len(items) == len(rows) or len(items) > 2 * _MOST_ITEMS - 100:
        centres = _side_by_side(rows)
    else:
        columns = node_columns(_dot_source(rows, names, continues))
        centres = {item: round(columns[name] * _CELLS) for item, name in names.items()}
    joint = rows[0][0]
    shift = joint.x + joint.shape.width // 2 - centres[joint] if continues else 0
    for row in rows[continues:]:
        row.sort(key=centres.__getitem__)
        for item in row:
            item.x = centres[item] + shift - item.shape.width // 2


def _side_by_side(rows: Rows) -> dict[Item, int]:
    """Centres for a slice that dot is not asked about: a plain chain, or enormous rows."""
    centres = {}
    for row in rows:
        x = -sum(item.shape.width for item in row) // 2
        for item in row:
            centres[item] = x + (item.shape.width + 1) // 2
            x += item.shape.width
    return centres


def _dot_source(rows: Rows, names: dict[Item, str], continues: bool) -> str:
    import graphviz

    lines = []
    for index, row in enumerate(rows):
        lines += [f"{names[item]} [{_look(item)}]\n" for item in row]
        lines.append(f"{{rank=same {' '.join(names[item] for item in row)}}}\n")
        held = row if continues and not index else _by_pin(row)
        lines += [
            f"{names[left]} -> {names[right]} [style=invis weight=1]\n"
            for left, right in pairwise(held)
        ]
    for above, row in pairwise(rows):
        links = [link for item in row for link in item.ups]
        lines += [_edge(link, names) for link in links]
        if not links:
            lines.append(f"{names[above[0]]} -> {names[row[0]]} [style=invis weight=0]\n")
    graph = graphviz.Digraph(
        graph_attr={"splines": "none", "nslimit": "2", "nodesep": str(2 / _CELLS)},
        node_attr={"shape": "box", "label": "", "height": "0.3", "margin": "0"},
        body=lines,
    )
    return str(graph.source)


def _wired(slots: tuple[PortSlot, ...]) -> list[PortSlot]:
    """The ports that dot needs to know: those whose order can make wires cross."""
    wired = [slot for slot in slots if not slot.label]
    return wired if 1 < len(wired) <= 32 else []


def _look(item: Item) -> str:
    """Ports are the empty cells of a table. A record would do, but it makes dot load fonts."""
    size = f"width={item.shape.width / _CELLS}"
    top, bottom = _wired(item.shape.top), _wired(item.shape.bottom)
    if not top and not bottom:
        return size
    table = "".join(
        "<tr>"
        + "".join(
            f'<td port="{side}{slot.index}" colspan="{len(others) or 1}" '
            f'width="{2 * _POINTS}" height="4"></td>'
            for slot in slots
        )
        + "</tr>"
        for side, slots, others in (("i", top, bottom), ("o", bottom, top))
        if slots
    )
    return f'{size} label=<<table border="0" cellspacing="0" cellpadding="0">{table}</table>>'


def _edge(link: Link, names: dict[Item, str]) -> str:
    tail = f":o{link.out.index}" if link.out in _wired(link.upper.shape.bottom) else ""
    head = f":i{link.into.index}" if link.into in _wired(link.lower.shape.top) else ""
    return f"{names[link.upper]}{tail} -> {names[link.lower]}{head} [weight={link.weight}]\n"


def _by_pin(row: list[Item]) -> list[Item]:
    pinned = [item for item in row if item.pin is not None]
    return sorted(pinned, key=lambda item: (item.pin or 0) + item.shape.width // 2)


def _restore_pinned(row: list[Item]) -> None:
    """dot may mirror a row, or break an order that an invisible edge holds."""
    pinned = _by_pin(row)
    places = [place for place, item in enumerate(row) if item in pinned]
    for place, item in zip(places, pinned, strict=True):
        row[place] = item


def _swap_neighbours(row: list[Item]) -> int:
    """Swap neighbours where that saves crossings, and count the swaps."""
    swaps = 0
    for place in range(len(row) - 1):
        left, right = row[place : place + 2]
        held = left.pin is not None and right.pin is not None
        if not held and _crossings(right, left) < _crossings(left, right):
            row[place : place + 2] = right, left
            right.x, left.x = left.x, right.x + right.shape.width - left.shape.width
            right.place, left.place = place, place + 1
            swaps += 1
    return swaps


def _crossings(left: Item, right: Item) -> int:
    above = sum(
        (one.upper.place, one.out.low) > (other.upper.place, other.out.low)
        for one in left.ups
        for other in right.ups
    )
    return above + sum(
        (one.lower.place, one.into.low) > (other.lower.place, other.into.low)
        for one in left.downs
        for other in right.downs
    )
