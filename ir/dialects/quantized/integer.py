"""The integer arithmetic of LiteRT's reference kernels, for the ops that do most of the work."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from irstep.ir.attributes import StringAttr
from irstep.ir.dialects.access import str_attr
from irstep.ir.dialects.array.absent import Absent
from irstep.ir.dialects.math.activation import FUSED_RANGES
from irstep.ir.dialects.nn.operands import round_half_away
from irstep.ir.dialects.runtime import Call, Datum, Handle
from irstep.ir.elements import Array
from irstep.ir.types import F32, F64

from .grid import Grid
from .twins import in_floats

IntegerKernel = Callable[[Call, Sequence[Datum], Sequence[Grid]], Array | None]
"""Gets the grids of the quantized operands and then the result's. None where it does not apply."""
INTEGER_KERNELS: dict[str, IntegerKernel] = {}
WEIGHTED_SUMS = (
    "tfl.conv_2d",
    "tfl.depthwise_conv_2d",
    "tfl.fully_connected",
    "tfl.transpose_conv",
)
_NO_ACTIVATION = {"fused_activation_function": StringAttr("NONE")}
_ANY = (-np.inf, np.inf)
_EXACT_IN_F32 = 1 << 24


def _integer(*names: str) -> Callable[[IntegerKernel], IntegerKernel]:
    def register(kernel: IntegerKernel) -> IntegerKernel:
        INTEGER_KERNELS.update(dict.fromkeys(names, kernel))
        return kernel

    return register


def _scale(grid: Grid) -> Array:
    """A flatbuffer holds scales as f32."""
    return grid.scales.astype(np.float32).astype(np.float64)


def _fixed_point(real: Array) -> tuple[Array, Array]:
    """real = multiplier · 2^(shift − 31), with a multiplier of 31 bits."""
    fraction, shift = np.frexp(real)
    multiplier = round_half_away(fraction * 2.0**31).astype(np.int64)
    is_full, is_tiny = multiplier == 1 << 31, shift < -31
    multiplier = np.where(is_full, 1 << 30, np.where(is_tiny, 0, multiplier))
    return multiplier, np.where(is_tiny, 0, shift + is_full).astype(np.int64)


def _times(x: Array, multiplier: Array, shift: Array) -> Array:
    """Rounds twice: the high half of the doubled product upwards, then the shift away from 0."""
    high = np.asarray(x * (multiplier << np.maximum(shift, 0)))
    high += 1 << 30
    high >>= 31
    right = np.maximum(-shift, 0)
    high -= (high < 0) & (right > 0)
    high += (1 << right) >> 1
    high >>= right
    return high


def _scaled(x: Array, real: Array) -> Array:
    return _times(x, *_fixed_point(real))


def _scaled_wide(x: Array, real: Array) -> Array:
    """A 64-bit sum is scaled with 15 bits of the multiplier, and rounded once."""
    multiplier, shift = _fixed_point(real)
    reduced = np.where(multiplier < 0x7FFF0000, multiplier + (1 << 15) >> 16, 0x7FFF)
    return np.asarray(x * reduced + (1 << 14 - shift) >> 15 - shift)


def _steps(stored: Datum, grid: Grid) -> Array:
    return np.asarray(np.asarray(stored, np.int64) - grid.zeros[0])


def _finished(call: Call, steps: Array, grid: Grid) -> Array:
    """Stored integers, within the type's range and the fused activation's."""
    low, high = FUSED_RANGES.get(str_attr(call.op, "fused_activation_function", "NONE"), _ANY)
    ends = (
        round_half_away(np.array([low, high], np.float32) / grid.scales.astype(np.float32))
        + grid.zeros[0]
    )
    lowest, highest = np.clip(ends, grid.lowest, grid.highest).astype(np.int64)
    return np.asarray(np.clip(steps + grid.zeros[0], lowest, highest))


def _is_wide(grid: Grid) -> bool:
    return grid.highest > 255


def requantized(stored: Array, source: Grid, target: Grid) -> Array:
    steps = _scaled(_steps(stored, source), _scale(source) / _scale(target))
    return np.asarray(np.clip(steps + target.zeros[0], target.lowest, target.highest))


@_integer(*WEIGHTED_SUMS)
def weighted_sum(call: Call, operands: Sequence[Datum], grids: Sequence[Grid]) -> Array | None:
    """The float kernel sums the products, which are exact in it. The bias is added as it is
    stored, whatever its own scale says."""
    is_transposed = call.op.name == "tfl.transpose_conv"
    count = 3 if is_transposed else 2
    bias = operands[count] if len(operands) > count else Absent()
    if len(grids) != (3 if isinstance(bias, Handle) else 4):
        return None
    filter_grid, x_grid = grids[:2] if is_transposed else grids[1::-1]
    out, filter_, x = grids[-1], np.asarray(operands[1]), np.asarray(operands[2 * is_transposed])
    axis = filter_.ndim - 1 if "depthwise" in call.op.name else 0
    if x_grid.axis is not None or out.axis is not None or filter_grid.axis not in (None, axis):
        return None
    channels = filter_.shape[axis]
    largest = filter_.size // max(channels, 1) * (x_grid.highest - x_grid.lowest) * 255
    element = F32 if largest < _EXACT_IN_F32 else F64
    dtype = np.dtype(np.float32 if element == F32 else np.float64)
    x, filter_ = x_grid.steps(x, dtype), filter_grid.steps(filter_, dtype)
    given = [operands[0], filter_, x] if is_transposed else [x, filter_]
    sums = np.asarray(in_floats(call, given, element, _NO_ACTIVATION)[0]).astype(np.int64)
    sums += 0 if isinstance(bias, Handle) else bias.astype(np.int64).reshape(-1)
    real = _scale(x_grid) * _scale(filter_grid) / _scale(out)
    if call.op.name == "tfl.fully_connected":
        return _finished(call, round_half_away(sums * real).astype(np.int64), out)
    return _finished(call, (_scaled_wide if _is_wide(out) else _scaled)(sums, real), out)


def _are_whole(grids: Sequence[Grid], count: int) -> bool:
    return len(grids) == count and all(
        grid.axis is None and grid.highest < 1 << 16 for grid in grids
    )


@_integer("tfl.add", "tfl.sub")
def add(call: Call, operands: Sequence[Datum], grids: Sequence[Grid]) -> Array | None:
    """Both operands are first brought to one fine scale."""
    if not _are_whole(grids, 3):
        return None
    shift, common = 15 if _is_wide(grids[2]) else 20, 2 * max(map(_scale, grids[:2]))
    x, y = (
        _scaled(_steps(stored, grid) << shift, _scale(grid) / common)
        for stored, grid in zip(operands, grids, strict=False)
    )
    total = x + y if call.op.name == "tfl.add" else x - y
    return _finished(call, _scaled(total, common / (2**shift * _scale(grids[2]))), grids[2])


@_integer("tfl.mul")
def multiply(call: Call, operands: Sequence[Datum], grids: Sequence[Grid]) -> Array | None:
    if not _are_whole(grids, 3):
        return None
    x, y, out = (grid.scales.astype(np.float32) for grid in grids)
    product = _steps(operands[0], grids[0]) * _steps(operands[1], grids[1])
    return _finished(call, _scaled(product, (x * y / out).astype(np.float64)), grids[2])


@_integer("tfl.average_pool_2d", "tfl.max_pool_2d")
def pool(call: Call, operands: Sequence[Datum], grids: Sequence[Grid]) -> Array | None:
    """On the stored integers, as both tensors have one type."""
    if not _are_whole(grids, 2) or call.op.operands[0].type.element != call.op.result.type.element:
        return None
    (pooled,) = in_floats(call, [np.asarray(operands[0], np.float64)], F64, _NO_ACTIVATION)
    return _finished(call, _steps(round_half_away(np.asarray(pooled)), grids[1]), grids[1])


@_integer("tfl.mean")
def mean(call: Call, operands: Sequence[Datum], grids: Sequence[Grid]) -> Array | None:
    """The division by the count goes into the multiplier."""
    if not _are_whole(grids, 2) or not np.size(np.asarray(operands[0])):
        return None
    steps = _steps(operands[0], grids[0])
    means = np.asarray(in_floats(call, [steps.astype(np.float64), operands[1]], F64)[0])
    count = steps.size // means.size
    multiplier, shift = _fixed_point(_scale(grids[0]) / _scale(grids[1]))
    extra = np.minimum(min(count.bit_length() - 1, 32), 31 + shift)
    sums = np.rint(means * count).astype(np.int64)
    scaled = _times(sums, ((multiplier << extra) // count)[0], (shift - extra)[0])
    return _finished(call, scaled, grids[1])
