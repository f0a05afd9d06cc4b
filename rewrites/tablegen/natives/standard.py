"""What C++'s and LLVM's libraries give: conversions, limits and algorithms over ranges."""

from __future__ import annotations

import math
from collections.abc import Iterable

from irstep.rewrites.rules.rule import UnknownError
from irstep.rewrites.tablegen.cpp.integers import Width, ap_int, width_named
from irstep.rewrites.tablegen.cpp.objects import CppIterator, Elements, integer, need, range_of
from irstep.rewrites.tablegen.cpp.operators import BINARY, converted

from .homes import LIBRARY

native = LIBRARY.native
_PLAIN = ("bool", "float", "double")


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
    return any_of(items, lambda item: BINARY["=="](item, wanted))


@native("is_sorted")
def is_sorted(items: object) -> bool:
    numbers = range_of(items)
    return not any(BINARY["<"](numbers[i], numbers[i - 1]) for i in range(1, len(numbers)))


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
    if isinstance(thing, int | float) and not (width_named(template) or template in _PLAIN):
        raise UnknownError(f"a number is cast to {template}, which is not known")
    return converted(thing, template)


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
    return ap_int(Width(bits, True).wrapped(integer(number)), bits)


@native("success", "succeeded")
def success(holds: object = True) -> bool:
    return bool(holds)


@native("failure", "failed")
def failure(holds: object = True) -> bool:
    return not holds
