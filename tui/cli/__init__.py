"""The command line. Each command's module is imported only when that command runs."""

from __future__ import annotations

import contextlib
import importlib
import io
import os
import sys
from collections.abc import Sequence

from ...ir.errors import IrstepError
from ..crash import explained
from .arguments import parse_arguments
from .output import results_only
from .targets import check_targets


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
    try:
        if sys.stdout is None:
            raise IrstepError("stdout is closed")
        check_targets(arguments)
        command = importlib.import_module(f"{__name__}.{arguments.command}")
        with contextlib.nullcontext() if arguments.command in ("app", "demo") else results_only():
            status: int = command.main(arguments)
        sys.stdout.flush()
    except IrstepError as error:
        sys.stderr.write(f"{error.report()}\n")
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has had enough.
        _settle_stdout()
        return 141
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.stderr.write(f"{IrstepError(f'{place}{error.strerror or error}').report()}\n")
        _settle_stdout()
        return 2
    except Exception as error:  # noqa: BLE001 - Python's own status, 1, would read as a finding
        sys.stderr.write(f"{explained(error).report()}\n")
        return 2
    return status


def _settle_stdout() -> None:
    """Drops output that cannot be written, which Python would report again at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
