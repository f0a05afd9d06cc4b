"""Tells who gets a key: the open dialog, the focused pane or the action that has it."""

from __future__ import annotations

from dataclasses import dataclass

from irstep.tui.actions.table import BY_KEY
from irstep.tui.session.areas import Area
from irstep.tui.session.rows import Job
from irstep.tui.session.state import Session

_PANE_KEYS = frozenset(
    {"up", "down", "left", "right", "home", "end", "pageup", "pagedown", "enter"}
)
_ARROWS = {"k": "up", "j": "down", "h": "left", "l": "right"}


@dataclass(frozen=True)
class KeyPress:
    """Pasted text is the `character` of the key `paste`."""

    key: str
    character: str | None = None

    @property
    def name(self) -> str:
        typed = self.character
        is_typed = typed and typed.isprintable() and typed != " " and self.key != "paste"
        return typed if typed and is_typed else self.key

    def for_widget(self, session: Session) -> KeyPress | None:
        """The key as a widget should get it; None if it is not a widget's."""
        if session.dialog is not None:
            return None if self.key == "escape" else self
        name = _ARROWS.get(self.name, self.name)
        in_pane = session.screen.focus is not Area.GRAPH
        return KeyPress(name) if in_pane and name in _PANE_KEYS else None

    def __call__(self, session: Session) -> Job | None:
        session.notice = None
        if session.dialog is not None:
            session.dialog = None
            return None
        action = BY_KEY.get(self.name)
        return action.command(session) if action else None
