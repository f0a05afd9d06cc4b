"""Keeps parsed files as JSON in the user's cache folder. Without one, everything still works."""

from __future__ import annotations

import contextlib
import json
import zlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import platformdirs

from irstep.ir.errors import IrstepError
from irstep.ir.files import write_atomically

_MOST_ENTRIES = 400


def cache_folder() -> Path:
    return platformdirs.user_cache_path("irstep", appauthor=False, opinion=False) / "tablegen"


@lru_cache(maxsize=64)
def _decoded(data: bytes) -> object:
    return json.loads(zlib.decompress(data))


def cached(key: str, make: Callable[[], object]) -> object:
    """What `make` gave for `key` before, with tuples as lists; or else what it gives now."""
    # zlib's checksum turns a damaged entry into a miss.
    with contextlib.suppress(OSError, RuntimeError, ValueError, zlib.error):
        entry = cache_folder() / key
        found = _decoded(entry.read_bytes())
        # The entries that go first are those unused for longest.
        with contextlib.suppress(OSError):
            entry.touch()
        return found
    made = make()
    with contextlib.suppress(OSError, RuntimeError, IrstepError):
        folder = cache_folder()
        folder.mkdir(parents=True, exist_ok=True)
        text = json.dumps(made, separators=(",", ":"))
        write_atomically(folder / key, zlib.compress(text.encode(), 1))
        entries = sorted(folder.iterdir(), key=lambda entry: entry.stat().st_mtime)
        for entry in entries[:-_MOST_ENTRIES]:
            entry.unlink()
    return made
