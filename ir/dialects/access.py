"""Typed access to an op's attributes and constant operands, for kernels and rules."""

from __future__ import annotations

from collections.abc import Collection
from functools import lru_cache
from typing import TypeVar

import numpy as np

from irstep.ir.attributes import FloatAttr, IntAttr, Plain
from irstep.ir.core import Op, Value
from irstep.ir.dense import DenseAttr, ElementsAttr
from irstep.ir.elements import Array
from irstep.ir.errors import ValuesUnknownError
from irstep.ir.terms.attributes import EnumAttr
from irstep.ir.traits import Trait, hlo
from irstep.ir.types import Shape, Type

from . import has
from .definition import InvalidOpError

T = TypeVar("T", int, float, str, bool)
_BROADCASTS = hlo("broadcast_in_dim")


def _required(op: Op, name: str, default: Plain | None) -> Plain:
    value = op.attr(name, default)
    if value is None:
        raise InvalidOpError(f"{op.name} lacks the attribute {name}")
    return value


def _checked(op: Op, name: str, default: T | None, kind: type[T]) -> T:
    value = _required(op, name, default)
    if isinstance(value, kind) or (isinstance(value, int) and kind is not str):
        return kind(value)
    raise InvalidOpError(f"{name} of {op.name} is {value}, needs to be of type {kind.__name__}")


def int_attr(op: Op, name: str, default: int | None = None) -> int:
    return _checked(op, name, default, int)


def float_attr(op: Op, name: str, default: float | None = None) -> float:
    return _checked(op, name, default, float)


def bool_attr(op: Op, name: str, default: bool | None = None) -> bool:
    return _checked(op, name, default, bool)


def str_attr(op: Op, name: str, default: str | None = None) -> str:
    """A string, or the name of a symbol."""
    return _checked(op, name, default, str)


def enum_attr(op: Op, name: str, cases: Collection[str], default: str | None = None) -> str:
    """The case of an enum written as `#stablehlo<comparison_direction LT>` or as `"LT"`."""
    value = _required(op, name, default)
    case = value.case if isinstance(value, EnumAttr) else value
    if not isinstance(case, str) or case not in cases:
        raise InvalidOpError(
            f"{name} of {op.name} is {value}, needs to be one of {', '.join(cases)}"
        )
    return case


def ints_attr(op: Op, name: str, default: tuple[int, ...] | None = None) -> tuple[int, ...]:
    """Integers written as `[1, 2]`, `array<i64: 1, 2>` or `dense<[1, 2]>`; flattened."""
    value = _required(op, name, default)
    if isinstance(value, ElementsAttr) and value.type.is_integer:
        return tuple(int(item) for item in value.array().reshape(-1))
    if isinstance(value, tuple) and all(isinstance(item, int) for item in value):
        return tuple(item for item in value if isinstance(item, int))
    raise InvalidOpError(f"{name} of {op.name} is {value}, needs to be a list of integers")


def type_attr(op: Op, name: str) -> Type:
    value = _required(op, name, None)
    if not isinstance(value, Type):
        raise InvalidOpError(f"{name} of {op.name} is {value}, needs to be a type")
    return value


def constant_attr(op: Op) -> ElementsAttr | None:
    """The value of a constant op, a scalar one too; None for any other op."""
    value = op.attributes.get(op.value_key) if has(op, Trait.CONSTANT) else None
    if isinstance(value, IntAttr | FloatAttr):
        return DenseAttr(value.type, str(value).partition(" : ")[0])
    return value if isinstance(value, ElementsAttr) else None


def maker_of(value: Value) -> Op | None:
    """The op behind `value`, looking through Identity."""
    op, seen = value.op, set()
    while op is not None and has(op, Trait.IDENTITY) and op.operands and op not in seen:
        seen.add(op)
        op = op.operands[0].op
    return op


def broadcast_constant(op: Op) -> Op | None:
    """If `op` is a well-formed `broadcast_in_dim` of a constant op, that op."""
    if op.name not in _BROADCASTS or len(op.operands) != 1 or len(op.results) != 1:
        return None
    source, have, want = op.operands[0].op, op.operands[0].type.shape, op.result.type.static_shape
    if source is None or not has(source, Trait.CONSTANT) or have is None or want is None:
        return None
    return source if _spreads(have, want, ints_attr(op, "broadcast_dimensions", ())) else None


@lru_cache(maxsize=1024)
def _spreads(have: Shape, want: Shape, axes: tuple[int, ...]) -> bool:
    if len(have) != len(axes) or len(set(axes) & set(range(len(want)))) != len(axes):
        return False
    return all(size in (1, want[axis]) for size, axis in zip(have, axes, strict=True))


def constant_of(value: Value) -> Array | None:
    """The values behind `value` if a constant op gives it, directly, through `tf.Identity` or
    through `broadcast_in_dim`."""
    op = maker_of(value)
    if op is not None and (source := broadcast_constant(op)):
        values, shape = constant_of(source.result), op.result.type.static_shape or ()
        axes = ints_attr(op, "broadcast_dimensions", ())
        new = [axis for axis in range(len(shape)) if axis not in axes]
        if values is None:
            return None
        return np.broadcast_to(np.expand_dims(values.transpose(np.argsort(axes)), new), shape)
    attribute = None if op is None else constant_attr(op)
    try:
        return None if attribute is None else attribute.array()
    except ValuesUnknownError:
        return None


def splat_of(value: Value) -> Array | None:
    """The one element of `constant_of`, if all are the same to the bit. Nothing is broadcast."""
    op = maker_of(value)
    attribute = op and constant_attr(broadcast_constant(op) or op)
    try:
        return attribute.splat if op and attribute and op.result.type.size != 0 else None
    except ValuesUnknownError:
        return None


def constant_ints(value: Value) -> tuple[int, ...] | None:
    """`constant_of` for a shape or a list of axes; flattened."""
    values = constant_of(value) if value.type.is_integer else None
    return None if values is None else tuple(int(item) for item in values.reshape(-1))


def is_training(op: Op) -> bool:
    return bool_attr(op, "is_training", True)
