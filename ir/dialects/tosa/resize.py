"""Resizing an image, by ratios of integers."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import enum_attr
from irstep.ir.dialects.nn.operands import of_rank, sizes_in
from irstep.ir.dialects.runtime import Call
from irstep.ir.elements import Array
from irstep.ir.types import Dim, Shape

from .declare import first_shape, held, product_of, stating, tosa_op


def _resized(size: Dim, up: Dim, down: Dim, offset: Dim, border: Dim) -> Dim:
    if size is None or up is None or down is None or offset is None or border is None:
        return None
    return ((size - 1) * up - offset + border) // down + 1


def _resized_shape(op: Op) -> Shape:
    image = of_rank(first_shape(op), 4, "the input")
    scale, offset, border = (
        held(v, n) or () for v, n in zip(op.operands[1:], (4, 2, 2), strict=True)
    )
    return image[0], *map(_resized, image[1:3], scale[::2], scale[1::2], offset, border), image[3]


def _is_bilinear(op: Op) -> bool:
    return enum_attr(op, "mode", ("BILINEAR", "NEAREST_NEIGHBOR")) == "BILINEAR"


def _flops(op: Op) -> int | None:
    """Three blends of two products and a sum."""
    return product_of([9, op.result.type.size]) if _is_bilinear(op) else 0


@tosa_op("resize", infer=stating(_resized_shape), flops=_flops)
def resize(call: Call, x: Array, scale: Array, offset: Array, border: Array) -> Array:
    """A blend of integers is not divided by the numerators of the scale."""
    ratios = sizes_in(scale, 4, least=1)
    for axis in (2, 1):
        up, down = ratios[2 * axis - 2 : 2 * axis]
        size, start = x.shape[axis], int(offset[axis - 1])
        count = _resized(size, up, down, start, int(border[axis - 1])) or 0
        call.reserve((*x.shape[:axis], count, *x.shape[axis + 1 :]), call.dtype())
        whole, part = np.divmod(np.arange(count) * down + start, up)
        if not _is_bilinear(call.op):
            x = x.take(whole + (2 * part >= up), axis, mode="clip")
            continue
        before, after = (x.take(whole + n, axis, mode="clip") for n in (0, 1))
        weight = part.reshape(-1, *[1] * (3 - axis))
        if x.dtype.kind == "f":
            weight, up = (weight / up).astype(x.dtype), 1
        is_copy = size == 1 and x.dtype.kind == "f"
        x = before if is_copy else before * (up - weight) + after * weight
    return x
