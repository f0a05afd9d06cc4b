"""Splits a type or an attribute into the tokens of `grammar.lark`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lark import Token

from .extent import NUMBER, Extents

_NAME_END = r"(?![\w$.])"
_DIMS = r"\s*<\s*(?:\*\s*x\s*|(?:(?:\d{1,19}|\?)\s*x\s*)*)"
_SIGNS = {
    "(": "_LPAR",
    ")": "_RPAR",
    "[": "_LSQB",
    "]": "_RSQB",
    "{": "_LBRACE",
    "}": "_RBRACE",
    "<": "_LT",
    ">": "_GT",
    ",": "_COMMA",
    ":": "_COLON",
    "::": "_SCOPE",
    "=": "_EQUAL",
    "->": "_ARROW",
}
_PATTERNS = {
    "SIGN": r"->|::|[][(){}<>,:=]",
    # One token for the commonest types, as a model's signature holds thousands of them.
    "PLAIN_TENSOR": r"tensor<(?:\d{1,19}x)*(?:f32|f16|bf16|i1|i32|i64)>",
    "TENSOR": "tensor" + _DIMS,
    "MEMREF": "memref" + _DIMS,
    "VECTOR": r"vector\s*<\s*(?:(?:\d{1,19}|\[\s*\d{1,19}\s*\])\s*x\s*)*",
    "SCALAR": r"(?:[su]?i\d{1,8}|bf16|tf32|f(?:16|32|64|80|128|[468]E\dM\d\w*)|index|none)"
    + _NAME_END,
    "NUMBER": NUMBER.pattern,
    "STRING": '"',
    "SYMBOL": "@",
    "BOOL": "(?:true|false)" + _NAME_END,
    "UNIT": "unit" + _NAME_END,
    "_COMPLEX": r"complex\s*<",
    "_TUPLE": r"tuple\s*<",
    "_ARRAY": r"array\s*<",
    "ELEMENTS": r"(?:dense|dense_resource|sparse)\s*(?=<)",
    "HANDLE": r"!tf_type\.(?:resource|variant)" + _NAME_END,
    "TEXT_TYPE": r"![\w$]+(?:\.[\w$.]*|(?=<))",
    "TYPE_ALIAS": r"![\w$-]+",
    "TEXT_ATTRIBUTE": r"(?:affine_map|affine_set|strided)\s*(?=<)|loc(?=\()|distinct\[\d+\]"
    r"|#[\w$]+(?:\.[\w$.]*|(?=<))",
    "ATTRIBUTE_ALIAS": r"#[\w$-]+",
    "WORD": r"[A-Za-z_][\w$.]*",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{text})" for kind, text in _PATTERNS.items()), re.ASCII)
_WITH_BODY = {"ELEMENTS", "TEXT_TYPE", "TEXT_ATTRIBUTE"}


def tokens(extents: Extents, start: int, end: int) -> Iterator[Token]:
    """The tokens from `start` to `end`. An ELEMENTS token holds only its keyword, as its body
    may be huge; `end_pos` is past the body."""
    text = extents.text
    while (start := extents.after_space(start)) < end:
        found = _TOKEN.match(text, start, end)
        if found is None or found.lastgroup is None:
            yield Token("UNKNOWN", text[start], start, end_pos=start + 1)
            return
        kind, stop = found.lastgroup, found.end()
        if kind == "SIGN":
            kind = _SIGNS[found.group()]
        elif kind == "STRING":
            stop = extents.string(start)
        elif kind == "SYMBOL":
            stop = extents.symbol(start)
        elif kind in _WITH_BODY and text.startswith("(" if found.group() == "loc" else "<", stop):
            stop = extents.brackets(stop)
        value = found.group() if kind == "ELEMENTS" else text[start:stop]
        yield Token(kind, value, start, end_pos=stop)
        start = stop


def describe(kinds: set[str]) -> str:
    """What the grammar would have taken, for an error message."""
    if "ELEMENTS" in kinds:
        return "an attribute"
    if "TENSOR" in kinds:
        return "a type"
    if "WORD" in kinds:
        return "an attribute's name"
    names = {kind: f"'{sign}'" for sign, kind in _SIGNS.items()}
    names |= {"NUMBER": "a number", "SYMBOL": "a symbol"}
    return " or ".join(sorted(names[kind] for kind in kinds if kind in names)) or "nothing more"
