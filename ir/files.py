"""Writes files so that a failure or a signal leaves the old one as it was, and nothing beside."""

from __future__ import annotations

import gzip
import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import IrstepError

ENDING_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
WRITING = threading.RLock()
"""Held while a temporary file exists. Whoever ends the process under a thread takes it first."""

_GZIP = b"\x1f\x8b"


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def suffix_of(path: Path) -> str:
    """The ending that tells the format: `.svg` for `a.SVG` and for `a.svg.gz`."""
    return (path.with_suffix("") if is_compressed(path) else path).suffix.lower()


def write_atomically(path: Path, data: str | bytes) -> None:
    content = data.encode("utf-8", "surrogateescape") if isinstance(data, str) else data
    if is_compressed(path) and not content.startswith(_GZIP):
        content = gzip.compress(content, compresslevel=4, mtime=0)
    try:
        if path.exists() and not path.is_file():
            # A device or a pipe, such as /dev/stdout, cannot be replaced.
            path.write_bytes(content)
            return
        target = Path(os.path.realpath(path))
        with temporary_in(target.parent) as (temporary, signals):
            temporary.write_bytes(content)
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
