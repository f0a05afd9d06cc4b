"""Takes JSON apart without trusting it, and numbers the things that a file refers to."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from irstep.ir.errors import printable

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
Record = dict[str, object]


class DamageError(ValueError):
    """The JSON is not what the format says."""


def _wrong(wanted: str, found: object) -> DamageError:
    shown = type(found).__name__ if isinstance(found, list | dict) else repr(found)[:40]
    return DamageError(f"expected {wanted}, found {'nothing' if found is None else shown}")


def text(data: object) -> str:
    if not isinstance(data, str):
        raise _wrong("a text", data)
    if not data.isascii():
        # Raises for a surrogate that stands for no byte.
        data.encode("utf-8", "surrogateescape")
    return data


def words(data: object) -> str:
    """A text that is shown to people as it is."""
    return printable(text(data))


def integer(data: object) -> int:
    if type(data) is not int:
        raise _wrong("an integer", data)
    return data


def count(data: object, most: int = (1 << 63) - 1) -> int:
    if type(data) is not int or not 0 <= data <= most:
        raise _wrong(f"a number from 0 to {most}", data)
    return data


def real(data: object) -> float:
    if isinstance(data, str) and len(data) == 16:
        return float(struct.unpack(">d", bytes.fromhex(data))[0])
    if not isinstance(data, int | float):
        raise _wrong("a number", data)
    return float(data)


def real_json(value: float) -> float | str:
    """JSON has no infinity or NaN, so these are written as their bits."""
    return float(value) if math.isfinite(value) else struct.pack(">d", value).hex()


def items(data: object, length: int | None = None) -> list[object]:
    """A list that is left out is empty."""
    data = [] if data is None else data
    if not isinstance(data, list) or length not in (None, len(data)):
        raise _wrong("a list" if length is None else f"a list of {length}", data)
    return data


def record(data: object) -> Record:
    if not isinstance(data, dict):
        raise _wrong("an object", data)
    return data


def each(read: Callable[[object], T], data: object) -> tuple[T, ...]:
    return () if data is None else tuple([read(item) for item in items(data)])


def optional(read: Callable[[object], T], data: object) -> T | None:
    return None if data is None else read(data)


def without_empty(fields: Record) -> Record:
    return {k: v for k, v in fields.items() if v is not None and v is not False and v != []}


def lookup(table: Sequence[T], what: str) -> Callable[[object], T]:
    """Reads a reference into `table`."""

    def read(data: object) -> T:
        if type(data) is not int or not 0 <= data < len(table):
            raise _wrong(f"the number of one of {len(table)} {what}", data)
        return table[data]

    return read


class Table(Generic[K]):
    """Gives each distinct thing the next number, and keeps its JSON in `rows`."""

    def __init__(self, write: Callable[[K], object]) -> None:
        self.rows: list[object] = []
        self._write = write
        self._numbers: dict[K, int] = {}

    def take(self) -> list[object]:
        """The rows that are new since the last call."""
        rows, self.rows = self.rows, []
        return rows

    def __call__(self, thing: K) -> int:
        number = self._numbers.get(thing)
        if number is None:
            number = self._numbers[thing] = len(self._numbers)
            self.rows.append(self._write(thing))
        return number
