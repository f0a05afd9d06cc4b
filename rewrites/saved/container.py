"""The outside of a saved run: gzip around one JSON object, with a version and limits on size."""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from irstep.ir.collector import collector_paused
from irstep.ir.dense import DenseAttr
from irstep.ir.errors import IrstepError
from irstep.ir.files import Limit, name_of, read_bytes, unzipped, write_pieces

SUFFIX = ".irstep"
FORMAT = "irstep-run"
VERSION = 3
HEAD_MEMBER = "irstep-run.json"
MAX_BYTES = 1 << 30
MAX_ITEMS = 40_000_000
"""Two bytes of JSON can take seventy in memory, so its brackets and commas are counted too."""

OPENING = re.compile(rb'\s*\{\s*"format"\s*:\s*"%s"' % FORMAT.encode())
ARCHIVE_OPENING = re.compile(rb"PK\x03\x04.{26}%s" % HEAD_MEMBER.encode(), re.DOTALL)
_SIGNS = b",[{"


def json_text(data: object) -> str:
    return json.dumps(data, separators=(",", ":"), allow_nan=False, check_circular=False)


def write_record(path: Path, record: Mapping[str, object], weights: Sequence[DenseAttr]) -> None:
    """The weights are written a piece at a time, as they may fill most of the memory."""

    def texts() -> Iterator[str]:
        yield json_text({"format": FORMAT, "version": VERSION, **record}).removesuffix("}")
        yield ',"weights":['
        for number, constant in enumerate(weights):
            yield ',"' if number else '"'
            yield from (json_text(piece)[1:-1] for piece in constant.pieces())
            yield '"'
        yield "]}"

    def compressed() -> Iterator[bytes]:
        packer, size, items = zlib.compressobj(level=1, wbits=31), 0, 0
        for data in map(str.encode, texts()):
            size, items = size + len(data), items + sum(map(data.count, _SIGNS))
            if size > MAX_BYTES or items > MAX_ITEMS:
                raise IrstepError(
                    f"cannot save {path}: the run is over {_limits()}; "
                    "elide the input's large constants, or save after fewer steps"
                )
            yield packer.compress(data)
        yield packer.flush()

    write_pieces(path, compressed())


def read_record(path: str, data: bytes | None = None) -> dict[str, object]:
    """The file's JSON object, of a version that this release reads. `data` is its bytes, if they
    have been taken from it."""
    name, limit = name_of(path), Limit(MAX_BYTES, f"is over {_limits()}", _SIGNS, MAX_ITEMS)
    try:
        data = unzipped(read_bytes(path, limit) if data is None else data, name, limit, "saved run")
        if _is_too_large(data):
            raise IrstepError(f"{name} {limit.words}")
        if not OPENING.match(data) and FORMAT.encode() not in data:
            raise IrstepError(f"{name} is {'not a saved run' if data else 'empty'}")
        with collector_paused():
            record = json.loads(data)
    except MemoryError:
        raise IrstepError(f"there is not enough memory to open {name}") from None
    except (ValueError, RecursionError) as error:
        raise damaged(name, error) from None
    return checked_version(record, name)


def checked_version(record: object, name: str) -> dict[str, object]:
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


def _is_too_large(data: bytes) -> bool:
    return len(data) > MAX_BYTES or sum(map(data.count, _SIGNS)) > MAX_ITEMS


def _limits() -> str:
    return f"the limit of a saved run, {MAX_BYTES >> 20:,} MiB of JSON or {MAX_ITEMS:,} items"
