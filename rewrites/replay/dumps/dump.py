"""One printed state of a compilation, read only when it is asked for."""

from __future__ import annotations

import enum
import hashlib
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from irstep.ir.attributes import unquote
from irstep.ir.errors import IrstepError, Source
from irstep.ir.module import Module

from .aliases import read_spelled
from .blobs import held_in
from .generic import OptTool

BANNER = re.compile(r"// (?:-----//|\*\*\*) IR Dump (Before|After) (.+?) (?://----- //|\*\*\*)")

_PREAMBLE = re.compile(r"(?:\s+|//.*|[#!].*|\{-#(?s:.*?)#-\})*+")
_MODULE = re.compile(r'"?(?:builtin\.)?module\b')
_NAME = r'"(?:[^"\\\n]|\\.)*"'
_SYMBOL = re.compile(rf"[\w.]+ (?:\w+ )?@([\w$.-]+|{_NAME})|.*?\bsym_name = ({_NAME})")
_ALIAS = re.compile(r"^([#!][\w$-]+) = (?!loc\()(.*)", re.MULTILINE)
_INNER = re.compile(r'\n +(?="?(?:\w+\.)?module\b)')
MENTION = re.compile(rf"@([\w$.-]+|{_NAME})")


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
        anchor = re.search(r"(?<!module)' operation: @(.+?)\)(?: |$)", found.group(2))
        moment = Moment(found.group(1).lower())
        return Banner(
            moment, name.removesuffix(" Failed"), failed, anchor and anchor.group(1).strip('"')
        )


@dataclass(frozen=True)
class _Facts:
    is_module: bool
    symbol: str | None
    modules: frozenset[str | None]
    blobs: frozenset[str]
    digest: bytes


@dataclass(frozen=True, eq=False)
class Dump:
    """The text is a whole module, or one symbol of it, such as a function.

    Where the layout of the log or folder tells, `is_top` says whether this is the outermost op,
    and `within` has the names on its path.
    """

    banner: Banner
    read: Callable[[], Source]
    is_top: bool | None = None
    within: tuple[str | None, ...] | None = None
    opt: OptTool | None = None

    @cached_property
    def _facts(self) -> _Facts:
        text = self.read().text
        preamble = _PREAMBLE.match(text)
        start = preamble.end() if preamble else 0
        aliases = "".join(found.group() for found in _ALIAS.finditer(text, 0, start))
        body = (aliases + text[start:].rstrip()).encode(errors="surrogateescape")
        symbol = _symbol_at(text, start)
        is_module = _MODULE.match(text, start) is not None or symbol is None
        modules = frozenset(_symbol_at(text, at.end()) for at in _INNER.finditer(text, start))
        blobs = frozenset(held_in(text))
        return _Facts(is_module, symbol, modules, blobs, hashlib.blake2b(body).digest())

    @property
    def is_readable(self) -> bool:
        """Whether the file has text. The other facts raise IrstepError if not."""
        try:
            return bool(self.digest)
        except IrstepError:
            return False

    @property
    def is_module(self) -> bool:
        return self._facts.is_module

    @property
    def symbol(self) -> str | None:
        """The name of the op that was printed."""
        return self._facts.symbol

    @property
    def modules(self) -> frozenset[str | None]:
        """The names of the modules within the op that was printed."""
        return self._facts.modules

    @property
    def blobs(self) -> frozenset[str]:
        """The names of the resource blobs that it holds."""
        return self._facts.blobs

    @property
    def digest(self) -> bytes:
        """Equal for two dumps that print the same IR."""
        return self._facts.digest

    @cached_property
    def mentions(self) -> Counter[str]:
        """How often each symbol is named, other than that of the op that was printed."""
        names = map(plain_name, MENTION.findall(self.read().text))
        return Counter(name for name in names if name != self.symbol)

    def parse(self, source: Source | None = None) -> Module:
        """`source` is the text with what it lacks added."""
        source = source or self.read()
        return read_spelled(self.opt.generic(source) if self.opt else source)


def plain_name(name: str) -> str:
    """A symbol's name without its quotes; as it stands, if it is no valid string."""
    try:
        return unquote(name) if name.startswith('"') else name
    except ValueError:
        return name


def _symbol_at(text: str, start: int) -> str | None:
    found = _SYMBOL.match(text, start)
    return plain_name(found.group(1) or found.group(2)) if found else None
