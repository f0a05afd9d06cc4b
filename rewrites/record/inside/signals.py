"""Holds back what a signal handler raises while the compiler runs.

Without the recorder, Ctrl-C raises once the compiler returns to Python. In one of the recorder's
callbacks it would be lost, and with it the pass that the callback was to run.
"""

from __future__ import annotations

import ctypes
import signal
from collections.abc import Callable, Generator
from functools import partial
from types import FrameType

Handler = Callable[[int, "FrameType | None"], object]


class Shield:
    """For the main thread. The detour calls `lift`, and raises the signal in `pending` last."""

    def __init__(self) -> None:
        self.pending = ctypes.c_size_t()
        self._held: BaseException | None = None
        self._handlers: dict[int, Handler] = {}
        self._depth = 0
        lifting = self._lifting()
        next(lifting)
        self.lift = ctypes.PYFUNCTYPE(None)(lifting.__next__)

    def lower(self) -> None:
        self._depth -= 1
        if self._depth:
            return
        while self._handlers:
            signal.signal(*self._handlers.popitem())
        if self._held is not None:
            usual = signal.getsignal(signal.SIGINT)
            signal.signal(signal.SIGINT, partial(_raise, self._held, usual))
            self._held, self.pending.value = None, signal.SIGINT

    def _lifting(self) -> Generator[None, None, None]:
        """A generator, so that a signal that is already due arrives within the `try`."""
        is_asked = False
        while True:
            try:
                if not is_asked:
                    is_asked = True
                    yield
                for number in signal.valid_signals() - self._handlers.keys():
                    handler = signal.getsignal(number)
                    if callable(handler):
                        self._handlers[number] = handler
                        signal.signal(number, partial(self._hold, handler))
                self._depth += 1
                is_asked = False
            except GeneratorExit:
                return
            except BaseException as error:  # noqa: BLE001 - raised again when the compiler returns
                self._held = error

    def _hold(self, handler: Handler, number: int, frame: FrameType | None) -> None:
        try:
            handler(number, frame)
        except BaseException as error:  # noqa: BLE001 - raised again when the compiler returns
            self._held = error


def _raise(error: BaseException, usual: Handler | int | None, *_: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL if usual is None else usual)
    raise error.with_traceback(None)
