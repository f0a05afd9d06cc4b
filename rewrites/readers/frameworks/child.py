"""Runs a script of `scripts/` in a child process, within limits, and takes its MLIR text back."""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from irstep.ir.errors import BinaryError, InputError, IrstepError, Source

SCRIPTS = Path(__file__).with_name("scripts")
SECONDS, SECONDS_PER_BYTE = 120.0, 4e-6
MEMORY, MEMORY_PER_BYTE = 4 << 30, 32
_SETTINGS = {
    "CUDA_VISIBLE_DEVICES": "",
    "JAX_PLATFORMS": "cpu",
    "KERAS_BACKEND": "tensorflow",
    "PYTHONSAFEPATH": "",
    # Each thread's stack counts against the limit on memory.
    **dict.fromkeys(
        ("OPENBLAS_NUM_THREADS", "TF_NUM_INTEROP_THREADS", "TF_NUM_INTRAOP_THREADS"), "2"
    ),
    "TF_CPP_MIN_LOG_LEVEL": "2",
    "TF_ENABLE_ONEDNN_OPTS": "0",
}
_LINE_AND_COLUMN = re.compile(
    r"(?:was parsing |^)(\d+):(\d+) ?: (?:error: )?(.*[^:\n])$", re.MULTILINE
)
_NODE = re.compile(r"\{\{node ([^}]+)\}\}|[Nn]ode '([^']+)'")
_NOISE = re.compile(r'\x1b\[\d+m|Unable to parse module assembly:\s*error:|"-":0:0:')
_BYTECODE_VERSION_AT = 4
_LONGEST_MESSAGE = 300


@dataclass(frozen=True)
class Framework:
    """`module` is what has to be installed, and the name of irstep's extra that installs it."""

    title: str
    script: str
    module: str

    def find(self, python: str | None) -> str | None:
        """The given Python if it has the module; by default `python3`, or else irstep's own."""
        if python is not None and shutil.which(python) is None:
            raise IrstepError(f"--python {python}: there is no such program")
        for each in [python] if python else filter(None, [shutil.which("python3"), sys.executable]):
            if _run([each, str(SCRIPTS / "serve.py"), self.module], SECONDS)[0] == 0:
                return each
        return None

    def need(self, python: str | None, name: str) -> str:
        if found := self.find(python):
            return found
        raise IrstepError(
            f"{name} needs {self.title}, which {python or 'python3'} lacks: run "
            f"pip install 'irstep[{self.module}]', or name a Python that has it with --python"
        )


TENSORFLOW = Framework("TensorFlow", "with_tensorflow", "tensorflow")
JAX = Framework("JAX", "with_jaxlib", "jax")
MLIR_OPT = Framework("mlir-opt", "with_mlir_opt", "")


@dataclass(frozen=True)
class Job:
    """`function` of the script gets `content` as a path. `name` is for messages."""

    function: str
    name: str
    content: Path | memoryview | Source

    @property
    def size(self) -> int:
        if isinstance(self.content, Path):
            files = (self.content, *self.content.glob("*"), *self.content.glob("variables/*"))
            return sum(file.stat().st_size for file in files if file.is_file())
        return len(self.content.text if isinstance(self.content, Source) else self.content)

    def path(self, spare: Path) -> str:
        if isinstance(self.content, Path):
            return str(self.content.absolute())
        if isinstance(self.content, Source):
            spare.write_text(self.content.text, "utf-8", "surrogateescape")
        else:
            spare.write_bytes(self.content)
        return str(spare)


@dataclass(frozen=True)
class Converted:
    label: str
    source: Source
    notes: tuple[str, ...]


Outcome = list[Converted] | IrstepError


def convert(framework: Framework, python: str, job: Job) -> list[Converted]:
    return settled(convert_all(framework, python, [job])[0])


def settled(outcome: Outcome) -> list[Converted]:
    if isinstance(outcome, IrstepError):
        raise outcome
    return outcome


def convert_all(framework: Framework, python: str, jobs: Sequence[Job]) -> list[Outcome]:
    """A child that dies fails one job, and the rest go to another."""
    outcomes: list[Outcome] = []
    while len(outcomes) < len(jobs):
        outcomes += _in_one_child(framework, python, jobs[len(outcomes) :])
    return outcomes


def _in_one_child(framework: Framework, python: str, jobs: Sequence[Job]) -> Iterator[Outcome]:
    size = sum(job.size for job in jobs)
    seconds, memory = SECONDS + size * SECONDS_PER_BYTE, MEMORY + size * MEMORY_PER_BYTE
    with TemporaryDirectory(prefix="irstep-") as name:
        folder = Path(name)
        listed = [(job.function, job.path(folder / f"{n}.input")) for n, job in enumerate(jobs)]
        (folder / "request").write_text(json.dumps({"memory": memory, "jobs": listed}))
        status, said = _run([python, str(SCRIPTS / "serve.py"), framework.script, name], seconds)
        for number, job in enumerate(jobs):
            try:
                answer = json.loads((folder / f"{number}.answer").read_text())
            except (OSError, ValueError):
                yield _error(job, f"{framework.title} {_end(status, said, seconds, memory)}", None)
                return
            if "parts" not in answer:
                message = answer["error"].replace(listed[number][1], job.name)
                if re.search("MemoryError|bad_alloc|OOM when", message):
                    message = f"{framework.title} {_end(0, message, seconds, memory)}"
                yield _error(job, message, answer["place"])
                continue
            yield [
                Converted(label, _source(job, folder / file), tuple(notes))
                for label, file, notes in answer["parts"]
            ]


def _source(job: Job, file: Path) -> Source:
    return Source(f"{job.name} (as MLIR)", file.read_text("utf-8", "surrogateescape"))


def _run(words: list[str], seconds: float) -> tuple[int | None, str]:
    """The exit status, or None if the time ran out, and what went to stderr."""
    try:
        done = subprocess.run(
            words,
            env=os.environ | _SETTINGS,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        return None, ""
    except OSError as error:
        raise IrstepError(f"cannot run {words[0]}: {error.strerror or error}") from error
    return done.returncode, done.stderr.decode(errors="replace")


def _end(status: int | None, said: str, seconds: float, memory: int) -> str:
    if status is None:
        return f"was stopped after {seconds:.0f} s of reading it"
    if re.search("MemoryError|bad_alloc|OOM when|[Oo]ut of memory", said):
        return f"needs more than {memory / 2**30:.0f} GiB to read it"
    lines = [line for line in said.splitlines() if line.strip() and not line.startswith(" ")]
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return f"ended while reading it ({how})" + (f": {lines[-1]}" if lines else "")


def _error(job: Job, message: str, place: int | str | None) -> IrstepError:
    if found := _LINE_AND_COLUMN.search(message):
        line, column, message = int(found[1]), int(found[2]), found[3][:_LONGEST_MESSAGE]
        if isinstance(job.content, Source):
            return InputError(message, job.content, job.content.offset(line, column))
        return IrstepError(f"{job.name}:{line}:{column}: {message}")
    if place is None and (node := _NODE.search(message)):
        place = node[1] or node[2]
    if re.search(r"bytecode version \d+ is newer", message):
        place = _BYTECODE_VERSION_AT
    words = " ".join(_NOISE.sub("", message).split())
    words = words if len(words) <= _LONGEST_MESSAGE else words[:_LONGEST_MESSAGE] + "…"
    if place is None:
        return IrstepError(f"{job.name}: {words}")
    return BinaryError(words, job.name, place)
