"""Runs a user's command with the recorder in it."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from irstep.ir.errors import IrstepError
from irstep.ir.files import ENDING_SIGNALS
from irstep.rewrites.tablegen.language.cache import cache_folder

from .inside import launch
from .inside.spool import SETTINGS, SKIPPED
from .packing import said
from .tools import is_tool, record_tool

_SITECUSTOMIZE = """\
# Starts irstep's recorder, then runs the sitecustomize that this file hides, if there is one.
import os
import sys

sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
if sys.version_info >= (3, 9):
    names = {{"__file__": {launch!a}, "__name__": "launch"}}
    with open(names["__file__"], "rb") as file:
        exec(file.read(), names)
    names["load"]("start").start({spool!a})
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError as error:
    sys.modules["sitecustomize"] = this
    if "sitecustomize" not in str(error):
        raise
"""


@dataclass(frozen=True)
class Command:
    """`disabled` holds texts: a pattern whose name has one in it is skipped."""

    words: tuple[str, ...]
    disabled: tuple[str, ...] = ()

    def prepare(self, spool: Path) -> list[str]:
        """Fill an empty folder with what the recorder needs. Gives the words to run: a tool is
        recorded here and now, and then runs as it always does."""
        program = shutil.which(self.words[0])
        if program is None:
            raise IrstepError(f"cannot run {self.words[0]}: there is no such program")
        settings = {"disabled": self.disabled, "cache": str(cache_folder().with_name("builds"))}
        (spool / SETTINGS).write_text(json.dumps(settings))
        (spool / "site").mkdir()
        text = _SITECUSTOMIZE.format(launch=launch.__file__, spool=str(spool))
        (spool / "site" / "sitecustomize.py").write_text(text)
        return (
            record_tool(program, self.words, self.disabled, spool)
            if is_tool(program)
            else [*self.words]
        )

    def start(
        self, spool: Path, output: IO[bytes] | int | None = None, apart: bool = False
    ) -> subprocess.Popen[bytes]:
        """`output` takes the place of stdout; if `apart`, of stderr too, and there is no stdin."""
        words = self.prepare(spool)
        paths = filter(None, (str(spool / "site"), os.environ.get("PYTHONPATH")))
        piped = spool / "stdin"
        try:
            with piped.open("rb") if piped.exists() else nullcontext() as given:
                return subprocess.Popen(
                    words,
                    env={**os.environ, "PYTHONPATH": os.pathsep.join(paths)},
                    stdin=given or (subprocess.DEVNULL if apart else None),
                    stdout=output,
                    stderr=output if apart else None,
                    close_fds=apart,
                    start_new_session=apart,
                )
        except OSError as error:
            raise IrstepError(f"cannot run {self.words[0]}: {error.strerror or error}") from error

    def check_disabled(self, spool: Path) -> None:
        """Raises unless each text has kept a pattern from being tried."""
        skipped = said(spool, SKIPPED)
        for text in self.disabled:
            if text not in skipped:
                raise IrstepError(
                    f"--disable {text} skipped nothing: the compiler was not seen to try a pattern "
                    "whose name holds that"
                )


@contextmanager
def passing_signals(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """The command decides what a signal means, and irstep lives on to save what it did. The
    terminal sends Ctrl-C to the command by itself."""

    def forward(number: int, _: object) -> None:
        if number != signal.SIGINT or not _in_foreground():
            process.send_signal(number)

    numbers: Sequence[int] = (signal.SIGINT, *ENDING_SIGNALS)
    is_main = threading.current_thread() is threading.main_thread()
    usual = {number: signal.signal(number, forward) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


def _in_foreground() -> bool:
    try:
        with Path("/dev/tty").open("rb") as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
