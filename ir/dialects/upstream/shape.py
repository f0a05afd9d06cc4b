"""The shape dialect, with which HLO legalization computes dynamic shapes and guards them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr, int_attr, ints_attr, str_attr
from irstep.ir.dialects.array.operands import ints
from irstep.ir.dialects.constants import yield_operands
from irstep.ir.dialects.definition import Effect, InvalidOpError, Quantized, define
from irstep.ir.dialects.hlo.computation import yielded_types
from irstep.ir.dialects.hlo.control import scalar
from irstep.ir.dialects.hlo.sizes import static
from irstep.ir.dialects.runtime import Call, Datum, DomainError, Handle
from irstep.ir.dialects.shapes import broadcast_shapes, no_results, shape_text, stated_types
from irstep.ir.types import I1, INDEX, TextType, Type, tensor

Dims = tuple[int, ...]
Formula = Callable[..., int | Dims]

_WITNESS = TextType("!shape.witness")


@dataclass(frozen=True)
class ShapeValue(Handle):
    """A `!shape.shape`, or with one entry a `!shape.size`."""

    dims: Dims


@dataclass(frozen=True)
class ShapeWitness(Handle):
    """The outcome of a constraint: why it fails, or None."""

    failure: str | None


def _dims(value: Datum) -> Dims:
    if isinstance(value, ShapeValue):
        return value.dims
    if isinstance(value, Handle):
        raise InvalidOpError("an operand is neither a shape nor a size")
    return ints(value)


def _held(call: Call, value: int | Dims, index: int = 0) -> Datum:
    """A size or a shape, in the form that the result's type asks for."""
    if isinstance(call.op.results[index].type, TextType):
        return ShapeValue(value if isinstance(value, tuple) else (value,))
    return np.array(value, np.int64)


def _broadcast(*shapes: Dims) -> Dims:
    try:
        return static(broadcast_shapes(*shapes))
    except InvalidOpError as error:
        raise DomainError(str(error)) from None


def _broadcast_failure(*shapes: Dims) -> str | None:
    try:
        broadcast_shapes(*shapes)
    except InvalidOpError as error:
        return str(error)
    return None


def _equality_failure(*shapes: Dims) -> str | None:
    if len(set(shapes)) > 1:
        return f"the shapes {' and '.join(map(shape_text, shapes))} are not equal"
    return None


def _extent(shape: Dims, axis: Dims) -> int:
    if not 0 <= axis[0] < len(shape):
        raise DomainError(f"rank {len(shape)} has no axis {axis[0]}", range(len(shape)))
    return shape[axis[0]]


def _quotient(a: int, b: int) -> int:
    if b == 0:
        raise DomainError("a size is divided by zero", range(1, 5))
    return a // b


def _on_sizes(formula: Callable[[int, int], int]) -> Formula:
    return lambda a, b: formula(a[0], b[0])


def _joined(*shapes: Dims) -> Dims:
    return tuple(dim for shape in shapes for dim in shape)


def _compute(formula: Formula, call: Call, *operands: Datum) -> Datum:
    return _held(call, formula(*map(_dims, operands)))


_FORMULAS: dict[str, Formula] = {
    "broadcast": _broadcast,
    "num_elements": math.prod,
    "rank": len,
    "get_extent": _extent,
    "add": _on_sizes(operator.add),
    "mul": _on_sizes(operator.mul),
    "div": _on_sizes(_quotient),
    "any": lambda first, *others: first,
    **dict.fromkeys(("concat", "from_extents", "from_extent_tensor", "to_extent_tensor"), _joined),
    **dict.fromkeys(("index_to_size", "size_to_index"), operator.itemgetter(0)),
}
for _name, _formula in _FORMULAS.items():
    define(f"shape.{_name}", infer=stated_types)(partial(_compute, _formula))


def _constrain(check: Callable[..., str | None], call: Call, *shapes: Datum) -> ShapeWitness:
    return ShapeWitness(check(*map(_dims, shapes)))


def _ask(check: Callable[..., str | None], call: Call, *shapes: Datum) -> Datum:
    return np.array(check(*map(_dims, shapes)) is None)


for _constraint, _question, _check in (
    ("shape.cstr_broadcastable", "shape.is_broadcastable", _broadcast_failure),
    ("shape.cstr_eq", "shape.shape_eq", _equality_failure),
):
    define(_constraint, infer=lambda op: _WITNESS, effect=Effect.READS)(partial(_constrain, _check))
    define(_question, infer=lambda op: I1)(partial(_ask, _check))


def _tensor_shape(value: Datum) -> Dims:
    if isinstance(value, Handle):
        raise InvalidOpError("its operand is not a tensor")
    return value.shape


def shape_of_type(op: Op) -> Type | None:
    if op.results and isinstance(op.result.type, TextType):
        return None
    return tensor([op.operands[0].type.rank], INDEX)


@define("shape.shape_of", infer=shape_of_type, quantized=Quantized.ANYTHING)
def shape_of(call: Call, x: Datum) -> Datum:
    return _held(call, _tensor_shape(x))


@define(
    "shape.dim",
    "tensor.dim",
    infer=lambda op: None if op.dialect == "shape" else INDEX,
    quantized=Quantized.ANYTHING,
)
def dim(call: Call, x: Datum, axis: Datum) -> Datum:
    return _held(call, _extent(_tensor_shape(x), _dims(axis)))


@define("shape.const_shape", infer=stated_types)
def const_shape(call: Call) -> Datum:
    return _held(call, ints_attr(call.op, "shape"))


@define("shape.const_size", infer=stated_types)
def const_size(call: Call) -> Datum:
    return _held(call, int_attr(call.op, "value"))


@define("shape.split_at", infer=stated_types)
def split_at(call: Call, shape: Datum, index: Datum) -> Sequence[Datum]:
    dims, (place,) = _dims(shape), _dims(index)
    if abs(place) > len(dims):
        raise DomainError(f"rank {len(dims)} cannot be split at {place}", range(len(dims) + 1))
    return _held(call, dims[:place]), _held(call, dims[place:], 1)


@define("shape.const_witness", infer=lambda op: _WITNESS)
def const_witness(call: Call) -> ShapeWitness:
    return ShapeWitness(None if bool_attr(call.op, "passing") else "a constant witness is false")


@define("shape.cstr_require", infer=lambda op: _WITNESS, effect=Effect.READS)
def require(call: Call, condition: Datum) -> ShapeWitness:
    return ShapeWitness(None if scalar(condition) else str_attr(call.op, "msg"))


@define("shape.assuming_all", infer=lambda op: _WITNESS)
def assuming_all(call: Call, *witnesses: Datum) -> ShapeWitness:
    for witness in witnesses:
        if not isinstance(witness, ShapeWitness):
            raise InvalidOpError("an operand is not a witness")
        if witness.failure is not None:
            return witness
    return ShapeWitness(None)


@define("shape.assuming", infer=yielded_types, quantized=Quantized.ANYTHING)
def assuming(call: Call, witness: Datum) -> list[Datum]:
    if (failure := assuming_all(call, witness).failure) is not None:
        raise DomainError(f"a shape constraint fails: {failure}")
    return call.run(call.op.regions[0], [])


define("shape.assuming_yield", infer=no_results, effect=Effect.TERMINATES)(yield_operands)
