"""Colours a line of MLIR, and marks what differs between two lines."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from functools import lru_cache

from irstep.tui.session.rows import Text

LONGEST_LINE = 2000
_LONG_HEAD = 120
_MANY_RESULTS = re.compile(r"^(\s*%[\w$.-]+)(?:, %[\w$.-]+){3,} = ")
_TOKEN = re.compile(
    r"""(?P<value>%[\w$.#-]+|\^[\w$.-]+)
      | (?P<op>"[\w.]+"(?=\()|\b[a-z_]+\.[\w.]+\b(?![<\w.]|\ =)|\b(?:return|call|module)\b)
      | (?P<symbol>@(?:"[^"]*"|[\w$.]+))
      | (?P<string>"(?:[^"\\]|\\.)*")
      | (?P<type>tensor<[^<>]*>?|![\w.]+|\b(?:[su]?i\d+|b?f\d+\w*|index|none)\b)
      | (?P<number>-?\b\d[\w.]*(?:[-+]\d+)?|\b(?:true|false)\b)
      | (?P<text>\w+)
      | (?P<dim>\s+|.)""",
    re.VERBOSE,
)


@lru_cache(maxsize=512)
def highlighted(line: str) -> tuple[Text, ...]:
    line = _MANY_RESULTS.sub(r"\1, … = ", line) if len(line) > _LONG_HEAD else line
    shown = line if len(line) <= LONGEST_LINE else line[:LONGEST_LINE] + "…"
    return tuple(Text(found[0], found.lastgroup or "text") for found in _TOKEN.finditer(shown))


def with_changes(before: str, after: str) -> tuple[list[Text], list[Text]]:
    """Both lines, with the tokens that the other lacks in the inks `cut` and `put`."""
    old, new = list(highlighted(before)), list(highlighted(after))
    matcher = SequenceMatcher(None, [t.text for t in old], [t.text for t in new], autojunk=False)
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if kind != "equal":
            old[old_start:old_end] = [Text(t.text, "cut") for t in old[old_start:old_end]]
            new[new_start:new_end] = [Text(t.text, "put") for t in new[new_start:new_end]]
    return old, new
