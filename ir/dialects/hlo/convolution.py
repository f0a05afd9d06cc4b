"""convolution and dynamic_conv, in any layout, with groups and both dilations."""

from __future__ import annotations

import math

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import int_attr, ints_attr
from irstep.ir.dialects.array.declare import array_op, stated_element
from irstep.ir.dialects.array.known import exact_ints
from irstep.ir.dialects.array.operands import ints
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.dialects.runtime import Call
from irstep.ir.elements import Array
from irstep.ir.terms.attributes import Axes
from irstep.ir.traits import hlo
from irstep.ir.types import Shape, Type, tensor

from .fields import check_lengths, convolution_layout
from .products import factors
from .sizes import static
from .window import HloWindow, read_window

_GROUPS = {"feature_group_count": 1, "batch_group_count": 1}
_LONGEST_COUNTED = 1 << 24
"""Counting FLOPs takes memory in proportion to the longest spatial axis."""


def _groups(op: Op) -> tuple[int, int]:
    features, batches = (int_attr(op, name, 1) for name in _GROUPS)
    if min(features, batches) != 1:
        raise InvalidOpError("group counts need to be positive, and one of them 1")
    return features, batches


def _geometry(op: Op, lhs: Shape, rhs: Shape, padding: Axes | None) -> tuple[HloWindow, Shape]:
    """The window over the spatial axes, and the result's (batch, spatial…, feature) sizes."""
    layout, (feature_groups, batch_groups) = convolution_layout(op), _groups(op)
    for shape in (lhs, rhs):
        check_lengths(len(shape), dimension_numbers=layout.input)
    batch, *spatial, features = (lhs[axis] for axis in layout.input)
    *sizes, takes, gives = (rhs[axis] for axis in layout.kernel)
    if features is not None and takes is not None and features != takes * feature_groups:
        raise InvalidOpError(
            f"the input has {features} features, but the kernel takes {takes * feature_groups}"
        )
    if (batch or 0) % batch_groups or (gives or 0) % (feature_groups * batch_groups):
        raise InvalidOpError("the batch or the output features do not divide into the groups")
    window = read_window(op, tuple(sizes), ("lhs_dilation", "rhs_dilation"), padding)
    return window, (batch and batch // batch_groups, *window.positions(tuple(spatial)), gives)


def _known_padding(op: Op) -> Axes | None:
    return exact_ints(op.operands[2]) if op.operands[2:] else ()


def convolution_type(op: Op) -> Type:
    lhs, rhs = (value.type for value in op.operands[:2])
    element, padding = stated_element(op, lhs.element), _known_padding(op)
    if lhs.shape is None or rhs.shape is None:
        return tensor(None, element)
    _, shape = _geometry(op, lhs.shape, rhs.shape, padding)
    if padding is None:
        shape = (shape[0], *[None] * (len(shape) - 2), shape[-1])
    order = convolution_layout(op).output
    return tensor([shape[order.index(axis)] for axis in range(len(shape))], element)


def _taps(window: HloWindow, axis: int, dim: int, positions: int) -> int:
    """How many pairs of a window position and a kernel element meet a real input element."""
    starts = np.arange(positions) * window.strides[axis] - window.low[axis]
    total = 0
    for offset in range(static(window.sizes)[axis]):
        index, hole = np.divmod(starts + offset * window.dilations[axis], window.spread[axis])
        total += int(np.count_nonzero((hole == 0) & (index >= 0) & (index < dim)))
    return total


def convolution_flops(op: Op) -> int | None:
    """Products with padding or with the holes of a dilated input are not counted."""
    lhs, rhs = (value.type.static_shape for value in op.operands[:2])
    padding = _known_padding(op)
    if lhs is None or rhs is None or padding is None:
        return None
    (window, shape), layout = _geometry(op, lhs, rhs, padding), convolution_layout(op)
    batch, *positions, features = static(shape)
    if any(n > _LONGEST_COUNTED for n in (*positions, *static(window.sizes))):
        return None
    taps = (_taps(window, i, lhs[axis], positions[i]) for i, axis in enumerate(layout.input[1:-1]))
    return 2 * batch * features * rhs[layout.kernel[-2]] * math.prod(taps)


def _convolve(call: Call, lhs: Array, rhs: Array, padding: Axes | None) -> Array:
    """One matrix product for each kernel position, so that no patch matrix is ever held."""
    op = call.op
    window, sizes = _geometry(op, lhs.shape, rhs.shape, padding)
    layout, shape, (feature_groups, batch_groups) = (
        convolution_layout(op),
        static(sizes),
        _groups(op),
    )
    lhs, rhs = factors(call, lhs, rhs)
    call.reserve(shape, lhs.dtype)
    flipped = [axis for axis, flag in enumerate(ints_attr(op, "window_reversal", ())) if flag]
    kernel = np.flip(rhs.transpose(layout.kernel), tuple(flipped))
    groups, rows, takes = feature_groups * batch_groups, math.prod(shape[:-1]), kernel.shape[-2]
    gives = shape[-1] // groups
    patches = _over_all_axes(window).view(call, lhs.transpose(layout.input), np.array(0))
    total = np.zeros((groups, rows, gives), lhs.dtype)
    for offset in np.ndindex(kernel.shape[:-2]) if total.size else ():
        patch = patches[(0, *offset, 0)].reshape(batch_groups, rows, feature_groups, takes)
        left = patch.swapaxes(1, 2).reshape(groups, rows, takes)
        right = kernel[offset].reshape(takes, groups, gives).swapaxes(0, 1)
        total += left * right if takes == 1 else left @ right
    return total.swapaxes(0, 1).reshape(shape).transpose(np.argsort(layout.output))


def _over_all_axes(window: HloWindow) -> HloWindow:
    """`window`, of size 1 along the batch and the features."""
    return HloWindow(
        sizes=(1, *window.sizes, 1),
        strides=(1, *window.strides, 1),
        low=(0, *window.low, 0),
        high=(0, *window.high, 0),
        spread=(1, *window.spread, 1),
        dilations=(1, *window.dilations, 1),
    )


@array_op(*hlo("convolution"), infer=convolution_type, flops=convolution_flops, defaults=_GROUPS)
def convolution(call: Call, lhs: Array, rhs: Array) -> Array:
    return _convolve(call, lhs, rhs, None)


@array_op(*hlo("dynamic_conv"), infer=convolution_type, flops=convolution_flops, defaults=_GROUPS)
def dynamic_conv(call: Call, lhs: Array, rhs: Array, padding: Array) -> Array:
    return _convolve(call, lhs, rhs, ints(padding))
