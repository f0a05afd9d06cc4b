"""Finds where MLIR bytecode is cut off or damaged, since MLIR's own errors name no byte."""

from __future__ import annotations

from irstep.ir.errors import BinaryError

_NEWEST_VERSION = 6
_FIRST_WITH_PROPERTIES = 5
_PROPERTIES = _LAST_SECTION = 8
_ALIGNED = 0x80
_NEEDED = {0, 1, 2, 3, 4}


def check_sections(data: memoryview, name: str) -> None:
    """The file is a mark, a version, a producer and sections, each with a number and a length."""

    def number(start: int) -> tuple[int, int]:
        """The zeros at the low end of the first byte count the bytes that follow it."""
        first = data[start] if start < len(data) else 1
        size = (first & -first).bit_length() or 9
        return int.from_bytes(data[start : start + size], "little") >> min(size, 8), start + size

    version, place = number(4)
    if version > _NEWEST_VERSION:
        # Only the user's MLIR can tell whether it reads this.
        return
    place += bytes(data[place : place + 256]).find(0) + 1
    seen = set()
    while place < len(data):
        start, kind = place, data[place] & ~_ALIGNED
        if kind > _LAST_SECTION or kind in seen:
            raise BinaryError(
                f"the bytecode is damaged: no section {kind} can start here", name, start
            )
        seen.add(kind)
        length, place = number(place + 1)
        if data[start] & _ALIGNED:
            alignment, place = number(place)
            place += -place % max(alignment, 1)
        place += length
        if place > len(data):
            message = (
                f"the bytecode is cut off: this section needs {place:,} bytes, of {len(data):,}"
            )
            raise BinaryError(message, name, start)
    if not seen >= _NEEDED or (version >= _FIRST_WITH_PROPERTIES and _PROPERTIES not in seen):
        raise BinaryError("the bytecode is cut off: sections are missing", name, len(data))
