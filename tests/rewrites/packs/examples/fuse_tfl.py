"""For each rule of `fuse-tfl`, a function on which it fires."""

from tests.rewrites.packs.shorthand import function as f

PLAIN = '{fused_activation_function = "NONE"}'
_WINDOW = 'fused_activation_function = "NONE", padding = "VALID", '
_WINDOW += "stride_h = 1 : i32, stride_w = 1 : i32"
_DILATED = f"{_WINDOW}, dilation_h_factor = 1 : i32, dilation_w_factor = 1 : i32"
_POOL = f"{{{_WINDOW}, filter_height = 2 : i32, filter_width = 2 : i32}} :: 1x2x2x2"
_LAYERS = {
    "conv_2d": ("1x3x3x2", "2x2x2x2", f"(x, w, b) {{{_DILATED}}} :: 1x2x2x2"),
    "depthwise_conv_2d": (
        "1x3x3x2",
        "1x2x2x2",
        f"(x, w, b) {{{_DILATED}, depth_multiplier = 1 : i32}} :: 1x2x2x2",
    ),
    "transpose_conv": ("1x2x2x2", "2x2x2x2", f"(sizes, w, x, b) {{{_WINDOW}}} :: 1x3x3x2"),
    "fully_connected": (
        "3x2",
        "2x2",
        '(x, w, b) {fused_activation_function = "NONE", keep_num_dims = false, '
        'weights_format = "DEFAULT"} :: 3x2',
    ),
}
_ARITHMETIC = ("add", "sub", "mul", "div")


def layer(name, *after, before=(), weights="ramp", bias="arith.constant [0.5, -2.0] :: 2", **more):
    """`before` makes `x` from `input`; `after` takes the layer's result `y`."""
    image, filter_, call = _LAYERS[name]
    return f(
        f"{'input' if before else 'x'}: {image}",
        *(["sizes = arith.constant [1, 3, 3, 2] :: 4xi32"] if "sizes" in call else []),
        f"w = arith.constant {weights} :: {filter_}",
        f"b = {bias}",
        *before,
        f"y = tfl.{name}{call}",
        *after,
        **more,
    )


def then(op, value="[3.0, -0.25] :: 2"):
    return (
        f"c = arith.constant {value}",
        f'z = tfl.{op}(y, c) {{fused_activation_function = "RELU"}}',
    )


def first(op, value="1.5 :: f32"):
    return f"c = arith.constant {value}", f"x = tfl.{op}(input, c) {PLAIN}"


def swish(*lines, scale="0.166666672"):
    return f(
        "x: 2x3",
        "c = arith.constant 3.0 :: f32",
        f"d = arith.constant {scale} :: f32",
        'g = tfl.add(x, c) {fused_activation_function = "RELU6"}',
        *(f"{line} {PLAIN}" for line in lines),
    )


def clamp(c, *lines):
    one = ["d = arith.constant 1.0 :: f32"] if c == "-1.0" else []
    return f("x: 2x3", f"c = arith.constant {c} :: f32", *one, *lines)


BY_RULE = {
    **{
        f"fold_{op}_into_{name}": layer(name, *then(op))
        for name in _LAYERS
        for op in (("add", "mul") if name == "fully_connected" else _ARITHMETIC)
    },
    **{
        f"fold_input_{op}_into_{name}": layer(name, before=first(op))
        for name in _LAYERS.keys() - {"transpose_conv"}
        for op in _ARITHMETIC
    },
    "fuse_activation_into_conv_2d": layer("conv_2d", "z = tfl.relu(y)"),
    "fuse_activation_into_depthwise_conv_2d": layer("depthwise_conv_2d", "z = tfl.relu6(y)"),
    "fuse_activation_into_fully_connected": layer("fully_connected", "z = tfl.relu_n1_to_1(y)"),
    **{
        f"fuse_activation_into_{op}": f(
            "x: 1x3x3x2", f"y = tfl.{op}(x) {_POOL}", "z = tfl.relu6(y)"
        )
        for op in ("average_pool_2d", "max_pool_2d")
    },
    **{
        f"fuse_activation_into_{op}": f(
            "a: 3, b: 3", f"y = tfl.{op}(a, b) {PLAIN}", "z = tfl.relu(y)"
        )
        for op in _ARITHMETIC
    },
    "match_hard_swish_scaled_last": swish("y = tfl.mul(x, g)", "z = tfl.mul(y, d)"),
    "match_hard_swish_scaled_gate": swish("y = tfl.mul(g, d)", "z = tfl.mul(x, y)"),
    "match_hard_swish_gate_first": swish("y = tfl.mul(g, d)", "z = tfl.mul(y, x)"),
    "match_hard_swish_divided_gate": swish("y = tfl.div(g, d)", "z = tfl.mul(x, y)", scale="6.0"),
    "match_relu": clamp("0.0", "z = tfl.maximum(x, c)"),
    "match_relu6": clamp("6.0", "y = tfl.relu(x)", "z = tfl.minimum(y, c)"),
    "match_relu6_of_min": clamp("6.0", "y = tfl.minimum(x, c)", "z = tfl.relu(y)"),
    "match_relu1": clamp("-1.0", "y = tfl.maximum(x, c)", "z = tfl.minimum(y, d)"),
    "match_relu1_of_min": clamp("-1.0", "y = tfl.minimum(x, d)", "z = tfl.maximum(y, c)"),
    "match_relu_0_to_1": clamp("1.0", "y = tfl.relu(x)", "z = tfl.minimum(y, c)"),
    "match_relu_0_to_1_of_min": clamp("1.0", "y = tfl.minimum(x, c)", "z = tfl.relu(y)"),
    "fuse_minimum_into_relu": clamp(
        "6.0", 'y = tfl.add(x, x) {fused_activation_function = "RELU"}', "z = tfl.minimum(y, c)"
    ),
    "match_prelu": f(
        "x: 2x3, c: 3",
        *("a = tfl.relu(x)", "n = tfl.neg(x)", "b = tfl.relu(n)"),
        *(f"y = tfl.mul(b, c) {PLAIN}", f"z = tfl.add(a, y) {PLAIN}"),
    ),
    "match_leaky_relu": clamp("0.25", f"y = tfl.mul(x, c) {PLAIN}", "z = tfl.maximum(y, x)"),
    "move_constant_right": clamp("2.0", f"z = tfl.mul(c, x) {PLAIN} :: 2x3"),
}
BY_RULE = dict(sorted(BY_RULE.items()))

_NO_BIAS = "tfl.no_value() {value} :: none"
VARIANTS = [
    ("fold_add_into_fully_connected", layer("fully_connected", *then("add"), bias=_NO_BIAS)),
    ("fold_mul_into_fully_connected", layer("fully_connected", *then("mul"), bias=_NO_BIAS)),
    ("fold_sub_into_transpose_conv", layer("transpose_conv", *then("sub"), bias=_NO_BIAS)),
    ("fold_mul_into_conv_2d", layer("conv_2d", *then("mul", "2.0 :: f32"), weights="0.5")),
    ("fold_add_into_conv_2d", layer("conv_2d", *then("add", "ramp :: 1x1x1x2"), weights="elided")),
    *(
        (f"fold_input_{op}_into_{name}", layer(name, before=first(op, "ramp :: 2")))
        for name, op in (("fully_connected", "add"), ("fully_connected", "mul"))
    ),
]
EXAMPLES: dict[str, list[str]] = {"fuse-tfl": [*BY_RULE.values(), *(t for _, t in VARIANTS)]}
