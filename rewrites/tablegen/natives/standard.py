"""What C++'s and LLVM's libraries give: conversions, limits and algorithms over ranges."""

from __future__ import annotations

import math
from collections.abc import Iterable

from irstep.ir.attributes import FloatAttr
from irstep.rewrites.tablegen.cpp.objects import CppIterator, Elements, integer, need, range_of
from irstep.rewrites.tablegen.native import native


def _tested(*arguments: object) -> Iterable[object]:
    """A range, or two iterators, and then the predicate."""
    *where, predicate = arguments
    if not callable(predicate):
        raise TypeError("the last argument is not a function")
    if isinstance(first := where[0], CppIterator):
        items, span = first.over, range(first.position, need(where[1], CppIterator).position)
    else:
        items = range_of(first)
        span = range(len(items))
    if isinstance(items, Elements) and len(span) == len(items):
        return map(predicate, items.distinct())
    return (predicate(items[index]) for index in span)


@native("all_of")
def all_of(*arguments: object) -> bool:
    return all(_tested(*arguments))


@native("any_of")
def any_of(*arguments: object) -> bool:
    return any(_tested(*arguments))


@native("none_of")
def none_of(*arguments: object) -> bool:
    return not any(_tested(*arguments))


@native("is_contained")
def is_contained(items: object, wanted: object) -> bool:
    return any_of(items, lambda item: item == wanted)


@native("distance")
def distance(first: CppIterator, last: CppIterator) -> int:
    return need(last, CppIterator).position - need(first, CppIterator).position


@native("abs", "fabs")
def absolute(number: float) -> float:
    return abs(number)


@native("std::min")
def least(a: float, b: float) -> float:
    return min(a, b)


@native("std::max")
def most(a: float, b: float) -> float:
    return max(a, b)


@native("static_cast")
def static_cast(thing: object, *, template: str) -> object:
    if not isinstance(thing, int | float):
        return thing
    if template == "bool":
        return bool(thing)
    if template in ("float", "double"):
        return FloatAttr(thing).plain if template == "float" else float(thing)
    return int(thing)


@native("numeric_limits::infinity")
def infinity() -> float:
    return math.inf


@native("numeric_limits::quiet_NaN")
def not_a_number() -> float:
    return math.nan


@native("APFloat", "StringRef", "std::string")
def unchanged(thing: object) -> object:
    return thing


@native("APInt")
def arbitrary_integer(bits: int, number: object, signed: bool = False) -> int:
    return integer(number)


@native("success", "succeeded")
def success(holds: object = True) -> bool:
    return bool(holds)


@native("failure", "failed")
def failure(holds: object = True) -> bool:
    return not holds
