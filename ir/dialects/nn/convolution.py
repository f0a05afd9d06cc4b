"""TensorFlow's convolutions and their backprop ops."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.definition import define
from irstep.ir.dialects.math.operands import working
from irstep.ir.dialects.runtime import Call, UnsupportedError
from irstep.ir.elements import Array
from irstep.ir.types import Dim, Shape, Type, tensor

from .correlation import Convolution, convolution_flops, convolved_shape
from .operands import agreed, channel_axis, of_rank, shape_held_by, sizes_in
from .window import Slide, per_axis, tf_slides

D = TypeVar("D", bound=Dim)


def _channels_last(op: Op, dims: tuple[D, ...]) -> tuple[D, ...]:
    return dims if channel_axis(op) == -1 else (dims[0], *dims[2:], dims[1])


def _in_format(op: Op, dims: tuple[D, ...]) -> tuple[D, ...]:
    return dims if channel_axis(op) == -1 else (dims[0], dims[-1], *dims[1:-1])


def _image(call: Call, values: Array) -> Array:
    return np.moveaxis(working(values), channel_axis(call.op), -1)


@dataclass(frozen=True)
class Family:
    """A convolution op and its backprop ops.

    A backprop op names the shape of its result by an operand that lists the sizes, or, in the
    spellings of `by_example`, by a tensor of that shape.
    """

    name: str
    rank: int
    by_sizes: str = ""
    by_example: str | None = None
    depthwise: bool = False

    def slides(self, op: Op) -> list[Slide]:
        """One for each axis, channels last."""
        slides = tf_slides(op, per_axis(op, "strides", self.rank))
        return [slides[axis] for axis in _channels_last(op, tuple(range(self.rank)))]

    def grouped(self, image: Shape, filter_: Shape) -> Shape:
        """A filter's shape as a grouped convolution takes it."""
        if not self.depthwise:
            return filter_
        *taps, channels, multiplier = filter_
        agreed(image[-1], channels, "the channels of the input and of the filter")
        return (*taps, 1, None if channels is None or multiplier is None else channels * multiplier)

    def _grouped_sizes(self, image: Shape, filter_: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(size or 0 for size in self.grouped(image, filter_))

    def convolution(
        self, call: Call, image: tuple[int, ...], filter_: tuple[int, ...]
    ) -> Convolution:
        of_rank(image, self.rank, "the input")
        of_rank(filter_, self.rank, "the filter")
        batch, *space, channels = self.slides(call.op)
        if {batch, channels} - {Slide(), Slide(pads=None)}:
            raise UnsupportedError(
                f"{call.op.name} that strides, dilates or pads batch or channels is unsupported"
            )
        return Convolution(call, image, self._grouped_sizes(image, filter_), space)

    def weights(self, filter_: Array) -> Array:
        return working(filter_).reshape(self._grouped_sizes((None,), filter_.shape))

    def _takes_sizes(self, op: Op, position: int) -> bool:
        kind = ("Input", "Filter")[position]
        return op.name == f"{self.name}Backprop{kind}{self.by_sizes}"

    def _named_shape(self, op: Op, position: int) -> Shape | None:
        operand = op.operands[position]
        return shape_held_by(operand) if self._takes_sizes(op, position) else operand.type.shape

    def _completed(
        self, op: Op, sizes: tuple[D, ...], filter_: tuple[D, ...], gradient: tuple[D, ...]
    ) -> tuple[D, ...]:
        """The input's shape: Conv2DBackpropInput may list height and width alone."""
        if len(sizes) != 2 or self.rank != 4:
            return sizes
        return _in_format(op, (gradient[0], *sizes, filter_[-2]))

    def shapes(self, op: Op) -> tuple[Shape, Shape]:
        """The input's shape, channels last, and the filter's, for any op of the family."""
        filter_ = of_rank(self._named_shape(op, 1), self.rank, "the filter")
        image = self._named_shape(op, 0)
        if op.name != self.name:
            gradient = of_rank(op.operands[2].type.shape, self.rank, "the gradient")
            image = image and self._completed(op, image, filter_, gradient)
        return _channels_last(op, of_rank(image, self.rank, "the input")), filter_

    def flops(self, op: Op) -> int | None:
        image, filter_ = self.shapes(op)
        return convolution_flops(image, self.grouped(image, filter_), self.slides(op)[1:-1])

    def forward_type(self, op: Op) -> Type:
        image, filter_ = self.shapes(op)
        shape = convolved_shape(image, self.grouped(image, filter_), self.slides(op)[1:-1])
        return tensor(_in_format(op, shape), op.operands[0].type.element)

    def input_gradient_type(self, op: Op) -> Type:
        return tensor(_in_format(op, self.shapes(op)[0]), op.operands[2].type.element)

    def filter_gradient_type(self, op: Op) -> Type:
        return tensor(self.shapes(op)[1], op.operands[2].type.element)

    def forward(self, call: Call, x: Array, filter_: Array) -> Array:
        x = _image(call, x)
        y = self.convolution(call, x.shape, filter_.shape).forward(x, self.weights(filter_))
        return np.moveaxis(y, -1, channel_axis(call.op))

    def input_gradient(self, call: Call, like: Array, filter_: Array, dy: Array) -> Array:
        op, shape = call.op, like.shape
        if self._takes_sizes(op, 0):
            sizes = sizes_in(like, 2 if like.size == 2 else self.rank)
            shape = self._completed(op, sizes, filter_.shape, dy.shape)
        convolution = self.convolution(call, _channels_last(op, shape), filter_.shape)
        dx = convolution.image_gradient(self.weights(filter_), _image(call, dy))
        return np.moveaxis(dx, -1, channel_axis(op))

    def filter_gradient(self, call: Call, x: Array, like: Array, dy: Array) -> Array:
        shape = sizes_in(like, self.rank) if self._takes_sizes(call.op, 1) else like.shape
        x = _image(call, x)
        convolution = self.convolution(call, x.shape, shape)
        return convolution.filter_gradient(x, _image(call, dy)).reshape(shape)

    def register(self) -> None:
        define(self.name, infer=self.forward_type, flops=self.flops)(self.forward)
        suffixes = [s for s in (self.by_sizes, self.by_example) if s is not None]
        for kind, infer, kernel in (
            ("Input", self.input_gradient_type, self.input_gradient),
            ("Filter", self.filter_gradient_type, self.filter_gradient),
        ):
            names = (f"{self.name}Backprop{kind}{suffix}" for suffix in suffixes)
            define(*names, infer=infer, flops=self.flops)(kernel)


Family("tf.Conv2D", 4, by_example="V2").register()
Family("tf.Conv3D", 5, by_sizes="V2", by_example="").register()
Family("tf.DepthwiseConv2dNative", 4, depthwise=True).register()
