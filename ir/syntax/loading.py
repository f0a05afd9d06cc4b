"""Gets the text of a file, as people save it."""

from __future__ import annotations

import gzip
import sys
from pathlib import Path

from ..errors import IrstepError, Source


def read_source(path: str | Path) -> Source:
    """The text of `path`; `-` is standard input."""
    name = "<stdin>" if str(path) == "-" else str(path)
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else Path(path).read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
    except OSError as error:
        raise IrstepError(f"cannot read {name}: {error.strerror or error}") from error
    return Source(name, data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n"))
