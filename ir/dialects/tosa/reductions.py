"""Reductions along one axis, and Fourier transforms."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr
from irstep.ir.dialects.math import reductions
from irstep.ir.dialects.math.operands import double
from irstep.ir.dialects.nn.operands import of_rank
from irstep.ir.dialects.runtime import Call
from irstep.ir.dialects.shapes import input_size
from irstep.ir.elements import Array
from irstep.ir.types import Shape, Type, tensor

from .declare import axis_of, finite_range, ignores_nan, product_of, stating, tosa_op

_REDUCERS = {
    "reduce_all": reductions.smallest,
    "reduce_any": reductions.largest,
    "reduce_product": reductions.product,
    "reduce_sum": reductions.total,
}


def _reduced_shape(op: Op) -> Shape | None:
    """A reduction keeps its axis, and argmax drops it."""
    shape = op.operands[0].type.shape
    if not shape:
        return shape
    axis, kept = axis_of(op, len(shape)), () if op.name.endswith("argmax") else (1,)
    return (*shape[:axis], *kept, *shape[axis + 1 :])


@tosa_op(*_REDUCERS, infer=stating(_reduced_shape), flops=reductions.reduction_flops)
def reduce(call: Call, x: Array) -> Array:
    axes = (axis_of(call.op, x.ndim),)[: x.ndim]
    return np.expand_dims(_REDUCERS[call.op.name.removeprefix("tosa.")](x, axes), axes)


@tosa_op(
    "reduce_max", "reduce_min", infer=stating(_reduced_shape), flops=reductions.reduction_flops
)
def extremum(call: Call, x: Array) -> Array:
    """Where NaN is ignored, it is still the result of nothing but NaNs."""
    is_max, axes = call.op.name.endswith("max"), (axis_of(call.op, x.ndim),)[: x.ndim]
    if all(x.shape[axis] == 1 for axis in axes):
        return x
    strict, lenient = (np.maximum, np.fmax) if is_max else (np.minimum, np.fmin)
    found = (lenient if ignores_nan(call.op) else strict).reduce(x, axes, keepdims=True)
    return np.asarray(strict(found, finite_range(call.op.result.type)[not is_max]))


@tosa_op("argmax", infer=stating(_reduced_shape), flops=input_size)
def argmax(call: Call, x: Array) -> Array:
    larger = np.fmax if ignores_nan(call.op) else np.maximum
    lowest = finite_range(call.op.operands[0].type)[0]
    return np.asarray(np.argmax(larger(x, lowest), axis_of(call.op, x.ndim)))


def _spectrum_types(op: Op) -> list[Type]:
    x = op.operands[0].type
    batch, rows, columns = of_rank(x.shape, 3, "the input")
    if op.name == "tosa.rfft2d":
        columns = columns and columns // 2 + 1
    return [tensor((batch, rows, columns), x.element)] * 2


def _transform_flops(op: Op) -> int | None:
    """As for tf's transforms."""
    shape = of_rank(op.operands[0].type.shape, 3, "the input")
    return product_of([8, *shape, *(size and size.bit_length() - 1 for size in shape[1:])])


@tosa_op("fft2d", infer=_spectrum_types, flops=_transform_flops)
def transform(call: Call, real: Array, imaginary: Array) -> tuple[Array, Array]:
    """Neither direction is scaled."""
    x = double(real) + 1j * double(imaginary)
    y = np.fft.ifft2(x, norm="forward") if bool_attr(call.op, "inverse") else np.fft.fft2(x)
    return y.real, y.imag


@tosa_op("rfft2d", infer=_spectrum_types, flops=_transform_flops)
def real_transform(call: Call, x: Array) -> tuple[Array, Array]:
    y = np.fft.rfft2(double(x))
    return y.real, y.imag
