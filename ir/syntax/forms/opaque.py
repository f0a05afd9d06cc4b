"""Keeps an op of unknown custom syntax as text, and finds its operands, regions and types in it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from irstep.ir.attributes import StringAttr
from irstep.ir.core import Op
from irstep.ir.errors import InputError
from irstep.ir.syntax.draft import BlockParameter, Draft
from irstep.ir.syntax.extent import MAX_NESTING
from irstep.ir.syntax.names import UNKNOWN
from irstep.ir.syntax.scanner import RESULTS, USE, WORD, Use
from irstep.ir.traits import Trait
from irstep.ir.types import Type

from . import form_for
from .form import Body, Break, Form, Piece
from .functions import FunctionForm

if TYPE_CHECKING:
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.printer import Printer

TEXT = "opaque_text"
"""The attribute that holds the text without its values, so that unlike ops compare unequal."""

_TOKEN = re.compile(r"[!#@]?[\w$.]+|->|.", re.ASCII | re.DOTALL)
_ENTRY = re.compile(r'(?:[A-Za-z_][\w$.]*|"[^"\n]*")(?:\s|//[^\n]*\n)*([=,}])', re.ASCII)
_GENERIC_OP = re.compile(r'"[^"\n]+"\s*\(')
_TOP_LEVEL = re.compile(r"[#!][\w$.-]+\s*=|\{-#", re.ASCII)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_UNFINISHED = frozenset({",", ":", "->", "="})
_TYPED_LAST = frozenset({"constant", "onnx.Constant", "torch.vtensor.literal"})
"""Ops that are known to end in the type of their result. Others may end in an operand's."""
_TERMINATOR = re.compile(r"[\w.]+\.(?:terminator|yield|return)\b")
_AFTER_RESULTS = re.compile(r"\{|=\s*\(|attributes\b")


@dataclass(frozen=True)
class Hole:
    """The place of the op's next operand, `%`, or successor, `^`. With `tied`, it names again
    the operand of that number, as IREE does for a result that takes its storage."""

    sign: str
    tied: int | None = None


@dataclass(frozen=True)
class Nested:
    header: bool


_Part = str | Break | Hole | Nested


@dataclass(frozen=True)
class OpaqueForm(Form):
    """`misfit` is why the form that irstep has for the op's name did not read it."""

    parts: tuple[_Part, ...] = ()
    misfit: InputError | None = field(default=None, compare=False)

    @property
    def opaque(self) -> bool:
        return True

    def read(self, parser: Parser, draft: Draft) -> None:
        draft.spelling, draft.repeatable = self, False
        parts = _Skimmer(parser, draft).skim()
        draft.spelling = OpaqueForm(parts, self.misfit)
        draft.attributes[TEXT] = StringAttr(" ".join("".join(map(_compared, parts)).split()))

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
            elif not isinstance(part, Hole):
                pieces.append(part)
            elif part.tied is None:
                pieces.append(fillers[part.sign].pop())
            elif part.tied < len(op.operands):
                pieces.append(op.operands[part.tied].name)
            else:
                return None
        return pieces


def _compared(part: _Part) -> str:
    """What `part` adds to the text by which ops are compared."""
    if isinstance(part, Hole):
        return part.sign if part.tied is None else f"%<{part.tied}>"
    if isinstance(part, str):
        return "" if part.startswith(" loc(") else part
    return " "


def implies_dialect(owner: Draft) -> bool:
    """Whether a bare name directly within the op may be of its dialect, and not of func."""
    is_foreign = isinstance(owner.spelling, FunctionForm) and owner.name not in Trait.FUNCTION.ops
    return is_foreign or isinstance(owner.spelling, OpaqueForm)


def within_foreign_op(parser: Parser) -> bool:
    """The same of the op around the one being read."""
    return len(parser.open_ops) > 1 and implies_dialect(parser.open_ops[-2])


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
        self._in_results = False
        """Whether the `->` of the op's signature has been passed."""
        self._has_colon = False
        self._in_clause = False
        """Whether a keyword after a region has begun the head of another, with its own types."""

    def skim(self) -> tuple[_Part, ...]:
        parser, draft = self._parser, self._draft
        while not self._ended():
            if self._at_inner_location():
                self._parts.append(f" {parser.location()}")
                continue
            self._space()
            self._token()
        parts = tuple(self._settled())
        draft.operand_types = [None] * len(draft.operands)
        stated = self._stated_results(parser.last_end)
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
            return not self._at_inner_location()
        return self._on_new_line() and self._at_statement()

    def _at_inner_location(self) -> bool:
        """Whether the location of a region's argument is next, and not that of the op."""
        parser = self._parser
        if not parser.at("loc(") or self._previous in (*_UNFINISHED, *_CLOSERS):
            return False
        with parser.looking_ahead():
            parser.location()
            return bool(self._open) or parser.at(("=", ":", ",")) or self._at_body()

    def _at_body(self) -> bool:
        return self._parser.at("{") and not self._parser.at("{-#") and not self._on_new_line()

    def _at_statement(self) -> bool:
        parser = self._parser
        if parser.at("^") or parser.peek(RESULTS) or parser.peek(_TOP_LEVEL):
            return True
        word = parser.peek(WORD)
        if word and ("." in word.group() or form_for(word.group())):
            return True
        # Only the layout tells these from more of the same op.
        could_be = parser.peek(_GENERIC_OP) or (word and within_foreign_op(parser))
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
        elif not self._open:
            self._note_outside_brackets(token)

    def _note_outside_brackets(self, token: str) -> None:
        parser, name = self._parser, self._draft.name
        if token == ":":
            self._has_colon, self._in_clause = True, False
        elif token.isidentifier() and token not in ("to", "into") and not self._previous:
            self._in_clause |= any(isinstance(part, Nested) for part in self._parts[-3:])
        if self._in_clause:
            return
        self._in_results |= token == "->" and self._has_colon and self._draft.result_count > 0
        if (
            token in ("->", "to", "into")
            or (token == ":" and name in _TYPED_LAST)
            or (token == "in" and parser.at("!stream.resource"))
        ):
            self._results_at = parser.position
        elif token.startswith("@") and name.endswith("func"):
            self._declares_symbol = not name.endswith("_func")

    def _name(self, use: Use) -> None:
        parser = self._parser
        binds = self._previous == "as" or (parser.at("=") and not parser.at("=="))
        if parser.names.knows(use.name) and not binds and not self._declares_symbol:
            self._parts.append(self._tie(use) or use)
            return
        with parser.looking_ahead():
            try:
                type_ = parser.type() if self._open and parser.accept(":") else None
            except InputError:
                type_ = None
        self._parts.append(_Name(use, type_))

    def _tie(self, use: Use) -> Hole | None:
        """An operand that stands where a result's type would is not used a second time."""
        outside = not self._open or self._open == [self._results_at]
        if not (self._in_results and outside and self._previous in ("->", "(", ",")):
            return None
        if any(isinstance(part, _Name) for part in self._parts):
            return None
        names = [part.name for part in self._parts if isinstance(part, Use)]
        return Hole("%", names.index(use.name)) if use.name in names else None

    def _at_region(self) -> bool:
        """Whether the `{` that is next holds ops, and not attributes or a list."""
        parser = self._parser
        with parser.looking_ahead():
            parser.expect("{")
            has_arguments = any(isinstance(part, _Name) for part in self._parts)
            is_dictionary = self._previous == "attributes" or bool(self._open)
            may_be_body = (has_arguments or self._on_new_line()) and not is_dictionary
            if entry := parser.peek(_ENTRY):
                is_op = self._on_new_line() or _TERMINATOR.match(entry.group()) is not None
                return entry.group(1) == "}" and is_op and may_be_body and not parser.at('"')
            if self._previous == "=":
                return False
            if parser.at("}"):
                return may_be_body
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
        parameters = {n.use.name: BlockParameter(n.use, n.type or UNKNOWN) for n in names}
        if self._draft.name == "tfg.func":
            # Each argument of a TensorFlow graph function implies one for its control edge.
            controls = [Use(f"{name}.ctl", self._draft.offset) for name in parameters]
            parameters |= {use.name: BlockParameter(use, UNKNOWN) for use in controls}
        region = parser.region(None if has_header else list(parameters.values()))
        self._draft.regions.append(region)
        self._parts.append(Nested(has_header))
        self._in_clause = False

    def _stated_results(self, end: int) -> list[Type]:
        """The types after the last `->`, `to` or `into`, if no more than a body or attributes
        follow them. Anything else may say that they are not the results'."""
        parser = self._parser
        if self._results_at is None:
            return []
        with parser.looking_ahead():
            parser.advance(self._results_at)
            try:
                if parser.at("("):
                    types = parser.bracketed("(", self._result_type, ")")
                else:
                    types = parser.separated(self._result_type)
            except InputError:
                return []
            return types if parser.last_end == end or parser.peek(_AFTER_RESULTS) else []

    def _result_type(self) -> Type:
        """A type, or IREE's `%tied` or `%tied as type`; then its dynamic sizes, `{%n}`."""
        parser = self._parser
        tied = parser.use() if parser.at("%") else None
        if tied is None or parser.accept("as"):
            type_ = parser.type()
        elif self._in_results and parser.names.knows(tied.name):
            type_ = parser.names.resolve(tied.name, None, tied.offset).type
        else:
            type_ = UNKNOWN
        if parser.at("{%"):
            parser.bracketed("{", parser.use, "}")
        return type_
