"""The helpers with which StableHLO expands chlo ops and its own deprecated ones."""

from __future__ import annotations

import re

from irstep.ir.attributes import ArrayAttr, Attribute
from irstep.ir.build import build
from irstep.ir.core import Value
from irstep.ir.elements import dtype_of, float_limits
from irstep.ir.terms.attributes import DimensionNumbers
from irstep.ir.types import I64, ScalarType, Type, tensor
from irstep.rewrites.tablegen.cpp.integers import undefined
from irstep.rewrites.tablegen.cpp.objects import shape_of

from .hlo import constant_like
from .homes import EXPANSION
from .mlir import integers

native = EXPANSION.native


def _sign_and_width(value: Value) -> tuple[str, int]:
    found = re.fullmatch(r"([su]?i)(\d+)", str(value.type.element))
    if found is None:
        raise undefined(f"{value.type.element} is cast to IntegerType")
    return found[1], int(found[2])


def _converted(value: Value, element: str) -> Value:
    type_ = tensor(value.type.shape, ScalarType(element))
    return build("stablehlo.convert", [value], types=[type_]).result


@native("isIntegerLessThanNBits")
def is_narrower(value: Value, signed: bool, bits: int) -> bool:
    sign, width = _sign_and_width(value)
    return (sign != "ui") == signed and width < bits


@native("isIntegerWithNBits")
def has_width(value: Value, signed: bool, bits: int) -> bool:
    sign, width = _sign_and_width(value)
    return (sign != "ui") == signed and width == bits


@native("getConvertOpUpcast")
def twice_as_wide(value: Value) -> Value:
    sign, width = _sign_and_width(value)
    return _converted(value, f"{sign}{2 * width}")


@native("getConvertToUnsigned")
def unsigned(value: Value) -> Value:
    return _converted(value, f"ui{_sign_and_width(value)[1]}")


@native("getConstantLikeSmallestNormalizedValue")
def least_normal_like(like: Value) -> Value:
    return constant_like(float(float_limits(dtype_of(like.type)).tiny), like)


@native("getBroadcastDimensionsFromBroadcastSizes")
def axes_after(result: Type, sizes: Attribute) -> Attribute:
    return ArrayAttr(I64, tuple(range(len(integers(sizes)), len(shape_of(result)))))


@native("getDefaultDotDimensionNumbers")
def last_with_first(lhs: Value) -> Attribute:
    last = len(shape_of(lhs)) - 1
    axes = {"lhs_contracting_dimensions": (last,), "rhs_contracting_dimensions": (0,)}
    return DimensionNumbers("stablehlo", "dot", axes)
