"""Ops that rank, search or de-duplicate elements."""

from __future__ import annotations

from functools import partial
from typing import Literal

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import int_attr
from irstep.ir.dialects.array.declare import array_op, stated_element
from irstep.ir.dialects.array.known import known_shape
from irstep.ir.dialects.array.operands import one_int
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.elements import Array, is_float
from irstep.ir.types import I1, I32, Type, tensor


def _comparable(x: Array) -> Array:
    """NumPy sorts its own dtypes reliably, and not the small floats."""
    return x.astype(np.float64) if is_float(x.dtype) else x


def _ordered(op: Op, x: Array) -> Array:
    if is_float(x.dtype) and np.isnan(x).any():
        raise DomainError(f"{op.name} gives NaN no defined place")
    return _comparable(x)


def top_k_types(op: Op) -> list[Type]:
    x = op.operands[0].type
    k = (known_shape(op.operands[1]) or (None,))[0] if op.operands[1:] else int_attr(op, "k")
    if x.shape == ():
        raise InvalidOpError(f"{op.name} needs an operand with at least one axis")
    shape = None if x.shape is None else (*x.shape[:-1], k)
    return [tensor(shape, x.element), tensor(shape, stated_element(op, I32, 1))]


@array_op("tf.TopKV2", "tfl.topk_v2", infer=top_k_types, copies=True)
def top_k(call: Call, x: Array, k: Array) -> list[Array]:
    """Largest first; among equals, the lower index first."""
    count, length = one_int(k, "k"), x.shape[-1]
    if not 0 <= count <= length:
        raise DomainError(f"k is {count}, for {length} elements", range(length + 1))
    rising = np.argsort(_ordered(call.op, x)[..., ::-1], kind="stable")
    indices = length - 1 - rising[..., ::-1][..., :count]
    return [np.take_along_axis(x, indices, -1), indices]


@array_op("tf.TopK", infer=top_k_types, copies=True)
def top_k_by_attribute(call: Call, x: Array) -> list[Array]:
    return top_k(call, x, np.array(int_attr(call.op, "k")))


@array_op("tf.InTopKV2", infer=lambda op: tensor(op.operands[1].type.shape, I1))
def in_top_k(call: Call, scores: Array, targets: Array, k: Array) -> Array:
    """False for a target out of range, and for a row that is not finite."""
    valid = (targets >= 0) & (targets < scores.shape[1]) & np.isfinite(scores).all(1)
    chosen = np.take_along_axis(scores, np.where(valid, targets, 0)[:, None], 1)
    return np.asarray(valid & ((scores > chosen).sum(1) < one_int(k, "k")))


def _vector(op: Op, x: Array) -> Array:
    if x.ndim != 1:
        raise InvalidOpError(f"{op.name} needs a vector, not a tensor of rank {x.ndim}")
    return _comparable(x)


def unique_types(op: Op) -> list[Type]:
    x, index = op.operands[0].type, stated_element(op, I32, 1)
    counts = [tensor([None], index)] if op.name == "tf.UniqueWithCounts" else []
    return [tensor([None], x.element), tensor(x.shape, index), *counts]


@array_op("tf.Unique", "tf.UniqueWithCounts", "tfl.unique", infer=unique_types, copies=True)
def unique(call: Call, x: Array) -> list[Array]:
    """In order of first appearance."""
    _, first, inverse, counts = np.unique(_vector(call.op, x), True, True, True, equal_nan=False)
    order = np.argsort(first)
    return [x[first[order]], np.argsort(order)[inverse], counts[order]][: len(call.op.results)]


def difference_types(op: Op) -> list[Type]:
    elements = op.operands[0].type.element, stated_element(op, I32, 1)
    return [tensor([None], element) for element in elements]


@array_op("tf.ListDiff", infer=difference_types, copies=True)
def list_diff(call: Call, x: Array, y: Array) -> list[Array]:
    kept = np.flatnonzero(~np.isin(_vector(call.op, x), _vector(call.op, y)))
    return [x[kept], kept]


def bound_type(op: Op) -> Type:
    return tensor(op.operands[1].type.shape, stated_element(op, I32))


def _bound(side: Literal["left", "right"], call: Call, rows: Array, values: Array) -> Array:
    rows, values = _ordered(call.op, rows), _ordered(call.op, values)
    if (rows[:, 1:] < rows[:, :-1]).any():
        raise DomainError(f"{call.op.name} needs sorted rows")
    found = [np.searchsorted(row, keys, side) for row, keys in zip(rows, values, strict=True)]
    return np.array(found).reshape(values.shape)


array_op("tf.LowerBound", infer=bound_type)(partial(_bound, "left"))
array_op("tf.UpperBound", infer=bound_type)(partial(_bound, "right"))
