"""`irstep INPUT`: opens the app."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from irstep.ir.errors import IrstepError
from irstep.ir.files import ENDING_SIGNALS, WRITING
from irstep.rewrites.run.document import Document, open_document
from irstep.rewrites.run.request import Request
from irstep.tui.cli.flags import request_of
from irstep.tui.watchdog import watched

if TYPE_CHECKING:
    from irstep.tui.app import IrstepApp
    from irstep.tui.screens.themed import Themed

T = TypeVar("T")
_HEADLESS = "info, print, run, grad, eval, check, cost, diff, why, rules, reduce and export"


def main(arguments: Namespace, opened: Document | None = None) -> int:
    return status_of(run_app(arguments, opened))


def status_of(app: Themed[T]) -> int:
    if app.failure is not None:
        raise app.failure
    return app.return_code or 0


def run_app(arguments: Namespace, opened: Document | None = None) -> IrstepApp:
    request = request_of(arguments)
    piped = request.input == "-"
    if not piped and not has_terminal(piped):
        # A fault in the input is worth more than the remark about the terminal.
        document = open_document(request.input, request.python, request.opt)
        if len(document.parts) == 1:
            request.start(document, *document.choose(request.part, request.plan.function))
    need_terminal(piped)
    flags = vars(arguments)
    if piped:
        flags = {**flags, "input": os.path.realpath("/dev/stdin")}
    document_read = _read_pipe(request) if piped else opened
    from irstep.tui.app import IrstepApp

    app = IrstepApp(request, flags, document_read, arguments.ascii, arguments.theme)
    with watched(ENDING_SIGNALS, ending(app)):
        try:
            app.run()
        finally:
            app.engine.close()
            if app.snapshot is not None:
                # A file that is being written is finished first.
                WRITING.acquire()
    return app


def has_terminal(piped: bool = False) -> bool:
    is_dumb = os.environ.get("TERM") == "dumb"
    return sys.stdout.isatty() and (piped or sys.stdin.isatty()) and not is_dumb


def need_terminal(piped: bool = False) -> None:
    if not has_terminal(piped):
        raise IrstepError(f"the app needs a terminal. These commands do not: irstep {_HEADLESS}")


def ending(app: Themed[T]) -> Callable[[int], None]:
    """The handler of a signal that ends `app`."""

    def end(signal: int) -> None:
        app.end(signal)
        if not os.isatty(1):
            # Textual's exit would write to the terminal, and wait for ever.
            WRITING.acquire()
            os._exit(128 + signal)

    return end


def _read_pipe(request: Request) -> Document:
    """Read standard input to its end, then make it the terminal, so that keys still arrive."""
    document = open_document("-", request.python, request.opt)
    try:
        terminal = os.open("/dev/tty", os.O_RDWR)
    except OSError:
        terminal = os.open(os.ttyname(sys.stdout.fileno()), os.O_RDWR)
    os.dup2(terminal, 0)
    os.close(terminal)
    return document
