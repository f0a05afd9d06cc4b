"""Layout in a child process. dot holds the GIL and ignores signals, so a thread would not do."""

from __future__ import annotations

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from dataclasses import replace

from irstep.ir.errors import IrstepError
from irstep.tui.draw.scene.model import Scene

from .geometry import Layout


class Cancelled(Exception):
    """The layout was stopped by `LayoutWorker.cancel` or `LayoutWorker.close`."""


class _Child:
    """One child process. It dies when `lifeline` closes, as it does when this process dies."""

    def __init__(self) -> None:
        watched, self.lifeline = os.pipe()
        # -P keeps the working directory, which may hold anything, off the child's path.
        command = [sys.executable, "-P", "-m", f"{__package__}.worker_main", str(watched)]
        try:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                pass_fds=(watched,) if os.name == "posix" else (),
                start_new_session=True,
            )
        except OSError as error:
            os.close(self.lifeline)
            raise IrstepError(f"cannot start the layout process: {error.strerror}") from None
        finally:
            os.close(watched)
        self.timed_out = False

    def ask(self, job: object, timeout: float) -> object:
        """The child's answer, or None if it died first."""
        requests, answers = self.process.stdin, self.process.stdout
        assert requests is not None and answers is not None
        timer = threading.Timer(timeout, self._time_out)
        timer.daemon = True
        timer.start()
        try:
            pickle.dump(job, requests, pickle.HIGHEST_PROTOCOL)
            requests.flush()
            answer: object = pickle.load(answers)
        except (OSError, EOFError, pickle.UnpicklingError):
            return None
        finally:
            timer.cancel()
        return answer

    def _time_out(self) -> None:
        self.timed_out = True
        self.process.kill()

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.lifeline)
        for pipe in (self.process.stdin, self.process.stdout):
            with contextlib.suppress(OSError):
                if pipe is not None:
                    pipe.close()


class LayoutWorker:
    """Lays out scenes, one at a time, in a process that starts with the first of them."""

    def __init__(self, timeout: float = 30.0) -> None:
        self.timeout = timeout
        self._turn = threading.Lock()
        self._state = threading.Lock()
        self._child: _Child | None = None
        self._busy = False
        self._closed = False
        self._cancellations = 0

    @property
    def pid(self) -> int | None:
        child = self._child
        return child.process.pid if child else None

    def start(self) -> None:
        """Start the process ahead of its first scene, which then reports any failure."""
        with self._state, contextlib.suppress(IrstepError):
            self._child = self._child or _Child()

    def layout(self, scene: Scene, width: int, previous: Layout | None = None) -> Layout:
        """Block until the layout is done. Raises `Cancelled`, or `IrstepError` if it fails."""
        ticket = self._cancellations
        if previous is not None:
            previous = replace(previous, scene=Scene(()), wires=(), frames=())
        with self._turn:
            # The child may have died while idle, so a first failure is not the scene's fault.
            for _ in range(2):
                answer = self._ask((scene, width, previous, self.timeout), ticket)
                if isinstance(answer, Layout):
                    return replace(answer, scene=scene)
                if isinstance(answer, str):
                    raise IrstepError(answer)
        raise IrstepError("the layout process stopped unexpectedly")

    def _ask(self, job: object, ticket: int) -> object:
        with self._state:
            if self._closed or ticket != self._cancellations:
                raise Cancelled
            child = self._child = self._child or _Child()
            self._busy = True
        answer = None
        try:
            answer = child.ask(job, self.timeout)
        finally:
            with self._state:
                self._busy = False
                cancelled = ticket != self._cancellations
                if answer is None or cancelled:
                    self._end_child()
        if cancelled:
            raise Cancelled
        if answer is None and child.timed_out:
            raise IrstepError(f"the layout took more than {self.timeout:g} s")
        return answer

    def cancel(self) -> None:
        """Make every call to `layout` that is under way raise `Cancelled`. From any thread."""
        with self._state:
            self._cancellations += 1
            if self._busy and self._child:
                self._child.process.kill()

    def close(self) -> None:
        """End the child for good. Later calls to `layout` raise `Cancelled`."""
        self._closed = True
        self.cancel()
        with self._turn, self._state:
            self._end_child()

    def _end_child(self) -> None:
        if self._child:
            self._child.end()
        self._child = None
