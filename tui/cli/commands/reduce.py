"""`irstep reduce`: the few ops that still show a finding, and the command that shows it."""

from __future__ import annotations

import os
from argparse import Namespace
from dataclasses import replace
from itertools import count
from pathlib import Path

from irstep.ir.errors import IrstepError, counted
from irstep.ir.eval.inputs import Inputs, save_npz
from irstep.rewrites.check.reduce import reduce
from irstep.tui.cli.flags import single_run
from irstep.tui.cli.output import note, say, say_json, write_text


def main(arguments: Namespace) -> int:
    run = single_run(arguments)
    request = run.request
    reduced = reduce(run.timeline, request.plan, run.checker(), request.strict)
    if reduced is None:
        for message in dict.fromkeys(s.fault.message for s in run.timeline.steps if s.fault):
            note(f"{message} (the step was rolled back)")
        raise IrstepError("this run has no finding, so there is nothing to reduce")
    inputs_file = None if reduced.inputs is None else _save_inputs(arguments, reduced.inputs)
    again = replace(
        request,
        input=arguments.output,
        part=None,
        plan=replace(reduced.plan, options=replace(reduced.plan.options, inputs=inputs_file)),
        seed=run.setting.seed,
        tolerance=run.setting.tolerance or None,
        breakpoints=(),
    )
    finding, command = reduced.finding, again.command_line("run") + " --check"
    what = " ".join(filter(None, (finding.rule, finding.kind)))
    comments = [f"{what}: {finding.reason}", f"Reproduce: {command}"]
    header = "".join(f"// {' '.join(line.splitlines())}\n" for line in comments)
    write_text(arguments.output, header + reduced.text)
    if arguments.json:
        say_json(
            {"finding": finding.kind, "rule": finding.rule, "ops": reduced.ops, "command": command}
        )
    else:
        tell = note if arguments.output == "-" else say
        tell(comments[0])
        tell(f"reduced to {counted(reduced.ops, 'op')}: {command}")
    return 0


def _save_inputs(arguments: Namespace, inputs: Inputs) -> str:
    """Beside the output, under a name that no file has yet."""
    stem = "reduced" if arguments.output == "-" else arguments.output
    names = (Path(f"{stem}.{f'{number}.' if number else ''}npz") for number in count())
    path = next(name for name in names if not os.path.lexists(name))
    save_npz(path, inputs)
    return str(path)
