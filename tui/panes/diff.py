"""The diff pane: unified or side by side, with the changes within a line marked."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import zip_longest

from irstep.rewrites.history.step_diff import DiffRow, step_diff
from irstep.tui.actions.moving import select_key
from irstep.tui.draw.scene.glyphs import cell_width, cut
from irstep.tui.session.rows import Content, Row, Text, row
from irstep.tui.session.state import Session

from .highlight import highlighted, with_changes

_MOST_ROWS = 600
_Half = tuple[int, list[Text]]


def content(session: Session, width: int, height: int) -> Content:
    comparison, apart = session.findings.comparison, session.screen.side_by_side
    if comparison is None and session.timeline.current is None:
        return Content(
            [row(("Step 0 is the input. The diff of each step shows here.", "dim"))], quiet=True
        )
    diff = (
        comparison[2]
        if comparison
        else session.remembered("diff", lambda: step_diff(session.timeline))
    )
    rows = list(
        session.remembered(
            ("diff rows", id(diff), apart and width), lambda: _rows(diff, width, apart)
        )
    )
    if len(diff) > _MOST_ROWS:
        rows.append(row((f"… and {len(diff) - _MOST_ROWS:,} more; t shows the text", "dim")))
    if comparison is not None:
        head = [row((comparison[0], "strong")), row((" · ".join(comparison[1]), "changed"))]
        return Content(
            head + (rows or [row(("The two are the same.", "dim"))]), subject=comparison[0]
        )
    return Content(rows, note="side by side" if apart else "")


def _rows(diff: Sequence[DiffRow], width: int, apart: bool) -> list[Row]:
    removed, added, changed = list[_Half](), list[_Half](), list[tuple[_Half, _Half]]()
    minus, plus = Text("- ", "removed"), Text("+ ", "added")
    for one in diff[:_MOST_ROWS]:
        if one.before is not None and one.after is not None:
            old, new = with_changes(one.before, one.after)
            changed.append(((one.key, [minus, *old]), (one.key, [plus, *new])))
        elif one.before is not None:
            removed.append((one.key, [minus, *_tinted(one.before, "removed")]))
        elif one.after is not None:
            added.append((one.key, [plus, *_tinted(one.after, "added")]))
    if not apart:
        halves = [*removed, *added, *(half for pair in changed for half in pair)]
        return [row(*texts, command=partial(select_key, key=key)) for key, texts in halves]
    rows, half = [], (width - 3) // 2
    for left, right in (*zip_longest(removed, added), *changed):
        columns = [_folded(side[1] if side else [], half) for side in (left, right)]
        command = partial(select_key, key=(right or left)[0])
        for a, b in zip_longest(*columns, fillvalue=[Text(" " * half)]):
            rows.append(row(*a, (" │ ", "dim"), *b, command=command))
    return rows


def _tinted(line: str, ink: str) -> list[Text]:
    return [
        Text(t.text, ink if t.ink in ("op", "value") else "dim" if t.ink == "type" else t.ink)
        for t in highlighted(line)
    ]


def _folded(texts: Sequence[Text], width: int) -> list[list[Text]]:
    """Lines of exactly `width` cells, broken between tokens."""
    lines: list[list[Text]] = [[]]
    used = [0]
    for text in texts:
        shown = cut(text.text, max(1, width - 4))
        if used[-1] + cell_width(shown) > width:
            lines.append([Text("    ")])
            used.append(4)
        lines[-1].append(text._replace(text=shown))
        used[-1] += cell_width(shown)
    return [[*line, Text(" " * (width - size))] for line, size in zip(lines, used, strict=True)]
