"""Runs work that does not read the open module on a thread of its own."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from typing import TypeVar

from irstep.rewrites.rules.stopping import WANTS_STOP, Stopped

T = TypeVar("T")
Pause = Callable[[], None]

_SLICE = 0.005


def apart(work: Callable[[Pause], T], may_run: threading.Event) -> Generator[None, None, T]:
    """Yields until `work` is done. `work` calls its pause now and then, which waits while a key has
    cleared `may_run`. Once the generator is dropped, the next pause ends it, as does a wait
    for a user's code."""
    dropped, outcome = threading.Event(), Future[T]()

    def pause() -> None:
        may_run.wait()
        if dropped.is_set():
            raise Stopped("stopped")

    def run() -> None:
        WANTS_STOP.set(dropped.is_set)
        try:
            outcome.set_result(work(pause))
        except BaseException as error:  # noqa: BLE001 - raised again in the caller
            outcome.set_exception(error)

    threading.Thread(target=run, name="apart", daemon=True).start()
    try:
        while not wait([outcome], _SLICE).done:
            yield None
            may_run.set()
        return outcome.result()
    finally:
        dropped.set()
