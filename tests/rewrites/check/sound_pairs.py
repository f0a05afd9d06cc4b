"""Rewrites that are right, as a user would write them: the checker must not call one wrong."""

# ruff: noqa: E501 - MLIR types do not wrap

import ml_dtypes
import numpy as np

from tests.rewrites.packs.shorthand import function

FLOATS = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16, "f64": np.float64}


def pair(arguments, before, after):
    """Each side is the lines of `shorthand.function`, between semicolons."""
    return tuple(function(arguments, *side.split("; ")) for side in (before, after))


def literal(values):
    return str(np.asarray(values, np.float64).tolist())


def algebra(t):
    xyz = f"x: {t}, y: {t}, z: {t}"
    return {
        "reassociate sum": pair(
            xyz, "a = tf.AddV2(x, y); b = tf.AddV2(a, z)", "a = tf.AddV2(y, z); b = tf.AddV2(x, a)"
        ),
        "reassociate product": pair(
            xyz, "a = tf.Mul(x, y); b = tf.Mul(a, z)", "a = tf.Mul(y, z); b = tf.Mul(x, a)"
        ),
        "distribute": pair(
            xyz,
            "a = tf.Sub(x, y); b = tf.Mul(a, z)",
            "a = tf.Mul(x, z); b = tf.Mul(y, z); c = tf.Sub(a, b)",
        ),
        "expand a square": pair(
            xyz,
            "a = tf.SquaredDifference(x, y)",
            "a = tf.Square(x); b = tf.Square(y); c = tf.Mul(x, y); d = tf.AddV2(a, b); "
            "e = tf.Sub(d, c); f = tf.Sub(e, c)",
        ),
    }


def identities(t):
    xy, element = f"x: {t}, y: {t}", t.rpartition("x")[2]
    one, axis = f"one = tf.Const 1.0 :: {element}", "axis = tf.Const -1 :: i32"
    reduced = f"{{keep_dims = true}} :: *x{element}"
    normalize = f"s = tf.Sum(e, axis) {reduced}; r = tf.RealDiv(e, s)"
    found = {
        "exp of a sum": (
            "a = tf.AddV2(x, y); b = tf.Exp(a)",
            "a = tf.Exp(x); b = tf.Exp(y); c = tf.Mul(a, b)",
        ),
        "log of a product": (
            "a = tf.Log(x); b = tf.Log(y); c = tf.AddV2(a, b)",
            "a = tf.Mul(x, y); b = tf.Log(a)",
        ),
        "log of exp": ("a = tf.Exp(x); b = tf.Log(a)", "a = tf.Identity(x)"),
        "exp of log": ("a = tf.Log(x); b = tf.Exp(a)", "a = tf.Identity(x)"),
        "log1p": (f"{one}; a = tf.AddV2(x, one); b = tf.Log(a)", "a = tf.Log1p(x)"),
        "softplus": (
            "a = tf.Softplus(x)",
            f"{one}; e = tf.Exp(x); a = tf.AddV2(e, one); b = tf.Log(a)",
        ),
        "sigmoid": (
            "a = tf.Sigmoid(x)",
            f"{one}; h = tf.Const 0.5 :: {element}; a = tf.Mul(x, h); b = tf.Tanh(a); "
            "c = tf.AddV2(b, one); d = tf.Mul(c, h)",
        ),
        "erfc": ("a = tf.Erfc(x)", f"{one}; a = tf.Erf(x); b = tf.Sub(one, a) :: {t}"),
        "reciprocal": ("a = tf.RealDiv(x, y)", "a = tf.Reciprocal(y); b = tf.Mul(x, a)"),
        "rsqrt": ("a = tf.Sqrt(y); b = tf.RealDiv(x, a)", "a = tf.Rsqrt(y); b = tf.Mul(x, a)"),
        "two divisions": (
            "a = tf.RealDiv(x, y); b = tf.RealDiv(a, y)",
            "a = tf.Square(y); b = tf.RealDiv(x, a)",
        ),
        "softmax without the max": ("a = tf.Softmax(x)", f"{axis}; e = tf.Exp(x); {normalize}"),
        "softmax with the max": (
            "a = tf.Softmax(x)",
            f"{axis}; m = tf.Max(x, axis) {reduced}; d = tf.Sub(x, m); e = tf.Exp(d); {normalize}",
        ),
        "log softmax": ("a = tf.Softmax(x); b = tf.Log(a)", "a = tf.LogSoftmax(x)"),
        "variance": (
            f"{axis}; m = tf.Mean(x, axis) {reduced}; d = tf.SquaredDifference(x, m); "
            f"v = tf.Mean(d, axis) {reduced}",
            f"{axis}; m = tf.Mean(x, axis) {reduced}; q = tf.Square(x); "
            f"n = tf.Mean(q, axis) {reduced}; p = tf.Square(m); v = tf.Sub(n, p)",
        ),
    }
    return {name: pair(xy, *sides) for name, sides in found.items()} | {
        f"{name}, backwards": pair(xy, *sides[::-1])
        for name, sides in found.items()
        if name not in ("log of a product", "exp of log")
        # With 16 bits, these two lose most digits of a small x.
        and not (name in ("log of exp", "log1p") and element.endswith("16"))
    }


def folded(element):
    """Constants that a compiler has combined, and rounded to `element`."""
    dtype, rng = FLOATS[element], np.random.default_rng(0)
    w, scale = (rng.normal(size=shape).astype(dtype) for shape in ((3, 3, 4, 4), (4,)))
    a, b, t = np.array(0.1, dtype), np.array(-3.3, dtype), f"4x8x{element}"

    def c(name, values):
        shape = "".join(f"{size}x" for size in np.shape(values))
        return f"{name} = tf.Const {literal(values)} :: {shape}{element}"

    conv = 'y = tf.Conv2D(x, w) {strides = [1, 1, 1, 1], padding = "SAME"}'
    x, image, both = f"x: {t}", f"x: 1x6x6x4x{element}", f"{c('a', a)}; {c('b', b)}"
    scaled = f"{both}; y = tf.Mul(x, a); z = tf.Mul(y, b)", f"{c('a', a * b)}; z = tf.Mul(x, a)"
    weights = (
        f"{c('w', w)}; {c('s', scale)}; {conv}; z = tf.Mul(y, s)",
        f"{c('w', w * scale)}; {conv}",
    )
    divided = (
        f"{c('b', b)}; z = tf.RealDiv(x, b)",
        f"{c('b', np.array(1, dtype) / b)}; z = tf.Mul(x, b)",
    )
    return {
        "fold a product": pair(x, *scaled),
        "fold a sum": pair(
            x,
            f"{both}; y = tf.AddV2(x, a); z = tf.AddV2(y, b)",
            f"{c('a', a + b)}; z = tf.AddV2(x, a)",
        ),
        "fold a divisor": pair(x, *divided),
        "fold conv weights": pair(image, *weights),
        **{
            f"fold conv weights before {op}": pair(
                image, f"{weights[0]}; r = tf.{op}(z)", f"{weights[1]}; r = tf.{op}(y)"
            )
            for op in ("Relu6", "Tanh", "Softmax")
        },
        **{
            f"fold a product before {op}": pair(x, *(f"{side}; r = tf.{op}(z)" for side in scaled))
            for op in ("Exp", "Sin", "Floor", "Sigmoid")
        },
        "fold a product before a cast": pair(
            x, *(f"{side}; r = tf.Cast(z) :: 4x8xi32" for side in scaled)
        ),
    }


def mixed():
    zero = "zero = tf.Const 0 :: i32"
    return {
        "gather first": pair(
            "t: 50x4, i: 6xi32",
            f"{zero}; a = tf.Tanh(t); b = tf.GatherV2(a, i, zero) :: 6x4",
            f"{zero}; a = tf.GatherV2(t, i, zero) :: 6x4; b = tf.Tanh(a)",
        ),
        "two gathers": pair(
            "t: ?x4, i: ?xi64, j: ?xi32",
            f"{zero}; a = tf.GatherV2(t, i, zero); b = tf.GatherV2(a, j, zero)",
            f"{zero}; a = tf.GatherV2(i, j, zero); b = tf.GatherV2(t, a, zero)",
        ),
        "gather by one-hot": pair(
            "t: 5x4, i: 6xi32",
            f"{zero}; b = tf.GatherV2(t, i, zero) :: 6x4",
            "n = tf.Const 5 :: i32; on = tf.Const 1.0 :: f32; off = tf.Const 0.0 :: f32; "
            "h = tf.OneHot(i, n, on, off) {axis = -1 : i64} :: 6x5; b = tf.MatMul(h, t) :: 6x4",
        ),
        "mask": pair(
            "x: 8, m: 8xi1",
            "z = tf.ZerosLike(x); y = tf.SelectV2(m, x, z) :: 8",
            "f = tf.Cast(m) :: 8; y = tf.Mul(x, f)",
        ),
        "remainder": pair(
            "x: 8xi32, y: 8xi32",
            "r = tf.FloorMod(x, y)",
            "q = tf.FloorDiv(x, y); p = tf.Mul(q, y); r = tf.Sub(x, p)",
        ),
        "float remainder": pair(
            "x: 8, y: 8",
            "r = tf.FloorMod(x, y)",
            "d = tf.RealDiv(x, y); q = tf.Floor(d); p = tf.Mul(q, y); r = tf.Sub(x, p)",
        ),
        "compute in f32": pair(
            "x: 8xf16, y: 8xf16",
            "p = tf.Mul(x, y)",
            "a = tf.Cast(x) :: 8; b = tf.Cast(y) :: 8; c = tf.Mul(a, b); d = tf.Cast(c) :: 8xf16",
        ),
        "argmax of softmax": pair(
            "x: 4x8",
            "n = tf.Const 1 :: i32; s = tf.Softmax(x); r = tf.ArgMax(s, n) :: 4xi64",
            "n = tf.Const 1 :: i32; r = tf.ArgMax(x, n) :: 4xi64",
        ),
        "max of a monotone op": pair(
            "x: 4x8",
            "n = tf.Const 1 :: i32; s = tf.Tanh(x); r = tf.Max(s, n) :: 4",
            "n = tf.Const 1 :: i32; s = tf.Max(x, n) :: 4; r = tf.Tanh(s)",
        ),
        "matmul chain": pair(
            "x: ?x?, y: ?x?, z: ?x?",
            "a = tf.MatMul(x, y); b = tf.MatMul(a, z)",
            "a = tf.MatMul(y, z); b = tf.MatMul(x, a)",
        ),
        "unranked matmul": pair(
            "x: *, y: 16x8",
            "a = tf.MatMul(x, y); b = tf.Neg(a)",
            "a = tf.Neg(x); b = tf.MatMul(a, y)",
        ),
        "dynamic beside static": pair(
            "x: ?x?, y: 16x7", "a = tf.AddV2(x, y) :: 16x7", "a = tf.AddV2(y, x)"
        ),
        "dynamic inner size": pair(
            "x: ?x?",
            "w = tf.Const ramp :: 16x8; a = tf.MatMul(x, w); b = tf.Neg(a)",
            "w = tf.Const ramp :: 16x8; a = tf.Neg(x); b = tf.MatMul(a, w)",
        ),
        "dynamic image": pair(
            "x: ?x?x?x2",
            *(
                f"w = tf.Const ramp :: 7x7x2x2; {body}".replace(
                    "ATTRIBUTES", '{strides = [1, 2, 2, 1], padding = "VALID"}'
                )
                for body in (
                    "a = tf.Conv2D(x, w) ATTRIBUTES; b = tf.Neg(a)",
                    "a = tf.Neg(x); b = tf.Conv2D(a, w) ATTRIBUTES",
                )
            ),
        ),
        "dynamic reshape": pair(
            "x: ?",
            "s = tf.Const [-1, 12] :: 2xi32; a = tf.Reshape(x, s) :: ?x12; b = tf.Neg(a)",
            "s = tf.Const [-1, 12] :: 2xi32; a = tf.Neg(x); b = tf.Reshape(a, s) :: ?x12",
        ),
        "shape as an input": pair(
            "x: 4x6, s: 2xi32",
            "a = tf.Reshape(x, s) :: ?x?; b = tf.Neg(a)",
            "a = tf.Neg(x); b = tf.Reshape(a, s) :: ?x?",
        ),
        "permutation as an input": pair(
            "x: 2x3x4x5, p: 4xi32",
            "a = tf.Transpose(x, p) :: *; b = tf.Neg(a)",
            "a = tf.Neg(x); b = tf.Transpose(a, p) :: *",
        ),
        "stablehlo tuple": pair(
            "x: 4, y: 4xi32",
            "a = stablehlo.add(x, x); t = stablehlo.tuple(a, y) :: tuple<tensor<4xf32>,tensor<4xi32>>",
            "c = stablehlo.constant 2.0 :: 4; a = stablehlo.multiply(x, c); "
            "t = stablehlo.tuple(a, y) :: tuple<tensor<4xf32>,tensor<4xi32>>",
        ),
        "tuple argument": pair(
            "t: tuple<tensor<4xf32>,tensor<2xi32>>",
            *(
                f"x = stablehlo.get_tuple_element(t) {{index = 0 : i32}} :: 4; {rest}"
                for rest in (
                    "a = stablehlo.abs(x)",
                    "n = stablehlo.negate(x); a = stablehlo.maximum(x, n)",
                )
            ),
        ),
        "complex": pair(
            "x: 4xcomplex<f32>",
            "a = tf.ComplexAbs(x) :: 4; b = tf.Square(a)",
            "c = tf.Conj(x); p = tf.Mul(x, c); b = tf.Real(p) :: 4",
        ),
        "variable": tuple(
            text.replace(
                "func.return",
                f"{update} : (tensor<!tf_type.resource<tensor<4xf32>>>, tensor<4xf32>) -> ()\nfunc.return",
            )
            for text in [function("v: !tf_type.resource<tensor<4xf32>>, x: 4", "n = tf.Neg(x)")]
            for update in ('"tf.AssignSubVariableOp"(%v, %x)', '"tf.AssignAddVariableOp"(%v, %n)')
        ),
        "loop": tuple(_LOOP.replace("STEP", step) for step in ("add %a, %x", "subtract %a, %m")),
    }


_LOOP = """func.func @main(%x: tensor<4xf32>, %n: tensor<i32>) -> tensor<4xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %m = stablehlo.negate %x : tensor<4xf32>
  %r:2 = stablehlo.while(%i = %zero, %a = %x) : tensor<i32>, tensor<4xf32>
  cond {
    %c = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  } do {
    %j = stablehlo.add %i, %one : tensor<i32>
    %b = stablehlo.STEP : tensor<4xf32>
    stablehlo.return %j, %b : tensor<i32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}"""


def sound_pairs():
    found = mixed()
    for element in FLOATS:
        table = algebra(f"4x8x{element}") | identities(f"4x8x{element}") | folded(element)
        found |= {f"{name} in {element}": sides for name, sides in table.items()}
    for t in ("8xi8", "?x3xi32", "*xui64", "*xf32", "?x?xf32"):
        found |= {f"{name} in {t}": sides for name, sides in algebra(t).items()}
    return found
