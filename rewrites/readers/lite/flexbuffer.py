"""The attributes of a composite or a custom call, which are stored with no schema."""

from __future__ import annotations

import struct

import numpy as np
from flatbuffers import flexbuffers

from irstep.ir.attributes import (
    Attribute,
    BoolAttr,
    DictAttr,
    FloatAttr,
    IntAttr,
    ListAttr,
    StringAttr,
)
from irstep.ir.dense import DenseAttr
from irstep.ir.elements import element_of
from irstep.ir.types import tensor

from .tables import Table

_TENSOR = "_TENSOR_V1_"
_DEEPEST = 16


def flexible_attributes(options: Table, field: str) -> DictAttr:
    data = options.copied(options.view(field).data)
    left = 8 * len(data)

    def convert(item: flexbuffers.Ref, depth: int) -> Attribute:
        nonlocal left
        left -= 1
        if left < 0 or depth > _DEEPEST:
            raise ValueError("it holds itself")
        if item.IsMap:
            keys = (key.AsKey for key in item.AsMap.Keys)
            pairs = zip(keys, item.AsMap.Values, strict=True)
            return DictAttr(dict(_entry(options, k, convert(v, depth + 1)) for k, v in pairs))
        if item.IsVector or item.IsTypedVector:
            items = item.AsVector if item.IsVector else item.AsTypedVector
            return ListAttr(tuple(convert(inner, depth + 1) for inner in items))
        if item.IsBool:
            return BoolAttr(item.AsBool)
        if item.IsInt:
            return IntAttr(item.AsInt)
        if item.IsFloat:
            return FloatAttr(item.AsFloat)
        left -= len(text := item.AsString) // 8
        return StringAttr(text)

    try:
        found = convert(flexbuffers.GetRoot(data), 0) if data else DictAttr({})
    except (ArithmeticError, LookupError, TypeError, ValueError, struct.error) as error:
        raise options.error(f"the {field} are damaged: {error}") from None
    if not isinstance(found, DictAttr):
        raise options.error(f"the {field} are no dictionary")
    return found


def _entry(options: Table, key: str, value: Attribute) -> tuple[str, Attribute]:
    if not (key.startswith(_TENSOR) and isinstance(value, DictAttr)):
        return key, value
    shape, number, data = (value.entries[f"TENSOR_{k}"].plain for k in ("SHAPE", "TYPE", "DATA"))
    dtype = np.dtype(options.case_of(int(str(number)), "TensorType").lower())
    values = np.array(data, dtype).reshape(np.array(shape, int))
    return key.removeprefix(_TENSOR), DenseAttr(tensor(values.shape, element_of(dtype)), values)
