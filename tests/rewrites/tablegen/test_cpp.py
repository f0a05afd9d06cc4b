"""C++ expressions, and the helpers that irstep brings."""

import pytest

from irstep.ir import parse
from irstep.rewrites import UnknownError
from irstep.rewrites.tablegen.cpp.translate import CallFrame, translate
from irstep.rewrites.tablegen.language.scope import Program
from irstep.rewrites.tablegen.lookup import Lookup
from irstep.rewrites.tablegen.native import Site
from irstep.rewrites.tablegen.ods import listed_op, listed_signature

FUNCTION = parse("""
func.func @main(%x: tensor<2x1x3xf32>, %d: tensor<?x3xf32>, %u: tensor<*xi64>) {
  %row = arith.constant dense<[[0.1, -0.0, 2.0]]> : tensor<1x3xf32>
  %tenth = arith.constant dense<0.1> : tensor<100000x100000xf32>
  %order = arith.constant dense<[1, 0, 2]> : tensor<3xi32>
  %pads = arith.constant dense<[[0, 0], [1, 2], [1, 1]]> : tensor<3x2xi32>
  %sum = "tf.AddV2"(%x, %x) {device = "/job:a/device:GPU:0"} : (tensor<2x1x3xf32>, tensor<2x1x3xf32>) -> tensor<2x1x3xf32>
  %neg = "tf.Neg"(%sum) : (tensor<2x1x3xf32>) -> tensor<2x1x3xf32>
  return
}""").function()  # noqa: E501
VALUES = [*FUNCTION.body.arguments, *(value for op in FUNCTION.body for value in op.results)]
NAMES = {value.name[1:]: value for value in VALUES}
NAMES |= {op.result.name[1:].upper(): op.attr("value") for op in FUNCTION.body if op.results}
LIBRARY = Lookup(Program(supply=listed_op), {}, lambda op: listed_signature(op.name))

HOLD = [
    "1 + 2 * 3 == 7 && -7 / 2 == -3 && -7 % 2 == -1 && 7 / 2.0 == 3.5 && (1 < 2 ? 3 : 4) > 2",
    "0.1f != 0.1 && static_cast<int>(2.9) == 2 && std::abs(-2) == 2 /* so */",
    "llvm::cast<ShapedType>(x.getType()).getRank() == 3 && x.getType().getShape()[2] == 3",
    "x.getType().cast<RankedTensorType>().getShape().drop_back(2) == {2}",
    "d.getType().isDynamicDim(0) && d.getType().getDimSize(0) == ShapedType::kDynamic",
    "!dyn_cast<RankedTensorType>(u.getType()) && getElementTypeOrSelf(u).isInteger(64)",
    "sum.hasOneUse() && !x.hasOneUse() && std::distance(x.use_begin(), x.use_end()) == 2",
    "sum.getDefiningOp<TF::AddV2Op>() && x.getDefiningOp<TF::AddV2Op>() == nullptr",
    "llvm::isa<TF::AbsOp, TF::NegOp>(*sum.getUsers().begin())",
    """llvm::all_of(x.getUsers(), [&](Operation *user) {
         auto name = user->getName().getDialectNamespace();
         if (name != "tf") return false;
         return true; })""",
    "llvm::all_of(TENTH.getValues<float>(), [](float v) { return v == 0.1f; })",
    "ROW.getValues<APFloat>()[1].isNegative() && TENTH.isSplat() && !ROW.isSplat()",
    "x.getType().getShape().size() - 4 > 100 && x.getType().getRank() - 4 < 0 && !(-1 < 1u)",
    "static_cast<uint8_t>(-1) == 255 && static_cast<int>(0xFFFFFFFF) == -1 && 010 == 8",
    "9007199254740993 / 1 % 2 == 1 && (~0u & 6 | 1) == 7 && -1l < 1u",
    "APInt(32, -1) != -1 && APInt(32, -1) == 4294967295 && APInt(64, -1) == -1",
    "APInt(8, 255).slt(0) && APInt(8, 255).ugt(254) && (APInt(8, 255) + 1).isZero()",
    "$_builder.getBoolAttr(true).getInt() == -1 && $_builder.getI8IntegerAttr(300).getInt() == 44",
    "[](uint8_t n) { return n == 0; }(256) && SmallVector<int>(2, 7) == {7, 7}",
    "sum.getDefiningOp()->hasTrait<OpTrait::IsCommutative>()",
    "cast<TF::NegOp>(neg.getDefiningOp()).getX() == sum",
    "Absent(x) || true",
    "!(Absent(x) && false)",
    "FloatValueEquals(TENTH, 0.1) && !FloatValueEquals(ROW, 0.1) && !IsConstantValueOf(x, 0)",
    "IsTailOfShape(order.getType(), x.getType()) && !IsTailOfShape(x.getType(), row.getType())",
    "IsReducedTailOfShape(row.getType(), d.getType())",
    "!IsTailOfShape(row.getType(), d.getType())",
    "IsTransposeTrivial(x.getType().getShape(), order) && !IsTransposeTrivial({2, 2, 3}, order)",
    "!AreLastTwoDimsTransposed(order) && !IsTransposeNoop(order) && IsOnGpuDevice(sum.getOwner())",
    "IsBalancedPaddingArray(1, 3, PADS) && !IsBalancedPaddingArray(2, 3, PADS)",
    "CanFuseConvOrDepthwiseConv(x, ROW, true) && !CanFuseConvOrDepthwiseConv(x, ROW, false)",
]
GIVE = {
    "$_builder.getI32IntegerAttr(ORDER.getValues<int>()[2])": "2 : i32",
    "$_builder.getI64ArrayAttr({1, 2})": "[1, 2]",
    "DenseElementsAttr::get(RankedTensorType::get({2}, $_builder.getI1Type()), true)": (
        "dense<true> : tensor<2xi1>"
    ),
    "::mlir::BoolAttr()": "None",
    "Attribute{}": "None",
    "M_PI / 2": "1.5707963267948966",
    "$_builder.create<TF::ShapeOp>($_loc, x, $_builder.getBoolAttr(false)).getType()": (
        "tensor<3xi64>"
    ),
    "TF::MulOp::create($_builder, $_loc, row, x).getType()": "tensor<2x1x3xf32>",
    'GetDotDimNumsAttr($_builder.getStringAttr("\x0a\x01\x01\x10\x00"))': (
        "#stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>"
    ),
    'HasValidDotDims($_builder.getStringAttr("\x0a\x05\x01"))': "False",
    "GetShapeAttr(d)": "dense<[-1, 3]> : tensor<2xi32>",
    "FlattenTo1D(ROW).getType()": "tensor<3xf32>",
    "RemapPermutation(order, order)": "dense<[0, 1, 2]> : tensor<3xi32>",
    "hlo::getBroadcastDimensionsAttr(&$_builder, d, x)": "array<i64: 1, 2>",
    "SliceDenseIntElementsAttrColumn2D(PADS, 1)": "array<i64: 0, 2, 1>",
    "GetDimensionSize(&$_builder, $_loc, d, -2, true).getDefiningOp().getName()": "tf.StridedSlice",
    """GetQuantizedTypeAttr($_builder, d.getType(), $_builder.getF32FloatAttr(-64),
         $_builder.getF32FloatAttr(63), -1, 8, true, false)""": (
        "tensor<?x3x!quant.uniform<u8<1:255>:f32, 5.000000e-01:129>>"
    ),
}
UNDECIDED = {
    "Absent(x) && true": "no helper Absent",
    "x.getFlavour()": "no helper getFlavour",
    "isa<OddType>(x.getType())": "no helper OddType",
    '__import__("os")': "no helper __import__",
    "while (true) {}": "no helper Whole",
    "u.getType().getRank() == 0": "without a rank",
    "x.getType().getShape()[3]": "item 3 of 3",
    "cast<FloatType>(x.getType())": "is cast to FloatType",
    "2147483647 + 1": "overflows a signed integer of 32 bits",
    "APInt(8, 1) == APInt(16, 1)": "8 and 16 bits",
    "ORDER.getValues<int64_t>()": "i32 are read as int64_t",
    "static_cast<Odd>(1)": "cast to Odd",
    "stablehlo::Precision::HIGH == 1": "number of the enum case HIGH",
    "1 / 0": "has no answer",
    "IsTailOfShape(1, 2)": "has no answer",
}


def value_of(text):
    return translate(text, LIBRARY, "Whole").run(CallFrame(names=NAMES, site=Site(FUNCTION)))


@pytest.mark.parametrize("text", HOLD)
def test_holds(text):
    assert value_of(text) is True


@pytest.mark.parametrize("text", GIVE)
def test_gives(text):
    assert str(value_of(text)) == GIVE[text]


@pytest.mark.parametrize("text", UNDECIDED)
def test_is_unknown_and_says_why(text):
    with pytest.raises(UnknownError, match=UNDECIDED[text]):
        value_of(text)
