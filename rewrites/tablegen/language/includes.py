"""The preprocessor: `#ifdef` and its kin, block comments, and finding what `include` names."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from irstep.ir.errors import InputError, IrstepError, Source
from irstep.ir.files import decoded, reading

from .syntax import Node, parse

_LANDMARK = re.compile(
    r'//[^\n]*|/\*|"(?:[^"\\\n]|\\.)*"|\[\{(?:.*?\}\])?'
    r"|#(?P<directive>ifdef|ifndef|else|endif|define)\b[ \t]*(?P<macro>\w*)"
    r'|include\s*"(?P<path>[^"\n]*)"',
    re.DOTALL,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")
_LARGEST = 32 << 20


@dataclass(frozen=True)
class Unit:
    """A file's statements. `includes` is keyed by the offset of each included path."""

    source: Source
    statements: Sequence[Node]
    includes: dict[int, Unit]


@dataclass
class Reader:
    """Reads a file with all that it includes.

    `find(name, includer)` gives an include's path, or None if nothing need be read for it; it
    raises FileNotFoundError, with advice, if there is neither.
    """

    find: Callable[[str, Path], Path | None]
    macros: set[str] = field(default_factory=set)
    _open: list[tuple[Path, int]] = field(default_factory=list)
    _scanned: dict[Path, tuple[Source, list[_Landmark]]] = field(default_factory=dict)

    def read(self, path: Path) -> Unit:
        if path not in self._scanned:
            source = _read_text(path)
            self._scanned[path] = source, list(_marks(source))
        source, marks = self._scanned[path]
        self._open.append((path.resolve(), len(self.macros)))
        includes: dict[int, Unit] = {}
        text = _blanked(source.text, list(self._hidden(path, source, marks, includes)))
        self._open.pop()
        blank = not re.search(r"(?m)^(?![ \t]*+(?://|$))", text)
        return Unit(source, () if blank else parse(source, text), includes)

    def _hidden(
        self, path: Path, source: Source, marks: list[_Landmark], includes: dict[int, Unit]
    ) -> Iterator[tuple[int, int]]:
        """The spans that the parser must not see. Reads the includes in the rest."""
        branches: list[tuple[_Landmark, bool]] = []
        skipped_from = 0
        for mark in marks:
            was_live = all(taken for _, taken in branches)
            if mark.kind in ("ifdef", "ifndef"):
                branches.append((mark, (mark.text in self.macros) == (mark.kind == "ifdef")))
            elif mark.kind in ("else", "endif"):
                if not branches or mark.kind == branches[-1][0].kind:
                    raise InputError(f"this #{mark.kind} has no #ifdef", source, mark.start)
                _, taken = branches.pop()
                if mark.kind == "else":
                    branches.append((mark, not taken))
            elif mark.kind == "define" and was_live:
                self.macros.add(mark.text)
            elif mark.kind == "include":
                if was_live and (unit := self._include(path, source, mark)):
                    includes[mark.start] = unit
                continue
            if was_live:
                skipped_from = mark.start
            if all(taken for _, taken in branches):
                yield skipped_from, mark.end
        if branches:
            opener = branches[-1][0]
            raise InputError(f"this #{opener.kind} has no #endif", source, opener.start)

    def _include(self, includer: Path, source: Source, mark: _Landmark) -> Unit | None:
        place = source, mark.start, mark.end - mark.start
        try:
            path = self.find(mark.text, includer)
        except FileNotFoundError as error:
            raise InputError(f"cannot find {mark.text}: {error}", *place) from None
        if path is None:
            return None
        # A guarded file may meet itself again: by then its guard is one more macro.
        state = path.resolve(), len(self.macros)
        if state in self._open:
            loop = [file.name for file, _ in (*self._open[self._open.index(state) :], state)]
            raise InputError(f"these files include each other: {' → '.join(loop)}", *place)
        return self.read(path)


@dataclass(frozen=True, slots=True)
class _Landmark:
    """A directive, an include's path or a block comment."""

    kind: str
    text: str
    start: int
    end: int


def _read_text(path: Path) -> Source:
    with reading(str(path)), path.open("rb") as file:
        data = file.read(_LARGEST + 1)
    text = decoded(data)
    if len(data) > _LARGEST or re.search(r"[\0-\x08]", text):
        raise IrstepError(f"{path} is not TableGen: it is binary or over {_LARGEST >> 20} MB")
    return Source(str(path), re.sub(r"\r+\n|\r", "\n", text) if "\r" in text else text)


def _marks(source: Source) -> Iterator[_Landmark]:
    text, position = source.text, 0
    while found := _LANDMARK.search(text, position):
        start, position = found.span()
        if found["path"] is not None:
            yield _Landmark("include", found["path"], found.start("path") - 1, position)
        elif kind := found["directive"]:
            # Anywhere but at the start of a line, `#` pastes.
            if text[text.rfind("\n", 0, start) + 1 : start].strip():
                continue
            if not found["macro"] and kind not in ("else", "endif"):
                raise InputError(f"#{kind} needs a name", source, start)
            yield _Landmark(kind, found["macro"], start, position)
        elif found.group() == "/*":
            position = _comment_end(source, start)
            yield _Landmark("comment", "", start, position)
        elif found.group() == "[{":
            raise InputError("this code block is not closed by }]", source, start, 2)


def _comment_end(source: Source, start: int) -> int:
    depth = 0
    for mark in _COMMENT_MARK.finditer(source.text, start):
        depth += 1 if mark.group() == "/*" else -1
        if depth == 0:
            return mark.end()
    raise InputError("this comment is not closed by */", source, start, 2)


def _blanked(text: str, spans: list[tuple[int, int]]) -> str:
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], " " * (end - start)]
        done = end
    return "".join([*pieces, text[done:]])
