"""For each rule of `legalize-tfl`, a function on which it fires."""

from irstep.rewrites.rules.op_names import snake_case
from tests.rewrites.packs.shorthand import function as f

X, XY, IMAGE = "x: 2x3", "x: 2x3, y: 3", "x: 1x5x6x2"
_UNARY = (
    "Abs Ceil Cos Elu Exp Floor Log Log1p LogSoftmax Neg Reciprocal Relu Relu6 Round Rsqrt Selu "
    "Sigmoid Sign Sin Softmax Softplus Softsign Sqrt Square Tanh ZerosLike"
)
_BINARY = "Add AddV2 BiasAdd Div FloorMod Maximum Minimum Mul Pow RealDiv Sub"
_COMPARISONS = "Equal Greater GreaterEqual Less LessEqual NotEqual"


def call(op, arguments, *constants, rest=""):
    """`op` on the arguments, and then on i32 constants given as `[1, 2] :: 2`."""
    names = [argument.split(":")[0] for argument in arguments.split(", ") if argument]
    names += [f"c{index}" for index in range(len(constants))]
    lines = [f"c{index} = tf.Const {text}" for index, text in enumerate(constants)]
    return f(arguments, *lines, f"r = tf.{op}({', '.join(names)}) {rest}".strip())


def convolution(op, attributes, result, filter_="2x3x2x2"):
    return call(op, f"{IMAGE}, w: {filter_}", rest=f"{{{attributes}}} :: {result}")


def pool(op, attributes, result):
    return call(op, IMAGE, rest=f'{{padding = "SAME", {attributes}}} :: {result}')


_AXIS, _PADS = "1 :: i32", "[[1, 0], [0, 2]] :: 2x2xi32"
_BLOCKS = ("[2, 1] :: 2xi64", "[[1, 0], [0, 0]] :: 2x2xi64")
_BLOCK = "{block_size = 2 : i64}"
_SIZE = "[3, 4] :: 2xi32"
_CALLS = {
    **dict.fromkeys(_UNARY.split(), (X, "")),
    **dict.fromkeys([*_BINARY.split(), "SquaredDifference"], (XY, "")),
    **dict.fromkeys(_COMPARISONS.split(), (XY, ":: 2x3xi1")),
    **dict.fromkeys(("AddN", "Atan2"), ("x: 3, y: 3", "")),
    **dict.fromkeys(("LogicalAnd", "LogicalOr"), ("x: 4xi1, y: 4xi1", "")),
    **dict.fromkeys(("ComplexAbs", "Imag", "Real"), ("x: 3xcomplex<f32>", ":: 3")),
    **dict.fromkeys(("ArgMax", "ArgMin"), (X, ":: 2xi32", _AXIS)),
    **dict.fromkeys(("Max", "Min", "Prod", "Sum"), (X, "{keep_dims = true} :: 2x1", "1 :: i64")),
    **dict.fromkeys(("All", "Any"), ("x: 2x3xi1", ":: 2xi1", _AXIS)),
    **dict.fromkeys(
        ("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"), ("x: 2x3x3, y: 2x3x3", "{adj_y = true}")
    ),
    "LogicalNot": ("x: 4xi1", ""),
    "FloorDiv": ("x: 4xi32, y: 4xi32", ""),
    "BitwiseXor": ("x: 4xi32, y: 4xi32", ""),
    "RightShift": ("x: 2xi32", "", "[1, 3] :: 2xi32"),
    "Range": ("", ":: 3xi32", "1 :: i32", "7 :: i32", "2 :: i32"),
    "GatherNd": (X, ":: 1", "[[1, 2]] :: 1x2xi32"),
    "Gather": (X, ":: 1x3", "[1] :: 1xi32"),
    "GatherV2": ("x: 2x3, i: 4xi32", ":: 2x4", _AXIS),
    "Pad": (X, ":: 3x5", _PADS),
    "PadV2": (X, ":: 3x5", _PADS, "2.5 :: f32"),
    "MirrorPad": (X, '{mode = "REFLECT"} :: 3x5', _PADS),
    "Slice": (X, ":: 1x2", "[1, 1] :: 2xi32", "[1, 2] :: 2xi32"),
    "Tile": (X, ":: 4x3", "[2, 1] :: 2xi32"),
    "Where": ("x: 4xi1", ":: ?x1xi64"),
    "BroadcastTo": ("x: 3", ":: 2x3", "[2, 3] :: 2xi32"),
    "BroadcastArgs": ("", ":: 2xi32", "[2, 1] :: 2xi32", "[3] :: 1xi32"),
    "Cast": ("x: 3xi32", ":: 3"),
    "Bitcast": ("x: 3xi32", ":: 3xui32"),
    "ExpandDims": (X, ":: 2x1x3", _AXIS),
    "Fill": ("", ":: 3x4", _SIZE, "2.5 :: f32"),
    "Rank": (X, ":: i32"),
    "Shape": ("x: ?x3", ":: 2xi32"),
    "Select": ("p: 3xi1, x: 3, y: 3", ":: 3"),
    "SelectV2": ("p: 3xi1, x: 2x3, y: 3", ":: 2x3"),
    "LeakyRelu": (X, "{alpha = 0.3 : f32}"),
    "ClipByValue": (X, "", "-1.0 :: f32", "2.0 :: f32"),
    "Mean": (X, ":: 2", _AXIS),
    "Cumsum": (X, "{exclusive = true}", _AXIS),
    "OneHot": ("x: 3xi32", "{axis = 0 : i64} :: 3x3", "3 :: i32", "2.0 :: f32", "0.5 :: f32"),
    "Reshape": (X, ":: 3x2", "[3, 2] :: 2xi64"),
    "Transpose": (X, ":: 3x2", "[1, 0] :: 2xi64"),
    "ReverseV2": (X, "", "[1] :: 1xi32"),
    "StridedSlice": (
        X,
        "{end_mask = 2 : i64, shrink_axis_mask = 1 : i64} :: 2",
        *("[1, 0] :: 2xi32", "[2, 0] :: 2xi32", "[1, 2] :: 2xi32"),
    ),
    "SpaceToBatchND": (IMAGE, ":: 2x3x6x2", *_BLOCKS),
    "BatchToSpaceND": ("x: 2x3x6x2", ":: 1x5x6x2", *_BLOCKS),
    "SpaceToDepth": ("x: 1x2x4x1", f"{_BLOCK} :: 1x1x2x4"),
    "DepthToSpace": ("x: 1x1x2x4", f"{_BLOCK} :: 1x2x4x1"),
    "ResizeBilinear": (IMAGE, "{half_pixel_centers = true} :: 1x3x4x2", _SIZE),
    "ResizeNearestNeighbor": (IMAGE, "{align_corners = true} :: 1x3x4x2", _SIZE),
    "ConcatV2": ("x: 2x3, y: 2x1", ":: 2x4", _AXIS),
    "Pack": ("x: 2, y: 2", "{axis = 1 : i64} :: 2x2"),
    "Squeeze": ("x: 1x3x1", "{squeeze_dims = [2]} :: 1x3"),
    "LRN": ("x: 1x1x2x5", "{depth_radius = 1 : i64, alpha = 0.5 : f32}"),
}
_EXPLICIT = 'padding = "EXPLICIT", explicit_paddings = [0, 0, 1, 0, 0, 2, 0, 0]'

BY_RULE = {
    **{
        f"tfl_{snake_case(op)}": call(op, arguments, *constants, rest=rest)
        for op, (arguments, rest, *constants) in _CALLS.items()
    },
    "tfl_const": f("", "c = tf.Const ramp :: 2x3"),
    "tfl_drop_marker": call("StopGradient", X),
    "tfl_integer_relu": call("Relu", "x: 4xi32"),
    "tfl_top_kv2": f(X, "k = tf.Const 2 :: i32", "v, i = tf.TopKV2(x, k) :: 2x2, 2x2xi32"),
    "tfl_unpack": f("x: 2x2", "a, b = tf.Unpack(x) {axis = 1 : i64} :: 2, 2"),
    "tfl_split": f("x: 2x4", f"k = tf.Const {_AXIS}", "a, b = tf.Split(k, x) :: 2x2, 2x2"),
    "tfl_split_v": f(
        X,
        f"k = tf.Const {_AXIS}",
        "s = tf.Const [1, 2] :: 2xi32",
        "a, b = tf.SplitV(x, s, k) :: 2x1, 2x2",
    ),
    "tfl_conv_2d": convolution("Conv2D", 'padding = "SAME", strides = [1, 2, 1, 1]', "1x3x6x2"),
    "tfl_depthwise_conv_2d": convolution(
        "DepthwiseConv2dNative",
        'padding = "VALID", strides = [1, 1, 1, 1], dilations = [1, 2, 1, 1]',
        "1x3x4x4",
    ),
    "tfl_conv_3d": call(
        "Conv3D",
        "x: 1x3x3x3x2, w: 2x2x2x2x2",
        rest='{padding = "SAME", strides = [1, 2, 1, 1, 1]} :: 1x2x3x3x2',
    ),
    "tfl_transpose_conv": f(
        "x: 1x3x6x2, w: 2x3x2x2",
        "s = tf.Const [1, 5, 6, 2] :: 4xi32",
        'y = tf.Conv2DBackpropInput(s, w, x) {padding = "SAME", strides = [1, 2, 1, 1]} :: 1x5x6x2',
    ),
    "tfl_max_pool_2d": pool("MaxPool", "ksize = [1, 2, 3, 1], strides = [1, 2, 1, 1]", "1x3x6x2"),
    "tfl_average_pool_2d": pool(
        "AvgPool", 'ksize = [1, 1, 3, 2], strides = [1, 1, 2, 1], data_format = "NCHW"', "1x5x3x2"
    ),
    "tfl_fully_connected": call("MatMul", "x: 2x3, w: 3x3"),
}
VARIANTS = [
    ("tfl_conv_2d", convolution("Conv2D", f"{_EXPLICIT}, strides = [1, 1, 1, 1]", "1x5x6x2")),
    (
        "tfl_conv_2d",
        convolution("Conv2D", 'padding = "SAME", strides = [1, 1, 1, 1]', "1x5x6x4", "2x2x1x4"),
    ),
    (
        "tfl_fully_connected",
        call("MatMul", "x: 3x3, w: 3x3", rest="{transpose_a = true, transpose_b = true}"),
    ),
]
EXAMPLES: dict[str, list[str]] = {"legalize-tfl": [*BY_RULE.values(), *(t for _, t in VARIANTS)]}
