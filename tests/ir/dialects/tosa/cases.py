"""Uses of every tosa op that MLIR lowers, with shapes and attributes that a seed draws."""

from dataclasses import dataclass

import numpy as np

from irstep.ir.build import inferred_types
from irstep.ir.elements import element_of
from irstep.ir.syntax.reader import parse
from irstep.ir.types import tensor

f16, f32, i8, i16, i32 = np.float16, np.float32, np.int8, np.int16, np.int32


@dataclass
class Const:
    """An operand that is a constant op."""

    values: np.ndarray


def shape(*sizes):
    return Const(np.array(sizes, np.int64))


def one(value, dtype):
    return Const(np.array([value], dtype))


def ints(name, values, element="i64"):
    return f"{name} = array<{element}: {', '.join(map(str, values))}>"


def program(name, operands, attributes="", gives=None):
    """A function that runs one op, and its arguments. Its result has the shape that irstep's type
    rule gives, which mlir-opt then verifies."""
    lines, parameters, arguments, types = [], [], [], []
    for n, operand in enumerate(operands):
        values = operand.values if isinstance(operand, Const) else operand
        type_ = tensor(values.shape, element_of(values.dtype))
        literal = f"values = dense<{values.tolist()}> : {type_}"
        if not isinstance(operand, Const):
            parameters.append(f"%a{n}: {type_}")
            arguments.append(values)
        elif values.dtype == np.int64:
            type_, literal = f"!tosa.shape<{values.size}>", literal.replace("i64", "index")
            lines.append(f"%a{n} = tosa.const_shape {{{literal}}} : () -> {type_}")
        else:
            lines.append(f'%a{n} = "tosa.const"() <{{{literal}}}> : () -> {type_}')
        types.append(str(type_))

    def text(results):
        listed, names = ", ".join(map(str, results)), [f"%r#{n}" for n in range(len(results))]
        return "\n".join(
            [
                f"func.func @main({', '.join(parameters)}) -> ({listed}) {{",
                *lines,
                f"%r:{len(results)} = tosa.{name} {', '.join(f'%a{n}' for n in range(len(types)))}"
                f" {{{attributes}}} : ({', '.join(types)}) -> ({listed})",
                f"return {', '.join(names)} : {listed}\n}}",
            ]
        )

    unranked = tensor(None, element_of(np.dtype(gives or operands[0].dtype)))
    draft = parse(text([unranked] * (2 if "fft" in name else 1)))
    return text(inferred_types(draft.function().body.last.previous)), arguments


class Draw:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def sizes(self, count, low=1, high=4):
        return self.rng.integers(low, high + 1, count).tolist()

    def size(self, low=1, high=4):
        return self.sizes(1, low, high)[0]

    def dims(self):
        return self.sizes(self.size())

    def of(self, dims, dtype=f32, low=None, high=None):
        if dtype is bool:
            return self.rng.random(dims) < 0.5
        if np.dtype(dtype).kind == "f":
            return self.rng.uniform(-4 if low is None else low, high or 4, dims).astype(dtype)
        limits = np.iinfo(dtype)
        low, high = limits.min if low is None else low, high or limits.max
        return self.rng.integers(low, high, dims, dtype, endpoint=True)

    def special(self, dims):
        """With NaNs, infinities and ties."""
        return self.rng.choice(np.array([np.nan, np.inf, -np.inf, 1, 1, -2, 3.5], f32), dims)

    def pair(self):
        """Two shapes that broadcast."""
        dims = self.dims()
        return [[size if self.size() > 1 else 1 for size in dims] for _ in range(2)]

    def zero(self, dtype):
        return one(self.size(-20, 20) if dtype is i8 else 0, dtype)


def elementwise(d):
    for name in "abs ceil cos erf exp floor identity reciprocal sigmoid sin tanh".split():  # noqa: SIM905
        yield name, [d.of(d.dims())]
    for name in ("log", "rsqrt"):
        yield name, [d.of(d.dims(), f32, 0.1)]
    for name in ("abs", "bitwise_not", "clz"):
        yield name, [d.of(d.dims(), i32) >> d.size(0, 31)]
    yield "logical_not", [d.of(d.dims(), bool)]
    for kind in ("and", "or", "xor"):
        yield f"bitwise_{kind}", [d.of(dims, i16) for dims in d.pair()]
        yield f"logical_{kind}", [d.of(dims, bool) for dims in d.pair()]
    for dtype in (f32, i32):
        for name in ("add", "sub", "maximum", "minimum"):
            yield name, [d.of(dims, dtype) for dims in d.pair()]
        x, y = d.pair()
        yield "select", [d.of(x, bool), d.of(y, dtype), d.of(x, dtype)], "", dtype
    for name in ("equal", "greater", "greater_equal"):
        yield name, [d.special(dims) for dims in d.pair()], "", bool
        yield name, [d.of(dims, i32, -2, 2) for dims in d.pair()], "", bool
    x, y = d.pair()
    yield "pow", [d.of(x, f32, 0.1), d.of(y)]
    yield "intdiv", [d.of(x, i32), d.of(y, i32, -9, 9) | 1]
    yield "mul", [d.of(x), d.of(y), one(0, i8)]
    yield "mul", [d.of(x, i8), d.of(y, i8), one(0, i8)], "", i32
    yield "mul", [d.of(x, i32, -9999, 9999), d.of(y, i32, -9999, 9999), one(d.size(0, 9), i8)]
    for dtype in (i8, i32):
        operands = [d.of(x, dtype), d.of(y, dtype, 0, 7)]
        yield "logical_left_shift", operands
        yield "logical_right_shift", operands
        yield "arithmetic_right_shift", operands, "round = true"
        yield "arithmetic_right_shift", operands, "round = false"
    for dtype in (f32, i8, i32):
        yield "negate", [d.of(x, dtype), d.zero(dtype), d.zero(dtype)]
    yield "clamp", [d.of(x, i8)], f"min_val = {-d.size(0, 99)} : i8, max_val = {d.size(0, 99)} : i8"
    for old in (bool, i8, i16, i32, f16, f32):
        for new in (bool, i8, i16, i32, f16, f32):
            if old is not new:
                values = d.of(x, old) * old(50) if old in (f16, f32) else d.of(x, old)
                yield "cast", [values], "", new
    yield "cast", [np.array([0.5, 1.5, -2.5, 3e9, -3e9, np.inf], f32)], "", i32


def with_nan(d):
    for mode in ("nan_mode = PROPAGATE", "nan_mode = IGNORE"):
        for name in ("maximum", "minimum"):
            yield name, [d.special(dims) for dims in d.pair()], mode
        yield "clamp", [d.special(d.dims())], f"min_val = -1.0 : f32, max_val = 2.0 : f32, {mode}"
        dims = d.dims()
        axis = f"axis = {d.size(0, len(dims) - 1)} : i32, {mode}"
        for name in ("reduce_max", "reduce_min"):
            yield name, [d.special(dims)], axis
        yield "argmax", [d.special(dims)], axis, i32
        window = f"{ints('kernel', [2, 1])}, {ints('stride', [1, 1])}, {ints('pad', [1, 0, 0, 0])}"
        yield "max_pool2d", [d.special([1, 3, 3, 2])], f"{window}, {mode}"


def scaling(d):
    dims = d.dims()
    for old, new in ((i32, i8), (i8, i8), (i8, i32), (i16, i8), (i8, i16)):
        for wide, mode in ((True, "DOUBLE_ROUND"), (True, "SINGLE_ROUND"), (False, "SINGLE_ROUND")):
            each, bits = d.size() > 2, 30 if wide else 14
            count = [dims[-1] if each else 1]
            multiplier = d.of(count, i32 if wide else i16, 1 << bits, (2 << bits) - 1)
            shifts = d.of(count, i8, bits, bits + 6)
            flags = {
                "scale32": wide,
                "per_channel": each,
                "input_unsigned": old is i8 and new is not i32 and d.size() == 1,
            }
            flags["output_unsigned"] = old is new and not flags["input_unsigned"] and d.size() < 3
            text = "".join(f"{name} = {str(flag).lower()}, " for name, flag in flags.items())
            x = d.of(dims, old) if old is i8 else d.of(dims, old, -3000, 3000)
            operands = [x, Const(multiplier), Const(shifts), d.zero(old), d.zero(new)]
            yield "rescale", operands, f"{text}rounding_mode = {mode}", new
    yield "table", [d.of(dims, i8), d.of([256], i8)]
    yield "table", [d.of(dims, i16), d.of([513], i16, -9999, 9999)], "", i32
    operands = [d.of(dims, i32), d.of(dims, i32, 0), d.of(dims, i8, 32, 50)]
    yield "apply_scale", operands, "rounding_mode = DOUBLE_ROUND"


def _window(d, rank, *, dilates):
    """The sizes of an image that the window covers exactly, its taps and its attributes."""
    taps, strides = d.sizes(rank, 1, 3), d.sizes(rank, 1, 2)
    dilations = d.sizes(rank, 1, 1 + dilates)
    pads = [d.size(0, min(n - 1, 1)) for n in taps for _ in range(2)]
    sizes = [
        d.size(1, 3) * strides[n] + (taps[n] - 1) * dilations[n] + 1 - sum(pads[2 * n :][:2])
        for n in range(rank)
    ]
    last = ints("dilation", dilations) if dilates else ints("kernel", taps)
    return sizes, taps, f"{ints('pad', pads)}, {ints('stride', strides)}, {last}"


def layers(d):
    for dtype, wide in ((f32, f32), (i8, i32)):
        zeros, sums = [d.zero(dtype), d.zero(dtype)], f"acc_type = {element_of(np.dtype(wide))}"
        batch, inputs, outputs, other = d.sizes(4, 1, 3)
        factors = [d.of([batch, other, inputs], dtype), d.of([batch, inputs, outputs], dtype)]
        yield "matmul", [*factors, *zeros], "", wide
        for name, rank in (("conv2d", 2), ("conv3d", 3), ("depthwise_conv2d", 2)):
            sizes, taps, window = _window(d, rank, dilates=True)
            each = name.startswith("depthwise")
            weights = d.of([*taps, inputs, outputs] if each else [outputs, *taps, inputs], dtype)
            bias = d.of([outputs * (inputs if each else 1) if d.size() > 1 else 1], wide, -9, 9)
            operands = [d.of([batch, *sizes, inputs], dtype), weights, bias, *zeros]
            yield name, operands, f"{window}, {sums}", wide
        weights = d.of([outputs, *d.sizes(2, 2, 3), inputs], dtype)
        operands = [
            d.of([batch, *d.sizes(2, 2), inputs], dtype),
            weights,
            d.of([outputs], wide, -9, 9),
        ]
        window = f"{ints('out_pad', d.sizes(4, -1, 1))}, {ints('stride', d.sizes(2, 1, 2))}"
        yield "transpose_conv2d", [*operands, *zeros], f"{window}, {sums}", wide
        sizes, _, window = _window(d, 2, dilates=False)
        image = d.of([batch, *sizes, inputs], dtype)
        yield "max_pool2d", [image], window
        yield "avg_pool2d", [image, *zeros], f"{window}, {sums}"
        for mode in ("NEAREST_NEIGHBOR", "BILINEAR"):
            sizes, ups, downs = d.sizes(2, 2), d.sizes(2, 2, 6), d.sizes(2, 1, 3)
            # Before the first pixel, MLIR 22 extrapolates integers where TOSA repeats that pixel.
            offsets = d.sizes(2, 0 if (dtype, mode) == (i8, "BILINEAR") else -1, 1)
            borders = [
                (o - (n - 1) * up) % down
                for n, up, down, o in zip(sizes, ups, downs, offsets, strict=True)
            ]
            borders = [
                b - down * (b >= up) for b, up, down in zip(borders, ups, downs, strict=True)
            ]
            lists = [shape(ups[0], downs[0], ups[1], downs[1]), shape(*offsets), shape(*borders)]
            gives = wide if mode == "BILINEAR" else dtype
            yield "resize", [d.of([batch, *sizes, inputs], dtype), *lists], f"mode = {mode}", gives


def reductions(d):
    dims = d.dims()
    axis = f"axis = {d.size(0, len(dims) - 1)} : i32"
    for name in ("max", "min", "sum", "product"):
        for dtype in (f32, i32):
            yield f"reduce_{name}", [d.of(dims, dtype)], axis
    for name in ("all", "any"):
        yield f"reduce_{name}", [d.of(dims, bool)], axis
    yield "argmax", [d.of(dims, i8, -2, 2)], axis, i32
    dims = [d.size(), *(1 << n for n in d.sizes(2, 0, 3))]
    yield "rfft2d", [d.of(dims)]
    for inverse in ("true", "false"):
        yield "fft2d", [d.of(dims), d.of(dims)], f"inverse = {inverse}"


def layout(d):
    x = d.of(d.dims(), (f32, i8)[d.size(0, 1)])
    axis = d.size(0, x.ndim - 1)
    other = d.of([d.size() if n == axis else size for n, size in enumerate(x.shape)], x.dtype)
    yield "concat", [x, other, x], f"axis = {axis} : i32"
    yield "reverse", [x], f"axis = {axis} : i32"
    yield "pad", [x, shape(*d.sizes(2 * x.ndim, 0, 2)), one(d.size(), x.dtype)]
    yield "tile", [x, shape(*d.sizes(x.ndim, 1, 2))]
    yield "reshape", [x, shape(x.shape[-1], -1, 1)]
    yield "transpose", [x], ints("perms", d.rng.permutation(x.ndim), "i32")
    starts = [d.size(0, size - 1) for size in x.shape]
    sizes = [d.size(1, size - start) for size, start in zip(x.shape, starts, strict=True)]
    yield "slice", [x, shape(*starts), shape(*sizes)]
    batch, rows, width = d.sizes(3)
    values, count = d.of([batch, rows + 1, width]), d.size(1, rows)
    indices = np.array([d.rng.permutation(rows + 1)[:count] for _ in range(batch)], i32)
    yield "gather", [values, indices]
    yield "scatter", [values, indices, d.of([batch, count, width])]


GROUPS = (elementwise, with_nan, scaling, layers, reductions, layout)

CONTROL = """
func.func @main(%x: tensor<3xi32>, %n: tensor<i32>) -> (tensor<3xi32>) {
  %zero = "tosa.const"() <{values = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %one = "tosa.const"() <{values = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %r:2 = tosa.while_loop (%i = %n, %y = %x)
      : (tensor<i32>, tensor<3xi32>) -> (tensor<i32>, tensor<3xi32>) {
    %go = tosa.greater %i, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
    tosa.yield %go : tensor<i1>
  } do {
  ^bb0(%j: tensor<i32>, %z: tensor<3xi32>):
    %last = tosa.equal %j, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %next = tosa.cond_if %last (%a = %z) : tensor<i1> (tensor<3xi32>) -> tensor<3xi32> {
    ^bb0(%a: tensor<3xi32>):
      %less = tosa.sub %a, %x : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
      tosa.yield %less : tensor<3xi32>
    } else {
    ^bb0(%b: tensor<3xi32>):
      %twice = tosa.add %b, %b : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
      tosa.yield %twice : tensor<3xi32>
    }
    %k = tosa.sub %j, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.yield %k, %next : tensor<i32>, tensor<3xi32>
  }
  return %r#1 : tensor<3xi32>
}"""
