"""Gradients outside the tf dialect, each step judged by finite differences."""

import numpy as np
import pytest
import scipy.special

from irstep.ir import parse, to_text
from irstep.ir.dialects import definitions
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.verifier import verify
from tests.oracles.batch import run_batch
from tests.rewrites.gradients.harness import (
    attempt,
    check_module,
    checked,
    complex_uniform,
    differentiate,
    gradients,
    random_dys,
    uniform,
)
from tests.support import oracle_python

BINARY = """add add_n sub subtract mul multiply div divide pow power remainder maximum minimum atan2
    floor_div floor_mod squared_difference addf subf mulf divf remf powf maximumf minimumf maxnumf
    minnumf copysign polygamma zeta"""
APART = """select select_v2 cast convert extf truncf complex reduce_precision"""
SHORT = {
    name: name.partition(".")[2].removeprefix("broadcast_")
    for name in gradients()
    if not name.startswith("tf.") and name in definitions() and definitions()[name].elementwise
}


def one_op(name, operands, result, attributes="", regions=""):
    """`@main`, of one op. Types are written without `tensor<…>`, and as f32 unless they say."""

    def full(shapes):
        return [
            f"tensor<{s}>"
            if s[-3:-2] in ("i", "f") or s.endswith(">")
            else f"tensor<{s}{'x' if s else ''}f32>"
            for s in shapes
        ]

    takes, gives = full(operands), full([result] if isinstance(result, str) else result)
    names, results = [f"%a{n}" for n in range(len(takes))], ", ".join(gives)
    ys = ", ".join(f"%y{n}" for n in range(len(gives)))
    arguments = ", ".join(map(": ".join, zip(names, takes, strict=True)))
    return f"""func.func @main({arguments}) -> ({results}) {{
      {ys} = "{name}"({", ".join(names)}) {regions} {{{attributes}}}
        : ({", ".join(takes)}) -> ({results})
      return {ys} : {results}
    }}"""


def body(name):
    return f"""({{ ^bb0(%p: tensor<f32>, %q: tensor<f32>):
      %r = stablehlo.{name} %p, %q : tensor<f32>
      stablehlo.return %r : tensor<f32> }})"""


@pytest.mark.parametrize("name", [n for n, short in SHORT.items() if short not in APART.split()])
def test_each_elementwise_op_stays_in_its_dialect(name):
    short, dialect = SHORT[name], name.partition(".")[0]
    count = 3 if short in ("fma", "clamp", "clampf") else 2 if short in BINARY.split() else 1
    shapes = ["2x3"] * count
    if count == 2 and short != "add_n" and (dialect == "tfl" or "broadcast_" in name):
        shapes[1] = "3"
    text = one_op(
        name, shapes, "2x3", 'fused_activation_function = "NONE"' if dialect == "tfl" else ""
    )
    if short in ("polygamma", "zeta"):
        text = text.replace('"(%a0', '"(%n').replace(
            "%y0 =", "%n = stablehlo.constant dense<2.0> : tensor<2x3xf32>\n%y0 ="
        )
    module = parse(text)
    assert checked(module) == []
    allowed = {"tfl": "tfl arith", "mhlo": "mhlo chlo", "arith": "arith math", "math": "arith math"}
    found = {op.dialect for op in module.function("main_grad").walk()} - {"func"}
    assert found <= set(allowed.get(dialect, "stablehlo chlo").split())


CONV = """dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>,
    padding = dense<[[2, -1]]> : tensor<1x2xi64>,
    window_strides = array<i64: 2>, lhs_dilation = array<i64: 2>,
    rhs_dilation = array<i64: 2>, window_reversal = array<i1: true>"""
GROUPS = "feature_group_count = {} : i64, batch_group_count = {} : i64"
WINDOW = """window_dimensions = array<i64: 2>, window_strides = array<i64: 2>,
    padding = dense<[[1, 1]]> : tensor<1x2xi64>"""
DILATED = f"{WINDOW}, base_dilations = array<i64: 2>, window_dilations = array<i64: 3>"
NORM = "epsilon = 1.0e-3 : f32, feature_index = 1 : i64"
SCATTER = """scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
    inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>"""
GATHER = """dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
    start_index_map = [0, 1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 2>"""
AXIS_0 = "dimensions = array<i64: 0>"
REPLACE = "({ ^bb0(%p: tensor<f32>, %q: tensor<f32>): stablehlo.return %q : tensor<f32> })"
SORT = """({ ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %r = stablehlo.compare GT, %p, %q : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %r : tensor<i1> })"""
ARGMAX = """({ ^bb0(%p: tensor<f32>, %i: tensor<i32>, %q: tensor<f32>, %j: tensor<i32>):
    %first = stablehlo.compare GE, %p, %q : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %r = stablehlo.select %first, %p, %q : tensor<i1>, tensor<f32>
    %k = stablehlo.select %first, %i, %j : tensor<i1>, tensor<i32>
    stablehlo.return %r, %k : tensor<f32>, tensor<i32> })"""
PAD = """edge_padding_low = array<i64: -1>, edge_padding_high = array<i64: 2>,
    interior_padding = array<i64: 1>"""
DOT = """dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [1],
    rhs_batching_dimensions = [2], lhs_contracting_dimensions = [0],
    rhs_contracting_dimensions = [1]>"""
SOLVE = """left_side = false, lower = false, unit_diagonal = true,
    transpose_a = #stablehlo<transpose TRANSPOSE>"""
CASES = [
    ("broadcast_in_dim", ["2x1x3"], "3x4x2x2", "broadcast_dimensions = array<i64: 2, 1, 0>"),
    ("broadcast_in_dim", ["2x3x4"], "4x2x3", "broadcast_dimensions = array<i64: 1, 2, 0>"),
    ("broadcast", ["2"], "3x2", "broadcast_sizes = array<i64: 3>"),
    ("transpose", ["2x3x4"], "3x4x2", "permutation = array<i64: 1, 2, 0>"),
    ("reverse", ["2x3"], "2x3", "dimensions = array<i64: 1>"),
    ("concatenate", ["2", "3"], "5", "dimension = 0 : i64"),
    ("pad", ["3", ""], "6", PAD),
    ("clamp", ["", "4", ""], "4"),
    ("convert", ["3xf16"], "3"),
    ("dynamic_slice", ["5", "i32"], "2", "slice_sizes = array<i64: 2>"),
    ("dynamic_update_slice", ["5", "2", "i32"], "5"),
    ("dot", ["2x3", "3"], "2"),
    ("dot_general", ["2x3x4", "5x2x3"], "3x4x5", DOT),
    ("einsum", ["2x3", "4x3"], "4x2", 'einsum_config = "ij,kj->ki"'),
    ("einsum", ["2x2x3x4", "1x3x5x5"], "2", 'einsum_config = "iijk,ijll->i"'),
    ("unary_einsum", ["2x3x2"], "3", 'einsum_config = "iji->j"'),
    ("convolution", ["2x5x4", "3x2x6"], "2x3x6", f"{CONV}, {GROUPS.format(2, 1)}"),
    ("convolution", ["4x5x2", "3x2x6"], "2x3x6", f"{CONV}, {GROUPS.format(1, 2)}"),
    ("batch_norm_training", ["3x2", "2", "2"], ["3x2", "2", "2"], NORM),
    ("batch_norm_inference", ["3x2", "2", "2", "2", "2"], "3x2", NORM),
    ("batch_norm_grad", ["3x2", "2", "2", "2", "3x2"], ["3x2", "2", "2"], NORM),
    ("unary_einsum", ["2x3x4"], "4x2", 'einsum_config = "ijk->ki"'),
    (
        "torch_index_select",
        ["2x3x4x2", "2x5xi32"],
        "2x3x5x2",
        "dim = 2 : i64, batch_dims = 1 : i64",
    ),
    ("reduce", ["2x3", "2x3xi32", "", "i32"], ["2", "2xi32"], "dimensions = array<i64: 1>", ARGMAX),
    ("map", ["3", "3"], "3", "dimensions = array<i64: 0>", body("multiply")),
    ("gather", ["4x3", "5x2xi32"], "5x2", GATHER),
    ("scatter", ["4x2", "5x1xi32", "5x2"], "4x2", SCATTER, REPLACE),
    ("scatter", ["4x2", "5x1xi32", "5x2"], "4x2", SCATTER, body("maximum")),
    ("sort", ["3x4"], "3x4", "dimension = 0 : i64", SORT),
    ("cholesky", ["3x3"], "3x3", "lower = false"),
    ("triangular_solve", ["3x3", "2x3"], "2x3", SOLVE),
    *(
        case
        for name in ("add", "maximum", "multiply")
        for case in [
            ("reduce", ["3x2x2", ""], "2", "dimensions = array<i64: 2, 0>", body(name)),
            ("reduce_window", ["5", ""], "3", WINDOW, body(name)),
            ("reduce_window", ["5", ""], "4", DILATED, body(name)),
        ]
    ),
]
PROGRAMS = [pytest.param(one_op(f"stablehlo.{name}", *rest), id=name) for name, *rest in CASES]


@pytest.mark.parametrize("text", PROGRAMS)
def test_each_hlo_op(text):
    module = parse(text)
    assert checked(module) == []
    assert verify(parse(to_text(module))) == []


@pytest.mark.parametrize("activation", ["RELU", "RELU6", "RELU_N1_TO_1"])
def test_a_fused_activation_stops_the_gradient_where_it_clamps(activation):
    text = one_op("tfl.div", ["9", "9"], "9", f'fused_activation_function = "{activation}"')
    assert checked(parse(text)) == []


@pytest.mark.parametrize("mode", ["NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"])
def test_complex_linear_algebra_and_products(mode):
    a, b = complex_uniform(3, 3), complex_uniform(3, 3, seed=5)
    matrix, number = "3x3xcomplex<f32>", "complex<f32>"
    solve = SOLVE.replace("transpose TRANSPOSE", f"transpose {mode}").replace("true", "false")
    text = one_op("stablehlo.triangular_solve", [matrix] * 2, matrix, solve)
    check_module(text, [a + np.eye(3, dtype="F") * 2, b], [0, 1])
    text = one_op("stablehlo.cholesky", [matrix], matrix, f"lower = {str(mode < 'B').lower()}")
    check_module(text, [a @ a.conj().T + np.eye(3, dtype="F")], [0])
    product = body("multiply").replace("f32", number)
    text = one_op("stablehlo.reduce", [matrix, number], f"3x{number}", AXIS_0, product)
    check_module(text, [a, np.array(b[0, 0])], [0, 1])


def test_bessel_near_and_far():
    x = np.array([-900, -30.5, -29.5, -2, -1e-3, 0.3, 7, 30, 31, 1e3])
    module = parse(one_op("chlo.bessel_i1e", ["10xf64"], "10xf64"))
    (dx,) = Interpreter().run(differentiate(module), [x, np.ones(10)])
    slope = scipy.special.i0e(x) - scipy.special.i1e(x) * (np.sign(x) + 1 / x)
    np.testing.assert_allclose(dx, slope, rtol=1e-9)


def test_tuples_and_fusions_are_seen_through():
    module = parse("""func.func @main(%x: tensor<2xf32>) -> tuple<tensor<2xf32>, tensor<2xf32>> {
      %y = "mhlo.fusion"(%x) ({ ^bb0(%a: tensor<2xf32>):
        %s = stablehlo.sine %a : tensor<2xf32>
        mhlo.return %s : tensor<2xf32> }) : (tensor<2xf32>) -> tensor<2xf32>
      %t = stablehlo.tuple %x, %y : tuple<tensor<2xf32>, tensor<2xf32>>
      %z = stablehlo.get_tuple_element %t[1]
        : (tuple<tensor<2xf32>, tensor<2xf32>>) -> tensor<2xf32>
      %w = stablehlo.multiply %z, %x : tensor<2xf32>
      %r = stablehlo.tuple %w, %z : tuple<tensor<2xf32>, tensor<2xf32>>
      return %r : tuple<tensor<2xf32>, tensor<2xf32>>
    }""")
    assert checked(module) == []
    x, dys = np.float32([0.5, 2]), np.float32([[1, 1], [3, 3]])
    (dx,) = Interpreter().run(module.function("main_grad"), [x, *dys])
    np.testing.assert_allclose(dx, np.sin(x) + (x + 3) * np.cos(x), rtol=1e-6)


GROUP = "replica_groups = dense<[[0, 3], [2, 1]]> : tensor<2x2xi64>"
SWAP = "split_dimension = 1 : i64, concat_dimension = 0 : i64, split_count = 2 : i64"
PAIRS = "source_target_pairs = dense<[[0, 1], [1, 3], [3, 2]]> : tensor<3x2xi64>"
COLLECTIVES = [
    one_op(f"stablehlo.{name}", ["2x4"], *rest)
    for name, *rest in [
        ("all_reduce", "2x4", GROUP, body("add")),
        ("all_gather", "2x8", f"{GROUP}, all_gather_dim = 1 : i64"),
        ("reduce_scatter", "1x4", f"{GROUP}, scatter_dimension = 0 : i64", body("add")),
        ("all_to_all", "4x2", f"{GROUP}, {SWAP}"),
        ("collective_permute", "2x4", PAIRS),
    ]
]


@pytest.mark.oracle
@pytest.mark.parametrize("text", COLLECTIVES)
def test_a_collective_s_gradient_is_its_transpose_on_four_devices(text):
    """⟨dx, x⟩ = ⟨dy, y⟩, as each is linear."""
    module = parse(text)
    x, dy = (uniform(4, *v.type.shape, seed=v.index) for v in differentiate(module).body.arguments)
    backward = to_text(module).replace("@main(", "@f(").replace("@main_grad(", "@main(")
    requests = [(text, [x]), (backward, [x, dy])]
    (y,), (dx,) = run_batch(oracle_python("IRSTEP_JAX_PYTHON"), "replicas_jaxlib", requests)
    assert np.vdot(dx, x) == pytest.approx(np.vdot(dy, y), rel=1e-4)


@pytest.mark.oracle
def test_jaxlib_compiles_the_gradients():
    """It cannot compile the forward unary_einsum."""
    programs, requests = [param for param in PROGRAMS if param.id != "unary_einsum"], []
    for param in programs:
        module = parse(param.values[0])
        backward, forward = differentiate(module), module.function("main")
        kinds = {"f32": np.float32, "f16": np.float16, "i32": np.int32}
        given = [
            uniform(*v.type.shape, low=0.1, dtype=kinds[str(v.type.element)])
            for v in forward.body.arguments
        ]
        given += random_dys(forward, given)
        assert len(Interpreter().run(backward, given)) == len(backward.body.last.operands)
        requests.append(
            (to_text(module).replace("@main(", "@f(").replace("@main_grad(", "@main("), [given])
        )
    answers = run_batch(oracle_python("IRSTEP_JAX_PYTHON"), "run_jaxlib", requests)
    assert {p.id: a for p, a in zip(programs, answers, strict=True) if isinstance(a, str)} == {}


def test_dynamic_forms_with_constant_sizes():
    text = """func.func @main(%x: tensor<6xf32>, %fill: tensor<f32>) -> tensor<5xf32> {
      %one = stablehlo.constant dense<1> : tensor<1xi32>
      %two = stablehlo.constant dense<2> : tensor<1xi32>
      %four = stablehlo.constant dense<4> : tensor<1xi32>
      %cut = stablehlo.real_dynamic_slice %x, %one, %four, %two
        : (tensor<6xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xf32>
      %y = stablehlo.dynamic_pad %cut, %fill, %one, %one, %one
        : (tensor<2xf32>, tensor<f32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<5xf32>
      return %y : tensor<5xf32>
    }"""
    assert checked(parse(text)) == []


def test_mhlo_gets_mhlo():
    module = parse(one_op("mhlo.dot", ["2x3", "3x4"], "2x4"))
    assert checked(module) == []
    assert "stablehlo" not in to_text(module)


def test_dynamic_shapes_do_for_elementwise_hlo():
    assert checked(parse(one_op("stablehlo.tanh", ["?x2"], "?x2"))) == []


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (
            one_op("stablehlo.reduce", ["3", ""], "", "dimensions = array<i64: 0>", body("power")),
            "its body",
        ),
        (one_op("stablehlo.reverse", ["?"], "?", "dimensions = array<i64: 0>"), "not static"),
        (one_op("tf.Zeta", ["2", "2"], "2"), "exponent"),
        (one_op("tfl.add", ["2", "2"], "2", 'fused_activation_function = "TANH"'), "fused"),
        (one_op("stablehlo.custom_call", ["2"], "2", 'call_target_name = "mine"'), "@mine"),
    ],
)
def test_what_is_not_covered_says_so(text, reason):
    (line,) = attempt(parse(text)).stop.details
    assert line.startswith("no gradient for")
    assert reason in line
