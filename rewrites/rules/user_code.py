"""Runs a user's Python file, and turns what goes wrong in it into a located message."""

from __future__ import annotations

import atexit
import contextlib
import gc
import sys
import traceback
from collections.abc import Mapping
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from typing import TypeVar

from irstep.ir.errors import InputError, IrstepError, Source
from irstep.ir.files import decoded, reading

from .rule import DECLARED, Origin
from .stopping import stoppable

T = TypeVar("T")


def run_file(path: Path) -> dict[str, object]:
    """The globals of the file, after running it."""
    with reading(str(path)):
        text = decoded(path.read_bytes()).replace("\r\n", "\n")
    source = Source(str(path), text)
    # A file that it leaves open is flushed by the last collection, which a command would skip.
    atexit.unregister(gc.freeze)
    # Listed in sys.modules because dataclasses look their module up there.
    spec = spec_from_loader("irstep_rules", SourceFileLoader("irstep_rules", str(path)))
    assert spec is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    folder = str(path.resolve().parent)
    sys.path.append(folder)
    try:
        # Standard output is for results.
        with contextlib.redirect_stdout(sys.stderr):
            stoppable(exec)(compile(text, str(path), "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        if isinstance(error, SyntaxError) and error.filename == str(path):
            offset = source.offset(error.lineno or 1, error.offset or 1)
            raise InputError(error.msg, source, offset) from error
        line, column = _position(error, Origin(str(path), 1))
        raise InputError(_message(error), source, source.offset(line, column)) from error
    finally:
        sys.path.remove(folder)
    return vars(module)


def declared(namespace: Mapping[str, object], kind: type[T]) -> list[T]:
    """The objects of `kind` that a file declares, then those that it imports by name."""
    own = namespace.get(DECLARED)
    candidates = [*(own if isinstance(own, list) else ()), *namespace.values()]
    return list(dict.fromkeys(item for item in candidates if isinstance(item, kind)))


def describe_failure(error: BaseException, origin: Origin) -> str:
    """`error` at the last line of `origin`'s file that it passed through."""
    line, column = _position(error, origin)
    return f"{Origin(origin.file, line)}:{column}: error: {_message(error)}"


def _position(error: BaseException, origin: Origin) -> tuple[int, int]:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == origin.file]
    if not frames:
        return origin.line, 1
    return frames[-1].lineno or origin.line, (frames[-1].colno or 0) + 1


def _message(error: BaseException) -> str:
    return str(error) if isinstance(error, IrstepError) else f"{type(error).__name__}: {error}"
