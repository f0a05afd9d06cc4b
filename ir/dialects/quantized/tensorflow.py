"""TensorFlow's `UniformQuantized` ops, which take their scales and zero points as operands."""

from __future__ import annotations

from functools import partial

import numpy as np

from irstep.ir.attributes import ArrayAttr, Attribute
from irstep.ir.dense import DenseAttr
from irstep.ir.dialects.access import int_attr, ints_attr, str_attr
from irstep.ir.dialects.definition import InvalidOpError, Quantized, define
from irstep.ir.dialects.nn.window import Slide
from irstep.ir.dialects.runtime import Call
from irstep.ir.dialects.shapes import stated_types
from irstep.ir.elements import Array
from irstep.ir.terms.attributes import ConvolutionLabels
from irstep.ir.terms.messages import integer_fields
from irstep.ir.types import F64, I64, tensor

from .grid import Grid
from .twins import in_floats

uniform_op = partial(define, infer=stated_types, quantized=Quantized.ANYTHING)
_WIDE = np.dtype(np.float64)


def _grid(call: Call, of: str, scales: Array, zeros: Array) -> Grid:
    """`of` is how the names of its attributes start."""
    axis, lowest, highest = (
        int_attr(call.op, f"{of}quantization_{name}", default)
        for name, default in (("axis", -1), ("min_val", None), ("max_val", None))
    )
    if scales.shape != zeros.shape or (axis < 0 and scales.size != 1):
        raise InvalidOpError(f"the scales and zero points of {call.op.name} do not fit its axis")
    return Grid(scales.reshape(-1), zeros.reshape(-1), None if axis < 0 else axis, lowest, highest)


@uniform_op("tf.UniformQuantize", flops=4)
def quantize(call: Call, x: Array, scales: Array, zeros: Array) -> Array:
    return _grid(call, "", scales, zeros).stored(call, x)


@uniform_op("tf.UniformDequantize", flops=2)
def dequantize(call: Call, stored: Array, scales: Array, zeros: Array) -> Array:
    return _grid(call, "", scales, zeros).real(stored, call.dtype())


@uniform_op("tf.UniformRequantize", flops=4)
def requantize(call: Call, stored: Array, *grids: Array) -> Array:
    real = _grid(call, "input_", *grids[:2]).real(stored, _WIDE)
    return _grid(call, "output_", *grids[2:]).stored(call, real)


@uniform_op("tf.UniformQuantizedClipByValue", flops=2)
def clip(call: Call, stored: Array, low: Array, high: Array, *grid: Array) -> Array:
    return np.maximum(np.minimum(stored, high), low)


def _combined(call: Call, lhs: Array, rhs: Array) -> Array:
    if "Add" in call.op.name:
        return np.asarray(lhs + rhs)
    if "Dot" in call.op.name:
        return np.asarray(lhs @ rhs)
    attributes = _as_hlo_convolution(call, lhs.shape, rhs.shape)
    return np.asarray(in_floats(call, [lhs, rhs], F64, attributes, "stablehlo.convolution")[0])


@uniform_op(*(f"tf.UniformQuantized{name}" for name in ("Add", "Dot", "Convolution")), flops=1)
def binary(call: Call, lhs: Array, rhs: Array, *grids: Array) -> Array:
    x = _grid(call, "lhs_", *grids[:2]).real(lhs, _WIDE)
    y = _grid(call, "rhs_", *grids[2:4]).real(rhs, _WIDE)
    return _grid(call, "output_", *grids[4:]).stored(call, _combined(call, x, y))


@uniform_op("tf.UniformQuantizedDotHybrid", "tf.UniformQuantizedConvolutionHybrid", flops=1)
def hybrid(call: Call, lhs: Array, rhs: Array, scales: Array, zeros: Array) -> Array:
    """As its lowering to HLO has it: the weights are dequantized, and the input stays as it is."""
    return _combined(call, lhs.astype(_WIDE), _grid(call, "rhs_", scales, zeros).real(rhs, _WIDE))


def _as_hlo_convolution(
    call: Call, lhs: tuple[int, ...], rhs: tuple[int, ...]
) -> dict[str, Attribute]:
    op, spatial = call.op, len(lhs) - 2
    fields = integer_fields(str_attr(op, "dimension_numbers", ""))
    if not fields:
        # Each tensor then has its two named axes first; the kernel's are output and input.
        rest = list(range(2, len(lhs)))
        fields = {2: [1], 3: rest, 4: [1], 6: rest, 8: [1], 9: rest}

    def labels(first: int, names: str) -> tuple[str, ...]:
        axes = [*((fields.get(first + n) or [0])[0] for n in (0, 1)), *fields.get(first + 2, ())]
        named = dict(zip(axes, [*names, *map(str, range(spatial))], strict=True))
        return tuple(named[axis] for axis in range(len(lhs)))

    steps = {
        name: ints_attr(op, name, ()) or (1,) * spatial
        for name in ("window_strides", "lhs_dilation", "rhs_dilation")
    }
    padding = np.array(ints_attr(op, "explicit_padding", ()) or [0] * 2 * spatial).reshape(-1, 2)
    for n in range(spatial if str_attr(op, "padding") == "SAME" else 0):
        size = (lhs[fields[3][n]] - 1) * steps["lhs_dilation"][n] + 1
        slide = Slide(steps["window_strides"][n], steps["rhs_dilation"][n], None)
        padding[n] = slide.padding(size, rhs[fields[6][n]])
    layout = ConvolutionLabels("stablehlo", labels(1, "bf"), labels(4, "io"), labels(7, "bf"))
    return {
        **{name: ArrayAttr(I64, values) for name, values in steps.items()},
        "padding": DenseAttr(tensor(padding.shape, I64), padding),
        "dimension_numbers": layout,
    }
