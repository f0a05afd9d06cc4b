"""One printed state of a compilation, read only when it is asked for."""

from __future__ import annotations

import enum
import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ...ir.attributes import unquote
from ...ir.errors import Source
from ...ir.module import Module

BANNER = re.compile(r"// (?:-----//|\*\*\*) IR Dump (Before|After) (.+?) (?://----- //|\*\*\*)")

_PREAMBLE = re.compile(r"(?:\s+|//.*|[#!].*|\{-#(?s:.*?)#-\})*+")
_MODULE = re.compile(r'"?(?:builtin\.)?module\b')
_NAME = r'"(?:[^"\\\n]|\\.)*"'
_SYMBOL = re.compile(rf"[\w.]+ (?:\w+ )?@([\w$.-]+|{_NAME})|.*?\bsym_name = ({_NAME})")
_ALIAS = re.compile(r"^([#!][\w$-]+) = (?!loc\()(.*)", re.MULTILINE)
_ALIAS_USE = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|(?<=[^\n])[#!][\w$-]++(?![.<])')
_LONGEST_INLINED = 4096


class Moment(enum.Enum):
    BEFORE = "before"
    AFTER = "after"
    BETWEEN = "between"
    """Not tied to one pass: the start or the end of a pipeline."""


@dataclass(frozen=True)
class Banner:
    """`anchor` is the function that the pass ran on, where the dump shows more than that."""

    moment: Moment
    name: str
    failed: bool = False
    anchor: str | None = None

    @property
    def is_adaptor(self) -> bool:
        """Whether this is MLIR's own pass that runs a pipeline on each function."""
        return "OpToOpPassAdaptor" in self.name

    @property
    def title(self) -> str:
        return "a pipeline of nested passes" if self.is_adaptor else self.name

    @staticmethod
    def of(found: re.Match[str]) -> Banner:
        """From a match of BANNER, such as `After CSE Failed (cse) ('func.func' operation: @f)`
        or, in newer versions, `After CSEPass Failed: cse{options}`."""
        name = re.sub(r"\(anonymous namespace\)::|\{anonymous\}::", "", found.group(2))
        failed = re.search(r" Failed\b", name.partition("{")[0]) is not None
        name = re.split(r" \(|: ", name)[0]
        anchor = re.search(r"func' operation: @(.+)\)", found.group(2))
        moment = Moment(found.group(1).lower())
        return Banner(moment, name.removesuffix(" Failed"), failed, anchor and anchor.group(1))


@dataclass(frozen=True)
class _Facts:
    is_module: bool
    symbol: str | None
    digest: bytes


@dataclass(frozen=True, eq=False)
class Dump:
    """The text is a whole module, or one symbol of it, such as a function."""

    banner: Banner
    read: Callable[[], Source]

    @cached_property
    def _facts(self) -> _Facts:
        text = self.read().text
        preamble = _PREAMBLE.match(text)
        start = preamble.end() if preamble else 0
        aliases = "".join(found.group() for found in _ALIAS.finditer(text, 0, start))
        body = (aliases + text[start:].rstrip()).encode(errors="surrogateescape")
        found = _SYMBOL.match(text, start)
        name = found and (found.group(1) or found.group(2))
        symbol = unquote(name) if name and name.startswith('"') else name
        is_module = _MODULE.match(text, start) is not None or symbol is None
        return _Facts(is_module, symbol, hashlib.blake2b(body).digest())

    @property
    def is_module(self) -> bool:
        return self._facts.is_module

    @property
    def symbol(self) -> str | None:
        """The name of the op that was printed."""
        return self._facts.symbol

    @property
    def digest(self) -> bytes:
        """Equal for two dumps that print the same IR."""
        return self._facts.digest

    def parse(self) -> Module:
        # Imported late: most inputs are no dumps, and are only looked at for a banner.
        from ...ir.syntax.reader import read_module

        source = _without_aliases(self.read())
        return read_module(source, 0, len(source.text))


def _without_aliases(source: Source) -> Source:
    """`#map` is numbered anew in each dump, so within a type kept as text it must be spelled."""
    meanings: dict[str, str] = {}

    def spell(text: str) -> str:
        return _ALIAS_USE.sub(lambda use: meanings.get(use.group(), use.group()), text)

    preamble = _PREAMBLE.match(source.text)
    for found in _ALIAS.finditer(source.text, 0, preamble.end() if preamble else 0):
        meaning = spell(" " + found.group(2)).strip()
        if len(meaning) <= _LONGEST_INLINED:
            meanings[found.group(1)] = meaning
    return Source(source.name, spell(source.text), source.origins) if meanings else source
