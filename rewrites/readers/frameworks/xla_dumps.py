"""Puts the files of an `--xla_dump_to` folder in order, and converts them when they are read."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

from irstep.ir.errors import IrstepError, Source
from irstep.ir.syntax.loading import read_source
from irstep.rewrites.replay.dumps.dump import Banner, Dump, Moment
from irstep.rewrites.replay.opening import Replay, replay_of

from .child import JAX, Job, Outcome, convert_all, settled

_MODULE = r"(?P<module>(?:\d+\.)?module_\d+\..+?)"
_PASS = re.compile(
    _MODULE + r"\.(?P<number>\d{4,})\.(?P<pipeline>[^.]*)\.after_(?P<after>.+?)"
    r"(?:\.before_(?P<before>.+?))?\.txt(?:\.gz)?"
)
_END = re.compile(
    _MODULE
    + r"\.(?:before_optimizations|(?:sm_[\d.]+\w*?_)?\w*(after)_optimizations)\.txt(?:\.gz)?"
)


@dataclass(frozen=True)
class DumpFile:
    """The state between the passes `after` and `before`."""

    path: Path
    order: float
    pipeline: str
    after: str | None = None
    before: str | None = None


def modules_in(folder: Path) -> dict[str, list[DumpFile]]:
    found = defaultdict(list)
    for path in sorted(folder.glob("*module_*.txt*")):
        if name := _PASS.fullmatch(path.name):
            passes = name.group("pipeline", "after", "before")
            found[name["module"]].append(DumpFile(path, int(name["number"]), *passes))
        elif name := _END.fullmatch(path.name):
            order, end = (float("inf"), "the end") if name[2] else (-1, "the start")
            found[name["module"]].append(DumpFile(path, order, end))
    return {key: sorted(files, key=lambda file: file.order) for key, files in found.items()}


def xla_replays(modules: dict[str, list[DumpFile]], python: str) -> Iterator[Replay]:
    """One child converts the first states of all modules, and one the other states of a module."""
    texts, firsts = _Texts(python), [files[0].path for files in modules.values()]
    for label, files in modules.items():
        groups = [firsts, *[[file.path for file in files]] * (len(files) - 1)]
        dumps = [
            Dump(banner, partial(texts.source, file.path, group), is_top=True)
            for file, banner, group in zip(files, banners_of(files), groups, strict=True)
        ]
        yield replay_of(label, dumps)


def banners_of(files: Sequence[DumpFile]) -> Iterator[Banner]:
    """For all passes, XLA writes a file only after a change. For some, it writes one on each side
    of those passes, and the first of the two holds the work of all that were left out."""
    passes = [file for file in files if file.before is not None]
    around = [(a, b) for a, b in pairwise(passes) if a.before == b.after]
    is_partial = {file for pair in around for file in pair} == set(passes)
    known = {after for _, after in around} if is_partial else set(files)
    for index, file in enumerate(files):
        if index and file in known and file.after not in (None, "pipeline-start"):
            yield Banner(Moment.AFTER, (file.before and file.after) or file.pipeline)
        else:
            yield Banner(Moment.BETWEEN, (is_partial and file.before) or file.pipeline)


class _Texts:
    """Most passes change nothing, so each distinct text is converted once."""

    def __init__(self, python: str) -> None:
        self.python = python
        self.outcomes: dict[Path, Outcome] = {}

    def source(self, path: Path, group: Sequence[Path]) -> Source:
        if path not in self.outcomes:
            self._convert([each for each in group if each not in self.outcomes])
        return settled(self.outcomes[path])[0].source

    def _convert(self, paths: Sequence[Path]) -> None:
        alike: dict[str, list[Path]] = defaultdict(list)
        jobs = []
        for path in paths:
            try:
                source = read_source(path)
            except IrstepError as error:
                self.outcomes[path] = error
                continue
            if source.text not in alike:
                jobs.append(Job("hlo", source.name, source))
            alike[source.text].append(path)
        for same, outcome in zip(alike.values(), convert_all(JAX, self.python, jobs), strict=True):
            self.outcomes |= dict.fromkeys(same, outcome)
