"""Lets the app stop a user's code that does not return, and try it again later."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from contextvars import ContextVar, copy_context
from functools import wraps
from pathlib import Path
from types import FrameType
from typing import NoReturn, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

WANTS_STOP = ContextVar[Callable[[], bool] | None]("wants_stop", default=None)
"""Set by a thread that must stay able to answer. Without it, a user's code is simply called."""

_PATIENCE = 0.2
"""Seconds. A call that takes less is never stopped, and a stopped one has as long to unwind."""
_OWN = f"{__name__.partition('.')[0]}."


class Stopped(BaseException):
    """Not an Exception, which would be taken for a fault of the rule."""


def stoppable(function: Callable[P, T]) -> Callable[P, T]:
    """`function` on a thread of its own: one that sleeps or waits can only be left behind."""
    was_stopped = False

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        nonlocal was_stopped
        wants_stop = WANTS_STOP.get()
        if wants_stop is None:
            return function(*arguments, **keywords)
        if was_stopped and wants_stop():
            raise Stopped("stopped")
        was_stopped, outcome = False, Future[T]()

        def run() -> None:
            WANTS_STOP.set(None)
            # A frame's own tracer is called only on a thread that has one.
            sys.settrace(lambda *_: None)
            try:
                outcome.set_result(function(*arguments, **keywords))
            except BaseException as error:  # noqa: BLE001 - raised again in the caller
                outcome.set_exception(error)

        thread = threading.Thread(target=copy_context().run, args=(run,), daemon=True)
        thread.start()
        while not wait([outcome], _PATIENCE).done:
            if wants_stop():
                was_stopped = True
                raise Stopped(f"stopped your code{_halt(thread)}")
        return outcome.result()

    return call


def retried(work: Callable[[], T]) -> Generator[Stopped, None, T]:
    """For a source of steps, which a raised `Stopped` would end for good: it yields the stop,
    and does `work` again when it is next asked."""
    while True:
        try:
            return work()
        except Stopped as stop:
            yield stop


def _halt(thread: threading.Thread) -> str:
    """Have `thread` raise as soon as it is outside irstep, so never in the middle of an edit.
    Gives the place of the user's outermost frame."""
    frame, place = sys._current_frames().get(thread.ident or 0), ""
    while frame is not None and frame.f_globals is not globals():
        if not str(frame.f_globals.get("__name__")).startswith(_OWN):
            # A loop within one line has no next line.
            frame.f_trace, frame.f_trace_opcodes = _raise_stopped, True
            place = f" at {Path(frame.f_code.co_filename).name}:{frame.f_lineno}"
        frame = frame.f_back
    thread.join(_PATIENCE)
    return place


def _raise_stopped(frame: FrameType, event: str, argument: object) -> NoReturn:
    raise Stopped
