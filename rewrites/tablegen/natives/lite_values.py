"""LiteRT's helpers that read and make constants, attributes and ops."""

from __future__ import annotations

import math

import numpy as np

from irstep.ir.attributes import Attribute, BoolAttr, ListAttr
from irstep.ir.build import build, constant, dense
from irstep.ir.core import Value
from irstep.ir.dense import ElementsAttr
from irstep.ir.elements import Array, compact
from irstep.ir.types import F32, I32, I64, Type, tensor
from irstep.rewrites.tablegen.cpp.classes import is_dense, is_splat
from irstep.rewrites.tablegen.cpp.integers import SIZE
from irstep.rewrites.tablegen.cpp.methods import reshaped
from irstep.rewrites.tablegen.cpp.objects import (
    bits_of,
    need,
    op_of,
    plain,
    scalar_attribute,
    static_shape_of,
    type_of,
)
from irstep.rewrites.tablegen.native import Home

from .homes import FROM_HLO, TF_AND_TFL, TFL
from .matchers import constant_value
from .mlir import enum_attribute, integers, scalar_of_type, vector

native = TFL.native
_BINARY = frozenset({"tfl.add", "tfl.sub", "tfl.div", "tfl.mul"})
_FULLY_CONNECTED = (
    "fused_activation_function",
    "weights_format",
    "keep_num_dims",
    "asymmetric_quantize_inputs",
)


def _values(thing: object) -> Array | None:
    """The distinct part of a dense attribute, or of the constant that gives a value."""
    found = constant_value(thing) if isinstance(thing, Value) else thing
    return compact(found.array()) if isinstance(found, ElementsAttr) and is_dense(found) else None


def _with_shape(attribute: ElementsAttr, *dims: int) -> Attribute:
    return reshaped(attribute, tensor(dims, type_of(attribute).element))


def _size(attribute: object) -> int:
    return math.prod(static_shape_of(attribute))


@TF_AND_TFL.native("FloatValueEquals")
def all_floats_equal(attribute: object, number: float) -> bool:
    return is_dense(attribute) and type_of(attribute).is_float and all_equal(attribute, number)


@TF_AND_TFL.native("IsConstantValueOf")
def all_equal(thing: object, number: float) -> bool:
    """To the bit, once `number` is rounded to the type: -0.0 is not 0."""
    type_ = type_of(thing)
    if not (type_.is_float or type_.is_integer) or (values := _values(thing)) is None:
        return False
    if type_.is_integer:
        # An APInt is zero-extended to be compared, so only one of 64 bits can be negative.
        bits = bits_of(type_.element)
        wanted_bits = SIZE.wrapped(int(number))
        return all(int(each) % (1 << bits) == wanted_bits for each in np.unique(values))
    wanted = np.array(number, np.float64).astype(values.dtype)
    return values.size == 0 or values.tobytes() == wanted.tobytes()


@native("AllValuesAreZero")
def all_zero(value: Value) -> bool:
    values = _values(value)
    return values is not None and not values.any()


@native("IsAllOnesConstant", "TFIntListIsAllOnes")
def all_ones(attribute: Attribute) -> bool:
    return all(number == 1 for number in integers(attribute))


@native("IsF32Splat")
def is_f32_splat(attribute: object) -> bool:
    return (
        isinstance(attribute, ElementsAttr)
        and attribute.type.element == F32
        and is_splat(attribute)
    )


@native("HasNonNegativeValues")
def none_negative(attribute: Attribute) -> bool:
    return all(number >= 0 for number in integers(attribute))


@native("GetOffSet")
def lengths(begin: Attribute, end: Attribute) -> Attribute:
    return vector([b - a for a, b in zip(integers(begin), integers(end), strict=True)])


@native("HasNonNegativeOffset")
def ends_after_begin(begin: Attribute, end: Attribute) -> bool:
    return none_negative(lengths(begin, end))


@native("IsOneHotIndexAttribute")
def counts_up(attribute: Attribute) -> bool:
    if not is_dense(attribute) or type_of(attribute).element not in (I32, I64):
        return False
    dims = static_shape_of(attribute)
    return dims[-1:] == (_size(attribute),) and integers(attribute) == list(range(dims[-1]))


@native("TFIntListIs1XY1")
def is_channels_last_window(attribute: ListAttr) -> bool:
    numbers = integers(attribute)
    return len(numbers) == 4 and numbers[0] == numbers[3] == 1


@native("TFIntListIs11XY")
def is_channels_first_window(attribute: ListAttr) -> bool:
    numbers = integers(attribute)
    return len(numbers) == 4 and numbers[:2] == [1, 1]


@native("HasOneUseOrUsedByOnlyBinaryOps")
def is_used_once_or_by_arithmetic(value: Value) -> bool:
    return value.has_one_use or all(user.name in _BINARY for user in value.users)


@native("ExtractSingleElementAsFloat", "ExtractSingleElementAsInteger")
def single_element(attribute: ElementsAttr) -> Attribute | None:
    if _size(attribute) != 1:
        return None
    return scalar_attribute(attribute.array().item(), attribute.type.element)


@native("ConvertSingleElementAttrToFloatAttr")
def single_as_float(attribute: ElementsAttr) -> Attribute:
    """A signless integer is read as unsigned, so that true is 1."""
    if attribute.type.is_float:
        return attribute
    values = attribute.array()
    number = int(values.flat[0]) if values.size else 0
    signed = str(attribute.type.element).startswith("s")
    return scalar_of_type(F32, float(number if signed else number % (1 << 8 * values.itemsize)))


@native("FlattenTo1D")
def flattened(attribute: ElementsAttr) -> Attribute:
    return _with_shape(attribute, _size(attribute))


@native("ExpandTo4DForConv")
def along_first_axis(attribute: ElementsAttr) -> Attribute:
    return _with_shape(attribute, _size(attribute), 1, 1, 1)


@native("ExpandTo4DForDepthwiseConv")
def along_last_axis(attribute: ElementsAttr) -> Attribute:
    return _with_shape(attribute, 1, 1, 1, _size(attribute))


@native("ReshapeNCHWBiasToNHWC")
def bias_to_channels_last(value: Value, attribute: ElementsAttr) -> Attribute:
    dims = static_shape_of(value)
    return _with_shape(attribute, dims[0], 1, 1, dims[1]) if dims[2:] == (1, 1) else attribute


@native("GetBiasMultiplier")
def bias_sign(result: Value, bias: ElementsAttr) -> Value:
    sign = 1.0 if op_of(result).name == "tfl.add" else -1.0
    return constant(dense(sign, bias.type.element), dialect="tfl")


@native("GetFcOutput")
def fully_connected(old: object, x: Value, weights: Value, bias: Value, *rest: Attribute) -> Value:
    given = {name: each for name, each in zip(_FULLY_CONNECTED, rest, strict=True) if each}
    types = [result.type for result in op_of(old).results]
    return build("tfl.fully_connected", [x, weights, bias], given, types).result


def _cast(value: Value, element: Type, truncate: Attribute) -> Value:
    type_ = tensor(value.type.shape, element)
    return build("tf.Cast", [value], {"Truncate": truncate}, [type_]).result


@TF_AND_TFL.native("CreateTFCastOpI32")
def cast_to_i32(value: Value, truncate: BoolAttr) -> Value:
    return _cast(value, I32, truncate)


@TF_AND_TFL.native("CreateTFCastOpF32")
def cast_to_f32(value: Value, truncate: BoolAttr) -> Value:
    return _cast(value, F32, truncate)


@native("CreateCastToInt32")
def as_i32(value: Value) -> Value:
    return value if value.type.element == I32 else cast_to_i32(value, BoolAttr(False))


@FROM_HLO.native("CreateCastToInt32")
def lite_cast_to_i32(value: Value) -> Value:
    return build("tfl.cast", [value], types=[tensor(value.type.shape, I32)]).result


@native("CreateInt32ConstOrCast")
def shape_as_i32(value: Value) -> Value:
    if _values(value) is None:
        return as_i32(value)
    return constant(vector(integers(value)), dialect="tfl")


@native("GetTFLMirrorPaddingFromString")
def mirror_mode(mode: Attribute) -> str:
    return need(plain(mode), str)


@Home(TFL.namespaces).native("MirrorPaddingTypeAttr::get")
def mirror_attribute(case: str) -> Attribute:
    return enum_attribute("tfl", "mirror_pad_attr", False, case)
