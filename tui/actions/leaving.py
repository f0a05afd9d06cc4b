"""Asks before work would be lost."""

from __future__ import annotations

from irstep.tui.session.dialogs import confirm
from irstep.tui.session.snapshot import Errand
from irstep.tui.session.state import Session


def at_stake(session: Session) -> str | None:
    """What leaving the open run would lose. It reads no IR, so any thread may ask."""
    if session.writing is not None:
        return f"{session.writing.name} is still being written"
    count = len(session.forks() - session.saved_forks) + (
        session.left.unsaved if session.left else 0
    )
    if count:
        return "1 branch is not saved" if count == 1 else f"{count} branches are not saved"
    return None


def quit_app(session: Session) -> None:
    def leave(session: Session) -> None:
        session.errand(Errand.QUIT, "")

    if loss := at_stake(session):
        session.dialog = confirm(f"{loss}. Quit anyway?", leave)
    else:
        leave(session)
