"""The steps pane: the timeline by stage, and the packs that could run next."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path

from irstep.rewrites.history.step import Reason, Step
from irstep.tui.actions.running import matching_packs, run_rules
from irstep.tui.actions.stepping import filter_steps
from irstep.tui.draw.scene.labels import change_figure
from irstep.tui.session.rows import Content, LazyRows, Row, padded, row, wrapped
from irstep.tui.session.state import Session

Section = Sequence[Row] | Sequence[int]
"""Rows, or the numbers of steps whose rows are made when they come into sight."""


def _rows(session: Session, width: int, sections: Sequence[Section]) -> LazyRows:
    starts = [0, *accumulate(map(len, sections))]

    def make(index: int) -> Row:
        section = bisect_right(starts, index) - 1
        item = sections[section][index - starts[section]]
        return item if isinstance(item, Row) else _step_row(session, item, width)

    return LazyRows(starts[-1], make)


def content(session: Session, width: int, height: int) -> Content:
    timeline, listing = session.timeline, session.listing
    here = timeline.position
    go_to_start = partial(Session.travel, number=0)
    start = row(
        ("▶ " if not here else "  ", "key"),
        ("input", "dim" if here else "strong"),
        command=go_to_start,
    )
    sections: list[Section] = [[start]] if timeline.stages else []
    follow, done = 0, len(timeline.branch.endings)
    for index, (stage, numbers) in enumerate(
        zip(timeline.stages, timeline.stage_ranges(), strict=True)
    ):
        if not numbers and stage.resume is None:
            continue
        ended = index < done
        count = (
            f"{here - numbers.start + 1}/" if here in numbers else ""
        ) + f"{len(numbers)}{'' if ended else '+'}"
        count = count if numbers or ended else ""
        name = ",".join(Path(part).name for part in stage.name.split(","))
        title = padded(f"{'▾' if numbers else '▸'} {name}", width - len(count) - 1)
        sections.append([row((title, "strong" if numbers else "dim"), (f" {count}", "dim"))])
        shown = _filtered(session, numbers)
        if listing.by_rule and not listing.wanted:
            sections.append(_rule_rows(session, numbers, width))
            continue
        if here in numbers:
            follow = sum(map(len, sections)) + min(bisect_left(shown, here), len(shown) - 1)
        sections.append(shown)
    sections.append(_ending(session, width))
    note = f"filter: {listing.wanted}" if listing.wanted else session.run.present_model
    return Content(_rows(session, width, sections), follow, note=note if timeline.steps else "")


def _step_row(session: Session, number: int, width: int) -> Row:
    timeline = session.timeline
    step, model = timeline.steps[number - 1], session.run.present_model
    change = timeline.cost_change(number)
    outcome = session.verdicts.of(step)
    verdict = (outcome.verdict.sign, outcome.verdict.value) if outcome else ("·", "dim")
    digits, cost = len(str(len(timeline.steps))), change_figure(change, model)
    is_current = number == timeline.position
    stops = any(
        point.kind == "rule" and point.text == step.cause.rule for point in session.breakpoints
    )
    ink = "removed" if step.fault else "strong" if is_current else "text"
    return row(
        ("▶" if is_current else " ", "key"),
        ("●" if stops else " ", "removed"),
        (f"{number:>{digits}} ", "dim"),
        (
            padded(step.cause.rule, min(width - digits - 6, 48) - len(cost)),
            "dim" if number > timeline.position else ink,
        ),
        (f" {cost} ", "more" if change.of(model) > 0 else "less" if change.of(model) else "dim"),
        verdict,
        command=partial(Session.travel, number=number),
    )


def _words(session: Session, step: Step) -> str:
    outcome = session.verdicts.of(step)
    names = [op.name for op in (*step.matched[:8], *step.change.added[:32])]
    function = f"@{step.function.symbol}" if step.function else ""
    return " ".join(
        [step.cause.rule, function, outcome.verdict.value if outcome else "", *names]
    ).lower()


def _filtered(session: Session, numbers: range) -> Sequence[int]:
    """Each step is tested once, unless the filter is for verdicts, which keep coming in."""
    wanted, timeline = session.listing.wanted.lower(), session.timeline
    if not wanted:
        return numbers
    key = (id(timeline.branch), wanted, numbers.start)
    by_verdict = wanted in ("same", "edge", "differs", "invalid", "unknown")
    tested, found = session.listing.filtered.get(key, (0, []))
    tested, found = (0, []) if by_verdict else (tested, found)
    found += [n for n in numbers[tested:] if wanted in _words(session, timeline.steps[n - 1])]
    session.listing.filtered[key] = len(numbers), found
    return found


def _rule_rows(session: Session, numbers: range, width: int) -> list[Row]:
    steps = session.timeline.steps
    counts = Counter(steps[number - 1].cause.rule for number in numbers)
    return [
        row(
            padded(f"  {rule}", width - 8),
            (padded(f"×{n:,}", 8, True), "dim"),
            command=partial(filter_steps, text=rule),
        )
        for rule, n in counts.most_common()
    ]


def _ending(session: Session, width: int) -> list[Row]:
    timeline, rows = session.timeline, list[Row]()
    stop = timeline.stop if timeline.stages else None
    if stop is not None:
        good = stop.reason in (Reason.FIXPOINT, Reason.END)
        rows.append(row((f"■ {stop.reason.value}", "dim" if good else "removed")))
        for line in stop.details[:20]:
            rows += wrapped(width, (f"  {line}", "text"), hang=2)
    elif timeline.stages:
        return wrapped(width, ("  … ", "dim"), ("n", "key"), (" for the next", "dim"))
    if timeline.position < len(timeline.steps):
        return rows
    if rows:
        rows.append(row())
    if session.findings.matches is None:
        return [*rows, row(("looking for matches…", "dim"))]
    packs = matching_packs(session)
    rows.append(
        row(
            (
                "Packs that match here" if packs else "No pack matches here.",
                "strong" if packs else "dim",
            )
        )
    )
    for key, (pack, count) in enumerate(packs, 1):
        number = f"{count:,}"
        name = padded(pack, min(width, 40) - 3 - len(number))
        rows.append(
            row(
                (f"{key} ", "key"),
                name,
                (f" {number}", "dim"),
                command=partial(run_rules, spec=pack),
            )
        )
    return [*rows, row(("r", "key"), (" all packs, or a file", "dim"))]
