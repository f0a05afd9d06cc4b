"""C++'s operators and conversions."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial

from irstep.ir.attributes import Attribute, FloatAttr, IntAttr
from irstep.ir.terms.attributes import EnumAttr
from irstep.rewrites.rules.rule import UnknownError

from .integers import compared, computed, extended, undefined, width_named
from .objects import CppIterator, EnumCase, describe, item_of, number_in, plain


def converted(thing: object, type_: str) -> object:
    """`thing` as the C++ type `type_`. Only a number changes."""
    width = width_named(type_)
    thing = _number(thing) if width else thing
    if not isinstance(thing, int | float):
        return thing
    if width is not None:
        if isinstance(thing, float) and width.wrapped(int(thing)) != int(thing):
            raise undefined(f"{thing} does not fit {type_}")
        return width.of(int(thing))
    if type_ in ("float", "double"):
        return FloatAttr(thing).plain if type_ == "float" else float(thing)
    return bool(thing) if type_ == "bool" else thing


def _number(thing: object) -> object:
    if not isinstance(thing, EnumCase):
        return thing
    if thing.number is None:
        raise UnknownError(f"the number of the enum case {thing} is not known")
    return thing.number


def _arithmetic(function: Callable[..., object], *things: object) -> object:
    things = tuple(map(_number, things))
    integers = [thing for thing in things if isinstance(thing, int)]
    return computed(function, *integers) if len(integers) == len(things) else function(*things)


def _ordered(function: Callable[..., bool], a: object, b: object) -> bool:
    a, b = _number(a), _number(b)
    if isinstance(a, int) and isinstance(b, int):
        return compared(function, a, b)
    return function(a, b)


def _quotient(a: float, b: float) -> float:
    if isinstance(a, int) and isinstance(b, int):
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return a / b


def _equal(a: object, b: object) -> bool:
    if isinstance(a, IntAttr) and isinstance(b, IntAttr):
        # `255 : i8` is `-1 : i8`.
        return a.type == b.type and extended(number_in(a), False) == extended(number_in(b), False)
    if isinstance(a, EnumAttr) and isinstance(b, EnumAttr):
        return (a.dialect, a.kind, _flags(a)) == (b.dialect, b.kind, _flags(b))
    if isinstance(a, EnumAttr | EnumCase) and isinstance(b, EnumAttr | EnumCase):
        return _flags(a) == _flags(b)
    if isinstance(a, Attribute) != isinstance(b, Attribute):
        a, b = plain(a), plain(b)
    if isinstance(a, int) or isinstance(b, int):
        return _ordered(operator.eq, a, b)
    if EnumCase in (type(a), type(b)) and not (isinstance(a, str) and isinstance(b, str)):
        raise UnknownError(f"{describe(a)} cannot be compared with {describe(b)}")
    return bool(a == b)


def _flags(thing: EnumAttr | EnumCase) -> set[str]:
    text = thing.case if isinstance(thing, EnumAttr) else thing
    return set(text.replace(",", " ").replace("|", " ").split())


def _either(a: object, b: object) -> object:
    if isinstance(a, EnumCase) and isinstance(b, EnumCase):
        known = a.number is not None and b.number is not None
        return EnumCase.of(f"{a},{b}", (a.number or 0) | (b.number or 0) if known else None)
    return _arithmetic(operator.or_, a, b)


BINARY: dict[str, Callable[..., object]] = {
    "==": _equal,
    "!=": lambda a, b: not _equal(a, b),
    "<": partial(_ordered, operator.lt),
    "<=": partial(_ordered, operator.le),
    ">": partial(_ordered, operator.gt),
    ">=": partial(_ordered, operator.ge),
    "+": partial(_arithmetic, operator.add),
    "-": partial(_arithmetic, operator.sub),
    "*": partial(_arithmetic, operator.mul),
    "/": partial(_arithmetic, _quotient),
    "%": partial(_arithmetic, lambda a, b: a - b * _quotient(a, b)),
    "&": partial(_arithmetic, operator.and_),
    "|": _either,
}
UNARY: dict[str, Callable[..., object]] = {
    "!": operator.not_,
    "-": partial(_arithmetic, operator.neg),
    "~": partial(_arithmetic, operator.invert),
    "&": lambda a: a,
    "*": lambda a: item_of(a.over, a.position) if isinstance(a, CppIterator) else a,
}
