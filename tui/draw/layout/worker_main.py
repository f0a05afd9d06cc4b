"""The layout process: it reads jobs from stdin and writes each one's layout or error to stdout."""

from __future__ import annotations

import faulthandler
import os
import pickle
import signal
import sys

from irstep.ir.errors import IrstepError

from .arrange import layout


def _die_with_parent(lifeline: int) -> None:
    """Have the kernel end this process when the pipe closes: no Python runs while dot does."""
    if sys.platform == "linux":
        import fcntl

        signal.signal(signal.SIGIO, signal.SIG_DFL)
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
        try:
            os.read(lifeline, 1)
        except BlockingIOError:
            return
        sys.exit()


def serve(lifeline: int) -> None:
    _die_with_parent(lifeline)
    # Whatever Graphviz prints must not land among the answers.
    with os.fdopen(0, "rb") as requests, os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)
        while requests.peek(1):
            scene, width, previous, timeout = pickle.load(requests)
            # This timer needs no GIL, so an orphan ends on every platform.
            faulthandler.dump_traceback_later(timeout + 1, exit=True)
            try:
                answer = pickle.dumps(layout(scene, width, previous), pickle.HIGHEST_PROTOCOL)
            except IrstepError as error:
                answer = pickle.dumps(str(error))
            faulthandler.cancel_dump_traceback_later()
            answers.write(answer)
            answers.flush()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
