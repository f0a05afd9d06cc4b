"""Fitting a frame around each group, with its sides and its label clear of the wires."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from irstep.tui.draw.scene.glyphs import cell_width, cut
from irstep.tui.draw.scene.model import Group

from .geometry import GroupFrame, Point, Rect
from .ranks import FRAME_ROOM


@dataclass(slots=True)
class FrameExtent:
    """The rows that a frame's borders take, and the boxes and frames directly inside it."""

    group: Group
    top: int
    bottom: int = 0
    boxes: list[Rect] = field(default_factory=list)
    inner: list[FrameExtent] = field(default_factory=list)


def fit_frames(
    extents: Sequence[FrameExtent], paths: Sequence[Sequence[Point]], width: int
) -> list[GroupFrame]:
    """The frames of `extents` and of all that is inside them, outermost first. A frame may
    start left of column 0 when wires leave it no room."""
    if not extents:
        return []
    uprights = {
        (x, top, bottom) for path in paths for (x, top), (x2, bottom) in pairwise(path) if x == x2
    }
    return [frame for extent in extents for frame in _fit(extent, list(uprights), 0, width - 1)]


def _fit(
    extent: FrameExtent, uprights: list[tuple[int, int, int]], low: int, high: int
) -> list[GroupFrame]:
    uprights = [wire for wire in uprights if wire[1] <= extent.bottom and wire[2] >= extent.top]
    inner = [
        frame
        for child in extent.inner
        for frame in _fit(child, uprights, low + FRAME_ROOM, high - FRAME_ROOM)
    ]
    rects = [*extent.boxes, *(frame.rect for frame in inner)]
    wires = {x for x, _, _ in uprights}
    crossing = sorted(x for x, top, bottom in uprights if top <= extent.top <= bottom)
    # A lane that both starts and ends inside the frame stays inside it.
    within = [x for x, top, bottom in uprights if extent.top < top and bottom < extent.bottom]
    first = min([*(rect.x for rect in rects), *within])
    last = max([*(rect.x + rect.width - 1 for rect in rects), *within])
    left, right = _free(first, -1, wires, low), _free(last, 1, wires, high)
    need = cell_width(extent.group.label) + 2
    start, room = _widest_gap(left, right, crossing, need)
    if room < need:
        # Stretch one side, by no more than the label needs.
        inside = [left, *(x for x in crossing if left < x < right), right]
        choices = [
            (left, _free(min(inside[-2] + need + 3, high) - FRAME_ROOM, 1, wires, high)),
            (_free(max(inside[1] - need - 3, low) + FRAME_ROOM, -1, wires, low), right),
        ]
        wider = [(a, b) for a, b in choices if low <= a <= left and right <= b <= high]
        left, right = max(
            [(left, right), *wider],
            key=lambda ends: (
                min(_widest_gap(ends[0], ends[1], crossing, need)[1], need),
                ends[0] - ends[1],
            ),
        )
        start, room = _widest_gap(left, right, crossing, need)
    rect = Rect(left, extent.top, right - left + 1, extent.bottom - extent.top + 1)
    label = (extent.group.brief if room < need else "") or extent.group.label
    return [GroupFrame(extent.group, rect, cut(label, room - 2), start + 1), *inner]


def _free(edge: int, side: int, wires: set[int], limit: int) -> int:
    """The nearest column beyond `edge` that no wire runs down; with a gap, if there is room."""
    x = edge + side * FRAME_ROOM
    while x in wires:
        x += side
    if side * x > side * limit and edge + side not in wires:
        return edge + side
    return x


def _widest_gap(left: int, right: int, crossing: list[int], need: int) -> tuple[int, int]:
    """The start and length of the first stretch of the top border that holds `need` cells, or
    else of the longest."""
    stops = [left, *(x for x in crossing if left < x < right), right]
    gaps = [(start + 2, end - start - 3) for start, end in pairwise(stops)]
    return max(gaps, key=lambda found: min(found[1], need))
