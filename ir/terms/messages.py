"""Protocol buffers of nothing but integers, in which tf ops hold their dimension numbers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

_VARINT, _PACKED = 0, 2


def _varint(data: list[int]) -> int:
    """Takes one from the front of `data`."""
    number = shift = 0
    while (byte := data.pop(0)) & 0x80:
        number, shift = number | (byte & 0x7F) << shift, shift + 7
    return number | byte << shift


def integer_fields(message: str) -> Mapping[int, list[int]]:
    """The integers of each field. Raises IndexError or ValueError if the message is broken."""
    data = list(message.encode("utf-8", "surrogateescape"))
    found = defaultdict[int, list[int]](list)
    while data:
        number, kind = divmod(_varint(data), 8)
        if number == 0 or kind not in (_VARINT, _PACKED):
            raise ValueError("a field is not of integers")
        first = _varint(data)
        packed = [data.pop(0) for _ in range(first)] if kind == _PACKED else []
        found[number] += [first] if kind == _VARINT else []
        while packed:
            found[number].append(_varint(packed))
    return found
