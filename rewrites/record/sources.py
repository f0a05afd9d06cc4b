"""Finds where a compiler's pattern is written: in a loaded `.td` file, or under a source folder."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from irstep.rewrites.rules.rule import Origin, Rule

from .inside.names import plain_name

_SUFFIXES = (".td", ".cc", ".cpp", ".h")
_DEFINITION = re.compile(
    rb"^[ \t]*(?:defm?\s+(\w+)(#?)[^:;{]*:\s*\w*Pat"
    rb"|(?:struct|class)\s+(\w+)(?:\s+final)?\s*:[^{;]*(?:Pattern|Rewrite|Conver))",
    re.MULTILINE,
)


class Sources:
    """A name that has several definitions is linked to none."""

    def __init__(self, rules: Sequence[Rule] = (), folders: Sequence[str] = ()) -> None:
        self._folders = folders
        self._rules: dict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            self._rules[plain_name(rule.name)].append(rule)

    def rules(self, pattern: str) -> list[Rule]:
        """irstep's reading of the pattern: several where a loop defines it under one name."""
        return self._rules.get(pattern, [])

    def origin(self, pattern: str) -> Origin | None:
        if rules := self.rules(pattern):
            places = {(rule.origin.file, rule.origin.line) for rule in rules}
            return rules[0].origin if len(places) == 1 else None
        name = pattern.partition("<")[0]
        # `def Fuse#Op` in a loop gives names that start with "Fuse".
        keys = (name, *(f"{name[:length]}#" for length in range(len(name), 0, -1)))
        found = next((self._definitions[key] for key in keys if key in self._definitions), set())
        return next(iter(found)) if len(found) == 1 else None

    @cached_property
    def _definitions(self) -> dict[str, set[Origin]]:
        found: dict[str, set[Origin]] = defaultdict(set)
        walks = (entry for folder in self._folders for entry in os.walk(folder))
        files = (
            Path(at, name) for at, _, names in walks for name in names if name.endswith(_SUFFIXES)
        )
        for file in {file.resolve(): file for file in files if file.is_file()}.values():
            text = file.read_bytes()
            for each in _DEFINITION.finditer(text) if b"Pat" in text else ():
                name = b"".join(filter(None, each.groups())).decode()
                found[name].add(Origin(str(file), text.count(b"\n", 0, each.start()) + 1))
        return found
