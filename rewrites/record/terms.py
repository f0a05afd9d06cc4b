"""Turns a recording's terms into types, attributes and locations, each when it is first needed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from irstep.ir.attributes import Attribute, StringAttr, TextAttr
from irstep.ir.core import DISCARDABLE, WHOLE_PROPERTIES, Attributes
from irstep.ir.dense import DenseAttr
from irstep.ir.errors import InputError, Source
from irstep.ir.location import Location
from irstep.ir.syntax.extent import Extents
from irstep.ir.syntax.parser import CACHED_MAPS
from irstep.ir.syntax.terms import Terms as Grammar
from irstep.ir.types import TextType, Type
from irstep.rewrites.saved import fields as f

if TYPE_CHECKING:
    from irstep.ir.elements import Array

Weights = Callable[[str, Type], "Array"]
"""Gives the values that are stored under a name."""


class Terms:
    """Any thread may ask. What irstep's grammar does not know is kept as text."""

    def __init__(self, table: Sequence[list[object]], weights: Weights) -> None:
        self._table, self._weights = table, weights
        self.type = cache(self._type)
        self.attribute = cache(self._attribute)
        self.attributes = cache(self._attributes)
        self.location = cache(self._location)

    def name(self, number: int) -> str:
        name = self.attribute(number)
        if not isinstance(name, StringAttr):
            raise f.DamageError("a name is not a string")
        return name.value

    def _text(self, number: int) -> str:
        return f.text(self._table[number][1])

    def _type(self, number: int) -> Type:
        return _parsed_type(self._text(number))

    def _attribute(self, number: int) -> Attribute:
        if self._table[number][0] == "weights":
            type_, name = self.type(number), f.text(self._table[number][2])
            return DenseAttr(type_, partial(self._weights, name, type_))
        text = self._text(number)
        try:
            return _grammar(text).attribute(0, len(text))
        except InputError:
            return TextAttr(text)

    def _location(self, number: int) -> Location | None:
        text = self._text(number)
        return None if text == "unknown" else Location(text)

    def _attributes(self, properties: int | None, plain: int) -> tuple[Attributes, frozenset[str]]:
        """An op's attributes, and the names of those that are properties."""
        inherent: dict[str, Attribute] = {}
        if properties is not None and self._table[properties][0] == "entries":
            inherent = self._entries(properties)
        elif properties is not None:
            inherent = {WHOLE_PROPERTIES: self.attribute(properties)}
        others = {
            name + DISCARDABLE if name in inherent else name: value
            for name, value in self._entries(plain).items()
            if name != CACHED_MAPS
        }
        return inherent | others, frozenset(inherent)

    def _entries(self, number: int) -> dict[str, Attribute]:
        numbers = f.each(f.count, self._table[number][1:])
        pairs = zip(numbers[::2], numbers[1::2], strict=True)
        return {self.name(key): self.attribute(value) for key, value in pairs}


def _grammar(text: str) -> Grammar:
    return Grammar(Extents(Source("the recording", text), len(text)), 0)


@cache
def _parsed_type(text: str) -> Type:
    try:
        return _grammar(text).type(0, len(text))
    except InputError:
        return TextType(text)
