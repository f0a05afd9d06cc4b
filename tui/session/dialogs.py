"""Questions to the user: a line to type, or a list to filter and pick from.

They live with the session, not the screen, so that keys typed ahead reach them in order.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .rows import Command, Job, Row, row

if TYPE_CHECKING:
    from .state import Session


@dataclass
class Dialog:
    """With `accept`, enter hands it the typed text. Without, typing filters `rows` and enter
    runs the one at the cursor, or gives text that leaves none to `otherwise`.
    `fresh` text is a default, which typing replaces."""

    title: str
    rows: Sequence[Row] = ()
    accept: Callable[[Session, str], Job | None] | None = None
    text: str = ""
    cursor: int = 0
    otherwise: Callable[[Session, str], Job | None] | None = None
    top: int = 0
    fresh: bool = True
    filters: bool = True

    def shown(self) -> Sequence[Row]:
        if self.accept is not None or not self.text:
            return self.rows
        words = self.text.lower().split()
        texts = ((one, "".join(t.text for t in one.texts).lower()) for one in self.rows)
        found = [
            (one, text) for one, text in texts if one.command and all(w in text for w in words)
        ]
        # Whole words first, or typing a name in full could still pick a longer one.
        return [
            one for one, text in sorted(found, key=lambda pair: not {*words} <= {*pair[1].split()})
        ]

    def type(self, text: str) -> None:
        self.text = ("" if self.fresh else self.text) + text
        self.fresh, self.cursor = False, 0

    def press(self, session: Session, key: str, character: str | None) -> Job | None:
        rows = self.shown()
        moves = {"up": -1, "down": 1, "pageup": -10, "pagedown": 10, "tab": 1, "shift+tab": -1}
        if key in moves:
            self.cursor = max(0, min(len(rows) - 1, self.cursor + moves[key]))
        elif key == "enter":
            session.dialog = None
            if self.accept is not None:
                return self.accept(session, self.text.strip())
            if not rows and self.otherwise is not None:
                return self.otherwise(session, self.text.strip())
            command = rows[self.cursor].command if self.cursor < len(rows) else None
            return command(session) if command else None
        elif key == "escape" or (not self.filters and character in ("q", "?")):
            session.dialog = None
        elif not self.filters:
            self.cursor = max(0, min(len(rows) - 1, self.cursor + {"j": 1, "k": -1}.get(key, 0)))
        elif key in ("backspace", "ctrl+u", "right", "end"):
            self.text = {"backspace": self.text[:-1], "ctrl+u": ""}.get(key, self.text)
            self.fresh, self.cursor = False, 0
        elif character is not None and character.isprintable():
            self.type(character)
        return None


def confirm(question: str, yes: Command) -> Dialog:
    """Enter alone answers no."""
    return Dialog(question, [row("no", command=lambda _: None), row("yes", command=yes)])
