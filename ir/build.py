"""Builds detached ops from Python values, with result types from the ops' type rules."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from .attributes import (
    Attribute,
    BoolAttr,
    FloatAttr,
    IntAttr,
    ListAttr,
    StringAttr,
    TypeAttr,
)
from .core import NO_ATTRIBUTES, Op, Region, Value
from .dense import DenseAttr, ValuesUnknownError
from .dialects import definitions
from .dialects.definition import InvalidOpError, OpDef
from .dialects.runtime import UnsupportedError
from .elements import Array, dtype_of, element_of
from .syntax.forms import form_for
from .types import F32, I1, I32, Type, tensor

Literal: TypeAlias = "bool | int | float | complex | Array | np.generic | Sequence[Literal]"
Operand: TypeAlias = "Value | Literal"
"""A value, or Python data that becomes a constant."""
AttributeLike: TypeAlias = (
    "Attribute | bool | int | float | str | Type | Array | Sequence[AttributeLike]"
)

_CONSTANT_OPS = {
    "tf": "tf.Const",
    "stablehlo": "stablehlo.constant",
    "mhlo": "mhlo.constant",
    "chlo": "stablehlo.constant",
}
_HLO_SIGNS = ("add", "subtract", "multiply", "divide", "negate")
_ARITHMETIC = {
    dialect: dict(zip(("+", "-", "*", "/", "neg"), names, strict=True))
    for dialect, names in {
        "tf": ("AddV2", "Sub", "Mul", "RealDiv", "Neg"),
        "tfl": ("add", "sub", "mul", "div", "neg"),
        "stablehlo": _HLO_SIGNS,
        "mhlo": _HLO_SIGNS,
    }.items()
}
_CUSTOM_BY_DEFAULT = frozenset({"func.func", "func.return", "func.call", "arith.constant"})
_REMEMBERED = 4096
_ELEMENTWISE_TYPES: dict[tuple[object, ...], tuple[list[Type], list[Type] | None]] = {}
"""Operand and result types by signature. Hashing a type costs more than its rule, so the key has
their identities, and the entry keeps them alive."""


def to_attribute(value: AttributeLike) -> Attribute:
    """Python data as an attribute. An int is an i64 and a float an f32, as in the tf dialect."""
    if isinstance(value, Attribute):
        return value
    if isinstance(value, np.generic):
        return to_attribute(value.item())
    if isinstance(value, bool):
        return BoolAttr(value)
    if isinstance(value, int):
        return IntAttr(value)
    if isinstance(value, float):
        return FloatAttr(value)
    if isinstance(value, str):
        return StringAttr(value)
    if isinstance(value, Type):
        return TypeAttr(value)
    if isinstance(value, np.ndarray):
        return dense(value)
    return ListAttr(tuple(map(to_attribute, value)))


def dense(values: Literal, element: Type | None = None) -> DenseAttr:
    """Python data as a tensor constant. Plain ints are i32 and plain floats f32."""
    array = np.asarray(values)
    if element is None and isinstance(values, np.ndarray | np.generic):
        element = element_of(array.dtype)
    elif element is None:
        plain = {"b": I1, "i": I32, "f": F32 if array.size else I32}
        element = plain.get(array.dtype.kind) or element_of(array.dtype)
    if element.is_integer and array.dtype.kind == "f" and (array != np.trunc(array)).any():
        raise InvalidOpError(f"the constant {values} cannot be held by {element}")
    with np.errstate(all="ignore"):
        stored = array.astype(dtype_of(element), copy=False)
    return DenseAttr(tensor(array.shape, element), np.broadcast_to(stored, stored.shape))


def constant(
    values: Literal | DenseAttr, element: Type | None = None, dialect: str = "tf"
) -> Value:
    """A constant, as the op that `dialect` uses for one."""
    attribute = values if isinstance(values, DenseAttr) else dense(values, element)
    name = _CONSTANT_OPS.get(dialect, "arith.constant")
    return build(name, (), {"value": attribute}, [attribute.type]).result


def build(
    name: str,
    operands: Iterable[Operand] = (),
    attributes: Mapping[str, AttributeLike] | None = None,
    types: Sequence[Type] | None = None,
    regions: Iterable[Region] = (),
) -> Op:
    """A detached op. Without `types`, its type rule gives them; raises InvalidOpError if not.

    Python data among the operands becomes a constant: for an elementwise op, of the other
    operands' element type.
    """
    definition = definitions().get(name)
    given = list(operands)
    values = [operand for operand in given if isinstance(operand, Value)]
    if len(values) < len(given):
        typed, dialect = [value.type for value in values], name.partition(".")[0]
        element = typed[-1].element if typed and definition and definition.elementwise else None
        values = [
            item if isinstance(item, Value) else _constant_beside(item, element, typed, dialect)
            for item in given
        ]
    merged = {**(definition.defaults if definition else {}), **(attributes or {})}
    entries = {key: to_attribute(value) for key, value in merged.items()}
    form = form_for(name) if name in _CUSTOM_BY_DEFAULT else None
    op = Op(name, values, (), entries or NO_ATTRIBUTES, regions=regions, spelling=form and form[1])
    if types is None:
        types = inferred_types(op)
    if types is None:
        raise InvalidOpError(f"the result type of {name} is not known here; state it with type=…")
    op.results = tuple([Value(type_, op, index) for index, type_ in enumerate(types)])
    return op


def _constant_beside(
    values: Literal, element: Type | None, others: Sequence[Type], dialect: str
) -> Value:
    if isinstance(values, np.ndarray | np.generic):
        element = None
    attribute = dense(values, element)
    shape = others[-1].static_shape if element is not None else None
    # These dialects do not broadcast, so a scalar becomes a splat.
    if dialect in ("stablehlo", "mhlo") and shape and attribute.type.rank == 0:
        type_ = tensor(shape, attribute.type.element)
        attribute = DenseAttr(type_, np.broadcast_to(attribute.array(), shape))
    return constant(attribute, dialect=dialect)


def inferred_types(op: Op) -> list[Type] | None:
    """The result types by the op's type rule; None if it has none or cannot tell."""
    definition = definitions().get(op.name)
    if definition is None or op.opaque:
        return None
    if not definition.elementwise or op.regions:
        return _inferred(definition, op)
    given = [operand.type for operand in op.operands]
    key = (op.name, *map(id, given), *op.attributes.items())
    if (known := _ELEMENTWISE_TYPES.get(key)) is None:
        if len(_ELEMENTWISE_TYPES) > _REMEMBERED:
            _ELEMENTWISE_TYPES.clear()
        types = _inferred(definition, op)
        shared = types and [given[given.index(t)] if t in given else t for t in types]
        known = _ELEMENTWISE_TYPES[key] = given, shared
    return known[1] and list(known[1])


def _inferred(definition: OpDef, op: Op) -> list[Type] | None:
    try:
        types = definition.infer(op)
    except (UnsupportedError, ValuesUnknownError):
        return None
    except (IndexError, ValueError, TypeError, ZeroDivisionError) as error:
        # A rule unpacks the operands and dimensions that a well-formed op has.
        raise InvalidOpError(f"its operands or attributes do not fit it ({error})") from error
    return None if types is None else [types] if isinstance(types, Type) else list(types)


def arithmetic(sign: str, *operands: Operand) -> Value:
    """`a + b` and the like, in the dialect of the ops that make or use the operands; else tf."""
    values = [operand for operand in operands if isinstance(operand, Value)]
    makers = (value.op for value in values if value.op is not None)
    found = next((op for op in makers if op.dialect in _ARITHMETIC), None)
    users = (user for value in values for user in value.users)
    found = found or next((op for op in users if op.dialect in _ARITHMETIC), None)
    dialect = found.dialect if found else "tf"
    return build(f"{dialect}.{_ARITHMETIC[dialect][sign]}", operands).result
