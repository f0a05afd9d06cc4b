"""The check pane, which tells whether this step changed the numbers, and the witness's."""

from __future__ import annotations

from dataclasses import replace

from irstep.ir.errors import counted
from irstep.rewrites.check.verdict import Outcome
from irstep.tui.draw.scene.glyphs import cut
from irstep.tui.draw.scene.witness import size_of, witness_table
from irstep.tui.session.areas import Area
from irstep.tui.session.rows import Content, Row, Text, row, width_of, wrapped
from irstep.tui.session.state import Session

_MOST_ELEMENTS = 40
_MOST_INPUTS = 3


def content(session: Session, width: int, height: int) -> Content:
    """Where the witness has no pane of its own, it is here."""
    if session.timeline.current is None:
        return Content([row(("Each step gets a verdict.", "dim"))], quiet=True)
    if (outcome := session.outcome) is None:
        return Content([row(("· checking…", "dim"))], quiet=True)
    rows = _verdict_rows(outcome, width)
    if (luck := session.findings.luck) and session.graph.span is None:
        words = f"only for these constants: the rule is wrong with {luck.change}"
        rows += wrapped(width, (words, "changed"))
    ends = session.verdicts.ends
    if ends is not None and session.timeline.position == session.replayed_steps:
        whole, lead = ends.outcome, "end to end "
        brief = row((lead, "strong"), (f"{whole.verdict.sign} {whole.verdict.value}", "dim"))
        # A finding's own witness needs the room.
        rows += [brief] if outcome.verdict.is_finding() else _verdict_rows(whole, width, lead)
    has_room = outcome.verdict.is_finding() or session.screen.maximised
    if not has_room or (Area.WITNESS in session.areas() and not session.screen.maximised):
        return Content(rows)
    table = witness(session, width, height - len(rows))
    return replace(table, rows=[*rows, *(table.rows[index] for index in range(len(table.rows)))])


def _verdict_rows(outcome: Outcome, width: int, lead: str = "") -> list[Row]:
    verdict = outcome.verdict
    reason = (f": {outcome.reason}", "text" if verdict.is_finding() else "dim")
    head = (f"{verdict.sign} {verdict.value}", verdict.value)
    probes = counted(outcome.probes, "probe") if outcome.probes else ""
    figures = "; ".join(filter(None, (size_of(outcome), probes)))
    rows = wrapped(width, (lead, "strong"), head, reason)
    return rows + wrapped(width, (figures, "dim")) if figures else rows


def witness(session: Session, width: int, height: int) -> Content:
    """As many elements as fit, so that nothing has to be scrolled."""
    outcome = session.outcome
    if outcome is None or (found := outcome.witness) is None:
        return Content([])
    table = session.remembered(
        ("witness", id(found), width), lambda: witness_table(found, width, _MOST_ELEMENTS)
    )
    shown = table.rest[:_MOST_INPUTS] if table.lines else table.rest
    rest = [row((f"{name} ", "value"), cut(text, width - len(name) - 1)) for name, text in shown]
    if len(shown) < len(table.rest):
        rest.append(row((f"and {len(table.rest) - len(shown)} more inputs; W saves all", "dim")))
    if not table.lines:
        return Content(rest)
    heads, *elements = table.lines
    rows = [row(*((head, "title") for head in heads))]
    for cells in elements[: max(1, height - 1 - len(rest))]:
        *inputs, before, after, error = cells
        ink = "dim" if error.strip() == "0" else "differs" if len(rows) == 1 else "removed"
        rows.append(row(*((cell, "dim") for cell in inputs), before, after, (error, ink)))
    note, caption = table.caption, Text(f"   {table.caption}", "dim")
    if Area.WITNESS not in session.areas() and width_of((*rows[0].texts, caption)) <= width:
        note, rows[0] = "", row(*rows[0].texts, caption)
    return Content(rows + rest, note=note, heads=rows[0].texts)
