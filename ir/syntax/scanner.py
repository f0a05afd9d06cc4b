"""A position in a module's text, and the small pieces that can be read there."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from irstep.ir.attributes import Attribute, DictAttr, SymbolAttr, unquote
from irstep.ir.core import NO_ATTRIBUTES, WHOLE_PROPERTIES, Attributes
from irstep.ir.errors import InputError, Source
from irstep.ir.location import Location
from irstep.ir.types import I64, FunctionType, Type

from .extent import SPACE, Extents
from .literals import integer_fits
from .terms import Terms

T = TypeVar("T")

VALUE_NAME = r"%(?:\d+|[A-Za-z_$.-][\w$.-]*)"
USE = re.compile(rf"({VALUE_NAME}(?:#\d+)?)", re.ASCII)
WORD = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
RESULTS = re.compile(rf"{VALUE_NAME}(?:\s*:\s*\d+)?(?:\s*,\s*{VALUE_NAME}(?:\s*:\s*\d+)?)*\s*=")
_INTEGER = re.compile(r"-?\s*(?:0x[0-9A-Fa-f]{1,40}|\d{1,40})(?![\d.])", re.ASCII)
_NEXT_OPERAND = re.compile(r",\s*(?://[^\n]*\n\s*)*(?=%)")
_LOCATION = re.compile(r"loc\s*(?=\()")


class Use(NamedTuple):
    """A value's name, and where it stands."""

    name: str
    offset: int


class UnexpectedError(InputError):
    """The next token is not the one that is `wanted`, nor any of the `keywords` tried there."""

    def __init__(self, error: InputError, wanted: str, keywords: list[str]) -> None:
        super().__init__(error.message, error.source, error.offset, error.length)
        self.wanted = wanted
        self.keywords = keywords


class OtherSyntaxError(InputError):
    """The text may well be right, but irstep's form does not cover it."""


class Scanner:
    """`position` always rests on a token: space and comments are skipped after each read."""

    def __init__(self, source: Source, start: int, end: int) -> None:
        self.source = source
        self.text = source.text
        self.extents = Extents(source, end)
        self.terms = Terms(self.extents, start)
        self.location_aliases: dict[str, str] = {}
        self.end = end
        self._tried: deque[tuple[int, str]] = deque(maxlen=16)
        self.last_end = self.position = start
        self.advance(start)

    def advance(self, to: int) -> None:
        """Finish a token at `to`."""
        self.last_end = to
        found = SPACE.match(self.text, to, self.end)
        self.position = found.end() if found else to

    @property
    def at_end(self) -> bool:
        return self.position >= self.end

    def at(self, text: str | tuple[str, ...]) -> bool:
        return self.text.startswith(text, self.position, self.end)

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.position, self.end)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = self.peek(pattern)
        if found:
            self.advance(found.end())
        return found

    @contextmanager
    def looking_ahead(self) -> Iterator[None]:
        """What is read within is read again afterwards."""
        saved = self.position, self.last_end
        try:
            yield
        finally:
            self.position, self.last_end = saved

    def at_keyword(self, token: str) -> bool:
        """Whether `token` is next, and is not just the start of a longer word."""
        if self.at(token):
            word = self.peek(WORD)
            if word is None or word.end() <= self.position + len(token):
                return True
        self._tried.append((self.position, token))
        return False

    def at_operand(self) -> bool:
        """Whether a value is next that does not open the next statement."""
        return self.at("%") and self.peek(RESULTS) is None

    def at_empty_region(self) -> bool:
        return self.at("{") and self.text.startswith(
            "}", self.extents.after_space(self.position + 1), self.end
        )

    def accept(self, token: str) -> bool:
        """Read a sign or a whole keyword, if it is next."""
        if not self.at_keyword(token):
            return False
        self.advance(self.position + len(token))
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.expected(f"'{token}'")

    def expected(self, what: str) -> InputError:
        error = self.extents.expected(what, self.position)
        tried = [token for position, token in self._tried if position == self.position]
        return error if self.at_end else UnexpectedError(error, what, tried)

    def error(self, message: str, offset: int, length: int = 1) -> InputError:
        return InputError(message, self.source, offset, length)

    def separated(self, read: Callable[[], T]) -> list[T]:
        """One or more items, between commas."""
        items = [read()]
        while self.accept(","):
            items.append(read())
        return items

    def bracketed(self, opener: str, read: Callable[[], T], closer: str) -> list[T]:
        """Any number of items, between commas, in brackets."""
        start = self.position
        self.expect(opener)
        items = [] if self.at(closer) else self.separated(read)
        if self.at_end:
            raise self.extents.cut_off(
                f"the '{opener}' at {self.extents.where(start)} is still open"
            )
        if not self.accept(closer):
            raise self.expected(f"',' or '{closer}'")
        return items

    def use(self) -> Use:
        found = self.take(USE)
        if found is None:
            raise self.expected("a value, such as %0")
        return Use(found.group(), found.start())

    def uses(self) -> list[Use]:
        """Any number of values. A comma that leads to something else is left unread."""
        if not self.at_operand():
            return []
        uses = [self.use()]
        while self.take(_NEXT_OPERAND):
            uses.append(self.use())
        return uses

    def assignment(self) -> tuple[Use, Use]:
        """`%argument = %value`."""
        name = self.use()
        self.expect("=")
        return name, self.use()

    def integer(self, type_: Type = I64) -> int:
        found = self.take(_INTEGER)
        if found is None:
            raise self.expected("an integer")
        text = "".join(found.group().split())
        value = int(text, 16 if "x" in text else 10)
        if not integer_fits(value, type_):
            raise self.error(f"{text} does not fit {type_}", found.start(), len(text))
        return value

    def integers(self, type_: Type = I64) -> list[int]:
        return self.bracketed("[", lambda: self.integer(type_), "]")

    def string(self) -> str:
        start = self.position
        if not self.at('"'):
            raise self.expected("a string")
        self.advance(self.extents.string(start))
        try:
            return unquote(self.text[start : self.last_end])
        except ValueError as error:
            raise self.error(str(error), start) from None

    def type(self) -> Type:
        start = self.position
        self.advance(self.extents.type(start))
        return self.terms.type(start, self.last_end)

    def function_type(self) -> FunctionType:
        start = self.position
        type_ = self.type() if self.at(("(", "!")) else None
        if not isinstance(type_, FunctionType):
            raise self.extents.expected("a signature, such as (f32) -> f32", start)
        return type_

    def arrow_types(self) -> list[Type]:
        """The types of a `-> t` or `-> (t, …)` that is next, or none."""
        if not self.accept("->"):
            return []
        return self.bracketed("(", self.type, ")") if self.at("(") else [self.type()]

    def attribute(self, typed: bool = True) -> Attribute:
        """Without `typed`, a `: type` that follows is left unread."""
        start = self.position
        self.advance(self.extents.attribute(start, typed))
        return self.terms.attribute(start, self.last_end)

    def symbol(self) -> SymbolAttr:
        attribute = self.attribute() if self.at("@") else None
        if not isinstance(attribute, SymbolAttr):
            raise self.expected("a symbol, such as @main")
        return attribute

    def dictionary(self) -> Attributes:
        """The `{…}` that is next, or nothing."""
        if not self.at("{") or self.at("{-#"):
            return NO_ATTRIBUTES
        attribute = self.attribute()
        assert isinstance(attribute, DictAttr)
        return attribute.entries

    def properties(self) -> Attributes:
        """The `<{…}>` that is next, or nothing. Any other attribute is the one entry."""
        if not self.accept("<"):
            return NO_ATTRIBUTES
        given = self.attribute()
        self.expect(">")
        return given.entries if isinstance(given, DictAttr) else {WHOLE_PROPERTIES: given}

    def location(self) -> Location | None:
        """The `loc(…)` that is next, if any."""
        found = self.peek(_LOCATION)
        if found is None:
            return None
        self.advance(self.extents.brackets(found.end()))
        return Location(self.text[found.end() + 1 : self.last_end - 1], self.location_aliases)
