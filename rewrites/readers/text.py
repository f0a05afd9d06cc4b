"""Reads MLIR text, with a part between each two `// -----`."""

from functools import partial

from irstep.ir.errors import Source
from irstep.ir.module import Module
from irstep.ir.syntax.reader import part_spans, read_module
from irstep.rewrites.replay.dumps.generic import OptTool

from .part import Part
from .registry import Input, Takes, reader


@reader(Takes.ANY_TEXT)
def mlir_text(given: Input) -> list[Part]:
    return text_parts(given.source, given.opt)


def text_parts(source: Source, opt: OptTool | None = None) -> list[Part]:
    parts = []
    for start, end in part_spans(source.text):
        line = source.position(start)[0] if start else 1
        load, text = partial(_load, source, start, end, opt), partial(_cut, source, start, end)
        parts.append(Part(f"line {line}", line, load, text=text))
    return parts


def _load(source: Source, start: int, end: int, opt: OptTool | None) -> Module:
    if opt is None:
        return read_module(source, start, end)
    text, first = _cut(source, start, end), source.text.count("\n", 0, start)
    numbers = source.origins or range(1, source.text.count("\n") + 2)
    printed = opt.generic(Source(source.name, text, tuple(numbers[first:])))
    return read_module(printed, 0, len(printed.text))


def _cut(source: Source, start: int, end: int) -> str:
    return source.text[start:end]
