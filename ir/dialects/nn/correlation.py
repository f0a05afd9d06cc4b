"""Grouped convolution and its two transposes, as one matrix product for each tap.

Images are [batch, *space, channels]; filters are [*taps, channels of a group, outputs].
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call
from irstep.ir.elements import Array
from irstep.ir.types import Dim, Shape

from .window import Slide, Slides, Window, require_gradient_shape, slid_shape


def group_count(channels: int, per_group: int, outputs: Dim) -> int:
    if not per_group or not channels or channels % per_group:
        raise InvalidOpError(f"a filter for {per_group} channels does not fit {channels} channels")
    groups = channels // per_group
    if outputs is not None and outputs % groups:
        raise InvalidOpError(f"{outputs} output channels do not divide into {groups} groups")
    return groups


def convolved_shape(image: Shape, filter_: Shape, slides: Slides) -> Shape:
    channels, (*taps, per_group, outputs) = image[-1], filter_
    if channels is not None and per_group is not None:
        group_count(channels, per_group, outputs)
    return (image[0], *slid_shape(slides, image[1:-1], tuple(taps)), outputs)


def convolution_flops(image: Shape, filter_: Shape, slides: Slides) -> int | None:
    """Taps that fall on the padding are free, as XLA counts."""
    counts = [
        None if size is None or taps is None else slide.hits(size, taps)
        for slide, size, taps in zip(slides, image[1:-1], filter_[:-2], strict=True)
    ]
    factors = [image[0], *counts, *filter_[-2:]]
    return None if None in factors else 2 * math.prod(n for n in factors if n is not None)


class Convolution:
    """A convolution of images of one shape with filters of one shape."""

    def __init__(
        self, call: Call, image: Sequence[int], filter_: Sequence[int], slides: Slides
    ) -> None:
        *taps, self._per_group, outputs = self._filter = filter_
        self._groups = group_count(image[-1], self._per_group, outputs)
        self._group_outputs = outputs // self._groups
        self._window = Window(call, image, (1, *taps, 1), (Slide(), *slides, Slide()))
        self._result = (*self._window.stops[:-1], outputs)
        self._rows = math.prod(self._result[:-1])
        self._call = call

    def _taps(self, view: Array) -> Iterator[tuple[tuple[int, ...], Array]]:
        return zip(np.ndindex(*self._filter[:-2]), self._window.by_tap(view), strict=True)

    def _by_group(self, values: Array) -> Array:
        """[..., channels] as [group, position, channels of the group]."""
        width = values.shape[-1] // self._groups
        return values.reshape(self._rows, self._groups, width).swapaxes(0, 1)

    def _matrices(self, weights: Array) -> Array:
        """One tap's weights as [group, input, output]. BLAS takes no broadcast splat."""
        grouped = weights.reshape(self._per_group, self._groups, self._group_outputs)
        return np.ascontiguousarray(grouped.swapaxes(0, 1))

    @property
    def _is_depthwise(self) -> bool:
        return self._per_group == self._group_outputs == 1

    def _product(self, values: Array, matrices: Array) -> Array:
        if self._is_depthwise:
            return values * matrices.reshape(-1)
        product: Array = self._by_group(np.ascontiguousarray(values)) @ matrices
        width = self._groups * matrices.shape[-1]
        return product.swapaxes(0, 1).reshape(*values.shape[:-1], width)

    def forward(self, image: Array, filter_: Array) -> Array:
        self._call.reserve(self._result, image.dtype)
        result = np.zeros(self._result, np.result_type(image, filter_))
        for tap, under in self._taps(self._window.patches(image)):
            result += self._product(under, self._matrices(filter_[tap]))
        return result

    def image_gradient(self, filter_: Array, gradient: Array) -> Array:
        require_gradient_shape(gradient, self._result)
        padded = self._window.padded(np.zeros((), np.result_type(filter_, gradient)))
        for tap, under in self._taps(self._window.view(padded)):
            under += self._product(gradient, self._matrices(filter_[tap]).swapaxes(1, 2))
        return self._window.unpadded(padded)

    def filter_gradient(self, image: Array, gradient: Array) -> Array:
        require_gradient_shape(gradient, self._result)
        self._call.reserve(self._filter, image.dtype)
        result = np.empty(self._filter, np.result_type(image, gradient))
        grouped = self._by_group(np.ascontiguousarray(gradient))
        for tap, under in self._taps(self._window.patches(image)):
            matrices = self._by_group(np.ascontiguousarray(under)).swapaxes(1, 2) @ grouped
            result[tap] = matrices.swapaxes(0, 1).reshape(self._filter[-2:])
        return result
