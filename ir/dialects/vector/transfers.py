"""The ops that move vectors from and to buffers and tensors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.definition import Effect, define
from irstep.ir.dialects.memory.buffer import elements_of, lengths, row_major
from irstep.ir.dialects.memory.bufferization import destination_types
from irstep.ir.dialects.memory.places import arrays, check_indices, segments
from irstep.ir.dialects.runtime import Call, Datum, Handle
from irstep.ir.dialects.shapes import no_results, stated_types
from irstep.ir.dialects.upstream.affine import applied, map_attr
from irstep.ir.elements import Array
from irstep.ir.terms.affine import Index

from .masking import mask_around


def _chosen(x: Array, places: Sequence[Array], mask: Array) -> tuple[Array, ...]:
    """The index of the elements that are not masked off. Only those have to be in range."""
    found = tuple(np.broadcast_to(place, mask.shape)[mask] for place in places)
    check_indices(x.shape, found)
    return found


def _read(x: Array, places: Sequence[Array], mask: Array, others: Array) -> Array:
    result = np.array(np.broadcast_to(others, mask.shape), x.dtype)
    result[mask] = x[_chosen(x, places, mask)]
    return result


def _write(x: Array, places: Sequence[Array], mask: Array, values: Array) -> None:
    x[_chosen(x, places, mask) or np.newaxis] = values[mask]


def _transfer(
    call: Call, x: Array, shape: Sequence[int], indices: Sequence[Datum], given: Sequence[Datum]
) -> tuple[list[Array], Array]:
    """The place of each of the vector's elements, and whether it is moved.

    A mask has the axes of the vector that are not broadcast, in the order of those of `x`."""
    op, places = call.op, arrays(indices)
    results = map_attr(op, "permutation_map").results
    axes = {n: expr.position for n, expr in enumerate(results) if isinstance(expr, Index)}
    promised, steps = op.attr("in_bounds"), np.indices(shape, sparse=True)
    mask = np.ones(shape, bool)
    for n, axis in axes.items():
        places[axis] = places[axis] + steps[n]
        if not (isinstance(promised, tuple) and promised[n]):
            mask &= places[axis] < x.shape[axis]
    stated = arrays(given)[0] if given else mask_around(call)
    if stated is not None:
        order = sorted(axes, key=axes.__getitem__)
        moved = stated.transpose(np.argsort(order)) if order else stated
        mask &= moved.reshape([size if n in axes else 1 for n, size in enumerate(shape)])
    return places, mask


@define("vector.transfer_read", infer=stated_types, on_buffers=Effect.READS)
def transfer_read(call: Call, *operands: Datum) -> Array:
    (source,), indices, padding, mask = segments(call.op, operands)
    x, shape = elements_of(source), lengths(call.op.result.type)
    return _read(x, *_transfer(call, x, shape, indices, mask), *arrays(padding))


@define("vector.transfer_write", infer=destination_types, on_buffers=Effect.WRITES)
def transfer_write(call: Call, values: Array, *operands: Datum) -> Array | None:
    _, (target,), indices, mask = segments(call.op, [values, *operands])
    x = elements_of(target, writes=True)
    _write(x, *_transfer(call, x, values.shape, indices, mask), values)
    return None if isinstance(target, Handle) else x


def _block(op: Op, operands: Sequence[Datum], shape: Sequence[int]) -> list[Array]:
    """The places of a vector that lies along the last axes, from the indices on."""
    places = applied(map_attr(op), operands) if op.dialect == "affine" else arrays(operands)
    for axis, steps in enumerate(np.indices(shape, sparse=True), len(places) - len(shape)):
        places[axis] = places[axis] + steps
    return places


@define("vector.load", "affine.vector_load", infer=stated_types, effect=Effect.READS)
def load(call: Call, source: Datum, *indices: Datum) -> Array:
    shape = lengths(call.op.result.type)
    places = _block(call.op, indices, shape)
    return _read(elements_of(source), places, np.ones(shape, bool), np.zeros(()))


@define("vector.store", "affine.vector_store", infer=no_results, effect=Effect.WRITES)
def store(call: Call, values: Array, target: Datum, *indices: Datum) -> None:
    places = _block(call.op, indices, values.shape)
    _write(elements_of(target, writes=True), places, np.ones(values.shape, bool), values)


def _masked(op: Op, operands: Sequence[Datum]) -> tuple[list[Array], Array, Array]:
    """The places, the mask and the vector of an op whose operands end in those two."""
    *places, mask, values = arrays(operands)
    if op.name in ("vector.gather", "vector.scatter"):
        offsets = places.pop().astype(np.int64)
    elif op.name in ("vector.expandload", "vector.compressstore"):
        offsets = np.cumsum(mask) - 1
    else:
        return _block(op, places, mask.shape), mask, values
    return [*places[:-1], places[-1] + offsets], mask, values


@define(
    *("vector.maskedload", "vector.gather", "vector.expandload"),
    infer=lambda op: op.operands[-1].type,
    on_buffers=Effect.READS,
)
def masked_load(call: Call, source: Datum, *operands: Datum) -> Array:
    x, (places, mask, others) = elements_of(source), _masked(call.op, operands)
    if call.op.name == "vector.gather":
        x, places = _flattened(x, places)
    return _read(x, places, mask, others)


def _flattened(x: Array, places: Sequence[Array]) -> tuple[Array, list[Array]]:
    """An offset of a gather may lead on into the next row."""
    steps = zip(places, row_major(x.shape), strict=True)
    return x.reshape(-1), arrays([sum(place * step for place, step in steps)])


@define(
    *("vector.maskedstore", "vector.scatter", "vector.compressstore"),
    infer=stated_types,
    on_buffers=Effect.WRITES,
)
def masked_store(call: Call, target: Datum, *operands: Datum) -> Array | None:
    x = elements_of(target, writes=True)
    _write(x, *_masked(call.op, operands))
    return None if isinstance(target, Handle) else x
