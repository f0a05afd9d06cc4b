"""The geometry of a window that slides over a tensor, as in convolution and pooling."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import as_strided

from irstep.ir.core import Op
from irstep.ir.dialects.access import int_attr, ints_attr, str_attr
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.dialects.shapes import shape_text
from irstep.ir.elements import Array
from irstep.ir.types import Dim, Shape


@dataclass(frozen=True)
class Slide:
    """How a window moves along one axis. `pads` is None for SAME padding."""

    stride: int = 1
    dilation: int = 1
    pads: tuple[int, int] | None = (0, 0)

    def __post_init__(self) -> None:
        if self.stride < 1 or self.dilation < 1 or min(self.pads or (0,)) < 0:
            raise InvalidOpError("strides and dilations must be positive, and no padding negative")

    def span(self, taps: int) -> int:
        return (taps - 1) * self.dilation + 1

    def padding(self, size: int, taps: int) -> tuple[int, int]:
        if self.pads is not None:
            return self.pads
        total = max(0, (size - 1) // self.stride * self.stride + self.span(taps) - size)
        return total // 2, total - total // 2

    def steps(self, size: int, taps: int) -> int:
        """The number of places that the window stops at."""
        if taps < 1:
            raise InvalidOpError(f"a window of size {taps} is empty")
        room = size + sum(self.padding(size, taps)) - self.span(taps)
        # The runtimes divide towards zero, so a window that just fails to fit stops nowhere.
        if room <= -2 * self.stride:
            raise InvalidOpError(f"a window that spans {self.span(taps)} does not fit in {size}")
        return max(0, room // self.stride + 1)

    def dim(self, size: Dim, taps: Dim) -> Dim:
        taps = 1 if taps is None and self.pads is None else taps
        return None if size is None or taps is None else self.steps(size, taps)

    def hits(self, size: int, taps: int) -> int:
        """How many pairs of a stop and a tap fall on the tensor and not on its padding."""
        low, steps = self.padding(size, taps)[0], self.steps(size, taps)
        offsets = (low - tap * self.dilation for tap in range(taps))
        return sum(
            max(
                0,
                min(steps, (size - 1 + shift) // self.stride + 1)
                - max(0, -(-shift // self.stride)),
            )
            for shift in offsets
        )


Slides = Sequence[Slide]


def _padding(op: Op, rank: int) -> list[tuple[int, int] | None]:
    mode = str_attr(op, "padding")
    if mode in ("SAME", "VALID"):
        return [None if mode == "SAME" else (0, 0)] * rank
    if mode != "EXPLICIT":
        raise InvalidOpError(f"padding of {op.name} is {mode}, not SAME, VALID or EXPLICIT")
    pads = per_axis(op, "explicit_paddings", 2 * rank)
    return list(zip(pads[::2], pads[1::2], strict=True))


def per_axis(op: Op, name: str, count: int, default: int | None = None) -> tuple[int, ...]:
    values = ints_attr(op, name, None if default is None else (default,) * count)
    if len(values) != count:
        raise InvalidOpError(f"{name} of {op.name} has {len(values)} entries, needs {count}")
    return values


def tf_slides(op: Op, strides: Sequence[int]) -> list[Slide]:
    """One for each axis of a tf op's input, batch and channels included."""
    rank = len(strides)
    return list(map(Slide, strides, per_axis(op, "dilations", rank, 1), _padding(op, rank)))


def tfl_slides(op: Op, axes: str) -> list[Slide]:
    """One for each spatial axis of a tfl op's input: `axes` is "hw" or "dhw"."""
    return [
        Slide(int_attr(op, f"stride_{axis}"), int_attr(op, f"dilation_{axis}_factor", 1), pads)
        for axis, pads in zip(axes, _padding(op, len(axes)), strict=True)
    ]


def slid_shape(slides: Slides, sizes: Shape, taps: Shape) -> Shape:
    return tuple(s.dim(size, n) for s, size, n in zip(slides, sizes, taps, strict=True))


class Window:
    """A window of `taps` elements laid over tensors of one shape, with a slide for each axis."""

    def __init__(
        self, call: Call, shape: Sequence[int], taps: Sequence[int], slides: Slides
    ) -> None:
        self.taps = tuple(taps)
        self._call = call
        self._slides = slides
        axes = list(zip(slides, shape, taps, strict=True))
        self.stops = tuple(slide.steps(size, n) for slide, size, n in axes)
        self._shape = tuple(shape)
        pads = [slide.padding(size, n) for slide, size, n in axes]
        self._padded = tuple(size + sum(pad) for size, pad in zip(shape, pads, strict=True))
        self._inside = tuple(
            slice(low, low + size) for size, (low, _) in zip(shape, pads, strict=True)
        )

    def padded(self, values: Array | np.generic, fill: float = 0) -> Array:
        """A new tensor that holds `values`, or copies of one value, within the padding."""
        self._call.reserve(self._padded, values.dtype)
        result = np.full(self._padded, fill, values.dtype)
        result[self._inside] = values
        return result

    def unpadded(self, padded: Array) -> Array:
        return padded[self._inside]

    def view(self, padded: Array) -> Array:
        """`view[*stop, *tap]` is the element under a tap. Writes go through, a tap at a time."""
        pairs = list(zip(self._slides, padded.strides, strict=True))
        strides = [s.stride * step for s, step in pairs] + [s.dilation * step for s, step in pairs]
        return as_strided(padded, self.stops + self.taps, strides)

    def by_tap(self, view: Array) -> Iterator[Array]:
        """For each tap in row-major order, the part of `view` that it sees at every stop."""
        stops = (slice(None),) * len(self.stops)
        return (view[stops + tap] for tap in np.ndindex(*self.taps))

    def patches(self, values: Array, fill: float = 0) -> Array:
        """`view` of `values`, for reading."""
        if values.shape != self._shape:
            raise DomainError(
                f"a tensor is {shape_text(values.shape)}, not {shape_text(self._shape)}"
            )
        return self.view(values if self._padded == self._shape else self.padded(values, fill))


def require_gradient_shape(gradient: Array, shape: Sequence[int]) -> None:
    if gradient.shape != tuple(shape):
        raise DomainError(
            f"the gradient is {shape_text(gradient.shape)}, "
            f"but the forward op gives {shape_text(tuple(shape))}"
        )
