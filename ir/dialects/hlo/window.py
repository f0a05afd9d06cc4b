"""The sliding window that convolution, reduce_window and select_and_scatter share."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import ints_attr
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call
from irstep.ir.elements import Array
from irstep.ir.terms.attributes import Axes
from irstep.ir.types import Dim, Shape

from .fields import check_lengths
from .sizes import static
from .slicing import padded, padded_size


@dataclass(frozen=True)
class HloWindow:
    """How a window moves along each axis. `spread` dilates the input, `dilations` the window."""

    sizes: Shape
    strides: Axes
    low: Axes
    high: Axes
    spread: Axes
    dilations: Axes

    def positions(self, shape: Shape) -> Shape:
        """How often the window fits along each axis."""
        check_lengths(len(shape), window_dimensions=self.sizes)
        return tuple(self._positions(axis, dim) for axis, dim in enumerate(shape))

    def _positions(self, axis: int, dim: Dim) -> Dim:
        length = padded_size(dim, self.low[axis], self.high[axis], self.spread[axis] - 1)
        extent = padded_size(self.sizes[axis], 0, 0, self.dilations[axis] - 1)
        if length is None or extent is None:
            return None
        return 0 if length <= 0 or extent > length else (length - extent) // self.strides[axis] + 1

    def scanned_axis(self, shape: Shape) -> int | None:
        """The axis of which the windows are all prefixes, or all suffixes, if there is one."""
        wide = [axis for axis, size in enumerate(self.sizes) if size != 1]
        if len(wide) != 1 or {*self.strides, *self.spread, *self.dilations} != {1}:
            return None
        (axis,), pads = wide, [pad for pad in (*self.low, *self.high) if pad]
        size = self.sizes[axis]
        fits = len(pads) == 1 and size == shape[axis] == self.low[axis] + self.high[axis] + 1
        return axis if fits else None

    def view(self, call: Call, x: Array, fill: Array) -> Array:
        """`x` by (place in the window…, position of the window…), padded with `fill`."""
        shape = (*static(self.sizes), *static(self.positions(x.shape)))
        if 0 in shape:
            return np.empty(shape, x.dtype)
        x = padded(call, x, fill, self.low, self.high, tuple(step - 1 for step in self.spread))
        extents = [(n - 1) * step + 1 for n, step in zip(shape, self.dilations, strict=False)]
        # As raw bytes, since NumPy's stride tricks lose some of ml_dtypes' types.
        raw = np.asarray(x).view(f"V{x.itemsize}")
        windows = np.lib.stride_tricks.sliding_window_view(raw, extents).view(x.dtype)
        steps = tuple(slice(None, None, step) for step in (*self.strides, *self.dilations))
        return np.asarray(windows[steps]).transpose([*range(x.ndim, 2 * x.ndim), *range(x.ndim)])


def read_window(
    op: Op,
    sizes: Shape,
    dilation_names: tuple[str, str] = ("base_dilations", "window_dilations"),
    padding: Axes | None = None,
) -> HloWindow:
    """The window of `op`. An attribute that is absent or empty has its neutral value."""
    rank = len(sizes)
    steps = {
        name: ints_attr(op, name, ()) or (1,) * rank for name in ("window_strides", *dilation_names)
    }
    padding = padding or ints_attr(op, "padding", ()) or (0, 0) * rank
    check_lengths(rank, **steps)
    check_lengths(2 * rank, padding=padding)
    for name, numbers in steps.items():
        if min(numbers, default=1) < 1:
            raise InvalidOpError(f"{name} {list(numbers)} need to be positive")
    strides, spread, dilations = steps.values()
    return HloWindow(sizes, strides, padding[::2], padding[1::2], spread, dilations)
