"""The app: hands keys to the engine, and its snapshots to the screens."""

from __future__ import annotations

import asyncio
import contextlib
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.app import SuspendNotSupported, SystemCommand
from textual.binding import Binding, BindingType
from textual.command import CommandPalette
from textual.keys import key_to_character
from textual.message_pump import MessagePump
from textual.screen import Screen

from irstep.ir.errors import IrstepError
from irstep.rewrites.run.document import Document
from irstep.rewrites.run.request import Request

from .actions.table import ACTIONS
from .engine.keyboard import KeyPress
from .engine.loop import Engine, News
from .remembering import RECENT, remember
from .screens.dialogs import Asking, screen_for
from .screens.main import Main
from .screens.themed import Themed
from .session.areas import Area
from .session.rows import Command, Progress, plain, row
from .session.snapshot import Errand, Line, Notice, Snapshot
from .widgets.editor import start_editor
from .widgets.lines import Order

_PATIENCE = 0.4
"""Seconds for which the engine may be silent before the app answers in its place."""
_PLAIN_KEYS = frozenset({"n", "p", "c", "q", "escape"})
"""These open no dialog, in which a q that follows them would be text."""
_TOAST_SECONDS = 20


class IrstepApp(Themed[None]):
    """Every key joins the engine's queue. The engine hands those that are a widget's back, one
    at a time, so keys typed ahead wait there while a dialog opens or closes."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c,ctrl+q", "quit", priority=True, show=False)
    ]

    def __init__(
        self,
        request: Request,
        flags: Mapping[str, object],
        document: Document | None = None,
        ascii_only: bool = False,
        theme: str = "dark",
    ) -> None:
        super().__init__(ascii_only, theme)
        self.snapshot: Snapshot | None = None
        self.engine = Engine(request, flags, document, self._tell)
        self.news: asyncio.Queue[News] = asyncio.Queue()
        self._input, self._started = request.input, time.monotonic()
        self._typed = (0, 0.0)
        """The number and the time of the last key that is not plain."""
        self._quit: tuple[int, float, bool] | None = None
        """The number and the time of a q that waits for the engine, and if it may be text."""
        self._question: str | None = None
        self._editor: subprocess.Popen[bytes] | None = None
        self._notice: Notice | None = None
        self._dialog: Asking | None = None
        self._replies: list[Command] | None = None
        """While a widget has a key: what it asks of the engine, which comes before other keys."""

    def get_default_screen(self) -> Screen[None]:
        self.main = Main((self.size.width, self.size.height))
        return self.main

    def on_mount(self) -> None:
        self._call: Callable[..., object] = asyncio.get_running_loop().call_soon_threadsafe
        self._tick()
        self.set_interval(_PATIENCE / 2, self._tick)
        self.theme_changed_signal.subscribe(self, lambda _: self.engine.measure(self.main.room()))
        self._reader = asyncio.create_task(self._read_news())
        self.engine.start()

    def end(self, signal: int) -> None:
        super().end(signal)
        if self._editor is not None:
            self._editor.terminate()

    async def action_quit(self) -> None:
        self._leave(may_be_text=False)

    def on_unmount(self) -> None:
        self.engine.close()

    async def on_event(self, event: events.Event) -> None:
        is_typed = isinstance(event, events.Key | events.Paste) and not event.is_forwarded
        if not is_typed or isinstance(self.screen, CommandPalette):
            await super().on_event(event)
        elif isinstance(event, events.Paste):
            self.engine.post(KeyPress("paste", event.text))
        elif isinstance(event, events.Key) and event.key not in ("ctrl+c", "ctrl+q", "ctrl+p"):
            # A click in the footer gives a key by its name alone.
            self._queue(KeyPress(event.key, event.character or key_to_character(event.key)))
        else:
            await super().on_event(event)

    def _queue(self, press: KeyPress) -> None:
        engine, key, now = self.engine, press.key, time.monotonic()
        if self._question is not None:
            if key == "q":
                return self.exit()
            self._question = self._quit = None
        number, moment = self._typed
        may_be_text = engine.has_dialog or engine.served < number or now - moment < _PATIENCE
        if self.snapshot is None and key in ("q", "escape") and not may_be_text:
            self.exit()
        self.main.clear_selection()
        engine.measure(self.main.room(), redraw=False)
        engine.post(press)
        if key == "q" and self._quit is None:
            self._quit = engine.posted, now, may_be_text
        elif key not in _PLAIN_KEYS:
            self._typed = engine.posted, now

    def on_order(self, order: Order) -> None:
        if self._replies is None:
            self.engine.post(order.command)
        else:
            self._replies.append(order.command)

    def on_main_measured(self) -> None:
        self.engine.measure(self.main.room())

    def on_text_selected(self) -> None:
        if text := self.screen.get_selected_text():
            self.copy_to_clipboard(text)
            self.engine.post(lambda session: session.say("copied the selection"))

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for action in ACTIONS if self._dialog is None else ():
            if action.title:
                label = action.label.replace("[", r"\[")
                yield SystemCommand(action.title, label, partial(self.engine.post, action.command))
        yield SystemCommand("choose among all themes", "", self.search_themes)

    def _tell(self, news: News) -> None:
        # The loop may have closed while the engine was finishing.
        with contextlib.suppress(RuntimeError):
            self._call(self.news.put_nowait, news)

    async def _read_news(self) -> None:
        try:
            while (news := await self.news.get()) and self.is_running and self.return_code is None:
                if isinstance(news, Snapshot):
                    await self._show(news)
                elif isinstance(news, KeyPress):
                    self.engine.reply(await self._hand_over(news))
                elif isinstance(news, IrstepError):
                    self.failure = news
                    self.exit()
                else:
                    self._carry_out(*news)
        except Exception as error:  # noqa: BLE001 - ends the app, and names the crash file
            if self.is_running and self.return_code is None:
                self._handle_exception(error)

    async def _show(self, snapshot: Snapshot) -> None:
        await self.main.show(snapshot, self.pen)
        question, dialog = snapshot.question, self._dialog
        if dialog is not None and dialog.question is not question:
            self._dialog = None
            while dialog in self.screen_stack:
                await self.pop_screen()
        if question is not None and self._dialog is None:
            self._dialog = screen_for(question, self.pen)
            await self.push_screen(self._dialog)
            await self._drain()
        if snapshot.notice is not self._notice:
            self.clear_notifications()
            if (notice := snapshot.notice) is not None:
                self.notify(
                    plain(notice.text),
                    severity="error" if notice.ink == "removed" else "information",
                    timeout=_TOAST_SECONDS,
                    markup=False,
                )
        if self.snapshot is None and self._input != "-":
            remember(RECENT, str(Path(self._input).resolve()))
        self.snapshot, self._notice = snapshot, snapshot.notice
        self._show_status()

    async def _hand_over(self, press: KeyPress) -> list[Command]:
        """Give the focused widget a key, and wait until all that follows from it is done."""
        replies = self._replies = list[Command]()
        if self._dialog is None and self.snapshot is not None:
            self.main.focus_on(self.snapshot.focus)
        if press.key == "paste":
            await super().on_event(events.Paste(" ".join((press.character or "").splitlines())))
        else:
            await super().on_event(events.Key(press.key, press.character))
        # The key climbs to the app, which runs its binding; then that one's messages climb.
        await self._drain()
        await self._drain()
        self._replies = None
        return replies

    async def _drain(self) -> None:
        """Wait for the messages that are on their way from the focused widget to the app."""
        for node in (self.focused or self.screen).ancestors_with_self:
            await _reached(node)

    def _carry_out(self, errand: Errand, text: str) -> None:
        if errand is Errand.QUIT:
            self.exit()
        elif errand is Errand.COPY:
            self.copy_to_clipboard(text)
        elif errand is Errand.THEME:
            self.theme = "irstep-light" if self.current_theme.dark else "irstep-dark"
        elif errand is Errand.RESIZE:
            area, by = text.split()
            self.main.panes.stretch(Area(area), int(by))
        else:
            line, _, file = text.partition(":")
            self._edit(file, line)

    def _edit(self, file: str, line: str) -> None:
        failure = None
        try:
            with self.suspend():
                try:
                    self._editor = start_editor(file, line)
                    self._editor.wait()
                except IrstepError as error:
                    failure = str(error)
        except SuspendNotSupported:
            failure = f"this terminal cannot be handed to an editor; the rule is at {file}:{line}"
        if failure is not None:
            self.engine.post(lambda session: session.say(failure, "removed"))

    def _tick(self) -> None:
        if self._quit is not None:
            number, moment, may_be_text = self._quit
            if self.engine.served >= number:
                self._question = self._quit = None
            elif may_be_text and self.engine.is_flowing:
                self._quit = number, time.monotonic(), may_be_text
            elif self._question is None and time.monotonic() - moment > _PATIENCE:
                self._leave(may_be_text)
        self._show_status()

    def _leave(self, may_be_text: bool) -> None:
        """Without the engine, which may be busy, so a question goes in the footer."""
        reason = self.engine.at_stake or ("irstep is busy" if may_be_text else None)
        if reason is None or self._question is not None:
            self.exit()
        self._question = reason
        self._show_status()

    def _show_status(self) -> None:
        progress, line = self.engine.progress, self._busy_line()
        if self.snapshot is None:
            reading = (f" · reading {self._input}…{_waited(self._started)}", "dim")
            self.main.header.show(row((" irstep", "key"), reading).texts, self.pen)
            line = row((" esc", "key"), (" cancels", "dim")).texts
        done = progress.done if isinstance(progress, Progress) else None
        # A moving bar would take its time from the reading.
        done = 0 if self.snapshot is None else done
        self.main.show_status(line, self.pen, done)
        question = row((f" {self._question}. ", "removed"), ("q", "key"), " quits anyway").texts
        problem = self.snapshot and self.snapshot.problem
        warning = row((f" {problem}", "removed")).texts if problem else ()
        self.main.show_warning(question if self._question else warning, self.pen)

    def _busy_line(self) -> Line:
        engine, since = self.engine, self.engine.busy_since
        is_silent = since is not None and time.monotonic() - since >= _PATIENCE
        if not is_silent and not (self.snapshot and self.snapshot.progress):
            return ()
        if engine.wants_stop():
            words, key, does = "stopping", "q", "quits"
        else:
            words, key, does = engine.progress or "working", "esc", "stops"
        waited = _waited(since) if since else ""
        return row((f" {words}…{waited} ", "notice"), (key, "key"), (f" {does}", "dim")).texts


async def _reached(pump: MessagePump) -> None:
    """Returns when `pump` has handled all that was sent to it before, or has closed."""
    reached = asyncio.Event()
    pump.call_later(reached.set)
    while pump.is_running and not reached.is_set():
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE):
                await reached.wait()


def _waited(since: float) -> str:
    seconds = time.monotonic() - since
    return f" {seconds:.0f} s" if seconds >= 1 else ""
