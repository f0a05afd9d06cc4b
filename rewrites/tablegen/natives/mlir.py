"""MLIR's own API: making types and attributes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from irstep.ir import attributes, types
from irstep.ir.attributes import Attribute, TextAttr
from irstep.ir.build import dense
from irstep.ir.core import Value
from irstep.ir.dense import DenseAttr, ElementsAttr
from irstep.ir.elements import dtype_of
from irstep.ir.terms.attributes import EnumAttr
from irstep.ir.terms.written import Written
from irstep.ir.types import ScalarType, Type, tensor
from irstep.rewrites.tablegen.cpp.methods import tensor_type
from irstep.rewrites.tablegen.cpp.objects import (
    integer,
    need,
    plain,
    scalar_attribute,
    static_shape_of,
    type_of,
)

from .homes import HLO_UTILITY, LIBRARY, TF_AND_TFL
from .matchers import constant_value

native = LIBRARY.native


def integers(thing: object) -> list[int]:
    """The elements of an attribute, or of the constant that gives a value."""
    found = constant_value(thing) if isinstance(thing, Value) else thing
    if isinstance(found, ElementsAttr):
        return [int(item) for item in found.array().flat]
    return [integer(item) for item in need(plain(found), tuple)]


def vector(numbers: Sequence[int], element: Type = types.I32) -> DenseAttr:
    return dense(np.array(numbers, np.int64), element)


def _listed(things: object) -> Sequence[object]:
    return things if isinstance(things, tuple | list) else (things,)


@native("getElementTypeOrSelf")
def element_type(thing: object) -> Type:
    return type_of(thing).element


@native("ShapedType::isDynamic")
def is_dynamic(size: int) -> bool:
    return size < 0


@native("irstep::scalarType")
def scalar_type(name: str) -> Type:
    return ScalarType(name)


@native("irstep::isSpelled")
def is_spelled(thing: object, name: str) -> bool:
    return thing == ScalarType(name)


@native("irstep::isOwn")
def is_own(thing: object, dialect: str, mnemonic: str) -> bool:
    """Whether a type or an attribute is the one that `dialect` prints as `mnemonic`."""
    if not isinstance(thing, TextAttr | types.TextType | Written):
        return False
    words = thing.text[1:].replace("<", " ").replace(".", " ").replace(">", " ").split()
    return words[:2] == [dialect, mnemonic]


@native("irstep::enumAttr")
def enum_attribute(dialect: str, mnemonic: str, bracketed: object, case: object) -> Attribute:
    return EnumAttr(dialect, mnemonic, need(plain(case), str), bool(bracketed))


@native("Builder::getIntegerType", "IntegerType::get")
def integer_type(bits: int, signed: bool | None = None) -> Type:
    return ScalarType(f"{'' if signed is None else 's' if signed else 'u'}i{bits}")


@native("RankedTensorType::get")
@TF_AND_TFL.native("GetTypeFromTFTensorShape")
def ranked_type(dims: object, element: Type) -> Type:
    return tensor_type(dims, element)


@native("UnrankedTensorType::get")
def unranked_type(element: Type) -> Type:
    return tensor(None, need(element, Type))


@native("IntegerAttr::get", "FloatAttr::get", "Builder::getIntegerAttr", "Builder::getFloatAttr")
def number_attribute(type_: Type, number: object) -> Attribute:
    return scalar_attribute(number, need(type_, Type))


@native("Builder::getBoolAttr", "BoolAttr::get")
def bool_attribute(value: object) -> Attribute:
    return attributes.BoolAttr(bool(plain(value)))


@native("Builder::getStringAttr", "StringAttr::get")
def string_attribute(text: object) -> Attribute:
    return attributes.StringAttr(need(plain(text), str))


@native("Builder::getUnitAttr", "UnitAttr::get")
def unit_attribute() -> Attribute:
    return attributes.UnitAttr()


@native("TypeAttr::get")
def type_attribute(type_: Type) -> Attribute:
    return attributes.TypeAttr(need(type_, Type))


@native("SymbolRefAttr::get", "FlatSymbolRefAttr::get")
def symbol_attribute(name: object) -> Attribute:
    return attributes.SymbolAttr((need(plain(name), str),))


@native("Builder::getArrayAttr", "ArrayAttr::get")
def list_attribute(items: object) -> Attribute:
    return attributes.ListAttr(tuple(need(item, Attribute) for item in _listed(items)))


@native("Builder::getStrArrayAttr")
def strings_attribute(items: object) -> Attribute:
    return list_attribute(tuple(map(string_attribute, _listed(items))))


@native("Builder::getTypeArrayAttr")
def types_attribute(items: object) -> Attribute:
    return list_attribute(tuple(type_attribute(need(item, Type)) for item in _listed(items)))


@native("Builder::getDictionaryAttr")
def dictionary_attribute(pairs: Sequence[tuple[object, Attribute]]) -> Attribute:
    return attributes.DictAttr({need(plain(name), str): value for name, value in pairs})


@native("DenseElementsAttr::get", "DenseIntElementsAttr::get", "DenseFPElementsAttr::get")
def dense_attribute(type_: Type, values: object) -> DenseAttr:
    """One value is a splat."""
    shape = static_shape_of(type_)
    with np.errstate(all="ignore"):
        flat = np.array([plain(item) for item in _listed(values)]).astype(dtype_of(type_))
    return DenseAttr(type_, np.broadcast_to(flat.reshape(() if flat.size == 1 else shape), shape))


@TF_AND_TFL.native("GetScalarOfType")
@HLO_UTILITY.native("GetScalarOfType", "getScalarOfType")
def scalar_of_type(element: Type, number: object) -> DenseAttr:
    return dense_attribute(tensor((), need(element, Type)), number)


@native("Builder::getZeroAttr")
def zero_attribute(type_: Type) -> Attribute:
    is_tensor = isinstance(type_, types.TensorType)
    return dense_attribute(type_, 0) if is_tensor else scalar_attribute(0, type_)


def _declare_builders(name: str, type_: Type) -> None:
    """`getI32Type`, `getI32IntegerAttr`, `getI32ArrayAttr` and so on, for one element type."""

    def one(number: object) -> Attribute:
        return scalar_attribute(number, type_)

    def several(numbers: object) -> Attribute:
        return attributes.ListAttr(tuple(map(one, _listed(numbers))))

    def array(numbers: object) -> Attribute:
        items = (one(number).plain for number in _listed(numbers))
        return attributes.ArrayAttr(type_, tuple(x for x in items if isinstance(x, int | float)))

    def elements(numbers: object) -> Attribute:
        return dense_attribute(tensor([len(_listed(numbers))], type_), numbers)

    native(f"Builder::get{name}Type")(lambda: type_)
    native(f"Builder::get{name}{'Float' if type_.is_float else 'Integer'}Attr")(one)
    native(f"Builder::get{name}ArrayAttr")(several)
    native(f"Builder::getDense{name}ArrayAttr", f"Dense{name}ArrayAttr::get")(array)
    native(f"Builder::get{name}TensorAttr")(elements)
    TF_AND_TFL.native(f"Get{name}ElementsAttr")(elements)


for _name in ("I1", "I8", "I16", "I32", "I64", "BF16", "F16", "F32", "F64", "Index"):
    _declare_builders(_name, ScalarType(_name.lower()))
_declare_builders("Bool", types.I1)
native("Builder::getNoneType")(lambda: types.NONE)
