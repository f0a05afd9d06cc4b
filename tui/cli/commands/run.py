"""`irstep run`: every step of a run, with its cost change and, if asked, its verdict."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from irstep.ir.core import Op
from irstep.ir.cost.models import MODELS, CostChange, summed
from irstep.ir.errors import IrstepError
from irstep.ir.eval.inputs import load_npz
from irstep.ir.verifier import check_types
from irstep.rewrites.check.checker import Checker
from irstep.rewrites.check.conclusion import conclude
from irstep.rewrites.check.verdict import Outcome, Verdict, worst_of
from irstep.rewrites.debug.why import Attempt, explain
from irstep.rewrites.history.step import Reason, Step, Stop
from irstep.rewrites.run.document import open_document
from irstep.rewrites.run.request import Run
from irstep.tui.cli.findings import exit_status, outcome_json, save_witness, witness_json
from irstep.tui.cli.flags import request_of
from irstep.tui.cli.output import counted, note, say, say_json, say_table, write_text
from irstep.tui.cli.parts import EachPart
from irstep.tui.cli.verdicts import VerdictSummary

from .print import file_text

_BAD_ENDS = (Reason.CYCLE, Reason.LIMIT, Reason.INCOMPLETE)
_LISTED = 10


@dataclass(frozen=True)
class Record:
    part: int
    number: int
    stage: str
    step: Step
    costs: CostChange
    outcome: Outcome | None
    breaks: tuple[str, ...]
    flaws: tuple[str, ...]
    """For a step that was rolled back, what was already wrong with the ops that it matched."""

    @property
    def function(self) -> str | None:
        return self.step.function.symbol if self.step.function else None

    def json(self) -> dict[str, object]:
        step, (old, new) = self.step, self.costs
        data: dict[str, object] = {
            "step": self.number,
            "part": self.part,
            "stage": self.stage,
            "rule": step.cause.rule,
            "formula": step.cause.formula,
            "source": step.cause.origin and str(step.cause.origin),
            "function": self.function,
            "added": [op.name for op in step.change.added],
            "removed": [op.name for op in step.change.removed],
            "changed": [op.name for op in step.change.modified],
            "cost": {model: [old.of(model), new.of(model)] for model in MODELS},
            "assumed": [model for model in MODELS if self.costs.is_assumed(model)],
        }
        if step.fault is not None:
            data |= {"rolled_back": True, "error": step.fault.message, "flaws": self.flaws}
        if self.outcome is not None:
            data |= outcome_json(self.outcome)
            if self.outcome.verdict is Verdict.DIFFERS:
                data["witness"] = witness_json(self.outcome)
        return data | ({"break": list(self.breaks)} if self.breaks else {})


def main(arguments: Namespace) -> int:
    request, quiet = request_of(arguments), arguments.json or arguments.output == "-"
    document = open_document(request.input)
    parts = EachPart(document, request.part, request.plan.function)
    one = request.plan.grad or request.inputs_file or arguments.save or arguments.expect
    chosen = [document.choose(request.part, request.plan.function)] if one else parts
    runs, records, stops = [], list[Record](), []
    asks = (arguments.check, request.strict, arguments.witness, arguments.expect)
    check, conclusions = any(asks) or request.tolerance is not None, []
    expected = load_npz(arguments.expect) if arguments.expect else None
    check = check or any(point.kind == "verdict" for point in request.breakpoints)
    if request.inputs is not None and not check and not arguments.save:
        note("--inputs has no effect without --check")
    for number, module in chosen:
        run = request.start(document, number, module)
        for line in run.part.notes:
            note(line)
        if not quiet and len(document.parts) > 1:
            say(f"part {number}, {run.part.label}")
        checker = run.checker() if check else None
        taken = _take_steps(run, number, checker, quiet)
        if checker is not None:
            outcomes = [record.outcome for record in taken if record.outcome]
            conclusions.append(conclude(checker, outcomes, run.setting.function, expected))
            judged = zip(taken, conclusions[-1].steps, strict=True)
            taken = [replace(record, outcome=outcome) for record, outcome in judged]
        records += taken
        runs.append(run)
        stops.append(run.timeline.run())
    if not runs:
        return 2
    stop = next((stop for stop in stops if stop.reason in _BAD_ENDS), stops[-1])
    details = [line for each in stops for line in each.details]
    blocked = [one for run in runs for one in _blocked(run)]
    failed = [name for run in runs for name in run.setting.failed]
    cut_off = next(filter(None, (run.setting.cut_off for run in runs)), None)
    summary = VerdictSummary(runs if check else [], conclusions)
    if arguments.json:
        stuck = [{"rule": a.rule.name, "op": op_name(a), "reason": a.reason} for a in blocked]
        steps = [record.json() for record in records]
        ending = {
            "stop": stop.reason.value,
            "details": details,
            "failed": failed,
            "cut_off": cut_off,
        }
        say_json({**ending, "steps": steps, "blocked": stuck, **(summary.json() if check else {})})
    elif not quiet:
        lines = [*details, *(f"the pass {name} failed" for name in failed)]
        lines += [f"not judged: the rest, as {cut_off}"] if cut_off and check else []
        _say_summary(records, Stop(stop.reason, tuple(lines)), blocked)
        summary.say()
    if quiet and stop.reason in _BAD_ENDS:
        for line in details[:_LISTED]:
            note(line)
    faults = {r.step.fault.message: r.flaws for r in records if r.step.fault}
    for message, flaws in list(faults.items())[:_LISTED]:
        note(f"{message} (the step was rolled back)")
        for flaw in flaws:
            note(f"  invalid before the step: {flaw}")
    findings = [each for each in summary.outcomes if each.verdict.is_finding(request.strict)]
    _write_files(arguments, runs, findings, complete=not parts.failed)
    if parts.failed or any(r.step.fault and r.step.fault.raised for r in records):
        return 2
    if faults or failed or stop.reason in _BAD_ENDS or (blocked and request.strict):
        return 1
    return exit_status(findings, summary.is_judged, request.strict)


def op_name(attempt: Attempt) -> str:
    return attempt.op.result.name.removesuffix("#0") if attempt.op.results else attempt.op.name


def ops_in_scope(run: Run) -> list[Op]:
    """Those that the rules are tried on."""
    plan, module = run.request.plan, run.timeline.module
    scope = module.op if plan.grad or plan.function is None else module.function(plan.function)
    return [op for op in scope.walk() if op is not scope]


def _take_steps(run: Run, part: int, checker: Checker | None, quiet: bool) -> list[Record]:
    timeline, breakpoints, model = run.timeline, run.request.breakpoints, run.model
    records = []
    while (step := timeline.forward()) is not None:
        number = timeline.position
        outcome = checker.check() if checker else None
        hits = tuple(str(point) for point in breakpoints if point.is_hit(timeline, model, outcome))
        stage = timeline.stages[timeline.branch.stage_of(number)].name
        costs = timeline.cost_change(number)
        records.append(Record(part, number, stage, step, costs, outcome, hits, _flaws(run, step)))
        if not quiet:
            _say_step(records[-1], run.present_model)
        elif sys.stderr.isatty() and number % 50 == 0:
            print(f"step {number}\r", end="", file=sys.stderr)
    return records


def _flaws(run: Run, step: Step) -> tuple[str, ...]:
    problems = check_types(step.matched) if step.fault else ()
    found = ((run.timeline.module.line_of(one.op), one.message) for one in problems)
    return tuple(f"line {line}: {message}" if line else message for line, message in found)


def _say_step(record: Record, model: str) -> None:
    step, costs = record.step, record.costs
    ops = f"+{len(step.change.added)} -{len(step.change.removed)}"
    words = [f"{record.number:>5}", f"{step.cause.rule:<28}", f"{ops:>7} ops"]
    words += [f"{model} " + f"{costs.mark(model)}{costs.of(model):+,}".ljust(12)]
    if step.cause.bound is not None:
        error = f", {record.outcome.reason}" if record.outcome else ""
        words += [f"weights {costs.mark('weights')}{costs.of('weights'):+,} B{error}"]
    words += [f"{record.outcome.verdict.value:<7}"] if record.outcome else []
    words += [f"@{record.function}"] * (record.function is not None)
    words += [step.cause.formula] * (step.share is not None)
    words += ["rolled back"] * (step.fault is not None) + [f"● {hit}" for hit in record.breaks]
    say("  ".join(words))


def _cost_cells(changes: list[CostChange]) -> list[str]:
    whole = CostChange(summed(one.old for one in changes), summed(one.new for one in changes))
    return [whole.mark(m) + (f"{whole.of(m):+,}" if whole.of(m) else "0") for m in MODELS]


def _say_summary(records: list[Record], stop: Stop, blocked: list[Attempt]) -> None:
    if records:
        fired = Counter(record.step.cause.rule for record in records)
        changes: dict[str, list[CostChange]] = {rule: [] for rule in fired}
        for record in records:
            changes[record.step.cause.rule].append(record.costs)
        rows = [(rule, n, *_cost_cells(changes[rule])) for rule, n in fired.most_common()]
        say()
        say_table(("rule", "fired", *MODELS), rows)
        say()
    verdicts = Counter(record.outcome.verdict.value for record in records if record.outcome)
    tally = "".join(f", {count} {verdict}" for verdict, count in verdicts.most_common())
    say(f"{stop.reason.value} after {counted(len(records), 'step')}{tally}")
    for line in stop.details:
        say(f"  {line}")
    for one in blocked[:_LISTED]:
        say(f"  blocked: {one.rule.name} at {op_name(one)}: {one.reason}")
    if len(blocked) > _LISTED:
        say(f"  and {len(blocked) - _LISTED} more blocked matches")


def _blocked(run: Run) -> list[Attempt]:
    """The matches that only an undecided condition held back."""
    rules = [rule for stage in run.timeline.stages for rule in stage.rules if rule.conditions]
    found = explain(ops_in_scope(run), list(dict.fromkeys(rules))) if rules else []
    return [one for one in found if one.blocked]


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
