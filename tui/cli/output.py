"""Writes results: JSON, tables and text, with no control code from the input in them."""

from __future__ import annotations

import contextlib
import json
import sys
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import TextIO

from irstep.ir.errors import printable
from irstep.ir.files import write_atomically

_RESULTS = ContextVar[TextIO]("results")


@contextlib.contextmanager
def results_only() -> Iterator[None]:
    """Keeps stdout for this module, so that a `print` in a user's rule goes to stderr."""
    token = _RESULTS.set(sys.stdout)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        _RESULTS.reset(token)


def say(text: str = "") -> None:
    print(printable(text), file=_RESULTS.get(sys.stdout))


def note(text: str) -> None:
    """Progress and remarks, which are not results."""
    print(printable(text), file=sys.stderr)


def say_json(data: object) -> None:
    print(json.dumps(data, allow_nan=False), file=_RESULTS.get(sys.stdout))


def say_table(header: Sequence[str], rows: Sequence[Sequence[object]], indent: str = "") -> None:
    """Numbers, and text that starts as one does, are set to the right."""
    cells = [[f"{c:,}" if isinstance(c, int) else str(c) for c in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    numeric = [
        all(c[:1] in "0123456789+-≥~" for c in column[1:]) for column in zip(*cells, strict=True)
    ]
    for row in cells:
        texts = zip(row, widths, numeric, strict=True)
        say(
            indent
            + "  ".join(t.rjust(w) if right else t.ljust(w) for t, w, right in texts).rstrip()
        )


def write_text(path: str | None, text: str) -> None:
    """To a file; to stdout if there is none, or it is `-`."""
    stdout = _RESULTS.get(sys.stdout)
    if path is not None and path != "-":
        write_atomically(Path(path), text)
    elif stdout.isatty():
        stdout.write(printable(text))
    else:
        stdout.flush()
        stdout.buffer.write(text.encode("utf-8", "surrogateescape"))
