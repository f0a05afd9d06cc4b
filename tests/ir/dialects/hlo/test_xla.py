"""Seeded random uses of the HLO ops with many attributes, against XLA through TensorFlow."""

import functools

import numpy as np
import pytest

from irstep.ir.elements import dtype_of
from tests.ir.dialects.harness import assert_close
from tests.ir.dialects.hlo.test_kernels import Use, binary, check_types, comparator, lists, padding
from tests.oracles.batch import run_batch
from tests.support import oracle_python

SEEDS = range(12)


def numbers(rng, low, high, count):
    return rng.integers(low, high + 1, count).tolist()


def floats(rng, shape):
    """Small whole numbers, whose sums are exact in any order."""
    return rng.integers(-9, 10, shape).astype(np.float32)


def fields(**values):
    return ", ".join(f"{name} = {value}" for name, value in values.items() if value != [])


def pad(rng):
    shape = numbers(rng, 4, 6, 2)
    low, high, gap = numbers(rng, -2, 3, 2), numbers(rng, -2, 3, 2), numbers(rng, 0, 2, 2)
    amounts = lists(edge_padding_low=low, edge_padding_high=high, interior_padding=gap)
    return Use("pad", [floats(rng, shape), 0.5], amounts)


def dot_general(rng):
    sizes, left, right = numbers(rng, 1, 4, 6), rng.permutation(5), rng.permutation(5)
    lhs, rhs = floats(rng, sizes[:5]), floats(rng, [*sizes[:4], sizes[5]])
    a, b = np.argsort(left).tolist(), np.argsort(right).tolist()
    axes = fields(
        lhs_batching_dimensions=a[:2],
        rhs_batching_dimensions=b[:2],
        lhs_contracting_dimensions=a[2:4],
        rhs_contracting_dimensions=b[2:4],
    )
    operands = [lhs.transpose(left), rhs.transpose(right)]
    return Use("dot_general", operands, f"dot_dimension_numbers = #stablehlo.dot<{axes}>")


def convolution(rng):
    rank, (features, batches) = rng.integers(1, 3), [(1, 1), (2, 1), (1, 2)][rng.integers(3)]
    spatial, takes = [str(axis) for axis in range(rank)], rng.integers(1, 3)
    data = dict(zip(spatial, numbers(rng, 6, 8, rank), strict=True))
    kernel = dict(zip(spatial, numbers(rng, 1, 3, rank), strict=True))
    data |= {"b": 2 * batches, "f": takes * features}
    kernel |= {"i": takes, "o": 4}
    orders = [rng.permutation(list(labels)).tolist() for labels in (data, kernel, data)]
    layout = "[{}]x[{}]->[{}]".format(*map(", ".join, orders))
    steps = {name: numbers(rng, 1, 2, rank) for name in ("lhs_dilation", "rhs_dilation")}
    attributes = [
        f"dimension_numbers = #stablehlo.conv<{layout}>",
        f"feature_group_count = {features}, batch_group_count = {batches}",
        lists(window_strides=numbers(rng, 1, 3, rank), **steps),
        padding(rng.integers(-1, 3, (rank, 2))),
    ]
    shapes = [
        [sizes[n] for n in order] for sizes, order in zip((data, kernel), orders[:2], strict=True)
    ]
    return Use("convolution", [floats(rng, shape) for shape in shapes], ", ".join(attributes))


def window(rng):
    sizes = lists(window_dimensions=numbers(rng, 2, 3, 2), window_strides=numbers(rng, 1, 3, 2))
    return f"{sizes}, {padding(rng.integers(0, 2, (2, 2)))}"


def reduce_window(rng):
    steps = lists(base_dilations=numbers(rng, 1, 2, 2), window_dilations=numbers(rng, 1, 2, 2))
    inputs = [floats(rng, (6, 7)), 0.0]
    return Use("reduce_window", inputs, f"{window(rng)}, {steps}", regions=(binary("add", "f32"),))


def select_and_scatter(rng):
    x, attributes, add = floats(rng, (6, 7)), window(rng), binary("add", "f32")
    (pooled,) = Use("reduce_window", [x, 0.0], attributes, regions=(add,)).inferred()
    inputs = [x, floats(rng, pooled.shape), 0.0]
    return Use("select_and_scatter", inputs, attributes, regions=(comparator("GE", "f32"), add))


def gather(rng, *, inside=False):
    """An operand of rank 4, with one batching axis, one collapsed and two indexed."""
    batch, collapsed, *spanned = rng.permutation(4).tolist()
    shape, sizes, vector_axis = numbers(rng, 3, 5, 4), [1] * 4, int(rng.integers(3))
    for axis in spanned:
        sizes[axis] = int(rng.integers(1, 3))
    starts = rng.integers(*((0, 2) if inside else (-2, 7)), (shape[batch], 3, 2)).astype(np.int32)
    axes = fields(
        offset_dims=sorted(rng.permutation(4)[:2].tolist()),
        collapsed_slice_dims=[collapsed],
        operand_batching_dims=[batch],
        start_indices_batching_dims=[int(vector_axis == 0)],
        start_index_map=rng.permutation([collapsed, *spanned])[:2].tolist(),
        index_vector_dim=vector_axis,
    )
    attributes = f"dimension_numbers = #stablehlo.gather<{axes}>, {lists(slice_sizes=sizes)}"
    return Use("gather", [floats(rng, shape), np.moveaxis(starts, 2, vector_axis)], attributes)


def scatter(rng):
    """The transpose of a gather. XLA drops a window that sticks out whole, so none does."""
    forward = gather(rng, inside=True)
    attributes = forward.attributes.partition(", slice_sizes")[0]
    for old, new in {
        "dimension_numbers = #stablehlo.gather": "scatter_dimension_numbers = #stablehlo.scatter",
        "offset_dims": "update_window_dims",
        "collapsed_slice_dims": "inserted_window_dims",
        "operand_batching_dims": "input_batching_dims",
        "start_indices_batching_dims": "scatter_indices_batching_dims",
        "start_index_map": "scatter_dims_to_operand_dims",
    }.items():
        attributes = attributes.replace(old, new)
    inputs = [*forward.inputs, floats(rng, forward.inferred()[0].shape)]
    combine = binary(rng.choice(["add", "subtract", "maximum"]), "f32")
    return Use("scatter", inputs, attributes, regions=(combine,))


def sort(rng):
    shape = numbers(rng, 1, 20, 2)
    attributes = f"dimension = {rng.integers(-1, 2)}, is_stable = true"
    order = comparator(rng.choice(["LT", "GT"]), "f32", "f32", "f32")
    return Use("sort", [floats(rng, shape), floats(rng, shape)], attributes, regions=(order,))


def complexes(rng, shape):
    return floats(rng, shape) + 1j * floats(rng, shape).astype(np.complex128)


def triangular_solve(rng):
    flags = {
        name: rng.choice(["true", "false"]) for name in ("left_side", "lower", "unit_diagonal")
    }
    mode = rng.choice(["NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"])
    a = complexes(rng, (2, 3, 3)) + 20 * np.eye(3)
    b = complexes(rng, (2, 3, 4) if flags["left_side"] == "true" else (2, 4, 3))
    attributes = f"{fields(**flags)}, transpose_a = #stablehlo<transpose {mode}>"
    return Use("triangular_solve", [a, b], attributes)


def cholesky(rng):
    root = complexes(rng, (2, 4, 4))
    return Use("cholesky", [root @ root.conj().mT], f"lower = {rng.choice(['true', 'false'])}")


def fft(rng):
    kind = rng.choice(["FFT", "IFFT", "RFFT", "IRFFT"])
    lengths = numbers(rng, 2, 7, rng.integers(1, 4))
    x = complexes(rng, (2, *lengths))
    x = {"RFFT": x.real, "IRFFT": x[..., : lengths[-1] // 2 + 1]}.get(kind, x)
    return Use("fft", [x], f"fft_type = #stablehlo<fft_type {kind}>, {lists(fft_length=lengths)}")


def batch_norm(rng):
    shape, axis = numbers(rng, 2, 4, 3), rng.integers(3)
    x, vectors = floats(rng, shape), [1 + abs(floats(rng, shape[axis])) for _ in range(4)]
    name, inputs = [
        ("inference", [x, *vectors]),
        ("training", [x, *vectors[:2]]),
        ("grad", [x, *vectors[:3], floats(rng, shape)]),
    ][rng.integers(3)]
    return Use(f"batch_norm_{name}", inputs, f"epsilon = 0.125 : f32, feature_index = {axis}")


MAKERS = (
    *(pad, dot_general, convolution, reduce_window, select_and_scatter, gather, scatter),
    *(sort, triangular_solve, cholesky, fft, batch_norm),
)


@functools.cache
def uses(maker):
    return [maker(np.random.default_rng(seed)) for seed in SEEDS]


@pytest.mark.parametrize("maker", MAKERS)
def test_results_fit_the_type_rule(maker):
    for use in uses(maker)[:4]:
        check_types(use, use.run())


def request(use):
    types = use.inferred()
    shapes, dtypes = [t.shape for t in types], [dtype_of(t) for t in types]
    return use.typed, use.arrays, shapes, dtypes


@functools.cache
def xla_results():
    every = [use for maker in MAKERS for use in uses(maker)]
    return dict(zip(every, run_batch(oracle_python(), "run_xla", map(request, every)), strict=True))


@pytest.mark.oracle
@pytest.mark.parametrize("maker", MAKERS)
def test_results_are_those_of_xla(maker):
    for use in uses(maker):
        real = xla_results()[use]
        assert not isinstance(real, str), f"{real}\n{use.typed}"
        for result, wanted in zip(use.run(), real, strict=True):
            assert_close(result, wanted)
