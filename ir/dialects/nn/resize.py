"""Bilinear and nearest-neighbour resizing of NHWC images, and their gradients."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr
from irstep.ir.dialects.definition import InvalidOpError, define
from irstep.ir.dialects.math.operands import working
from irstep.ir.dialects.runtime import Call, DomainError
from irstep.ir.elements import Array, DType, is_float
from irstep.ir.types import F32, Type, tensor

from .operands import (
    of_rank,
    round_half_away,
    shape_held_by,
    sizes_in,
    unless_quantized,
    working_floats,
)

_SPACE = (1, 2)
_LITE_DEFAULTS = {"align_corners": False}


def _resized_type(op: Op) -> Type:
    image = op.operands[0].type
    batch, _, _, channels = of_rank(image.shape, 4, "the image")
    size = of_rank(shape_held_by(op.operands[1]), 2, "the new size")
    return tensor(
        [batch, *size, channels], F32 if op.name == "tf.ResizeBilinear" else image.element
    )


def _new_shape(call: Call, image: Array, size: Array) -> tuple[int, ...]:
    of_rank(image.shape, 4, "the image")
    shape = (image.shape[0], *sizes_in(size, 2, least=1), image.shape[3])
    if 0 in image.shape[1:3]:
        raise DomainError("an empty image cannot be resized")
    call.reserve(np.maximum(shape, image.shape).tolist(), call.dtype())
    return shape


def _sources(op: Op, old: int, new: int, dtype: DType) -> Array:
    """Where each new pixel's corner, or with `half_pixel_centers` its centre, falls."""
    aligned, centred = (bool_attr(op, n, False) for n in ("align_corners", "half_pixel_centers"))
    if aligned and centred and op.name != "tfl.resize_nearest_neighbor":
        raise InvalidOpError(f"{op.name} has both align_corners and half_pixel_centers")
    ends = aligned and new > 1
    scale = np.array(old - ends, dtype) / np.array(new - ends, dtype)
    return np.asarray((np.arange(new, dtype=dtype) + (0.5 if centred else 0.0)) * scale)


def nearest_pixels(op: Op, old: int, new: int) -> Array:
    # Which pixel is nearest is settled in float32, whatever the image holds.
    sources = _sources(op, old, new, np.dtype(np.float32))
    whole = round_half_away(sources) if bool_attr(op, "align_corners", False) else sources
    return np.asarray(np.minimum(whole.astype(np.intp), old - 1))


def neighbours(op: Op, dtype: DType, old: int, new: int, axis: int) -> tuple[Array, Array, Array]:
    """The old pixels on both sides of each new one, and the weight of the second."""
    sources = _sources(op, old, new, dtype)
    sources = sources - (0.5 if bool_attr(op, "half_pixel_centers", False) else 0.0)
    low, high = (np.clip(f(sources), 0, old - 1).astype(np.intp) for f in (np.floor, np.ceil))
    return low, high, (sources - np.floor(sources)).reshape(new, *[1] * (3 - axis))


def _added_at(values: Array, places: Array, axis: int, size: int) -> Array:
    """The transpose of `take`."""
    result = np.zeros((*values.shape[:axis], size, *values.shape[axis + 1 :]), values.dtype)
    np.add.at(result.swapaxes(0, axis), places, values.swapaxes(0, axis))
    return result


@define("tf.ResizeNearestNeighbor", infer=_resized_type)
@define(
    "tfl.resize_nearest_neighbor", infer=unless_quantized(_resized_type), defaults=_LITE_DEFAULTS
)
def resize_nearest(call: Call, image: Array, size: Array) -> Array:
    shape = _new_shape(call, image, size)
    for axis in _SPACE:
        image = image.take(nearest_pixels(call.op, image.shape[axis], shape[axis]), axis)
    return image


@define("tf.ResizeBilinear", infer=_resized_type, flops=9)
@define(
    "tfl.resize_bilinear", infer=unless_quantized(_resized_type), flops=9, defaults=_LITE_DEFAULTS
)
def resize_bilinear(call: Call, image: Array, size: Array) -> Array:
    shape = _new_shape(call, image, size)
    image = working_floats(call, image) if call.op.dialect == "tfl" else working(image)
    if not is_float(image.dtype):
        image = image.astype(call.dtype())
    for axis in reversed(_SPACE):
        low, high, weight = neighbours(
            call.op, call.dtype(F32), image.shape[axis], shape[axis], axis
        )
        first = image.take(low, axis)
        image = first + (image.take(high, axis) - first) * weight
    return image


@define("tf.ResizeNearestNeighborGrad", infer=_resized_type, flops=1)
def resize_nearest_gradient(call: Call, dy: Array, size: Array) -> Array:
    shape, dy = _new_shape(call, dy, size), working(dy)
    for axis in _SPACE:
        dy = _added_at(dy, nearest_pixels(call.op, shape[axis], dy.shape[axis]), axis, shape[axis])
    return dy


@define("tf.ResizeBilinearGrad", infer=lambda op: op.operands[1].type, flops=9)
def resize_bilinear_gradient(call: Call, dy: Array, image: Array) -> Array:
    shape, dy = _new_shape(call, dy, np.array(image.shape[1:3])), working_floats(call, dy)
    for axis in _SPACE:
        size = shape[axis]
        low, high, weight = neighbours(call.op, call.dtype(F32), size, dy.shape[axis], axis)
        dy = _added_at(dy * (1 - weight), low, axis, size) + _added_at(
            dy * weight, high, axis, size
        )
    return dy
