"""A program for each rule of quantize-lift: every layer, with each thing that can follow it."""

import numpy as np

from irstep.ir.build import dense

_WINDOW = 'padding = "SAME", explicit_paddings = [], dilations = [1, 1, 1, 1]'
LAYERS = {
    # name: op, attributes, and the shapes of x, the weights and the result
    "matmul": ("MatMul", "transpose_a = false, transpose_b = true", "4x6", "6x6", "4x6"),
    "batch_matmul": ("BatchMatMulV2", "adj_x = false, adj_y = true", "2x4x6", "2x6x6", "2x4x6"),
    "einsum": ("Einsum", 'equation = "abc,cd->abd"', "2x4x5", "5x6", "2x4x6"),
    "conv2d": (
        *("Conv2D", f"strides = [1, 2, 2, 1], use_cudnn_on_gpu = true, {_WINDOW}"),
        *("1x6x6x2", "3x3x2x6", "1x3x3x6"),
    ),
    "depthwise_conv2d": (
        *("DepthwiseConv2dNative", f"strides = [1, 2, 2, 1], {_WINDOW}"),
        *("1x6x6x3", "3x3x3x2", "1x3x3x6"),
    ),
    "conv3d": (
        *("Conv3D", 'strides = [1, 1, 2, 2, 1], padding = "SAME", dilations = [1, 1, 1, 1, 1]'),
        *("1x2x4x4x2", "2x2x2x2x6", "1x2x2x2x6"),
    ),
}
TAILS = [(), ("bias",), ("relu",), ("relu6",), ("bias", "relu"), ("bias", "relu6")]


def f32(shape):
    return f"tensor<{shape}xf32>"


def weights(name, shape):
    dims = [int(dim) for dim in shape.split("x")]
    values = np.random.default_rng(len(dims)).normal(0, 0.5, dims).astype(np.float32)
    return f'{name} = "tf.Const"() {{value = {dense(values)}}} : () -> {f32(shape)}'


def spot(layer, tail=()):
    op, attributes, *shapes = LAYERS[layer]
    x, w, y = map(f32, shapes)
    lines = [weights("%w", shapes[1]), *[weights("%b", "6")] * ("bias" in tail)]
    lines.append(f'%0 = "tf.{op}"(%x, %w) {{{attributes}}} : ({x}, {w}) -> {y}')
    for n, key in enumerate(tail):
        if key == "reshape":
            lines.append('%s = "tf.Const"() {value = dense<[2, 2, 6]> : tensor<3xi32>}')
            lines.append(" : () -> tensor<3xi32>")
            text, y = f'"tf.Reshape"(%{n}, %s) : ({y}, tensor<3xi32>)', f32("2x2x6")
        elif key == "bias":
            text = f'"tf.BiasAdd"(%{n}, %b) {{data_format = "NHWC"}} : ({y}, {f32("6")})'
        else:
            text = f'"tf.{key.title()}"(%{n}) : ({y})'
        lines.append(f"%{n + 1} = {text} -> {y}")
    head = f"func.func @main(%x: {x}) -> {y} {{"
    return "\n".join([head, *lines, f"return %{len(tail)} : {y}", "}"])


GATHER = f"""
func.func @main(%ids: tensor<5xi64>) -> tensor<5x8xf32> {{
  {weights("%w", "12x8")}
  %axis = "tf.Const"() {{value = dense<0> : tensor<i32>}} : () -> tensor<i32>
  %0 = "tf.GatherV2"(%w, %ids, %axis) {{batch_dims = 0 : i64}}
    : (tensor<12x8xf32>, tensor<5xi64>, tensor<i32>) -> tensor<5x8xf32>
  return %0 : tensor<5x8xf32>
}}"""

SPOTS = {
    "gather": GATHER,
    "matmul_with_reshape_and_bias": spot("matmul", ("reshape", "bias")),
    **{
        f"{layer}_with_{'_and_'.join(tail)}" if tail else layer: spot(layer, tail)
        for layer in LAYERS
        for tail in TAILS
    },
}
EXAMPLES: dict[str, list[str]] = {"quantize-lift": list(SPOTS.values())}
