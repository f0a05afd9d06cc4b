"""For each rule of `canonicalize`, a function on which it fires."""

from tests.rewrites.packs.shorthand import function as f

X, XY = "x: 2x3", "x: 2x3, y: 2x3"
_INVOLUTIONS = {
    "Conj": "3xcomplex<f32>",
    "Invert": "3xi32",
    "LogicalNot": "3xi1",
    "Neg": "3",
    "Reciprocal": "3",
}
_COMPARISONS = ("Equal", "NotEqual", "Greater", "LessEqual", "Less", "GreaterEqual")
_IDEMPOTENT = ("Abs", "Ceil", "Floor", "OnesLike", "Relu", "Relu6", "Rint", "Round", "Sign")


def with_constant(value, call, type_="3"):
    maker = "tf.Const" if call.startswith("tf.") else "stablehlo.constant"
    return f(f"x: {type_}", f"c = {maker} {value} :: {type_}", f"y = {call}")


def axes(name, values):
    return f"{{{name} = array<i64: {values}>}}"


_TF = {
    "fold_constants": f(
        "", "a = tf.Const ramp :: 2x3", "b = tf.Const ramp :: 3", "c = tf.Sub(a, b)"
    ),
    "merge_equal_ops": f(XY, "a = tf.Sub(x, y)", "b = tf.Sub(x, y)", "c = tf.Mul(a, b)"),
    "add_to_add_v2": f(XY, "z = tf.Add(x, y)"),
    "drop_add_zero": with_constant("0.0", "tf.AddV2(x, c)"),
    "drop_zero_add": with_constant("0.0", "tf.AddV2(c, x)"),
    "drop_sub_zero": with_constant("0.0", "tf.Sub(x, c)"),
    "drop_mul_one": with_constant("1.0", "tf.Mul(x, c)"),
    "drop_one_mul": with_constant("1.0", "tf.Mul(c, x)"),
    "drop_div_one": with_constant("1.0", "tf.RealDiv(x, c)"),
    "drop_pow_one": with_constant("1.0", "tf.Pow(x, c)"),
    "drop_and_true": with_constant("true", "tf.LogicalAnd(x, c)", "3xi1"),
    "drop_true_and": with_constant("true", "tf.LogicalAnd(c, x)", "3xi1"),
    **{
        f"cancel_{op.lower()}": f(f"x: {type_}", f"y = tf.{op}(x)", f"z = tf.{op}(y)")
        for op, type_ in _INVOLUTIONS.items()
    },
    **{f"repeated_{op.lower()}": f(X, f"y = tf.{op}(x)", f"z = tf.{op}(y)") for op in _IDEMPOTENT},
    **{
        f"not_{op.lower()}": f(XY, f"a = tf.{op}(x, y) :: 2x3xi1", "z = tf.LogicalNot(a)")
        for op in _COMPARISONS
    },
    "add_of_neg_left": f(XY, "n = tf.Neg(x)", "z = tf.AddV2(n, y)"),
    "add_of_neg_right": f(XY, "n = tf.Neg(y)", "z = tf.AddV2(x, n)"),
    "sub_of_neg": f(XY, "n = tf.Neg(y)", "z = tf.Sub(x, n)"),
    "square_of_sub": f(XY, "d = tf.Sub(x, y)", "z = tf.Square(d)"),
    "div_by_sqrt": f(XY, "r = tf.Sqrt(y)", "z = tf.RealDiv(x, r)"),
    "xdivy_by_sqrt": f(XY, "r = tf.Sqrt(y)", "z = tf.Xdivy(x, r)"),
    "div_by_constant": with_constant("ramp", "tf.RealDiv(x, c)"),
    "no_nan_of_nonzero": with_constant("ramp", "tf.DivNoNan(x, c)"),
    "log_of_softmax": f(X, "s = tf.Softmax(x)", "z = tf.Log(s)"),
    "log_to_log1p": f(X, "c = tf.Const 1.0 :: f32", "s = tf.AddV2(x, c)", "z = tf.Log(s)"),
    "maximum_to_relu": with_constant("0.0", "tf.Maximum(x, c)"),
    "relu_to_relu6": f(X, "c = tf.Const 6.0 :: f32", "s = tf.Minimum(x, c)", "z = tf.Relu(s)"),
    "drop_leaky_relu": f(X, "y = tf.LeakyRelu(x) {alpha = 1.0 : f32}"),
    "drop_add_n": f(X, "y = tf.AddN(x)"),
    "drop_cast": f(X, "y = tf.Cast(x) {Truncate = false}"),
    "merge_bitcasts": f("x: 4xi32", "y = tf.Bitcast(x) :: 4xui32", "z = tf.Bitcast(y) :: 4x4xi8"),
    "merge_reshapes": f(
        X,
        "a = tf.Const [6] :: 1xi32",
        "b = tf.Const [3, 2] :: 2xi32",
        "y = tf.Reshape(x, a) :: 6",
        "z = tf.Reshape(y, b) :: 3x2",
    ),
    "drop_reshape_to_own_shape": f("x: ?x3", "s = tf.Shape(x) :: 2xi32", "y = tf.Reshape(x, s)"),
    "drop_reshape": f(X, "s = tf.Const [2, -1] :: 2xi32", "y = tf.Reshape(x, s)"),
    "drop_tile": f(X, "s = tf.Const 1 :: 2xi32", "y = tf.Tile(x, s)"),
    "drop_transpose": f("x: 3x3", "p = tf.Const [0, 1] :: 2xi32", "y = tf.Transpose(x, p)"),
    "cancel_transposes": f(
        "x: 2x2x2",
        "p = tf.Const [1, 2, 0] :: 3xi32",
        "q = tf.Const [2, 0, 1] :: 3xi32",
        "y = tf.Transpose(x, p)",
        "z = tf.Transpose(y, q)",
    ),
    "fold_shape": f(X, "s = tf.Shape(x) :: 2xi64"),
    "commute_constant": with_constant("ramp", "tf.Mul(c, x)"),
    "fold_slice_of_shape": f(
        "x: ?x2x3",
        "s = tf.Shape(x) :: 3xi32",
        "one = tf.Const 1 :: 1xi32",
        "y = tf.StridedSlice(s, one, one, one) {end_mask = 1 : i64} :: 2xi32",
    ),
    "fold_size": f(X, "s = tf.Size(x) :: i32"),
    "fold_rank": f("x: ?x3", "s = tf.Rank(x) :: i32"),
    "pack_to_reshape": f(X, "y = tf.Pack(x) {axis = 1 : i64} :: 2x1x3"),
    "concat_to_v2": f(XY, "a = tf.Const 1 :: i32", "z = tf.Concat(a, x, y) :: 2x6"),
    "gather_to_v2": f("x: 3x3, i: 3xi32", "y = tf.Gather(x, i)"),
    "upgrade_bias_add": f("x: 2x3, b: 3", "y = tf.BiasAddV1(x, b)"),
    "batch_to_space_to_nd": f(
        "x: 4x1x2x1",
        "crops = tf.Const 0 :: 2x2xi32",
        "y = tf.BatchToSpace(x, crops) {block_size = 2 : i64} :: 1x2x4x1",
    ),
    "batch_matmul_to_matmul": f("x: 3x3, y: 3x3", "z = tf.BatchMatMulV2(x, y) {adj_y = true}"),
    "batch_matmul_to_v2": f("x: 2x3x3, y: 2x3x3", "z = tf.BatchMatMul(x, y) {adj_x = true}"),
    "batch_norm_to_v3": f(
        "x: 1x2x2x3, s: 3, o: 3, m: 3, v: 3",
        "y, a, b, c, d = tf.FusedBatchNorm(x, s, o, m, v) {is_training = false}"
        " :: 1x2x2x3, 3, 3, 3, 3",
        returns="y",
    ),
}

_WHOLE = "start_indices = array<i64: 0>, limit_indices = array<i64: 3>, strides = array<i64: 1>"
_NO_PADDING = ", ".join(
    f"{name} = array<i64: 0>"
    for name in ("edge_padding_low", "edge_padding_high", "interior_padding")
)
_BROADCAST = "stablehlo.broadcast_in_dim"
_HLO = {
    "drop_add_zero": with_constant("0.0", "stablehlo.add(x, c)"),
    "drop_zero_add": with_constant("0.0", "stablehlo.add(c, x)"),
    "drop_sub_zero": with_constant("0.0", "stablehlo.subtract(x, c)"),
    "drop_mul_one": with_constant("1.0", "stablehlo.multiply(x, c)"),
    "drop_one_mul": with_constant("1.0", "mhlo.multiply(c, x)"),
    "drop_div_one": with_constant("1.0", "stablehlo.divide(x, c)"),
    "drop_or_zero": with_constant("0", "stablehlo.xor(x, c)", "3xi32"),
    "drop_and_ones": with_constant("255", "stablehlo.and(x, c)", "3xui8"),
    "drop_negations": f(X, "y = stablehlo.negate(x)", "z = stablehlo.negate(y)"),
    "drop_convert": f(X, "y = stablehlo.convert(x)"),
    "drop_reshape": f(X, "y = stablehlo.reshape(x)"),
    "drop_slice": f("x: 3", f"y = stablehlo.slice(x) {{{_WHOLE}}}"),
    "drop_concatenate": f(X, "y = stablehlo.concatenate(x) {dimension = 0 : i64}"),
    "drop_pad": f("x: 3, v: f32", f"y = stablehlo.pad(x, v) {{{_NO_PADDING}}}"),
    "drop_select": f("p: 3xi1, x: 3", "y = stablehlo.select(p, x, x) :: 3"),
    "drop_transpose": f("x: 3x3", f"y = stablehlo.transpose(x) {axes('permutation', '0, 1')}"),
    "drop_broadcast": f("x: 3x3", f"y = {_BROADCAST}(x) {axes('broadcast_dimensions', '0, 1')}"),
    "fold_select": f(XY, "p = stablehlo.constant false :: i1", "z = mhlo.select(p, x, y) :: 2x3"),
    "merge_reshapes": f(X, "y = stablehlo.reshape(x) :: 6", "z = stablehlo.reshape(y) :: 3x2"),
    "merge_transposes": f(
        "x: 2x2x2",
        "y = mhlo.transpose(x) {permutation = dense<[1, 0, 2]> : tensor<3xi64>}",
        "z = mhlo.transpose(y) {permutation = dense<[0, 2, 1]> : tensor<3xi64>}",
    ),
    "merge_broadcasts": f(
        "x: 2",
        f"y = {_BROADCAST}(x) {axes('broadcast_dimensions', '1')} :: 2x2",
        f"z = {_BROADCAST}(y) {axes('broadcast_dimensions', '0, 2')} :: 2x2x2",
    ),
    "broadcast_to_reshape": f(
        X, f"y = {_BROADCAST}(x) {axes('broadcast_dimensions', '0, 2')} :: 2x1x3"
    ),
    "unpack_tuple": f(
        "x: 3, y: 3",
        "t = stablehlo.tuple(x, y) :: tuple<tensor<3xf32>,tensor<3xf32>>",
        "z = stablehlo.get_tuple_element(t) {index = 1 : i32} :: 3",
    ),
}

BY_RULE = _TF | {f"hlo_{name}": text for name, text in _HLO.items()}
EXAMPLES: dict[str, list[str]] = {"canonicalize": list(BY_RULE.values())}
