"""`irstep` with no argument: offers recent files, the demos and a file picker."""

from __future__ import annotations

from argparse import Namespace

from irstep.ir.files import ENDING_SIGNALS
from irstep.tui.cli.arguments import parse_arguments
from irstep.tui.screens.start import Start
from irstep.tui.watchdog import watched

from . import app
from .demo import demos


def main(arguments: Namespace) -> int:
    """A file that cannot be opened leads back to the choice, with the reason."""
    app.need_terminal()
    known, problem = {name: (demo.about, demo.words) for name, demo in demos().items()}, None
    while True:
        start = Start(known, problem, arguments.ascii, arguments.theme)
        with watched(ENDING_SIGNALS, app.ending(start)):
            words = start.run()
        if not words:
            return app.status_of(start)
        flags = parse_arguments(words)
        flags.ascii, flags.theme = arguments.ascii, arguments.theme
        opened = app.run_app(flags)
        if opened.failure is None or opened.snapshot is not None:
            return app.status_of(opened)
        problem = opened.failure.report().split("\n")[0]
