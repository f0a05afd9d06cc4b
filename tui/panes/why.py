"""The why pane: each rule's pattern as a tree, up to the first thing that failed."""

from __future__ import annotations

from functools import partial

from irstep.rewrites.debug.why import stand_in_words
from irstep.tui.actions.asking_why import assume, mark_attempt
from irstep.tui.session.rows import Content, row, wrapped
from irstep.tui.session.state import Session

_SIGNS = {True: ("✓ ", "added"), False: ("✗ ", "removed"), None: ("? ", "changed")}


def content(session: Session, width: int, height: int) -> Content:
    if session.findings.why is None:
        words = ("w", "key"), (" tells why no rule fires on the selected op, and ", "dim")
        return Content(wrapped(width, *words, ("R", "key"), (" where a rule came nearest.", "dim")))
    subject, attempts = session.findings.why
    rows = wrapped(width, (subject, "title"))
    for attempt, history in attempts:
        place = f" at {attempt.op.result.name}" if attempt.op.results else ""
        head = (attempt.rule.name, "strong"), (place, "value")
        rows += wrapped(width, *head, hang=2, command=partial(mark_attempt, attempt=attempt))
        held = [finding for finding in attempt.findings if finding.holds]
        if attempt.matched:
            rows += wrapped(width, _SIGNS[True], attempt.reason, hang=2)
        else:
            # Where room is short, the reason matters more than the way to it.
            for finding in attempt.findings[len(held) if height < 8 else 0 :]:
                indent, ink = " " * finding.depth, "dim" if finding.holds else "text"
                sign = _SIGNS[finding.holds]
                rows += wrapped(width, indent, sign, (finding.text, ink), hang=finding.depth + 2)
        if history:
            rows += wrapped(width, (history, "changed"), hang=2)
        if attempt.stand_ins:
            rows += wrapped(width, (stand_in_words(attempt), "dim"), hang=2)
        lacked = attempt.rule.missing if attempt.blocked else ()
        offers = [(helper, value) for helper in lacked for value in (True, False)]
        offers += [(name, not said) for name, said in attempt.stand_ins.items() if said is not None]
        for helper, value in offers:
            offer = f"› assume {helper} is {str(value).lower()}"
            command = partial(assume, helper=helper, value=value)
            rows += wrapped(width, (offer, "key"), hang=2, command=command)
        if height >= 8:
            rows.append(row())
    return Content(rows, subject=id(attempts))
