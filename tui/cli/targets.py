"""Refuses, before any work, a command that would write over its input, or to one file twice."""

from __future__ import annotations

from argparse import Namespace
from itertools import combinations
from pathlib import Path

from irstep.ir.errors import IrstepError
from irstep.tui.overwriting import Holds, is_same_file, spare_inputs

OUTPUTS = {"output": "-o", "save": "--save", "witness": "--witness"}
"""Every flag that names something to write, by its argparse `dest`."""

_WRITE_MODULES = ("print", "run", "grad")
_CHOOSE_ONE_PART = ("part", "func", "grad", "inputs", "expect", "save")


def check_targets(arguments: Namespace) -> None:
    flags = vars(arguments)
    targets = {flag: Path(flags[dest]) for dest, flag in OUTPUTS.items() if flags.get(dest)}
    if flags.get("output") == "-" and arguments.command in (*_WRITE_MODULES, "reduce", "compare"):
        del targets["-o"]
    for flag, path in targets.items():
        spare_inputs(path, flags, _held(arguments) if flag == "-o" else Holds.NO_PART)
        # The command may be about to write it.
        for word in flags.get("words", ()):
            if is_same_file(path, Path(word.rpartition("=")[2])) and not path.is_char_device():
                raise IrstepError(f"will not write {path}: the recorded command names it")
    for (flag, path), (other_flag, other) in combinations(targets.items(), 2):
        if is_same_file(path, other) and not path.is_char_device():
            raise IrstepError(f"{flag} {path} and {other_flag} {other} name the same file")


def _held(arguments: Namespace) -> Holds:
    command = arguments.command
    if command not in _WRITE_MODULES or (command == "print" and arguments.func is not None):
        return Holds.NO_PART
    chooses = command == "grad" or any(map(vars(arguments).get, _CHOOSE_ONE_PART))
    return Holds.ONE_PART if chooses else Holds.ALL_PARTS
