"""Gives each `%name` its value while a module is read, also before its definition."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from irstep.ir.core import Block, Value
from irstep.ir.errors import InputError, Source
from irstep.ir.types import TextType, Type

UNKNOWN = TextType("!irstep.unknown")
"""The type of an opaque op's value, when neither its text nor any use tells."""


class Names:
    def __init__(self, source: Source, start: int, end: int) -> None:
        self.source = source
        self.presumed: set[Value] = set()
        """Values of opaque ops, whose type the first use that states one decides."""
        self._span = start, end
        self.values: dict[str, Value] = {}
        self.saw_forward_use = False
        self._offsets: dict[Value, int] = {}
        self._shadowed: dict[str, Value | None] = {}
        self._pending: dict[str, Value] = {}
        self._invented: dict[str, int] = {}
        self._nowhere = Block()

    @contextmanager
    def region(self, isolated: bool) -> Iterator[None]:
        """Names defined within end with it. An isolated region sees none from outside."""
        outer = self.values, self._pending, self._shadowed
        self._shadowed = {}
        if isolated:
            self.values, self._pending = {}, {}
        yield
        if isolated:
            self._check_resolved()
        else:
            for name, value in self._shadowed.items():
                if value is None:
                    del self.values[name]
                else:
                    self.values[name] = value
        self.values, self._pending, self._shadowed = outer

    def define(self, value: Value, name: str, offset: int) -> None:
        value.name = name
        key = name.removesuffix("#0")
        if key in self._shadowed:
            line = self._line(self.values[key])
            raise InputError(
                f"{key} is already defined on line {line}", self.source, offset, len(key)
            )
        self._shadowed[key] = self.values.get(key)
        self.values[key] = value
        self._offsets[value] = offset
        if self._pending and (early := self._pending.pop(key, None)):
            if early not in self.presumed and not self._agrees(value, early.type):
                raise self._mismatch(name, early.type, value, self._offsets[early])
            for user in early.users:
                user.operands = tuple(value if v is early else v for v in user.operands)
                user.link()

    def resolve(self, name: str, type_: Type | None, offset: int) -> Value:
        """The value `name`, used as `type_` if that is given."""
        key = name.removesuffix("#0")
        value = self.values.get(key) or self._pending.get(key)
        if value is None:
            self.saw_forward_use = True
            value = self._pending[key] = Value(type_ or UNKNOWN, self._nowhere, 0, name)
            if type_ is None:
                self.presumed.add(value)
            self._offsets[value] = offset
        elif type_ is not None and not self._agrees(value, type_):
            raise self._mismatch(name, type_, value, offset)
        return value

    def knows(self, name: str) -> bool:
        return name.removesuffix("#0") in self.values

    def _agrees(self, value: Value, type_: Type) -> bool:
        if value in self.presumed:
            self.presumed.remove(value)
            value.type = type_
        return value.type is type_ or value.type == type_

    def unused(self, stem: str) -> str:
        """A name that the text does not have, for a value that the text does not name."""
        if stem not in self._invented:
            taken = re.compile(rf"%{stem}_(\d{{1,18}})").findall(self.source.text, *self._span)
            self._invented[stem] = max(map(int, taken), default=-1)
        self._invented[stem] += 1
        return f"%{stem}_{self._invented[stem]}"

    def _line(self, value: Value) -> int:
        return self.source.position(self._offsets[value])[0]

    def _mismatch(self, name: str, used: Type, value: Value, offset: int) -> InputError:
        verb = "uses" if value.owner is self._nowhere else "defines"
        message = (
            f"{name} is used as {used}, but line {self._line(value)} {verb} it as {value.type}"
        )
        return InputError(message, self.source, offset, len(name))

    def _check_resolved(self) -> None:
        for value in self._pending.values():
            message = f"{value.name} is not defined"
            raise InputError(message, self.source, self._offsets[value], len(value.name))
