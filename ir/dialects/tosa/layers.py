"""Matrix products, convolutions and pooling.

FLOPs count the taps that fall on padding too, as the linalg op that each becomes runs them.
"""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.nn.correlation import Convolution
from irstep.ir.dialects.nn.operands import agreed, of_rank
from irstep.ir.dialects.nn.window import Slide, Window, per_axis, slid_shape
from irstep.ir.dialects.runtime import Call
from irstep.ir.elements import Array
from irstep.ir.types import Shape

from .declare import centred, finite_range, ignores_nan, product_of, saturated, stating, tosa_op
from .scaling import scaled


def _factors(op: Op, rank: int) -> tuple[Shape, Shape]:
    x, y = (value.type.shape for value in op.operands[:2])
    return of_rank(x, rank, "the first operand"), of_rank(y, rank, "the second operand")


def _matmul_shape(op: Op) -> Shape:
    a, b = _factors(op, 3)
    agreed(a[2], b[1], "the columns and the rows")
    return agreed(a[0], b[0], "the batches"), a[1], b[2]


def _matmul_flops(op: Op) -> int | None:
    return product_of([2, *_matmul_shape(op), _factors(op, 3)[0][2]])


@tosa_op("matmul", infer=stating(_matmul_shape), flops=_matmul_flops)
def matmul(call: Call, a: Array, b: Array, zero_a: Array, zero_b: Array) -> Array:
    call.reserve((*a.shape[:2], b.shape[2]), call.dtype())
    left, right = (np.ascontiguousarray(centred(*pair)) for pair in ((a, zero_a), (b, zero_b)))
    return np.asarray(left @ right)


def _slides(op: Op) -> list[Slide]:
    rank = 3 if op.name.endswith("3d") else 2
    pads = per_axis(op, "pad", 2 * rank)
    strides, dilations = per_axis(op, "stride", rank), per_axis(op, "dilation", rank, 1)
    return list(map(Slide, strides, dilations, zip(pads[::2], pads[1::2], strict=True)))


def _convolved(op: Op) -> tuple[Shape, Shape]:
    """The shape of the result, and of what each of its elements sums."""
    slides = _slides(op)
    image, weights = _factors(op, len(slides) + 2)
    if "depthwise" in op.name:
        taps = summed = weights[:2]
        outputs = product_of([agreed(image[-1], weights[2], "the channels"), weights[3]])
    else:
        outputs, taps = weights[0], weights[1:-1]
        summed = (*taps, agreed(image[-1], weights[-1], "the channels"))
    return (image[0], *slid_shape(slides, image[1:-1], taps), outputs), summed


def _convolution_flops(op: Op) -> int | None:
    """The sums start from the bias, but for a depthwise convolution, which adds it at the end."""
    size, terms = map(product_of, _convolved(op))
    return None if size is None or terms is None else size * (2 * terms + ("depthwise" in op.name))


@tosa_op(
    *("conv2d", "conv3d", "depthwise_conv2d"),
    infer=stating(lambda op: _convolved(op)[0]),
    flops=_convolution_flops,
)
def convolution(
    call: Call, x: Array, weights: Array, bias: Array, zero_x: Array, zero_weights: Array
) -> Array:
    weights = centred(weights, zero_weights)
    if "depthwise" in call.op.name:
        filter_ = weights.reshape(*weights.shape[:2], 1, -1)
    else:
        filter_ = np.moveaxis(weights, 0, -1)
    sums = Convolution(call, x.shape, filter_.shape, _slides(call.op))
    return sums.forward(centred(x, zero_x), filter_) + bias


def _spread_shape(op: Op) -> Shape:
    image, weights = _factors(op, 4)
    agreed(image[3], weights[3], "the channels")
    pads, strides = per_axis(op, "out_pad", 4), per_axis(op, "stride", 2)
    sizes = (
        size and taps and (size - 1) * strides[n] + taps + sum(pads[2 * n : 2 * n + 2])
        for n, (size, taps) in enumerate(zip(image[1:3], weights[1:3], strict=True))
    )
    return image[0], *sizes, weights[0]


def _spread_flops(op: Op) -> int | None:
    image, weights = _factors(op, 4)
    return product_of([2, *image, *weights[:3]])


@tosa_op("transpose_conv2d", infer=stating(_spread_shape), flops=_spread_flops)
def transposed_convolution(
    call: Call, x: Array, weights: Array, bias: Array, zero_x: Array, zero_weights: Array
) -> Array:
    """A negative `out_pad` crops."""
    filter_ = np.moveaxis(centred(weights, zero_weights), 0, 2)
    pads, strides = (
        np.reshape(per_axis(call.op, "out_pad", 4), (2, 2)),
        per_axis(call.op, "stride", 2),
    )
    sizes = (np.array(x.shape[1:3]) - 1) * strides + filter_.shape[:2]
    slides = [
        Slide(n, 1, (max(-a, 0), max(-b, 0))) for n, (a, b) in zip(strides, pads, strict=True)
    ]
    cropped = (x.shape[0], *(sizes + np.minimum(pads, 0).sum(1)), len(weights))
    sums = Convolution(call, cropped, filter_.shape, slides)
    spread = sums.image_gradient(filter_, centred(x, zero_x))
    call.reserve((x.shape[0], *(sizes + pads.sum(1)), len(weights)), call.dtype())
    return np.asarray(np.pad(spread, [(0, 0), *np.maximum(pads, 0), (0, 0)]) + bias)


def _pooled_shape(op: Op) -> Shape:
    image = of_rank(op.operands[0].type.shape, 4, "the input")
    return image[0], *slid_shape(_slides(op), image[1:3], per_axis(op, "kernel", 2)), image[3]


def _pooling_flops(op: Op) -> int | None:
    return product_of([*_pooled_shape(op), *per_axis(op, "kernel", 2)])


def _patches(call: Call, x: Array, fill: float = 0) -> Array:
    """[batch, row, column, channel, 1, tap's row, tap's column, 1]."""
    taps, slides = (1, *per_axis(call.op, "kernel", 2), 1), (Slide(), *_slides(call.op), Slide())
    return Window(call, x.shape, taps, slides).patches(x, fill)


_TAPS = (4, 5, 6, 7)


@tosa_op("max_pool2d", infer=stating(_pooled_shape), flops=_pooling_flops)
def max_pool(call: Call, x: Array) -> Array:
    lowest = finite_range(call.op.result.type)[0]
    larger = np.fmax if ignores_nan(call.op) else np.maximum
    return np.asarray(larger.reduce(_patches(call, x, lowest), _TAPS, initial=lowest))


@tosa_op("avg_pool2d", infer=stating(_pooled_shape), flops=_pooling_flops)
def average_pool(call: Call, x: Array, zero_in: Array, zero_out: Array) -> Array:
    """Padding is left out of the count. Integers are multiplied by its reciprocal in 31 bits."""
    sums = _patches(call, centred(x, zero_in)).sum(_TAPS)
    counts = _patches(call, np.ones((1, *x.shape[1:3], 1), sums.dtype)).sum(_TAPS)
    if x.dtype.kind == "f":
        return np.asarray(sums / counts)
    bits = np.ceil(np.log2(counts)).astype(np.int64)
    means = scaled(sums, (((1 << 30) + 1) << bits) // counts, 30 + bits)
    return saturated(call, means + zero_out.item())
