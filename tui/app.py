"""The app: hands keys to the engine, and its frames to the widgets."""

from __future__ import annotations

import contextlib
import os
import subprocess
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import App, ComposeResult, SuspendNotSupported, SystemCommand
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen

from irstep.ir.errors import IrstepError
from irstep.rewrites.run.document import Document
from irstep.rewrites.run.request import Request

from .actions.arranging import resize
from .actions.keyboard import KeyPress, paste
from .actions.table import ACTIONS
from .crash import explained
from .session.engine import Engine
from .session.frame import Effect, Frame, Line, Slot
from .session.rows import row
from .widgets.editor import start_editor
from .widgets.inks import PALETTES, Pen, theme_for
from .widgets.panel import Bar, PanelView

_PATIENCE = 0.4
"""Seconds for which the engine may be silent before the app answers in its place."""
_PLAIN_KEYS = frozenset({"n", "p", "c", "q", "escape"})
"""These open no dialog, in which a q that follows them would be text."""


class News(Message):
    """From the engine's thread: a frame, an effect with its text, or why nothing could open."""

    def __init__(self, item: Frame | Effect | IrstepError, text: str = "") -> None:
        super().__init__()
        self.item, self.text = item, text


class Main(Screen[None], inherit_bindings=False):
    """Has no keys of its own, so that tab and the arrows reach the engine."""


class IrstepApp(App[None], inherit_bindings=False):
    CSS = """
    Main { layers: panes dialog; overflow: hidden; }
    PanelView { position: absolute; layer: panes; }
    #dialog { layer: dialog; }
    Bar { height: 1; layer: dialog; }
    #header { dock: top; }
    #footer { dock: bottom; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c,ctrl+q", "quit", priority=True)]
    TITLE = "irstep"

    def __init__(
        self,
        request: Request,
        flags: Mapping[str, object],
        document: Document | None = None,
        ascii_only: bool = False,
        theme: str = "dark",
    ) -> None:
        super().__init__()
        self.failure: IrstepError | None = None
        self.frame: Frame | None = None
        self.pen = Pen(theme, ascii_only, colour=not os.environ.get("NO_COLOR"))
        self.engine = Engine(request, flags, document, self._tell, self._tell, self._tell)
        self._input, self._started = request.input, time.monotonic()
        self._typed = (0, 0.0)
        """The number and the time of the last key that is not plain."""
        self._quit: tuple[int, float, bool] | None = None
        """The number and the time of a q that waits for the engine, and if it may be text."""
        self._question: str | None = None
        self._ended_by: int | None = None
        self._editor: subprocess.Popen[bytes] | None = None
        self._header, self._footer = Bar(id="header"), Bar(id="footer")
        self._panels = [PanelView(slot, self.engine.post) for slot in Slot]
        for name in PALETTES:
            self.register_theme(theme_for(name))
        self.theme = f"irstep-{theme}"

    def get_default_screen(self) -> Screen[None]:
        return Main(id="_default")

    def compose(self) -> ComposeResult:
        yield from (self._header, *self._panels, self._footer)

    def on_mount(self) -> None:
        self._tick()
        self.set_interval(_PATIENCE / 2, self._tick)
        self.engine.start((self.size.width, self.size.height))

    def end(self, signal: int) -> None:
        """For a signal's handler, which may interrupt anything: the next tick exits."""
        self._ended_by = signal
        if self._editor is not None:
            self._editor.terminate()

    async def action_quit(self) -> None:
        self._leave(may_be_text=False)

    def _handle_exception(self, error: Exception) -> None:
        """Textual's own would print the traceback with its locals, and exit 1."""
        self.failure = self.failure or explained(error)
        self.panic()

    def on_unmount(self) -> None:
        self.engine.close()

    def on_resize(self, event: events.Resize) -> None:
        self.engine.post(partial(resize, size=(event.size.width, event.size.height)))

    def on_key(self, event: events.Key) -> None:
        if not isinstance(self.screen, Main):
            return
        engine, key, now = self.engine, event.key, time.monotonic()
        if self._question is not None:
            if key == "q":
                return self.exit()
            self._question = self._quit = None
        number, moment = self._typed
        may_be_text = engine.has_dialog or engine.served < number or now - moment < _PATIENCE
        if self.frame is None and key in ("q", "escape") and not may_be_text:
            self.exit()
        engine.post(KeyPress(key, event.character))
        if key == "q" and self._quit is None:
            self._quit = engine.posted, now, may_be_text
        elif key not in _PLAIN_KEYS:
            self._typed = engine.posted, now

    def on_paste(self, event: events.Paste) -> None:
        self.engine.post(partial(paste, text=event.text))

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for action in ACTIONS:
            if action.title:
                label = action.label.replace("[", r"\[")
                yield SystemCommand(action.title, label, partial(self.engine.post, action.command))

    def on_news(self, news: News) -> None:
        if isinstance(news.item, Frame):
            self.frame = news.item
        elif isinstance(news.item, IrstepError):
            self.failure = news.item
            self.exit()
        else:
            self._carry_out(news.item, news.text)
        if self.frame is not None:
            with self.batch_update():
                self._show_bars()
                for view in self._panels:
                    view.show(self.frame.panels.get(view.slot), self.pen)

    def _tell(self, item: Frame | Effect | IrstepError, text: str = "") -> None:
        # The loop may have closed while the engine was finishing.
        with contextlib.suppress(RuntimeError):
            self.post_message(News(item, text))

    def _carry_out(self, effect: Effect, text: str) -> None:
        if effect is Effect.QUIT:
            self.exit()
        elif effect is Effect.COPY:
            self.copy_to_clipboard(text)
        elif effect is Effect.THEME:
            self.pen = replace(self.pen, theme="light" if self.pen.theme == "dark" else "dark")
            self.theme = f"irstep-{self.pen.theme}"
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
        if self._ended_by is not None:
            self.exit(return_code=128 + self._ended_by)
        if self._quit is not None:
            number, moment, may_be_text = self._quit
            if self.engine.served >= number:
                self._question = self._quit = None
            elif self._question is None and time.monotonic() - moment > _PATIENCE:
                self._leave(may_be_text)
        self._show_bars()

    def _leave(self, may_be_text: bool) -> None:
        """Without the engine, which may be busy, so a question goes in the footer."""
        reason = self.engine.at_stake or ("irstep is busy" if may_be_text else None)
        if reason is None or self._question is not None:
            self.exit()
        self._question = reason
        self._show_bars()

    def _show_bars(self) -> None:
        if self.frame is None:
            reading = f" · reading {self._input}…{_waited(self._started)}"
            header = row((" irstep", "key"), (reading, "dim")).texts
            footer = row((" esc", "key"), (" cancels", "dim")).texts
        else:
            header, footer = self.frame.header, self._busy_line() or self.frame.footer
        if self._question is not None:
            footer = row((f" {self._question}. ", "removed"), ("q", "key"), " quits anyway").texts
        self._header.show(header, self.pen)
        self._footer.show(footer, self.pen)

    def _busy_line(self) -> Line | None:
        engine, since = self.engine, self.engine.busy_since
        if since is None or time.monotonic() - since < _PATIENCE:
            return None
        if engine.wants_stop():
            words, key, does = "stopping", "q", "quits"
        else:
            words, key, does = engine.progress or "working", "esc", "stops"
        return row(
            (f" {words}…{_waited(since)} ", "notice"), (key, "key"), (f" {does}", "dim")
        ).texts


def _waited(since: float) -> str:
    seconds = time.monotonic() - since
    return f" {seconds:.0f} s" if seconds >= 1 else ""
