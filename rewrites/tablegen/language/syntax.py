"""Parses preprocessed TableGen into nodes, which are plain data so that they can be cached."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from functools import cache, partial
from importlib.resources import files
from types import SimpleNamespace
from typing import TYPE_CHECKING, TypeAlias, cast

from irstep.ir.errors import InputError, Source

from .cache import cached

if TYPE_CHECKING:
    from lark import Lark

Node: TypeAlias = "tuple[str, int, str, Sequence[Node]]"
"""A kind, an offset, a token's text and the children. A token's kind is in capitals."""

_FORMAT = "1"
_WORDS = {"ID": "a name", "INT": "a value", "VAR": "a $name", "STRING": "a string"}
_MOST_LISTED = 4
_WORD = re.compile(r"[$!]?\w+|\S")


def parse(source: Source, text: str) -> Sequence[Node]:
    """The statements of `text`, which is `source` with some spans blanked."""
    key = hashlib.sha256((_FORMAT + _grammar_text() + text).encode(errors="replace")).hexdigest()
    return cast("Sequence[Node]", cached(key, lambda: _parse(source, text)))


@cache
def _grammar_text() -> str:
    return files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")


@cache
def _parser() -> Lark:
    from lark import Lark, Token

    def node(kind: str, children: list[Token | Node]) -> Node:
        nodes = [
            (child.type, child.start_pos or 0, str(child), ())
            if isinstance(child, Token)
            else child
            for child in children
        ]
        return kind, next((inner[1] for inner in nodes if inner[1] >= 0), -1), "", nodes

    # Nodes are made as the parser reduces, to spare a pass over its trees.
    kinds = re.findall(r"(?m)^([a-z]\w*):", _grammar_text())
    makers = SimpleNamespace(**{kind: partial(node, kind) for kind in kinds})
    return Lark(_grammar_text(), parser="lalr", start="file", transformer=makers)


def _parse(source: Source, text: str) -> Sequence[Node]:
    from lark import UnexpectedCharacters, UnexpectedToken

    try:
        return cast("Node", _parser().parse(text))[3]
    except UnexpectedToken as error:
        at_end = error.token.type == "$END"
        offset = len(text.rstrip()) if at_end else error.token.start_pos or 0
        raise _unexpected(source, text, offset, set(error.accepts or error.expected)) from None
    except UnexpectedCharacters as error:
        raise _unexpected(source, text, error.pos_in_stream or 0, set()) from None


def _unexpected(source: Source, text: str, offset: int, expected: set[str]) -> InputError:
    word = _WORD.match(text, offset)
    if word and word.group() == '"' and not expected:
        return InputError("this string is not closed on its line", source, offset)
    found = f"'{word.group()}'" if word else "the end of the file"
    # What would continue a value is always allowed and never what was meant.
    names = sorted({_spelling(name) for name in expected} - {"'#'", "'.'", "'['"})
    if "DEF" in expected:
        names = ["a statement such as `def`"]
    elif "BANG" in expected:
        names = ["a value"]
    if 0 < len(names) <= _MOST_LISTED:
        message = f"expected {' or '.join(names)}, found {found}"
    else:
        message = f"did not expect {found} here"
    return InputError(message, source, offset, len(word.group()) if word else 1)


def _spelling(terminal: str) -> str:
    if terminal in _WORDS or terminal == "$END":
        return _WORDS.get(terminal, "the end")
    return f"'{_parser().get_terminal(terminal).pattern.value}'"
