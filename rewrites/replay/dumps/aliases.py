"""Spells out aliases, since `#map` may stand for something else in each text."""

from __future__ import annotations

import hashlib
import re

from irstep.ir.errors import InputError, Source
from irstep.ir.module import Module
from irstep.ir.syntax.extent import Extents
from irstep.ir.syntax.reader import part_spans, read_module

from .blobs import blobs_of, renamed

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_DEFINITION = re.compile(r"\n[ \t]*(?!#loc\d* )([#!][\w$-]+)\s*=(?!=|\s*loc\()")
_USE = re.compile(rf"{_STRING}|//.*|[#!][\w$-]++(?![.<])")
_BREAK = re.compile(rf"({_STRING})|(?:\s*(?://.*)?\n)+\s*")
_LONGEST_INLINED = 1 << 14


def comparable(old: Module, new: Module) -> tuple[Module, Module]:
    """Two modules as they were read, or else read again so that one name has one meaning."""
    ours, theirs = blobs_of(old), blobs_of(new)
    names = {
        name: f"resource_{_digest(blob)}"
        for name, blob in theirs.items()
        if ours.get(name, blob) != blob
    }
    return _read_again(old, {}), _read_again(new, names)


def read_spelled(source: Source) -> Module:
    return _read(source, 0, len(source.text), _spelled(source.text))


def _read_again(module: Module, blob_names: dict[str, str]) -> Module:
    source, first = module.source, module.op.body.first
    if source is None or first is None or first.offset is None:
        return module
    start, end = next(span for span in part_spans(source.text) if first.offset < span[1])
    text = source.text[start:end]
    spelled = renamed(_spelled(text), blob_names)
    return module if spelled == text else _read(source, start, end, spelled)


def _read(source: Source, start: int, end: int, spelled: str) -> Module:
    try:
        text = source.text[:start] + spelled
        return read_module(Source(source.name, text, source.origins), start, len(text))
    except InputError:
        # The error is to show the line as the file has it.
        read_module(source, start, end)
        raise


def _spelled(text: str) -> str:
    """Every line keeps its number. A very long alias is named by its meaning instead."""
    padded = "\n" + text
    extents = Extents(Source("", padded), len(padded))
    definitions: dict[str, str] = {}
    heads: set[int] = set()
    for found in _DEFINITION.finditer(padded):
        name, start = found.group(1), extents.after_space(found.end())
        try:
            end = extents.type(start) if name.startswith("!") else extents.attribute(start)
        except InputError:
            continue
        definitions[name] = _BREAK.sub(lambda gap: gap.group(1) or " ", padded[start:end])
        heads.add(found.start(1))
    if not definitions:
        return text
    meanings = _meanings(definitions)

    def spell(use: re.Match[str]) -> str:
        meaning = meanings.get(use.group(), use.group())
        is_named = meaning[1:].startswith("alias_")
        return use.group() if use.start() in heads and not is_named else meaning

    return _USE.sub(spell, padded)[1:]


def _meanings(definitions: dict[str, str]) -> dict[str, str]:
    """An alias that is defined by itself keeps its name, for the reader to refuse."""
    meanings: dict[str, str] = {}
    stack, started = list(definitions)[::-1], set[str]()
    while stack:
        name = stack[-1]
        if name not in started:
            started.add(name)
            uses = _USE.findall(definitions[name])
            stack += [use for use in uses if use in definitions and use not in started]
        elif stack.pop() not in meanings:
            text = _USE.sub(lambda use: meanings.get(use.group(), use.group()), definitions[name])
            is_short = len(text) <= _LONGEST_INLINED
            meanings[name] = text if is_short else f"{name[0]}alias_{_digest(name[0] + text)}"
    return meanings


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogateescape"), digest_size=8).hexdigest()
