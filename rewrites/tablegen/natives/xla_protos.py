"""The helpers that read XLA's dimension numbers, which tf ops hold as protocol buffers."""

from __future__ import annotations

from collections.abc import Mapping

from irstep.ir.attributes import Attribute, ListAttr, StringAttr
from irstep.ir.terms.attributes import DimensionNumbers, EnumAttr
from irstep.ir.terms.messages import integer_fields

from .homes import TO_HLO, TO_STABLEHLO

native = TO_STABLEHLO.native
_PRECISIONS = ("DEFAULT", "HIGH", "HIGHEST")
_DOT = {
    3: "lhs_batching_dimensions",
    4: "rhs_batching_dimensions",
    1: "lhs_contracting_dimensions",
    2: "rhs_contracting_dimensions",
}
_GATHER = {
    1: "offset_dims",
    2: "collapsed_slice_dims",
    5: "operand_batching_dims",
    6: "start_indices_batching_dims",
    3: "start_index_map",
}
_INDEX_VECTOR_DIM = 4


def _lists(attribute: StringAttr, names: Mapping[int, str]) -> dict[str, list[int]]:
    found = integer_fields(attribute.value)
    return {name: found[number] for number, name in names.items()}


@TO_HLO.native("HasValidGatherDims", "HasValidDotDims", "HasValidPrecisionConfig")
def is_a_message(attribute: StringAttr) -> bool:
    try:
        integer_fields(attribute.value)
    except (IndexError, ValueError):
        return False
    return True


@native("GetDotDimNumsAttr")
def dot_dimensions(attribute: StringAttr) -> Attribute:
    return DimensionNumbers("stablehlo", "dot", _lists(attribute, _DOT))


@native("GetGatherDimNumsAttr")
def gather_dimensions(attribute: StringAttr) -> Attribute:
    given = integer_fields(attribute.value)[_INDEX_VECTOR_DIM]
    last = {"index_vector_dim": given[-1]} if given else {}
    return DimensionNumbers("stablehlo", "gather", {**_lists(attribute, _GATHER), **last})


@native("GetPrecisionConfigAttr")
def precisions(attribute: StringAttr) -> Attribute:
    cases = (_PRECISIONS[number] for number in integer_fields(attribute.value)[1])
    return ListAttr(tuple(EnumAttr("stablehlo", "precision", case) for case in cases))
