"""Turns the locations that `--mlir-pretty-debuginfo` prints, which MLIR cannot read, into loc(…).

They have no keyword, so they are known by their place: at the end of a line, or after an argument.
"""

from __future__ import annotations

import re

from irstep.ir.attributes import quote
from irstep.ir.errors import Source

from .extent import MAX_NESTING
from .scanner import VALUE_NAME

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_POSITION = r":\d+:\d+(?: to \d*:\d+)?"
_ALIAS = re.compile(r"#loc\d*\b")
_FUSED = re.compile(rf'(<(?:{_STRING.pattern}|[^"\[])*>)?\[')
_LANDMARK = re.compile(rf"{_STRING.pattern}|{VALUE_NAME}(?:: )?|//| (?=\S)")
_SPACED_FILE = re.compile(
    rf"^(?:#loc\d* = |\}} )((?!.* at )[\w/.~][^\n\"<>{{}}]* [^\n\"<>{{}}]*?){_POSITION}\s*$", re.M
)


def with_plain_locations(source: Source, start: int, end: int) -> Source | None:
    """The text from `start` to `end`, mended; None unless its last top-level op has such a
    location. Lines keep their numbers."""
    text = source.text
    last = text.rfind("\n}", start, end) + 1 or text.find(".func ", start, end)
    if last < 0:
        return None
    line_end = text.find("\n", last, end)
    closing = text[last : end if line_end < 0 else line_end].rstrip()
    if _Mender(()).line(closing) == closing:
        return None
    mender = _Mender(tuple(dict.fromkeys(_SPACED_FILE.findall(text, start, end))))
    lines: list[str] = []
    numbers: list[int] = []
    offset = start
    for line in text[start:end].split("\n"):
        # A call site goes on in the next line.
        if lines and line.startswith(" at "):
            lines[-1] = lines[-1].rstrip() + line
        else:
            lines.append(line)
            numbers.append(source.position(offset)[0])
        offset += len(line) + 1
    return Source(source.name, "\n".join(map(mender.line, lines)), tuple(numbers))


class _Mender:
    """A file's name is not quoted, so one with spaces is known from where it stands alone."""

    def __init__(self, spaced_files: tuple[str, ...]) -> None:
        names = [*map(re.escape, spaced_files), r"<[\w -]+>", r'[^\s"<>()\[\]{},%]+?']
        self._file = re.compile(rf"({'|'.join(names)})({_POSITION})")
        self._enclosed_file = re.compile(rf'((?:(?! at )[^"()\[\],#])+?)({_POSITION})')

    def line(self, line: str) -> str:
        line, pieces, done = line.rstrip(), [], 0
        name, name_end = "", -1
        for mark in _LANDMARK.finditer(line):
            if mark.start() < done or mark.group().startswith('"'):
                continue
            if mark.group() == "//":
                break
            if mark.group() != " ":
                name, name_end = mark.group(), mark.end()
                continue
            before = line[max(mark.start() - 2, 0) : mark.start()].rstrip()[-1:]
            found = self._location(line, mark.end(), 0) if before else None
            if found is None:
                continue
            text, end = found
            of_argument = (
                name.endswith(": ") and before not in ",=:" and line[end : end + 1] in ",)"
            )
            of_counter = name_end == mark.start() and line.startswith(" =", end)
            of_attribute = before == "=" and self._file.fullmatch(line, mark.end(), end)
            if end == len(line) or of_argument or of_counter or of_attribute:
                pieces += [line[done : mark.end()], f"loc({text})"]
                done, name = end, ""
        return "".join(pieces) + line[done:]

    def _location(self, line: str, at: int, depth: int) -> tuple[str, int] | None:
        """What goes inside `loc(…)` for the location that starts `at`, and where that ends."""
        found = self._single(line, at, depth) if depth < MAX_NESTING else None
        if found is None or not line.startswith(" at ", found[1]):
            return found
        caller = self._location(line, found[1] + len(" at "), depth + 1)
        return caller and (f"callsite({found[0]} at {caller[0]})", caller[1])

    def _single(self, line: str, at: int, depth: int) -> tuple[str, int] | None:
        if line.startswith("[unknown]", at):
            return "unknown", at + len("[unknown]")
        if found := _ALIAS.match(line, at):
            return found.group(), found.end()
        if found := _STRING.match(line, at):
            if not line.startswith("(", found.end()):
                return found.group(), found.end()
            inner = self._location(line, found.end() + 1, depth + 1)
            if inner is None or not line.startswith(")", inner[1]):
                return None
            return f"{found.group()}({inner[0]})", inner[1] + 1
        if found := (self._enclosed_file if depth else self._file).match(line, at):
            is_slice = found.group(1).isdigit()
            return None if is_slice else (quote(found.group(1)) + found.group(2), found.end())
        if (found := _FUSED.match(line, at)) is None:
            return None
        members, at = [], found.end()
        while member := self._location(line, at, depth + 1):
            members.append(member[0])
            if line.startswith("]", member[1]):
                return f"fused{found.group(1) or ''}[{', '.join(members)}]", member[1] + 1
            if not line.startswith(", ", member[1]):
                break
            at = member[1] + len(", ")
        return None
