"""Decides whether a build can be recorded pattern by pattern, and remembers the answer."""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from . import probe, symbols
from .compilers import COMPILERS, Compiler
from .hooks import Hooks
from .library import NEEDED, OPTIONAL, Library
from .spool import Spool
from .symbols import thread_state

_PATIENCE = 300
_HERE = Path(__file__).parent


class UntrustedError(Exception):
    """Says why a build is not recorded pattern by pattern."""


def attach(compiler: Compiler, path: str, spool: Spool, cache: Path, main_state: int) -> None:
    """Record the library at `path` from now on. Raises UntrustedError."""
    file = cache / f"{_identity(path)}.json"
    try:
        outcome = json.loads(file.read_text())
    except (OSError, ValueError):
        outcome = _tested(compiler, path)
        with suppress(OSError):
            cache.mkdir(parents=True, exist_ok=True)
            draft = file.with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps(outcome))
            draft.replace(file)
    if isinstance(outcome, str):
        raise UntrustedError(outcome)
    _hook(compiler, path, outcome, spool, main_state)


def test(name: str, path: str, folder: str) -> None:
    """The child process. It leaves the functions that it found, or else why they will not do."""
    compiler = next(one for one in COMPILERS if one.name == name)
    text = Path(folder, "probe.mlir")
    text.write_text(probe.text(compiler.has_scf))
    found = symbols.find(path, {**NEEDED, **OPTIONAL})
    faults = [f"it has no {key}" for key in NEEDED if key not in found]
    if not faults:
        _hook(compiler, path, found, Spool(folder), thread_state())
        compiler.canonicalize(text)
        faults = probe.faults_in(Path(folder))
    Path(folder, "outcome").write_text(json.dumps(faults[0] if faults else found))


def _hook(compiler: Compiler, path: str, found: symbols.Found, spool: Spool, main: int) -> None:
    Hooks(Library(symbols.addresses(path, found)), spool, compiler.name).install(main)


def _identity(path: str) -> str:
    """Of the library, of this Python and of the recorder."""
    status = Path(path).stat()
    facts = path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, sys.version
    sources = b"".join(file.read_bytes() for file in sorted(_HERE.glob("*.py")))
    return hashlib.sha256(repr(facts).encode() + sources).hexdigest()[:32]


def _tested(compiler: Compiler, path: str) -> symbols.Found | str:
    """A test that breaks down may do so by chance, so that is raised and not remembered."""
    with tempfile.TemporaryDirectory(prefix="irstep-") as folder:
        words = [
            sys.executable,
            "-E",
            str(_HERE / "launch.py"),
            "test",
            compiler.name,
            path,
            folder,
        ]
        given = json.dumps([os.fspath(entry) for entry in sys.path[1:]])
        try:
            ended = subprocess.run(
                words, input=given.encode(), capture_output=True, cwd=folder, timeout=_PATIENCE
            )
        except subprocess.TimeoutExpired:
            raise UntrustedError(f"the recorder's test of it took over {_PATIENCE} s") from None
        if not Path(folder, "outcome").exists():
            last = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
            why = f"signal {-ended.returncode}" if ended.returncode < 0 else last
            raise UntrustedError(f"the recorder's test of it ended with {why}")
        outcome: symbols.Found | str = json.loads(Path(folder, "outcome").read_text())
        return outcome
