"""A program on which each rule of legalize-hlo fires."""

from tests.rewrites.packs.bridge import one_op

X, ROW, INTS, BOOLS, Z = "2x3xf32", "3xf32", "2x3xi32", "2x3xi1", "2x4xcomplex<f32>"
IMAGE, CHANNEL = "1x5x4x2xf32", "2xf32"
STRIDED = 'strides = [1, 2, 1, 1], padding = "SAME"'
DILATED = 'strides = [1, 1, 1, 1], dilations = [1, 2, 1, 1], padding = "VALID"'
NCHW = """strides = [1, 1, 2, 1], data_format = "NCHW", padding = "EXPLICIT",
    explicit_paddings = [0, 0, 0, 0, 1, 0, 0, 2]"""
POOL = 'ksize = [1, 3, 2, 1], strides = [1, 2, 2, 1], padding = "SAME"'
POOLED = "1x3x2x2xf32"
BOUNDS = "[0,3,-1]:3xi32 [0,0,0]:3xi32 [1,-2,1]:3xi32"
MASKS = "new_axis_mask = 1, shrink_axis_mask = 4"


def each(names, *rest):
    return [one_op(name, *rest) for name in names.split()]


ELEMENTWISE = [
    *each("Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Digamma Erf Erfc Exp Expm1", X, X),
    *each("Floor Lgamma Log Log1p Neg Rsqrt Sigmoid Sign Sin Sinh Sqrt Tan Tanh Square", X, X),
    one_op("Erfinv", X, X),
    *each("Reciprocal Round ZerosLike OnesLike StopGradient", X, X),
    *each("Relu Relu6 Elu Selu Softsign Softplus Softmax LogSoftmax", X, X),
    one_op("LeakyRelu", X, X, "alpha = 1.5 : f32"),
    *each("IsFinite IsInf IsNan", X, BOOLS),
    *each("Real Imag ComplexAbs Angle", Z, "2x4xf32"),
    one_op("Conj", Z, Z),
    one_op("Invert", INTS, INTS),
    one_op("LogicalNot", BOOLS, BOOLS),
    *each("AddV2 Sub Mul RealDiv Mod Pow Maximum Minimum Atan2", f"2x1xf32 {ROW}", X),
    *each("DivNoNan MulNoNan Xdivy Xlogy Xlog1py SquaredDifference", f"{X} {ROW}", X),
    *each("FloorDiv FloorMod TruncateDiv", f"{X} {ROW}", X),
    *each("Zeta Polygamma", f"2.0:f32 {ROW}", ROW),
    *each("FloorDiv FloorMod BitwiseAnd BitwiseOr BitwiseXor", f"{INTS} 3xi32", INTS),
    *each("LeftShift RightShift", f"{INTS} [0,3,31]:3xi32", INTS),
    *each("Equal NotEqual Less LessEqual Greater GreaterEqual", f"{X} {ROW}", BOOLS),
    one_op("ApproximateEqual", f"{X} {X}", BOOLS, "tolerance = 0.5 : f32"),
    one_op("Complex", "2x4xf32 f32", Z),
    one_op("AddN", f"{X} {X} {X}", X),
    one_op("Cast", INTS, X),
    one_op("Bitcast", INTS, "2x3xui32"),
    one_op("ClipByValue", f"{X} -1.0:f32 2.0:f32", X),
    one_op("SelectV2", f"3xi1 {X} f32", X),
    one_op("Select", f"2xi1 {X} {X}", X),
]
REDUCTIONS = [
    *each("Sum Prod Max Min Mean", f"{X} -1:i32", "2x1xf32", "keep_dims = true"),
    one_op("Mean", "2x3xf16 [0,1]:2xi32", "f16"),
    *each("All Any", f"{BOOLS} 0:i32", "3xi1"),
    *each("ArgMax ArgMin", f"{X} -1:i32", "2xi64"),
    one_op("Cumsum", f"{X} 1:i32", X, "exclusive = true, reverse = true"),
    one_op("Cumprod", f"{X} 0:i32", X),
    one_op("TopKV2", f"{X} 2:i32", "2x2xf32 2x2xi32"),
    one_op("L2Loss", X, "f32"),
]
PRODUCTS = [
    one_op("MatMul", f"{X} 2x4xf32", "3x4xf32", "transpose_a = true"),
    one_op("BatchMatMulV2", "2x1x2x3xf32 3x4x3xf32", "2x3x2x4xf32", "adj_y = true"),
    one_op("Einsum", "2x2x3xf32 3x4xf32", "2x2x4xf32", 'equation = "...a,ab->...b"'),
    one_op("Einsum", X, ROW, 'equation = "ab->b"'),
    *each("FFT IFFT", Z, Z),
    one_op("RFFT", f"{X} 6:1xi32", Z),
    one_op("IRFFT", f"{Z} 4:1xi32", "2x4xf32"),
]
LAYERS = [
    one_op("BiasAdd", f"{IMAGE} 5xf32", IMAGE, 'data_format = "NCHW"'),
    one_op("Conv2D", f"{IMAGE} 2x2x2x3xf32", "1x3x4x3xf32", STRIDED),
    one_op("Conv2D", f"{IMAGE} 2x2x1x4xf32", "1x3x3x4xf32", DILATED),
    one_op("Conv2D", "1x2x5x4xf32 2x2x2x3xf32", "1x3x3x5xf32", NCHW),
    one_op("DepthwiseConv2dNative", f"{IMAGE} 2x2x2x2xf32", "1x3x4x4xf32", STRIDED),
    one_op("Conv2DBackpropInput", "[1,5,4,2]:4xi32 2x2x1x4xf32 1x3x4x4xf32", IMAGE, STRIDED),
    one_op("Conv2DBackpropFilter", f"{IMAGE} [2,2,1,4]:4xi32 1x3x3x4xf32", "2x2x1x4xf32", DILATED),
    *each("MaxPool AvgPool", IMAGE, POOLED, POOL),
    one_op("AvgPoolGrad", f"[1,5,4,2]:4xi32 {POOLED}", IMAGE, POOL),
    one_op("MaxPoolGrad", f"{IMAGE} {POOLED} {POOLED}", IMAGE, POOL),
    one_op("LRN", "1x2x1x4xf32", "1x2x1x4xf32", "depth_radius = 1, alpha = 0.5 : f32"),
    *(
        one_op("FusedBatchNormV2", IMAGE + f" {CHANNEL}" * 4, IMAGE + f" {CHANNEL}" * 4, mode)
        for mode in ("is_training = false", "exponential_avg_factor = 0.25 : f32")
    ),
    one_op(
        "FusedBatchNormGradV2",
        f"{IMAGE} {IMAGE}" + f" {CHANNEL}" * 3,
        f"{IMAGE} {CHANNEL} {CHANNEL} 0xf32 0xf32",
    ),
    one_op("SoftmaxCrossEntropyWithLogits", f"{X} {X}", f"2xf32 {X}"),
    one_op("SparseSoftmaxCrossEntropyWithLogits", f"{X} 2xi32", f"2xf32 {X}"),
    one_op("ResizeBilinear", f"{IMAGE} [3,6]:2xi32", "1x3x6x2xf32", "half_pixel_centers = true"),
    one_op("ResizeNearestNeighbor", f"{IMAGE} [3,6]:2xi32", "1x3x6x2xf32", "align_corners = true"),
]
SHAPES = [
    one_op("Shape", X, "2xi64"),
    *each("Size Rank", X, "i32"),
    one_op("Reshape", f"{X} [3,-1]:2xi32", "3x2xf32"),
    one_op("ExpandDims", f"{X} -2:i32", "2x1x3xf32"),
    one_op("Squeeze", "2x1x3xf32", X),
    one_op("Transpose", "2x3x3xf32 [1,2,0]:3xi32", "3x3x2xf32"),
    one_op("ReverseV2", f"{X} -1:1xi32", X),
    one_op("ConcatV2", f"{X} 2x1xf32 -1:i32", "2x4xf32"),
    one_op("Concat", f"0:i32 {X} {X}", "4x3xf32"),
    one_op("Pack", f"{X} {X}", "2x3x2xf32", "axis = -1"),
    one_op("BroadcastTo", f"{ROW} [2,3]:2xi32", X),
    one_op("Fill", "[2,3]:2xi32 f32", X),
    one_op("Tile", "2x1x3xf32 [2,3,1]:3xi32", "4x3x3xf32"),
    one_op("Range", "1.0:f32 2.5:f32 0.5:f32", ROW),
    one_op("OneHot", "2xi32 3:i32 f32 f32", "3x2xf32", "axis = 0"),
    one_op("MatrixBandPart", "2x3x4xf32 -1:i64 1:i64", "2x3x4xf32"),
    one_op("InvertPermutation", "[2,0,1]:3xi32", "3xi32"),
    one_op("Slice", f"{X} [0,1]:2xi32 [1,-1]:2xi32", "1x2xf32"),
    one_op("Slice", f"{X} 2xi32 [1,2]:2xi32", "1x2xf32"),
    one_op("XlaDynamicSlice", f"{X} 2xi32 [1,2]:2xi32", "1x2xf32"),
    one_op("XlaDynamicUpdateSlice", f"{X} 1x2xf32 2xi32", X),
    one_op("StridedSlice", f"5x3xf32 {BOUNDS}", "1x2xf32", MASKS),
    one_op("StridedSliceGrad", f"[5,3]:2xi32 {BOUNDS} 1x2xf32", "5x3xf32", MASKS),
    one_op("Split", "-1:i32 2x4xf32", "2x2xf32 2x2xf32"),
    one_op("SplitV", f"{X} [-1,1]:2xi32 1:i32", "2x2xf32 2x1xf32"),
    one_op("Unpack", X, f"{ROW} {ROW}"),
    one_op("Pad", f"{X} [[1,0],[0,2]]:2x2xi32", "3x5xf32"),
    one_op("PadV2", f"{X} [[1,0],[0,2]]:2x2xi32 f32", "3x5xf32"),
    one_op("MirrorPad", f"{X} [[1,0],[1,2]]:2x2xi32", "3x6xf32", 'mode = "REFLECT"'),
    one_op("Roll", f"{X} [1,-4]:2xi32 [0,1]:2xi32", X),
    one_op("SpaceToBatchND", f"{IMAGE} [3,2]:2xi32 [[1,0],[0,0]]:2x2xi32", "6x2x2x2xf32"),
    one_op("BatchToSpaceND", "6x2x2x2xf32 [3,2]:2xi32 [[1,0],[0,0]]:2x2xi32", IMAGE),
    one_op("SpaceToDepth", "1x4x2x3xf32", "1x2x1x12xf32", "block_size = 2"),
    one_op("DepthToSpace", "1x8x2x3xf32", "1x2x4x6xf32", 'block_size = 2, data_format = "NCHW"'),
]
INDEXING = [
    one_op("GatherV2", "2x3x4xf32 2x5xi32 -1:i32", "2x3x5xf32", "batch_dims = -1"),
    one_op("Gather", f"{X} 4xi32", "4x3xf32"),
    one_op("GatherNd", "3x3x4xf32 5x2xi32", "5x4xf32"),
    *(
        one_op(f"TensorScatter{kind}", "4x3xf32 2x1xi32 2x3xf32", "4x3xf32")
        for kind in ("Update", "Add", "Sub", "Min", "Max")
    ),
    one_op("ScatterNd", "2x1xi32 2x3xf32 [4,3]:2xi32", "4x3xf32"),
    *(
        one_op(f"UnsortedSegment{kind}", f"{X} 2xi32 4:i32", "4x3xf32")
        for kind in ("Sum", "Prod", "Min", "Max")
    ),
]
DYNAMIC = [
    one_op("Pad", f"{X} 2x2xi32", "?x?xf32"),
    one_op("Mul", "?x3xf32 ?x1xf32", "?x3xf32"),
    *each("Softmax Elu", "?x3xf32", "?x3xf32"),
    one_op("Mean", "?x?xf32 1:i32", "?x1xf32", "keep_dims = true"),
    one_op("Shape", "?x3xf32", "2xi32"),
    one_op("Reshape", "?x4xf32 [-1,2]:2xi32", "?x2xf32"),
    one_op("BatchMatMulV2", "?x2x3xf32 ?x3x2xf32", "?x2x2xf32"),
    one_op("Conv2D", "?x5x4x2xf32 2x2x2x3xf32", "?x3x4x3xf32", STRIDED),
    one_op("AvgPool", "?x5x4x2xf32", "?x3x2x2xf32", POOL),
    one_op("Unpack", "?x2xf32", "?xf32 ?xf32", "axis = 1"),
    one_op("FFT", "?x4xcomplex<f32>", "?x4xcomplex<f32>"),
]
UNRANKED_BETWEEN = """func.func @main(%x: tensor<2x3xf32>) -> tensor<*xf32> {
  %0 = "tf.Neg"(%x) : (tensor<2x3xf32>) -> tensor<*xf32>
  %1 = "tf.Relu"(%0) : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}"""
CALL = f"""{one_op("PartitionedCall", X, X, "f = @callee")}
func.func private @callee(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {{
  return %x : tensor<2x3xf32>
}}"""

STATIC = [*ELEMENTWISE, *REDUCTIONS, *PRODUCTS, *LAYERS, *SHAPES, *INDEXING]
EXAMPLES = {"legalize-hlo": [*STATIC, *DYNAMIC, UNRANKED_BETWEEN, CALL]}
