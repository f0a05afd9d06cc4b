"""What every screen of irstep shares: its style sheet, its themes, ASCII, and how it ends."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from rich.segment import Segment
from textual.app import App
from textual.color import Color
from textual.filter import LineFilter

from irstep.ir.errors import IrstepError
from irstep.tui.crash import explained
from irstep.tui.draw.scene.glyphs import to_ascii
from irstep.tui.widgets.inks import PALETTES, Pen, palette_of, pen_for, theme_for

T = TypeVar("T")
_POLL = 0.2


class _Ascii(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [segment._replace(text=to_ascii(segment.text)) for segment in segments]


class Themed(App[T], inherit_bindings=False):
    CSS_PATH = Path(__file__).parents[1] / "app.tcss"
    TITLE = "irstep"

    def __init__(self, ascii_only: bool, theme: str) -> None:
        super().__init__()
        self.failure: IrstepError | None = None
        self._ended_by: int | None = None
        self._ascii = [_Ascii()] if ascii_only else []
        self._colour = not os.environ.get("NO_COLOR")
        self.animation_level = "none"
        # The terminal's own colours cannot be blended into heat.
        for name in [name for name in self.available_themes if "ansi" in name]:
            self.unregister_theme(name)
        for name in PALETTES:
            self.register_theme(theme_for(name))
        self.theme = f"irstep-{theme}"

    def on_mount(self) -> None:
        self.set_interval(_POLL, self._exit_if_told)

    def end(self, signal: int) -> None:
        """For a signal's handler, which may interrupt anything: the next poll exits."""
        self._ended_by = signal

    def _exit_if_told(self) -> None:
        if self._ended_by is not None:
            self.exit(return_code=128 + self._ended_by)

    @property
    def pen(self) -> Pen:
        return pen_for(palette_of(self.current_theme), bool(self._ascii), self._colour)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._ascii]

    def _handle_exception(self, error: Exception) -> None:
        """Textual's own would print the traceback with its locals, and exit 1."""
        self.failure = self.failure or explained(error)
        self.panic()
