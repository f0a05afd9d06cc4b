"""Finds the dumps in a log, among whatever else the compiler printed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ...ir.errors import Source
from .dump import BANNER, Banner, Dump, Moment

_OPENS = re.compile(r'(?:module\b|"?[a-z_]\w*\.[\w.]+"?[ (]).*\{(?:\s*//.*)?')
_ONE_LINE = re.compile(
    r'module .*\}|[a-z_]\w*\.[\w.]+ (?:\w+ )?@.*|"[a-z_]\w*\.[\w.]+"\(\).* -> \(\).*'
)
_ALIAS = re.compile(r"[#!][\w$.-]+ = ")
_OUTPUT = re.compile(r'module\b|"builtin\.module"')
_STATEMENT = re.compile(r'%[^=]* = |"\w+\.[\w.]+"\(|(?:func|cf|scf)\.\w+\b(?![:.])|return(?: %|$)')


@dataclass(frozen=True)
class Log:
    """`cut` names the dump within which the text ends, if it does."""

    dumps: list[Dump]
    cut: Banner | None = None


@dataclass(frozen=True)
class _Extent:
    """The lines of one printed op, by number; `end` is None if the op is not closed."""

    kept: list[int]
    end: int | None


def read_log(source: Source) -> Log | None:
    """None for a text with no banner, or for one that is a banner and its op and nothing else."""
    if "IR Dump " not in source.text:
        return None
    lines = source.text.split("\n")
    banners = list(_banners(lines))
    if not banners:
        return None
    lines = _without_stamps(lines, banners[0][0])
    dumps: list[Dump] = []
    for (start, banner), (limit, _) in zip(
        banners, [*banners[1:], (len(lines), None)], strict=True
    ):
        extent = _extent(lines, start + 1, limit)
        is_last = limit == len(lines)
        if is_last and extent.end is None:
            return Log(dumps, banner) if dumps or not extent.kept else None
        dumps.append(Dump(banner, partial(_source, source.name, lines, extent.kept or [start])))
        if is_last:
            rest = range(extent.end or limit, limit)
            first = next((n for n in rest if _OUTPUT.match(lines[n])), None)
            if first is not None and (output := _extent(lines, rest.start, limit)).end:
                read = partial(_source, source.name, lines, output.kept)
                dumps.append(Dump(Banner(Moment.BETWEEN, "the output"), read))
            elif len(dumps) == 1 and _is_all(lines, extent):
                return None
    return Log(dumps)


def _banners(lines: list[str]) -> Iterator[tuple[int, Banner]]:
    for number, line in enumerate(lines):
        found = BANNER.search(line) if "IR Dump " in line else None
        # A test file quotes banners in its CHECK comments.
        if found and not line[: found.start()].lstrip().startswith(("//", '"')):
            yield number, Banner.of(found)


def _without_stamps(lines: list[str], first_banner: int) -> list[str]:
    """A build server puts the time before every line."""
    found = BANNER.search(lines[first_banner])
    prefix = lines[first_banner][: found.start()] if found else ""
    stamp = re.compile(re.sub(r"\d+", r"\\d+", re.escape(prefix.rstrip())) + " ?")
    following = lines[first_banner + 1 : first_banner + 2]
    if not prefix.strip() or not all(map(stamp.match, following)):
        return lines
    return [line[found.end() :] if (found := stamp.match(line)) else line for line in lines]


def _extent(lines: list[str], start: int, limit: int) -> _Extent:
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
        elif _ALIAS.match(line):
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
        return _Extent(kept, None)
    return _Extent(kept, kept[-1] + 1)


def _ends_within_a_line(lines: list[str], kept: list[int]) -> bool:
    last = lines[kept[-1]]
    return kept[-1] == len(lines) - 1 and bool(last) and not last.endswith(("}", ")"))


def _is_all(lines: list[str], extent: _Extent) -> bool:
    kept = set(extent.kept)
    others = (line.strip() for number, line in enumerate(lines) if number not in kept)
    return all(not line or line.startswith("//") for line in others)


def _source(name: str, lines: list[str], kept: list[int]) -> Source:
    return Source(name, "\n".join(lines[n] for n in kept), tuple(n + 1 for n in kept))
