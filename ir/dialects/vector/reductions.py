"""The vector ops that multiply and reduce."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr, enum_attr, int_attr, ints_attr
from irstep.ir.dialects.definition import define
from irstep.ir.dialects.memory.combining import UFUNCS, combined, folded, identity, running
from irstep.ir.dialects.runtime import Call
from irstep.ir.dialects.shapes import input_size, stated_types
from irstep.ir.dialects.structured.kernel import points_of, running_extents
from irstep.ir.dialects.structured.maps import indexing_of
from irstep.ir.dialects.structured.space import put, spread
from irstep.ir.elements import Array

from .masking import mask_around


def _kind(op: Op) -> str:
    return enum_attr(op, "kind", UFUNCS, "add")


def _reduced(call: Call, first: Array, terms: Array, axes: Sequence[int]) -> Array:
    kind, mask = _kind(call.op), mask_around(call)
    if mask is not None:
        terms = np.where(mask, terms, identity(kind, terms.dtype))
    return folded(kind, first, terms, sorted(axes))


@define("vector.reduction", infer=lambda op: op.operands[0].type.element, flops=input_size)
def reduction(call: Call, x: Array, first: Array | None = None) -> Array:
    start = identity(_kind(call.op), x.dtype) if first is None else first
    return _reduced(call, start, x, range(x.ndim))


@define("vector.multi_reduction", infer=lambda op: op.operands[1].type, flops=input_size)
def multi_reduction(call: Call, x: Array, first: Array) -> Array:
    return _reduced(call, first, x, ints_attr(call.op, "reduction_dims"))


@define("vector.scan", infer=lambda op: [value.type for value in op.operands], flops=input_size)
def scan(call: Call, x: Array, first: Array) -> list[Array]:
    """Only an exclusive scan starts from `first`."""
    axis = int_attr(call.op, "reduction_dim")
    rows = np.moveaxis(x, axis, 0)
    if not bool_attr(call.op, "inclusive"):
        rows = np.concatenate([first[None], rows[:-1]])
    totals = running(_kind(call.op), rows)
    return [np.moveaxis(totals, 0, axis), totals[-1]]


def contract_flops(op: Op) -> int | None:
    points = points_of(op)
    return points and 2 * points


@define("vector.contract", infer=lambda op: op.operands[2].type, flops=contract_flops)
def contract(call: Call, *operands: Array) -> Array:
    indexing, result = call.once(indexing_of), operands[2].copy()
    extents = running_extents(indexing, operands)
    call.reserve(extents, result.dtype)
    box = tuple(slice(0, extent) for extent in extents)
    a, b, total = (
        spread(x.astype(result.dtype), affine, box)
        for x, affine in zip(operands, indexing.maps, strict=True)
    )
    axes = [n for n, reduces in enumerate(indexing.reduces) if reduces]
    found = _reduced(call, total.squeeze(tuple(axes)), np.broadcast_to(a * b, extents), axes)
    put(result, indexing.maps[2], box, found.reshape(total.shape))
    return result


def outer_flops(op: Op) -> int | None:
    size = op.result.type.size
    return size and size * (len(op.operands) - 1)


@define("vector.outerproduct", infer=stated_types, flops=outer_flops)
def outer_product(call: Call, x: Array, y: Array, first: Array | None = None) -> Array:
    product, mask = np.multiply.outer(x, y), mask_around(call)
    if first is None:
        return np.asarray(product)
    return np.where(True if mask is None else mask, combined(_kind(call.op), first, product), first)
