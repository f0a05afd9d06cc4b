"""The steps pane: every pass with its steps, how the run ends, and the packs that could follow."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path

from irstep.ir.cost.models import CostChange
from irstep.rewrites.check.verdict import Verdict
from irstep.rewrites.history.step import Reason, Step
from irstep.tui.actions.running import matching_packs, run_rules
from irstep.tui.actions.stepping import filter_steps, show_pass, toggle_unchanged
from irstep.tui.session.rows import Content, LazyRows, Row, padded, row, wrapped
from irstep.tui.session.state import Session

from .names import deed_of, fitted_deed, told_apart

Section = Sequence[Row] | Sequence[int] | Sequence[Callable[[], Row]]
"""Rows, or what is made into rows when it comes into sight: the numbers of steps, or passes."""
_NEAR = 6
_COST = 7
_FAILED = " (failed)"


def content(session: Session, width: int, height: int) -> Content:
    """A compiler's pass lists its steps only while it is the current one."""
    timeline, listing, here = session.timeline, session.listing, session.timeline.position
    model = session.run.present_model
    mark, ink = ("  ", "dim") if here else ("▶ ", "strong")
    start = row((mark, "key"), ("input", ink), command=partial(Session.travel, number=0))
    sections: list[Section] = [[start]] if timeline.stages else []
    ranges = timeline.stage_ranges()
    counts = [session.steps_in(index, numbers) for index, numbers in enumerate(ranges)]
    idle = {i for i, count in enumerate(counts) if count == 0 and not timeline.stages[i].resume}
    # A name in brackets stands for what happened between two passes.
    gaps = {index for index in idle if timeline.stages[index].name.startswith("(")}
    if count := len(idle - gaps):
        sign = "▾" if listing.unchanged else "▸"
        passes = "1 pass" if count == 1 else f"{count} passes"
        sections.append(
            [row((f"{sign} {passes} changed nothing", "dim"), command=toggle_unchanged)]
        )
    hidden = gaps if listing.unchanged else idle
    listed = [index for index in range(len(ranges)) if index not in hidden]
    follow = 0
    for place, index in enumerate(listed):
        numbers, near = ranges[index], listed[max(0, place - _NEAR) : place + _NEAR]
        is_open = bool(timeline.stages[index].resume or listing.wanted or here in numbers)
        sections.append([partial(_pass_row, session, index, numbers, near, is_open, model, width)])
        if here in numbers:
            follow = sum(map(len, sections)) - 1
        if is_open and listing.by_rule and not listing.wanted:
            sections.append(_rule_rows(session, numbers, width))
        elif is_open:
            sections.append(shown := _filtered(session, numbers))
            if here in numbers and session.graph.span is None:
                follow += min(bisect_left(shown, here) + 1, len(shown))
    sections.append(_ending(session, width))
    note = model if timeline.steps or session.survey.tallies else ""
    note = f"filter: {listing.wanted}" if listing.wanted else note
    return Content(_rows(session, model, width, sections), follow, note=note)


def _rows(session: Session, model: str, width: int, sections: Sequence[Section]) -> LazyRows:
    starts = [0, *accumulate(map(len, sections))]

    def make(index: int) -> Row:
        section = bisect_right(starts, index) - 1
        item = sections[section][index - starts[section]]
        if isinstance(item, int):
            return _step_row(session, item, model, width)
        return item if isinstance(item, Row) else item()

    return LazyRows(starts[-1], make)


def _pass_name(name: str) -> str:
    last = name.removesuffix(_FAILED).rpartition(" › ")[2]
    return ",".join(Path(part).name for part in last.split(","))


def _pass_row(
    session: Session,
    index: int,
    numbers: range,
    near: Sequence[int],
    is_open: bool,
    model: str,
    width: int,
) -> Row:
    timeline = session.timeline
    name, tally = timeline.stages[index].name, session.tally(index)
    steps = session.steps_in(index, numbers)
    count = f"{steps:,}" if steps is not None else f"{len(numbers):,}+" if numbers else ""
    change, worst = (tally.change, tally.worst) if tally else (None, None)
    if numbers and (tally is None or steps == len(numbers)):
        change = CostChange(timeline.total(numbers.start - 1), timeline.total(numbers[-1]))
        outcome = session.verdicts.worst(timeline.steps, numbers)
        worst = outcome.verdict if outcome else worst
    ends = session.verdicts.ends
    is_blamed = ends and numbers and numbers.start in ends.blamed and not timeline.branch.choices
    flag = " failed" if name.endswith(_FAILED) else " blamed" if is_blamed else ""
    figures = _figures(change, model, worst) if change and steps != 0 else [("", "dim")]
    tail = [(flag, "differs"), (f" {count}", "dim"), *figures]
    room = width - 2 - sum(len(text) for text, _ in tail)
    names = (_pass_name(timeline.stages[other].name) for other in near)
    is_shown = session.graph.span is not None and timeline.position in numbers
    sign = "▶" if is_shown else "·" if steps == 0 else "▾" if is_open and numbers else "▸"
    ink = "removed" if flag else "strong" if is_open and numbers else "text" if steps else "dim"
    return row(
        (f"{sign} ", "key" if is_shown else "dim"),
        (padded(told_apart(_pass_name(name), names, room), room), ink),
        *tail,
        command=partial(show_pass, index=index),
    )


def _figures(
    change: CostChange, model: str, verdict: Verdict | None, least: int = _COST
) -> list[tuple[str, str]]:
    trend = "more" if change.of(model) > 0 else "less" if change.of(model) else "dim"
    sign = (verdict.sign, verdict.value) if verdict else ("·", "dim")
    return [(f" {change.written(model):>{least - 1}} ", trend), sign]


def _step_row(session: Session, number: int, model: str, width: int) -> Row:
    timeline = session.timeline
    step, here = timeline.steps[number - 1], timeline.position
    outcome = session.verdicts.of(step)
    figures = _figures(timeline.cost_change(number), model, outcome.verdict if outcome else None, 1)
    digits = len(str(len(timeline.steps)))
    room = width - digits - 4 - len(figures[0][0])
    if (deed := deed_of(step)) is not None:
        words = fitted_deed(deed, room)
    else:
        near = timeline.steps[max(0, number - _NEAR) : number + _NEAR]
        words = told_apart(step.cause.rule, (other.cause.rule for other in near), room)
    is_current = number == here and session.graph.span is None
    stops = any(p.kind == "rule" and p.text == step.cause.rule for p in session.breakpoints)
    ink = "removed" if step.fault else "strong" if is_current else "text"
    return row(
        ("▶" if is_current else " ", "key"),
        ("●" if stops else " ", "removed"),
        (f"{number:>{digits}} ", "dim"),
        (padded(words, room), "dim" if number > here else ink),
        *figures,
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
    if (ends := session.verdicts.ends) is not None:
        verdict, number = ends.outcome.verdict, min(ends.blamed, default=session.replayed_steps)
        words = (f"{verdict.sign} {verdict.value}", verdict.value)
        rows.append(
            row("  end to end ", words, command=partial(Session.travel, number=number or 0))
        )
    if cut_off := session.run.setting.cut_off:
        rows += wrapped(width, (f"✗ {cut_off}", "removed"), hang=2)
    if stop is not None:
        good = stop.reason in (Reason.FIXPOINT, Reason.END)
        rows.append(row((f"■ {stop.reason.value}", "dim" if good else "removed")))
        for line in stop.details[:20]:
            rows += wrapped(width, (f"  {line}", "text"), hang=2)
    elif timeline.stages and not session.is_all_taken:
        return rows + wrapped(width, ("  … ", "dim"), ("n", "key"), (" for the next", "dim"))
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
        name = padded(pack, min(width, 40) - 3 - len(f"{count:,}"))
        rows.append(
            row(
                (f"{key} ", "key"),
                name,
                (f" {count:,}", "dim"),
                command=partial(run_rules, spec=pack),
            )
        )
    return [*rows, row(("r", "key"), (" all packs, or a file", "dim"))]
