"""What a rule's conditions mention: the numbers, words and ops that are worth trying."""

from __future__ import annotations

import inspect
import math
import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from types import CodeType, FunctionType

from irstep.ir.attributes import Attribute
from irstep.ir.dialects import definitions
from irstep.rewrites.rules.pattern import Var
from irstep.rewrites.rules.rule import Condition
from irstep.rewrites.rules.signatures import table

_NUMBER = r"(?<![\w$.])-?\d+\.?\d*(?:[eE][-+]?\d+)?"
_SPECIAL = {"NegInf": -math.inf, "Infinity": math.inf, "Zero": 0.0, "One": 1.0}
_REACH = 3
_SIZE_LIMITS = 1 << 16
"""A larger integer in Python code limits a size. As a value, it would only cancel in sums."""


@dataclass(frozen=True)
class Hints:
    """`names` holds every word, and so the variables that are spoken of."""

    numbers: tuple[float, ...] = ()
    lists: tuple[tuple[float, ...], ...] = ()
    names: tuple[str, ...] = ()
    ops: tuple[str, ...] = ()


@cache
def hints_in(text: str) -> Hints:
    numbers = [float(found) for found in re.findall(_NUMBER, text)]
    numbers += [number for word, number in _SPECIAL.items() if word in text]
    lists = (re.findall(_NUMBER, found) for found in re.findall(r"[{(]([-\d.,ef ]+)[})]", text))
    names = dict.fromkeys(re.findall(r"[A-Za-z_][\w.]*", text))
    classes = (f"{scope}_{name}" for scope, name in re.findall(r"(\w+)::(\w+Op)\b", text))
    ops = [*filter(None, (_ops_by_class().get(name.lower()) for name in classes)), *names]
    return Hints(
        tuple(dict.fromkeys(numbers)),
        tuple(dict.fromkeys(tuple(map(float, found)) for found in lists if found)),
        tuple(names),
        tuple(dict.fromkeys(name for name in ops if name in definitions())),
    )


@cache
def _ops_by_class() -> dict[str, str]:
    return {name.lower(): line.split()[0] for name, line in table().items()}


class RuleHints:
    """Those of all conditions together, and those of the ones that speak of each variable."""

    def __init__(self, conditions: Iterable[Condition]) -> None:
        self._texts = [f"{c.name} {c.code or ' '.join(_mentioned(c.test))}" for c in conditions]
        self.all = hints_in(" ".join(self._texts))
        self._by_variable: dict[Var | None, Hints] = {None: Hints()}
        self.constants: dict[Hashable, Attribute | None] = {}
        """Those that were found to meet a constraint of the pattern."""
        self.accepted: dict[Hashable, list[Attribute | None]] = {}
        """Of the options for an attribute, those that its constraint takes."""

    def of(self, variable: Var | None) -> Hints:
        if variable not in self._by_variable:
            own = (text for text in self._texts if str(variable) in hints_in(text).names)
            self._by_variable[variable] = hints_in(" ".join(own))
        return self._by_variable[variable]


def _mentioned(item: object, reach: int = _REACH) -> Iterator[str]:
    """The literals and variables that a Python function holds, or names in its own module."""
    inner: Iterable[object] = ()
    if isinstance(item, int) and item > _SIZE_LIMITS:
        return
    if isinstance(item, int | float | str | Var):
        yield str(item).replace("-inf", "NegInf")
    elif isinstance(item, tuple | list | set | frozenset):
        yield f"({', '.join(sorted(text for each in item for text in _mentioned(each, 0)))})"
    elif isinstance(item, CodeType):
        inner = item.co_consts
    elif isinstance(item, FunctionType) and ".tablegen" not in (item.__module__ or ""):
        function = inspect.unwrap(item)
        found = inspect.getclosurevars(function)
        held = (*found.nonlocals.values(), *found.globals.values(), *(function.__defaults__ or ()))
        inner = [
            each
            for each in (function.__code__, *held)
            if not isinstance(each, FunctionType) or each.__module__ == function.__module__
        ]
    for each in inner if reach else ():
        yield from _mentioned(each, reach - 1)
