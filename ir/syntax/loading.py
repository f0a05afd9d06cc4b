"""Gets the text of a file, as people save it. Every line keeps its number."""

from __future__ import annotations

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from irstep.ir.errors import IrstepError, Source

from .foreign import advice_for_bytes, advice_for_text
from .templates import expand_templates

MAX_BYTES = 2 << 30

_CHUNK = 1 << 24
_KEPT_WHILE_COUNTING = 1 << 28
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_TERMINAL_CODE = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][A-Z0-9])"
)
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})[ \t]*([^\s`]*)[^`]*")
_VISIBLE = re.compile(r"\S")


def read_source(path: str | Path) -> Source:
    """The text of `path`; `-` is standard input. Raises IrstepError if it holds no MLIR text."""
    name = "<stdin>" if str(path) == "-" else str(path)
    try:
        text = _decode(_unzip(_read_bytes(str(path), name), name), name)
    except MemoryError:
        raise IrstepError(f"there is not enough memory to read {name}") from None
    source = source_of(text, name)
    if not _VISIBLE.search(source.text):
        raise IrstepError(
            f"{name} is empty; irstep needs MLIR text (to save a compiler's dump, use 2>)"
        )
    if advice := advice_for_text(source.text, name):
        raise IrstepError(advice)
    return source


def source_of(text: str, name: str) -> Source:
    """`text` without what editors, terminals and Markdown add, and with templates expanded."""
    # Each test is for one character, which takes next to no time in a file of weights.
    if "\r" in text:
        text = re.sub(r"\r+\n|\r", "\n", text)
    if "\x1b" in text:
        text = _TERMINAL_CODE.sub("", text)
    if "\ufeff" in text:
        text = text.lstrip("\ufeff").replace("\n\ufeff", "\n")
    text = text.rstrip("\x00\x1a")
    if ("`" in text and "```" in text) or ("~" in text and "~~~" in text):
        text = _unfence(text)
    source = Source(name, text)
    return expand_templates(source) if "$" in text and "${" in text else source


def _too_large(name: str) -> IrstepError:
    return IrstepError(
        f"{name} holds more than the limit of {MAX_BYTES / (1 << 30):g} GiB of text; "
        "print it again with --mlir-elide-elementsattrs-if-larger=64"
    )


def _chunks(stream: IO[bytes] | gzip.GzipFile, name: str) -> Iterator[bytes]:
    total = 0
    while chunk := stream.read(_CHUNK):
        total += len(chunk)
        if total > MAX_BYTES:
            raise _too_large(name)
        yield chunk


def _read_bytes(path: str, name: str) -> bytes:
    try:
        if path == "-":
            if sys.stdin is None:
                raise IrstepError("standard input is closed")
            return b"".join(_chunks(sys.stdin.buffer, name))
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size > MAX_BYTES:
                raise _too_large(name)
            # A pipe or a device has no size.
            return file.read() if size else b"".join(_chunks(file, name))
    except OSError as error:
        raise IrstepError(f"cannot read {name}: {error.strerror or error}") from error


def _unzip(data: bytes, name: str) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        kept, total = [], 0
        for chunk in _chunks(gzip.GzipFile(fileobj=io.BytesIO(data)), name):
            total += len(chunk)
            # A large text is only measured at first, so that refusing it takes little memory.
            if total <= _KEPT_WHILE_COUNTING:
                kept.append(chunk)
        return b"".join(kept) if total <= _KEPT_WHILE_COUNTING else gzip.decompress(data)
    except EOFError:
        raise IrstepError(f"{name} is a gzip file that is cut short; copy it again") from None
    except (OSError, zlib.error) as error:
        raise IrstepError(f"{name} is a damaged gzip file: {error}") from error


def _decode(data: bytes, name: str) -> str:
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    head = data[:64]
    if encoding is None and len(head) >= 4:
        # Without a mark, UTF-16 shows in that MLIR opens with ASCII.
        for order, high, low in (("le", head[1::2], head[::2]), ("be", head[::2], head[1::2])):
            if not any(high[:2]) and all(low[:2]) and high.count(0) > len(high) // 2:
                encoding = f"utf-16-{order}"
    if encoding is not None:
        return data.decode(encoding, "replace")
    if advice := advice_for_bytes(data, name):
        raise IrstepError(advice)
    return data.decode("utf-8", "surrogateescape")


def _unfence(text: str) -> str:
    """The code in Markdown fences, each as a part; those marked `mlir`, if any are."""
    lines = text.split("\n")
    blocks: list[tuple[str, int, int]] = []
    opened: tuple[re.Match[str], int] | None = None
    for index, line in enumerate(lines):
        found = _FENCE.fullmatch(line)
        if found and opened is None:
            opened = found, index
        elif found and opened and not found.group(2) and found.group(1).startswith(opened[0][1]):
            blocks.append((opened[0].group(2).lower(), opened[1] + 1, index))
            opened = None
    if opened is not None:
        # A selection may have caught only one of the two fences.
        closes = not blocks and not any(line.strip() for line in lines[opened[1] + 1 :])
        span = (0, opened[1]) if closes else (opened[1] + 1, len(lines))
        blocks.append((opened[0].group(2).lower(), *span))
    if not blocks:
        return text
    kept = [""] * len(lines)
    chosen = [block for block in blocks if block[0] == "mlir"] or blocks
    for number, (_, start, end) in enumerate(chosen):
        kept[start:end] = lines[start:end]
        if number:
            kept[start - 1] = "// -----"
    return "\n".join(kept)
