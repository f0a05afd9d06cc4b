"""Reads MLIR text, with a part between each two `// -----`."""

from functools import partial

from irstep.ir.errors import Source
from irstep.ir.syntax.reader import part_spans, read_module

from .part import Part
from .registry import Input, Takes, reader


@reader(Takes.ANY_TEXT)
def mlir_text(given: Input) -> list[Part]:
    return text_parts(given.source)


def text_parts(source: Source) -> list[Part]:
    parts = []
    for start, end in part_spans(source.text):
        line = source.position(start)[0] if start else 1
        load, text = partial(read_module, source, start, end), partial(_cut, source, start, end)
        parts.append(Part(f"line {line}", line, load, text=text))
    return parts


def _cut(source: Source, start: int, end: int) -> str:
    return source.text[start:end]
