"""TFLite's convolutions, `fully_connected` and `concatenation`, each with its fused activation."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from irstep.ir.attributes import IntAttr, Plain
from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr, int_attr, str_attr
from irstep.ir.dialects.array.declare import array_op
from irstep.ir.dialects.array.join import concat, concatenated
from irstep.ir.dialects.definition import InvalidOpError, define
from irstep.ir.dialects.math.activation import clamped, fused
from irstep.ir.dialects.runtime import Call, Datum, DomainError, Handle, UnsupportedError
from irstep.ir.elements import Array
from irstep.ir.types import I32, Shape, Type, tensor

from .correlation import Convolution, convolution_flops, convolved_shape
from .operands import agreed, of_rank, shape_held_by, sizes_in, unless_quantized, working_floats
from .window import tfl_slides

NO_ACTIVATION: dict[str, Plain] = {"fused_activation_function": "NONE"}


def _finished(call: Call, y: Array, bias: Datum | None) -> Array:
    if bias is not None and not isinstance(bias, Handle):
        if bias.size not in (1, y.shape[-1]):
            raise InvalidOpError(f"the bias has {bias.size} elements for {y.shape[-1]} channels")
        y = y + working_floats(call, bias).reshape(-1)
    if call.op.name == "tfl.conv_3d":
        # Its clamp takes NaN to the upper end.
        y = np.fmin(y, np.inf)
    return clamped(call.op, y)


@dataclass(frozen=True)
class LiteConvolution:
    """A convolution op. `filter_axes` permutes its filter to [*taps, inputs, outputs]; for a
    transposed one, those of the convolution that it is the transpose of."""

    name: str
    axes: str
    filter_axes: tuple[int, ...]
    transposed: bool = False
    dilated: bool = True

    def shapes(self, op: Op) -> tuple[Shape, Shape]:
        """The shapes of the convolution's image and filter."""
        rank, first = len(self.filter_axes), op.operands[0]
        image = shape_held_by(first) if self.transposed else first.type.shape
        filter_ = of_rank(op.operands[1].type.shape, rank, "the filter")
        return of_rank(image, rank, "the image"), tuple(filter_[n] for n in self.filter_axes)

    def result_type(self, op: Op) -> Type:
        image, filter_ = self.shapes(op)
        if self.transposed:
            return tensor(image, op.operands[2].type.element)
        shape = convolved_shape(image, filter_, tfl_slides(op, self.axes))
        return tensor(shape, op.operands[0].type.element)

    def flops(self, op: Op) -> int | None:
        return convolution_flops(*self.shapes(op), tfl_slides(op, self.axes))

    def _weights(self, call: Call, filter_: Array) -> Array:
        of_rank(filter_.shape, len(self.filter_axes), "the filter")
        return working_floats(call, filter_).transpose(self.filter_axes)

    def convolve(self, call: Call, x: Array, filter_: Array, bias: Datum | None = None) -> Array:
        weights = self._weights(call, filter_)
        of_rank(x.shape, weights.ndim, "the input")
        convolution = Convolution(call, x.shape, weights.shape, tfl_slides(call.op, self.axes))
        return _finished(call, convolution.forward(working_floats(call, x), weights), bias)

    def transpose(
        self, call: Call, sizes: Array, filter_: Array, x: Array, bias: Datum | None = None
    ) -> Array:
        weights, slides = self._weights(call, filter_), tfl_slides(call.op, self.axes)
        shape = sizes_in(sizes, weights.ndim)
        if convolved_shape(shape, weights.shape, slides) != x.shape:
            # TFLite does not check this, and its kernel then reads beyond its buffers.
            raise DomainError("the result's shape does not convolve back to the input's")
        convolution = Convolution(call, shape, weights.shape, slides)
        return _finished(call, convolution.image_gradient(weights, working_floats(call, x)), bias)

    def register(self) -> None:
        dilations = {f"dilation_{axis}_factor": IntAttr(1, I32) for axis in self.axes}
        define(
            self.name,
            infer=unless_quantized(self.result_type),
            flops=self.flops,
            defaults={**NO_ACTIVATION, **(dilations if self.dilated else {})},
        )(self.transpose if self.transposed else self.convolve)


LiteConvolution("tfl.conv_2d", "hw", (1, 2, 3, 0)).register()
LiteConvolution("tfl.depthwise_conv_2d", "hw", (1, 2, 0, 3)).register()
LiteConvolution("tfl.conv_3d", "dhw", (0, 1, 2, 3, 4)).register()
LiteConvolution("tfl.transpose_conv", "hw", (1, 2, 0, 3), transposed=True, dilated=False).register()
LiteConvolution("tfl.conv_3d_transpose", "dhw", (0, 1, 2, 3, 4), transposed=True).register()


def _connected_shape(op: Op, x: Shape | None, filter_: Shape | None) -> Shape | None:
    units, depth = of_rank(filter_, 2, "the filter")
    if bool_attr(op, "keep_num_dims", False):
        if x:
            agreed(x[-1], depth, "the last dimensions of the input and of the filter")
        return None if x is None else (*x[:-1], units)
    if x is None or None in x or not depth:
        return (None, units)
    size = math.prod(dim for dim in x if dim is not None)
    if size % depth:
        raise InvalidOpError(f"an input of {size} elements does not divide into rows of {depth}")
    return (size // depth, units)


def _connected_type(op: Op) -> Type:
    x, filter_ = (operand.type for operand in op.operands[:2])
    return tensor(_connected_shape(op, x.shape, filter_.shape), x.element)


def _connected_flops(op: Op) -> int | None:
    size, units = op.operands[0].type.size, of_rank(op.operands[1].type.shape, 2, "the filter")[0]
    return None if size is None or units is None else 2 * size * units


@define(
    "tfl.fully_connected",
    infer=unless_quantized(_connected_type),
    flops=_connected_flops,
    defaults={**NO_ACTIVATION, "weights_format": "DEFAULT", "keep_num_dims": False},
)
def fully_connected(call: Call, x: Array, filter_: Array, bias: Datum | None = None) -> Array:
    if str_attr(call.op, "weights_format", "DEFAULT") != "DEFAULT" or len(call.op.results) > 1:
        raise UnsupportedError(
            "tfl.fully_connected with shuffled weights or a workspace is unsupported"
        )
    shape = [dim or 0 for dim in _connected_shape(call.op, x.shape, filter_.shape) or ()]
    call.reserve(shape, x.dtype)
    rows = working_floats(call, x).reshape(math.prod(shape[:-1]), filter_.shape[1])
    y = np.ascontiguousarray(rows) @ np.ascontiguousarray(working_floats(call, filter_)).T
    return _finished(call, y.reshape(shape), bias)


@array_op(
    "tfl.concatenation",
    infer=lambda op: concatenated(op.operands, int_attr(op, "axis")),
    copies=True,
    defaults={"fused_activation_function": "NONE"},
)
def concatenation(call: Call, first: Array, *others: Array) -> Array:
    joined = concat(call, np.array(int_attr(call.op, "axis")), first, *others)
    return fused(call.op, joined)
