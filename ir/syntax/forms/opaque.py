"""Keeps an op of unknown custom syntax as text, and finds its operands, regions and types in it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...attributes import StringAttr
from ...core import Op
from ...errors import InputError
from ...types import Type
from ..draft import Draft, Parameter
from ..extent import MAX_NESTING
from ..names import UNKNOWN
from ..scanner import RESULTS, USE, WORD, Use
from . import form_for
from .form import Body, Break, Form, Piece

if TYPE_CHECKING:
    from ..parser import Parser
    from ..printer import Printer

TEXT = "opaque_text"
"""The attribute that holds the text without its values, so that unlike ops compare unequal."""

_TOKEN = re.compile(r"[!#@]?[\w$.]+|->|.", re.ASCII | re.DOTALL)
_ENTRY = re.compile(r'(?:[A-Za-z_][\w$.]*|"[^"\n]*")(?:\s|//[^\n]*\n)*([=,}])', re.ASCII)
_GENERIC_OP = re.compile(r'"[^"\n]+"\s*\(')
_TOP_LEVEL = re.compile(r"[#!][\w$.-]+\s*=|\{-#", re.ASCII)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_UNFINISHED = frozenset({",", ":", "->", "="})


@dataclass(frozen=True)
class Hole:
    """The place of the op's next operand, `%`, or successor, `^`."""

    sign: str


@dataclass(frozen=True)
class Nested:
    header: bool


_Part = str | Break | Hole | Nested


@dataclass(frozen=True)
class OpaqueForm(Form):
    parts: tuple[_Part, ...] = ()

    @property
    def opaque(self) -> bool:
        return True

    def read(self, parser: Parser, draft: Draft) -> None:
        draft.spelling, draft.repeatable = self, False
        parts = _Skimmer(parser, draft).skim()
        draft.spelling = OpaqueForm(parts)
        texts = (p if isinstance(p, str) else p.sign if isinstance(p, Hole) else " " for p in parts)
        draft.attributes[TEXT] = StringAttr(" ".join("".join(texts).split()))

    def write(self, printer: Printer, op: Op) -> list[Piece] | None:
        fillers: dict[str, list[str]] = {
            "%": [operand.name for operand in reversed(op.operands)],
            "^": [printer.label(block) for block in reversed(op.successors)],
        }
        if any(self.parts.count(Hole(sign)) != len(names) for sign, names in fillers.items()):
            return None
        regions = iter(op.regions)
        pieces: list[Piece] = []
        for part in self.parts:
            if isinstance(part, Nested):
                pieces.append(Body(next(regions), part.header))
            else:
                pieces.append(fillers[part.sign].pop() if isinstance(part, Hole) else part)
        return pieces


def within_opaque_op(parser: Parser) -> bool:
    """Whether the op being read is directly in an opaque op, which may imply its dialect."""
    return len(parser.open_ops) > 1 and isinstance(parser.open_ops[-2].spelling, OpaqueForm)


@dataclass
class _Name:
    """A `%name` that is not a known value: a region's argument, or else a use of a later op."""

    use: Use
    type: Type | None
    is_argument: bool = False


class _Skimmer:
    """Walks one statement token by token, from just after the op's name."""

    def __init__(self, parser: Parser, draft: Draft) -> None:
        self._parser, self._draft = parser, draft
        self._indent = self._indent_at(draft.offset)
        self._parts: list[_Part | _Name | Use] = [draft.name]
        self._open: list[int] = []
        self._previous = ""
        self._declares_symbol = False
        self._results_at: int | None = None

    def skim(self) -> tuple[_Part, ...]:
        parser, draft = self._parser, self._draft
        while not self._ended():
            self._space()
            self._token()
        parts = tuple(self._settled())
        draft.operand_types = [None] * len(draft.operands)
        stated = self._stated_results()
        unknown: list[Type] = [UNKNOWN] * draft.result_count
        draft.result_types = stated if len(stated) == draft.result_count else unknown
        draft.presumed = True
        parser.check_counts(draft)
        return parts

    def _settled(self) -> Iterator[_Part]:
        for part in self._parts:
            if isinstance(part, _Name) and (part.is_argument or self._declares_symbol):
                yield part.use.name
            elif isinstance(part, _Name | Use):
                self._draft.operands.append(part if isinstance(part, Use) else part.use)
                yield Hole("%")
            else:
                yield part

    def _indent_at(self, offset: int) -> int:
        text = self._parser.text
        start = text.rfind("\n", max(0, offset - 4096), offset) + 1
        line = text[start:offset] if start or offset < 4096 else ""
        return len(line) - len(line.lstrip())

    def _on_new_line(self) -> bool:
        parser = self._parser
        return parser.text.find("\n", parser.last_end, parser.position) >= 0

    def _ended(self) -> bool:
        parser = self._parser
        if self._open:
            if parser.at_end:
                opener, where = parser.text[self._open[-1]], parser.extents.where(self._open[-1])
                raise parser.extents.cut_off(f"the '{opener}' at {where} is still open")
            return False
        if parser.at_end or parser.at("}"):
            if self._previous in _UNFINISHED:
                raise parser.expected(f"more of {self._draft.name}")
            return True
        if self._previous in _UNFINISHED:
            return False
        if parser.at("loc("):
            return True
        return self._on_new_line() and self._at_statement()

    def _at_statement(self) -> bool:
        parser = self._parser
        if parser.at("^") or parser.peek(RESULTS) or parser.peek(_TOP_LEVEL):
            return True
        word = parser.peek(WORD)
        if word and ("." in word.group() or form_for(word.group())):
            return True
        # Only the layout tells these from more of the same op.
        could_be = parser.peek(_GENERIC_OP) or (word and within_opaque_op(parser))
        return bool(could_be) and self._indent_at(parser.position) <= self._indent

    def _space(self) -> None:
        parser = self._parser
        if self._on_new_line():
            self._parts.append(Break(max(self._indent_at(parser.position) - self._indent, 0)))
        elif parser.position > parser.last_end:
            self._parts.append(parser.text[parser.last_end : parser.position])

    def _token(self) -> None:
        parser, start = self._parser, self._parser.position
        if parser.peek(USE):
            self._name(parser.use())
        elif parser.at("^"):
            self._draft.successors.append(parser.successor())
            self._parts.append(Hole("^"))
        elif parser.at("{") and self._at_region():
            self._region()
        else:
            parser.advance(self._token_end(start))
            token = parser.text[start : parser.last_end]
            self._parts.append(token)
            self._note(token, start)
            self._previous = token
            return
        self._previous = ""

    def _token_end(self, start: int) -> int:
        parser = self._parser
        if parser.at('"'):
            return parser.extents.string(start)
        found = parser.peek(_TOKEN)
        end = found.end() if found else start + 1
        has_body = parser.text[end - 1].isalnum() and parser.text.startswith("<", end, parser.end)
        return parser.extents.brackets(end) if has_body else end

    def _note(self, token: str, start: int) -> None:
        parser = self._parser
        if token in _CLOSERS:
            self._open.append(start)
            if len(self._open) > MAX_NESTING:
                raise parser.extents.too_deep(start)
        elif token in _CLOSERS.values():
            if not self._open or _CLOSERS[parser.text[self._open.pop()]] != token:
                raise parser.error(f"this '{token}' closes nothing", start)
        elif token in ("->", "to", "into") and not self._open:
            self._results_at = parser.position
        elif token.startswith("@") and self._draft.name.endswith("func") and not self._open:
            self._declares_symbol = not self._draft.name.endswith("_func")

    def _name(self, use: Use) -> None:
        parser = self._parser
        binds = self._previous == "as" or (parser.at("=") and not parser.at("=="))
        if parser.names.knows(use.name) and not binds and not self._declares_symbol:
            self._parts.append(use)
            return
        with parser.looking_ahead():
            try:
                type_ = parser.type() if self._open and parser.accept(":") else None
            except InputError:
                type_ = None
        self._parts.append(_Name(use, type_))

    def _at_region(self) -> bool:
        """Whether the `{` that is next holds ops, and not attributes or a list."""
        parser = self._parser
        with parser.looking_ahead():
            parser.expect("{")
            if entry := parser.peek(_ENTRY):
                alone = entry.group(1) == "}" and self._on_new_line() and not parser.at('"')
                return alone and self._previous != "attributes" and not self._open
            if self._previous == "=":
                return False
            starts = (RESULTS, _GENERIC_OP, WORD)
            return parser.at("^") or any(parser.peek(pattern) for pattern in starts)

    def _region(self) -> None:
        parser = self._parser
        with parser.looking_ahead():
            parser.expect("{")
            has_header = parser.at("^")
        names = [part for part in self._parts if isinstance(part, _Name)]
        for name in names:
            name.is_argument = True
        parameters = {n.use.name: Parameter(n.use, n.type or UNKNOWN) for n in names}
        if self._draft.name == "tfg.func":
            # Each argument of a TensorFlow graph function implies one for its control edge.
            controls = [Use(f"{name}.ctl", self._draft.offset) for name in parameters]
            parameters |= {use.name: Parameter(use, UNKNOWN) for use in controls}
        region = parser.region(None if has_header else list(parameters.values()))
        self._draft.regions.append(region)
        self._parts.append(Nested(has_header))

    def _stated_results(self) -> list[Type]:
        """The types after the last `->`, `to` or `into`, if types are what stands there."""
        parser = self._parser
        if self._results_at is None:
            return []
        with parser.looking_ahead():
            parser.advance(self._results_at)
            try:
                if parser.at("("):
                    return parser.bracketed("(", parser.type, ")")
                return parser.separated(parser.type)
            except InputError:
                return []
