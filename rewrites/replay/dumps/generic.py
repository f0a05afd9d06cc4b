"""`--opt`: has the user's own `*-opt` tool print a text in the generic form."""

from __future__ import annotations

import hashlib
import re
import shutil
import subprocess
from dataclasses import dataclass, field

from irstep.ir.errors import InputError, IrstepError, Source

_FLAGS = ("--mlir-print-op-generic", "--mlir-print-debuginfo", "--allow-unregistered-dialect")
_UNVERIFIED = "--mlir-very-unsafe-disable-verifier-on-parsing"
"""A dump of one function lacks those that it calls, and a pass may leave invalid IR. Tools from
before LLVM 20 do not have this flag."""
_SECONDS = 300
_ERROR = re.compile(r"^(?:<stdin>:(\d+):(\d+): )?.*?error: (.*)", re.MULTILINE)
_OWN_ALIAS = re.compile(r'^(#loc\d*) = loc\("<stdin>":(\d+):\d+\)\n', re.MULTILINE)
_LOCATION = re.compile(r' loc\((?:(#loc\d*)|"<stdin>":(\d+):\d+)\)')


@dataclass(frozen=True)
class OptTool:
    """The tool only parses and prints, and is run once for each distinct text."""

    program: str
    _printed: dict[bytes, str] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        if shutil.which(self.program) is None:
            raise IrstepError(f"--opt {self.program}: there is no such program")

    def generic(self, source: Source, data: bytes | None = None) -> Source:
        """`source`, or the bytecode `data` of that name. Each op keeps its line in the file, if it
        has no location of its own."""
        data = source.text.encode(errors="surrogateescape") if data is None else data
        key = hashlib.blake2b(data).digest()
        if key not in self._printed:
            self._printed[key] = self._print(source, data)
        return _with_origins(self._printed[key], source)

    def _print(self, source: Source, data: bytes) -> str:
        status, printed, said = self._run(data, _UNVERIFIED)
        if status and _UNVERIFIED in said:
            status, printed, said = self._run(data)
        if not status and printed.strip():
            return printed
        found = _ERROR.search(said)
        why = found[3] if found else said.strip().partition("\n")[0]
        why = why or (f"it ended with status {status}" if status else "it printed nothing")
        if found and found[1] and source.text:
            offset = Source("", source.text).offset(int(found[1]), int(found[2]))
            raise InputError(f"{self.program} refuses this: {why}", source, offset)
        raise IrstepError(f"{self.program} cannot print {source.name} in the generic form: {why}")

    def _run(self, data: bytes, *flags: str) -> tuple[int, str, str]:
        words = [self.program, *_FLAGS, *flags]
        try:
            done = subprocess.run(words, input=data, capture_output=True, timeout=_SECONDS)
        except subprocess.TimeoutExpired:
            raise IrstepError(f"--opt {self.program} did not end within {_SECONDS} s") from None
        except OSError as error:
            raise IrstepError(f"--opt {self.program} cannot run: {error.strerror}") from None
        printed, said = (
            text.decode(errors="surrogateescape") for text in (done.stdout, done.stderr)
        )
        return done.returncode, printed, said


def _with_origins(printed: str, source: Source) -> Source:
    """Takes out what the tool added: its locations within its input, which become line numbers,
    and the module around ops that had none."""
    aliases = {name: int(line) for name, line in _OWN_ALIAS.findall(printed)}
    lines: list[str] = []
    numbers: list[int | None] = []
    opened: list[int] = []
    places: list[int] = []

    def taken_out(found: re.Match[str]) -> str:
        if found[1] and found[1] not in aliases:
            return found[0]
        places.append(aliases[found[1]] if found[1] else int(found[2]))
        return ""

    for line in _OWN_ALIAS.sub("", printed).split("\n"):
        places.clear()
        lines.append(_LOCATION.sub(taken_out, line))
        numbers.append(places[-1] if places else None)
        if line.endswith("({"):
            opened.append(len(lines) - 1)
        elif opened and line.lstrip().startswith("})"):
            # An op's location follows its regions.
            first = opened.pop()
            numbers[first] = numbers[-1]
            if numbers[-1] == 0:
                lines[first] = lines[-1] = ""
    origins, last = [], 1
    for number in numbers:
        last = number or last
        origins.append(
            source.origins[min(last, len(source.origins)) - 1] if source.origins else last
        )
    text = re.sub(r"\A(\s*)\^bb0:", r"\1", "\n".join(lines))
    return Source(source.name, text, tuple(origins) if source.text else ())
