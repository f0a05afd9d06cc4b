"""Working the panes: which are up, which has the focus, and how large they are."""

from __future__ import annotations

from irstep.tui.session.areas import Area
from irstep.tui.session.snapshot import Errand
from irstep.tui.session.state import Session

from .looking import next_sort


def show_pane(session: Session, pane: str, focus: bool = False) -> None:
    """Asked for again, a pane takes the focus."""
    screen = session.screen
    area = screen.area_of(pane)
    if focus or screen.maximised or screen.is_up(pane):
        screen.focus = area
    screen.hidden.discard(area)
    screen.show(pane)


def show_diff(session: Session) -> None:
    session.screen.side_by_side ^= session.screen.is_up("diff")
    session.screen.hidden.discard(Area.BOTTOM)
    session.screen.show("diff")


def show_table(session: Session) -> None:
    if session.screen.is_up("table") or session.screen.is_up("chart"):
        next_sort(session)
    else:
        show_pane(session, "table", focus=True)


def next_focus(session: Session, by: int) -> None:
    areas = [Area.GRAPH, *session.areas()]
    here = areas.index(session.screen.focus) if session.screen.focus in areas else 0
    session.screen.focus = areas[(here + by) % len(areas)]


def _area_at_hand(session: Session) -> Area:
    return Area.BOTTOM if session.screen.focus is Area.GRAPH else session.screen.focus


def next_tab(session: Session, by: int) -> None:
    screen, area = session.screen, _area_at_hand(session)
    tabs = screen.tabs[area]
    screen.hidden.discard(area)
    screen.show(tabs[(tabs.index(screen.pane_in(area)) + by) % len(tabs)])


def maximise(session: Session) -> None:
    session.screen.maximised = not session.screen.maximised


def resize(session: Session, by: int) -> None:
    """The graph grows as the pane below it shrinks."""
    by = -by if session.screen.focus is Area.GRAPH else by
    session.errand(Errand.RESIZE, f"{_area_at_hand(session).value} {by}")


def hide(session: Session) -> None:
    """In the graph, it brings the hidden panes back; with none, it hides them all."""
    screen = session.screen
    if screen.focus is Area.GRAPH:
        screen.hidden = set() if screen.hidden else set(screen.tabs)
    else:
        screen.hidden.add(screen.focus)
        screen.focus, screen.maximised = Area.GRAPH, False
    if screen.hidden:
        session.say("\\ brings the hidden panes back")


def escape(session: Session) -> None:
    screen = session.screen
    if screen.maximised or screen.focus is not Area.GRAPH:
        screen.maximised, screen.focus = False, Area.GRAPH
    else:
        session.graph.selected = session.findings.comparison = None
        if screen.is_wide:
            screen.show("rule")
