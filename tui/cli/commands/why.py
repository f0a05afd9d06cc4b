"""`irstep why`: why rules do not fire on the input, nearest miss first."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

from irstep.ir.core import Op, gives_value
from irstep.ir.errors import IrstepError, suggestion
from irstep.rewrites.debug.why import Attempt, explain, stand_in_words, taken_away
from irstep.rewrites.run.document import open_document
from irstep.rewrites.run.report import ops_in_scope
from irstep.rewrites.run.request import Run
from irstep.tui.cli.flags import request_of
from irstep.tui.cli.output import note, say, say_json
from irstep.tui.cli.parts import EachPart

from .run import op_name
from .why_recorded import LISTED, SIGNS, explain_recorded


def main(arguments: Namespace) -> int:
    request = request_of(arguments)
    document = open_document(request.input, request.python, request.opt)
    is_recording = any(part.compiled for part in document.parts)
    if not request.plan.rules and not is_recording:
        raise IrstepError("say which rules to explain, with --rules")
    parts = EachPart(document, request.part, request.plan.function)
    runs = [request.start(document, number, module) for number, module in parts]
    if is_recording and all(stage.source for run in runs for stage in run.timeline.stages):
        explain_recorded(runs, arguments)
        return 2 if parts.failed else 0
    names = {rule.name for run in runs for stage in run.timeline.stages for rule in stage.rules}
    if runs and arguments.rule is not None and arguments.rule not in names:
        raise IrstepError(f"there is no rule {arguments.rule}{suggestion(arguments.rule, names)}")
    seen: list[Op] = []
    found = [pair for run in runs for pair in _attempts(run, arguments.rule, arguments.op, seen)]
    if runs and arguments.op and not seen:
        raise IrstepError(f"no op gives the value {arguments.op}")
    is_cut = len(found) > LISTED
    found.sort(key=lambda pair: _interest(pair[0], bool(arguments.op), is_cut), reverse=True)
    if arguments.json:
        say_json({"attempts": [record for _, record in found]})
    elif found:
        _say_attempts(found)
    elif runs:
        _say_no_root(runs, arguments.rule, seen, arguments.op)
    return 2 if parts.failed else 0


def _interest(attempt: Attempt, at_one_op: bool, is_cut: bool) -> tuple[object, ...]:
    """At one op, what fires there comes first. Elsewhere the misses do, or only the near ones if
    the list is cut. The rules with any op as their root miss nearly everywhere, so they go last."""
    is_miss = not attempt.matched and (attempt.is_near or not is_cut)
    is_wanted = attempt.matched if at_one_op else is_miss
    specific = bool(attempt.rule.pattern.names) or attempt.matched or attempt.blocked
    return is_wanted, specific, attempt.nearness


def _say_attempts(found: list[tuple[Attempt, dict[str, object]]]) -> None:
    """Past the first few, each rule that matches is still told, at its first place."""
    told, left = set[str](), list[Attempt]()
    for index, (attempt, record) in enumerate(found):
        if index >= LISTED and (not attempt.matched or attempt.rule.name in told):
            left.append(attempt)
            continue
        told.update([attempt.rule.name] if attempt.matched else [])
        within = f" in @{record['function']}" if record["function"] else ""
        later = f", after step {record['after_step']}" if record["after_step"] else ""
        say(f"{record['rule']} at {record['op']}{within}{later}: {record['reason']}")
        for finding in attempt.findings if not attempt.matched else ():
            say(f"  {'  ' * finding.depth}{SIGNS[finding.holds]} {finding.text}")
        if attempt.stand_ins:
            say(f"  {stand_in_words(attempt)}")
    if left:
        matching = sum(attempt.matched for attempt in left)
        say(f"and {len(left):,} more ({matching:,} matching); see --rule, --op and --json")


def _say_no_root(runs: list[Run], only: str | None, seen: list[Op], value: str | None) -> None:
    reached = (run.timeline.stages[: len(run.timeline.branch.stage_starts) or 1] for run in runs)
    rules = [rule for stages in reached for stage in stages for rule in stage.rules]
    roots = sorted({n for rule in rules if only in (None, rule.name) for n in rule.pattern.names})
    say(f"no rule is rooted at {seen[0].name if value else 'any op of the input'}")
    if roots:
        more = f" and {len(roots) - LISTED} more" if len(roots) > LISTED else ""
        say(f"  the roots are {', '.join(roots[:LISTED])}{more}")


def _attempts(
    run: Run, rule: str | None, value: str | None, seen: list[Op]
) -> Iterator[tuple[Attempt, dict[str, object]]]:
    """Each stage's rules are tried on the state in which that stage begins."""
    timeline = run.timeline
    wanted = value and "%" + value.removeprefix("%")
    told: set[tuple[str, Op, str]] = set()
    for index, stage in enumerate(timeline.stages):
        if index:
            while len(timeline.branch.stage_starts) <= index and timeline.forward():
                pass
            if len(timeline.branch.stage_starts) <= index:
                end = timeline.run().reason.value
                note(f"{stage.name} is not explained: the run ends in a {end} before it")
                return
            timeline.seek(timeline.branch.stage_starts[index])
        ops = [op for op in ops_in_scope(run) if not wanted or gives_value(op, wanted)]
        seen += ops[:1]
        # A pipeline may run a pack several times, with the same outcome at most ops.
        found = [a for a in explain(ops, stage.rules, rule) if _key(a) not in told]
        told.update(map(_key, found))
        records = [_record(run, attempt) for attempt in found]
        yield from zip(found, records, strict=True)


def _key(attempt: Attempt) -> tuple[str, Op, str]:
    return attempt.rule.name, attempt.op, attempt.reason


def _record(run: Run, attempt: Attempt) -> dict[str, object]:
    timeline, op, reason = run.timeline, attempt.op, attempt.reason
    if not attempt.matched and (number := taken_away(timeline, attempt)):
        reason += f"; it matched before step {number}, {timeline.steps[number - 1].cause.rule}"
    return {
        "rule": attempt.rule.name,
        "op": op_name(attempt),
        "matched": attempt.matched,
        "reason": reason,
        "name": op.name,
        "function": op.function and op.function.symbol,
        "line": timeline.module.line_of(op),
        "source": str(attempt.rule.origin),
        "after_step": timeline.position,
        "stand_ins": dict(attempt.stand_ins),
    }
