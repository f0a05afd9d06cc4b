"""The keys that the footer offers, and when each of them applies."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from irstep.tui.session.areas import Area
from irstep.tui.session.state import Session


class Hint(NamedTuple):
    """`key` is an action's, and `sign` is how the footer writes it."""

    key: str
    words: str
    applies: Callable[[Session], object] = lambda _: True

    @property
    def sign(self) -> str:
        return "esc" if self.key == "escape" else self.key


def _can_go_on(session: Session) -> bool:
    timeline = session.timeline
    return timeline.position < len(timeline.steps) or not session.is_all_taken


def _in_pane(session: Session) -> bool:
    return session.screen.focus is not Area.GRAPH


def _can_differentiate(session: Session) -> bool:
    return bool(session.differentiable.get(session.graph.function))


HINTS = (
    Hint("n", "next", _can_go_on),
    Hint("p", "back", lambda session: session.timeline.position),
    Hint("c", "continue", _can_go_on),
    Hint("x", "first bad step", lambda session: session.has_finding),
    Hint("U", "audit/back", lambda session: session.findings.luck or session.left),
    Hint("D", "damage by layer", lambda session: session.run.is_lossy_pair),
    Hint("W", "save witness", lambda session: session.shows_witness),
    Hint("escape", "graph", _in_pane),
    Hint("m", "maximise", _in_pane),
    Hint("\\", "hide", _in_pane),
    Hint("space", "before/after", lambda session: session.timeline.position),
    Hint("A", "whole pass", lambda session: (s := session.timeline.current) and s.share),
    Hint("r", "rules", lambda session: not _can_go_on(session)),
    Hint("/", "find"),
    Hint("Y", "copy"),
    Hint("e", "export"),
    Hint("w", "why not"),
    Hint("g", "gradient", _can_differentiate),
    Hint("f", "focus", lambda session: session.graph.selected),
    Hint("b", "break", _can_go_on),
    Hint("H", "heat"),
    Hint("?", "help"),
    Hint("q", "quit"),
)
"""In the footer's order, which is also the order in which they get room."""
