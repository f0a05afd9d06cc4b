"""The box-drawing character for a cell, from the sides at which lines leave it."""

from __future__ import annotations

import enum
import unicodedata
from functools import cache

UP, DOWN, LEFT, RIGHT = 1, 2, 4, 8
UPRIGHT, LEVEL = UP | DOWN, LEFT | RIGHT


class Stroke(enum.StrEnum):
    """The value holds a level line, an upright line and the corners of a box."""

    SOLID = "─│┌┐└┘"
    ROUND = "─│╭╮╰╯"
    DASHED = "╌╎┌┐└┘"
    DOTTED = "┈┊╭╮╰╯"
    DOUBLE = "═║╔╗╚╝"
    HEAVY = "━┃┏┓┗┛"
    HEAVY_DASHED = "╍╏┏┓┗┛"
    HEAVY_DOTTED = "┉┋┏┓┗┛"


HEAVIER = {Stroke.DASHED: Stroke.HEAVY_DASHED, Stroke.DOTTED: Stroke.HEAVY_DOTTED}


def _joints() -> dict[tuple[int, int], str]:
    """The solid characters, by their sides and their heavy sides, read from Unicode's names."""
    named = {"UP": UP, "DOWN": DOWN, "LEFT": LEFT, "RIGHT": RIGHT}
    named |= {"VERTICAL": UPRIGHT, "HORIZONTAL": LEVEL}
    joints = {}
    for char in map(chr, (*range(0x2500, 0x2504), *range(0x250C, 0x254C))):
        sides = heavy = 0
        is_heavy = False
        for part in unicodedata.name(char).split(" AND "):
            words = part.split()
            is_heavy = "HEAVY" in words or (is_heavy and "LIGHT" not in words)
            own = sum(named.get(word, 0) for word in words)
            sides |= own
            if is_heavy:
                heavy |= own
        joints[sides, heavy] = char
    corners = (DOWN | RIGHT, DOWN | LEFT, UP | RIGHT, UP | LEFT)
    return joints | {(sides, 0): char for sides, char in zip(corners, "╭╮╰╯", strict=True)}


JOINTS = _joints()


@cache
def wire_glyph(sides: int, heavy: int, stroke: Stroke) -> str:
    if sides in (UPRIGHT, LEVEL) and heavy in (0, sides):
        line = HEAVIER.get(stroke, Stroke.HEAVY) if heavy else stroke
        return line[sides == UPRIGHT]
    return JOINTS.get((sides, heavy), "┃" if heavy else "│")
