"""The sparse constants of a pruned LiteRT model. They run as the dense tensors that they mean."""

from __future__ import annotations

import numpy as np

from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects.array.identity import identity
from irstep.ir.dialects.definition import InvalidOpError, Quantized, define
from irstep.ir.dialects.runtime import Call
from irstep.ir.dialects.shapes import same_type, stated_types
from irstep.ir.elements import Array
from irstep.ir.terms.sparsity import Sparsity

define("tfl.densify", infer=same_type, quantized=Quantized.ANYTHING)(identity)


@define(
    *("tfl.pseudo_sparse_const", "tfl.pseudo_sparse_qconst"),
    infer=stated_types,
    quantized=Quantized.ANYTHING,
)
def sparse_constant(call: Call) -> Array:
    data, sparsity = (call.op.attributes.get(key) for key in ("compressed_data", "s_param"))
    shape = call.op.result.type.static_shape
    if not isinstance(data, ElementsAttr) or not isinstance(sparsity, Sparsity) or shape is None:
        raise InvalidOpError(f"{call.op.name} needs compressed_data, s_param and a static shape")
    stored = data.array().reshape(-1)
    call.reserve(shape, stored.dtype)
    places = _places(call, sparsity, len(shape))
    if any(
        len(p) != len(stored) or ((p < 0) | (p >= n)).any()
        for p, n in zip(places, shape, strict=True)
    ):
        raise InvalidOpError(f"its s_param does not place {len(stored):,} elements in its shape")
    dense = np.zeros(shape, stored.dtype)
    dense[tuple(places)] = stored
    return dense


def _places(call: Call, sparsity: Sparsity, rank: int) -> list[Array]:
    """For each axis, the index of each stored element."""
    axes = list(range(rank + len(sparsity.blocked)))
    if sorted(sparsity.order) != axes or len(sparsity.levels) != len(axes):
        raise InvalidOpError(f"its s_param needs an order and a format for {len(axes)} axes")
    levels, count = dict(zip(sparsity.order, sparsity.levels, strict=True)), 1
    places: dict[int, Array] = {}
    for axis, level in levels.items():
        if level.is_dense:
            call.reserve((count, level.size), np.dtype(np.int64))
            counts, own = np.full(count, level.size), np.tile(np.arange(level.size), count)
        else:
            counts, own = np.diff(level.segments), np.array(level.indices, np.int64)
        if len(counts) != count or counts.sum() != len(own):
            raise InvalidOpError(f"the segments of axis {axis} in its s_param do not add up")
        places = {key: np.repeat(found, counts) for key, found in places.items()} | {axis: own}
        count = len(own)
    for inner, axis in enumerate(sparsity.blocked, rank):
        places[axis] = places[axis] * levels[inner].size + places[inner]
    return [places[axis] for axis in range(rank)]
