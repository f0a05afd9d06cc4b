"""The structured HLO ops against values worked out by hand or by NumPy."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np
import pytest

from irstep.ir.build import inferred_types
from irstep.ir.dialects import definitions
from irstep.ir.dialects.runtime import DomainError, LimitError, UnsupportedError
from irstep.ir.elements import element_of
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.syntax.reader import parse
from irstep.ir.types import compatible, join_types, tensor
from irstep.ir.verifier import verify
from tests.ir.dialects.harness import as_array, assert_close


def type_of(array, blur=tuple):
    return tensor(blur(array.shape), element_of(array.dtype))


@dataclass(frozen=True, eq=False)
class Use:
    """One op in the generic form. `results` are types as text, where no rule gives them."""

    op: str
    inputs: list
    attributes: str = ""
    expected: object = None
    regions: tuple = ()
    results: str | None = None
    flops: int | None = None

    @property
    def arrays(self):
        return [as_array(x) for x in self.inputs]

    def text(self, results, blur=tuple):
        types = [type_of(x, blur) for x in self.arrays]
        names = [f"%in{index}" for index in range(len(types))]
        outputs = ", ".join(f"%out{index}" for index in range(results.count("tensor<")))
        name = self.op if "." in self.op else f"stablehlo.{self.op}"
        regions = f"({', '.join(self.regions)})" if self.regions else ""
        arguments = ", ".join(map("{}: {}".format, names, types))
        return f"""func.func @main({arguments}) -> ({results}) {{
          {outputs} = "{name}"({", ".join(names)}) {regions} {{{self.attributes}}}
            : ({join_types(types)}) -> ({results})
          return {outputs} : {results}
        }}"""

    def inferred(self, blur=tuple):
        draft = self.text(self.results or str(type_of(self.arrays[0], lambda _: None)), blur)
        return inferred_types(parse(draft).function().body.first)

    @property
    def typed(self):
        return self.text(self.results or join_types(self.inferred()))

    def run(self, **options):
        return Interpreter(**options).run(parse(self.typed).function(), self.arrays)


def region(elements, *lines):
    """A region with the scalar arguments %a, %b, …. Its last line lists what it returns."""
    arguments = ", ".join(f"%{n}: tensor<{e}>" for n, e in zip("abcd", elements, strict=False))
    *body, (values, types) = lines
    end = f'"stablehlo.return"({values}) : ({", ".join(f"tensor<{t}>" for t in types)}) -> ()'
    return "\n".join([f"{{ ^bb0({arguments}):", *body, end, "}"])


def binary(name, element, order="%a, %b"):
    t = f"tensor<{element}>"
    line = f'%r = "stablehlo.{name}"({order}) : ({t}, {t}) -> {t}'
    return region([element] * 2, line, ("%r", [element]))


def compare(direction, element):
    return (
        f'%p = "stablehlo.compare"(%a, %b) {{comparison_direction = '
        f"#stablehlo<comparison_direction {direction}>}}"
        f" : (tensor<{element}>, tensor<{element}>) -> tensor<i1>"
    )


def comparator(direction, element, *others):
    return region([element, element, *others], compare(direction, element), ("%p", ["i1"]))


def second(element):
    return region([element] * 2, ("%b", [element]))


def lists(**values):
    return ", ".join(
        f"{name} = array<i64{': ' if len(items) else ''}{', '.join(map(str, items))}>"
        for name, items in values.items()
    )


def padding(pairs):
    literal = str([list(map(int, pair)) for pair in pairs]) if len(pairs) else ""
    return f"padding = dense<{literal}> : tensor<{len(pairs)}x2xi64>"


def counting(*shape, dtype=np.int32):
    return np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)


ZERO, GRID = np.int32(0), counting(2, 3)
GROUPS = "feature_group_count = 1, batch_group_count = 1"
LINE = "dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>"
ROWS = (
    "dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], "
    "start_index_map = [0], index_vector_dim = 1>"
)
POINTS = (
    "scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], "
    "scatter_dims_to_operand_dims = [0], index_vector_dim = 1>"
)
MATMUL = (
    "dot_dimension_numbers = "
    "#stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>"
)
NORM = "epsilon = 0.0 : f32, feature_index = 1"
FIRST_NONZERO = region(
    ["i32", "i32"],
    '%p = "stablehlo.convert"(%a) : (tensor<i32>) -> tensor<i1>',
    '%r = "stablehlo.select"(%p, %a, %b) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>',
    ("%r", ["i32"]),
)
MAXIMUM_BY_BRANCH = region(
    ["i32", "i32"],
    compare("GT", "i32"),
    '%r = "stablehlo.if"(%p) ({ "stablehlo.return"(%a) : (tensor<i32>) -> () },',
    '{ "stablehlo.return"(%b) : (tensor<i32>) -> () }) : (tensor<i1>) -> tensor<i32>',
    ("%r", ["i32"]),
)
KEYS = np.random.default_rng(0).integers(0, 9, (37, 3)).astype(np.int32)
ORDER = np.argsort(KEYS, 0, kind="stable")
SPD = np.array([[4, 2], [2, 10]], np.float32)

# fmt: off
USES = [
    Use("broadcast_in_dim", [GRID], lists(broadcast_dimensions=[2, 0]),
        np.stack([GRID.T] * 2, 1), results="tensor<3x2x2xi32>"),
    Use("mhlo.broadcast_in_dim", [[1, 2]], "broadcast_dimensions = dense<0> : tensor<1xi64>",
        [[1, 1], [2, 2]], results="tensor<2x2xi32>"),
    Use("broadcast", [[1, 2]], lists(broadcast_sizes=[2]), [[1, 2], [1, 2]]),
    Use("dynamic_broadcast_in_dim", [[7], [2, 1]], lists(broadcast_dimensions=[0]), [[7], [7]]),
    Use("dynamic_reshape", [GRID, [3, 2]], "", counting(3, 2)),
    Use("mhlo.transpose", [GRID], "permutation = dense<[1, 0]> : tensor<2xi64>", GRID.T),
    Use("reverse", [GRID], lists(dimensions=[1]), GRID[:, ::-1]),
    Use("concatenate", [GRID, GRID[:, :1]], "dimension = 1", [[0, 1, 2, 0], [3, 4, 5, 3]]),
    Use("iota", [], "iota_dimension = 0", [[0, 0], [1, 1]], results="tensor<2x2xbf16>"),
    Use("chlo.constant_like", [[1.0, 2.0]], "value = 0xFF800000 : f32", [-np.inf] * 2),
    Use("chlo.constant_like", [np.complex64([0])], "value = #complex.number<:f32 1.0, -2.0>",
        [1 - 2j]),
    Use("get_dimension_size", [GRID], "dimension = 1", 3),
    Use("set_dimension_size", [GRID, 2], "dimension = 1", GRID[:, :2]),
    Use("slice", [counting(7)], lists(start_indices=[1], limit_indices=[6], strides=[2]),
        [1, 3, 5]),
    Use("real_dynamic_slice", [counting(7), [1], [6], [2]], "", [1, 3, 5]),
    Use("dynamic_slice", [GRID, -5, 9], lists(slice_sizes=[1, 2]), [[1, 2]]),
    Use("dynamic_update_slice", [GRID, [[8, 9]], 7, 7], "", [[0, 1, 2], [3, 8, 9]]),
    Use("pad", [[1, 2, 3], ZERO],
        lists(edge_padding_low=[-1], edge_padding_high=[2], interior_padding=[1]),
        [0, 2, 0, 3, 0, 0]),
    Use("dynamic_pad", [[1, 2, 3], 9, [4], [-5], [0]], "", [9, 9]),
    Use("gather", [GRID, np.uint64([2**64 - 1, 0])], f"{ROWS}, {lists(slice_sizes=[1, 2])}",
        [[3, 4], [0, 1]]),
    Use("dynamic_gather", [GRID, [-1], [1, 3]], ROWS, GRID[:1]),
    Use("mhlo.torch_index_select", [GRID, [[2, 2], [0, 1]]], "dim = 1, batch_dims = 1",
        [[2, 2], [3, 4]]),
    Use("mhlo.torch_index_select", [GRID, [[2], [0]]], "dim = -1, batch_dims = 0",
        GRID[:, [[2], [0]]]),
    Use("scatter", [[10, 20], [1, 5, 1, -1], [1, 2, 3, 4]], POINTS, [10, 24],
        (binary("add", "i32"),), flops=4),
    Use("scatter", [[10, 20], [1, 0, 1], [1, 2, 3]], POINTS, [-8, 22],
        (binary("subtract", "i32", "%b, %a"),)),
    Use("scatter", [[10, 20], [1, 1], [1, 2]], POINTS, [10, 2], (second("i32"),), flops=0),
    Use("reduce", [GRID, ZERO], lists(dimensions=[1]), [3, 12], (binary("add", "i32"),), flops=4),
    Use("reduce", [np.full(100, 100, np.int8), np.int8(0)], lists(dimensions=[0]), 16,
        (binary("add", "i8"),)),
    Use("reduce", [np.full(100, 100, np.int8), np.int8(0)], lists(dimensions=[0]), 10_000,
        (binary("add", "i32"),)),
    Use("reduce", [np.ones(1024, ml_dtypes.bfloat16), ml_dtypes.bfloat16(0)],
        lists(dimensions=[0]), 1024, (binary("add", "bf16"),)),
    Use("reduce", [np.maximum(counting(101) - 70, 0), ZERO], lists(dimensions=[0]), 1,
        (FIRST_NONZERO,)),
    Use("reduce", [GRID, ZERO], lists(dimensions=[0]), [3, 4, 5], (MAXIMUM_BY_BRANCH,)),
    Use("reduce", [counting(0, 2), 1], lists(dimensions=[0]), [1, 1], (binary("multiply", "i32"),)),
    Use("reduce_window", [counting(50), ZERO],
        f"{lists(window_dimensions=[50])}, {padding([[49, 0]])}", np.cumsum(counting(50)),
        (binary("add", "i32"),), flops=50 * 49),
    Use("reduce_window", [[[0, 1, 2, 0, 3] * 7], ZERO],
        f"{lists(window_dimensions=[1, 35])}, {padding([[0, 0], [0, 34]])}", [[1, 1, 2, 3, 3] * 7],
        (FIRST_NONZERO,)),
    Use("reduce_window", [np.ones((6, 7), np.int32), ZERO],
        f"{lists(window_dimensions=[6, 7])}, {padding([[0, 0], [1, 0]])}", [[36, 42]],
        (binary("add", "i32"),)),
    Use("reduce_window", [np.array([1, 2, 4], ml_dtypes.float8_e5m2), ml_dtypes.float8_e5m2(0)],
        lists(window_dimensions=[2]), [3, 6], (binary("add", "f8E5M2"),)),
    Use("reduce_window", [[1, 2, 4], ZERO],
        lists(window_dimensions=[2], base_dilations=[2], window_dilations=[2]), [3, 0, 6],
        (binary("add", "i32"),)),
    Use("select_and_scatter", [[-1, -5, -5], [1, 10, 100, 1000], ZERO],
        f"{lists(window_dimensions=[2])}, {padding([[1, 1]])}", [11, 100, 1000],
        (comparator("GE", "i32"), binary("add", "i32")), flops=8),
    Use("map", [GRID, GRID], lists(dimensions=[0, 1]), GRID**2, (binary("multiply", "i32"),),
        flops=6),
    Use("sort", [KEYS, counting(37, 3) // 3], "dimension = 0, is_stable = true",
        (np.sort(KEYS, 0), ORDER), (comparator("LT", "i32", "i32", "i32"),), flops=111 * 7),
    Use("chlo.top_k", [[-0.0, np.nan, 0.0, -np.inf, 0.0]], "k = 4",
        ([np.nan, 0, 0, 0], [1, 2, 4, 0])),
    Use("dot", [GRID, [1, 1, 1]], "", [3, 12], flops=12),
    Use("dot_general", [np.int8([[100, 100]]), np.int8([[100], [100]])], MATMUL, [[20_000]],
        results="tensor<1x1xi32>", flops=4),
    Use("einsum", [GRID, GRID], 'einsum_config = "ij,kj->ki"', GRID @ GRID.T, flops=24),
    Use("convolution", [[[[1, 2, 3]]], [[[1, 10]]]],
        f"{LINE}, {GROUPS}, {padding([[1, 0]])}, window_reversal = array<i1: true>",
        [[[1, 12, 23]]], flops=10),
    Use("convolution", [[[[1, 2]], [[3, 4]]], [[[1]], [[10]]]],
        f"{LINE}, feature_group_count = 1, batch_group_count = 2", [[[1, 2], [30, 40]]], flops=8),
    Use("cholesky", [np.tril(SPD)], "lower = true", [[2, 0], [1, 3]]),
    Use("cholesky", [np.stack([np.triu(SPD), -SPD])], "lower = false",
        [[[2, 1], [0, 3]], np.full((2, 2), np.nan)]),
    Use("triangular_solve", [[[2.0, 9.0], [1.0, 4.0]], [[4.0, 8.0]]],
        "left_side = false, lower = true, unit_diagonal = false, "
        "transpose_a = #stablehlo<transpose NO_TRANSPOSE>", [[1, 2]]),
    Use("fft", [[1.0, 2.0, 3.0, 4.0]],
        f"fft_type = #stablehlo<fft_type RFFT>, {lists(fft_length=[4])}", [10, -2 + 2j, -2],
        flops=64),
    Use("batch_norm_inference", [[[5.0]], [3.0], [1.0], [1.0], [4.0]], NORM, [[7]]),
    Use("batch_norm_training", [[[1.0], [5.0]], [3.0], [1.0]], NORM, ([[-2], [4]], [3], [4])),
    Use("batch_norm_grad", [[[-1.0], [0.0], [1.0]], [3.0], [0.0], [1.0], [[0.0], [0.0], [3.0]]],
        NORM, ([[0], [-3], [3]], [3], [3])),
    Use("case", [-1], "", 2, tuple(
        region([], f"%k = arith.constant dense<{k}> : tensor<i32>", ("%k", ["i32"]))
        for k in (1, 2))),
    Use("while", [1, 100], "", (128, 100), (comparator("LT", "i32"), region(
        ["i32", "i32"], '%r = "stablehlo.add"(%a, %a) : (tensor<i32>, tensor<i32>) -> tensor<i32>',
        ("%r, %b", ["i32", "i32"])))),
]

INVALID = [
    (Use("reshape", [GRID], results="tensor<5xi32>"), "number of elements"),
    (Use("broadcast_in_dim", [GRID], lists(broadcast_dimensions=[1, 0]),
         results="tensor<2x3xi32>"), "does not broadcast"),
    (Use("transpose", [GRID], lists(permutation=[0, 0])), "not distinct axes"),
    (Use("slice", [[1]], lists(start_indices=[0], limit_indices=[2], strides=[1])), "no slice"),
    (Use("concatenate", [GRID, GRID.T], "dimension = 0"), "differ in size: 2 and 3"),
    (Use("dot_general", [GRID, GRID], MATMUL), "contracted axes differ"),
    (Use("gather", [GRID, [0]], f"{ROWS}, {lists(slice_sizes=[2, 2])}"), "at most 1"),
    (Use("reduce", [GRID, ZERO], lists(dimensions=[1])), "lacks a region"),
    (Use("convolution", [[[[1], [2]]], [[[1]]]], f"{LINE}, {GROUPS}"), "2 features"),
]

REFUSED = [
    (Use("dynamic_reshape", [GRID, [4]]), DomainError, "cannot be reshaped"),
    (Use("dynamic_iota", [[2**30, 2**30]], "iota_dimension = 0", results="tensor<?x?xf32>"),
     LimitError, "memory budget"),
    (Use("custom_call", [GRID], 'call_target_name = "lapack"', results="tensor<i32>"),
     UnsupportedError, "@lapack is unsupported"),
    (Use("while", [1, 2], regions=(comparator("LT", "i32"), region(
        ["i32", "i32"], ("%a, %b", ["i32", "i32"])))), LimitError, "did not end"),
    (Use("dot_general", [SPD, SPD], f"{MATMUL}, algorithm = #stablehlo.dot_algorithm<"
         "lhs_precision_type = tf32, rhs_precision_type = tf32>"), UnsupportedError, "in tf32"),
]
# fmt: on


def check_types(use, results):
    """The results fit the type rule, however little the operand types tell."""
    assert verify(parse(use.typed)) == []
    for blur in (tuple, lambda shape: [None] * len(shape), lambda shape: None):
        for result, type_ in zip(results, use.inferred(blur) or (), strict=False):
            assert compatible(type_of(result), type_)


@pytest.mark.parametrize("use", USES, ids=lambda use: use.op)
def test_values_and_types(use):
    results = use.run()
    expected = use.expected if isinstance(use.expected, tuple) else (use.expected,)
    for result, wanted in zip(results, expected, strict=True):
        assert_close(result, np.asarray(wanted), 1e-6)
    check_types(use, results)


@pytest.mark.parametrize("use", [u for u in USES if u.flops is not None], ids=lambda use: use.op)
def test_flops(use):
    op = parse(use.typed).function().body.first
    assert definitions()[op.name].flops(op) == use.flops


@pytest.mark.parametrize(("use", "message"), INVALID, ids=lambda x: getattr(x, "op", ""))
def test_the_verifier_names_the_fault(use, message):
    (problem,) = verify(parse(use.text(use.results or "tensor<*xi32>")))
    assert message in problem.message


@pytest.mark.parametrize(("use", "error", "message"), REFUSED, ids=lambda x: getattr(x, "op", ""))
def test_a_run_that_cannot_go_on_says_why(use, error, message):
    with pytest.raises(error, match=message):
        use.run(loop_budget=100)


@pytest.mark.parametrize("length", [3, 300])
def test_a_wide_run_sums_in_float64(length):
    x = np.float32([1e8, 1] + [0] * (length - 2))
    use = Use("reduce", [x, 0.0], lists(dimensions=[0]), regions=(binary("add", "f32"),))
    assert (use.run()[0].item(), use.run(wide=True)[0].item()) == (1e8, 1e8 + 1)


def test_regions_run_on_whole_arrays():
    """Element by element, each of these would be far past a budget of ten loop turns."""
    x = np.random.default_rng(1).permutation(5000).astype(np.int32)
    ordered = Use("sort", [x], regions=(comparator("GT", "i32"),))
    first = Use("reduce", [x, ZERO], lists(dimensions=[0]), regions=(FIRST_NONZERO,))
    assert ordered.run(loop_budget=10)[0].tolist() == list(range(4999, -1, -1))
    assert first.run(loop_budget=10)[0] == x[0]


def test_sorting_nans_loses_no_element():
    x = np.float32([3, np.nan, 1, np.nan, 2, 0, 5])
    (result,) = Use("sort", [x], regions=(comparator("LT", "f32"),)).run()
    np.testing.assert_array_equal(np.sort(result), np.sort(x))


def test_quantizing_clamps_and_rounds_to_even():
    grid = "tensor<2x2x!quant.uniform<i8:f32:0, {0.5:1, 2.0:-1}>>"
    module = parse(f"""func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {{
      %q = "stablehlo.uniform_quantize"(%x) : (tensor<2x2xf32>) -> {grid}
      %y = "stablehlo.uniform_dequantize"(%q) : ({grid}) -> tensor<2x2xf32>
      return %y : tensor<2x2xf32>
    }}""")
    (y,) = Interpreter().run(module.function(), [np.float32([[0.25, 0.75], [999, -999]])])
    assert y.tolist() == [[0.5, 0.5], [256, -254]]


def test_a_complex_product_keeps_the_digits_that_xla_keeps():
    """(1 + ε)² - (1 + 2ε) is ε², which rounding the square first would lose."""
    epsilon = 2.0**-12
    x, y = np.complex64(1 + epsilon + 1j), np.complex64(complex(1 + epsilon, 1 + 2 * epsilon))
    assert Use("multiply", [x, y]).run()[0].real == epsilon**2
