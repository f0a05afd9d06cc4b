"""The thread that owns the session. It serves commands in order, and publishes frames."""

from __future__ import annotations

import gc
import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from ...ir.errors import IrstepError
from ..actions.keyboard import KeyPress
from ..actions.opening import open_session, reload_if_saved
from ..document import Document
from ..draw.worker import Cancelled, LayoutWorker
from ..request import Request
from .chores import next_chore
from .composing import compose
from .frame import Effect, Frame
from .rows import Announcement, Command, Job, row
from .state import Findings
from .verdicts import Verdicts

_SLICE = 0.005
_PROGRESS_EVERY = 0.12
_POLL = 0.3
_PAINT_TIME = 0.08
_PASSIVE_KEYS = frozenset({"q", "?", "ctrl+t", "tab", "shift+tab", "[", "]"})


class Engine:
    """`publish`, `effect` and `fail` are called from the engine's thread."""

    def __init__(
        self,
        request: Request,
        document: Document | None,
        publish: Callable[[Frame], object],
        effect: Callable[[Effect, str], None],
        fail: Callable[[IrstepError], object],
    ) -> None:
        self.posted = 0
        self.idle = threading.Event()
        self._request, self._document = request, document
        self._publish, self._effect, self._fail = publish, effect, fail
        self._commands: queue.SimpleQueue[Command | None] = queue.SimpleQueue()
        self._layouts = LayoutWorker()
        self._verdicts = Verdicts(self._on_verdict)
        self._closed = self._stale = False
        self._served = 0
        self._waiting: deque[Command] = deque()
        self._frame: Frame | None = None
        self._job: Job | None = None
        self._progress: str | None = None
        self._chore: tuple[Findings, Job | None] | None = None
        self._shown_at = self._keyed_at = 0.0

    def start(self, size: tuple[int, int]) -> None:
        threading.Thread(target=self._run, args=(size,), name="engine", daemon=True).start()

    def post(self, command: Command) -> None:
        self.posted += 1
        self.idle.clear()
        self._verdicts.may_run.clear()
        self._commands.put(command)

    def interrupt(self) -> None:
        """Stop the job that is under way, even in the middle of a layout."""
        if self._job is not None and self._progress is not None:
            self._layouts.cancel()

    def close(self) -> None:
        self._closed = True
        self._commands.put(None)
        self._verdicts.close()
        self._layouts.close()

    def _on_verdict(self) -> None:
        self._stale = True
        if not self._verdicts.busy or time.monotonic() - self._shown_at > _PROGRESS_EVERY:
            self._commands.put(None)

    def _run(self, size: tuple[int, int]) -> None:
        try:
            self.session, self._job = open_session(
                self._request, self._document, self._layouts, self._verdicts, self._effect
            )
        except IrstepError as error:
            self._fail(error)
            return
        except Exception as error:  # noqa: BLE001 - or the screen would wait for ever
            self._fail(IrstepError(f"irstep has a bug: {error!r}"))
            return
        self.session.screen.size, self._stale = size, True
        while not self._closed:
            self._guarded(self._turn)

    def _guarded(self, work: Callable[[], object]) -> None:
        try:
            work()
            return
        except Cancelled:
            self.session.say("stopped")
        except IrstepError as error:
            self.session.say(error.report().split("\n")[0], "removed")
        except Exception as error:  # noqa: BLE001 - shown, so that the open run is not lost
            self.session.say(f"irstep has a bug: {error!r}", "removed")
        self._job, self._progress, self._stale = None, None, True
        self._chore = (self.session.findings, None)

    def _turn(self) -> None:
        session = self.session
        busy = bool(self._job or self._waiting or self._stale) or self._chore_at_hand() is not None
        if not busy and self._served == self.posted and not self._verdicts.busy:
            self.idle.set()
        # Until the screen has had time to paint, other work would only take the GIL from it.
        has_painted = time.monotonic() - self._keyed_at > _PAINT_TIME
        if has_painted:
            self._verdicts.may_run.set()
        try:
            command = self._commands.get(
                block=not busy, timeout=_POLL if has_painted else _PAINT_TIME
            )
        except queue.Empty:
            command = None
            if not busy:
                self._start(reload_if_saved(session))
        if command is not None:
            self._receive(command)
        elif self._job is not None:
            self._advance_job()
        elif self._waiting:
            self._serve(self._waiting.popleft())
        elif self._stale:
            self._show()
        elif chore := self._chore_at_hand():
            if not has_painted:
                time.sleep(0.002)
            elif self._slice(chore)[0]:
                self._chore, self._stale = None, True
                gc.freeze()

    def _receive(self, command: Command) -> None:
        """While a job shows its progress, escape stops it, and keys that leave the timeline
        alone are served at once. All others wait their turn."""
        self.idle.clear()
        name = command.name if isinstance(command, KeyPress) else None
        if self._job is not None and self._progress is not None:
            if name == "escape" and self.session.dialog is None:
                self._served += len(self._waiting) + 1
                self._waiting.clear()
                self._job, self._progress, self._stale = None, None, True
                self.session.say(f"stopped at step {self.session.timeline.position:,}")
                return
            if not self._waiting and (name in _PASSIVE_KEYS or self.session.dialog is not None):
                return self._serve(command)
        self._waiting.append(command)

    def _serve(self, command: Command) -> None:
        self._served, self._stale, self._keyed_at = self._served + 1, True, time.monotonic()
        self._start(command(self.session))

    def _start(self, job: Job | None) -> None:
        if job is not None:
            self._job, self._progress, self._shown_at = job, None, time.monotonic() + 0.1

    def _advance_job(self) -> None:
        assert self._job is not None
        self._verdicts.may_run.set()
        done, words = self._slice(self._job)
        if done:
            self._job, self._progress, self._stale = None, None, True
        elif isinstance(words, Announcement) or time.monotonic() - self._shown_at > _PROGRESS_EVERY:
            self._progress = words or "working"
            self._show()

    def _slice(self, job: Job) -> tuple[bool, str | None]:
        deadline = time.monotonic() + _SLICE
        for words in job:
            if isinstance(words, Announcement) or time.monotonic() > deadline:
                return False, words
        return True, None

    def _chore_at_hand(self) -> Job | None:
        """A chore is for one state, and is dropped with it. One that failed is not tried again."""
        if self._chore is None or self._chore[0] is not self.session.findings:
            job = next_chore(self.session)
            self._chore = None if job is None else (self.session.findings, job)
        return self._chore[1] if self._chore else None

    def _show(self) -> None:
        self._stale = False
        try:
            self._frame = compose(self.session, self._progress, self._served, self._frame)
        except Cancelled:
            self._stale = not self._closed
            return
        except Exception as error:  # noqa: BLE001 - shown, and not raised again at each frame
            words = str(error) if isinstance(error, IrstepError) else f"irstep has a bug: {error!r}"
            old = self._frame or Frame((), (), {}, 0)
            footer = row((f" cannot draw this: {words}", "removed")).texts
            self._frame = replace(old, footer=footer, served=self._served)
        self._shown_at = time.monotonic()
        self._publish(self._frame)
