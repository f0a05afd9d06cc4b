"""A tensor's type, and the op that gives its stored values."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from irstep.ir.attributes import Attribute, TypeAttr, UnitAttr
from irstep.ir.dense import DenseAttr, ElementsAttr, ResourceAttr
from irstep.ir.elements import Array, dtype_of
from irstep.ir.terms.quantized import AnyQuantizedType, CalibratedType, Storage, UniformType
from irstep.ir.terms.sparsity import Level, Sparsity
from irstep.ir.types import (
    F32,
    F64,
    I1,
    I64,
    STRING,
    ComplexType,
    HandleType,
    ScalarType,
    TensorType,
    Type,
    tensor,
)

from .tables import Table

_ELEMENTS: dict[str, Type] = {
    **{f"FLOAT{bits}": ScalarType(f"f{bits}") for bits in (16, 32, 64)},
    **{f"INT{bits}": ScalarType(f"i{bits}") for bits in (2, 4, 8, 16, 32, 64)},
    **{f"UINT{bits}": ScalarType(f"ui{bits}") for bits in (4, 8, 16, 32, 64)},
    **{f"FLOAT8_{kind}": ScalarType(f"f8{kind}") for kind in ("E4M3FN", "E5M2")},
    "BFLOAT16": ScalarType("bf16"),
    "BOOL": I1,
    "STRING": STRING,
    "COMPLEX64": ComplexType(F32),
    "COMPLEX128": ComplexType(F64),
    "RESOURCE": HandleType("tf_type.resource"),
    "VARIANT": HandleType("tf_type.variant"),
}
_MOST_AXES = 32
_LEAST_SCALE = float(np.finfo(np.float32).tiny)


def element_type(table: Table, field: str = "Type") -> Type:
    return _ELEMENTS[table.case(field, "TensorType")]


def tensor_type(table: Table, *, is_constant: bool = False) -> TensorType:
    element = element_type(table)
    if isinstance(element, HandleType):
        held = table.tables("VariantTensors")
        element = replace(element, subtypes=tuple(_shaped(t, element_type(t)) for t in held))
    element = _quantized(table, element)
    if is_constant:
        return tensor(_dims(table, "Shape", least=0), element)
    signature = _dims(table, "ShapeSignature") if table.view("Shape").size else []
    return tensor(signature, element) if signature else _shaped(table, element)


def intermediate_type(table: Table) -> TensorType:
    """That of a tensor within an LSTM, which may have a range and no scale yet."""
    type_, ranges = tensor_type(table), ranges_of(table)
    return replace(type_, of=CalibratedType(type_.of, *ranges[0])) if ranges else type_


def ranges_of(table: Table) -> list[tuple[float, float]]:
    """The least and the greatest values that calibration saw in a float tensor."""
    given = table.table("Quantization")
    if given is None or not element_type(table).is_float:
        return []
    least, most = given.reals("Min"), given.reals("Max")
    return list(zip(least, most, strict=True)) if len(least) == len(most) else []


def constant(
    table: Table, buffer: Table, *, narrow: bool, may_splat: bool
) -> tuple[str, Type, dict[str, Attribute]]:
    """The name, result type and attributes of the op. `narrow` leaves out the least of 8 bits.
    With `may_splat`, as for StableHLO's constants, one stored element stands for all."""
    type_ = tensor_type(table, is_constant=True)
    data, element = buffer.stored("Data", "Offset", "Size"), type_.of
    stored = tensor(type_.shape, ScalarType(f"i{_bits(element)}")) if type_.is_quantized else type_
    attributes: dict[str, Attribute] = {}
    if sparsity := table.table("Sparsity"):
        count = len(data) * 8 // max(_bits(stored.of), 1)
        attributes["compressed_data"] = _values(table, tensor([count], stored.of), data)
        attributes |= {"s_param": _sparsity(sparsity), "value": _filled(stored, 0)}
    elif table.number("IsVariable"):
        zero = element.zero_points[0] if isinstance(element, UniformType) else 0
        if not -(1 << _bits(element)) <= 2 * zero < 2 << _bits(element):
            raise table.error(f"the zero point {zero} does not fit a {stored.of}")
        attributes["value"] = _filled(stored, zero)
        if not type_.is_quantized:
            attributes["tfl.is_variable"] = UnitAttr()
    elif may_splat and len(data) * 8 == _bits(stored.of) and stored.of != I1 and stored.size:
        attributes["value"] = DenseAttr(stored, f'"0x{data.hex().upper()}"')
    else:
        attributes["value"] = value = _values(table, stored, data)
        if isinstance(element, UniformType) and stored.of == I64 and not value.elided:
            attributes["value"], element = _in_fewest_bits(value, element)
    if isinstance(element, UniformType) and narrow and element.storage.bits == 8:
        storage = replace(element.storage, lowest=element.storage.lowest + 1)
        element = replace(element, storage=storage)
    type_ = replace(type_, of=element)
    if type_.is_quantized:
        attributes["qtype"] = TypeAttr(type_)
    kind = ("sparse_" if sparsity else "") + ("qconst" if type_.is_quantized else "const")
    return f"tfl.pseudo_{kind}", type_, attributes


def _dims(table: Table, field: str, least: int = -1) -> list[int | None]:
    dims = table.numbers(field)
    if len(dims) > _MOST_AXES or min(dims, default=0) < least:
        raise table.error(f"no tensor has the shape {str(dims)[:80]}")
    return [None if dim < 0 else dim for dim in dims]


def _shaped(table: Table, element: Type) -> TensorType:
    dims = _dims(table, "Shape")
    return tensor(dims if dims or table.number("HasRank") else None, element)


def _bits(element: Type) -> int:
    """What one element takes in a buffer; 0 if that is not fixed."""
    if isinstance(element, ComplexType):
        return 2 * _bits(element.part)
    stored = element.stored_as
    return 8 if element == I1 else (stored.bits or 0) if isinstance(stored, ScalarType) else 0


def _quantized(table: Table, element: Type) -> Type:
    given = table.table("Quantization")
    if given is None or not (given.view("ZeroPoint").size or given.number("DetailsType")):
        return element
    if not element.is_integer or element == I1:
        return element
    storage = Storage.full(_bits(element), signed=not str(element).startswith("u"))
    if given.number("DetailsType"):
        return AnyQuantizedType(storage, F32)
    scales = tuple(scale or _LEAST_SCALE for scale in given.reals("Scale"))
    zeros = tuple(given.numbers("ZeroPoint"))
    if not all(0 < scale < math.inf for scale in scales) or len(zeros) not in (1, len(scales)):
        raise given.error("these scales and zero points are no quantization")
    if len(scales) <= 1:
        return UniformType(storage, F32, scales, zeros) if scales else element
    axis = given.number("QuantizedDimension")
    if axis < 0:
        raise given.error(f"there is no axis {axis} to quantize along")
    return UniformType(storage, F32, scales, zeros * (len(scales) // len(zeros)), axis)


def _filled(type_: TensorType, number: int) -> DenseAttr:
    return DenseAttr(type_, f"{number:e}" if type_.is_float else str(number))


def _values(table: Table, type_: TensorType, data: memoryview) -> ElementsAttr:
    """Values that the file does not hold, as when they are in another file, are elided."""
    count, bits = type_.size or 0, _bits(type_.of)
    if (count and not data) or isinstance(type_.of, HandleType):
        return ResourceAttr("__elided__", type_)
    if not count:
        return DenseAttr(type_, "")
    if type_.of == STRING:
        return DenseAttr(type_, _strings(table, count, data).reshape(type_.static_shape))
    if len(data) < (needed := (count * bits + 7) // 8):
        raise table.error(f"a {type_} takes {needed:,} bytes, but its buffer has {len(data):,}")
    return DenseAttr(type_, partial(_unpacked, type_, data[:needed]))


def _unpacked(type_: TensorType, data: memoryview) -> Array:
    """A view of the file, unless the elements are smaller than a byte."""
    values: Array = np.frombuffer(data, np.uint8)
    if (bits := _bits(type_.of)) < 8:
        shifts = np.arange(0, 8, bits, dtype=np.uint8)
        values = ((values[:, None] >> shifts) & (2**bits - 1)).reshape(-1)[: type_.size]
    elif type_.of == I1:
        values = values != 0
    values.flags.writeable = False
    return values.view(dtype_of(type_)).reshape(type_.static_shape)


def _strings(table: Table, count: int, data: memoryview) -> Array:
    """The buffer holds their number, where each starts and the last ends, and their bytes."""
    whole = table.copied(data)
    head = np.frombuffer(whole, "<i4", min(count + 2, len(whole) // 4)).tolist()
    ends = [0, *head[1:], len(whole)]
    if len(head) != count + 2 or head[0] != count or ends != sorted(ends):
        raise table.error(f"the buffer of this tensor does not hold {count:,} strings")
    texts = [whole[a:b].decode(errors="surrogateescape") for a, b in pairwise(head[1:])]
    return np.array(texts, object)


def _in_fewest_bits(value: ElementsAttr, element: UniformType) -> tuple[ElementsAttr, Type]:
    """MLIR's quantized types end at 32 bits, and the bias of an int16 model is stored in 64."""
    values = value.array()
    least, most = int(values.min(initial=0)), int(values.max(initial=0))
    for storage in (Storage.full(bits, signed=True) for bits in (8, 16, 32)):
        if storage.lowest < least and most < storage.highest:
            element = replace(element, storage=storage)
            type_ = tensor(value.type.shape, element.stored_as)
            return DenseAttr(type_, values.astype(dtype_of(type_))), element
    return value, element


def _sparsity(table: Table) -> Sparsity:
    order, blocked = (tuple(table.numbers(field)) for field in ("TraversalOrder", "BlockMap"))
    return Sparsity(order, blocked, tuple(map(_level, table.tables("DimMetadata"))))


def _level(table: Table) -> Level:
    lists = (table.union(f, "SparseIndexVector") for f in ("ArraySegments", "ArrayIndices"))
    segments, indices = (tuple(each.numbers("Values")) if each else () for each in lists)
    is_dense = table.case("Format", "DimensionType") == "DENSE"
    return Level(is_dense, table.number("DenseSize"), segments, indices)
