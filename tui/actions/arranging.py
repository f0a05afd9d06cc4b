"""Working the panes: focus, tabs, cursors, clicks and the wheel."""

from __future__ import annotations

from irstep.tui.session.arrangement import pane_in, slot_of, tabs_for
from irstep.tui.session.composing import content_of, rects_of, tab_title
from irstep.tui.session.frame import Slot
from irstep.tui.session.rows import Content, Job
from irstep.tui.session.state import Scroll, Session

from .looking import next_sort
from .moving import select_key

_WHEEL = 3
_TITLE_START = 3


def show_pane(session: Session, pane: str, focus: bool = False) -> None:
    """Asked for again, a pane takes the focus."""
    screen = session.screen
    slot = slot_of(screen, pane)
    if focus or screen.maximised or pane_in(screen, slot) == pane:
        screen.focus = slot
    screen.show(pane)


def _is_shown(session: Session, pane: str) -> bool:
    return pane_in(session.screen, slot_of(session.screen, pane)) == pane


def show_diff(session: Session) -> None:
    session.screen.side_by_side ^= _is_shown(session, "diff")
    session.screen.show("diff")


def show_table(session: Session) -> None:
    if _is_shown(session, "table") or _is_shown(session, "chart"):
        next_sort(session)
    else:
        show_pane(session, "table", focus=True)


def next_focus(session: Session, by: int) -> None:
    slots = [Slot.GRAPH, *tabs_for(session.screen)]
    here = slots.index(session.screen.focus) if session.screen.focus in slots else 0
    session.screen.focus = slots[(here + by) % len(slots)]


def next_tab(session: Session, by: int) -> None:
    screen = session.screen
    slot = Slot.BOTTOM if screen.focus is Slot.GRAPH else screen.focus
    tabs = tabs_for(screen)[slot]
    screen.show(tabs[(tabs.index(pane_in(screen, slot)) + by) % len(tabs)])


def maximise(session: Session) -> None:
    session.screen.maximised = not session.screen.maximised


def escape(session: Session) -> None:
    screen = session.screen
    if screen.maximised or screen.focus is not Slot.GRAPH:
        screen.maximised, screen.focus = False, Slot.GRAPH
    else:
        session.graph.selected = session.findings.comparison = None
        screen.show("rule" if Slot.RIGHT in tabs_for(screen) else pane_in(screen, Slot.BOTTOM))


def resize(session: Session, size: tuple[int, int]) -> None:
    session.screen.size = size
    rects_of(session)


def _pane(session: Session, slot: Slot) -> tuple[Content, Scroll, int]:
    rect, pane = rects_of(session)[slot], pane_in(session.screen, slot)
    content = content_of(session, pane, rect.width - 4, rect.height - 2)
    scroll = session.screen.scrolls.setdefault(pane, Scroll())
    if content.live:
        scroll.cursor = content.follow or 0
    return content, scroll, rect.height - 2


def move_cursor(session: Session, slot: Slot, rows: int = 0, pages: int = 0) -> Job | None:
    content, scroll, height = _pane(session, slot)
    by, last = rows + pages * height, len(content.rows) - 1
    target = max(0, min(last, scroll.cursor + by))
    if content.live:
        onward = range(target, last + 1) if by > 0 else range(target, -1, -1)
        command = next(filter(None, (content.rows[index].command for index in onward)), None)
        return command(session) if command else None
    scroll.cursor = target
    scroll.top = max(min(scroll.top, target), target - height + 1)
    return None


def pan(session: Session, slot: Slot, columns: int) -> None:
    scroll = _pane(session, slot)[1]
    scroll.column = max(0, scroll.column + columns)


def choose_row(session: Session, slot: Slot) -> Job | None:
    content, scroll, _ = _pane(session, slot)
    command = content.rows[scroll.cursor].command if scroll.cursor < len(content.rows) else None
    return command(session) if command else None


def wheel(session: Session, slot: Slot, rows: int, columns: int) -> Job | None:
    if session.dialog is not None:
        return session.dialog.press(session, "down" if rows > 0 else "up", None)
    if slot is Slot.GRAPH:
        session.graph.viewport.scroll(rows * _WHEEL, columns * _WHEEL)
    elif slot in rects_of(session):
        content, scroll, _ = _pane(session, slot)
        if content.live and rows:
            return move_cursor(session, slot, rows * _WHEEL)
        scroll.top += rows * _WHEEL
        scroll.column += columns * _WHEEL
    return None


def click(session: Session, slot: Slot, x: int, y: int) -> Job | None:
    """`x` and `y` count from the corner of the slot's border."""
    session.notice = None
    if (dialog := session.dialog) is not None:
        if slot is Slot.DIALOG and dialog.accept is None and dialog.filters and y >= 2:
            dialog.cursor = dialog.top + y - 2
            return dialog.press(session, "enter", None)
        session.dialog = dialog if slot is Slot.DIALOG else None
        return None
    if slot not in rects_of(session):
        return None
    session.screen.focus = slot
    if slot is Slot.GRAPH:
        key = session.graph.viewport.hit(x - 1, y - 1, session.graph.shown_view)
        if key is not None:
            select_key(session, key)
        return None
    if y == 0:
        start = _TITLE_START
        for pane, text in tab_title(session, slot, rects_of(session)[slot].width):
            if start <= x <= start + len(text.text):
                session.screen.show(pane)
            start += len(text.text) + 1
        return None
    content, scroll, _ = _pane(session, slot)
    if scroll.top + y - 1 >= len(content.rows):
        return None
    scroll.cursor = scroll.top + y - 1
    command = content.rows[scroll.cursor].command
    return command(session) if command else None
