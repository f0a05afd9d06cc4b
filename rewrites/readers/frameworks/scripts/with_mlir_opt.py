"""Turns MLIR bytecode into text, with the newest `mlir-opt` on the path."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Iterator

_SECONDS = 100


def program() -> str | None:
    """Debian and Ubuntu put the version in the name."""
    names = ("mlir-opt", *(f"mlir-opt-{version}" for version in range(40, 15, -1)))
    return next(filter(None, map(shutil.which, names)), None)


def bytecode(path: str) -> Iterator[tuple[str, str, list[str]]]:
    words = [str(program()), "--allow-unregistered-dialect", "--mlir-print-debuginfo", path]
    done = subprocess.run(words, capture_output=True, timeout=_SECONDS)
    if done.returncode:
        said = done.stderr.decode(errors="replace").partition("error: ")[2].partition("\n")[0]
        raise ValueError(said or f"mlir-opt ended with status {done.returncode}")
    yield "module", done.stdout.decode(errors="surrogateescape"), []
