"""Fractional pooling, whose cells have uneven, randomly drawn sizes, and its gradients."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr, int_attr
from irstep.ir.dialects.definition import Effect, InvalidOpError, define
from irstep.ir.dialects.math.operands import working
from irstep.ir.dialects.runtime import Call, DomainError, UnsupportedError
from irstep.ir.dialects.shapes import input_size, same_type
from irstep.ir.elements import Array, is_float
from irstep.ir.types import I64, Dim, Shape, Type, tensor

from .operands import of_rank, shape_held_by, sizes_in, working_floats
from .window import require_gradient_shape

_WORD = (1 << 32) - 1


def _philox(seed: int, stream: int) -> Iterator[tuple[int, int, int, int]]:
    """Philox4x32-10 (Salmon et al., 2011), TensorFlow's generator; NumPy has only the 4x64."""
    for counter in count():
        a, b, c, d = counter & _WORD, counter >> 32, stream & _WORD, stream >> 32 & _WORD
        low, high = seed & _WORD, seed >> 32 & _WORD
        for _ in range(10):
            left, right = 0xD2511F53 * a, 0xCD9E8D57 * c
            a, b, c, d = right >> 32 ^ b ^ low, right & _WORD, left >> 32 ^ d ^ high, left & _WORD
            low, high = (low + 0x9E3779B9) & _WORD, (high + 0xBB67AE85) & _WORD
        yield a, b, c, d


def _pooled_shape(op: Op, shape: Shape | None) -> Shape:
    given = op.attr("pooling_ratio")
    ratios = [r for r in given if isinstance(r, int | float)] if isinstance(given, tuple) else []
    if len(ratios) != 4 or ratios[0] != 1 or ratios[3] != 1 or not all(r >= 1 for r in ratios):
        raise InvalidOpError(f"pooling_ratio of {op.name} needs to be [1, ≥ 1, ≥ 1, 1]")

    def pooled(size: Dim, ratio: float) -> Dim:
        if size is not None and size < ratio:
            raise InvalidOpError(f"the pooling ratio {ratio:g} is more than the size {size}")
        return None if size is None else int(np.float32(size) / np.float32(ratio))

    return tuple(map(pooled, of_rank(shape, 4, "the input"), ratios))


def _pooled_types(op: Op) -> list[Type]:
    x = op.operands[0].type
    shape = _pooled_shape(op, x.shape)
    edges = (tensor([None if cells is None else cells + 1], I64) for cells in shape[1:3])
    return [tensor(shape, x.element), *edges]


def _drawn_edges(op: Op, shape: tuple[int, ...]) -> Iterator[Array]:
    """Where the cells start along the rows, then along the columns (Graham, 2014)."""
    seeds = int_attr(op, "seed", 0), int_attr(op, "seed2", 0)
    blocks = _philox(*seeds)
    for size, pooled in zip(shape[1:3], _pooled_shape(op, shape)[1:3], strict=True):
        cells = pooled or 1
        least, spare = divmod(size, cells)
        if spare and not (any(seeds) and bool_attr(op, "deterministic", False)):
            raise UnsupportedError(f"{op.name} with uneven cells and no fixed seed is unsupported")
        if bool_attr(op, "pseudo_random", False):
            (high, low, _, _), ratio = next(blocks), size / cells
            # The bound keeps the first and the last cell as wide as the others may be.
            bound = min((least + 2) / ratio - 1, (size + 1 - least) / ratio - (cells - 1))
            shift = ((high & 0xFFFFF) << 32 | low) / 2**52 * bound
            yield np.array(
                [0, *(math.ceil(ratio * (n + shift)) - 1 for n in range(1, cells)), size]
            )
        else:
            widths = [least + (n < spare) for n in range(cells)]
            words = [word for block in islice(blocks, (cells + 3) // 4) for word in block]
            for n in range(cells - 1):
                other = n + words[n] % (cells - n)
                widths[n], widths[other] = widths[other], widths[n]
            yield np.cumsum([0, *widths])


class _Cells:
    """`x[index]` is [batch, cell row, cell column, tap, channel]; `inside` says whether
    the cell is wide enough to have that tap. A tap that it lacks repeats an earlier one."""

    def __init__(self, call: Call, shape: tuple[int, ...], *edges: Array) -> None:
        of_rank(shape, 4, "the input")
        overlap = bool_attr(call.op, "overlapping", False)
        places, valid = [], []
        for size, edge in zip(shape[1:3], edges, strict=True):
            if edge.size < 2 or edge[0] < 0 or edge[-1] > size or (np.diff(edge) < 1).any():
                raise DomainError(f"a pooling sequence must rise from 0 to at most {size}")
            first, last = edge[:-1, None], np.minimum(edge[1:, None] + overlap, size) - 1
            taps = first + np.arange((last - first).max() + 1)
            places.append(np.minimum(taps, last))
            valid.append(taps <= last)
        full = np.broadcast_arrays(places[0][:, None, :, None], places[1][None, :, None, :])
        flat = (*full[0].shape[:2], -1)
        self.shape = shape
        self.pooled = (shape[0], *flat[:2], shape[3])
        self.index = (slice(None), full[0].reshape(flat), full[1].reshape(flat))
        self.inside = (valid[0][:, None, :, None] & valid[1][None, :, None, :]).reshape(*flat, 1)
        call.reserve((*self.pooled, self.inside.shape[2]), call.dtype())

    def spread(self, shares: Array, taken: Array) -> Array:
        """The sum, at each place of the input, of the cells' `shares` at the taps `taken`."""
        require_gradient_shape(shares, self.pooled)
        result = np.zeros(math.prod(self.shape), shares.dtype)
        places = np.arange(result.size).reshape(self.shape)[self.index]
        np.add.at(result, places, np.where(taken, shares[:, :, :, None], 0))
        return result.reshape(self.shape)


@define(
    "tf.FractionalMaxPool",
    "tf.FractionalAvgPool",
    infer=_pooled_types,
    effect=Effect.READS,
    flops=input_size,
)
def fractional_pool(call: Call, x: Array) -> list[Array]:
    edges = list(_drawn_edges(call.op, x.shape))
    cells = _Cells(call, x.shape, *edges)
    taps = working(x)[cells.index]
    if call.op.name == "tf.FractionalMaxPool":
        return [taps.max(3), *edges]
    total, counts = np.where(cells.inside, taps, 0).sum(3, taps.dtype), cells.inside.sum(2)
    if is_float(x.dtype):
        return [total / counts, *edges]
    return [(total - np.fmod(total, counts)) // counts, *edges]


@define("tf.FractionalMaxPoolGrad", infer=same_type, flops=1)
def fractional_max_gradient(call: Call, x: Array, y: Array, dy: Array, *edges: Array) -> Array:
    cells = _Cells(call, x.shape, *edges)
    taps = working(x)[cells.index]
    first = taps.argmax(3, keepdims=True) == np.arange(taps.shape[3])[:, None]
    return cells.spread(working(dy), first)


def _average_gradient_type(op: Op) -> Type:
    shape = of_rank(shape_held_by(op.operands[0]), 4, "the input")
    return tensor(shape, op.operands[1].type.element)


@define("tf.FractionalAvgPoolGrad", infer=_average_gradient_type, flops=1)
def fractional_average_gradient(call: Call, sizes: Array, dy: Array, *edges: Array) -> Array:
    cells = _Cells(call, sizes_in(sizes, 4), *edges)
    require_gradient_shape(dy, cells.pooled)
    return cells.spread(working_floats(call, dy) / cells.inside.sum(2), cells.inside)
