"""Makes sure that the app ends when it is told to, or when its terminal is gone.

Textual's exit writes to the terminal and may wait for ever, and no Python runs while native code
holds the GIL. So a second process, which runs this file alone, has the last word.
"""

from __future__ import annotations

import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

_POLL = 0.1
_GRACE = 3.0
_PLAIN_SCREEN = b"\x1b[<u\x1b[?1000;1003;1004;1006;1015;2004l\x1b[?1049l\x1b[?7;25h"
"""Turns off the app's keyboard and mouse reports, leaves its screen and shows the cursor."""


@contextmanager
def watched(signals: Collection[int], end: Callable[[int], None]) -> Iterator[None]:
    """`end` gets each of `signals`, and SIGHUP for a terminal that closed without sending one.
    A process that is still in the block a few seconds later is killed."""
    if sys.platform == "win32":
        yield
        return
    command = [sys.executable, "-I", "-S", __file__, *map(str, (os.getpid(), *map(int, signals)))]
    watcher = subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True
    )
    assert watcher.stdin is not None
    os.set_blocking(watcher.stdin.fileno(), False)
    # Python writes each signal's number there from its C handler, which needs no GIL.
    signal.set_wakeup_fd(watcher.stdin.fileno(), warn_on_full_buffer=False)
    for number in signals:
        signal.signal(number, lambda arrived, _: end(arrived))
    try:
        yield
    finally:
        for number in signals:
            signal.signal(number, signal.SIG_DFL)
        signal.set_wakeup_fd(-1)
        watcher.kill()
        watcher.communicate()


def _watch(parent: int, *signals: int) -> None:
    """Standard input carries the parent's signals, and standard output is its terminal."""
    deadline = None
    while os.getppid() == parent:
        arrived = b""
        if select.select([0], [], [], _POLL)[0] and not (arrived := os.read(0, 256)):
            return
        if deadline is None and any(number in signals for number in arrived):
            deadline = time.monotonic() + _GRACE
        if deadline is not None and time.monotonic() > deadline:
            os.kill(parent, signal.SIGKILL)
            # Last, since a terminal that nobody reads would block it.
            signal.alarm(1)
            os.write(1, _PLAIN_SCREEN)
            return
        if not arrived and not os.isatty(1):
            os.kill(parent, signal.SIGHUP)
            deadline = deadline or time.monotonic() + _GRACE


if __name__ == "__main__":
    _watch(*map(int, sys.argv[1:]))
