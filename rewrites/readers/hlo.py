"""Reads HLO text, and the folders of it that XLA dumps, through jaxlib."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from irstep.ir.errors import IrstepError, Source
from irstep.ir.module import Module
from irstep.ir.syntax.reader import part_spans, read_module

from .dump_folder import dump_folder, replay_part
from .part import Part
from .registry import Input, Takes, reader

if TYPE_CHECKING:
    from .frameworks.child import Outcome

_START = re.compile(r"^[ \t]*(?:HloModule|ENTRY)\s", re.MULTILINE)
_MLIR = re.compile(r'^[ \t]*(?:"?(?:func\.|module\b|builtin\.)|// -----// IR Dump)', re.MULTILINE)
_HEAD = 1 << 16


@reader(Takes.TEXT)
def hlo_text(given: Input) -> list[Part] | None:
    source = given.source
    start = _START.search(source.text, 0, _HEAD)
    if start is None or _MLIR.search(source.text, 0, start.start()):
        return None
    from .frameworks.child import JAX, Job, convert_all

    spans = list(part_spans(source.text))
    lines = [source.position(start)[0] for start, _ in spans]
    texts = ("\n" * (n - 1) + source.text[a:b] for n, (a, b) in zip(lines, spans, strict=True))
    jobs = [Job("hlo", source.name, Source(source.name, text)) for text in texts]
    outcomes = convert_all(JAX, JAX.need(given.python, source.name), jobs)
    return [Part(f"line {n}", n, partial(_module, o)) for n, o in zip(lines, outcomes, strict=True)]


@reader(Takes.FOLDER)
def xla_dump_folder(given: Input) -> list[Part] | None:
    from .frameworks.child import JAX
    from .frameworks.xla_dumps import modules_in, xla_replays

    if not (modules := modules_in(Path(given.path))):
        return None
    try:
        others = dump_folder(given) or []
    except IrstepError:
        others = []
    # XLA writes a module's first and last HLO even where only the MLIR of its kernels is asked for.
    has_passes = any(file.after for files in modules.values() for file in files)
    if others and not (has_passes and JAX.find(given.python)):
        return others
    return [*map(replay_part, xla_replays(modules, JAX.need(given.python, given.path))), *others]


def _module(outcome: Outcome) -> Module:
    from .frameworks.child import settled

    source = settled(outcome)[0].source
    return read_module(source, 0, len(source.text))
