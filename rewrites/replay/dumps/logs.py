"""Finds the dumps in a log, among whatever else the compiler printed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from irstep.ir.errors import InputError, Source
from irstep.ir.syntax.extent import open_brackets

from .dump import BANNER, Banner, Dump, Moment
from .prefixes import without_prefixes

_OPENS = re.compile(r'(?:module\b|"?[a-z_]\w*\.[\w.]+"?[ (]).*\{(?:\s*//.*)?')
_ONE_LINE = re.compile(
    r'module .*\}|[a-z_]\w*\.[\w.]+ (?:\w+ )?@.*|"[a-z_]\w*\.[\w.]+"\(\).* -> \(\).*'
)
_ALIAS = re.compile(r"[#!][\w$.-]+ = ")
_LINE_END = re.compile(r"(?:[})\]]|:\d+:\d+)$")
_OUTPUT = re.compile(r'module\b|"builtin\.module"')
_STATEMENT = re.compile(r'%[^=]* = |"\w+\.[\w.]+"\(|(?:func|cf|scf)\.\w+\b(?![:.])|return(?: %|$)')


@dataclass(frozen=True)
class Log:
    """`cut` names the dump within which the text ends, if it does."""

    dumps: list[Dump]
    cut: Banner | None = None


@dataclass(frozen=True)
class _LineRange:
    """The lines of one printed op, by number; `end` is None if the op is not closed."""

    kept: list[int]
    end: int | None


def read_log(source: Source) -> Log | None:
    """None for a text with no banner, or for one that is a banner and its op and nothing else."""
    text = source.text
    if "\xa0" in text:
        # A log that is copied from a web page has no-break spaces. MLIR never prints one.
        text = text.replace("\xa0", " ")
    if "IR Dump " not in text:
        return None
    lines = text.split("\n")
    banners = list(_banners(lines))
    if not banners:
        return None
    limits = [*(start for start, _ in banners[1:]), len(lines)]
    for (start, _), limit in zip(banners, limits, strict=True):
        lines[start + 1 : limit] = without_prefixes(lines, start, limit)
    dumps: list[Dump] = []
    for (start, banner), limit in zip(banners, limits, strict=True):
        extent = _extent(lines, start + 1, limit)
        is_last = limit == len(lines)
        if is_last and extent.end is None and (extent.kept or _is_bare(lines, start + 1)):
            return Log(dumps, banner) if dumps or not extent.kept else None
        read = partial(_source, source.name, lines, extent.kept)
        if not extent.kept:
            read = partial(_refuse, source.name, lines, start)
        dumps.append(Dump(banner, read, is_top=_is_top(lines, extent)))
        if is_last:
            rest = range(extent.end or limit, limit)
            first = next((n for n in rest if _OUTPUT.match(lines[n])), None)
            if first is not None and (output := _extent(lines, rest.start, limit)).end:
                read = partial(_source, source.name, lines, output.kept)
                dumps.append(Dump(Banner(Moment.BETWEEN, "the output"), read, is_top=True))
            elif len(dumps) == 1 and not banner.failed and _is_all(lines, extent):
                return None
    return Log(dumps)


def _is_bare(lines: list[str], start: int) -> bool:
    """Whether no whole line follows the banner."""
    return not any(line.strip() for line in lines[start:-1])


def _is_top(lines: list[str], extent: _LineRange) -> bool | None:
    """MLIR leaves two empty lines after the outermost op, and one after any other."""
    ended = (number for number in reversed(extent.kept) if number < len(lines) - 1)
    empty = len(list(takewhile(lambda number: not lines[number].strip(), ended)))
    return empty > 1 if empty else None


def _banners(lines: list[str]) -> Iterator[tuple[int, Banner]]:
    for number, line in enumerate(lines):
        found = BANNER.search(line) if "IR Dump " in line else None
        # A test file quotes banners in its CHECK comments.
        if found and not line[: found.start()].lstrip().startswith(("//", '"')):
            yield number, Banner.of(found)


def _extent(lines: list[str], start: int, limit: int) -> _LineRange:
    """MLIR indents all that an op holds, so a line at the margin is not of the dump, unless it
    reads as an op: a log that was pasted may have lost its indents."""
    kept: list[int] = []
    is_open, end, inner = False, None, 0
    in_metadata = False
    for number in range(start, limit):
        line = lines[number].rstrip()
        if in_metadata or line.startswith("{-#"):
            in_metadata = not line.endswith("#-}")
        elif is_open:
            if _STATEMENT.match(line):
                inner += line.endswith("{")
            elif not line.startswith((" ", "\t", "^", "}")):
                continue
            elif line.startswith("}") and not line.endswith("{"):
                is_open, end, inner = (True, None, inner - 1) if inner else (False, number + 1, 0)
        elif _ALIAS.match(line) or (kept and line.startswith(" at ")):
            # With --mlir-pretty-debuginfo, a call site goes on in the next line.
            pass
        elif end is not None:
            if line:
                break
        elif _OPENS.fullmatch(line):
            is_open = True
        elif _ONE_LINE.fullmatch(line):
            end = number + 1
        else:
            continue
        kept.append(number)
    if end is None or in_metadata or _ends_within_a_line(lines, kept):
        return _LineRange(kept, None)
    return _LineRange(kept, kept[-1] + 1)


def _ends_within_a_line(lines: list[str], kept: list[int]) -> bool:
    last = lines[kept[-1]].rstrip()
    if kept[-1] < len(lines) - 1 or not last:
        return False
    return open_brackets(last, "()") > 0 or not _LINE_END.search(last)


def _is_all(lines: list[str], extent: _LineRange) -> bool:
    kept = set(extent.kept)
    others = (line.strip() for number, line in enumerate(lines) if number not in kept)
    return all(not line or line.startswith("//") for line in others)


def _source(name: str, lines: list[str], kept: list[int]) -> Source:
    return Source(name, "\n".join(lines[n] for n in kept), tuple(n + 1 for n in kept))


def _refuse(name: str, lines: list[str], banner: int) -> Source:
    raise InputError("no op follows this banner", _source(name, lines, [banner]), 0)
