"""Builds detached ops from Python values, with result types from the ops' type rules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from .attributes import Attribute, BoolAttr, FloatAttr, IntAttr, ListAttr, StringAttr, TypeAttr
from .core import NO_ATTRIBUTES, USUAL_SPELLING, Op, Region, Value
from .dense import DenseAttr
from .dialects import definitions, has
from .dialects.definition import InvalidOpError, OpDef
from .dialects.runtime import UnsupportedError
from .elements import Array, dtype_of, element_of
from .errors import ValuesUnknownError
from .traits import Trait
from .types import (
    F32,
    I1,
    I32,
    NONE,
    STRING,
    ComplexType,
    ScalarType,
    TensorType,
    Type,
    VectorType,
    tensor,
)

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
_ARITHMETIC_OF = {"chlo": "stablehlo", "math": "arith"}
_ARITH_INTEGER = {"+": "arith.addi", "-": "arith.subi", "*": "arith.muli", "neg": "arith.subi"}
_ARITH_FLOAT = {
    sign: f"arith.{name}f"
    for sign, name in {"+": "add", "-": "sub", "*": "mul", "/": "div", "neg": "neg"}.items()
}
_TENSOR_DIALECTS = ("tf.", "tfl.", "stablehlo.", "mhlo.", "chlo.")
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
        stored = array.astype(dtype_of(element), copy=False).view()
    stored.setflags(write=False)
    return DenseAttr(tensor(array.shape, element), stored)


def constant_op_of(dialect: str) -> str:
    return _CONSTANT_OPS.get(dialect, "arith.constant")


def constant(
    values: Literal | DenseAttr, element: Type | None = None, dialect: str = "tf"
) -> Value:
    """A constant, as the op that `dialect` uses for one."""
    attribute = values if isinstance(values, DenseAttr) else dense(values, element)
    return build(constant_op_of(dialect), (), {"value": attribute}, [attribute.type]).result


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
        other = values[-1].type if values and definition and definition.elementwise else None
        if "select" in name.lower() and len(values) == 1 and values[0] is given[0]:
            other = None
        values = [
            item if isinstance(item, Value) else _constant_beside(item, name, other)
            for item in given
        ]
    if types is None and name.startswith(_TENSOR_DIALECTS):
        for value in values:
            if isinstance(value.type, ScalarType) and value.type != NONE:
                raise InvalidOpError(f"{name} takes tensors, not {value.type}")
    entries = NO_ATTRIBUTES
    if attributes or (definition and definition.defaults):
        merged = {**(definition.defaults if definition else {}), **(attributes or {})}
        entries = {key: to_attribute(value) for key, value in merged.items()}
    spelling = USUAL_SPELLING if name in _CUSTOM_BY_DEFAULT else None
    op = Op(name, values, (), entries, regions=regions, spelling=spelling)
    if types is None:
        types = inferred_types(op)
    if types is None:
        raise InvalidOpError(f"the result type of {name} is not known here; state it with type=…")
    op.results = tuple([Value(type_, op, index) for index, type_ in enumerate(types)])
    return op


def _constant_beside(values: Literal, name: str, other: Type | None) -> Value:
    """A constant to be an operand of the op `name`, with the element type of `other` if given."""
    dialect, array = name.partition(".")[0], np.asarray(values)
    is_typed = isinstance(values, np.ndarray | np.generic)
    if other is None or (is_typed and not _is_of_kind(array, other)):
        if not is_typed and dialect not in (*_CONSTANT_OPS, "tfl", "shape"):
            raise InvalidOpError(f"{name} does not tell the type of {values}; build its constant")
        return constant(values, dialect=dialect)
    element = other.element
    if not isinstance(element, ScalarType | ComplexType) and element != STRING:
        raise InvalidOpError(f"{values} cannot be made a constant of type {other}")
    attribute = dense(values, element)
    if element.is_integer and not _is_held(array, attribute.array(), element):
        raise InvalidOpError(f"the constant {values} cannot be held by {element}")
    if isinstance(other, ScalarType) and array.ndim == 0 and dialect in ("arith", "math"):
        number = attribute.array().item()
        scalar = FloatAttr(float(number), other) if other.is_float else IntAttr(int(number), other)
        return build("arith.constant", (), {"value": scalar}, [other]).result
    # These dialects do not broadcast, so a scalar becomes a splat.
    shape = other.static_shape
    if dialect in ("stablehlo", "mhlo", "arith", "math") and shape and array.ndim == 0:
        attribute = DenseAttr(tensor(shape, element), np.broadcast_to(attribute.array(), shape))
    return constant(attribute, dialect=dialect)


def _is_of_kind(array: Array, type_: Type) -> bool:
    """NumPy data takes an operand's width, but stays a mask, an index or a float."""
    if type_.is_float:
        return array.dtype.kind == "f"
    return type_.is_integer and type_.element != I1 and array.dtype.kind in "iu"


def _is_held(given: Array, stored: Array, element: Type) -> bool:
    """As in MLIR, an integer type takes its bits read either way: -1 and 255 both fit 8 bits."""
    bits = 1 if element == I1 else 8 * stored.itemsize
    return not given.size or -(1 << bits - 1) <= int(given.min()) <= int(given.max()) < 1 << bits


def inferred_types(op: Op) -> list[Type] | None:
    """The result types by the op's type rule; None if it has none or cannot tell."""
    definition = definitions().get(op.name)
    if definition is None or op.opaque:
        return None
    if not definition.elementwise or op.regions:
        return _inferred(definition, op)
    signature: list[object] = [op.name, *op.attributes.items()]
    for operand in op.operands:
        signature.append(id(operand.type))
    if (known := _ELEMENTWISE_TYPES.get(key := tuple(signature))) is None:
        given = [operand.type for operand in op.operands]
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
    """`a + b` and the like, in the dialect of the operands; raises InvalidOpError if none is."""
    values = [operand for operand in operands if isinstance(operand, Value)]
    type_ = values[0].type
    dialect = _dialect_of(values) if isinstance(type_, TensorType) else "arith"
    if dialect in _ARITHMETIC:
        return build(f"{dialect}.{_ARITHMETIC[dialect][sign]}", operands).result
    is_vector = isinstance(type_, VectorType) and all(value.type == type_ for value in values)
    types = [type_] if is_vector else None
    is_arith = dialect == "arith" and (is_vector or isinstance(type_, ScalarType | TensorType))
    if is_arith and type_.is_float:
        return build(_ARITH_FLOAT[sign], operands, types=types).result
    # An integer of arith has no sign, so it does not tell divsi from divui.
    if is_arith and type_.is_integer and str(type_.element)[0] == "i" and sign != "/":
        operands = (0, *operands) if sign == "neg" else operands
        return build(_ARITH_INTEGER[sign], operands, types=types).result
    where = f" in {dialect}" if dialect else ""
    raise InvalidOpError(f"no one op is known for '{sign}' on {type_}{where}; name the op instead")


def _dialect_of(values: Sequence[Value]) -> str | None:
    """That of the ops that make or use `values`, or else of others in their function."""
    foreign = None
    for op in _neighbours(values):
        # A gradient's placeholder names the op that it stands for, and tf ops sum its results.
        name = str(op.attr("op")) if op.dialect == "grad" else op.name
        dialect = name.partition(".")[0]
        dialect = _ARITHMETIC_OF.get(dialect, dialect)
        if dialect in _ARITHMETIC:
            return dialect
        if op.dialect == "grad":
            return "tf"
        if dialect == "arith":
            is_beside = any(value in op.operands or value in op.results for value in values)
            if is_beside and not has(op, Trait.CONSTANT):
                return dialect
        elif dialect != "func":
            foreign = foreign or dialect
    return foreign


def _neighbours(values: Sequence[Value]) -> Iterator[Op]:
    """Nearest first. A constant comes late, as one dialect often takes another's."""
    makers = [value.op for value in values if value.op is not None]
    yield from (op for op in makers if not has(op, Trait.CONSTANT))
    yield from (user for value in values for user in value.users)
    yield from makers
    for value in values:
        owner = value.block.parent if value.block else None
        yield from (owner.function or owner).walk() if owner else ()
