"""The linalg ops that have no indexing maps: softmax, pack and unpack."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import int_attr, ints_attr
from irstep.ir.dialects.definition import Effect, define
from irstep.ir.dialects.math.operands import working
from irstep.ir.dialects.memory.buffer import elements_of
from irstep.ir.dialects.memory.bufferization import destination_types, materialize
from irstep.ir.dialects.memory.places import filled, segments
from irstep.ir.dialects.runtime import Call, Datum, DomainError
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.elements import Array


def softmax_flops(op: Op) -> int | None:
    """A maximum, a difference, an exponential, a sum and a quotient for each element."""
    size = op.operands[0].type.size
    return size and 5 * size


@define("linalg.softmax", infer=destination_types, flops=softmax_flops, on_buffers=Effect.WRITES)
def softmax(call: Call, source: Datum, destination: Datum) -> Array | None:
    x, axis = working(elements_of(source)), int_attr(call.op, "dimension")
    powers = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
    return materialize(call, powers / powers.sum(axis, keepdims=True), destination)


class _Tiling:
    """How a tensor of `shape` is packed. `split` is its padded shape with each tiled axis as two,
    and `order` says which of those each axis of the packed tensor is."""

    def __init__(self, op: Op, shape: Sequence[int], packed: Array, sizes: Sequence[Datum]) -> None:
        tiled = ints_attr(op, "inner_dims_pos")
        tiles = dict(zip(tiled, filled(ints_attr(op, "static_inner_tiles"), sizes), strict=True))
        outer = ints_attr(op, "outer_dims_perm", ()) or range(len(shape))
        counts = dict(zip(outer, packed.shape, strict=False))
        self.padded = [counts[axis] * tiles.get(axis, 1) for axis in range(len(shape))]
        self.split = [n for axis in sorted(counts) for n in (counts[axis], tiles.get(axis, 1))]
        whole = [2 * axis + 1 for axis in range(len(shape)) if axis not in tiles]
        self.order = [*(2 * axis for axis in outer), *(2 * axis + 1 for axis in tiled), *whole]
        self.inside = tuple(map(slice, shape))
        fits = all(size <= padded for size, padded in zip(shape, self.padded, strict=True))
        if not fits or packed.shape[len(shape) :] != tuple(tiles.values()):
            shapes = f"{shape_text(tuple(shape))} into {shape_text(packed.shape)}"
            raise DomainError(f"tiles of {list(tiles.values())} do not pack {shapes}", range(1, 5))


@define("linalg.pack", infer=destination_types, on_buffers=Effect.WRITES)
def pack(call: Call, *operands: Datum) -> Array | None:
    (source,), (destination,), padding, sizes = segments(call.op, operands)
    x, packed = elements_of(source), elements_of(destination)
    tiling = _Tiling(call.op, x.shape, packed, sizes)
    if not padding and tiling.padded != list(x.shape):
        raise DomainError(f"its tiles do not divide {shape_text(x.shape)}, and it has no padding")
    padded = np.full(tiling.padded, padding[0] if padding else 0, x.dtype)
    padded[tiling.inside] = x
    tiles = padded.reshape(tiling.split).transpose(tiling.order)
    return materialize(call, tiles.reshape(packed.shape), destination)


@define("linalg.unpack", infer=destination_types, on_buffers=Effect.WRITES)
def unpack(call: Call, source: Datum, destination: Datum, *sizes: Datum) -> Array | None:
    packed = elements_of(source)
    tiling = _Tiling(call.op, elements_of(destination).shape, packed, sizes)
    tiles = packed.reshape([tiling.split[axis] for axis in tiling.order])
    padded = tiles.transpose(np.argsort(tiling.order)).reshape(tiling.padded)
    return materialize(call, padded[tiling.inside], destination)
