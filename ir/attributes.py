"""Attributes. They are immutable, compare by value and print as MLIR prints them."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from .types import F32, F64, I64, ScalarType, Type

Plain: TypeAlias = "bool | int | float | str | Type | Attribute | tuple[Plain, ...]"
"""An attribute as Python data. What has no plainer form stays an Attribute."""

_BARE_NAME = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)", re.DOTALL)
_NAMED_ESCAPES = {b"n": b"\n", b"t": b"\t", b'"': b'"', b"\\": b"\\"}
_STRUCT_CODES = {"f16": "<e", "f32": "<f", "f64": "<d"}


def quote(text: str) -> str:
    """`text` as an MLIR string literal. Bytes that are not UTF-8 travel as surrogates."""
    escaped = _NEEDS_ESCAPE.sub(
        lambda found: b"\\\\" if found.group() == b"\\" else b"\\%02X" % found.group()[0],
        text.encode("utf-8", "surrogateescape"),
    )
    return f'"{escaped.decode()}"'


def unquote(literal: str) -> str:
    """The text of an MLIR string literal. Raises ValueError on an unknown escape."""

    def resolve(found: re.Match[bytes]) -> bytes:
        code = found.group(1)
        if len(code) == 2:
            return bytes([int(code, 16)])
        if code not in _NAMED_ESCAPES:
            raise ValueError(f"unknown escape \\{code.decode(errors='replace')} in a string")
        return _NAMED_ESCAPES[code]

    body = literal[1:-1]
    if "\\" not in body:
        return body
    raw = _ESCAPE.sub(resolve, body.encode("utf-8", "surrogateescape"))
    return raw.decode("utf-8", "surrogateescape")


def bare_or_quoted(name: str) -> str:
    return name if _BARE_NAME.fullmatch(name) else quote(name)


class Attribute:
    """The base of all attributes."""

    @property
    def plain(self) -> Plain:
        return self


@dataclass(frozen=True)
class UnitAttr(Attribute):
    @property
    def plain(self) -> bool:
        return True

    def __str__(self) -> str:
        return "unit"


@dataclass(frozen=True)
class BoolAttr(Attribute):
    value: bool

    @property
    def plain(self) -> bool:
        return self.value

    def __str__(self) -> str:
        return "true" if self.value else "false"


@dataclass(frozen=True)
class IntAttr(Attribute):
    value: int
    type: Type = I64

    @property
    def plain(self) -> int:
        return self.value

    def __str__(self) -> str:
        return f"{self.value} : {self.type}"


@dataclass(frozen=True, eq=False)
class FloatAttr(Attribute):
    """A float; `literal` keeps the spelling that was read."""

    value: float
    type: Type = F32
    literal: str = ""

    @property
    def plain(self) -> float:
        """The value, rounded as its type stores it."""
        code = _STRUCT_CODES.get(str(self.type), "<d")
        try:
            return float(struct.unpack(code, struct.pack(code, self.value))[0])
        except OverflowError:
            return math.copysign(math.inf, self.value)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FloatAttr):
            return NotImplemented
        return (self.type, repr(self.plain)) == (other.type, repr(other.plain))

    def __hash__(self) -> int:
        return hash((self.type, repr(self.plain)))

    def __str__(self) -> str:
        return f"{self.literal or float_literal(self.value, self.type)} : {self.type}"


@dataclass(frozen=True)
class StringAttr(Attribute):
    value: str
    type: Type | None = None

    @property
    def plain(self) -> str:
        return self.value

    def __str__(self) -> str:
        return quote(self.value) + (f" : {self.type}" if self.type else "")


@dataclass(frozen=True)
class TypeAttr(Attribute):
    value: Type

    @property
    def plain(self) -> Type:
        return self.value

    def __str__(self) -> str:
        return str(self.value)


@dataclass(frozen=True)
class SymbolAttr(Attribute):
    """`@outer::@inner`. Its plain form is the last name."""

    path: tuple[str, ...]

    @property
    def plain(self) -> str:
        return self.path[-1]

    def __str__(self) -> str:
        return "::".join(f"@{bare_or_quoted(name)}" for name in self.path)


@dataclass(frozen=True)
class ListAttr(Attribute):
    items: tuple[Attribute, ...]

    @property
    def plain(self) -> tuple[Plain, ...]:
        return tuple(item.plain for item in self.items)

    def __str__(self) -> str:
        # Inside a list MLIR leaves the default integer type out.
        texts = (
            str(item.value) if isinstance(item, IntAttr) and item.type == I64 else str(item)
            for item in self.items
        )
        return f"[{', '.join(texts)}]"


@dataclass(frozen=True)
class ArrayAttr(Attribute):
    """`array<i64: 1, 2>`."""

    element: Type
    values: tuple[int | float, ...]

    @property
    def plain(self) -> tuple[int | float, ...]:
        return self.values

    def __str__(self) -> str:
        texts = (
            float_literal(value, self.element) if isinstance(value, float) else str(value).lower()
            for value in self.values
        )
        body = f": {', '.join(texts)}" if self.values else ""
        return f"array<{self.element}{body}>"


@dataclass(frozen=True)
class DictAttr(Attribute):
    entries: Mapping[str, Attribute] = field(hash=False)

    def __str__(self) -> str:
        return dictionary_text(self.entries)


@dataclass(frozen=True)
class TextAttr(Attribute):
    """An attribute kept as written: `#tf_type.shape<…>`, `loc(…)`."""

    text: str
    type: Type | None = None

    def __str__(self) -> str:
        return self.text + (f" : {self.type}" if self.type else "")


def dictionary_text(entries: Mapping[str, Attribute]) -> str:
    texts = (
        bare_or_quoted(name) + ("" if isinstance(value, UnitAttr) else f" = {value}")
        for name, value in entries.items()
    )
    return f"{{{', '.join(texts)}}}"


def float_literal(value: float, type_: Type) -> str:
    """The shortest of MLIR's spellings that reads back as `value`; inf and NaN are bits."""
    if not math.isfinite(value):
        from .elements import float_to_bits

        bits = type_.bits if isinstance(type_, ScalarType) else None
        return f"0x{float_to_bits(value, type_):0{(bits or 64) // 4}X}"
    for digits in (6, 8):
        text = f"{value:.{digits}e}"
        if FloatAttr(float(text), type_) == FloatAttr(value, type_):
            return text
    return f"{value:.{16 if type_ == F64 else 8}e}"


def symbols_in(attributes: Iterable[Attribute | None]) -> Iterator[SymbolAttr]:
    """Those among `attributes` and in their lists, once for each mention."""
    for attribute in attributes:
        if isinstance(attribute, SymbolAttr):
            yield attribute
        elif isinstance(attribute, ListAttr):
            yield from symbols_in(attribute.items)
