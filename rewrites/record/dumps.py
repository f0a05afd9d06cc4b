"""Stores the dumps of a compiler that is recorded pass by pass. Most of them repeat the one
before, and each spells out all weights."""

from __future__ import annotations

import atexit
import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from irstep.rewrites.saved import fields as f
from irstep.rewrites.saved.archive import Archive

from .inside.spool import DUMPS, WEIGHTS, Spool

_OPENING = re.compile(rb'"0x(?=[0-9A-F]{1024})')
_STORED = re.compile(rb"\0(\w+)\0")


def stored(folder: Path, spool: Spool, texts: Path) -> tuple[dict[str, str], set[str]]:
    """Writes each distinct text to `texts`, with its weights in the spool. Gives the name of each
    file's text, and those of the weights."""
    files, weights = dict[str, str](), dict[bytes, str]()
    texts.mkdir(exist_ok=True)
    for file in sorted(filter(Path.is_file, folder.rglob("*"))):
        text = b"".join(_without_weights(file.read_bytes().replace(b"\0", b" "), spool, weights))
        name = files[file.relative_to(folder).as_posix()] = hashlib.sha256(text).hexdigest()[:24]
        (texts / name).write_bytes(text)
        file.unlink()
    return files, set(weights.values())


def _without_weights(text: bytes, spool: Spool, weights: dict[bytes, str]) -> Iterator[bytes]:
    start = 0
    while (found := _OPENING.search(text, start)) and (end := text.find(b'"', found.end())) > 0:
        digits = text[found.end() : end]
        if digits not in weights:
            try:
                weights[digits] = spool.keep(memoryview(bytes.fromhex(digits.decode())))
            except ValueError:
                break
        yield text[start : found.end()] + b"\0%s\0" % weights[digits].encode()
        start = end
    yield text[start:]


def unpacked(archive: Archive, files: f.Record) -> Path:
    """A folder with the dumps as they were, which lasts as long as this process."""
    folder, written = Path(tempfile.mkdtemp(prefix="irstep-")), dict[str, Path]()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)

    def digits(found: re.Match[bytes]) -> bytes:
        return archive.read(f"{WEIGHTS}/{found.group(1).decode()}").hex().upper().encode()

    for name, text in files.items():
        path = folder / DUMPS / name
        if not path.resolve().is_relative_to(folder.resolve()):
            raise f.DamageError("a dump lies outside its folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        if f.text(text) in written:
            path.hardlink_to(written[f.text(text)])
        else:
            path.write_bytes(_STORED.sub(digits, archive.read(f"{DUMPS}/{text}")))
            written[f.text(text)] = path
    return folder / DUMPS
