"""Runs any op on quantized tensors: dequantizes, runs the float kernel, and quantizes again."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dialects.access import bool_attr
from irstep.ir.dialects.definition import Quantized
from irstep.ir.dialects.nn.operands import round_half_away
from irstep.ir.dialects.runtime import Call, Datum, UnsupportedError
from irstep.ir.elements import TF_STORAGE, Array
from irstep.ir.terms.quantized import uniform_of
from irstep.ir.types import F32, F64, Type

from .grid import Grid
from .integer import INTEGER_KERNELS, WEIGHTED_SUMS
from .twins import in_floats

_HYBRID = ("tfl.fully_connected", "tfl.conv_2d", "tfl.depthwise_conv_2d", "tfl.batch_matmul")


def takes_storage(op: Op, allowed: Quantized) -> bool:
    """Whether the op's own kernel can be given its operands as they are stored. Storage integers
    may only be copied, and only between tensors that read them alike."""
    sides = [
        {v.type.element for v in side if v.type.is_quantized} for side in (op.operands, op.results)
    ]
    if allowed is not Quantized.NOTHING:
        sides = [{each for each in side if each not in TF_STORAGE} for side in sides]
    found = sides[0] | sides[1]
    uniform = uniform_of(next(iter(found))) if len(found) == 1 and all(sides) else None
    is_plain = op.attr("fused_activation_function", "NONE") == "NONE"
    return not found or (
        allowed is Quantized.COPY and is_plain and uniform is not None and uniform.axis is None
    )


def run_quantized(call: Call, operands: Sequence[Datum]) -> Sequence[Datum]:
    op = call.op
    values = [*op.operands, *op.results]
    inner = (a for region in op.regions for block in region.blocks for a in block.arguments)
    if any(argument.type.is_quantized for argument in inner):
        raise UnsupportedError(f"{op.name} with a region on quantized types is unsupported")
    grids = {value: Grid.of(value.type) for value in values if value.type.is_quantized}
    kernel = INTEGER_KERNELS.get(op.name) if call.rounding is None else None
    if kernel is not None and len(op.results) == 1 and op.result in grids:
        exact = kernel(call, operands, [grids[value] for value in values if value in grids])
        if exact is not None:
            return [exact]
    if op.name in WEIGHTED_SUMS and sum(value in grids for value in op.operands) == 3:
        # LiteRT adds a bias as it is stored, so its scale is that of the products.
        x, weights, bias = (value for value in op.operands if value.type.is_quantized)
        grids[bias] = _like_products(grids[x], grids[weights], grids[bias])
    element = _expressed([value.type for value in grids])
    dtype = call.dtype(element)
    reals = [
        grids[value].real(np.asarray(datum), dtype) if value in grids else datum
        for value, datum in zip(op.operands, operands, strict=True)
    ]
    if op.name in _HYBRID and op.operands[0] not in grids and op.operands[1] in grids:
        reals[0] = _dynamic_range(call, np.asarray(reals[0]), grids[op.operands[1]])
    return [
        grids[value].stored(call, np.asarray(real)) if value in grids else real
        for value, real in zip(op.results, in_floats(call, reals, element), strict=True)
    ]


def _like_products(x: Grid, weights: Grid, bias: Grid) -> Grid:
    scales = x.scales * weights.scales
    return Grid(
        scales, np.zeros(scales.shape), 0 if scales.size > 1 else None, bias.lowest, bias.highest
    )


def _expressed(types: Sequence[Type]) -> Type:
    """f32 does not hold every step of a 32-bit storage type."""
    uniforms = [uniform for type_ in types if (uniform := uniform_of(type_))]
    is_fine = any(u.storage.bits > 16 or u.expressed == F64 for u in uniforms)
    return F64 if is_fine else F32


def _dynamic_range(call: Call, x: Array, weights: Grid) -> Array:
    """With float inputs and quantized weights, LiteRT rounds each row or image to 8 bits as it
    runs, on a grid of that row's own."""
    op = call.op
    is_image = "conv" in op.name
    is_shifted = bool_attr(op, "asymmetric_quantize_inputs", False)
    is_shifted = weights.axis is not None if is_image else is_shifted
    depth = (op.operands[1].type.shape or (None,))[-1] if "fully" in op.name else x.shape[-1]
    rows = x.reshape(x.shape[0], -1) if is_image else x.reshape(-1, depth or x.shape[-1])
    low, high = rows.min(1, keepdims=True, initial=0), rows.max(1, keepdims=True, initial=0)
    scales = (high - low) / 255 if is_shifted else np.maximum(high, -low) / 127
    scales = np.where(scales > 0, scales, 1).astype(x.dtype)
    zeros = round_half_away(-128 - low / scales) if is_shifted else 0
    steps = rows / scales + zeros
    if call.rounding is None:
        steps = np.clip(round_half_away(steps), -128, 127)
    else:
        steps = call.rounding(op, steps, -129, 128)
    return np.asarray((steps - zeros) * scales, x.dtype).reshape(x.shape)
