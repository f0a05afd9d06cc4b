"""Reads a text into modules, one for each `// -----` part."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from irstep.ir.collector import collector_paused
from irstep.ir.core import Block, Op
from irstep.ir.errors import InputError, IrstepError, Source
from irstep.ir.module import Module, module_op
from irstep.ir.traits import Trait
from irstep.ir.wellformed import check_structure

from .extent import MAX_NESTING, CutOffError, open_brackets
from .loading import source_of
from .parser import Parser
from .pretty import with_plain_locations
from .templates import expand_templates

_SEPARATOR = re.compile(r"[ \t]*// -----[ \t]*")
_ALIAS = re.compile(r"([#!][\w$.-]+)\s*=", re.ASCII)
_PLAIN_LOCATION_ALIAS = re.compile(r"(#[\w$.-]+) = loc\(([^\n]*)\)(?=\n#)", re.ASCII)
_BLOB = re.compile(r'("[^"\n]*"|[\w$.-]+)\s*:\s*(?="0x)', re.ASCII)
_FRAMES_PER_LEVEL = 25


@dataclass(frozen=True)
class TextPart:
    """One part of a file: its module, or why it could not be read. `line` is where it starts."""

    line: int
    module: Module | None
    error: IrstepError | None = None


def parse(text: str, name: str = "<text>") -> Module:
    """The module that `text` holds. Raises InputError."""
    source = expand_templates(source_of(text, name))
    return read_module(source, 0, len(source.text))


def read_parts(source: Source) -> list[TextPart]:
    parts, source = [], expand_templates(source)
    for start, end in part_spans(source.text):
        line = source.position(start)[0] if start else 1
        try:
            parts.append(TextPart(line, read_module(source, start, end)))
        except IrstepError as error:
            parts.append(TextPart(line, None, error))
    return parts


def part_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each part starts and ends. Separators within one `module {…}` are only comments."""
    spans = list(_separated(text))
    first, last = (text[start:end] for start, end in (spans[0], spans[-1]))
    is_one = len(spans) > 1 and open_brackets(first, "{}") == 1 == -open_brackets(last, "{}")
    return iter([(0, len(text))] if is_one and open_brackets(text, "{}") == 0 else spans)


def _separated(text: str) -> Iterator[tuple[int, int]]:
    start, mark = 0, text.find("// -----")
    while mark >= 0:
        line_start, line_end = text.rfind("\n", 0, mark) + 1, text.find("\n", mark)
        line_end = len(text) if line_end < 0 else line_end
        if _SEPARATOR.fullmatch(text, line_start, line_end):
            yield start, line_start
            start = min(line_end + 1, len(text))
        mark = text.find("// -----", line_end)
    yield start, len(text)


def read_module(source: Source, start: int, end: int) -> Module:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_NESTING * _FRAMES_PER_LEVEL))
    if mended := with_plain_locations(source, start, end):
        source, start, end = mended, 0, len(mended.text)
    parser = Parser(source, start, end)
    with collector_paused():
        try:
            module = _read_top_level(parser)
        except InputError as error:
            raise _with_what_is_open(error, parser, start) from None
    if mended:
        # These locations hold aliases, which MLIR takes only once they are defined.
        module.header += [text for text in module.footer if text.startswith("#")]
        module.footer = [text for text in module.footer if not text.startswith("#")]
    in_order = not parser.names.saw_forward_use
    for problem in check_structure(module.walk(), defined_first=in_order):
        raise InputError(problem.message, source, problem.op.offset or start)
    return module


def _with_what_is_open(error: InputError, parser: Parser, start: int) -> InputError:
    """Where the cause of `error` is that the text is cut off, an error that says what is open."""
    text, extents = parser.text, parser.extents
    is_cut = isinstance(error, CutOffError)
    # A cut within a word looks like a typo in the last line.
    in_last_line = text.find("\n", error.offset, extents.last_visible()) < 0
    if not is_cut and not (in_last_line and open_brackets(text[start : parser.end], "{}") > 0):
        return error
    detail = error.message.removeprefix("the text ends here: ")
    around = [op for op in reversed(parser.open_ops) if op.name and f" {op.name} " not in detail]
    places = [f"{op.name} from line {parser.source.position(op.offset)[0]}" for op in around[:3]]
    return extents.cut_off(f"{detail} (inside {', in '.join(places)})" if places else detail)


def _read_top_level(parser: Parser) -> Module:
    block = Block()
    header: list[str] = []
    footer: list[str] = []
    with parser.names.region(isolated=True):
        while not parser.at_end:
            start = parser.position
            if parser.at(("#", "!")):
                # What an op spells as text may need the alias, wherever that op is printed.
                is_location = _read_alias(parser)
                around = footer if is_location and block.first else header
            elif parser.at("{-#"):
                _read_metadata(parser)
                around = footer if block.first else header
            else:
                parser.statement(block)
                continue
            around.append(parser.text[start : parser.last_end])
    parser.check_labels()
    only = block.first if block.first is block.last else None
    if only is not None and only.name in Trait.MODULE.ops and _is_one_block(only):
        block.remove(only)
        return Module(only, parser.source, header, footer)
    top = module_op(block)
    return Module(top, parser.source, header, footer, implicit=True)


def _is_one_block(op: Op) -> bool:
    return len(op.regions) == 1 and len(op.regions[0].blocks) == 1


def _read_alias(parser: Parser) -> bool:
    """Read one alias definition; tell whether it is of a location."""
    if found := parser.take(_PLAIN_LOCATION_ALIAS):
        parser.location_aliases[found.group(1)] = found.group(2)
        return True
    found = parser.take(_ALIAS)
    if found is None:
        raise parser.expected("an op, or an alias such as #name = …")
    if location := parser.location():
        parser.location_aliases[found.group(1)] = location.text
    elif found.group(1).startswith("!"):
        parser.type()
    else:
        parser.attribute()
    return location is not None


def _read_metadata(parser: Parser) -> None:
    """Read a `{-# … #-}` block, and note the blobs that `dense_resource` refers to."""
    position = parser.position
    end = parser.extents.brackets(position)
    while found := _BLOB.search(parser.text, position, end):
        position = parser.extents.string(found.end())
        parser.terms.blobs[found.group(1).strip('"')] = parser.text[found.end() + 1 : position - 1]
    parser.advance(end)
