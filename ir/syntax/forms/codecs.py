"""The short ways in which custom forms spell one attribute: `[1, 2]`, `GE`, `fastmath<fast>`."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from irstep.ir.attributes import (
    ArrayAttr,
    Attribute,
    BoolAttr,
    FloatAttr,
    IntAttr,
    ListAttr,
    StringAttr,
    SymbolAttr,
    TypeAttr,
    UnitAttr,
)
from irstep.ir.dense import DenseAttr
from irstep.ir.errors import ValuesUnknownError
from irstep.ir.syntax.dialect_terms import dialect_attribute
from irstep.ir.syntax.extent import NUMBER
from irstep.ir.syntax.scanner import WORD
from irstep.ir.terms.attributes import EnumAttr
from irstep.ir.types import F64, I1, I32, I64, INDEX, ScalarType, Type, tensor

if TYPE_CHECKING:
    from irstep.ir.syntax.parser import Parser
    from irstep.ir.syntax.printer import Printer

_LONGEST_LIST = 4096
_MNEMONIC = re.compile(r"#[\w.]+(?=<)")


class Codec(ABC):
    def starts(self, parser: Parser) -> bool:
        """Whether the attribute is next, where it is optional."""
        return True

    @abstractmethod
    def read(self, parser: Parser) -> Attribute: ...

    @abstractmethod
    def write(self, printer: Printer, value: Attribute) -> str | None:
        """None if reading the text would not give `value`."""


def type_of_attribute(value: Attribute | None) -> Type | None:
    type_ = I1 if isinstance(value, BoolAttr) else getattr(value, "type", None)
    return type_ if isinstance(type_, Type) else None


def list_text(items: Sequence[object]) -> str:
    return f"[{', '.join(map(str, items)).lower()}]"


def dense_of(values: Sequence[int], shape: Sequence[int], element: Type) -> DenseAttr:
    """The constant as MLIR would print it, made without NumPy, which is slow to import."""
    texts = [str(bool(value) if element == I1 else value).lower() for value in values]
    if len(set(texts)) > 1:
        for length in reversed(shape):
            texts = [list_text(texts[i : i + length]) for i in range(0, len(texts), length)]
    return DenseAttr(tensor(shape, element), texts[0] if texts else "")


def integers_of(value: Attribute | None, element: Type) -> list[int] | None:
    """The flattened values of a small dense constant of `element`."""
    if not isinstance(value, DenseAttr) or value.type.element != element:
        return None
    try:
        small = (value.type.size or 0) <= _LONGEST_LIST
        return list(value.array().reshape(-1).tolist()) if small else None
    except ValuesUnknownError:
        return None


@dataclass(frozen=True)
class Whole(Codec):
    """An attribute of `kind`, in its usual spelling but with no `: type`."""

    kind: type[Attribute]
    what: str

    def starts(self, parser: Parser) -> bool:
        return self.kind is not StringAttr or parser.at('"')

    def read(self, parser: Parser) -> Attribute:
        start = parser.position
        value = parser.attribute(typed=False)
        if not isinstance(value, self.kind):
            raise parser.extents.expected(self.what, start)
        return value

    def write(self, printer: Printer, value: Attribute) -> str | None:
        untyped = getattr(value, "type", None) is None
        return str(value) if isinstance(value, self.kind) and untyped else None


class Typed(Codec):
    """A value with its type: `dense<1> : tensor<i32>`."""

    def read(self, parser: Parser) -> Attribute:
        start = parser.position
        value = parser.attribute()
        if type_of_attribute(value) is None:
            raise parser.error("this value needs a type", start)
        return value

    def write(self, printer: Printer, value: Attribute) -> str | None:
        return None if type_of_attribute(value) is None else printer.attribute(value)


class Anything(Codec):
    """An attribute in its usual spelling, before a closing bracket."""

    def starts(self, parser: Parser) -> bool:
        return not parser.at(")")

    def read(self, parser: Parser) -> Attribute:
        return parser.attribute()

    def write(self, printer: Printer, value: Attribute) -> str | None:
        return printer.attribute(value)


@dataclass(frozen=True)
class Integer(Codec):
    type: Type

    def read(self, parser: Parser) -> Attribute:
        return IntAttr(parser.integer(self.type), self.type)

    def write(self, printer: Printer, value: Attribute) -> str | None:
        return str(value.value) if isinstance(value, IntAttr) and value.type == self.type else None


class FloatCodec(Codec):
    def read(self, parser: Parser) -> Attribute:
        found = parser.peek(NUMBER)
        if found is None or "." not in found.group():
            raise parser.expected("a float, such as 1.0")
        return parser.attribute(typed=False)

    def write(self, printer: Printer, value: Attribute) -> str | None:
        text = str(value).partition(" : ")[0]
        return text if isinstance(value, FloatAttr) and value.type == F64 and "." in text else None


@dataclass(frozen=True)
class Integers(Codec):
    """`[1, 2]`, which is stored as an `array<…>` or, with `dense`, as a tensor."""

    element: Type
    dense: bool = False

    def read(self, parser: Parser) -> Attribute:
        if self.element == I1:
            values: list[int] = parser.bracketed("[", lambda: self._flag(parser), "]")
        else:
            values = parser.integers(self.element)
        if self.dense:
            return dense_of(values, [len(values)], self.element)
        return ArrayAttr(self.element, tuple(values))

    def _flag(self, parser: Parser) -> bool:
        return parser.accept("true") or (not parser.accept("false") and parser.integer() != 0)

    def write(self, printer: Printer, value: Attribute) -> str | None:
        if self.dense:
            values = integers_of(value, self.element)
            flat = isinstance(value, DenseAttr) and value.type.rank == 1
            return list_text(values) if values is not None and flat else None
        fits = isinstance(value, ArrayAttr) and value.element == self.element
        return list_text(value.values) if fits and isinstance(value, ArrayAttr) else None


@dataclass(frozen=True)
class Keyword(Codec):
    """A word whose presence stands for `value`."""

    word: str
    value: Attribute = UnitAttr()  # noqa: RUF009

    def starts(self, parser: Parser) -> bool:
        return parser.at_keyword(self.word)

    def read(self, parser: Parser) -> Attribute:
        parser.expect(self.word)
        return self.value

    def write(self, printer: Printer, value: Attribute) -> str | None:
        return self.word if value == self.value else None


class OneOf(Codec):
    """One of several words, each of which stands for an attribute."""

    def __init__(self, values: dict[str, Attribute]) -> None:
        self._values = values
        self._words = {value: word for word, value in values.items()}

    @classmethod
    def numbered(cls, words: str, type_: Type) -> OneOf:
        return cls({word: IntAttr(index, type_) for index, word in enumerate(words.split())})

    @classmethod
    def of_dialect(cls, dialect: str, kind: str, words: str) -> OneOf:
        return cls({word: EnumAttr(dialect, kind, word) for word in words.split()})

    def starts(self, parser: Parser) -> bool:
        found = parser.peek(WORD)
        return found is not None and found.group() in self._values

    def read(self, parser: Parser) -> Attribute:
        start = parser.position
        if parser.at(("#", '"')):
            given = parser.attribute(typed=False)
            word = given.value if isinstance(given, StringAttr) else self._words.get(given)
        else:
            word = found.group() if (found := parser.take(WORD)) else None
        if word not in self._values:
            raise parser.extents.expected(f"one of {', '.join(self._values)}", start)
        return self._values[word]

    def write(self, printer: Printer, value: Attribute) -> str | None:
        return self._words.get(value)


@dataclass(frozen=True)
class Each(Codec):
    """`[a, b]`, each in the spelling of `item`."""

    item: Codec

    def read(self, parser: Parser) -> Attribute:
        return ListAttr(tuple(parser.bracketed("[", lambda: self.item.read(parser), "]")))

    def write(self, printer: Printer, value: Attribute) -> str | None:
        if not isinstance(value, ListAttr):
            return None
        texts = [self.item.write(printer, item) for item in value.items]
        return None if None in texts else f"[{', '.join(filter(None, texts))}]"


@dataclass(frozen=True)
class Stripped(Codec):
    """The `<…>` of the dialect attribute `mnemonic`."""

    mnemonic: str

    def read(self, parser: Parser) -> Attribute:
        if parser.at(f"{self.mnemonic}<"):
            parser.take(_MNEMONIC)
        start = parser.position
        if not parser.at("<"):
            raise parser.expected("'<'")
        parser.advance(parser.extents.brackets(start))
        body = re.sub(r"//[^\n]*", "", parser.text[start + 1 : parser.last_end - 1])
        return dialect_attribute(f"{self.mnemonic}<{' '.join(body.split())}>")

    def write(self, printer: Printer, value: Attribute) -> str | None:
        text = str(value)
        fits = text.startswith(f"{self.mnemonic}<") and text.endswith(">")
        return text.removeprefix(self.mnemonic) if fits else None


class SymbolName(Codec):
    """A string that is spelled as a symbol."""

    def read(self, parser: Parser) -> Attribute:
        return StringAttr(parser.symbol().plain)

    def write(self, printer: Printer, value: Attribute) -> str | None:
        if not isinstance(value, StringAttr) or value.type is not None:
            return None
        return str(SymbolAttr((value.value,)))


CODECS: dict[str, Codec] = {
    **{str(type_): Integer(type_) for type_ in (I32, I64, INDEX)},
    **{name: Integer(ScalarType(name)) for name in ("ui32", "ui64")},
    "f64": FloatCodec(),
    "i32s": Integers(I32),
    "i64s": Integers(I64),
    "bool": Whole(BoolAttr, "true or false"),
    "string": Whole(StringAttr, "a string"),
    "symbol": Whole(SymbolAttr, "a symbol, such as @main"),
    "list": Whole(ListAttr, "a list"),
    "name": SymbolName(),
    "typed": Typed(),
    "type": Whole(TypeAttr, "a type"),
    "any": Anything(),
}
