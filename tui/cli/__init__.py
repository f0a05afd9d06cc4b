"""The command line. Each command's module is imported only when that command runs."""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import TextIO

from irstep.ir.errors import IrstepError
from irstep.tui.crash import explained

from .arguments import parse_arguments
from .output import results_only
from .targets import check_targets


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # A run keeps nearly all that it makes, and the collector's passes would slow every paint.
    gc.set_threshold(20_000, 10, 100)
    if argv is None:
        # Taking a model apart at exit would be a tenth of a run's time.
        atexit.register(gc.freeze)
    arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
    try:
        if sys.stdout is None:
            raise IrstepError("stdout is closed")
        check_targets(arguments)
        command = importlib.import_module(f"{__name__}.commands.{arguments.command}")
        has_screen = arguments.command in ("app", "demo", "record", "start")
        with contextlib.nullcontext() if has_screen else results_only():
            status: int = command.main(arguments)
        sys.stdout.flush()
    except IrstepError as error:
        return _failed(error)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has had enough.
        _settle(sys.stdout)
        return 141
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _settle(sys.stdout)
        return _failed(IrstepError(f"{place}{error.strerror or error}"))
    except Exception as error:  # noqa: BLE001 - Python's own status, 1, would read as a finding
        return _failed(explained(error))
    return status


def _failed(error: IrstepError) -> int:
    # The terminal may be gone.
    with contextlib.suppress(OSError):
        sys.stderr.write(f"{error.report()}\n")
    _settle(sys.stderr)
    return 2


def _settle(stream: TextIO | None) -> None:
    """Drops output that cannot be written, which Python would report again at exit."""
    if stream is not None:
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
