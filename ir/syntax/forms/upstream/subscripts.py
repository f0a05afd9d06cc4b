"""Affine expressions that are written over values: `%i * 2 + symbol(%n)`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from irstep.ir.core import Value
from irstep.ir.syntax.dialect_terms import dialect_attribute
from irstep.ir.syntax.extent import split_members
from irstep.ir.syntax.scanner import USE, Use
from irstep.ir.terms.affine import AffineExpr, AffineMap, Binary, Index

if TYPE_CHECKING:
    from irstep.ir.syntax.parser import Parser

_VALUE = re.compile(rf"symbol\s*\(\s*{USE.pattern}\s*\)|{USE.pattern}", re.ASCII)
_EXTREME = re.compile(r"(?:min|max)\s*\((.*)\)")


def read_subscripts(parser: Parser, opener: str) -> tuple[AffineMap, list[Use], list[int]]:
    """The list in brackets that is next, as a map with its operands. `min(…)` and `max(…)` give
    several results; the last list says how many each item gave."""
    start = parser.position
    if not parser.at(opener):
        raise parser.expected(f"'{opener}'")
    parser.advance(parser.extents.brackets(start))
    dimensions: list[Use] = []
    symbols: list[Use] = []
    indices: dict[str, Index] = {}

    def index(found: re.Match[str]) -> str:
        group = 1 if found.group(1) else 2
        name, uses = found.group(group), symbols if group == 1 else dimensions
        if name not in indices:
            indices[name] = Index(len(uses), group == 1)
            uses.append(Use(name, start + 1 + found.start(group)))
        return str(indices[name])

    text = " ".join(_VALUE.sub(index, parser.text[start + 1 : parser.last_end - 1]).split())
    groups = [
        split_members(found.group(1)) if (found := _EXTREME.fullmatch(item)) else [item]
        for item in split_members(text)
    ]
    head = AffineMap(len(dimensions), len(symbols), ()).spell().removesuffix(")>")
    map_ = dialect_attribute(f"{head}{', '.join(item for group in groups for item in group)})>")
    if not isinstance(map_, AffineMap):
        raise parser.error("expected affine expressions, such as %i * 2 + 1", start + 1)
    return map_, dimensions + symbols, list(map(len, groups))


def subscripts_text(map_: object, values: Sequence[Value]) -> list[str] | None:
    """Each result of the map, over `values`; None if it is no map of so many."""
    if not isinstance(map_, AffineMap) or len(values) != map_.dimensions + map_.symbols:
        return None
    names = [value.name for value in values[: map_.dimensions]]
    symbols = [f"symbol({value.name})" for value in values[map_.dimensions :]]

    def text(expr: AffineExpr, binds: int = 0) -> str:
        if isinstance(expr, Index):
            return (symbols if expr.is_symbol else names)[expr.position]
        if not isinstance(expr, Binary):
            return str(expr)
        if (expr.sign, expr.right) == ("*", -1) and not isinstance(expr.left, int):
            return f"-{text(expr.left, 2)}"
        own = 0 if expr.sign in "+-" else 1
        whole = f"{text(expr.left, own)} {expr.sign} {text(expr.right, own + 1)}"
        return f"({whole})" if own < binds else whole

    return [text(result) for result in map_.results]
