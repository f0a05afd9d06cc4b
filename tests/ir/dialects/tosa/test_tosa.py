"""tosa's kernels, type rules and FLOPs."""

import ml_dtypes
import numpy as np
import pytest

from irstep.ir.dialects import definitions
from irstep.ir.dialects.runtime import DomainError, UnsupportedError
from irstep.ir.eval.interpreter import Interpreter
from irstep.ir.syntax.reader import parse
from irstep.ir.verifier import verify
from tests.ir.dialects.tosa.cases import CONTROL, GROUPS, Draw, f32, i32, layers, program, shape
from tests.oracles.mlir_runner import FROM_TOSA, needs_runner, run_cases

each_group = pytest.mark.parametrize("group", GROUPS)


def run(text, arguments=()):
    function = parse(text).function()
    return Interpreter().run(function, list(arguments))


def programs(group, seeds):
    return [program(*case) for seed in seeds for case in group(Draw(seed))]


@each_group
def test_results_have_the_types_of_the_rule(group):
    for text, arguments in programs(group, [0]):
        types = parse(text).function().attr("function_type").results
        assert [found.shape for found in run(text, arguments)] == [t.shape for t in types], text


@pytest.mark.oracle
@needs_runner
@each_group
def test_against_mlir_runner(group):
    cases, faults = programs(group, range(6)), []
    first = f"func.func(tosa-optional-decompositions,tosa-to-scf),{FROM_TOSA}"
    for case, theirs in zip(cases, run_cases(cases, first), strict=True):
        ours = run(*case)
        if isinstance(theirs, str) or not all(map(_agree, ours, theirs)):
            faults.append(f"{case[0]}\n{_flat(case[1])}\n{_flat(ours)}\n{_flat(theirs)}")
    assert not faults, f"{len(faults)} of {len(cases)}:\n" + "\n\n".join(faults[:4])


def _flat(arrays):
    return arrays if isinstance(arrays, str) else [x.ravel()[:24].tolist() for x in arrays]


def _agree(ours, theirs):
    if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
        return False
    if ours.dtype.kind != "f":
        return np.array_equal(ours, theirs)
    return np.allclose(ours, theirs, rtol=1e-4, atol=1e-4, equal_nan=True)


def test_control_flow():
    x = np.array([1, 2, 3], i32)
    assert run(CONTROL, [x, np.array(3, i32)])[0].tolist() == [3, 6, 9]


@pytest.mark.oracle
@needs_runner
def test_control_flow_against_mlir_runner():
    cases = [(CONTROL, [np.array([1, -2, 3], i32), np.array(n, i32)]) for n in range(4)]
    bufferize = "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops}"
    first = f"func.func(tosa-to-scf),{FROM_TOSA},{bufferize}"
    for case, theirs in zip(cases, run_cases(cases, first), strict=True):
        np.testing.assert_array_equal(run(*case), theirs)


SHAPES = {
    "add_shape %a, %b": [9, 12],
    "sub_shape %a, %b": [5, 4],
    "mul_shape %a, %b": [14, 32],
    "max_shape %a, %b": [7, 8],
    "min_shape %a, %b": [2, 4],
    "mod_shape %a, %b": [1, 0],
    "div_ceil_shape %a, %b": [4, 2],
    "div_floor_shape %a, %b": [3, 2],
    "exp2_shape %b": [4, 16],
    "log2_ceil_shape %a": [3, 3],
    "log2_floor_shape %a": [2, 3],
    "concat_shape %a, %b": [7, 8, 2, 4],
    "slice_shape %a, %one, %one": [8],
    "dim %one {axis = 0 : i32}": [1],
}


@pytest.mark.parametrize(("use", "expected"), SHAPES.items())
def test_shape_ops_which_mlir_does_not_lower(use, expected):
    types = ["tensor<1xi32>" if "one" in word else "!tosa.shape<2>" for word in use.split("%")[1:]]
    gives = f"!tosa.shape<{len(expected)}>"
    text = f"""func.func @main() -> {gives} {{
      %a = tosa.const_shape {{values = dense<[7, 8]> : tensor<2xindex>}} : () -> !tosa.shape<2>
      %b = tosa.const_shape {{values = dense<[2, 4]> : tensor<2xindex>}} : () -> !tosa.shape<2>
      %one = "tosa.const"() <{{values = dense<1> : tensor<1xi32>}}> : () -> tensor<1xi32>
      %r = tosa.{use} : ({", ".join(types)}) -> {gives}
      return %r : {gives}
    }}"""
    assert verify(parse(text)) == []
    assert run(text)[0].tolist() == expected


def test_a_resize_repeats_the_first_pixel():
    image, lists = np.array([10, 50], np.int8).reshape(1, 1, 2, 1), ([1, 1, 2, 1], [0, -1], [0, 0])
    operands = [image, *(shape(*numbers) for numbers in lists)]
    (found,) = run(*program("resize", operands, "mode = BILINEAR", i32))
    assert found.ravel().tolist() == [20, 20, 60, 100]


def test_blocks_have_a_scale_each():
    data = np.full((1, 1, 64), 1.5).astype(ml_dtypes.float8_e4m3fn)
    scales = np.array([[[2, 0.25]]]).astype(ml_dtypes.float8_e8m0fnu)
    size = "block_size = BLOCK_SIZE_32"
    (whole,) = run(*program("cast_from_block_scaled", [data, scales], size, f32))
    assert whole[0, 0, 31:33].tolist() == [3, 0.375]
    (product,) = run(*program("matmul_t_block_scaled", [data, scales] * 2, size, f32))
    assert product.item() == 32 * (3**2 + 0.375**2)


VARIABLE = """tosa.variable @v = dense<1.0> : tensor<2xf32>
func.func @main(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %old = tosa.variable_read @v : tensor<2xf32>
  tosa.variable_write @v, %x : tensor<2xf32>
  %new = tosa.variable_read @v : tensor<2xf32>
  return %old, %new : tensor<2xf32>, tensor<2xf32>
}"""


def test_variables():
    assert np.array(run(VARIABLE, [np.array([3, 4], f32)])).tolist() == [[1, 1], [3, 4]]


def test_flops_are_two_for_each_multiply_add():
    for case in layers(Draw(1)):
        op = parse(program(*case)[0]).function().body.last.previous
        flops, weights = definitions()[op.name].flops, op.operands[1:2]
        if op.name in ("tosa.conv2d", "tosa.conv3d"):
            assert flops(op) == 2 * op.result.type.size * np.prod(weights[0].type.shape[1:])
        elif op.name == "tosa.matmul":
            assert flops(op) == 2 * op.result.type.size * weights[0].type.shape[1]


def test_an_index_out_of_range():
    with pytest.raises(DomainError, match="out of range for size 2"):
        run(*program("gather", [np.zeros((1, 2, 1), f32), np.array([[2]], i32)]))


def test_a_wrong_result_type_is_invalid():
    text, _ = program("tile", [np.zeros(2, f32), shape(3)])
    (problem,) = verify(parse(text.replace("6xf32", "5xf32")))
    assert "gives (tensor<6xf32>)" in problem.message


def test_the_form_before_version_1_is_unknown_and_not_invalid():
    text = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %0 = tosa.mul %x, %x {shift = 0 : i8} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
      return %0 : tensor<2xf32>
    }"""
    assert verify(parse(text)) == []
    with pytest.raises(UnsupportedError, match=r"before TOSA 1\.0"):
        run(text, [np.zeros(2, f32)])
