"""`irstep record`: runs a command, and keeps what its compiler did."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from irstep.ir.errors import IrstepError, counted
from irstep.ir.files import is_compressed
from irstep.rewrites.readers.registry import Input
from irstep.rewrites.readers.tensorflow_model import conversion_command
from irstep.rewrites.record.command import Command, passing_signals
from irstep.rewrites.record.packing import pack
from irstep.tui.cli.output import note, results_only

from . import app

_REPORTS = ("check", "json", "strict", "witness", "expect")


def main(arguments: Namespace) -> int:
    flags = vars(arguments)
    if bool(arguments.words) == bool(arguments.model):
        raise IrstepError(
            "give a model or say what to record after --, as in: irstep record -- python convert.py"
        )
    reports = any(map(flags.get, _REPORTS)) or arguments.tolerance is not None
    if not (reports or arguments.output or app.has_terminal()):
        raise IrstepError("the app needs a terminal; give -o FILE.irstep, --check or --json")
    disabled = tuple(text.strip() for texts in arguments.disable or () for text in texts.split(","))
    if "" in disabled:
        raise IrstepError("--disable needs a part of a pattern's name")
    _check_before_work(arguments)
    words = arguments.words or conversion_command(Input(arguments.model, arguments.python))
    command = Command(tuple(words), disabled)
    with TemporaryDirectory(prefix="irstep-") as folder:
        spool = Path(folder, "spool")
        spool.mkdir()
        # With --json, stdout is for the JSON alone.
        process = command.start(spool, sys.stderr.fileno() if arguments.json else None)
        with passing_signals(process):
            ended = process.wait()
        status = 128 - ended if ended < 0 else ended
        path = arguments.output or str(Path(folder, "recording.irstep"))
        rest = Namespace(**flags | {"input": path, "output": None, "disable": None, "save": None})
        try:
            count, remarks = pack(spool, Path(path), disabled, _setting(rest))
            if arguments.output:
                for line in () if reports else remarks:
                    note(f"irstep: {line}")
                note(f"irstep: recorded {counted(count, 'compilation')} in {path}")
            command.check_disabled(spool)
            ours = _report(rest) if reports else 0 if arguments.output else _open(rest, command)
        except IrstepError as error:
            if not status:
                raise
            note(error.report())
            return status
        return status or ours


def _check_before_work(arguments: Namespace) -> None:
    """A conversion may take minutes, which a mistake in our own flags should not cost."""
    output = Path(arguments.output or "")
    is_file = output.is_file() or not output.exists()
    if arguments.output and (arguments.output == "-" or not is_file or is_compressed(output)):
        raise IrstepError(f"-o {output}: a recording needs a plain file, such as run.irstep")
    if arguments.output and not Path(arguments.output).absolute().parent.is_dir():
        raise IrstepError(f"cannot write {arguments.output}: its folder does not exist")
    if arguments.rules:
        from irstep.rewrites.planning.rule_sets import PIPELINES, load_rules
        from irstep.tui.cli.flags import request_of

        for spec in set(arguments.rules) - PIPELINES.keys():
            load_rules(spec, request_of(arguments).plan.options)


def _setting(arguments: Namespace) -> dict[str, object]:
    """What a saved run keeps of the flags. The command may have written the `--inputs`."""
    if not (arguments.breaks or arguments.inputs or arguments.seed or arguments.tolerance):
        return {}
    from irstep.rewrites.saved.run import Setting, setting_json
    from irstep.tui.cli.flags import request_of

    asked = request_of(arguments)
    inputs = asked.inputs if arguments.inputs and Path(arguments.inputs).exists() else None
    tolerance = asked.tolerance or 0
    return setting_json(
        Setting(asked.breakpoints, seed=asked.seed, inputs=inputs, tolerance=tolerance)
    )


def _report(arguments: Namespace) -> int:
    from . import run

    with results_only():
        return run.main(arguments)


def _open(arguments: Namespace, command: Command) -> int:
    from irstep.rewrites.readers.recording import recorded_parts
    from irstep.rewrites.record.recording import Recording
    from irstep.rewrites.run.document import Document
    from irstep.rewrites.saved.archive import Archive

    parts = recorded_parts(Recording(Archive(arguments.input), command))
    return app.main(arguments, Document(arguments.input, parts))
