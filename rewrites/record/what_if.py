"""Runs a recorded command again without some patterns, as a new branch."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from irstep.ir.errors import IrstepError
from irstep.rewrites.history.branch import Branch
from irstep.rewrites.history.control import Choice, WhatIf
from irstep.rewrites.history.timeline import Timeline
from irstep.rewrites.replay.opening import pair_stage
from irstep.rewrites.saved.archive import Archive

from .command import Command
from .packing import pack
from .recording import Compilation, Recording
from .stages import Playback

_POLL = 0.02


def without(
    timeline: Timeline, compiled: Compilation, playback: Playback, text: str
) -> Generator[str, None, Branch]:
    """Yields while the command runs; closing the generator ends the command. The branch starts
    at step 0, where the timeline is left."""
    command, old = compiled.recording.command, timeline.branch
    if command is None:
        raise IrstepError(
            f"a saved recording never runs its command; try irstep record --disable {text} -- …"
        )
    choices = (
        *(each for each in old.choices if each.kind is WhatIf.DISABLE),
        Choice(0, WhatIf.DISABLE, text),
    )
    disabled = (*command.disabled, *(choice.name for choice in choices))
    recording = yield from _recorded(replace(command, disabled=disabled))
    parts = [part for part in recording.parts if isinstance(part, Compilation)]
    same = [part for part in parts if part.label.startswith(compiled.label.partition(",")[0])]
    if not same:
        raise IrstepError(f"without {text}, the command did not reach this compilation")
    is_parallel = len(recording.parts) == len(compiled.recording.parts)
    twins = [part for part in same if is_parallel and part.number == compiled.number]
    twin = max(twins or same, key=lambda part: part.size)
    # A script that does not seed its weights starts from others each time.
    start = pair_stage(twin.load(), "(another first state)")
    timeline.total(0)
    branch = Branch([start, *twin.play(playback.sources).stages()], old, choices)
    branch.totals = old.totals[:1]
    timeline.switch(branch, 0)
    return branch


def _recorded(command: Command) -> Generator[str, None, Recording]:
    with TemporaryDirectory(prefix="irstep-") as folder:
        spool, log, path = (Path(folder, name) for name in ("spool", "log", "again.irstep"))
        spool.mkdir()
        with log.open("wb") as output:
            process = command.start(spool, output, apart=True)
        try:
            while process.poll() is None:
                yield f"running the command without {command.disabled[-1]}"
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        try:
            command.check_disabled(spool)
            pack(spool, path, command.disabled)
        except IrstepError as error:
            last = log.read_text(errors="replace").strip().rpartition("\n")[2][:200]
            raise (
                IrstepError(f"the command failed: {last}") if process.returncode else error
            ) from None
        return Recording(Archive(str(path), path.read_bytes()))
