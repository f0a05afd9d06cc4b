"""The diff pane: unified or side by side, with the changes within a line marked."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from itertools import zip_longest

from irstep.rewrites.history.step_diff import DiffRow, step_diff
from irstep.tui.actions.moving import select_key
from irstep.tui.draw.scene.glyphs import cell_width, cut
from irstep.tui.session.rows import Content, LazyRows, Row, Text, row
from irstep.tui.session.state import Session

from .highlight import highlighted, with_changes

_MOST_APART = 600


def content(session: Session, width: int, height: int) -> Content:
    comparison, apart = session.findings.comparison, session.screen.side_by_side
    if comparison is None and session.timeline.current is None:
        return Content(
            [row(("Step 0 is the input. The diff of each step shows here.", "dim"))], quiet=True
        )
    diff = (
        comparison[2]
        if comparison
        else session.remembered("diff", lambda: step_diff(session.graph.shown))
    )
    head = []
    if comparison is not None:
        head = [row((comparison[0], "strong")), row((" · ".join(comparison[1]), "changed"))]
        if not diff:
            head.append(row(("The two are the same.", "dim")))
    key = ("diff rows", id(diff), apart and width)
    rows = session.remembered(key, lambda: _apart(diff, width) if apart else _unified(diff))
    shown = LazyRows(
        len(head) + len(rows), lambda i: head[i] if i < len(head) else rows[i - len(head)]
    )
    return Content(shown, note="side by side" if apart else "", subject=id(diff))


def _halves(one: DiffRow) -> tuple[list[Text], list[Text]]:
    minus, plus = Text("- ", "removed"), Text("+ ", "added")
    if one.before is not None and one.after is not None:
        old, new = with_changes(one.before, one.after)
        return [minus, *old], [plus, *new]
    if one.before is not None:
        return [minus, *_tinted(one.before, "removed")], []
    return [], [plus, *_tinted(one.after or "", "added")]


def _grouped(diff: Sequence[DiffRow]) -> tuple[list[DiffRow], list[DiffRow], list[DiffRow]]:
    """What was removed, what was added, and what was changed."""
    return (
        [one for one in diff if one.after is None],
        [one for one in diff if one.before is None],
        [one for one in diff if one.before is not None and one.after is not None],
    )


def _unified(diff: Sequence[DiffRow]) -> LazyRows:
    removed, added, changed = _grouped(diff)
    sides = [*((one, 0) for one in removed), *((one, 1) for one in added)]
    sides += [(one, side) for one in changed for side in (0, 1)]

    @cache
    def make(index: int) -> Row:
        one, side = sides[index]
        return row(*_halves(one)[side], command=partial(select_key, key=one.key))

    return LazyRows(len(sides), make)


def _apart(diff: Sequence[DiffRow], width: int) -> LazyRows:
    removed, added, changed = _grouped(diff[:_MOST_APART])
    rows, half = [], (width - 3) // 2
    for left, right in (*zip_longest(removed, added), *((one, one) for one in changed)):
        texts = (_halves(one)[side] if one else [] for side, one in enumerate((left, right)))
        command = partial(select_key, key=(right or left).key)
        for a, b in zip_longest(*(_folded(t, half) for t in texts), fillvalue=[Text(" " * half)]):
            rows.append(row(*a, (" │ ", "dim"), *b, command=command))
    if len(diff) > _MOST_APART:
        rows.append(row((f"… and {len(diff) - _MOST_APART:,} more; d shows all", "dim")))
    return LazyRows(len(rows), rows.__getitem__)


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
