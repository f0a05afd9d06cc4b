"""Starts the user's editor at a line."""

from __future__ import annotations

import os
import shlex
import subprocess
from pathlib import Path

from irstep.ir.errors import IrstepError

_TAKE_FILE_AND_LINE = {"code": ["--goto"], "codium": ["--goto"], "subl": [], "zed": [], "hx": []}


def start_editor(file: str, line: str) -> subprocess.Popen[bytes]:
    setting = os.environ.get("EDITOR") or os.environ.get("VISUAL") or "vi"
    try:
        words = shlex.split(setting)
        flags = _TAKE_FILE_AND_LINE.get(Path(words[0]).name)
        path = str(Path(file).absolute())
        place = [f"+{line}", path] if flags is None else [*flags, f"{path}:{line}"]
        return subprocess.Popen([*words, *place])
    except (OSError, ValueError, IndexError) as error:
        raise IrstepError(f"cannot start the editor '{setting}': set $EDITOR") from error
