"""The tables of a flatbuffer, read through the schema's classes with every access checked."""

from __future__ import annotations

import struct
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import flatbuffers
import numpy as np
import tflite

from irstep.ir.elements import Array
from irstep.ir.errors import BinaryError

T = TypeVar("T")
NEWER = f"the file is damaged, or newer than irstep's schema (tflite {tflite.__version__})"
_MOST_READS_PER_BYTE = 8
# LiteRT has added these since the schema library's release.
_LATER_CASES = {
    "TensorType": {19: "INT2", 20: "UINT4", 21: "FLOAT8_E4M3FN", 22: "FLOAT8_E5M2"},
    "BuiltinOperator": {209: "STABLEHLO_CASE"},
}


@dataclass
class File:
    """Many tables may point to one long list, so `reads` is held to a multiple of the size."""

    data: memoryview
    name: str
    reads: int = 0

    def root(self) -> Table:
        if bytes(self.data[4:8]) != b"TFL3":
            place = min(4, len(self.data))
            raise BinaryError("the mark TFL3 of a .tflite file is missing", self.name, place)
        return Table(self, "Model", int.from_bytes(self.data[:4], "little"), 0)


class Table:
    """One table of the schema's class `kind`. Fields have the names of that class's methods."""

    def __init__(self, file: File, kind: str, offset: int, named_at: int) -> None:
        self.file, self.kind, self.offset = file, kind, named_at
        self._spend(1)
        if offset + 4 > len(file.data):
            raise self._beyond(f"a {kind} at byte {offset}")
        self.offset = offset
        self._fields = getattr(tflite, kind)()
        self._fields.Init(file.data, offset)

    def error(self, message: str) -> BinaryError:
        return BinaryError(message, self.file.name, self.offset)

    def has(self, field: str) -> bool:
        """Whether the schema gives this kind of table such a field."""
        return field in fields_of(self.kind)

    def is_list(self, field: str) -> bool:
        return hasattr(self._fields, f"{field}Length")

    def scalar(self, field: str) -> bool | int | float | str:
        value = self._get(field)
        return value if isinstance(value, int | float) else self.text(field)

    def number(self, field: str) -> int:
        value = self._get(field)
        assert isinstance(value, int)
        return value

    def slot(self, index: int) -> int:
        """The field at this place among the table's, which is a 32-bit integer."""
        with self._reading(f"field {index}"):
            flags = flatbuffers.number_types.Int32Flags
            return int(self._fields._tab.GetSlot(4 + 2 * index, 0, flags))

    def case(self, field: str, enum: str) -> str:
        return self.case_of(self.number(field), enum)

    def case_of(self, number: int, enum: str) -> str:
        if number not in cases_of(enum):
            raise self.error(f"there is no {enum} {number}: {NEWER}")
        return cases_of(enum)[number]

    def text(self, field: str) -> str:
        value = self._get(field)
        if not isinstance(value, bytes):
            return ""
        self._spend(len(value) // 8)
        # The schema's classes cut a string short at the end of the file. A whole one ends in NUL.
        if value and self.file.data[-len(value) :] == value:
            raise self._beyond(f"the {field} of a {self.kind}")
        return value.decode(errors="surrogateescape")

    def view(self, field: str) -> Array:
        """A list of numbers, where it lies in the file."""
        value = self._get(f"{field}AsNumpy")
        return value if isinstance(value, np.ndarray) else np.empty(0, np.uint8)

    def numbers(self, field: str) -> list[int]:
        return list(self._listed(field).tolist())

    def reals(self, field: str) -> list[float]:
        return list(self._listed(field).tolist())

    def stored(self, inside: str, offset: str, size: str) -> memoryview:
        """Bytes that are in the list `inside`, or else after the flatbuffer."""
        start, length = self.number(offset), self.number(size)
        if start <= 1:
            return self.view(inside).data
        if start + length > len(self.file.data):
            raise self._beyond(f"the {length:,} bytes from byte {start}")
        return self.file.data[start : start + length]

    def copied(self, data: memoryview) -> bytes:
        self._spend(len(data))
        return bytes(data)

    def table(self, field: str, kind: str = "", *index: int) -> Table | None:
        """A union does not know its `kind`."""
        found = self._get(field, *index)
        if found is None:
            return None
        place = getattr(found, "_tab", found)
        assert isinstance(place, flatbuffers.table.Table)
        return Table(self.file, kind or type(found).__name__, place.Pos, self.offset)

    def union(self, field: str, enum: str) -> Table | None:
        kind = self.case(f"{field}Type", enum)
        return None if kind == "NONE" else self.table(field, kind)

    def tables(self, field: str) -> list[Table]:
        count = self.number(f"{field}Length")
        if count * 4 > len(self.file.data):
            raise self._beyond(f"the {count:,} {field} of a {self.kind}")
        return [found for index in range(count) if (found := self.table(field, "", index))]

    def pick(self, items: Sequence[T], index: int, noun: str) -> T:
        if not 0 <= index < len(items):
            raise self.error(f"this {self.kind} names {noun} {index}, of only {len(items)}")
        return items[index]

    def refuse_newer_fields(self) -> None:
        """For a table in which an unknown field would change the meaning."""
        data = self.file.data
        start = self.offset - int.from_bytes(data[self.offset :][:4], "little", signed=True)
        if not 0 <= start < len(data):
            raise self._beyond(f"the fields of a {self.kind}")
        size = int.from_bytes(data[start:][:2], "little")
        if any(self.copied(data[start + 4 + 2 * _slots(self.kind) : start + size])):
            raise self.error(f"this {self.kind} has an unknown field: {NEWER}")

    def _listed(self, field: str) -> Array:
        values = self.view(field)
        self._spend(values.size)
        return values

    def _get(self, method: str, *index: int) -> object:
        with self._reading(method):
            return getattr(self._fields, method)(*index)

    @contextmanager
    def _reading(self, method: str) -> Iterator[None]:
        try:
            yield
        except (struct.error, TypeError, ValueError):
            field = method.removesuffix("AsNumpy").removesuffix("Length")
            raise self._beyond(f"the {field} of a {self.kind}") from None

    def _beyond(self, what: str) -> BinaryError:
        size = len(self.file.data)
        return self.error(f"the file is cut off or damaged: its {size:,} bytes do not hold {what}")

    def _spend(self, reads: int) -> None:
        self.file.reads += reads
        if self.file.reads > _MOST_READS_PER_BYTE * len(self.file.data):
            raise self.error("the file is damaged: its tables name the same data over and over")


@cache
def cases_of(enum: str) -> dict[int, str]:
    entries = vars(getattr(tflite, enum)).items()
    cases = {n: name for name, n in entries if isinstance(n, int) and not name.startswith("_")}
    return _LATER_CASES.get(enum, {}) | cases


@cache
def fields_of(kind: str) -> list[str]:
    """Each has a function that adds it, beside the class."""
    return [name for name in vars(getattr(tflite, kind)) if f"{kind}Add{name}" in _beside(kind)]


@cache
def _slots(kind: str) -> int:
    builder = flatbuffers.Builder(0)
    start = _beside(kind)[f"{kind}Start"]
    assert callable(start)
    start(builder)
    return len(builder.current_vtable)


def _beside(kind: str) -> dict[str, object]:
    return vars(sys.modules[getattr(tflite, kind).__module__])
