"""Questions to the user, and what is done with each answer. The screen asks them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING

from .rows import Command, Job, Row, row
from .snapshot import Form, Question

if TYPE_CHECKING:
    from .state import Session


@dataclass(frozen=True)
class Dialog:
    """With `accept`, enter hands it the typed text, of which `text` is the default. Without,
    typing filters `rows` and enter runs one, or gives text that leaves none to `otherwise`.
    With no command in `rows` either, they are only read."""

    title: str
    rows: Sequence[Row] = ()
    accept: Callable[[Session, str], Job | None] | None = None
    text: str = ""
    otherwise: Callable[[Session, str], Job | None] | None = None
    is_path: bool = False
    number: int = field(default_factory=count().__next__)

    @cached_property
    def question(self) -> Question:
        if self.accept is not None:
            form = Form.PATH if self.is_path else Form.TYPE
        else:
            form = Form.PICK if any(one.command for one in self.rows) else Form.READ
        lines = tuple(one.texts for one in self.rows)
        return Question(self.number, form, self.title, lines, self.text)


def answer(session: Session, number: int, reply: int | str | None) -> Job | None:
    """`reply` is a row's index or typed text; None closes the dialog."""
    dialog = session.dialog
    if dialog is None or dialog.number != number:
        return None
    session.dialog = None
    if isinstance(reply, int):
        command = dialog.rows[reply].command
        return command(session) if command else None
    take = dialog.accept or dialog.otherwise
    return take(session, reply.strip()) if take and reply is not None else None


def confirm(question: str, yes: Command) -> Dialog:
    """Enter alone answers no."""
    return Dialog(question, [row("no", command=lambda _: None), row("yes", command=yes)])
