"""The bang operators that need only the values of their arguments.

Each raises TypeError, ValueError or IndexError for arguments that it does not take.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import TypeVar

from .values import Dag, Datum, Entry, Record, as_text, spell

T = TypeVar("T")
_LONGEST = 1 << 20
_KINDS: dict[type, str] = {int: "an integer", str: "a string", tuple: "a list", Dag: "a dag"}


def expect(value: Datum, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"{spell(value):.60} is not {_KINDS.get(kind, 'a record')}")
    return value


def items(value: Datum) -> tuple[Datum, ...]:
    return expect(value, tuple)


def bounded(length: int) -> int:
    if length > _LONGEST:
        raise ValueError(f"a length of {length:,} is over the limit of {_LONGEST:,}")
    return length


def _wrapped(number: int) -> int:
    return (number + (1 << 63)) % (1 << 64) - (1 << 63)


def _integers(combine: Callable[[int, int], int]) -> Callable[..., Datum]:
    def run(first: Datum, second: Datum, *rest: Datum) -> int:
        return _wrapped(reduce(combine, (expect(value, int) for value in (first, second, *rest))))

    return run


def _divide(a: int, b: int) -> int:
    if b == 0:
        raise ValueError("division by zero")
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _order(a: Datum, b: Datum) -> int:
    if isinstance(a, str):
        return (a > expect(b, str)) - (a < expect(b, str))
    return expect(a, int) - expect(b, int)


def same(a: Datum, b: Datum) -> bool:
    """Two instances of a class with the same arguments are one record."""
    return spell(a) == spell(b) if isinstance(a, Record) and isinstance(b, Record) else a == b


def _size(value: Datum) -> int:
    if isinstance(value, Dag):
        return len(value.arguments)
    return len(value if isinstance(value, str) else items(value))


def _range(first: Datum, *rest: Datum) -> Datum:
    if isinstance(first, tuple):
        return tuple(range(len(first)))
    numbers = range(*(expect(value, int) for value in (first, *rest)))
    bounded(len(numbers))
    return tuple(numbers)


def _substitute(old: Datum, new: Datum, within: Datum) -> Datum:
    if isinstance(within, str) and isinstance(old, str):
        return within.replace(old, expect(new, str))
    return new if same(old, within) else within


def _substring(text: Datum, start: Datum, length: Datum = _LONGEST) -> str:
    return expect(text, str)[expect(start, int) :][: expect(length, int)]


def _concatenate(first: Datum, *rest: Datum) -> Dag:
    dags = [expect(value, Dag) for value in (first, *rest)]
    if len({spell(dag.operator.value) for dag in dags if dag.operator.value is not None}) > 1:
        raise ValueError("the dags have different operators")
    return Dag(dags[0].operator, tuple(entry for dag in dags for entry in dag.arguments))


def _position(dag: Datum, key: Datum) -> int:
    names = [entry.name for entry in expect(dag, Dag).arguments]
    if key not in (names if isinstance(key, str) else range(len(names))):
        raise IndexError(f"the dag has no argument {spell(key)}")
    return names.index(key) if isinstance(key, str) else expect(key, int)


def _entry(dag: Datum, key: Datum) -> Entry:
    return expect(dag, Dag).arguments[_position(dag, key)]


def _with_entry(dag: Datum, key: Datum, entry: Entry) -> Dag:
    entries = list(expect(dag, Dag).arguments)
    entries[_position(dag, key)] = entry
    return Dag(expect(dag, Dag).operator, tuple(entries))


def _with_operator(dag: Datum, value: Datum, name: str | None) -> Dag:
    whole = expect(dag, Dag)
    return Dag(Entry(value, name, whole.operator.place), whole.arguments)


def _not_empty(value: Datum) -> tuple[Datum, ...]:
    if not items(value):
        raise IndexError("the list is empty")
    return items(value)


def _log2(value: Datum) -> int:
    if expect(value, int) <= 0:
        raise ValueError(f"{value} has no logarithm")
    return expect(value, int).bit_length() - 1


def _match(text: Datum, pattern: Datum) -> int:
    try:
        return int(re.search(expect(pattern, str), expect(text, str)) is not None)
    except re.error as error:
        raise ValueError(f"the regular expression is wrong: {error}") from error


OPERATORS: dict[str, Callable[..., Datum]] = {
    "add": _integers(operator.add),
    "sub": _integers(operator.sub),
    "mul": _integers(operator.mul),
    "div": _integers(_divide),
    "and": _integers(operator.and_),
    "or": _integers(operator.or_),
    "xor": _integers(operator.xor),
    "shl": _integers(lambda a, b: a << min(b, 64)),
    "sra": _integers(operator.rshift),
    "srl": _integers(lambda a, b: a % (1 << 64) >> b),
    "logtwo": _log2,
    "not": lambda a: int(not expect(a, int)),
    "eq": lambda a, b: int(same(a, b)),
    "ne": lambda a, b: int(not same(a, b)),
    "lt": lambda a, b: int(_order(a, b) < 0),
    "le": lambda a, b: int(_order(a, b) <= 0),
    "gt": lambda a, b: int(_order(a, b) > 0),
    "ge": lambda a, b: int(_order(a, b) >= 0),
    "size": _size,
    "empty": lambda a: int(_size(a) == 0),
    "initialized": lambda a: int(a is not None),
    "repr": spell,
    "head": lambda a: _not_empty(a)[0],
    "tail": lambda a: _not_empty(a)[1:],
    "range": _range,
    "listconcat": lambda *lists: tuple(item for each in lists for item in items(each)),
    "listsplat": lambda a, count: (a,) * bounded(expect(count, int)),
    "listremove": lambda a, b: tuple(x for x in items(a) if not any(same(x, y) for y in items(b))),
    "listflatten": lambda a: tuple(y for x in items(a) for y in (x if type(x) is tuple else (x,))),
    "strconcat": lambda *texts: "".join(expect(text, str) for text in texts),
    "interleave": lambda a, joint: expect(joint, str).join(map(as_text, items(a))),
    "subst": _substitute,
    "substr": _substring,
    "find": lambda a, b, start=0: expect(a, str).find(expect(b, str), expect(start, int)),
    "match": _match,
    "tolower": lambda a: expect(a, str).lower(),
    "toupper": lambda a: expect(a, str).upper(),
    "con": _concatenate,
    "getdagop": lambda a: expect(a, Dag).operator.value,
    "getdagopname": lambda a: expect(a, Dag).operator.name,
    "setdagop": lambda a, value: _with_operator(a, value, expect(a, Dag).operator.name),
    "setdagopname": lambda a, n: _with_operator(a, expect(a, Dag).operator.value, expect(n, str)),
    "getdagarg": lambda a, key: _entry(a, key).value,
    "getdagname": lambda a, key: _entry(a, key).name,
    "setdagarg": lambda a, key, value: _with_entry(a, key, replace(_entry(a, key), value=value)),
    "setdagname": lambda a, key, name: _with_entry(a, key, replace(_entry(a, key), name=name)),
}
