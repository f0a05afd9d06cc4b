"""The memref ops that make, read, write and free buffers."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects.access import int_attr, str_attr
from irstep.ir.dialects.constants import yield_operands
from irstep.ir.dialects.definition import Effect, InvalidOpError, TypeRule, define
from irstep.ir.dialects.runtime import Call, Datum, UnsupportedError
from irstep.ir.dialects.shapes import no_results, stated_types
from irstep.ir.elements import Array
from irstep.ir.module import find_symbol
from irstep.ir.types import INDEX, Type, shapes_compatible

from .buffer import Allocation, Buffer, as_buffer, cell_dtype
from .combining import ATOMIC_KINDS, combined
from .lanes import Lanes
from .places import arrays, result_shape


def unwritten(call: Call, sizes: tuple[Datum, ...]) -> Array:
    """The contents of a first result that is only allocated."""
    shape, element = result_shape(call, sizes), call.op.result.type.element
    dtype = cell_dtype(call, element)
    call.reserve(shape, dtype)
    return np.broadcast_to(call.unwritten(()).astype(dtype), shape)


def element_type(operand: int, first_index: int | None = None) -> TypeRule:
    """That of an operand's elements. If the operands from `first_index` on index it, they have to
    be as many as its rank."""

    def infer(op: Op) -> Type:
        type_ = op.operands[operand].type
        if first_index is not None and len(op.operands) - first_index != type_.rank:
            raise InvalidOpError(f"{len(op.operands) - first_index} indices do not index {type_}")
        return type_.element

    return infer


@define("memref.alloc", "memref.alloca", infer=stated_types, effect=Effect.READS)
def allocate(call: Call, *sizes: Datum) -> Buffer:
    lanes = call.state(Lanes)
    values = unwritten(call, tuple(arrays(map(lanes.uniform, sizes))))
    buffer = Buffer.holding(values, call.op.result.type)
    lanes.multiply(buffer.allocation)
    return buffer


@define("memref.realloc", infer=stated_types, effect=Effect.WRITES)
def reallocate(call: Call, source: Datum, *sizes: Datum) -> Buffer:
    new, old = allocate(call, *sizes), as_buffer(source).array()
    new.array(writes=True)[: old.size] = old[: new.shape[0]]
    as_buffer(source).allocation.free()
    return new


@define("memref.dealloc", infer=no_results, effect=Effect.WRITES)
def free(call: Call, buffer: Datum) -> None:
    call.state(Lanes).free(as_buffer(buffer).allocation)


@define("memref.load", infer=element_type(0, 1), effect=Effect.READS)
def load(call: Call, buffer: Datum, *indices: Datum) -> Array:
    return call.state(Lanes).load(as_buffer(buffer), arrays(indices))


def store_types(op: Op) -> tuple[()]:
    if element_type(1, 2)(op) != op.operands[0].type:
        raise InvalidOpError(f"it stores {op.operands[0].type} into {op.operands[1].type}")
    return ()


@define("memref.store", infer=store_types, effect=Effect.WRITES)
def store(call: Call, value: Array, buffer: Datum, *indices: Datum) -> None:
    call.state(Lanes).store(as_buffer(buffer), arrays(indices), value)


def copy_types(op: Op) -> tuple[()]:
    source, target = (value.type for value in op.operands)
    if source.element != target.element or not shapes_compatible(source.shape, target.shape):
        raise InvalidOpError(f"{source} cannot be copied into {target}")
    return ()


@define("memref.copy", infer=copy_types, effect=Effect.WRITES)
def copy(call: Call, source: Datum, target: Datum) -> None:
    call.state(Lanes).copy(as_buffer(source), as_buffer(target))


@define("memref.atomic_rmw", infer=element_type(1, 2), effect=Effect.WRITES, flops=1)
def update(call: Call, value: Array, buffer: Datum, *indices: Datum) -> Array:
    old = load(call, buffer, *indices)
    store(call, combined(ATOMIC_KINDS[int_attr(call.op, "kind")], old, value), buffer, *indices)
    return old


@define("memref.generic_atomic_rmw", infer=element_type(0, 1), effect=Effect.WRITES)
def update_by_region(call: Call, buffer: Datum, *indices: Datum) -> Array:
    old = load(call, buffer, *indices)
    store(call, *arrays(call.run(call.op.regions[0], [old])), buffer, *indices)
    return old


@define("memref.alloca_scope", infer=stated_types)
def scope(call: Call) -> list[Datum]:
    return call.run(call.op.regions[0], [])


define(
    "memref.atomic_yield", "memref.alloca_scope.return", infer=no_results, effect=Effect.TERMINATES
)(yield_operands)


@define("memref.prefetch", "affine.prefetch", infer=no_results, effect=Effect.WRITES)
def prefetch(call: Call, *operands: Datum) -> None:
    """Only a hint, which no result depends on."""


class _Globals(dict[Op, Buffer]):
    """The buffer of each global that a run has asked for."""


@define("memref.get_global", infer=stated_types, effect=Effect.READS)
def get_global(call: Call) -> Buffer:
    name, known = str_attr(call.op, "name"), call.state(_Globals)
    holder = call.once(_holder)
    if holder is None or "initial_value" not in holder.attributes:
        raise UnsupportedError(f"the module does not hold the value of @{name}")
    if holder not in known:
        first = holder.attributes["initial_value"]
        values = first.array() if isinstance(first, ElementsAttr) else unwritten(call, ())
        call.reserve(values.shape, call.dtype())
        known[holder] = Buffer.holding(values.astype(call.dtype()), call.op.result.type)
        known[holder].allocation.is_constant = "constant" in holder.attributes
    return known[holder].fitted_to(call.op.result.type)


def _holder(op: Op) -> Op | None:
    return find_symbol(op, str_attr(op, "name"))


class _Pointers(dict[Allocation, int]):
    """A number for each allocation whose address was asked for."""


@define("memref.extract_aligned_pointer_as_index", infer=lambda op: INDEX)
def pointer(call: Call, buffer: Datum) -> Array:
    """Made up: it only tells whether two buffers are of one allocation."""
    known = call.state(_Pointers)
    return np.array(known.setdefault(as_buffer(buffer).allocation.owner, len(known) + 1 << 32))
