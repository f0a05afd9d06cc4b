"""Source locations. The text is kept as read, and decoded only when it is asked about."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from .attributes import unquote

_PIECE = re.compile(r'("(?:[^"\\]|\\.)*")(?:\s*:\s*(\d+)(?:\s*:\s*(\d+))?)?|(#[\w$.-]+)')


@dataclass(frozen=True)
class FilePosition:
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True, slots=True)
class Location:
    """What stands inside `loc(…)`. `aliases` maps `#loc3` to the text that defines it."""

    text: str
    aliases: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)

    def pieces(self) -> Iterator[str | FilePosition]:
        """The names and file positions within, innermost call first."""
        seen: set[str] = set()
        stack = [_PIECE.finditer(self.text)]
        while stack:
            found = next(stack[-1], None)
            if found is None:
                stack.pop()
                continue
            literal, line, column, alias = found.groups()
            if line:
                yield FilePosition(_text_of(literal), int(line[:18]), int((column or "0")[:18]))
            elif literal:
                yield _text_of(literal)
            elif alias not in seen:
                seen.add(alias)
                stack.append(_PIECE.finditer(self.aliases.get(alias, "")))

    @property
    def name(self) -> str | None:
        """The op's name in the framework, such as `conv2_block1/Conv2D`."""
        for piece in self.pieces():
            # TensorFlow puts the op's type first, as "Conv2D:".
            if isinstance(piece, str) and piece and not piece.endswith(":"):
                return piece
        return None

    @property
    def position(self) -> FilePosition | None:
        return next((piece for piece in self.pieces() if isinstance(piece, FilePosition)), None)

    def __str__(self) -> str:
        return f"loc({self.text})"


def _text_of(literal: str) -> str:
    try:
        return unquote(literal)
    except ValueError:
        return literal[1:-1]
