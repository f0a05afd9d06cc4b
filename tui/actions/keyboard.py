"""Sends a key to the open dialog, the focused pane or the action that has it."""

from __future__ import annotations

from dataclasses import dataclass

from irstep.tui.session.composing import rects_of
from irstep.tui.session.frame import Slot
from irstep.tui.session.rows import Job
from irstep.tui.session.state import Session

from .arranging import choose_row, move_cursor, pan
from .table import BY_KEY

_ROWS = {"up": -1, "k": -1, "down": 1, "j": 1, "home": -(10**9), "end": 10**9}
_PAGES = {"pageup": -1, "pagedown": 1}
_COLUMNS = {"left": -20, "h": -20, "right": 20, "l": 20}


@dataclass(frozen=True)
class KeyPress:
    key: str
    character: str | None = None

    @property
    def name(self) -> str:
        typed = self.character
        return typed if typed and typed.isprintable() and typed != " " else self.key

    def __call__(self, session: Session) -> Job | None:
        session.notice = None
        rects_of(session)
        if session.dialog is not None:
            return session.dialog.press(session, self.key, self.character)
        name, slot = self.name, session.screen.focus
        if slot is not Slot.GRAPH:
            if name in _ROWS or name in _PAGES:
                return move_cursor(session, slot, _ROWS.get(name, 0), _PAGES.get(name, 0))
            if name in _COLUMNS:
                pan(session, slot, _COLUMNS[name])
                return None
            if name == "enter":
                return choose_row(session, slot)
        action = BY_KEY.get(name)
        return action.command(session) if action else None


def paste(session: Session, text: str) -> None:
    if session.dialog is not None and session.dialog.filters:
        session.dialog.type(" ".join(text.splitlines()))
