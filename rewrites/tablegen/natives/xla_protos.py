"""The helpers that read XLA's dimension numbers, which tf ops hold as protocol buffers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from irstep.ir.attributes import Attribute, ListAttr, StringAttr
from irstep.ir.terms.attributes import DimensionNumbers, EnumAttr
from irstep.rewrites.tablegen.native import native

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
_VARINT, _PACKED = 0, 2


def _varint(data: list[int]) -> int:
    """Takes one from the front of `data`."""
    number = shift = 0
    while (byte := data.pop(0)) & 0x80:
        number, shift = number | (byte & 0x7F) << shift, shift + 7
    return number | byte << shift


def _fields(attribute: StringAttr) -> Mapping[int, list[int]]:
    """The integers of each field. Raises IndexError or ValueError if the message is broken."""
    data = list(attribute.value.encode("utf-8", "surrogateescape"))
    found = defaultdict[int, list[int]](list)
    while data:
        number, kind = divmod(_varint(data), 8)
        if number == 0 or kind not in (_VARINT, _PACKED):
            raise ValueError("a field is not of integers")
        first = _varint(data)
        packed = [data.pop(0) for _ in range(first)] if kind == _PACKED else []
        found[number] += [first] if kind == _VARINT else []
        while packed:
            found[number].append(_varint(packed))
    return found


def _lists(attribute: StringAttr, names: Mapping[int, str]) -> dict[str, list[int]]:
    found = _fields(attribute)
    return {name: found[number] for number, name in names.items()}


@native("HasValidGatherDims", "HasValidDotDims", "HasValidPrecisionConfig")
def is_a_message(attribute: StringAttr) -> bool:
    try:
        _fields(attribute)
    except (IndexError, ValueError):
        return False
    return True


@native("GetDotDimNumsAttr")
def dot_dimensions(attribute: StringAttr) -> Attribute:
    return DimensionNumbers("stablehlo", "dot", _lists(attribute, _DOT))


@native("GetGatherDimNumsAttr")
def gather_dimensions(attribute: StringAttr) -> Attribute:
    last = dict(zip(["index_vector_dim"], _fields(attribute)[_INDEX_VECTOR_DIM][-1:], strict=False))
    return DimensionNumbers("stablehlo", "gather", {**_lists(attribute, _GATHER), **last})


@native("GetPrecisionConfigAttr")
def precisions(attribute: StringAttr) -> Attribute:
    cases = (_PRECISIONS[number] for number in _fields(attribute)[1])
    return ListAttr(tuple(EnumAttr("stablehlo", "precision", case) for case in cases))
