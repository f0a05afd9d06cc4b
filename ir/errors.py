"""Errors that a user is meant to read, and the source text that they point into."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_EXCERPT_WIDTH = 160


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that input cannot drive a terminal."""
    return _CONTROL.sub(lambda found: ascii(found.group())[1:-1], text)


OPT_HINT = "--opt TOOL has your own *-opt print the generic form"


class IrstepError(Exception):
    """A fault in the input or the request. It is shown as a message, never as a traceback."""

    def report(self) -> str:
        return printable(f"error: {self}")


@dataclass(frozen=True)
class Source:
    """A named text. Offsets into it become lines and columns on demand.

    For a text that was expanded from a file's, `origins` holds each line's number in the file.
    """

    name: str
    text: str = field(repr=False)
    origins: tuple[int, ...] = field(default=(), repr=False)

    @cached_property
    def _line_starts(self) -> list[int]:
        starts, end = [0], self.text.find("\n")
        while end >= 0:
            starts.append(end + 1)
            end = self.text.find("\n", end + 1)
        return starts

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of `offset`, both from 1."""
        line = bisect_right(self._line_starts, offset)
        column = offset - self._line_starts[line - 1] + 1
        return self.origins[line - 1] if self.origins else line, column

    def offset(self, line: int, column: int = 1) -> int:
        starts = self._line_starts
        if self.origins:
            line = next((i for i, n in enumerate(self.origins, 1) if n >= line), len(starts))
        return starts[max(1, min(line, len(starts))) - 1] + column - 1

    def excerpt(self, offset: int, length: int = 1) -> str:
        """The line at `offset`, cut to a readable width, over a caret."""
        line_start = self.text.rfind("\n", 0, offset) + 1
        line_end = self.text.find("\n", offset)
        line_end = len(self.text) if line_end < 0 else line_end
        start = line_start if offset - line_start < _EXCERPT_WIDTH - 20 else offset - 60
        end = min(line_end, start + _EXCERPT_WIDTH)
        before = ("…" if start > line_start else "") + self.text[start:offset]
        before = printable(before).expandtabs(4)
        after = printable(self.text[offset:end]).expandtabs(4) + ("…" if end < line_end else "")
        indent = sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in before)
        return f"{before}{after}\n{' ' * indent}^{'~' * (min(length, end - offset) - 1)}"


class BinaryError(IrstepError):
    """A fault in a file that has no lines, at a byte offset or in a named node."""

    def __init__(self, message: str, name: str, place: int | str) -> None:
        where = f"byte {place}" if isinstance(place, int) else f"node {place}"
        super().__init__(f"{name}, at {where}: {message}")


class InputError(IrstepError):
    """A fault at a known place in a file."""

    def __init__(self, message: str, source: Source, offset: int, length: int = 1) -> None:
        super().__init__(message)
        self.message = message
        self.source = source
        self.offset = max(0, min(offset, len(source.text)))
        self.length = length
        self.line, self.column = source.position(self.offset)

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}: error: {self.message}"

    def report(self) -> str:
        return f"{printable(str(self))}\n{self.source.excerpt(self.offset, self.length)}"


class ValuesUnknownError(IrstepError):
    """A constant's values cannot be had: they were elided, or have no NumPy form."""


def suggestion(name: str, known: Iterable[str]) -> str:
    import difflib

    close = difflib.get_close_matches(name, list(known), n=1)
    return f" (did you mean {close[0]}?)" if close else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
