"""Reads files within a limit, and writes them so that a failure leaves the old one as it was."""

from __future__ import annotations

import gzip
import io
import json
import os
import secrets
import shutil
import signal
import sys
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import IO

from .errors import IrstepError

ENDING_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
WRITING = threading.RLock()
"""Held while a temporary file exists. Whoever ends the process under a thread takes it first."""

_GZIP = b"\x1f\x8b"
_CHUNK = 1 << 22
_KEPT_WHILE_COUNTING = 1 << 28


@dataclass(frozen=True)
class Limit:
    """The most bytes to take, and the most `items`, which are bytes that are one of `signs`.
    `words` follow the name of a file that has more."""

    size: int
    words: str
    signs: bytes = b""
    items: int = 0

    def chunks(self, stream: IO[bytes] | gzip.GzipFile, name: str) -> Iterator[bytes]:
        size = items = 0
        while chunk := stream.read(_CHUNK):
            size, items = size + len(chunk), items + sum(map(chunk.count, self.signs))
            if size > self.size or items > self.items:
                raise IrstepError(f"{name} {self.words}")
            yield chunk


def name_of(path: str | Path) -> str:
    return "<stdin>" if str(path) == "-" else str(path)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Reports what the system refuses while the file `name` is read."""
    try:
        yield
    except MemoryError:
        raise IrstepError(f"there is not enough memory to read {name}") from None
    except OSError as error:
        raise IrstepError(f"cannot read {name}: {error.strerror or error}") from error


def read_bytes(path: str | Path, limit: Limit) -> bytes:
    """The bytes as they are stored; `-` is standard input."""
    name = name_of(path)
    with reading(name):
        if str(path) == "-":
            if sys.stdin is None:
                raise IrstepError("standard input is closed")
            return b"".join(limit.chunks(sys.stdin.buffer, name))
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size > limit.size:
                raise IrstepError(f"{name} {limit.words}")
            # A pipe or a device has no size.
            return file.read() if size else b"".join(limit.chunks(file, name))


def unzipped(data: bytes, name: str, limit: Limit, kind: str = "gzip file") -> bytes:
    """What `data` holds if it is gzip, and else `data`."""
    if not data.startswith(_GZIP):
        return data
    try:
        kept, total = [], 0
        for chunk in limit.chunks(gzip.GzipFile(fileobj=io.BytesIO(data)), name):
            total += len(chunk)
            # A large file is only measured at first, so that refusing it takes little memory.
            if total <= _KEPT_WHILE_COUNTING:
                kept.append(chunk)
        return b"".join(kept) if total <= _KEPT_WHILE_COUNTING else gzip.decompress(data)
    except EOFError:
        raise IrstepError(f"{name} is a {kind} that is cut short; copy it again") from None
    except (OSError, zlib.error) as error:
        raise IrstepError(f"{name} is a damaged {kind}: {error}") from error


def unzipped_head(head: bytes) -> bytes:
    """What a file's first bytes stand for: up to 4 KiB of them if it is gzip."""
    with suppress(zlib.error):
        return zlib.decompressobj(wbits=31).decompress(head, 1 << 12) or head
    return head


def decoded(data: bytes, errors: str = "replace") -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a BOM. `errors` is for what is not UTF-8."""
    encoding = json.detect_encoding(data)
    return data.decode(encoding, errors if "utf-8" in encoding else "replace")


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def suffix_of(path: Path) -> str:
    """The ending that tells the format: `.svg` for `a.SVG` and for `a.svg.gz`."""
    return (path.with_suffix("") if is_compressed(path) else path).suffix.lower()


def write_atomically(path: Path, data: str | bytes) -> None:
    content = data.encode("utf-8", "surrogateescape") if isinstance(data, str) else data
    if is_compressed(path) and not content.startswith(_GZIP):
        content = gzip.compress(content, compresslevel=4, mtime=0)
    write_pieces(path, [content])


def write_pieces(path: Path, pieces: Iterable[bytes]) -> None:
    try:
        if path.exists() and not path.is_file():
            # A device or a pipe, such as /dev/stdout, cannot be replaced.
            path.write_bytes(b"".join(pieces))
            return
        target = Path(os.path.realpath(path))
        with temporary_in(target.parent) as (temporary, signals):
            with temporary.open("wb") as file:
                file.writelines(takewhile(lambda _: not signals, pieces))
            if target.exists():
                shutil.copymode(target, temporary)
            if not signals:
                temporary.replace(target)
    except OSError as error:
        raise IrstepError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def temporary_in(folder: Path) -> Iterator[tuple[Path, list[int]]]:
    """A free name for a file or a folder, which is removed afterwards, and the signals that have
    come since. They end the process only after that, so the block should do nothing but write."""
    path, signals = folder / f".irstep-{secrets.token_hex(4)}.tmp", list[int]()
    may_hold = threading.current_thread() is threading.main_thread()
    held = [n for n in ENDING_SIGNALS if may_hold and signal.getsignal(n) is signal.SIG_DFL]
    for number in held:
        signal.signal(number, lambda arrived, _: signals.append(arrived))
    try:
        with WRITING:
            try:
                yield path, signals
            finally:
                if path.is_dir():
                    shutil.rmtree(path, ignore_errors=True)
                else:
                    path.unlink(missing_ok=True)
    finally:
        for number in held:
            signal.signal(number, signal.SIG_DFL)
        if signals:
            signal.raise_signal(signals[0])
