"""Convolutions and their backprop ops: each is one `mhlo.convolution`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from irstep.ir import Op, Value
from irstep.ir.dialects.nn.operands import channel_axis
from irstep.ir.dialects.nn.window import Slide, per_axis, tf_slides
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.terms.attributes import ConvolutionLabels, Labels
from irstep.ir.types import Dim, Shape
from irstep.rewrites.hlo.emit import i64s, reshape, reverse, static, transpose
from irstep.rewrites.rules.ops import mhlo
from irstep.rewrites.rules.rule import Failure, Match, condition

from .declare import all_static, is_static, lowers, result_type
from .layers import has_plain_format

Pair = tuple[int, int]


@dataclass(frozen=True)
class Geometry:
    """A forward convolution. `image` and `slides` are in the order of the op's data format."""

    image: Shape
    filter: tuple[int, ...]
    slides: Sequence[Slide]
    channels: int
    depthwise: bool

    @classmethod
    def of(cls, op: Op) -> Geometry:
        """For any op of the family: a backprop op gives the shape of what it differentiates."""
        image, filter_ = (operand.type for operand in op.operands[:2])
        image = result_type(op) if "BackpropInput" in op.name else image
        filter_ = result_type(op) if "BackpropFilter" in op.name else filter_
        rank = len(static(filter_))
        slides = tf_slides(op, per_axis(op, "strides", rank))
        channels = channel_axis(op) % rank
        return cls(image.shape or (), static(filter_), slides, channels, "Depthwise" in op.name)

    @property
    def space(self) -> list[int]:
        return [axis for axis in range(1, len(self.image)) if axis != self.channels]

    @property
    def axes(self) -> list[tuple[Slide, Dim, int]]:
        """For each spatial axis: how the filter moves, the image's size and the filter's."""
        return [
            (self.slides[axis], self.image[axis], taps)
            for axis, taps in zip(self.space, self.filter, strict=False)
        ]

    @property
    def grouped_filter(self) -> tuple[int, ...]:
        *taps, inputs, outputs = self.filter
        return (*taps, 1, inputs * outputs) if self.depthwise else self.filter

    @property
    def groups(self) -> int:
        if self.depthwise:
            return self.filter[-2]
        return (self.image[self.channels] or self.filter[-2]) // self.filter[-2]

    @property
    def padding(self) -> list[Pair]:
        return [slide.padding(size or 0, taps) for slide, size, taps in self.axes]

    @property
    def strides(self) -> list[int]:
        return [slide.stride for slide, _, _ in self.axes]

    @property
    def dilations(self) -> list[int]:
        return [slide.dilation for slide, _, _ in self.axes]

    def image_labels(self, batch: str, channels: str) -> Labels:
        labels = {0: batch, self.channels: channels} | {n: str(i) for i, n in enumerate(self.space)}
        return tuple(labels[axis] for axis in sorted(labels))

    def filter_labels(self, inputs: str, outputs: str) -> Labels:
        return (*map(str, range(len(self.space))), inputs, outputs)

    def spans(self, dy: Value) -> list[tuple[int, int, int, int]]:
        """For each spatial axis: the low padding, and the extents of the image, of the dilated
        filter, and of `dy` with its elements a stride apart."""
        return [
            (low, size or 0, slide.span(taps), (static(dy.type)[axis] - 1) * slide.stride + 1)
            for (slide, size, taps), (low, _), axis in zip(
                self.axes, self.padding, self.space, strict=True
            )
        ]


@condition("the filter moves over space only")
def slides_in_space(m: Match) -> bool | Failure:
    found = Geometry.of(m.root)
    if {found.slides[0], found.slides[found.channels]} - {Slide(), Slide(pads=None)}:
        return Failure("the batch or the channels have a stride, a dilation or padding")
    return 0 not in found.filter or Failure(f"the filter is {shape_text(found.filter)}")


@condition("the channels are static, and under SAME padding the image is")
def has_known_geometry(m: Match) -> bool | Failure:
    found = Geometry.of(m.root)
    needed = [size for slide, size, _ in found.axes if slide.pads is None]
    known = None not in (*needed, found.image[found.channels])
    return known or Failure(f"the input is {shape_text(found.image)}")


def _convolution(
    lhs: Value,
    rhs: Value,
    labels: tuple[Labels, Labels, Labels],
    padding: Sequence[Pair],
    groups: Pair,
    **steps: Sequence[int],
) -> Value:
    return mhlo.convolution.op(
        lhs,
        rhs,
        types=None,
        dimension_numbers=ConvolutionLabels("mhlo", *labels),
        padding=i64s(padding),
        feature_group_count=groups[0],
        batch_group_count=groups[1],
        **{name: i64s(values) for name, values in steps.items()},
    ).result


def _forward(op: Op, x: Value, filter_: Value) -> Value:
    g = Geometry.of(op)
    image = g.image_labels("b", "f")
    return _convolution(
        x,
        reshape(filter_, g.grouped_filter),
        (image, g.filter_labels("i", "o"), image),
        g.padding,
        (g.groups, 1),
        window_strides=g.strides,
        rhs_dilation=g.dilations,
    )


_FORWARD = [has_plain_format, is_static("filter"), slides_in_space, has_known_geometry]
_BACKWARD = [has_plain_format, all_static, slides_in_space]


@lowers("Conv2D", "Conv3D", where=_FORWARD, name="legalize_conv")
def conv(op: Op, x: Value, filter: Value) -> Value:
    """Conv(x, filter) → convolution, with SAME padding written out"""
    return _forward(op, x, filter)


@lowers("DepthwiseConv2dNative", where=_FORWARD, name="legalize_depthwise_conv")
def depthwise_conv(op: Op, x: Value, filter: Value) -> Value:
    """→ convolution with a group for each channel, and the filter as H×W×1×(C·M)"""
    return _forward(op, x, filter)


def _backprops(kind: str) -> list[str]:
    versions = [f"Conv{rank}DBackprop{kind}{v}" for rank in (2, 3) for v in ("", "V2")]
    return [*versions, f"DepthwiseConv2dNativeBackprop{kind}"]


@lowers(*_backprops("Input"), where=_BACKWARD, name="legalize_conv_backprop_input")
def backprop_input(op: Op, sizes: Value, filter: Value, dy: Value) -> Value:
    """dx = convolution of dy, spread by the strides, with the reversed filter"""
    g = Geometry.of(op)
    *taps, inputs, outputs = g.grouped_filter
    if g.groups > 1:
        space = len(taps)
        filter = reshape(filter, [*taps, inputs, g.groups, outputs // g.groups])
        filter = transpose(filter, [*range(space), space + 1, space, space + 2])
    filter = reshape(filter, [*taps, g.groups * inputs, outputs // g.groups])
    image = g.image_labels("b", "f")
    return _convolution(
        dy,
        reverse(filter, range(len(taps))),
        (image, g.filter_labels("o", "i"), image),
        [(span - 1 - low, size + low - spread) for low, size, span, spread in g.spans(dy)],
        (g.groups, 1),
        lhs_dilation=g.strides,
        rhs_dilation=g.dilations,
    )


@lowers(*_backprops("Filter"), where=_BACKWARD, name="legalize_conv_backprop_filter")
def backprop_filter(op: Op, x: Value, sizes: Value, dy: Value) -> Value:
    """dfilter = convolution of x with dy, with batch and channels swapped"""
    g = Geometry.of(op)
    gradient = _convolution(
        x,
        dy,
        (g.image_labels("f", "b"), g.image_labels("i", "o"), g.filter_labels("b", "f")),
        [(low, spread + span - 1 - size - low) for low, size, span, spread in g.spans(dy)],
        (1, g.groups),
        window_strides=g.dilations,
        rhs_dilation=g.strides,
    )
    return reshape(gradient, g.filter)
