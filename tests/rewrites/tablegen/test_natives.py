"""Inputs and results for every stand-in of a C++ helper."""

import math

import numpy as np
import pytest

from irstep.ir import Op, Value, parse, to_text
from irstep.ir.attributes import ArrayAttr, Attribute
from irstep.ir.editor import Editor
from irstep.ir.types import BF16, F32, I1, I8, I32, I64, ScalarType
from irstep.rewrites import UnknownError
from irstep.rewrites.tablegen.cpp.integers import APINT_METHODS
from irstep.rewrites.tablegen.cpp.objects import CppIterator, OutParameter
from irstep.rewrites.tablegen.native import Site
from irstep.rewrites.tablegen.natives import variants
from irstep.rewrites.tablegen.natives.homes import TO_MHLO
from irstep.rewrites.tablegen.natives.matchers import match_pattern


def built_in():
    """A further helper of a name is `name/1`."""
    return {
        f"{name}/{index}" if index else name: each
        for name, found in variants().items()
        for index, each in enumerate(found)
    }


def op(text, *types):
    """The last op of `text`, in a function whose arguments are %a, %b and so on."""
    arguments = ", ".join(f"%{name}: tensor<{t}>" for name, t in zip("abc", types, strict=False))
    module = parse(f"func.func @f({arguments}) {{\n{text}\nreturn\n}}")
    return module.functions[0].body.last.previous


def A(text):
    return op(f'"t.op"() {{a = {text}}} : () -> ()').attributes["a"]


def T(text):
    return A(f"tensor<{text}>").value


def V(text):
    return op(f'%0 = "tf.Placeholder"() : () -> tensor<{text}>').result


def literal(values, element):
    dims = "".join(f"{size}x" for size in np.shape(values))
    return f"dense<{values}>", f"tensor<{dims}{element}>"


def D(values, element="i32"):
    return A(" : ".join(literal(values, element)))


def C(values, element="i32"):
    text, type_ = literal(values, element)
    return op(f'%0 = "tf.Const"() {{value = {text} : {type_}}} : () -> {type_}').result


def L(*numbers):
    return A(f"array<i64: {', '.join(map(str, numbers))}>")


def made(name, type_, *operands, **attributes):
    """What `shown` gives for a value that a helper builds."""
    return name, T(type_), operands, attributes


def shown(result):
    if not isinstance(result, Value):
        return result
    if result.op.name == "tf.Placeholder":
        return result.type
    maker = result.op
    return maker.name, result.type, tuple(map(shown, maker.operands)), dict(maker.attributes)


def const(name, values, element="i32"):
    return name, D(values, element).type, (), {"value": D(values, element)}


def used(*names):
    users = (f'"{name}"(%a) : (tensor<f32>) -> ()' for name in names)
    return op("\n".join(users), "f32").operands[0]


def binary(name, left="2xf32", right="2xf32", attributes=""):
    types = f"(tensor<{left}>, tensor<{right}>) -> tensor<2xf32>"
    return op(f'%0 = "{name}"(%a, %b) {{{attributes}}} : {types}', left, right)


def is_odd(number):
    return number % 2 == 1


def matches(thing):
    return thing == "this"


YES, NO = A("true"), A("false")
ITEMS = (1, 3, 4)
RESOURCE, BARE_RESOURCE = V("!tf_type.resource<tensor<2xf32>>"), V("!tf_type.resource")
STEPS = ", ".join(
    f"{key} = 1" for key in ("stride_h", "stride_w", "dilation_h_factor", "dilation_w_factor")
)
CONVOLUTION = binary("tfl.conv_2d", "1x6x6x1xf32", "1x3x3x1xf32", STEPS)
PER_AXIS = "!quant.uniform<i8:f32:{}, {{{}}}>".format
LIFTED = parse("func.func @f() attributes {tf_quant.composite_function} {\nreturn\n}").functions[0]

# Each helper has pairs of its arguments and its result.
MLIR = {
    "matchPattern": [
        ((C(1), D(1).__eq__), True),
        ((D(1), D(2).__eq__), False),
        ((V("i32"), bool), False),
    ],
    "Builder::getTypeArrayAttr": [(((F32, I8),), A("[f32, i8]"))],
    "is_sorted": [(((1, 1, 2),), True), (((2, 1),), False)],
    "getElementTypeOrSelf": [((V("2xi8"),), I8), ((F32,), F32)],
    "ShapedType::isDynamic": [((-(1 << 63),), True), ((0,), False)],
    "irstep::scalarType": [(("bf16",), BF16)],
    "irstep::isSpelled": [((F32, "f32"), True), ((T("f32"), "f32"), False)],
    "irstep::isOwn": [
        ((A("#mhlo<fft_type FFT>"), "mhlo", "fft_type"), True),
        ((A("!quant.any<i8>").value, "quant", "any"), True),
        ((A("#mhlo.dot<>"), "stablehlo", "dot"), False),
    ],
    "irstep::enumAttr": [
        (("tfl", "pad", False, "SAME"), A("#tfl<pad SAME>")),
        (("arith", "fastmath", True, A('"fast"')), A("#arith.fastmath<fast>")),
    ],
    "IntegerType::get": [
        ((8,), I8),
        ((4, True), ScalarType("si4")),
        ((4, False), ScalarType("ui4")),
    ],
    "RankedTensorType::get": [(((2, -(1 << 63)), F32), T("2x?xf32"))],
    "UnrankedTensorType::get": [((I8,), T("*xi8"))],
    "IntegerAttr::get": [((I32, 3), A("3 : i32")), ((F32, 3), A("3.0 : f32")), ((I1, 1), YES)],
    "BoolAttr::get": [((0,), NO), ((YES,), YES)],
    "StringAttr::get": [(("a",), A('"a"'))],
    "UnitAttr::get": [((), A("unit"))],
    "TypeAttr::get": [((F32,), A("f32"))],
    "SymbolRefAttr::get": [((A('"g"'),), A("@g"))],
    "ArrayAttr::get": [(((YES, NO),), A("[true, false]")), ((YES,), A("[true]"))],
    "Builder::getStrArrayAttr": [((("a", "b"),), A('["a", "b"]'))],
    "Builder::getDictionaryAttr": [(([("k", YES)],), A("{k = true}"))],
    "DenseElementsAttr::get": [((T("2xi32"), (1, 2)), D([1, 2])), ((T("2xi32"), 7), D([7, 7]))],
    "GetScalarOfType": [((F32, 2), D(2.0, "f32"))],
    "Builder::getZeroAttr": [((T("2xi32"),), D([0, 0])), ((F32,), A("0.0 : f32"))],
    "Builder::getNoneType": [((), ScalarType("none"))],
}
for name in ("I1", "Bool", "I8", "I16", "I32", "I64", "Index", "BF16", "F16", "F32", "F64"):
    element = "i1" if name == "Bool" else name.lower()
    kind, one = ("Float", "1.0") if "F" in name else ("Integer", "1")
    MLIR |= {
        f"Builder::get{name}Type": [((), ScalarType(element))],
        f"Builder::get{name}{kind}Attr": [((1,), A(f"{one} : {element}"))],
        f"Builder::get{name}ArrayAttr": [(((1,),), A(f"[{one} : {element}]"))],
        f"Builder::getDense{name}ArrayAttr": [(((1,),), A(f"array<{element}: {one}>"))],
        f"Builder::get{name}TensorAttr": [(((1, 1),), A(f"dense<{one}> : tensor<2x{element}>"))],
    }

STANDARD = {
    "all_of": [
        ((ITEMS, is_odd), False),
        ((CppIterator(ITEMS, 0), CppIterator(ITEMS, 2), is_odd), True),
    ],
    "any_of": [((ITEMS, is_odd), True), ((D([2, 2]), is_odd), False)],
    "none_of": [((ITEMS, is_odd), False), (((), is_odd), True)],
    "is_contained": [((ITEMS, 4), True), ((ITEMS, 2), False)],
    "distance": [((CppIterator(ITEMS, 1), CppIterator(ITEMS, 3)), 2)],
    "abs": [((-1.5,), 1.5)],
    "std::min": [((2, 1), 1)],
    "std::max": [((2, 1), 2)],
    "numeric_limits::infinity": [((), math.inf)],
    "numeric_limits::quiet_NaN": [((), pytest.approx(math.nan, nan_ok=True))],
    "APFloat": [((0.5,), 0.5)],
    "APInt": [((32, A("5 : i8")), 5)],
    "success": [((), True), ((False,), False)],
    "failed": [((True,), False), ((False,), True)],
}

TENSORFLOW = {
    "IsOnGpuDevice": [
        ((binary("tf.Add", attributes='device = "/job:a/device:GPU:0"'),), True),
        ((binary("tf.Add", attributes='device = "/job:gpu/device:CPU:0"'),), False),
    ],
    "HasResourceSubtype": [((RESOURCE,), True), ((BARE_RESOURCE,), False)],
    "GetResourceSubtype": [((RESOURCE,), T("2xf32"))],
    "GetResourceSubtypeOrDefault": [((RESOURCE, I8), T("2xf32")), ((BARE_RESOURCE, I8), T("*xi8"))],
    "GetF32Scalar": [((0.5,), D(0.5, "f32"))],
    "GetI64ElementsAttrForSeq": [((1, 4), D([1, 2, 3], "i64"))],
    "GetBiasAddGradReductionIndices": [
        ((4, A('"NHWC"')), D([0, 1, 2], "i64")),
        ((4, A('"NCHW"')), D([0, 2, 3], "i64")),
    ],
    "DequantizeHalfRange": [
        ((V("!tf_type.qint8"),), D(128.0, "f32")),
        ((V("!tf_type.quint8"),), D(0.0, "f32")),
    ],
    "GetDimensionSize": [
        ((V("2x3xf32"), -1, NO), const("tf.Const", 3, "i64")),
        (
            (V("2x?xf32"), -1, YES),
            made(
                "tf.StridedSlice",
                "i32",
                made("tf.Shape", "2xi32", T("2x?xf32")),
                *(const("tf.Const", [bound]) for bound in (1, 2, 1)),
                shrink_axis_mask=A("1"),
            ),
        ),
    ],
}

HLO = {
    "ToDenseI64ArrayAttr": [((D([1, 2]),), L(1, 2)), ((A("[3]"),), L(3))],
    "convertElementsAttr": [((D([1, 2]), I64), D([1, 2], "i64"))],
    "getBroadcastDimensionsAttr": [
        ((V("3x4xf32"), V("2x3x4xf32")), L(1, 2)),
        ((V("3xf32"), V("1xf32")), None),
        ((V("3xf32"), V("3xf32"), False), L(0)),
        ((V("3xf32"), V("*xf32")), None),
    ],
    "getSplat": [((V("2xi32"), 5), D([5, 5]))],
    "getConstantLike": [
        ((2, V("2xi32")), const("stablehlo.constant", [2, 2])),
        ((2, V("?xf32")), made("chlo.constant_like", "?xf32", T("?xf32"), value=A("2.0 : f32"))),
    ],
    "getConstantLikeMaxFiniteValue": [((V("f16"),), const("stablehlo.constant", 65504.0, "f16"))],
    "getConstantLikeInfValue": [((V("f16"), True), const("stablehlo.constant", "0xFC00", "f16"))],
    "GetEpsilonValue": [((T("2xf16"),), D(2**-10, "f16"))],
    "CastValueToI64": [((V("2xi32"),), made("stablehlo.convert", "2xi64", T("2xi32")))],
    "GetHLOAxisFromTFAxis": [((D(-1), 3), A("2")), ((A("1"), 3), A("1"))],
    "ConvertAxisAttr": [((V("2x3x4xf32"), D([-1, 0])), L(2, 0))],
    "Get2DTransposePerm": [((YES,), D([1, 0], "i64")), ((NO,), D([0, 1], "i64"))],
    "CheckInnerDimStatic": [((T("?x2xf32"),), True), ((T("2x?xf32"),), False)],
    "GetInnerDimFromValue": [((T("2x8xf32"),), L(8)), ((T("2x?xf32"),), L(-(2**63)))],
    "isIntegerLessThanNBits": [
        ((V(each), True, 64), each == "i32") for each in ("i32", "ui32", "i64")
    ],
    "isIntegerWithNBits": [
        ((V(each), False, 64), each == "ui64") for each in ("ui64", "ui32", "i64")
    ],
    "getConvertOpUpcast": [((V("2xui8"),), made("stablehlo.convert", "2xui16", T("2xui8")))],
    "getConvertToUnsigned": [((V("2xi8"),), made("stablehlo.convert", "2xui8", T("2xi8")))],
    "getConstantLikeSmallestNormalizedValue": [
        ((V("f16"),), const("stablehlo.constant", 2**-14, "f16"))
    ],
    "getBroadcastDimensionsFromBroadcastSizes": [((T("4x2x3xf32"), L(4)), L(1, 2))],
    "getDefaultDotDimensionNumbers": [
        (
            (V("3xf32"),),
            A("#stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>"),
        )
    ],
    "SliceDenseIntElementsAttrColumn2D": [((D([[1, 2], [3, 4]]), 1), L(2, 4))],
    "GetInteriorPadding": [((D([[1, 2], [3, 4], [5, 6]]),), L(0, 0, 0))],
    "GetPrecisionConfig": [
        ((), A("[#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]"))
    ],
    "CanBeTranslatedToDynamicSlice": [
        ((V("4xf32"), C([1]), D([-1])), True),
        ((V("4xf32"), V("1xi32"), D([-1])), False),
        ((V("4xf32"), V("1xi32"), D([2])), True),
    ],
    "TFSliceSizes2HLOSliceSizes": [((V("4x4xf32"), C([1, 1]), D([-1, 2])), L(3, 2))],
    "isValidStablehloQuantizedElementType": [
        ((A("!quant.uniform<i8:f32, 0.5:127>").value,), True),
        ((A("!quant.uniform<i8:f32, 0.5:128>").value,), False),
        ((A("!quant.uniform<i8:f16, 1.0e9>").value,), False),
    ],
    "isValidQuantizedDimension": [
        ((T(f"3x2x{PER_AXIS(1, '1.0, 2.0')}"),), True),
        ((T(f"3x2x{PER_AXIS(0, '1.0, 2.0')}"),), False),
    ],
    "stablehlo::ResultAccuracyModeAttr::get": [(("DEFAULT",), "DEFAULT")],
    "HasValidDotDims": [((A(r'"\0A\01\01"'),), True), ((A(r'"\0A\05\01"'),), False)],
    "GetDotDimNumsAttr": [
        (
            (A(r'"\0A\01\01\12\01\00"'),),
            A("#stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>"),
        )
    ],
    "GetGatherDimNumsAttr": [
        (
            (A(r'"\0A\02\00\02\20\01"'),),
            A("#stablehlo.gather<offset_dims = [0, 2], index_vector_dim = 1>"),
        )
    ],
    "GetPrecisionConfigAttr": [((A(r'"\0A\01\02"'),), A("[#stablehlo<precision HIGHEST>]"))],
}
for dialect in ("stablehlo", "mhlo", "chlo"):
    mode = A(f"#{dialect}.result_accuracy<mode = #{dialect}.result_accuracy_mode<DEFAULT>>")
    HLO[f"{dialect}::ResultAccuracyAttr::get"] = [((0, 0, 0, "DEFAULT"), mode)]
    for name, kind, case in [
        ("ComparisonDirection", "comparison_direction", "LT"),
        ("ComparisonType", "comparison_type", "FLOAT"),
        ("FftType", "fft_type", "RFFT"),
        ("Precision", "precision", "HIGH"),
        ("RngDistribution", "rng_distribution", "NORMAL"),
    ]:
        HLO[f"{dialect}::{name}Attr::get"] = [((case,), A(f"#{dialect}<{kind} {case}>"))]

LITE_SHAPES = {
    "IsBroadcastableElementsAttrs": [
        ((T("2x1xf32"), T("3xf32")), True),
        ((T("2xf32"), T("3xf32")), False),
        ((T("2xf32"), T("2xi32")), False),
    ],
    "OperandsBroadcastToOutputType": [
        ((T("2x1xf32"), T("3xf32"), T("2x3xi1")), True),
        ((T("1xf32"), T("3xf32"), T("2x3xf32")), False),
    ],
    "IsTailOfShape": [((T("3xf32"), T("2x3xf32")), True), ((T("1x3xf32"), T("2x3xf32")), False)],
    "IsReducedTailOfShape": [
        ((T("1x3xf32"), T("2x3xf32")), True),
        ((T("1xf32"), T("1xf32")), False),
    ],
    "IsLastDimEqualToNumElements": [
        ((T("2x6xf32"), T("2x3xf32")), True),
        ((T("6x2xf32"), T("6xf32")), False),
    ],
    "IsLastDimensionEqualOne": [((V("2x1xf32"),), True), ((V("1x2xf32"),), False)],
    "IsDimensionsDegenerateExceptLastOne": [((T("1x1x4xf32"),), True), ((T("2x4xf32"),), False)],
    "CanFuseConvOrDepthwiseConv": [
        ((V("2x1x1x3xf32"), D([1, 2]), False), True),
        ((V("2x1x1x3xf32"), D([1, 2]), True), False),
        ((V("2x1x1x3xf32"), D([[1], [2]]), False), False),
    ],
    "OpHasSameStaticShapes": [
        ((binary("tf.Add"),), True),
        ((binary("tf.Add", "?xf32", "?xf32"),), False),
    ],
    "GetShapeAttr": [((V("1x?x3xf32"),), D([1, -1, 3])), ((V("1x2x1xf32"), True), D([2, 1]))],
    "GetExpandedShapeType": [((V("3xf32"), 2), T("1x1x3xf32"))],
    "GetExpandedShapeAttr": [((V("3xf32"), 1), D([1, 3]))],
    "GetNumElementsOrOne": [((T("2x3xf32"),), D(6)), ((T("?x3xf32"),), D(1))],
    "Get1DShapeValue": [((V("2x3xf32"),), const("tfl.pseudo_const", [6]))],
    "GetEmbeddingLookupShape": [((V("2x3xi32"), V("5x7xf32")), T("6x5xf32"))],
    "ReshapeValueDroppingLastDim": [
        (
            (V("2x3x1xf32"),),
            made("tfl.reshape", "2x3xf32", T("2x3x1xf32"), const("arith.constant", [2, 3])),
        )
    ],
    "L2NormalizeReduceAxis": [
        ((V("2x3xf32"), D([1])), True),
        ((V("2x3xf32"), D([0, 1])), True),
        ((V("2x3xf32"), D([0])), False),
    ],
    "ShapeMatchesReduceWithKeepAxes": [
        ((V("2x3xf32"), D([1]), D([2, 1])), True),
        ((V("2x3xf32"), D([1]), D([1, 2])), False),
    ],
    "AreInputDimensionsOneInAxes": [
        ((V("2x1xf32"), D([-1])), True),
        ((V("2x1xf32"), D([0])), False),
    ],
    "CanOptimizeIdentitySliceOp": [
        ((V("2x3xf32"), D([0, 0]), D([-1, 3])), True),
        ((V("2x3xf32"), D([0, 1]), D([-1, -1])), False),
    ],
    "CanOptimizeIdentityGatherNdOrScatterNdOp": [
        ((V("2x3xf32"), D([[0], [1]]), T("2x3xf32")), True),
        ((V("2x3xf32"), D([[1], [0]]), T("2x3xf32")), False),
    ],
    "NonBroadcastingNonContractingDimsProductEqual": [
        ((V("2x3x4xf32"), V("6x4xf32"), True, 0), True),
        ((V("2x3x4xf32"), V("6x4xf32"), True, 1), False),
    ],
    "ContractingDimsProductEqual": [
        ((V("2x3x4xf32"), V("2x12xf32"), 1), True),
        ((V("2x3x4xf32"), V("2x12xf32"), 2), False),
    ],
    "IsBalancedPaddingArray": [
        ((1, 2, D([[0, 0], [1, 2]])), True),
        ((1, 2, D([[0, 0], [2, 1]])), False),
        ((1, 2, D([[0, 1], [1, 1]])), False),
    ],
    "HasSameStridedShape": [
        ((CONVOLUTION, (1, 4, 4, 1)), True),
        ((CONVOLUTION, (1, 4, 5, 1)), False),
    ],
    "IsPermutationNCHW": [((C([0, 3, 1, 2]),), True), ((C([0, 2, 3, 1]),), False)],
    "IsTransposeNoop": [((C([0, 1]),), True), ((C([1, 0]),), False), ((V("2xi32"),), False)],
    "AreLastTwoDimsTransposed": [((C([0, 2, 1]),), True), ((C([1, 0, 2]),), False)],
    "IsTransposeTrivial": [(((2, 1, 3), C([1, 0, 2])), True), (((2, 1, 3), C([2, 1, 0])), False)],
    "RemapPermutation": [((C([1, 2, 0]), D([0, 2, 1])), D([1, 0, 2]))],
    "IsReshapeEquivalentToTranspose": [
        ((T("2x1x3xf32"), T("1x2x3xf32")), True),
        ((T("2x1x3xf32"), T("3x1x2xf32")), False),
    ],
    "GetPermutationFromTrivialReshape": [((T("2x3x1xf32"), T("1x2x3xf32")), D([2, 0, 1]))],
    "GetTransposedType": [((V("2x3x4xf32"), (2, 0, 1)), T("4x2x3xf32"))],
    "TransposeLastTwoDims": [((T("2x3x4xf32"),), T("2x4x3xf32"))],
}

CAST = made("tf.Cast", "2xi32", T("2xi64"), Truncate=NO)
LITE_VALUES = {
    "FloatValueEquals": [((D([0.1, 0.1], "f32"), 0.1), True), ((D([1]), 1), False)],
    "IsConstantValueOf": [
        ((C([1, 1]), 1), True),
        ((D(-0.0, "f32"), 0), False),
        ((V("i32"), 0), False),
    ],
    "AllValuesAreZero": [((C([0, 0]),), True), ((C([0, 1]),), False)],
    "IsAllOnesConstant": [((D([1, 1]),), True), ((A("[1, 2]"),), False)],
    "IsF32Splat": [
        ((D([2.0, 2.0], "f32"),), True),
        ((D([2.0, 1.0], "f32"),), False),
        ((D(2),), False),
    ],
    "HasNonNegativeValues": [((D([0, 1]),), True), ((D([1, -1]),), False)],
    "GetOffSet": [((D([1, 2]), D([4, 3])), D([3, 1]))],
    "HasNonNegativeOffset": [((D([1]), D([1])), True), ((D([2]), D([1])), False)],
    "IsOneHotIndexAttribute": [((D([[0, 1, 2]]),), True), ((D([[0], [1]]),), False)],
    "TFIntListIs1XY1": [((A("[1, 2, 3, 1]"),), True), ((A("[1, 1, 2, 3]"),), False)],
    "TFIntListIs11XY": [((A("[1, 2, 3, 1]"),), False), ((A("[1, 1, 2, 3]"),), True)],
    "HasOneUseOrUsedByOnlyBinaryOps": [
        ((used("tfl.abs"),), True),
        ((used("tfl.add", "tfl.mul"),), True),
        ((used("tfl.add", "tfl.abs"),), False),
    ],
    "ExtractSingleElementAsFloat": [((D([0.5], "f32"),), A("0.5 : f32")), ((D([1, 2]),), None)],
    "ConvertSingleElementAttrToFloatAttr": [
        ((D(3),), D(3.0, "f32")),
        ((D("true", "i1"),), D(1.0, "f32")),
    ],
    "FlattenTo1D": [((D([[1], [2]]),), D([1, 2]))],
    "ExpandTo4DForConv": [((D([1, 2]),), D([[[[1]]], [[[2]]]]))],
    "ExpandTo4DForDepthwiseConv": [((D([1, 2]),), D([[[[1, 2]]]]))],
    "ReshapeNCHWBiasToNHWC": [((V("1x2x1x1xi32"), D([[[[1]], [[2]]]])), D([[[[1, 2]]]]))],
    "GetBiasMultiplier": [
        ((binary("tfl.add").result, D(5.0, "f32")), const("arith.constant", 1.0, "f32")),
        ((binary("tfl.sub").result, D(5.0, "f32")), const("arith.constant", -1.0, "f32")),
    ],
    "GetFcOutput": [
        (
            (
                V("1x2xf32"),
                V("1x3xf32"),
                V("2x3xf32"),
                V("2xf32"),
                A('"RELU"'),
                A('"DEFAULT"'),
                NO,
                None,
            ),
            made(
                "tfl.fully_connected",
                "1x2xf32",
                *map(T, ("1x3xf32", "2x3xf32", "2xf32")),
                fused_activation_function=A('"RELU"'),
                weights_format=A('"DEFAULT"'),
                keep_num_dims=NO,
            ),
        )
    ],
    "CreateTFCastOpI32": [((V("2xi64"), NO), CAST)],
    "CreateTFCastOpF32": [((V("2xf16"), YES), made("tf.Cast", "2xf32", T("2xf16"), Truncate=YES))],
    "CreateCastToInt32": [((V("2xi64"),), CAST), ((V("2xi32"),), T("2xi32"))],
    "CreateInt32ConstOrCast": [
        ((V("2xi64"),), CAST),
        ((C([4, 5], "i64"),), const("arith.constant", [4, 5])),
    ],
    "GetTFLMirrorPaddingFromString": [((A('"REFLECT"'),), "REFLECT")],
    "MirrorPaddingTypeAttr::get": [(("REFLECT",), A("#tfl<mirror_pad_attr REFLECT>"))],
}

QUANTIZATION = {
    "GetQuantizedTypeAttr": [
        (
            (T("2xf32"), A("-1.0"), A("126.5"), -1, A("8"), NO, False),
            A("tensor<2x!quant.uniform<u8:f32, 0.5:2>>"),
        ),
        (
            (T("2xf32"), A("-1.0"), A("6.5"), -1, A("4"), NO, False),
            A("tensor<2x!quant.uniform<u4:f32, 0.5:2>>"),
        ),
        (
            (T("2xf32"), D(-127.0, "f32"), D(127.0, "f32"), -1, A("8"), YES, True),
            A("tensor<2x!quant.uniform<i8<-127:127>:f32, 1.0>>"),
        ),
    ],
    "CastQuantizedTypeAttrFromExpressedType": [
        (
            (A(f"tensor<2x3x{PER_AXIS(0, '1.0, 2.0')}>"), T("1x4xf32"), 1),
            A(f"tensor<1x4x{PER_AXIS(1, '1.0, 2.0, 1.0, 2.0')}>"),
        ),
        ((A("tensor<2x!quant.uniform<i8:f32, 1.0>>"), T("2xf16"), -1), None),
    ],
    "IsInLiftedFunc": [((LIFTED.body.last,), True), ((binary("tf.Add"),), False)],
}

SIMPLIFICATION = {
    "isIotaRange": [(((0, 1, 2),), True), (((),), True), (((1, 0),), False)],
    "convertToI64Array": [((D([3, -1]),), L(3, -1))],
    "getInvertedBroadcastDimensions": [((L(1, 2, 0),), L(2, 0, 1))],
    "getMergedBroadcastDimensions": [((L(0, 2, 3), L(2, 0)), L(3, 0))],
}
OTHER_HOMES = {
    "CreateCastToInt32/1": [((V("2xi32"),), made("tfl.cast", "2xi32", T("2xi32")))],
    "CastValueToI64/1": [((V("2xi32"),), made("mhlo.convert", "2xi64", T("2xi32")))],
    **{
        f"{name}/1": [(given, made("chlo.constant_like", "2xf16", T("2xf16"), value=A(value)))]
        for name, given, value in [
            ("getConstantLike", (2, V("2xf16")), "2.0 : f16"),
            ("getConstantLikeMaxFiniteValue", (V("2xf16"),), "65504.0 : f16"),
            ("getConstantLikeInfValue", (V("2xf16"), True), "0xFC00 : f16"),
        ]
    },
}
TABLE = MLIR | STANDARD | TENSORFLOW | HLO | LITE_SHAPES | LITE_VALUES | QUANTIZATION
TABLE |= SIMPLIFICATION | OTHER_HOMES
TRIED = {}


def trying(*names):
    """For a helper whose test needs more than arguments and a result."""

    def declare(test):
        TRIED.update(dict.fromkeys(names))
        return pytest.mark.parametrize("helper", [built_in()[name].function for name in names])(
            test
        )

    return declare


@pytest.mark.parametrize("name", TABLE)
def test_the_table(name):
    for arguments, expected in TABLE[name]:
        result = shown(built_in()[name].function(*arguments))
        assert result == expected
        assert not isinstance(expected, Attribute | bool) or type(result) is type(expected)


def test_no_helper_is_missing():
    tried = {built_in()[name].function for name in (*TABLE, *TRIED)}
    assert [name for name, each in built_in().items() if each.function not in tried] == []


@trying("m_Constant")
def test_a_constant_is_bound(helper):
    output = OutParameter()
    assert match_pattern(C([1, 2]), helper(output)) and output.value == D([1, 2])
    assert not match_pattern(V("2xi32"), helper())
    with pytest.raises(UnknownError, match="may be a constant"):
        match_pattern(op('%0 = "my.thing"() : () -> f32'), helper())


MATCHED = {
    "m_Zero": ["0 : i8", "false"],
    "m_NonZero": ["dense<1> : tensor<2xi8>", "-1 : i8"],
    "m_One": ["dense<1> : tensor<2xi8>"],
    "m_AnyZeroFloat": ["0.0 : f32", "dense<-0.0> : tensor<2xf16>"],
    "m_PosZeroFloat": ["0.0 : f32"],
    "m_NegZeroFloat": ["dense<-0.0> : tensor<2xf16>"],
    "m_OneFloat": ["1.0 : f32"],
    "m_NaNFloat": ["0x7E00 : f16"],
    "m_PosInfFloat": ["0x7C00 : f16"],
    "m_NegInfFloat": ["0xFC00 : f16"],
}
TRIED |= MATCHED


@pytest.mark.parametrize("name", MATCHED)
def test_a_matcher_takes_its_numbers_and_no_other(name):
    texts = {"dense<[0, 1]> : tensor<2xi8>"}.union(*MATCHED.values())
    matcher = built_in()[name].function()
    assert {text for text in texts if matcher(A(text))} == set(MATCHED[name])


@trying("m_AnyAttrOf")
def test_matchers_combine(helper):
    all_ones = built_in()["detail::constant_int_predicate_matcher"].function
    either = helper(all_ones(APINT_METHODS["isAllOnes"]), built_in()["m_Zero"].function())
    assert [either(D(n, "ui8")) for n in (255, 0, 1)] == [True, True, False]


TRIED["detail::constant_int_predicate_matcher"] = None
IN_MHLO = [name for name, each in built_in().items() if each.home is TO_MHLO and "Cast" not in name]
TRIED |= dict.fromkeys(IN_MHLO)


@pytest.mark.parametrize("name", IN_MHLO)
def test_mhlo_gets_its_own_attributes(name):
    for arguments, expected in TABLE[name.removesuffix("/1")]:
        result = built_in()[name].function(*arguments)
        if isinstance(expected, ArrayAttr):
            assert result == D(list(expected.values), "i64")
        else:
            assert str(result) == str(expected).replace("stablehlo", "mhlo")


@trying("mergeDiscardableAttributes")
def test_only_discardable_attributes_are_merged(helper):
    given = 'dimension = 0, note = 1, mhlo.frontend_attributes = {a = "old"}'
    source, target = binary("stablehlo.concatenate", attributes=given), Op("stablehlo.add")
    target.attributes = {"mhlo.frontend_attributes": A('{a = "new", b = "new"}')}
    assert helper(source, target, site=Site(source))
    merged = {"note": A("1"), "mhlo.frontend_attributes": A('{a = "old", b = "new"}')}
    assert target.attributes == merged


@trying("static_cast")
def test_a_cast_follows_its_template(helper):
    results = [helper(-2.7, template=to) for to in ("bool", "int64_t", "float", "double")]
    assert results == [True, -2, float(np.float32(-2.7)), -2.7]


@trying("UnpackTensorAlongZeroDim")
def test_unpacking_gives_a_scalar_for_each_element(helper):
    unpack = helper(V("3xi32"))
    assert (unpack.name, [result.type for result in unpack.results]) == (
        "tf.Unpack",
        [T("i32")] * 3,
    )


def copied(helper):
    given = 'device = "d", _a = 1, _xla_outside_compilation = "c", other = 2'
    source, target = binary("tf.Add", attributes=given), Op("tf.Sub")
    helper(source, target, site=Site(source))
    return set(target.attributes)


@trying("CopyDeviceAndUnderscoredAttributes")
def test_placement_is_copied(helper):
    assert copied(helper) == {"device", "_a", "_xla_outside_compilation"}


@trying("CopyXlaOutsideCompilationAttributesAdaptor")
def test_outside_compilation_is_copied(helper):
    assert copied(helper) == {"_xla_outside_compilation"}


@trying("ArgTypesMatchCallee")
def test_arguments_are_compared_with_the_callee(helper):
    site = Site(binary("tf.Add"))
    assert helper([V("2xf32"), V("2xf32")], A("@f"), site=site)
    assert not helper([V("2xf32"), V("?xf32")], A("@f"), site=site)


@trying("LiftAsFunctionCall")
def test_ops_are_lifted_into_a_function(helper):
    module = parse(
        "func.func @f(%a: f32) {\n%0 = math.exp %a : f32\n%1 = math.sin %0 : f32\n"
        "%2 = math.cos %1 : f32\nreturn\n}"
    )
    first, _, last, _ = module.functions[0].body
    site = Site(last)
    (result,) = helper("TFPartitionedCallOp", "spot", first.results, [last], site=site)
    assert (result.op.attr("f"), result.op.operands) == ("spot_1", first.results)
    assert "spot_1" not in to_text(module)
    for edit in site.edits:
        edit(Editor(module))
    assert [op.name for op in module.function("spot_1").body] == [
        "math.sin",
        "math.cos",
        "func.return",
    ]
