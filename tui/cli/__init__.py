"""The command line. Each command's module is imported only when that command runs."""

from __future__ import annotations

import contextlib
import importlib
import io
import os
import sys
from collections.abc import Sequence

from ...ir.errors import IrstepError
from .arguments import parse_arguments
from .output import results_only


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
    try:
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
        # The reader has had enough. This keeps Python from reporting it again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status
