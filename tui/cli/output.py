"""Writes results: JSON, tables and text, with no control code from the input in them."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from ...ir.errors import printable
from ...ir.files import write_atomically


def say(text: str = "") -> None:
    print(printable(text))


def note(text: str) -> None:
    """Progress and remarks, which are not results."""
    print(printable(text), file=sys.stderr)


def say_json(data: object) -> None:
    print(json.dumps(data, allow_nan=False))


def say_table(header: Sequence[str], rows: Sequence[Sequence[object]], indent: str = "") -> None:
    """Numbers, and text that starts as one does, are set to the right."""
    cells = [[f"{c:,}" if isinstance(c, int) else str(c) for c in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    numeric = [
        all(c[:1] in "0123456789+-≥" for c in column[1:]) for column in zip(*cells, strict=True)
    ]
    for row in cells:
        texts = zip(row, widths, numeric, strict=True)
        say(
            indent
            + "  ".join(t.rjust(w) if right else t.ljust(w) for t, w, right in texts).rstrip()
        )


def write_text(path: str | None, text: str) -> None:
    """To a file; to stdout if there is none, or it is `-`."""
    if path is not None and path != "-":
        write_atomically(Path(path), text)
    elif sys.stdout.isatty():
        print(printable(text), end="")
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode("utf-8", "surrogateescape"))
