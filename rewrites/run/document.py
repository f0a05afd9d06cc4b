"""A document: what an INPUT holds, as a list of parts that are each read when asked for."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from irstep.ir.errors import IrstepError, Source
from irstep.ir.module import Module
from irstep.ir.syntax.loading import read_source
from irstep.ir.syntax.reader import part_spans, read_module
from irstep.rewrites.saved.container import is_saved_run

if TYPE_CHECKING:
    from irstep.rewrites.history.step import Stage
    from irstep.rewrites.rules.rule import Rule
    from irstep.rewrites.saved.run import SavedRun


@dataclass(frozen=True)
class Part:
    """A `// -----` part of a file, or one of the runs that a dump holds.

    `load` reads its first state afresh. `recorded` gives the stages that replay it, if any.
    `saved` holds all its steps, if the input is a saved run. `failed` names the passes that
    failed in a dump, and `cut_off` says where the dump ends too soon.
    """

    label: str
    line: int
    load: Callable[[], Module]
    recorded: Callable[[Sequence[Rule]], list[Stage]] | None = None
    notes: tuple[str, ...] = ()
    saved: SavedRun | None = None
    text: Callable[[], str] | None = None
    failed: tuple[str, ...] = ()
    cut_off: str | None = None

    def may_define(self, function: str | None) -> bool:
        """False only where that is certain without reading the part, as for a broken one."""
        name = (function or "").removeprefix("@")
        if self.text is None or not re.fullmatch(r"[\w.$-]+", name, re.ASCII):
            return True
        return re.search(rf'[@"]{re.escape(name)}(?![\w.$-])', self.text()) is not None


@dataclass(frozen=True)
class Document:
    path: str
    parts: Sequence[Part]

    @property
    def name(self) -> str:
        return "<stdin>" if self.path == "-" else Path(self.path).name or self.path

    def numbers(self, part: int | None) -> list[int]:
        """The parts that `--part` leaves, numbered from 1."""
        if part is None:
            return list(range(1, len(self.parts) + 1))
        if not 1 <= part <= len(self.parts):
            count = f"{len(self.parts)} part{'s' * (len(self.parts) > 1)}"
            raise IrstepError(f"--part {part}: {self.name} has {count}, counted from 1")
        return [part]

    def choose(self, part: int | None, function: str | None) -> tuple[int, Module]:
        """The one part that `--part` and `--func` leave, and its module."""
        numbers = self.numbers(part)
        if len(numbers) == 1:
            return numbers[0], self.parts[numbers[0] - 1].load()
        found, errors = [], []
        for number in numbers:
            try:
                module = self.parts[number - 1].load()
            except IrstepError as error:
                errors += [error] * self.parts[number - 1].may_define(function)
                continue
            if has_function(module, function) if function else module.op.body.first:
                found.append((number, module))
        if len(found) == 1 and not errors:
            return found[0]
        if errors and (not found or (function and len(found) == 1)):
            raise errors[0]
        if not found:
            raise IrstepError(f"no part of {self.name} has a function {function or 'at all'}")
        listed = ", ".join(str(number) for number, _ in found[:12]) + ", …" * (len(found) > 12)
        has = f"has {function} in the parts {listed}" if function else f"has {len(numbers)} parts"
        raise IrstepError(f"{self.name} {has}: choose one with --part")


def has_function(module: Module, name: str | None) -> bool:
    return name is None or any(op.symbol == name.removeprefix("@") for op in module.functions)


def open_document(path: str) -> Document:
    from irstep.rewrites.replay.opening import find_replays

    if is_saved_run(path):
        from irstep.rewrites.saved.run import SavedRun

        saved = SavedRun(path)
        return Document(path, [Part("saved run", 1, saved.module, None, saved.notes, saved)])
    source = None if Path(path).is_dir() else read_source(path)
    replays = find_replays(path, source)
    if replays is not None:
        parts = [
            Part(r.label, 1, r.load, r.stages, r.notes, failed=r.failed, cut_off=r.cut_off)
            for r in replays
        ]
        return Document(path, parts)
    assert source is not None
    return Document(path, _text_parts(source))


def _text_parts(source: Source) -> list[Part]:
    parts = []
    for start, end in part_spans(source.text):
        line = source.position(start)[0] if start else 1
        load, text = partial(read_module, source, start, end), partial(_cut, source, start, end)
        parts.append(Part(f"line {line}", line, load, text=text))
    return parts


def _cut(source: Source, start: int, end: int) -> str:
    return source.text[start:end]
