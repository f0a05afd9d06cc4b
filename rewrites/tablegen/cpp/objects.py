"""What C++ expressions compute with, beyond the IR's own values, ops, types and attributes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from irstep.ir.attributes import ArrayAttr, Attribute, BoolAttr, FloatAttr, IntAttr, ListAttr
from irstep.ir.core import Op, Value
from irstep.ir.dense import ElementsAttr
from irstep.ir.elements import Array, compact, float_limits, is_float
from irstep.ir.types import I1, ScalarType, Shape, Type, short_type

from .integers import Width, ap_int, undefined

T = TypeVar("T")
DYNAMIC = -(1 << 63)
"""How C++ sees a dimension that is `?`."""


class Ambient:
    """A builder, a context or a location. They are left out of a helper's arguments."""


AMBIENT = Ambient()


@dataclass
class OutParameter:
    """What `$0` is in a source pattern's `NativeCodeCall`: the helper sets `value`."""

    value: Value | Attribute | None = None


@dataclass(frozen=True)
class OpOperand:
    owner: Op
    number: int


class EnumCase(str):
    """The case of an enum, as the IR spells it."""

    __slots__ = ("number",)
    number: int | None

    @staticmethod
    def of(spelling: str, number: int | None = None) -> EnumCase:
        made = EnumCase(spelling)
        made.number = number
        return made


class APFloat(float):
    """An `APFloat`: it knows the largest number of its type."""

    largest: float = float(np.finfo(np.float64).max)


@dataclass(frozen=True, eq=False)
class Elements:
    """`getValues<T>()`. A splat is never expanded. Integers are of `width`, or else `APInt`s."""

    values: Array
    element: Type
    as_attributes: bool
    width: Width | None = None

    def __len__(self) -> int:
        return self.values.size

    def __getitem__(self, index: int) -> object:
        item = self.values.flat[index]
        item = item.item() if isinstance(item, np.generic) else item
        if self.as_attributes:
            return scalar_attribute(item, self.element)
        if is_float(self.values.dtype):
            item = APFloat(item)
            item.largest = float(float_limits(self.values.dtype).max)
        elif isinstance(item, int) and not isinstance(item, bool):
            return self.width.of(item) if self.width else ap_int(item, bits_of(self.element))
        return item

    def distinct(self) -> Iterable[object]:
        few = replace(self, values=compact(self.values))
        return map(few.__getitem__, range(len(few)))


@dataclass(frozen=True)
class CppIterator:
    """An iterator."""

    over: Sequence[object] | Elements
    position: int


def describe(thing: object) -> str:
    if isinstance(thing, Value):
        return f"{thing.name or 'a new value'} ({short_type(thing.type)})"
    if isinstance(thing, tuple):
        return f"[{', '.join(map(describe, thing))}]"
    if isinstance(thing, ElementsAttr):
        return thing.brief(40)
    return "absent" if thing is None else thing.name if isinstance(thing, Op) else str(thing)[:60]


def need(thing: object, kind: type[T]) -> T:
    if not isinstance(thing, kind):
        raise undefined(f"{describe(thing)} is used as {kind.__name__}")
    return thing


def value_of(thing: object) -> Value:
    """As in C++, an op with one result stands for it."""
    if isinstance(thing, Op) and len(thing.results) == 1:
        return thing.result
    return need(thing[0] if isinstance(thing, tuple) and len(thing) == 1 else thing, Value)


def op_of(thing: object) -> Op:
    thing = thing[0] if isinstance(thing, tuple) and thing else thing
    return need(thing.op if isinstance(thing, Value) else thing, Op)


def type_of(thing: object) -> Type:
    if isinstance(thing, Type):
        return thing
    if isinstance(thing, ElementsAttr | IntAttr | FloatAttr):
        return thing.type
    return I1 if isinstance(thing, BoolAttr) else value_of(thing).type


def shape_of(thing: object) -> Shape:
    shape = type_of(thing).shape
    if shape is None:
        raise undefined(f"the shape of {describe(thing)} is read without a rank")
    return shape


def dims_of(thing: object) -> tuple[int, ...]:
    """The shape as C++ has it."""
    return tuple(DYNAMIC if dim is None else dim for dim in shape_of(thing))


def static_shape_of(thing: object) -> tuple[int, ...]:
    shape = type_of(thing).static_shape
    if shape is None:
        raise undefined(f"the size of {describe(thing)} is read, but is not static")
    return shape


def range_of(thing: object) -> Sequence[object] | Elements:
    """A lone value is a range too: an op's variadic results are bound as one."""
    if isinstance(thing, tuple | str | Elements):
        return thing
    if isinstance(thing, ListAttr):
        return thing.items
    if isinstance(thing, ArrayAttr):
        return thing.values
    if isinstance(thing, ElementsAttr):
        return Elements(thing.array(), thing.type.element, as_attributes=False)
    return (need(thing, Value),)


def item_of(thing: object, index: int) -> object:
    items = range_of(thing)
    if not 0 <= index < len(items):
        raise undefined(f"item {index} of {len(items)} is read")
    return items[index]


def plain(thing: object) -> object:
    return thing.plain if isinstance(thing, Attribute) else thing


def integer(thing: object) -> int:
    return int(need(plain(thing), int))


def scalar_attribute(number: object, type_: Type) -> Attribute:
    number = plain(number)
    if not isinstance(number, int | float):
        raise undefined(f"{describe(number)} is used as a number")
    if type_ == I1:
        return BoolAttr(bool(number))
    if type_.is_float:
        return FloatAttr(float(number), type_)
    return IntAttr(
        Width(bits_of(type_), not str(type_).startswith("u")).wrapped(int(number)), type_
    )


def bits_of(type_: Type) -> int:
    """An `index` is stored in 64."""
    return need(type_.stored_as, ScalarType).bits or 64


def number_in(attribute: IntAttr | BoolAttr) -> int:
    """The `APInt` that it holds. A bool serves as one of one bit."""
    if isinstance(attribute, BoolAttr):
        return attribute.value
    return ap_int(attribute.value, bits_of(attribute.type))
