"""Writes the spool: the folder in which a recording grows. docs/saved-runs.md has its events."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

EVENTS, LOST, DUMPS, WEIGHTS = "events", "lost", "dumps", "weights"
NOTES, HINTS, SKIPPED, SETTINGS = "notes", "hints", "skipped", "settings.json"
START, OUTSIDE, PASS, PATTERN = "start", "outside", "pass", "pattern"
FOLD, DEAD, FOLDS = "fold", "dead", "folds"
"""What made a change. FOLDS is any number of folds and erasures that were not seen one by one."""

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Spool:
    """Any number of processes write to one. `disabled` holds the texts of `--disable`."""

    def __init__(self, folder: str, disabled: Sequence[str] = ()) -> None:
        self.folder = Path(folder)
        self.disabled = tuple(disabled)
        self._said: set[tuple[str, str]] = set()

    def new_part(self) -> Path:
        """A folder for one compilation. The names sort by age."""
        part = self.folder / f"{time.time_ns():020}-{os.getpid()}"
        part.mkdir()
        return part

    def note(self, text: str) -> None:
        """Have irstep tell this to the user, once the command has ended."""
        self._say(NOTES, text)

    def hint(self, text: str) -> None:
        """Likewise, but only if nothing is recorded."""
        self._say(HINTS, text)

    def skips(self, pattern: str) -> bool:
        texts = [text for text in self.disabled if text in pattern]
        for text in texts:
            self._say(SKIPPED, text)
        return bool(texts)

    def keep(self, data: memoryview) -> str:
        """Store a constant's bytes, once; give their name."""
        name = hashlib.sha256(data).hexdigest()[:24]
        path = self.folder / WEIGHTS / name
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            draft = path.with_suffix(f".{os.getpid()}")
            draft.write_bytes(data)
            draft.replace(path)
        return name

    def _say(self, name: str, text: str) -> None:
        if (name, text) not in self._said:
            self._said.add((name, text))
            # With the spool gone or full there is nobody to tell, and the compiler must go on.
            with suppress(OSError), (self.folder / name).open("a", encoding="ascii") as file:
                file.write(f"{_encode(text)}\n")


class Events:
    """The events of one compilation, one on each line."""

    def __init__(self, part: Path) -> None:
        self._path = part / EVENTS
        self._lines: list[str] = []
        self._file: int | None = None

    def add(self, *event: object) -> None:
        self._lines.append(_encode(event))

    def add_line(self, line: str) -> None:
        self._lines.append(line)

    def lose(self) -> None:
        """Write no more. An empty file says so, since the disk may be full."""
        self._lines.clear()
        with suppress(OSError):
            self._path.with_name(LOST).touch()

    def flush(self) -> None:
        """Called before the compiler goes on, which it may not survive."""
        if self._lines:
            if self._file is None:
                self._file = os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
            data = ("\n".join(self._lines) + "\n").encode()
            self._lines.clear()
            while data:
                data = data[os.write(self._file, data) :]

    def close(self) -> None:
        """No file stays open while the script runs."""
        try:
            self.flush()
        finally:
            if self._file is not None:
                os.close(self._file)
            self._file = None
