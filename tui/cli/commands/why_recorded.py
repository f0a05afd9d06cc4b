"""`irstep why` for a recording: where the compiler tried its patterns, and what it said."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence

from irstep.ir.core import Op, gives_value
from irstep.ir.errors import IrstepError, counted, suggestion
from irstep.rewrites.record.events import Result
from irstep.rewrites.record.why import Tried, account, patterns, playback_of, tried
from irstep.rewrites.run.request import Run
from irstep.tui.cli.output import say, say_json

from .run import op_name

SIGNS = {True: "✓", False: "✗", None: "?"}
LISTED = 12


def explain_recorded(runs: Sequence[Run], arguments: Namespace) -> None:
    """`--rule` is a pattern's name, or else a part of several."""
    played = [(run, each) for run in runs if (each := playback_of(run.timeline)) is not None]
    names = {name for _, playback in played for name in patterns(playback)}
    text, value = arguments.rule or "", arguments.op and "%" + arguments.op.removeprefix("%")
    chosen = {text} & names or {name for name in names if text in name}
    found: list[tuple[Run, Tried]] = []
    seen: list[Op] = []

    def is_wanted(op: Op, function: str | None) -> bool:
        is_within = function is None or (op.function or op).symbol == function.removeprefix("@")
        return (not value or gives_value(op, value)) and (is_within or op.block is None)

    for run, playback in played:
        timeline, function = run.timeline, run.request.plan.function
        ops = [*timeline.module.walk()]
        timeline.run()
        ops += [op for step in timeline.steps for op in step.change.added]
        ops = [op for op in ops if is_wanted(op, function)]
        seen += ops[:1]
        found += [(run, one) for one in tried(timeline, playback, chosen, set(ops))]
    if value and not seen:
        raise IrstepError(f"no op gives the value {value}")
    # At one op, what was applied comes first; elsewhere it would bury the misses.
    found.sort(key=lambda pair: (pair[1].result is Result.APPLIED) != bool(value))
    if arguments.json:
        say_json({"attempts": [_record(*pair) for pair in found]})
    elif found:
        _say(found)
    else:
        where = f" at {value}, a {seen[0].name}" if value else ""
        hint = "" if chosen else suggestion(text, names)
        say(f"the compiler never tried {text or 'any pattern'}{where}{hint}")


def _record(run: Run, one: Tried) -> dict[str, object]:
    timeline = run.timeline
    origin, own = one.playback.sources.origin(one.pattern), account(timeline, one)
    return {
        "rule": one.pattern,
        "op": op_name(one),
        "matched": one.result is Result.APPLIED,
        "reason": one.reason,
        "name": one.op.name,
        "location": one.op.location and one.op.location.name,
        "part": run.request.part or 1,
        "stage": one.stage,
        "source": origin and str(origin),
        "after_step": one.after_step,
        "result": one.result.value,
        "times": one.times,
        "clauses": [{"text": f.text, "holds": f.holds} for f in (own.findings if own else ())],
    }


def _say(found: list[tuple[Run, Tried]]) -> None:
    for run, one in found[:LISTED]:
        layer = f" ({name})" if (name := one.op.location and one.op.location.name) else ""
        part = f"part {run.request.part}, " if run.request.part else ""
        when = f"{part}{one.stage}, {counted(one.times, 'time')}, last after step {one.after_step}"
        say(f"{one.pattern} at {op_name(one)}, a {one.op.name}{layer}, in {when}: {one.reason}")
        own = account(run.timeline, one)
        for finding in own.findings if own else ():
            say(f"  {'  ' * finding.depth}{SIGNS[finding.holds]} {finding.text}")
        if own and own.matched:
            say("  as irstep reads the rule, it matches here")
    if rest := found[LISTED:]:
        applied = sum(one.result is Result.APPLIED for _, one in rest)
        say(f"and {len(rest):,} more ({applied:,} applied); see --rule, --op and --json")
