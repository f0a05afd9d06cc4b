"""Fits the names of passes, rules and steps into a narrow column."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import takewhile

from irstep.rewrites.history.step import Step
from irstep.tui.draw.scene.glyphs import cell_width, cut

_DIALECT = re.compile(r"(?<![@\w.])[a-z_]+\.(?=\w)")
_WORD_START = re.compile(r"(?<=[_:. -])\w|(?<=[a-z])[A-Z]")
_HEAD = 3


def told_apart(name: str, neighbours: Iterable[str], width: int) -> str:
    """`name` in `width` cells, with the word in which it first differs from each neighbour."""
    if cell_width(name) <= width:
        return name
    shared = max((_shared(name, n) for n in neighbours if n != name), default=0)
    if shared + 2 * _HEAD < width or width < 3 * _HEAD:
        return cut(name, width)
    room = width - _HEAD - 1
    starts = [found.start() for found in _WORD_START.finditer(name) if found.start() <= shared]
    start = min(max([*starts, shared - room // 2]), len(name) - room)
    return f"{name[:_HEAD]}…{cut(name[start:], room)}"


def _shared(name: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, name, other)))


def deed_of(step: Step) -> str | None:
    """What a piece of a compiler's pass did, as `mul, conv_2d → conv_2d`. None for a step that
    has a rule's or a pattern's own name."""
    lead, _, words = step.cause.formula.partition(": ")
    if step.share is None or not lead.startswith("piece "):
        return None
    short = _DIALECT.sub("", words)
    old, _, new = short.partition(";")[0].partition(" → ")
    return words if old == new else short


def fitted_deed(words: str, width: int) -> str:
    """Both sides of the arrow keep some room."""
    old, arrow, new = words.partition(" → ")
    if not arrow:
        return cut(words, width)
    room = width - len(arrow)
    old = cut(old, max(room // 3, room - cell_width(new)))
    return old + arrow + cut(new, room - cell_width(old))
