"""`irstep INPUT`: opens the app."""

from __future__ import annotations

import os
import sys
from argparse import Namespace

from irstep.ir.errors import IrstepError
from irstep.ir.files import ENDING_SIGNALS, WRITING
from irstep.rewrites.run.document import Document, open_document
from irstep.tui.cli.flags import request_of
from irstep.tui.watchdog import watched

_HEADLESS = "info, print, run, grad, eval, check, cost, diff, why, rules, reduce and export"


def has_terminal(piped: bool = False) -> bool:
    is_there = sys.stdout.isatty() and (piped or sys.stdin.isatty())
    return is_there and os.environ.get("TERM") != "dumb"


def main(arguments: Namespace, opened: Document | None = None) -> int:
    request = request_of(arguments)
    piped = request.input == "-"
    if not has_terminal(piped):
        if not piped:
            # A fault in the input is worth more than the remark about the terminal.
            document = open_document(request.input)
            if len(document.parts) == 1:
                request.start(document, *document.choose(request.part, request.plan.function))
        raise IrstepError(f"the app needs a terminal. These commands do not: irstep {_HEADLESS}")
    flags = vars(arguments)
    if piped:
        flags = {**flags, "input": os.path.realpath("/dev/stdin")}
    document_read = _read_pipe() if piped else opened
    from irstep.tui.app import IrstepApp

    app = IrstepApp(request, flags, document_read, arguments.ascii, arguments.theme)

    def end(signal: int) -> None:
        app.end(signal)
        if not os.isatty(1):
            # Textual's exit would write to the terminal, and wait for ever.
            WRITING.acquire()
            os._exit(128 + signal)

    with watched(ENDING_SIGNALS, end):
        try:
            app.run()
        finally:
            app.engine.close()
            WRITING.acquire()
    if app.failure is not None:
        raise app.failure
    return app.return_code or 0


def _read_pipe() -> Document:
    """Read standard input to its end, then make it the terminal, so that keys still arrive."""
    document = open_document("-")
    try:
        terminal = os.open("/dev/tty", os.O_RDWR)
    except OSError:
        terminal = os.open(os.ttyname(sys.stdout.fileno()), os.O_RDWR)
    os.dup2(terminal, 0)
    os.close(terminal)
    return document
