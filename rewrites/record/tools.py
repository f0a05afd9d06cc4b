"""Records `mlir-opt` and tools like it, which have no Python in them.

The tool's work is done again from its shared library, under the recorder. That counts only if it
gives what the tool itself gives; otherwise the tool's own flags have to tell.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from irstep.ir.errors import IrstepError

from .counting import record_by_flags
from .inside.compilers import unsuited_platform
from .inside.spool import EVENTS, NOTES, SETTINGS, Spool
from .inside.start import host_command
from .packing import said

_NAME = re.compile(r".*-opt(-[\d.]+)?(\.exe)?|iree-compile")
_LIBRARY = re.compile(r"=> (/.*/lib(?:MLIR|IREECompiler)\.so[\w.]*) \(")
_OUTPUTS = ("-o", "--o", "--profile-actions-to", "--log-actions-to")
"""The last two would take the place of the recorder's action handler."""
_QUIET = ("--help", "-help", "--version", "-version", "-h")


def is_tool(program: str) -> bool:
    """A script by such a name starts Python, or the real tool, and is recorded as any script."""
    if _NAME.fullmatch(Path(program).name) is None:
        return False
    with Path(program).open("rb") as file:
        return b"python" not in file.readline(200).partition(b"#!")[2]


def record_tool(
    program: str, words: Sequence[str], disabled: Sequence[str], spool: Path
) -> list[str]:
    """Gives the command that is to write the user's output."""
    flags = _without_output(words[1:])
    if any(flag in _QUIET for flag in flags):
        return list(words)
    given = b""
    named = [Path(word) for word in flags if not word.startswith("-")]
    files = [path for path in named if os.path.lexists(path) or path.suffix.startswith(".mlir")]
    if any(path.is_fifo() or path.is_char_device() for path in files):
        raise IrstepError("a tool is run more than once, so give it a file or stdin, not a pipe")
    if "-" in flags or not files:
        given = sys.stdin.buffer.read() if sys.stdin else b""
        (spool / "stdin").write_bytes(given)
    library = _library_of(program)
    why = "it does not keep MLIR in a shared library"
    if library is not None:
        why = _doubt(program, library, flags, given, spool, keep=not disabled)
        if not why:
            return (
                host_command(str(spool), library, [program, *words[1:]]) if disabled else [*words]
            )
    name = Path(program).name
    if disabled:
        raise IrstepError(f"--disable cannot skip patterns of {name}: {why}")
    record_by_flags(
        [program, *flags], given, Spool(str(spool)), f"{name} is recorded by its flags, as {why}"
    )
    return list(words)


def _without_output(words: Sequence[str]) -> list[str]:
    pairs = zip(["", *words], words, strict=False)
    return [
        w for before, w in pairs if before not in _OUTPUTS and w.partition("=")[0] not in _OUTPUTS
    ]


def _library_of(program: str) -> str | None:
    if unsuited_platform() or shutil.which("ldd") is None:
        return None
    real = str(Path(program).resolve())
    listed = subprocess.run(["ldd", real], capture_output=True, text=True, errors="replace")
    found = _LIBRARY.search(listed.stdout)
    return found and str(Path(found.group(1)).resolve())


def _doubt(
    program: str, library: str, flags: list[str], given: bytes, spool: Path, keep: bool
) -> str:
    """Why the library cannot stand in for the tool, if so. With `keep`, the trial is the
    recording."""
    trial = spool / "trial"
    trial.mkdir()
    settings = json.loads((spool / SETTINGS).read_text())
    (trial / SETTINGS).write_text(json.dumps(settings | {"disabled": []}))
    real = subprocess.run([program, *flags], input=given, capture_output=True)
    words = host_command(str(trial), library, [program, *flags])
    hosted = subprocess.run(words, input=given, capture_output=True)
    notes, has_events = said(trial, NOTES), any(trial.glob(f"*/{EVENTS}"))
    why = ""
    if (hosted.returncode, hosted.stdout) != (real.returncode, real.stdout):
        why = "its library alone does not give the same output"
    elif not has_events and (notes or real.returncode):
        why = notes[0] if notes else "it failed before any pass"
    for entry in trial.iterdir() if keep and not why else ():
        entry.replace(spool / entry.name)
    shutil.rmtree(trial)
    return why
