"""sort, with any comparator, and top_k."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr, int_attr
from irstep.ir.dialects.array.declare import array_op
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.math.operands import working
from irstep.ir.dialects.runtime import Call, UnsupportedError
from irstep.ir.dialects.shapes import normalize_axis
from irstep.ir.elements import Array, is_float
from irstep.ir.traits import hlo
from irstep.ir.types import I32, Type, tensor

from .computation import Computation
from .sizes import agreed_shape


def _network(length: int) -> Iterator[tuple[Array, Array]]:
    """A bitonic sorting network: each step puts many disjoint pairs of positions in order.

    Unlike a merge by searching, it gives a permutation even if the comparator is no order, as
    `<` is not when there are NaNs.
    """
    positions = np.arange(length)
    for level in range(max(length - 1, 0).bit_length()):
        for mask in ((2 << level) - 1, *(1 << bit for bit in reversed(range(level)))):
            partners = positions ^ mask
            paired = (positions < partners) & (partners < length)
            yield positions[paired], partners[paired]


def sort_types(op: Op) -> list[Type]:
    shape = agreed_shape("the inputs", (value.type.shape for value in op.operands))
    if shape is not None:
        normalize_axis(int_attr(op, "dimension", -1), len(shape))
    return [value.type for value in op.operands]


def sort_flops(op: Op) -> int | None:
    """n ⌈log₂ n⌉, where n counts all elements."""
    size = op.operands[0].type.size
    return size and size * (size - 1).bit_length()


@array_op(*hlo("sort"), infer=sort_types, flops=sort_flops)
def sort(call: Call, first: Array, *others: Array) -> list[Array]:
    """Always stable: a tie goes to the earlier position."""
    axis, precedes = int_attr(call.op, "dimension", -1), Computation(call)
    call.reserve(first.shape, np.dtype(np.int64))
    rows = [np.moveaxis(x, axis, 0) for x in (first, *others)]
    flat, shape = [x.reshape(-1) for x in rows], rows[0].shape
    order = np.arange(first.size).reshape(shape[0], math.prod(shape[1:]))
    for left, right in _network(shape[0]):
        a, b = order[left], order[right]
        pairs = [(x[a], x[b]) for x in flat]
        (forward,) = precedes(*(side for pair in pairs for side in pair))
        (backward,) = precedes(*(side for pair in pairs for side in reversed(pair)))
        swap = np.where(forward == backward, b < a, backward)
        order[left], order[right] = np.where(swap, b, a), np.where(swap, a, b)
    return [np.moveaxis(x[order].reshape(shape), 0, axis) for x in flat]


def _check_k(k: int, length: int | None) -> None:
    if k < 0 or (length is not None and k > length):
        raise InvalidOpError(f"k is {k}, but the last axis has size {length}")


def top_k_types(op: Op) -> list[Type]:
    x, k, shape = op.operands[0].type, int_attr(op, "k"), None
    if x.shape is not None:
        _check_k(k, x.shape[-1])
        shape = (*x.shape[:-1], k)
    return [tensor(shape, x.element), tensor(shape, I32)]


@array_op("chlo.top_k", "mhlo.topk", infer=top_k_types)
def top_k(call: Call, x: Array) -> list[Array]:
    """By the total order of floats, -NaN < -inf < -0 < 0 < inf < NaN; ties in their own order."""
    k, keys = int_attr(call.op, "k"), working(x)
    _check_k(k, x.shape[-1])
    if keys.dtype.kind == "c":
        raise UnsupportedError("top_k of complex numbers is unsupported")
    if is_float(keys.dtype):
        bits = keys.astype(np.float64).view(np.int64)
        keys = np.where(bits < 0, bits ^ np.iinfo(np.int64).max, bits)
    largest = bool_attr(call.op, "largest", True)
    indices = np.argsort(~keys if largest else keys, kind="stable")[..., :k]
    return [np.take_along_axis(x, indices, -1), indices]
