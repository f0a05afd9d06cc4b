"""Turns a tensor list into its items, stacked, and back."""

from __future__ import annotations

from irstep.ir.analysis.state import is_resource
from irstep.ir.build import constant
from irstep.ir.core import Value
from irstep.ir.types import F32, I32, HandleType, Type, held_type, tensor
from irstep.rewrites.rules.ops import tf


def is_list(type_: Type) -> bool:
    return isinstance(type_.element, HandleType) and not is_resource(type_)


def stacked_type(type_: Type, length: int | None = None) -> Type:
    item = held_type(type_) or tensor(None, F32)
    return tensor(None if item.shape is None else (length, *item.shape), item.element)


def _item_shape(type_: Type) -> Value:
    shape = stacked_type(type_).shape
    return constant(-1 if shape is None else [-1 if n is None else n for n in shape[1:]], I32)


def stacked(items: Value) -> Value:
    return tf.TensorListStack(items, _item_shape(items.type), type=stacked_type(items.type))


def unstacked(rows: Value, type_: Type) -> Value:
    return tf.TensorListFromTensor(rows, _item_shape(type_), type=type_)
