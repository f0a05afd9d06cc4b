"""`irstep export`: a step, every step or a whole function as a picture."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from irstep.ir.core import Op
from irstep.ir.cost.models import MODELS
from irstep.ir.errors import IrstepError, counted
from irstep.ir.files import suffix_of
from irstep.rewrites.check.verdict import Outcome, worst_of
from irstep.rewrites.history.step import Reason
from irstep.rewrites.run.report import Report
from irstep.rewrites.run.request import Run
from irstep.tui.cli.flags import single_run
from irstep.tui.cli.output import note
from irstep.tui.cli.verdicts import status_of
from irstep.tui.draw.export.files import FORMATS, export, export_steps
from irstep.tui.draw.export.pictures import file_name, function_picture, step_picture, step_pictures
from irstep.tui.draw.scene.folding import Look
from irstep.tui.draw.scene.model import View
from irstep.tui.draw.scene.witness import finding_lines


def main(arguments: Namespace) -> int:
    path, view = Path(arguments.output), View(arguments.view)
    if arguments.step != "all" and suffix_of(path) not in FORMATS:
        raise IrstepError(f"cannot export to {path}: the name must end in {', '.join(FORMATS)}")
    if arguments.heat not in (None, *MODELS):
        raise IrstepError(f"--heat takes one of {', '.join(MODELS)}")
    run, look = single_run(arguments), Look(zoom=arguments.zoom, heat=arguments.heat)
    timeline, request, step = run.timeline, run.request, arguments.step
    status, outcomes = None, dict[int, Outcome]()
    if arguments.check or request.strict or request.tolerance is not None:
        report = Report(True, None)
        report.take(run, request.part or 1, lambda *_: None)
        status = status_of(report, report.blocked(), request.strict)
        outcomes = {one.number: one.outcome for one in report.steps if one.outcome}
        findings = (n for n, one in outcomes.items() if one.verdict.is_finding(request.strict))
        step = next(findings, None) if step is None else step
        timeline.seek(0)
    if step == "all":
        if timeline.forward() is None:
            hint = "no rule fires (see irstep why)" if timeline.stages else "give --rules or --grad"
            raise IrstepError(f"the run has no step to export: {hint}")
        export_steps(step_pictures(timeline, view, look, outcomes), path, file_name(timeline))
    elif step:
        if not timeline.seek(step):
            count = counted(len(timeline.steps), "step")
            raise IrstepError(f"--step {step}: the run has {count}")
        export(step_picture(timeline, view, look, outcomes.get(step)), path)
    else:
        if step is None and timeline.stages:
            timeline.run()
        picture = function_picture(timeline, _function(run), look)
        if outcomes and step is None:
            lines = finding_lines(worst_of(list(outcomes.values())))
            picture = replace(picture, finding=(f"the worst of all steps: {lines[0]}", *lines[1:]))
        export(picture, path)
    faults = [step.fault for step in timeline.steps if step.fault]
    stop = timeline.stop
    ended_badly = stop is not None and stop.reason not in (Reason.FIXPOINT, Reason.END)
    for line in (
        *(fault.message for fault in faults[:3]),
        *(stop.details[:3] if stop and ended_badly else ()),
    ):
        note(line)
    if status is not None:
        return status
    return 2 if any(fault.raised for fault in faults) else int(ended_badly or bool(faults))


def _function(run: Run) -> Op:
    timeline, plan = run.timeline, run.setting
    if plan.grad and timeline.position:
        made = (step.function for step in timeline.steps if step.cause.rule == "backward_skeleton")
        if backward := next(made, None):
            return backward
    if not timeline.module.functions and plan.function is None:
        return timeline.module.op
    return timeline.module.function(plan.function)
