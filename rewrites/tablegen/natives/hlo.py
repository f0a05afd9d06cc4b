"""The helpers of the legalization from tf to StableHLO."""

from __future__ import annotations

from irstep.ir.attributes import (
    ArrayAttr,
    Attribute,
    BoolAttr,
    IntAttr,
    ListAttr,
    TextAttr,
    float_literal,
)
from irstep.ir.build import build, constant, dense
from irstep.ir.core import Op, Value
from irstep.ir.dense import ElementsAttr
from irstep.ir.elements import dtype_of, float_limits
from irstep.ir.terms.attributes import EnumAttr
from irstep.ir.terms.quantized import uniform_of
from irstep.ir.types import I64, ComplexType, Type, tensor
from irstep.rewrites.rules.op_names import snake_case
from irstep.rewrites.rules.rule import UnknownError
from irstep.rewrites.tablegen.cpp.objects import (
    dims_of,
    integer,
    plain,
    scalar_attribute,
    shape_of,
    static_shape_of,
    type_of,
)

from .homes import CHLO_UTILITY, HLO_UTILITY, LIBRARY, TO_HLO, TO_STABLEHLO
from .matchers import constant_value
from .mlir import dense_attribute, enum_attribute, integers, scalar_of_type, vector

native = TO_HLO.native
_ENUMS = ("ComparisonDirection", "ComparisonType", "FftType", "Precision", "RngDistribution")


def _array(numbers: object) -> Attribute:
    return ArrayAttr(I64, tuple(integers(tuple(numbers) if isinstance(numbers, list) else numbers)))


@native("ToDenseI64ArrayAttr")
def as_array(attribute: Attribute) -> Attribute:
    return _array(attribute)


@HLO_UTILITY.native("convertElementsAttr")
def converted(attribute: ElementsAttr, element: Type) -> Attribute:
    if isinstance(attribute.type.element, ComplexType):
        raise UnknownError("convertElementsAttr takes no complex numbers")
    return dense(attribute.array().astype(dtype_of(element)), element)


@HLO_UTILITY.native("getBroadcastDimensionsAttr")
def broadcast_dimensions(a: Value, b: Value, allow_empty: bool = True) -> Attribute | None:
    """The trailing axes of the operand of higher rank; none for equal or unknown ranks."""
    if a.type.rank is None or b.type.rank is None or (allow_empty and a.type == b.type):
        return None
    low, high = sorted((a.type.rank, b.type.rank))
    return None if allow_empty and low == high else _array(list(range(high - low, high)))


@HLO_UTILITY.native("getSplat")
def splat(like: object, number: float) -> Attribute:
    return dense_attribute(type_of(like), number)


@HLO_UTILITY.native("getConstantLike")
def constant_like(number: float, like: Value) -> Value:
    if like.type.static_shape is not None:
        return constant(dense_attribute(like.type, number), dialect="stablehlo")
    return chlo_constant_like(number, like)


@CHLO_UTILITY.native("getConstantLike")
def chlo_constant_like(number: float, like: Value) -> Value:
    element = like.type.element
    if isinstance(element, ComplexType):
        parts = f"{element.part} {float_literal(number, element.part)}, {0.0:.6e}"
        value: Attribute = TextAttr(f"#complex.number<:{parts}>", element)
    else:
        value = scalar_attribute(number, element)
    return build("chlo.constant_like", [like], {"value": value}, [like.type]).result


@HLO_UTILITY.native("getConstantLikeMaxFiniteValue")
def largest_like(like: Value) -> Value:
    return constant_like(float(float_limits(dtype_of(like.type)).max), like)


@HLO_UTILITY.native("getConstantLikeInfValue")
def infinity_like(like: Value, negative: bool) -> Value:
    return constant_like(float("-inf" if negative else "inf"), like)


@CHLO_UTILITY.native("getConstantLikeMaxFiniteValue")
def chlo_largest_like(like: Value) -> Value:
    return chlo_constant_like(float(float_limits(dtype_of(like.type)).max), like)


@CHLO_UTILITY.native("getConstantLikeInfValue")
def chlo_infinity_like(like: Value, negative: bool) -> Value:
    return chlo_constant_like(float("-inf" if negative else "inf"), like)


@native("GetEpsilonValue")
def epsilon(type_: Type) -> Attribute:
    return scalar_of_type(type_.element, float(float_limits(dtype_of(type_)).eps))


@TO_STABLEHLO.native("CastValueToI64")
def cast_to_i64(value: Value) -> Value:
    return build("stablehlo.convert", [value], types=[tensor(value.type.shape, I64)]).result


@native("GetHLOAxisFromTFAxis")
def positive_axis(attribute: Attribute, rank: int) -> Attribute:
    axis = integers(attribute)[0] if isinstance(attribute, ElementsAttr) else integer(attribute)
    return IntAttr(axis + rank if axis < 0 else axis)


@TO_STABLEHLO.native("ConvertAxisAttr")
def positive_axes(value: Value, axes: Attribute) -> Attribute:
    return _array([axis % len(shape_of(value)) for axis in integers(axes)])


@native("Get2DTransposePerm")
def matrix_permutation(transposes: BoolAttr) -> Attribute:
    return vector([1, 0] if plain(transposes) else [0, 1], I64)


@native("CheckInnerDimStatic")
def last_dim_is_static(type_: Type) -> bool:
    return type_.shape is not None and type_.shape[-1] is not None


@TO_STABLEHLO.native("GetInnerDimFromValue")
def last_dim(type_: Type) -> Attribute:
    return _array(dims_of(type_)[-1:])


@TO_STABLEHLO.native("SliceDenseIntElementsAttrColumn2D")
def column(matrix: ElementsAttr, index: int) -> Attribute:
    return _array(integers(matrix)[index :: static_shape_of(matrix)[1]])


@TO_STABLEHLO.native("GetInteriorPadding")
def no_interior_padding(paddings: ElementsAttr) -> Attribute:
    return _array([0] * static_shape_of(paddings)[0])


@TO_STABLEHLO.native("GetPrecisionConfig")
def default_precision() -> Attribute:
    """TensorFloat-32 is taken to be enabled, as it is by default."""
    return ListAttr((EnumAttr("stablehlo", "precision", "DEFAULT"),) * 2)


@native("UnpackTensorAlongZeroDim")
def unpacked(value: Value) -> Op:
    types = [tensor((), value.type.element)] * static_shape_of(value)[0]
    return build("tf.Unpack", [value], {"axis": 0}, types)


@native("CanBeTranslatedToDynamicSlice")
def has_known_sizes(value: Value, starts: Value, sizes: Attribute) -> bool:
    if value.type.shape is None or starts.type.shape is None:
        return False
    fixed = constant_value(starts) is not None
    pairs = zip(integers(sizes), value.type.shape, strict=True)
    return all(size >= 0 or (fixed and dim is not None) for size, dim in pairs)


@TO_STABLEHLO.native("TFSliceSizes2HLOSliceSizes")
def explicit_sizes(value: Value, starts: Value, sizes: Attribute) -> Attribute:
    """-1 is all that remains."""
    if constant_value(starts) is None:
        return _array(sizes)
    axes = zip(integers(sizes), integers(starts), shape_of(value), strict=True)
    return _array([dim - start if size == -1 and dim else size for size, start, dim in axes])


@HLO_UTILITY.native("isValidStablehloQuantizedElementType")
def is_valid_quantized(element: Type) -> bool:
    uniform = uniform_of(element)
    if uniform is None:
        return False
    limits = float_limits(dtype_of(uniform.expressed))
    return all(
        uniform.storage.lowest <= zero <= uniform.storage.highest for zero in uniform.zero_points
    ) and all(
        float(limits.smallest_subnormal) <= scale <= float(limits.max) for scale in uniform.scales
    )


@HLO_UTILITY.native("isValidQuantizedDimension")
def has_a_scale_per_channel(type_: Type) -> bool:
    uniform, dims = uniform_of(type_), type_.shape
    if uniform is None or uniform.axis is None or dims is None:
        return True
    return uniform.axis < len(dims) and dims[uniform.axis] in (None, len(uniform.scales))


def accuracy_mode(case: str) -> str:
    return case


def _accuracy(dialect: str, absolute: float, relative: float, ulps: int, mode: str) -> Attribute:
    if absolute or relative or ulps:
        raise UnknownError("ResultAccuracyAttr::get is not implemented for tolerances")
    return TextAttr(f"#{dialect}.result_accuracy<mode = #{dialect}.result_accuracy_mode<{mode}>>")


def _declare_attributes(dialect: str) -> None:
    LIBRARY.native(f"{dialect}::ResultAccuracyModeAttr::get")(accuracy_mode)
    LIBRARY.native(f"{dialect}::ResultAccuracyAttr::get")(lambda *given: _accuracy(dialect, *given))
    for name in _ENUMS:
        word = snake_case(name)
        make = LIBRARY.native(f"{dialect}::{name}Attr::get")
        make(lambda case, word=word: enum_attribute(dialect, word, False, case))


for _dialect in ("stablehlo", "mhlo", "chlo"):
    _declare_attributes(_dialect)
