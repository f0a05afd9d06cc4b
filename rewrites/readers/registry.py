"""`@reader`, the input that a reader is shown, and the choice of a reader by content."""

from __future__ import annotations

import enum
import mmap
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path

from irstep.ir.errors import Source
from irstep.ir.files import name_of, read_bytes, reading, unzipped, unzipped_head
from irstep.ir.syntax.loading import TEXT_LIMIT, read_source
from irstep.rewrites.replay.dumps.generic import OptTool

from .part import Part

_HEAD = 4096


@dataclass(frozen=True)
class Input:
    """A file, a folder or `-`. Each view of it is made once, when a reader asks for it.

    `python` is the interpreter that the user names for readers that start a child process, and
    `opt` the tool that is to print MLIR in the generic form.
    """

    path: str
    python: str | None = None
    opt: OptTool | None = None

    @cached_property
    def piped(self) -> bytes | None:
        """All of an input that can be read only once; None for a regular file."""
        with reading(self.path):
            is_file = self.path != "-" and Path(self.path).is_file()
            if is_file and Path(self.path).stat().st_size:
                return None
        return read_bytes(self.path, TEXT_LIMIT)

    @cached_property
    def data(self) -> memoryview:
        """The bytes as they are stored. A file is mapped, so only what is used is loaded."""
        if self.piped is not None:
            return memoryview(self.piped)
        with reading(self.path), Path(self.path).open("rb") as file:
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))

    @cached_property
    def unzipped(self) -> memoryview:
        """The bytes after gzip, which are the mapped ones if they are not compressed."""
        if bytes(self.data[:2]) != b"\x1f\x8b":
            return self.data
        return memoryview(unzipped(bytes(self.data), name_of(self.path), TEXT_LIMIT))

    @cached_property
    def head(self) -> bytes:
        """The first bytes, after gzip."""
        if self.piped is not None:
            return unzipped_head(self.piped[:_HEAD])
        with reading(self.path), Path(self.path).open("rb") as file:
            return unzipped_head(file.read(_HEAD))

    @cached_property
    def source(self) -> Source:
        return read_source(self.path, self.piped)


class Takes(enum.IntEnum):
    """What a reader looks at. Readers are asked in this order."""

    FOLDER = enum.auto()
    ANY_FOLDER = enum.auto()
    BYTES = enum.auto()
    TEXT = enum.auto()
    ANY_TEXT = enum.auto()


Reader = Callable[[Input], list[Part] | None]
"""Gives None for an input of another format, and raises IrstepError for a broken one of its own."""

_READERS: list[tuple[Takes, bytes, Reader]] = []


def reader(takes: Takes = Takes.BYTES, *, magic: bytes = b"") -> Callable[[Reader], Reader]:
    """Declare a reader. It is asked only if the pattern `magic` matches a file's first bytes.

    Every command imports every reader, so a reader imports what is slow only once it is chosen.
    """

    def register(function: Reader) -> Reader:
        _READERS.append((takes, magic, function))
        return function

    return register


def read(given: Input) -> list[Part]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"{__package__}.{module.name}")
    with reading(given.path):
        is_folder = given.path != "-" and Path(given.path).is_dir()
    for takes, magic, function in sorted(_READERS, key=lambda entry: entry[0]):
        fits = is_folder == (takes < Takes.BYTES)
        is_asked = fits and (not magic or re.match(magic, given.head, re.DOTALL))
        if is_asked and (parts := function(given)) is not None:
            return parts
    raise AssertionError("the readers of any folder and of any text take what is left")
