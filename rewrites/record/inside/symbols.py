"""Finds functions in a loaded ELF library, those that it does not export too."""

from __future__ import annotations

import ctypes
import mmap
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path

_SYMBOL_TABLES = (11, 2)
_SYMBOL = struct.Struct("<IBBHQQ")
_SECTION = struct.Struct("<IIQQQQIIQQ")

Found = dict[str, tuple[str, int]]
"""By our name for a function: its mangled name and its offset, 0 if another library has it."""


def loaded(name: str) -> str | None:
    """The path of the library in this process whose file name starts with `name`."""
    maps = Path("/proc/self/maps").read_text(errors="surrogateescape")
    paths = (line[line.index("/") :] for line in maps.splitlines() if f"/{name}" in line)
    return next((path for path in paths if Path(path).name.startswith(name)), None)


def find(path: str, wanted: Mapping[str, str]) -> Found:
    """The functions whose mangled names start as `wanted` says. Those not there are left out."""
    library, found = ctypes.CDLL(path), {}
    with Path(path).open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        for key, start in wanted.items():
            symbol = (start, 0) if hasattr(library, start) else next(_defined(data, start), None)
            if symbol is not None:
                found[key] = symbol
    return found


def addresses(path: str, found: Found) -> dict[str, int]:
    library = ctypes.CDLL(path)
    # A handle is a link_map, which opens with the load address.
    base = ctypes.c_size_t.from_address(library._handle).value
    return {
        key: base + offset if offset else ctypes.cast(library[name], ctypes.c_void_p).value or 0
        for key, (name, offset) in found.items()
    }


def thread_state() -> int:
    """The address of Python's state of this thread."""
    state: int = ctypes.PYFUNCTYPE(ctypes.c_size_t)(("PyThreadState_Get", ctypes.pythonapi))()
    return state


def _defined(data: mmap.mmap, start: str) -> Iterator[tuple[str, int]]:
    """Searches bytes, since unpacking a million symbols takes seconds."""
    (first,), (count,) = struct.unpack_from("<Q", data, 0x28), struct.unpack_from("<H", data, 0x3C)
    sections = [_SECTION.unpack_from(data, first + _SECTION.size * n) for n in range(count)]
    for table in (one for kind in _SYMBOL_TABLES for one in sections if one[1] == kind):
        strings = sections[table[6]]
        for at in _places(data, start.encode(), strings[4], strings[5]):
            name = data[at : data.find(b"\0", at)].decode()
            # A dot marks a fragment that the optimizer split off.
            key = struct.pack("<I", at - strings[4])
            for entry in () if "." in name else _places(data, key, table[4], table[5]):
                if (entry - table[4]) % _SYMBOL.size == 0:
                    _, _, _, section, offset, _ = _SYMBOL.unpack_from(data, entry)
                    if section:
                        yield name, offset


def _places(data: mmap.mmap, key: bytes, start: int, size: int) -> Iterator[int]:
    at = data.find(key, start, start + size)
    while at >= 0:
        yield at
        at = data.find(key, at + 1, start + size)
