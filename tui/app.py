"""The app: hands keys to the engine, and its frames to the widgets."""

from __future__ import annotations

import asyncio
import contextlib
import os
import signal
import time
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import App, ComposeResult, SuspendNotSupported, SystemCommand
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import Screen

from ..ir.errors import IrstepError
from .actions.arranging import resize
from .actions.keyboard import KeyPress, paste
from .actions.table import ACTIONS
from .document import Document
from .request import Request
from .session.engine import Engine
from .session.frame import Effect, Frame, Slot
from .session.rows import row
from .widgets.editor import run_editor
from .widgets.inks import PALETTES, Pen, theme_for
from .widgets.panel import Bar, PanelView

_HUNG_UP = 129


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
        document: Document | None = None,
        ascii_only: bool = False,
        theme: str = "dark",
    ) -> None:
        super().__init__()
        self.failure: IrstepError | None = None
        self.frame: Frame | None = None
        self.pen = Pen(theme, ascii_only, colour=not os.environ.get("NO_COLOR"))
        self.engine = Engine(request, document, self._tell, self._tell, self._tell)
        self._input, self._started = request.input, time.monotonic()
        self._quits_loading = True
        """Until a key is typed ahead that may open a dialog, in which q would be text."""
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
        self._show_loading()
        self._ticker = self.set_interval(0.25, self._show_loading)
        self.engine.start((self.size.width, self.size.height))
        if not self.is_headless:
            self.set_interval(0.5, self._leave_if_hung_up)
        # Not possible on Windows, nor away from the main thread.
        with contextlib.suppress(NotImplementedError, RuntimeError, AttributeError):
            for number in (signal.SIGHUP, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, self.exit)

    def _leave_if_hung_up(self) -> None:
        """Under make or a script no SIGHUP arrives, and Textual would read the dead terminal for
        ever. Its orderly exit writes to that terminal, so this one does not use it."""
        if not os.isatty(0):
            self.engine.close()
            os._exit(_HUNG_UP)

    def on_unmount(self) -> None:
        self.engine.close()

    def on_resize(self, event: events.Resize) -> None:
        self.engine.post(partial(resize, size=(event.size.width, event.size.height)))

    def on_key(self, event: events.Key) -> None:
        if not isinstance(self.screen, Main):
            return
        if self.frame is None and event.key in ("q", "escape") and self._quits_loading:
            self.exit()
        if event.key == "escape":
            self.engine.interrupt()
        self._quits_loading &= self.frame is not None or event.key in ("n", "p", "c")
        self.engine.post(KeyPress(event.key, event.character))

    def on_paste(self, event: events.Paste) -> None:
        self.engine.post(partial(paste, text=event.text))

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        for action in ACTIONS:
            if action.title:
                label = action.label.replace("[", r"\[")
                yield SystemCommand(action.title, label, partial(self.engine.post, action.command))

    def on_news(self, news: News) -> None:
        if isinstance(news.item, Frame):
            self._ticker.stop()
            self.frame = news.item
        elif isinstance(news.item, IrstepError):
            self.failure = news.item
            self.exit()
        else:
            self._carry_out(news.item, news.text)
        if self.frame is not None:
            with self.batch_update():
                self._header.show(self.frame.header, self.pen)
                self._footer.show(self.frame.footer, self.pen)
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
                    run_editor(file, line)
                except IrstepError as error:
                    failure = str(error)
        except SuspendNotSupported:
            failure = f"this terminal cannot be handed to an editor; the rule is at {file}:{line}"
        if failure is not None:
            self.engine.post(lambda session: session.say(failure, "removed"))

    def _show_loading(self) -> None:
        seconds = time.monotonic() - self._started
        waited = f" {seconds:.0f} s" if seconds >= 1 else ""
        self._header.show(
            row((" irstep", "key"), (f" · reading {self._input}…{waited}", "dim")).texts, self.pen
        )
        self._footer.show(row((" esc", "key"), (" cancels", "dim")).texts, self.pen)
