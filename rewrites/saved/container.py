"""The outside of a saved run: gzip around one JSON object, with a version and limits on size."""

from __future__ import annotations

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from irstep.ir.collector import collector_paused
from irstep.ir.errors import IrstepError
from irstep.ir.files import write_atomically

SUFFIX = ".irstep"
FORMAT = "irstep-run"
VERSION = 1
MAX_BYTES = 1 << 30
MAX_ITEMS = 40_000_000
"""Two bytes of JSON can take seventy in memory, so its brackets and commas are counted too."""

_GZIP = b"\x1f\x8b"
_OPENING = re.compile(rb'\s*\{\s*"format"\s*:\s*"%s"' % FORMAT.encode())
_HEAD = 4096
_CHUNK = 1 << 22


def is_saved_run(path: str) -> bool:
    """By its suffix or its first bytes. A pipe is not read from, other than by peeking."""
    if path.lower().endswith(SUFFIX):
        return not Path(path).is_dir()
    head = b""
    with suppress(OSError, ValueError, zlib.error):
        if path == "-" and isinstance(stream := getattr(sys.stdin, "buffer", 0), io.BufferedReader):
            head = stream.peek(_HEAD)
        elif Path(path).is_file():
            with Path(path).open("rb") as file:
                head = file.read(_HEAD)
        if head.startswith(_GZIP):
            head = zlib.decompressobj(wbits=31).decompress(head, _HEAD)
    return _OPENING.match(head) is not None


def write_record(path: Path, record: Mapping[str, object]) -> None:
    whole = {"format": FORMAT, "version": VERSION, **record}
    data = json.dumps(whole, separators=(",", ":"), allow_nan=False).encode()
    if len(data) > MAX_BYTES or _items(data) > MAX_ITEMS:
        raise IrstepError(
            f"cannot save {path}: the run is over {_limits()}; "
            "elide the input's large constants, or save after fewer steps"
        )
    # Without a time in it, the same run gives the same bytes.
    write_atomically(path, gzip.compress(data, compresslevel=4, mtime=0))


def read_record(path: str) -> dict[str, object]:
    """The file's JSON object, of a version that this release reads."""
    name = "<stdin>" if path == "-" else path
    try:
        data = _unzipped(_read(path, name), name)
        if not _OPENING.match(data) and FORMAT.encode() not in data:
            raise IrstepError(f"{name} is {'not a saved run' if data else 'empty'}")
        with collector_paused():
            record = json.loads(data)
    except MemoryError:
        raise IrstepError(f"there is not enough memory to open {name}") from None
    except EOFError:
        raise IrstepError(f"{name} is a saved run that is cut short; copy it again") from None
    except (gzip.BadGzipFile, zlib.error, ValueError, RecursionError) as error:
        raise damaged(name, error) from None
    except OSError as error:
        raise IrstepError(f"cannot read {name}: {error.strerror or error}") from error
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise IrstepError(f"{name} is not a saved run")
    version = record.get("version")
    if type(version) is not int or version < 1:
        raise damaged(name, "it has no version")
    if version > VERSION:
        raise IrstepError(
            f"{name} was saved by a newer irstep, in version {version} of the format; "
            f"this one reads up to version {VERSION}. Upgrade irstep to open it"
        )
    return record


def damaged(name: str, why: object) -> IrstepError:
    return IrstepError(f"{name} is a damaged saved run: {str(why)[:200]}")


def _read(path: str, name: str) -> bytes:
    if path == "-":
        return b"".join(_within_limits(io.BytesIO(sys.stdin.buffer.read(MAX_BYTES + 1)), name))
    if Path(path).stat().st_size > MAX_BYTES:
        raise IrstepError(f"{name} is over {_limits()}")
    with Path(path).open("rb") as file:
        return b"".join(_within_limits(file, name))


def _unzipped(data: bytes, name: str) -> bytes:
    if not data.startswith(_GZIP):
        return data
    # Measured first, so that refusing a file takes little memory.
    for _ in _within_limits(gzip.GzipFile(fileobj=io.BytesIO(data)), name):
        pass
    return gzip.decompress(data)


def _within_limits(stream: io.BufferedIOBase, name: str) -> Iterator[bytes]:
    size = items = 0
    while chunk := stream.read(_CHUNK):
        size, items = size + len(chunk), items + _items(chunk)
        if size > MAX_BYTES or items > MAX_ITEMS:
            raise IrstepError(f"{name} is over {_limits()}")
        yield chunk


def _items(data: bytes) -> int:
    return sum(map(data.count, (b",", b"[", b"{")))


def _limits() -> str:
    return f"the limit of a saved run, {MAX_BYTES >> 20:,} MiB of JSON or {MAX_ITEMS:,} items"
