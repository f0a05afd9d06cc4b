"""`irstep run`: every step of a run, with its cost change and, if asked, its verdict."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from irstep.ir.cost.models import MODELS, CostChange, summed
from irstep.ir.errors import IrstepError, counted
from irstep.ir.eval.inputs import load_npz
from irstep.rewrites.check.verdict import Outcome, Verdict, worst_of
from irstep.rewrites.debug.why import Attempt
from irstep.rewrites.run.document import open_document
from irstep.rewrites.run.report import Report, TakenStep
from irstep.rewrites.run.request import Run
from irstep.tui.cli.findings import outcome_json, save_witness, witness_json
from irstep.tui.cli.flags import request_of
from irstep.tui.cli.output import note, say, say_json, say_table, write_text
from irstep.tui.cli.parts import EachPart
from irstep.tui.cli.verdicts import VerdictSummary, status_of

from .print import file_text

if TYPE_CHECKING:
    from irstep.rewrites.record.why import Tried

_LISTED = 10


def main(arguments: Namespace) -> int:
    request, quiet = request_of(arguments), arguments.json or arguments.output == "-"
    document = open_document(request.input, request.python, request.opt)
    parts = EachPart(document, request.part, request.plan.function)
    one = request.plan.grad or request.inputs_file or arguments.save or arguments.expect
    chosen = [document.choose(request.part, request.plan.function)] if one else parts
    asks = (arguments.check, request.strict, arguments.witness, arguments.expect)
    check = any(asks) or request.tolerance is not None
    check = check or any(point.kind == "verdict" for point in request.breakpoints)
    report = Report(check, load_npz(arguments.expect) if arguments.expect else None)
    if request.inputs is not None and not check and not arguments.save:
        note("--inputs has no effect without --check")
    for number, module in chosen:
        run = request.start(document, number, module)
        for line in run.part.notes:
            note(line)
        if not quiet and len(document.parts) > 1:
            say(f"part {number}, {run.part.label}")
        report.take(run, number, _show_progress if quiet else _say_step)
    if not report.runs:
        return 2
    blocked = report.blocked()
    summary = VerdictSummary(report.runs if check else [], report.conclusions)
    if arguments.json:
        say_json(_report_json(report, blocked) | (summary.json() if check else {}))
    elif not quiet:
        _say_summary(report, blocked)
        summary.say()
    if quiet and report.ends_badly:
        for line in report.stop.details[:_LISTED]:
            note(line)
    faults = {one.step.fault.message: one.flaws for one in report.steps if one.step.fault}
    for message, flaws in list(faults.items())[:_LISTED]:
        note(f"{message} (the step was rolled back)")
        for flaw in flaws:
            note(f"  invalid before the step: {flaw}")
    findings = [each for each in summary.outcomes if each.verdict.is_finding(request.strict)]
    _write_files(arguments, report.runs, findings, complete=not parts.failed)
    return 2 if parts.failed else status_of(report, blocked, request.strict)


def op_name(attempt: Attempt | Tried) -> str:
    return attempt.op.result.name.removesuffix("#0") if attempt.op.results else attempt.op.name


def _report_json(report: Report, blocked: list[Attempt]) -> dict[str, object]:
    return {
        "stop": report.stop.reason.value,
        "details": report.stop.details,
        "failed": report.failed_passes,
        "cut_off": report.cut_off,
        "steps": [_step_json(taken) for taken in report.steps],
        "blocked": [{"rule": a.rule.name, "op": op_name(a), "reason": a.reason} for a in blocked],
    }


def _step_json(taken: TakenStep) -> dict[str, object]:
    step, (old, new) = taken.step, taken.costs
    data: dict[str, object] = {
        "step": taken.number,
        "part": taken.part,
        "stage": taken.stage,
        "rule": step.cause.rule,
        "formula": step.cause.formula,
        "source": step.cause.origin and str(step.cause.origin),
        "function": taken.function,
        "added": [op.name for op in step.change.added],
        "removed": [op.name for op in step.change.removed],
        "changed": [op.name for op in step.change.modified],
        "cost": {model: [old.of(model), new.of(model)] for model in MODELS},
        "assumed": [model for model in MODELS if taken.costs.is_assumed(model)],
    }
    if step.fault is not None:
        data |= {"rolled_back": True, "error": step.fault.message, "flaws": taken.flaws}
    if taken.outcome is not None:
        data |= outcome_json(taken.outcome)
        if taken.outcome.verdict is Verdict.DIFFERS:
            data["witness"] = witness_json(taken.outcome)
    return data | ({"break": list(taken.breaks)} if taken.breaks else {})


def _show_progress(taken: TakenStep, run: Run) -> None:
    if taken.number % 50 == 0 and sys.stderr.isatty():
        print(f"step {taken.number}\r", end="", file=sys.stderr)


def _say_step(taken: TakenStep, run: Run) -> None:
    step, costs, model = taken.step, taken.costs, run.present_model
    ops = f"+{len(step.change.added)} -{len(step.change.removed)}"
    words = [f"{taken.number:>5}", f"{step.cause.rule:<28}", f"{ops:>7} ops"]
    words += [f"{model} " + costs.written(model).ljust(12)]
    if step.cause.bound is not None:
        error = f", {taken.outcome.reason}" if taken.outcome else ""
        words += [f"weights {costs.written('weights')}{error}"]
    words += [f"{taken.outcome.verdict.value:<7}"] if taken.outcome else []
    if taken.function is not None:
        words.append(f"@{taken.function}")
    if step.share is not None:
        words.append(step.cause.formula)
    if step.fault is not None:
        words.append("rolled back")
    say("  ".join([*words, *(f"● {hit}" for hit in taken.breaks)]))


def _cost_cells(changes: list[CostChange]) -> list[str]:
    whole = CostChange(summed(one.old for one in changes), summed(one.new for one in changes))
    return [whole.written(m) for m in MODELS]


def _say_summary(report: Report, blocked: list[Attempt]) -> None:
    steps, stop = report.steps, report.stop
    if steps:
        fired = Counter(taken.step.cause.rule for taken in steps)
        changes: dict[str, list[CostChange]] = {rule: [] for rule in fired}
        for taken in steps:
            changes[taken.step.cause.rule].append(taken.costs)
        rows = [(rule, n, *_cost_cells(changes[rule])) for rule, n in fired.most_common()]
        say()
        say_table(("rule", "fired", *MODELS), rows)
        say()
    verdicts = Counter(taken.outcome.verdict.value for taken in steps if taken.outcome)
    tally = "".join(f", {count} {verdict}" for verdict, count in verdicts.most_common())
    say(f"{stop.reason.value} after {counted(len(steps), 'step')}{tally}")
    for line in stop.details:
        say(f"  {line}")
    for name in report.failed_passes:
        say(f"  the pass {name} failed")
    if report.cut_off and report.check:
        say(f"  not judged: the rest, as {report.cut_off}")
    for one in blocked[:_LISTED]:
        say(f"  blocked: {one.rule.name} at {op_name(one)}: {one.reason}")
    if len(blocked) > _LISTED:
        say(f"  and {len(blocked) - _LISTED} more blocked matches")


def _write_files(
    arguments: Namespace, runs: list[Run], findings: list[Outcome], complete: bool
) -> None:
    if arguments.output:
        if not complete:
            raise IrstepError(
                f"{arguments.output} was not written, as it would lack the broken parts"
            )
        write_text(arguments.output, file_text(run.timeline.module for run in runs))
    save_witness(arguments.witness, worst_of(findings) if findings else None)
    if arguments.save:
        runs[0].save(Path(arguments.save))
