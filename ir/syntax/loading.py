"""Gets the text of a file, as people save it. Every line keeps its number."""

from __future__ import annotations

import re
from pathlib import Path

from irstep.ir.errors import IrstepError, Source
from irstep.ir.files import Limit, decoded, name_of, read_bytes, reading, unzipped

from .foreign import advice_for_bytes

TEXT_LIMIT = Limit(
    2 << 30,
    "holds more than the limit of 2 GiB of text; "
    "print it again with --mlir-elide-elementsattrs-if-larger=64",
)

_TERMINAL_CODE = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][A-Z0-9])"
)
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})[ \t]*([^\s`]*)[^`]*")
_VISIBLE = re.compile(r"\S")


def read_source(path: str | Path, data: bytes | None = None) -> Source:
    """The text of `path`, or of `data` if that was taken from it; `-` is standard input.
    Raises IrstepError if it holds no MLIR text."""
    name = name_of(path)
    with reading(name):
        data = unzipped(read_bytes(path, TEXT_LIMIT) if data is None else data, name, TEXT_LIMIT)
        if advice := advice_for_bytes(data, name):
            raise IrstepError(advice)
        text = decoded(data, "surrogateescape")
    source = source_of(text, name)
    if not _VISIBLE.search(source.text):
        raise IrstepError(
            f"{name} is empty; irstep needs MLIR text (to save a compiler's dump, use 2>)"
        )
    return source


def source_of(text: str, name: str) -> Source:
    """`text` without what editors, terminals and Markdown add."""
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
    return Source(name, text)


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
