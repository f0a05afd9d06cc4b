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
from irstep.rewrites.debug.what_if import fork
from irstep.rewrites.history.branch import Branch
from irstep.rewrites.history.control import Choice, WhatIf
from irstep.rewrites.history.timeline import Timeline
from irstep.rewrites.saved.archive import Archive

from .command import Command
from .packing import pack
from .recording import Compilation, Recording
from .stages import Playback
from .why import reach

_POLL = 0.02


def without(
    timeline: Timeline, compiled: Compilation, playback: Playback, text: str
) -> Generator[str, None, Branch]:
    """Yields while the command runs; closing the generator ends the command. The branch starts
    where the two runs part, and the timeline is left there."""
    command, old = compiled.recording.command, timeline.branch
    if command is None:
        raise IrstepError(
            f"a saved recording never runs its command; try irstep record --disable {text} -- …"
        )
    earlier = [choice for choice in old.choices if choice.kind is WhatIf.DISABLE]
    disabled = (*command.disabled, *(choice.name for choice in earlier), text)
    recording = yield from _recorded(replace(command, disabled=disabled))
    parts = [part for part in recording.parts if isinstance(part, Compilation)]
    same = [part for part in parts if part.label.startswith(compiled.label.partition(",")[0])]
    if not same:
        raise IrstepError(f"without {text}, the command did not reach this compilation")
    is_parallel = len(recording.parts) == len(compiled.recording.parts)
    twins = [part for part in same if is_parallel and part.number == compiled.number]
    twin = max(twins or same, key=lambda part: part.size)
    again = twin.play(playback.sources)
    shared = again.shared_with(playback)
    reach(timeline, playback, shared)
    at = playback.steps_until(shared)
    if at is None:
        raise IrstepError(f"this branch does not come to where {text} is first applied")
    stages = again.stages_after(playback, shared)
    branch = fork(timeline, Choice(at, WhatIf.RUN, text), lambda _: stages)
    branch.choices = (*earlier, Choice(at, WhatIf.DISABLE, text))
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
