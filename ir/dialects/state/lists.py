"""Tensor lists. Each op gives a new list, and leaves the one it was given as it was."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from irstep.ir.dialects.access import bool_attr, int_attr
from irstep.ir.dialects.array.dims import concrete, merged_shape
from irstep.ir.dialects.array.operands import check_indices, ints, one_int, zero
from irstep.ir.dialects.definition import Effect
from irstep.ir.dialects.runtime import Call, Datum, DomainError, EvalError, Handle, UnsupportedError
from irstep.ir.dialects.shapes import stated_types
from irstep.ir.elements import Array
from irstep.ir.types import I32, Shape, tensor

from .variables import stateful

list_op = partial(stateful, infer=stated_types, effect=Effect.PURE)
"""Element types are these ops' parameters, so their result types are stated."""


@dataclass(frozen=True, eq=False)
class TensorList(Handle):
    """An item that is None was never set, and reads as zeros."""

    items: tuple[Array | None, ...]
    element_shape: Shape | None
    capacity: int | None = None


def _as_list(handle: Datum) -> TensorList:
    if not isinstance(handle, TensorList):
        raise EvalError("an operand that needs to be a tensor list is not one")
    return handle


def _partial_shape(shape: Array) -> Shape | None:
    """A size of -1 is unknown, and a scalar -1 is an unknown rank."""
    return tuple(None if dim < 0 else dim for dim in ints(shape)) if shape.ndim else None


def _length(call: Call, count: Array) -> int:
    length = one_int(count, "the length of a list")
    if length < 0:
        raise DomainError(f"a list cannot have {length} items", range(8))
    call.reserve([length], np.dtype(object))
    return length


def _resized(tensors: TensorList, length: int) -> TensorList:
    return replace(tensors, items=tensors.items[:length] + (None,) * (length - len(tensors.items)))


def _fitting(tensors: TensorList, item: Datum) -> Array:
    if isinstance(item, Handle):
        raise UnsupportedError("a list of lists or of resources is unsupported")
    merged_shape(tensors.element_shape, item.shape)
    return item


def _stacked(call: Call, tensors: TensorList, indices: Iterable[int], shape: Array) -> Array:
    """The chosen items, of the last result's dtype."""
    chosen = [tensors.items[index] for index in indices]
    dtype = call.dtype(call.op.results[-1].type)
    known = merged_shape(
        tensors.element_shape,
        _partial_shape(shape),
        *{item.shape for item in chosen if item is not None},
    )
    if known is None or None in known:
        known = merged_shape(known, *{item.shape for item in tensors.items if item is not None})
    call.reserve((len(chosen), *concrete(known)), dtype)
    result = np.full((len(chosen), *concrete(known)), zero(dtype))
    for row, item in enumerate(chosen):
        if item is not None:
            result[row, ...] = item
    return result


def add_lists(terms: Iterable[Datum]) -> TensorList:
    """The sum that `tf.AddN` gives, item by item."""
    lists = [_as_list(term) for term in terms]
    merged_shape(*((len(tensors.items),) for tensors in lists))
    items = []
    for column in zip(*(tensors.items for tensors in lists), strict=True):
        present = [item for item in column if item is not None]
        merged_shape(None, *(item.shape for item in present))
        items.append(np.asarray(sum(present[1:], present[0])) if present else None)
    return TensorList(tuple(items), merged_shape(*(tensors.element_shape for tensors in lists)))


@list_op("tf.TensorListReserve")
def reserve(call: Call, shape: Array, count: Array) -> TensorList:
    return TensorList((None,) * _length(call, count), _partial_shape(shape))


@list_op("tf.EmptyTensorList")
def empty(call: Call, shape: Array, capacity: Array) -> TensorList:
    most = one_int(capacity, "max_num_elements")
    return TensorList((), _partial_shape(shape), None if most == -1 else most)


@list_op("tf.TensorListFromTensor")
def from_tensor(call: Call, x: Array, shape: Array) -> TensorList:
    merged_shape(_partial_shape(shape), x.shape[1:])
    return TensorList(tuple(x[row, ...] for row in range(len(x))), _partial_shape(shape))


@list_op("tf.TensorListLength", infer=lambda op: tensor((), I32))
def length(call: Call, handle: Datum) -> Array:
    return np.array(len(_as_list(handle).items))


@list_op("tf.TensorListElementShape")
def element_shape(call: Call, handle: Datum) -> Array:
    shape = _as_list(handle).element_shape
    return np.array(-1 if shape is None else [-1 if dim is None else dim for dim in shape])


@list_op("tf.TensorListResize")
def resize(call: Call, handle: Datum, count: Array) -> TensorList:
    return _resized(_as_list(handle), _length(call, count))


@list_op("tf.TensorListGetItem")
def get_item(call: Call, handle: Datum, index: Array, shape: Array) -> Array:
    tensors = _as_list(handle)
    check_indices(index, len(tensors.items))
    return _stacked(call, tensors, [one_int(index, "the index")], shape)[0, ...]


@list_op("tf.TensorListSetItem")
def set_item(call: Call, handle: Datum, index: Array, item: Datum) -> TensorList:
    tensors, place = _as_list(handle), one_int(index, "the index")
    if place >= len(tensors.items) and bool_attr(call.op, "resize_if_index_out_of_bounds", False):
        tensors = resize(call, tensors, np.array(place + 1))
    check_indices(index, len(tensors.items))
    items = (*tensors.items[:place], _fitting(tensors, item), *tensors.items[place + 1 :])
    return replace(tensors, items=items)


@list_op("tf.TensorListPushBack")
def push_back(call: Call, handle: Datum, item: Datum) -> TensorList:
    tensors = _as_list(handle)
    if tensors.capacity is not None and len(tensors.items) >= tensors.capacity:
        raise DomainError(f"the list is full at {tensors.capacity} items")
    return replace(tensors, items=(*tensors.items, _fitting(tensors, item)))


@list_op("tf.TensorListPopBack")
def pop_back(call: Call, handle: Datum, shape: Array) -> list[Datum]:
    tensors = _as_list(handle)
    if not tensors.items:
        raise DomainError("an empty list has no last item")
    last = len(tensors.items) - 1
    return [_resized(tensors, last), _stacked(call, tensors, [last], shape)[0, ...]]


@list_op("tf.TensorListStack")
def stack(call: Call, handle: Datum, shape: Array) -> Array:
    tensors, wanted = _as_list(handle), int_attr(call.op, "num_elements", -1)
    if wanted not in (-1, len(tensors.items)):
        raise DomainError(f"the list has {len(tensors.items)} items, not {wanted}")
    return _stacked(call, tensors, range(len(tensors.items)), shape)


@list_op("tf.TensorListGather")
def gather(call: Call, handle: Datum, indices: Array, shape: Array) -> Array:
    check_indices(indices, len(_as_list(handle).items))
    return _stacked(call, _as_list(handle), ints(indices), shape)


@list_op("tf.TensorListScatterIntoExistingList")
def scatter_into_list(call: Call, handle: Datum, x: Array, indices: Array) -> TensorList:
    tensors = _as_list(handle)
    count = max(len(tensors.items), int(indices.max(initial=-1)) + 1)
    check_indices(indices, count)
    merged_shape(x.shape[:1], indices.shape)
    items = list(resize(call, tensors, np.array(count)).items)
    for row, place in enumerate(ints(indices)):
        items[place] = _fitting(tensors, x[row, ...])
    return replace(tensors, items=tuple(items))


@list_op("tf.TensorListScatterV2")
def scatter(call: Call, x: Array, indices: Array, shape: Array, count: Array) -> TensorList:
    wanted = one_int(count, "num_elements")
    if wanted != -1:
        check_indices(indices, wanted)
    return scatter_into_list(call, reserve(call, shape, np.array(max(wanted, 0))), x, indices)


@list_op("tf.TensorListConcatV2")
def concatenate(call: Call, handle: Datum, shape: Array, leading: Array) -> list[Array]:
    """The items joined along their first axis, and the size of each along it."""
    tensors = _as_list(handle)
    items = [item for item in tensors.items if item is not None]
    if len(items) < len(tensors.items) or not items:
        raise UnsupportedError("joining a list that is empty or has unset items is unsupported")
    call.reserve([sum(item.size for item in items)], items[0].dtype)
    return [np.concatenate(items), np.array([len(item) for item in items])]
