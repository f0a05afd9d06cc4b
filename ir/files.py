"""Writes files so that a failure leaves the old one as it was."""

from __future__ import annotations

import os
import secrets
import shutil
from pathlib import Path

from .errors import IrstepError


def write_atomically(path: Path, data: str | bytes) -> None:
    content = data.encode("utf-8", "surrogateescape") if isinstance(data, str) else data
    try:
        if path.exists() and not path.is_file():
            # A device or a pipe, such as /dev/stdout, cannot be replaced.
            path.write_bytes(content)
            return
        target = Path(os.path.realpath(path))
        temporary = target.with_name(f".irstep-{secrets.token_hex(4)}.tmp")
        try:
            temporary.write_bytes(content)
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise IrstepError(f"cannot write {path}: {error.strerror or error}") from error
