"""C++'s operators."""

from __future__ import annotations

import operator
from collections.abc import Callable

from irstep.ir.attributes import Attribute

from .objects import CppIterator, item_of, plain


def _quotient(a: float, b: float) -> float:
    return int(a / b) if isinstance(a, int) and isinstance(b, int) else a / b


def _equal(a: object, b: object) -> bool:
    if isinstance(a, Attribute) != isinstance(b, Attribute):
        a, b = plain(a), plain(b)
    return bool(a == b)


BINARY: dict[str, Callable[..., object]] = {
    "==": _equal,
    "!=": lambda a, b: not _equal(a, b),
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "%": lambda a, b: a - b * _quotient(a, b),
}
UNARY: dict[str, Callable[..., object]] = {
    "!": operator.not_,
    "-": operator.neg,
    "&": lambda a: a,
    "*": lambda a: item_of(a.over, a.position) if isinstance(a, CppIterator) else a,
}
