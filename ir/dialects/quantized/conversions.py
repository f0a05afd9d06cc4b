"""Ops that turn floats into quantized tensors and back, or that only note a calibrated range."""

from __future__ import annotations

import numpy as np

from irstep.ir.core import Op
from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects.access import type_attr
from irstep.ir.dialects.definition import InvalidOpError, Quantized, define
from irstep.ir.dialects.runtime import Call, Datum
from irstep.ir.dialects.shapes import same_type, stated_types
from irstep.ir.elements import Array
from irstep.ir.terms.quantized import CalibratedType, uniform_of
from irstep.ir.traits import Trait, quant
from irstep.ir.types import F32, Type, tensor

from .grid import Grid
from .integer import requantized


def _quantized_type(op: Op) -> Type | None:
    if "qtype" not in op.attributes:
        return None
    qtype = type_attr(op, "qtype")
    return tensor(op.operands[0].type.shape, qtype.element) if qtype.is_quantized else None


def _is_real(type_: Type) -> bool:
    return type_.is_float or isinstance(type_.element, CalibratedType)


def _real(call: Call, stored: Array) -> Array:
    type_ = call.op.operands[0].type
    uniform = uniform_of(type_)
    expressed = call.dtype(uniform.expressed if uniform else F32)
    return stored if _is_real(type_) else Grid.of(type_).real(stored, expressed)


@define(*sorted(Trait.QUANTIZE.ops), infer=_quantized_type, flops=4, quantized=Quantized.ANYTHING)
def quantize(call: Call, x: Array) -> Array:
    source, target = call.op.operands[0].type, call.op.result.type
    if _is_real(target):
        return _real(call, x)
    if call.op.dialect == "tfl" and call.rounding is None and not _is_real(source):
        grids = Grid.of(source), Grid.of(target)
        if grids[0].axis is None and grids[1].axis is None:
            return requantized(x, *grids)
    return Grid.of(target).stored(call, _real(call, x))


def _dequantized_type(op: Op) -> Type | None:
    source = op.operands[0].type
    if op.dialect == "tfl":
        return tensor(source.shape, F32)
    uniform = uniform_of(source)
    return None if uniform is None else tensor(source.shape, uniform.expressed)


define(
    *sorted(Trait.DEQUANTIZE.ops), infer=_dequantized_type, flops=2, quantized=Quantized.ANYTHING
)(_real)


@define(*quant("scast"), infer=stated_types, quantized=Quantized.ANYTHING)
def storage_cast(call: Call, x: Array) -> Array:
    """The bits stay, so a signless integer may become an unsigned storage type."""
    return np.rint(x) if x.dtype.kind == "f" and not call.op.result.type.is_quantized else x


@define(*sorted(Trait.STATISTICS.ops), infer=same_type, elementwise=True)
def statistics(call: Call, x: Array) -> Array:
    return x


def calibrated_range(op: Op) -> tuple[float, float]:
    """That of an op with the trait STATISTICS."""
    held = op.attributes.get("layerStats")
    if not isinstance(held, ElementsAttr) or held.type.size != 2:
        raise InvalidOpError(f"layerStats of {op.name} needs to hold two numbers")
    low, high = held.array().astype(np.float64).reshape(-1).tolist()
    return low, high


@define("tfl.custom_tf", infer=stated_types)
def custom_tf(call: Call, *operands: Datum) -> list[Datum]:
    """Its region stays in floats when the converter quantizes the op."""
    return call.run(call.op.regions[0], operands)
