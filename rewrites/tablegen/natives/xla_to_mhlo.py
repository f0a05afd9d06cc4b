"""The helpers of the legalization from tf to mhlo: StableHLO's, with what they give respelled."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from irstep.ir.attributes import ArrayAttr, Attribute, ListAttr
from irstep.ir.build import build
from irstep.ir.core import Value
from irstep.ir.terms.attributes import DimensionNumbers, EnumAttr
from irstep.ir.types import I64, tensor

from . import hlo, xla_protos
from .homes import TO_MHLO
from .mlir import integers, vector

_RESPELLED: dict[str, Callable[..., Attribute]] = {
    "ConvertAxisAttr": hlo.positive_axes,
    "GetInnerDimFromValue": hlo.last_dim,
    "SliceDenseIntElementsAttrColumn2D": hlo.column,
    "GetInteriorPadding": hlo.no_interior_padding,
    "GetPrecisionConfig": hlo.default_precision,
    "TFSliceSizes2HLOSliceSizes": hlo.explicit_sizes,
    "GetDotDimNumsAttr": xla_protos.dot_dimensions,
    "GetGatherDimNumsAttr": xla_protos.gather_dimensions,
    "GetPrecisionConfigAttr": xla_protos.precisions,
}


def _in_mhlo(attribute: Attribute) -> Attribute:
    if isinstance(attribute, ArrayAttr):
        return vector(integers(attribute), I64)
    if isinstance(attribute, ListAttr):
        return ListAttr(tuple(map(_in_mhlo, attribute.items)))
    assert isinstance(attribute, EnumAttr | DimensionNumbers)
    return replace(attribute, dialect="mhlo")


@TO_MHLO.native("CastValueToI64")
def cast_to_i64(value: Value) -> Value:
    return build("mhlo.convert", [value], types=[tensor(value.type.shape, I64)]).result


def _declare(name: str) -> None:
    TO_MHLO.native(name)(lambda *given: _in_mhlo(_RESPELLED[name](*given)))


for _name in _RESPELLED:
    _declare(_name)
