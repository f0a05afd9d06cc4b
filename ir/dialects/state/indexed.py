"""Ops that read or update parts of a variable by index."""

from __future__ import annotations

from functools import partial

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.definition import Effect
from irstep.ir.dialects.indexing.gather import (
    batch_count,
    gather_nd,
    gathered_type,
    picked_shape,
    take,
)
from irstep.ir.dialects.indexing.scatter import COMBINERS, scatter_into, scatter_rows, update_count
from irstep.ir.dialects.indexing.strided import strided_update
from irstep.ir.dialects.runtime import Call, Datum, UnsupportedError
from irstep.ir.elements import Array, is_integer
from irstep.ir.types import Type, held_type, tensor

from .variables import stateful, store, value_of


def resource_gather_type(op: Op) -> Type | None:
    held, indices = held_type(op.operands[0].type), op.operands[1].type
    if held is None:
        return None
    axis = None if indices.rank is None else batch_count(op, indices.rank)
    return gathered_type(op, held, indices, axis)


@stateful("tf.ResourceGather", infer=resource_gather_type, effect=Effect.READS)
def resource_gather(call: Call, handle: Datum, indices: Array) -> Array:
    return take(call, value_of(handle), indices, batch_count(call.op, indices.ndim))


def resource_gather_nd_type(op: Op) -> Type | None:
    held = held_type(op.operands[0].type)
    return held and tensor(picked_shape(held.shape, op.operands[1].type.shape), held.element)


@stateful("tf.ResourceGatherNd", infer=resource_gather_nd_type, effect=Effect.READS)
def resource_gather_nd(call: Call, handle: Datum, indices: Array) -> Array:
    return gather_nd(call, value_of(handle), indices)


def _scatter_nd(
    combine: np.ufunc | None, call: Call, handle: Datum, indices: Array, updates: Array
) -> None:
    store(handle, scatter_into(combine, call, value_of(handle), indices, updates))


def _scatter_rows(
    combine: np.ufunc | None, call: Call, handle: Datum, indices: Array, updates: Array
) -> None:
    if combine is np.divide and is_integer(updates.dtype):
        raise UnsupportedError(f"{call.op.name} on integers is unsupported")
    store(handle, scatter_rows(combine, call, value_of(handle), indices, updates))


for _prefix, _kernel, _combiners in (
    ("tf.ResourceScatterNd", _scatter_nd, COMBINERS),
    ("tf.ResourceScatter", _scatter_rows, {**COMBINERS, "Mul": np.multiply, "Div": np.divide}),
):
    for _suffix, _combine in _combiners.items():
        stateful(_prefix + _suffix, flops=update_count if _combine else 0)(
            partial(_kernel, _combine)
        )


@stateful("tf.ResourceStridedSliceAssign")
def strided_assign(
    call: Call, handle: Datum, begin: Array, end: Array, strides: Array, values: Array
) -> None:
    store(handle, strided_update(call, value_of(handle), begin, end, strides, values))
