"""The bufferization dialect: the ops between tensors and buffers, and deallocation by ownership."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.definition import Effect, define
from irstep.ir.dialects.hlo.control import scalar
from irstep.ir.dialects.runtime import Call, Datum, DomainError, Handle
from irstep.ir.dialects.shapes import no_results, shape_text, stated_types
from irstep.ir.elements import Array
from irstep.ir.types import I1, TensorType, Type

from .buffer import Buffer, as_buffer, elements_of
from .memref import unwritten
from .places import segments


@define("bufferization.alloc_tensor", infer=stated_types)
def allocate_tensor(call: Call, *operands: Datum) -> Datum:
    sizes, copied, _ = segments(call.op, operands)
    return copied[0] if copied else unwritten(call, tuple(sizes))


@define("bufferization.dealloc_tensor", infer=no_results, effect=Effect.WRITES)
def free_tensor(call: Call, tensor: Datum) -> None:
    """A tensor has no memory of its own here."""


@define("bufferization.to_tensor", infer=stated_types, effect=Effect.READS)
def to_tensor(call: Call, buffer: Datum) -> Array:
    return as_buffer(buffer).read()


@define(
    *("bufferization.to_buffer", "bufferization.to_memref", "bufferization.clone"),
    infer=stated_types,
    effect=Effect.READS,
)
def to_buffer(call: Call, source: Datum) -> Buffer:
    return Buffer.holding(elements_of(source), call.op.result.type)


def destination_types(op: Op) -> list[Type]:
    return [value.type for value in op.operands[1:2] if isinstance(value.type, TensorType)]


@define(
    "bufferization.materialize_in_destination", infer=destination_types, on_buffers=Effect.WRITES
)
def materialize(call: Call, source: Array, destination: Datum) -> Array | None:
    if isinstance(destination, Handle):
        as_buffer(destination).write(source)
        return None
    if source.shape != destination.shape:
        shapes = f"{shape_text(source.shape)} elements into {shape_text(destination.shape)}"
        raise DomainError(f"it copies {shapes}")
    return source


@define(
    "bufferization.dealloc",
    infer=lambda op: [I1] * len(segments(op, op.operands)[2]),
    effect=Effect.WRITES,
)
def free_owned(call: Call, *operands: Datum) -> list[Array]:
    """Frees each owned allocation that is not retained, and tells who owns the retained ones."""
    buffers, conditions, retained = segments(call.op, operands)
    pairs = zip(buffers, conditions, strict=True)
    owned = {as_buffer(buffer).allocation.owner for buffer, owns in pairs if scalar(owns)}
    kept = [as_buffer(buffer).allocation.owner for buffer in retained]
    for allocation in owned.difference(kept):
        allocation.free()
    return [np.array(allocation in owned) for allocation in kept]
