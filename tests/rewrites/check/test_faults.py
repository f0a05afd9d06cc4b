"""Each kind of fault that a checker may excuse, miss or wrongly accuse, with a right twin."""

import numpy as np
import pytest

from irstep.ir import parse
from irstep.rewrites.check.comparing.compare import compare
from irstep.rewrites.check.settings import Settings
from tests.rewrites.check.sound_pairs import pair
from tests.rewrites.packs.shorthand import function

POOL = 'y = tf.MaxPool(x) {{ksize = [1, {0}, {0}, 1], strides = [1, 1, 1, 1], padding = "SAME"}}'
SLICE = (
    "b = tf.Const [0] :: 1xi32; e = tf.Const [{}] :: 1xi32; s = tf.Const [1] :: 1xi32; "
    "y = tf.StridedSlice(x, b, e, s)"
)


def outcome(sides, **settings):
    return compare(*(parse(text).function() for text in sides), Settings(**settings))


def constant(name, value, element="f32"):
    return f"{name} = tf.Const {value} :: {element}"


def both(arguments, template, old, new):
    return pair(arguments, template.format(old), template.format(new))


MASKED = f"{constant('m', '[0.0, -1.0e9, 0.0, -1.0e9]', '4')}; a = tf.AddV2(x, m); "
SCALED = f"{constant('k', 0.001)}; s = tf.Mul(x, k); "
WINDOW = f"{constant('c', 5.0)}; d = tf.Sub(x, c); a = tf.Abs(d); "
HUGE = f"{constant('h', '1.0e30')}; p = tf.Mul(x, h); q = tf.Sub(p, h); "
ONE_LESS = f"{constant('one', 1.0)}; {constant('h', '1.0e9')}; "
WRONG = {
    "behind an underflow": both("x: 4x4", MASKED + "s = tf.Softmax(a); y = tf.{}(s)", "Abs", "Neg"),
    "beside an overflow": both(
        "x: 8",
        f"{constant('m', '[900.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]', '8')}; a = tf.AddV2(x, m); "
        "e = tf.Exp(a); y = tf.{}(e)",
        *("Sqrt", "Log1p"),
    ),
    "the sign of an infinite constant": both(
        "x: 4", "c = tf.Const {} :: f32; y = tf.AddV2(x, c)", "0xFF800000", "0x7F800000"
    ),
    "among huge terms that cancel": both("x: 8, s: 8", HUGE + "y = tf.{}(q, s)", "AddV2", "Sub"),
    "a mask that is reassociated": pair(
        "m: 8, s: 8",
        ONE_LESS + "a = tf.Sub(m, one); b = tf.Mul(a, h); y = tf.AddV2(s, b)",
        ONE_LESS + "a = tf.Sub(s, h); b = tf.Mul(m, h); y = tf.AddV2(a, b)",
    ),
    "rounding by a large constant, dropped": pair(
        "x: 4",
        constant("c", 12582912.0) + "; a = tf.AddV2(x, c); y = tf.Sub(a, c)",
        "y = tf.Identity(x)",
    ),
    "one element that a one-hot vector chooses": both(
        "x: 2xi32",
        f"{constant('n', 500, 'i32')}; {constant('a', 1.0)}; {constant('z', 0.0)}; "
        "h = tf.OneHot(x, n, a, z) {{axis = -1 : i64}} :: 2x500; w = tf.Const {} :: 500; "
        "y = tf.Mul(h, w)",
        *([1.0] * 377 + [value] + [1.0] * 122 for value in (2.0, 3.0)),
    ),
    "log1p written out in 16 bits": pair(
        "x: 8xf16", "y = tf.Log1p(x)", "o = tf.Const 1.0 :: f16; a = tf.AddV2(x, o); y = tf.Log(a)"
    ),
    **{
        f"a cast to {narrow} {done}": sides[::way]
        for wide, narrow in (("f32", "bf16"), ("f32", "f16"), ("f64", "f32"), ("i64", "f32"))
        for sides in [
            pair(
                f"x: 8x{wide}, unused: 8",
                "y = tf.Identity(x)",
                f"n = tf.Cast(x) :: 8x{narrow}; y = tf.Cast(n) :: 8x{wide}",
            )
        ]
        for done, way in (("added", 1), ("dropped", -1))
    },
    **{
        f"a clamp at {bound}": both(
            "x: 4", "c = tf.Const {} :: f32; y = tf.Minimum(x, c)", bound, f"1.01{bound[3:]}"
        )
        for bound in ("1.0e4", "1.0e12", "1.0e30")
    },
    "a threshold on a computed value": both(
        "x: 4", SCALED + "c = tf.Const {} :: f32; y = tf.Greater(s, c) :: 4xi1", 70.0, 70.01
    ),
    "> for >= far out": both(
        "x: 4", constant("c", 5000.0) + "; y = tf.{}(x, c) :: 4xi1", "Greater", "GreaterEqual"
    ),
    "a narrow window": both(
        "x: 4", WINDOW + "e = tf.Const {} :: f32; y = tf.Less(a, e) :: 4xi1", "1.0e-5", "1.0e-9"
    ),
    "one large integer": both(
        "x: 4xi64", "c = tf.Const {} :: i64; y = tf.Equal(x, c) :: 4xi1", 2**60, 2**60 + 1
    ),
    "a threshold in an attribute": both(
        "x: 4", "y = tf.Bucketize(x) {{boundaries = [0.0 : f32, {} : f32]}} :: 4xi32", 4e4, 5e4
    ),
    "the 6 of Relu6": both("x: 4", SCALED + "t = tf.Mul(s, k); y = tf.{}(t)", "Relu6", "Relu"),
    "a window on dynamic sizes": both("x: 1x?x?x2", POOL, 15, 17),
    "a window on sizes that are shrunk": both("x: 2x40x40x2", POOL, 15, 17),
    "a slice bound": both("x: ?", SLICE, 300, 301),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_fault_is_found(name):
    found = outcome(WRONG[name])
    assert found.verdict.value == "differs", found.reason
    again = outcome(WRONG[name], inputs=found.witness.inputs)
    assert (again.verdict.value, again.probes) == ("differs", 1)


@pytest.mark.parametrize("name", WRONG)
def test_each_side_agrees_with_its_equal(name):
    text = WRONG[name][1]
    assert outcome((text, text.replace("%y", "%renamed"))).verdict.value == "same"


@pytest.mark.parametrize(("offset", "row"), [(0, 613), (7, 998)])
def test_one_row_of_a_table(offset, row):
    table = np.linspace(0, 1, 2000).round(4).reshape(1000, 2)
    changed = table.copy()
    changed[row, 1] += 0.5
    body = (
        f"t = tf.Const {{}} :: 1000x2; {constant('o', offset, 'i32')}; {constant('z', 0, 'i32')}; "
        "j = tf.AddV2(i, o); y = tf.GatherV2(t, j, z) :: 1x2"
    )
    found = outcome(both("i: 1xi32", body, table.tolist(), changed.tolist()))
    assert found.verdict.value == "differs"
    assert found.witness.inputs["arg0"].tolist() == [row - offset]


def test_an_outcome_that_cannot_be_reached_is_named():
    body = "s = tf.Sin(x); c = tf.Cos(x); p = tf.Mul(s, c); k = tf.Const 10.0 :: f32; "
    found = outcome(both("x: 4", body + "t = tf.Mul(p, k); y = tf.{}(t)", "Relu6", "Relu"))
    assert found.verdict.value == "unknown"
    assert "tf.Relu6 %y never saw a value above 6" in found.reason


def test_a_change_behind_a_choice_that_was_never_made():
    body = (
        "p = tf.Const 1234 :: i32; q = tf.Const 777 :: i32; e = tf.Equal(a, p) :: 1xi1; "
        "f = tf.Equal(b, q) :: 1xi1; g = tf.LogicalAnd(e, f); n = tf.{}(x); "
        "y = tf.SelectV2(g, n, x) :: 1"
    )
    found = outcome(both("a: 1xi32, b: 1xi32, x: 1", body, "Neg", "Exp"))
    assert found.verdict.value == "unknown" and "never saw true" in found.reason


def test_an_outcome_that_the_ops_rule_out_is_no_doubt():
    sides = both("x: 4", "s = tf.Sigmoid(x); y = tf.{}(s)", "Relu6", "Identity")
    assert outcome(sides).verdict.value == "same"


def test_a_size_that_cannot_be_reached_is_named():
    found = outcome(pair("x: ?", SLICE.format(10**8), "y = tf.Identity(x)"))
    assert (found.verdict.value, "100,000,000" in found.reason) == ("unknown", True)


def test_smaller_sizes_are_named():
    found = outcome(pair("x: 64x64x64", "y = tf.Square(x)", "y = tf.Mul(x, x)"))
    assert found.verdict.value == "same" and "smaller sizes, such as 4x4x4" in found.reason


@pytest.mark.parametrize(
    ("values", "expected"), [([1, np.inf], "differs"), ([1, np.nan], "differs"), ([1, 2], "edge")]
)
def test_your_inputs_are_ordinary(values, expected):
    sides = pair("x: 2", "y = tf.Sub(x, x)", "y = tf.ZerosLike(x)")
    assert outcome(sides, inputs={"arg0": np.float32(values)}).verdict.value == expected


def test_the_error_has_a_size_and_a_tolerance_accepts_it():
    body = "k = tf.Const {} :: f32; y = tf.Mul(x, k)"
    sides = [function("x: 4", *body.format(k).split("; "), returns="x, y") for k in (2.0, 2.002)]
    found = outcome(sides, inputs={"arg0": np.float32([1, -2, 3, 50])})
    assert (found.verdict.value, found.error.result) == ("differs", "result1")
    assert (found.error.absolute, found.error.relative) == pytest.approx((0.1, 1e-3), rel=1e-3)
    assert outcome(sides, tolerance=5e-4).verdict.value == "differs"
    assert outcome(sides, tolerance=2e-3).verdict.value in ("same", "edge")


def scalar(op, type_, flags):
    body = f"%r = arith.{op} %x, %y {flags} : {type_}\nreturn %r : {type_}"
    return f"func.func @main(%x: {type_}, %y: {type_}) -> {type_} {{\n{body}\n}}"


@pytest.mark.parametrize(
    ("op", "type_", "flags", "added"),
    [
        ("addi", "i8", "overflow<nsw>", "differs"),
        ("muli", "i64", "overflow<nsw>", "differs"),
        ("subi", "i32", "overflow<nuw>", "differs"),
        ("divsi", "i32", "exact", "differs"),
        ("addf", "f32", "fastmath<nnan>", "differs"),
        ("mulf", "f32", "fastmath<fast>", "differs"),
        ("mulf", "f32", "fastmath<reassoc>", "edge"),
    ],
)
def test_a_flag_may_be_dropped_but_not_added(op, type_, flags, added):
    sides = scalar(op, type_, ""), scalar(op, type_, flags)
    assert [outcome(s).verdict.value for s in (sides, sides[::-1])] == [added, "same"]


def test_poison_that_is_not_chosen_does_no_harm():
    text = """func.func @main(%x: i8) -> i8 {
      %one = arith.constant 1 : i8
      %limit = arith.constant 100 : i8
      %next = arith.addi %x, %one FLAG : i8
      %small = arith.cmpi slt, %x, %limit : i8
      %r = arith.select %small, %next, %x : i8
      return %r : i8
    }"""
    assert outcome([text.replace("FLAG", f) for f in ("", "overflow<nsw>")]).verdict.value == "same"


def test_a_dropped_guard():
    lines = "c = tf.Const 1.0e6 :: f32", "ok = tf.Less(x, c) :: i1", "y = tf.Neg(x)"
    plain = function("x: f32", *lines)
    guard = '"tf.Assert"(%ok, %x) : (tensor<i1>, tensor<f32>) -> ()\nfunc.return'
    found = outcome((plain.replace("func.return", guard), plain))
    assert found.verdict.value == "differs" and "tf.Assert failed" in found.reason
    sides = pair("x: 4", 'y = tf.CheckNumerics(x) {message = "m"}', "y = tf.Identity(x)")
    assert outcome(sides).verdict.value == "edge"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("tensor<?xf32>", "tensor<3xf32>", "invalid"),
        ("tensor<*xf32>", "tensor<?xf32>", "invalid"),
        ("tensor<3xf32>", "tensor<?xf32>", "same"),
        ("tensor<3xf32>", "tensor<3xf16>", "invalid"),
        ("!torch.vtensor<[3],f32>", "tensor<3xf32>", "unknown"),
        ("tensor<3xf32>", "memref<3xf32>", "same"),
    ],
)
def test_the_type_of_an_argument(old, new, expected):
    text = "func.func @main(%x: {0}) -> {0} {{ return %x : {0} }}"
    assert outcome((text.format(old), text.format(new))).verdict.value == expected


def test_a_failure_of_the_interpreter_accuses_nobody(monkeypatch):
    sides = pair("x: 4", "y = tf.Mul(x, x)", "y = tf.Softmax(x)")

    def broken(*_, **__):
        raise IndexError("a bug in a kernel")

    monkeypatch.setattr(np, "exp", broken)
    found = outcome(sides, inputs={"arg0": np.ones(4, np.float32)})
    assert (found.verdict.value, "a bug in a kernel" in found.reason) == ("unknown", True)


def affine(first, second, order=1):
    made = [f"{name} = tf.Const elided :: 4" for name in "ab"][::order]
    text = function("x: 4", *made, "m = tf.Mul(x, a)", "y = tf.AddV2(m, b)")
    return text.replace("__elided__", first, 1).replace("__elided__", second, 1)


def test_elided_constants_are_paired_by_name_or_by_place():
    nameless = "__elided__", "__elided__"
    assert outcome((affine(*nameless), affine(*nameless, -1))).verdict.value == "same"
    assert outcome((affine("w", "b"), affine("b", "w", -1))).verdict.value == "same"
    assert outcome((affine("w", "b"), affine("b", "w"))).verdict.value == "differs"
    assert outcome((affine("w", "b"), affine("w", "folded"))).verdict.value == "unknown"


def test_an_op_that_may_have_been_folded_into_elided_weights():
    weights = "w = tf.Const elided :: 4x4; m = tf.MatMul(x, w)"
    sides = pair("x: 2x4", f"{weights}; k = tf.Const 3.0 :: f32; y = tf.Mul(m, k)", weights)
    assert outcome(sides).verdict.value == "unknown"


def network(layers=24, **changed):
    """Too large to run whole. Its weights are all alike, so that its softmax is constant."""
    lines, last = ["w = tf.Const 1.0e-5 :: 4096x4096", "k = tf.Const 2.0 :: f32"], "x"
    for n in range(layers):
        steps = changed.get(f"layer{n}", "a{n} = tf.Relu6(m{n})").format(n=n)
        lines += [f"m{n} = tf.MatMul({last}, w)", *steps.split("; ")]
        last = f"a{n}"
    return function("x: 256x4096", *lines, f"z = tf.MatMul({last}, w)", "y = tf.Softmax(z)")


def test_a_large_function_is_compared_where_it_differs():
    found = outcome((network(), network(layer17="a{n} = tf.Relu(m{n})")))
    assert found.verdict.value == "differs" and "%a17, tf.Relu6 → tf.Relu" in found.reason
    twice = "r{n} = tf.Relu(m{n}); a{n} = tf.Relu6(r{n})"
    assert outcome((network(), network(layer3=twice, layer17=twice))).verdict.value == "same"


def test_a_change_may_rest_on_its_neighbours():
    with_abs = network(layer9="r{n} = tf.Relu6(m{n}); a{n} = tf.Abs(r{n})")
    assert outcome((with_abs, network())).verdict.value == "same"


def test_one_change_may_make_up_for_another():
    plain, scaled = "a{n} = tf.Identity(m{n})", "a{n} = tf.Mul(m{n}, k)"
    before = network(layer4=scaled, layer5=plain).replace("256x4096", "16x4096")
    after = network(layer4=plain, layer5=scaled).replace("256x4096", "16x4096")
    assert outcome((before, after)).verdict.value in ("same", "edge")


def test_constants_that_are_nan_on_both_sides():
    nan = "c = tf.Const 0x7FC00000 :: 2"
    assert outcome(pair("", nan + "; y = tf.Identity(c)", nan)).verdict.value == "same"
