"""A long hex literal, left where it stands in a file's text, as a copy may not fit in memory."""

from collections.abc import Iterator
from dataclasses import dataclass

PIECE = 1 << 20
"""So much of a literal is handled at a time."""


@dataclass(frozen=True)
class HexSpan:
    text: str
    start: int
    end: int

    def pieces(self) -> Iterator[str]:
        starts = range(self.start, self.end, PIECE)
        return (self.text[start : min(start + PIECE, self.end)] for start in starts)
