"""The outside of a saved recording: a zip file, whose members are read when they are needed."""

from __future__ import annotations

import io
import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from irstep.ir.errors import IrstepError
from irstep.ir.files import name_of, write_atomically

from .container import FORMAT, HEAD_MEMBER, MAX_BYTES, checked_version, damaged

_VERSION = 2
_MOST_UNPACKED = 64 * MAX_BYTES


@dataclass(frozen=True)
class Member:
    name: str
    read: Callable[[], bytes]
    method: int


def write_archive(path: Path, head: Mapping[str, object], members: Iterable[Member]) -> None:
    text = json.dumps({**head, "format": FORMAT, "version": _VERSION}, allow_nan=False)
    data = io.BytesIO()
    with ZipFile(data, "w") as archive:
        for member in (Member(HEAD_MEMBER, text.encode, ZIP_STORED), *members):
            # Without a time in it, the same run gives the same bytes.
            archive.writestr(ZipInfo(member.name), member.read(), member.method, compresslevel=1)
    write_atomically(path, data.getvalue())


class Archive:
    """`head` is the JSON object of its first member."""

    def __init__(self, path: str, piped: bytes | None = None) -> None:
        self.name = name_of(path)
        with self.checked():
            self._file = ZipFile(path if piped is None else io.BytesIO(piped))
            if sum(info.file_size for info in self._file.infolist()) > _MOST_UNPACKED:
                raise ValueError(f"it unpacks to over {_MOST_UNPACKED >> 30} GiB")
            self.head = checked_version(json.loads(self.read(HEAD_MEMBER)), self.name)

    def read(self, name: str) -> bytes:
        info = self._file.getinfo(name)
        if info.compress_type != ZIP_STORED and info.file_size > MAX_BYTES:
            raise ValueError(f"{name} unpacks to over {MAX_BYTES >> 30} GiB")
        return self._file.read(info)

    def members(self) -> list[Member]:
        """All but the first."""
        infos = (info for info in self._file.infolist() if info.filename != HEAD_MEMBER)
        return [Member(i.filename, partial(self.read, i.filename), i.compress_type) for i in infos]

    @contextmanager
    def checked(self) -> Iterator[None]:
        """These are what content that no recorder could have written raises when it is used."""
        try:
            yield
        except MemoryError:
            raise IrstepError(f"there is not enough memory to open {self.name}") from None
        except BadZipFile as error:
            raise damaged(self.name, f"it is cut short or altered ({error})") from error
        except (ValueError, zlib.error, EOFError, RuntimeError, OSError) as error:
            raise damaged(self.name, error) from error
        except (LookupError, ArithmeticError, TypeError, AssertionError) as error:
            raise damaged(self.name, "its events do not fit each other") from error
