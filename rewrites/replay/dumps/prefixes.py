"""Takes off what a build server, a test runner or a logger puts before each line of a log."""

from __future__ import annotations

import re

from .dump import BANNER

_NUMBER = r" *\d+(?:[.,:hm]\d+)*(?:[mµun]?s\b)?"
_NAMES = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun|AM|PM"
_VARYING = (_NUMBER, rf"\b(?:{_NAMES})\b", " +")
_PIECE = re.compile("|".join(f"({pattern})" for pattern in _VARYING) + "|.")
_BEFORE_IR = re.compile(r'(.{0,200}?)(?:[#!][\w$.-]+ = |module [@{a]|\w+\.func |"\w+\.\w+"\(\))')


def without_prefixes(lines: list[str], start: int, end: int) -> list[str]:
    """The lines from after the banner at `start` up to `end`. Where they have a prefix, a line
    without it is from elsewhere, and is left empty."""
    body = lines[start + 1 : end]
    banner, first = BANNER.search(lines[start]), next((ln for ln in body if ln.strip()), "")
    own = lines[start][: banner.start()] if banner else ""
    opening = _BEFORE_IR.match(first)
    # A message that holds a whole dump has more before its banner than before its other lines.
    prefix = opening.group(1) if opening else own
    if not prefix or not own:
        return body
    found = list(map(_pattern(prefix).match, body))
    # A logger may mark only the first line of a message.
    if not any(found) or any(
        line[:1] == "}" and not at for line, at in zip(body, found, strict=True)
    ):
        return body
    return [line[at.end() :] if at else "" for line, at in zip(body, found, strict=True)]


def _pattern(prefix: str) -> re.Pattern[str]:
    """What matches `prefix` at any other time. An empty line may have lost the last spaces."""
    head = prefix.rstrip()
    pieces = (
        _VARYING[piece.lastindex - 1] if piece.lastindex else re.escape(piece.group())
        for piece in _PIECE.finditer(head)
    )
    return re.compile("".join(pieces) + rf"\s{{0,{len(prefix) - len(head)}}}")
