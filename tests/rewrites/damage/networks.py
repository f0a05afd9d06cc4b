"""A small dense network in floats, and as a converter would quantize it."""

import numpy as np

WIDTH, LAYERS = 16, 4
_FC = '{{fused_activation_function = "NONE", keep_num_dims = false, weights_format = "DEFAULT"}}'


def weights(outlier=None):
    """The layer `outlier` has one huge channel, which the next layer ignores."""
    rng = np.random.default_rng(0)
    found = [rng.normal(0, WIDTH**-0.5, (WIDTH, WIDTH)).astype("f4") for _ in range(LAYERS)]
    if outlier is not None:
        found[outlier][3] *= 200
        found[outlier + 1][:, 3] = 0
    return found


def samples(count=16):
    return np.random.default_rng(1).normal(size=(count, 1, WIDTH)).astype("f4")


def _text(lines, last):
    head = f"func.func @main(%x: tensor<1x{WIDTH}xf32>) -> tensor<1x{WIDTH}xf32> {{"
    absent = '%none = "tfl.no_value"() {value} : () -> none'
    return "\n".join([head, absent, *lines, f"return {last} : tensor<1x{WIDTH}xf32>", "}\n"])


def _layer(n, source, types, name):
    operands = f"({source}, %w{n}, %none) {_FC.format()} : ({types[0]}, {types[1]}, none)"
    return f'%y{n} = "tfl.fully_connected"{operands} -> {types[2]} loc("{name.format(n)}")'


def in_floats(matrices, name="dense{}"):
    row, square, lines = f"tensor<1x{WIDTH}xf32>", f"tensor<{WIDTH}x{WIDTH}xf32>", []
    for n, w in enumerate(matrices):
        lines.append(f"%w{n} = arith.constant dense<{w.astype(float).tolist()}> : {square}")
        lines.append(_layer(n, f"%y{n - 1}" if n else "%x", (row, square, row), name))
    return _text(lines, f"%y{LAYERS - 1}")


def quantized(matrices, name="dense{}", narrowed=None, per_tensor=False, fault=None):
    """The range of layer `narrowed` is a quarter of its own. `fault` changes layer 1's type."""
    x, row = samples()[:, 0], f"tensor<1x{WIDTH}xf32>"

    def row_type(values, share=1):
        return f"tensor<1x{WIDTH}x!quant.uniform<i8:f32, {np.abs(values).max() * share / 127:e}>>"

    taken = row_type(x)
    lines = [f'%q = "tfl.quantize"(%x) {{qtype = {taken}}} : ({row}) -> {taken}']
    for n, w in enumerate(matrices):
        scales = np.abs(w).max(None if per_tensor else 1, keepdims=True).reshape(-1, 1) / 127
        stored = np.rint(w / scales).astype(int).tolist()
        grid = {"axis": 0, "scales": scales.ravel(), "zero": 0}
        grid |= fault(grid) if fault and n == 1 else {}
        listed = ",".join(f"{scale:e}:{grid['zero']}" for scale in grid["scales"])
        element = f"i8:f32, {listed}" if per_tensor else f"i8:f32:{grid['axis']}, {{{listed}}}"
        square = f"tensor<{WIDTH}x{WIDTH}x!quant.uniform<{element}>>"
        value = f"dense<{stored}> : tensor<{WIDTH}x{WIDTH}xi8>"
        lines.append(
            f'%w{n} = "tfl.pseudo_qconst"() {{qtype = {square}, value = {value}}} : () -> {square}'
        )
        x = x @ w.T
        given = row_type(x, 0.25 if n == narrowed else 1)
        lines.append(_layer(n, f"%y{n - 1}" if n else "%q", (taken, square, given), name))
        taken = given
    lines.append(f'%r = "tfl.dequantize"(%y{LAYERS - 1}) : ({taken}) -> {row}')
    return _text(lines, "%r")
