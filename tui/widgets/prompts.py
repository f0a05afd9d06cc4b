"""A line to type, with history and completion, and a list that typing filters."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.message import Message
from textual.suggester import Suggester
from textual.widgets import Input, OptionList

from irstep.tui.session.snapshot import Line

from .inks import Pen
from .lines import rich_text, text_of

_LISTED = 300


class Completer(Suggester):
    """Completes a path from the files that there are, and other text from its history."""

    def __init__(self, history: Sequence[str], is_path: bool) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self.history, self.is_path = history, is_path

    async def get_suggestion(self, value: str) -> str | None:
        found = _paths(value) if self.is_path else self.history
        return next((one for one in found if one.startswith(value) and one.isprintable()), None)


def _paths(typed: str) -> list[str]:
    folder, slash, start = typed.rpartition("/")
    try:
        with os.scandir(Path(folder + slash).expanduser()) as entries:
            found = (entry for entry in entries if entry.name.startswith(start))
            names = [entry.name + "/" if entry.is_dir() else entry.name for entry in found]
    except (OSError, RuntimeError, ValueError):
        return []
    return [folder + slash + name for name in sorted(names, key=lambda n: (n[0] == ".", n))]


class Prompt(Input):
    """`history` has the latest first. Typing replaces `default`, and an arrow key keeps it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "recall(1)", show=False),
        Binding("down", "recall(-1)", show=False),
        Binding("tab", "complete", show=False),
    ]

    def __init__(self, default: str, history: Sequence[str], is_path: bool) -> None:
        super().__init__(default, suggester=Completer(history, is_path), compact=True)
        self.cursor_blink = False
        self._texts, self._at = [default, *(text for text in history if text != default)], 0

    def action_recall(self, by: int) -> None:
        self._texts[self._at] = self.value
        self._at = max(0, min(len(self._texts) - 1, self._at + by))
        self._put(self._texts[self._at])

    async def action_complete(self) -> None:
        assert self.suggester is not None
        self._put(await self.suggester.get_suggestion(self.value) or self.value)

    def _put(self, text: str) -> None:
        self.value = text
        self.cursor_position = len(text)


class Picker(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,shift+tab", "move(-1)", show=False),
        Binding("down,tab", "move(1)", show=False),
        Binding("pageup", "move(-10)", show=False),
        Binding("pagedown", "move(10)", show=False),
    ]

    class Picked(Message):
        """`choice` is a line's index, or the typed text if that leaves no line."""

        def __init__(self, choice: int | str) -> None:
            super().__init__()
            self.choice = choice

    def __init__(self, lines: Sequence[Line], pen: Pen, placeholder: str = "filter") -> None:
        super().__init__()
        self._lines, self._pen, self._shown = lines, pen, list[int]()
        self._texts = [text_of(line).lower() for line in lines]
        self.input = Input(placeholder=placeholder, compact=True)
        self.input.cursor_blink = False
        self._list = OptionList(compact=True)
        self._list.can_focus = False
        self._list.styles.height = min(len(lines), _LISTED)

    def compose(self) -> ComposeResult:
        yield from (self.input, self._list)

    def on_mount(self) -> None:
        self._filter("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._filter(event.value)

    def _filter(self, text: str) -> None:
        words, texts = set(text.lower().split()), self._texts
        found = [index for index, one in enumerate(texts) if all(word in one for word in words)]
        # Whole words first, or typing a name in full could still pick a longer one.
        shown = sorted(found, key=lambda index: not words <= {*texts[index].split()})[:_LISTED]
        if shown != self._shown:
            self._shown = shown
            self._list.set_options(rich_text(self._lines[index], self._pen) for index in shown)
        self._list.highlighted = 0 if shown else None

    def action_move(self, by: int) -> None:
        if self._list.highlighted is not None:
            self._list.highlighted = max(0, min(len(self._shown) - 1, self._list.highlighted + by))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        at = self._list.highlighted
        self.post_message(self.Picked(event.value if at is None else self._shown[at]))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.post_message(self.Picked(self._shown[event.option_index]))
