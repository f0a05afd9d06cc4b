"""Finds the resource blobs that a text names and holds, as text."""

from __future__ import annotations

import re
from collections.abc import Mapping

from irstep.ir.attributes import bare_or_quoted
from irstep.ir.module import Module

_KEY = r'("[^"\n]*"|[\w$.-]++)'
_USE = re.compile(rf"dense_resource<{_KEY}>")
_ENTRY = re.compile(rf'{_KEY}\s*:\s*"(0x[^"]*+)"')


def named_in(text: str) -> set[str]:
    return {name.strip('"') for name in _USE.findall(text)} - {"__elided__"}


def held_in(text: str) -> dict[str, str]:
    start = text.find("{-#")
    entries = _ENTRY.findall(text, start) if start >= 0 else ()
    return {name.strip('"'): blob for name, blob in entries}


def blobs_of(module: Module) -> dict[str, str]:
    return held_in("\n".join((*module.header, *module.footer)))


def metadata(name: str, blob: str) -> str:
    """The text that gives a module this blob."""
    return f'{{-# dialect_resources: {{ builtin: {{ {bare_or_quoted(name)}: "{blob}" }} }} #-}}'


def renamed(text: str, names: Mapping[str, str]) -> str:
    """`text` with other names for some of its blobs."""

    def rename(found: re.Match[str]) -> str:
        key = found.group(1)
        before, after = found.span(1)
        name = names.get(key.strip('"'), key)
        return found.string[found.start() : before] + name + found.string[after : found.end()]

    if not names:
        return text
    code, mark, rest = _USE.sub(rename, text).partition("{-#")
    return code + mark + _ENTRY.sub(rename, rest)
