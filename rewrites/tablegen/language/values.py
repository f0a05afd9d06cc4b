"""TableGen's values. A record works out a field when it is first asked for it, so that the
thousands of ops in an include cost nothing until a rule names one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from irstep.ir.errors import InputError, Source

Datum: TypeAlias = "int | str | tuple[Datum, ...] | Dag | Record | None"
"""A bit is an int, a code block a str, a list a tuple, and `?` is None."""


@dataclass(frozen=True, slots=True)
class SourcePlace:
    source: Source
    offset: int
    length: int = 1

    @property
    def line(self) -> int:
        return self.source.position(self.offset)[0]

    def error(self, message: str) -> InputError:
        return InputError(message, self.source, self.offset, self.length)


@dataclass(frozen=True, slots=True)
class Entry:
    """A dag's operator or one of its arguments: `value:$name`."""

    value: Datum
    name: str | None
    place: SourcePlace = field(compare=False)


@dataclass(frozen=True, slots=True)
class Dag:
    operator: Entry
    arguments: tuple[Entry, ...]


class Lazy:
    """A value that is worked out once, when it is first needed."""

    __slots__ = ("_busy", "_make", "_value", "place")

    def __init__(self, make: Callable[[], Datum], place: SourcePlace) -> None:
        self._make: Callable[[], Datum] | None = make
        self._value: Datum = None
        self._busy = False
        self.place = place

    def get(self) -> Datum:
        if self._make is not None:
            if self._busy:
                raise self.place.error("this value is defined by itself")
            self._busy = True
            try:
                self._value, self._make = self._make(), None
            finally:
                self._busy = False
        return self._value


@dataclass(eq=False, repr=False)
class Record:
    """A `def`, or an instance such as `HasRank<2>`, which has no name but a `template`.

    `fill` enters its fields. `instantiated` is the `defm` or loop that made it.
    """

    name: str
    classes: frozenset[str]
    place: SourcePlace
    fill: Callable[[Record, dict[str, Lazy]], None]
    template: tuple[str, tuple[Lazy, ...]] | None = None
    instantiated: SourcePlace | None = None
    _fields: dict[str, Lazy] | None = None

    @property
    def fields(self) -> dict[str, Lazy]:
        if self._fields is None:
            self._fields = {}
            try:
                self.fill(self, self._fields)
            except InputError:
                self._fields = None
                raise
        return self._fields

    def is_a(self, name: str) -> bool:
        return name in self.classes

    def get(self, name: str) -> Datum:
        """A field's value; None if it is unset or absent."""
        found = self.fields.get(name)
        return None if found is None else found.get()

    def text(self, name: str) -> str:
        value = self.get(name)
        if value is None or isinstance(value, str):
            return value or ""
        raise self._mistyped(name, "a string")

    def items(self, name: str) -> tuple[Datum, ...]:
        value = self.get(name)
        if value is None or isinstance(value, tuple):
            return value or ()
        raise self._mistyped(name, "a list")

    def record(self, name: str) -> Record:
        if isinstance(value := self.get(name), Record):
            return value
        raise self._mistyped(name, "a record")

    def dag(self, name: str) -> Dag:
        if isinstance(value := self.get(name), Dag):
            return value
        raise self._mistyped(name, "a dag")

    def _mistyped(self, name: str, kind: str) -> InputError:
        return self.place.error(f"the field {name} is {spell(self.get(name))}, needs to be {kind}")

    def __repr__(self) -> str:
        return spell(self)


def spell(value: Datum) -> str:
    """A value as it would be written."""
    if isinstance(value, Record):
        if value.template is None:
            return value.name
        name, arguments = value.template
        return f"{name}<{', '.join(spell(argument.get()) for argument in arguments)}>"
    if isinstance(value, Dag):
        arguments_text = ", ".join(map(_spell_entry, value.arguments))
        return f"({_spell_entry(value.operator)} {arguments_text}".rstrip() + ")"
    if isinstance(value, tuple):
        return f"[{', '.join(map(spell, value))}]"
    if isinstance(value, str):
        return '"' + value.replace('"', '\\"') + '"'
    return "?" if value is None else str(value)


def _spell_entry(entry: Entry) -> str:
    if entry.name is None:
        return spell(entry.value)
    return f"${entry.name}" if entry.value is None else f"{spell(entry.value)}:${entry.name}"


def as_text(value: Datum) -> str:
    """What `#` and `!cast<string>` make of a value. Raises TypeError if nothing."""
    if isinstance(value, Record):
        return value.name or spell(value)
    if isinstance(value, int | str):
        return str(value)
    raise TypeError(f"{spell(value)} cannot be made a string")
