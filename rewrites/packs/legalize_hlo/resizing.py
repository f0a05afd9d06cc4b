"""Image resizing: the source pixels are worked out here, and picked by constant indices."""

from __future__ import annotations

import numpy as np

from irstep.ir import F32, I32, Op, Value, constant
from irstep.ir.dialects.nn.resize import nearest_pixels, neighbours
from irstep.ir.elements import Array
from irstep.rewrites.hlo.emit import add, convert, multiply, static, subtract
from irstep.rewrites.rules.ops import mhlo

from .declare import all_static, holds_reals, lowers, result_type


def _pixels(image: Value, indices: Array, axis: int) -> Value:
    return mhlo.torch_index_select(image, constant(indices, I32, "mhlo"), dim=axis, batch_dims=0)


@lowers("ResizeNearestNeighbor", where=[all_static])
def resize_nearest(op: Op, image: Value, size: Value) -> Value:
    """→ torch_index_select of the nearest rows, then of the nearest columns"""
    old, new = static(image.type), static(result_type(op))
    for axis in (1, 2):
        image = _pixels(image, nearest_pixels(op, old[axis], new[axis]), axis)
    return image


@lowers("ResizeBilinear", where=[holds_reals, all_static])
def resize_bilinear(op: Op, image: Value, size: Value) -> Value:
    """low + (high − low) · weight between neighbouring columns, then between rows"""
    old, new, image = static(image.type), static(result_type(op)), convert(image, F32)
    for axis in (2, 1):
        *sides, weights = neighbours(op, np.dtype(np.float64), old[axis], new[axis], axis)
        low, high = (_pixels(image, side, axis) for side in sides)
        image = add(low, multiply(subtract(high, low), constant(weights, F32, "mhlo")))
    return image
