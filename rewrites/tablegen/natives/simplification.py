"""The helpers of StableHLO's simplification patterns."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

from irstep.ir.attributes import ArrayAttr, Attribute, DictAttr
from irstep.ir.core import Op, Value
from irstep.ir.editor import Editor
from irstep.ir.types import I64
from irstep.rewrites.rules.signatures import listing, table
from irstep.rewrites.tablegen.native import Site

from .homes import SIMPLIFICATION
from .mlir import integers

native = SIMPLIFICATION.native
_FRONTEND, _PAYLOAD = "mhlo.frontend_attributes", "xla_metadata_payload"


@native("m_AnyAttrOf", "m_AnyOf")
def any_of_two(*matchers: Callable[[object], object]) -> Callable[[object], bool]:
    return lambda thing: any(matcher(thing) for matcher in matchers)


@native("isIotaRange")
def counts_from_zero(numbers: tuple[int, ...]) -> bool:
    return list(numbers) == list(range(len(numbers)))


@native("convertToI64Array")
def as_array(attribute: Attribute) -> Attribute:
    return ArrayAttr(I64, tuple(integers(attribute)))


@native("getInvertedBroadcastDimensions")
def inverted(dims: Attribute) -> Attribute:
    order = integers(dims)
    return ArrayAttr(I64, tuple(map(order.index, range(len(order)))))


@native("getMergedBroadcastDimensions", "getMergedTransposePermutation")
def composed(order: Attribute, indices: Attribute) -> Attribute:
    numbers = integers(order)
    return ArrayAttr(I64, tuple(numbers[index] for index in integers(indices)))


@native("mergeDiscardableAttributes")
def merge_discardable(old: object, new: object, *, site: Site) -> bool:
    """Those of `old` win."""
    source, target = (each.op if isinstance(each, Value) else each for each in (old, new))
    if not isinstance(source, Op) or not isinstance(target, Op):
        return False
    for name, each in source.attributes.items():
        if name in _own_attributes(source.name):
            continue
        held = target.attributes.get(name)
        merged = each
        if name == _FRONTEND and isinstance(each, DictAttr) and isinstance(held, DictAttr):
            kept = {key: value for key, value in held.entries.items() if key == _PAYLOAD}
            merged = DictAttr(dict(sorted({**held.entries, **each.entries, **kept}.items())))
        if target.block is None:
            target.attributes = {**target.attributes, name: merged}
        elif merged != held:
            site.edits.append(partial(Editor.set_attribute, op=target, name=name, attribute=merged))
    return True


@cache
def _own_attributes(op_name: str) -> list[str]:
    found = (listing(title) for title, line in table().items() if line.startswith(f"{op_name} "))
    return [parameter.name for each in found if each for parameter in each.parameters]
