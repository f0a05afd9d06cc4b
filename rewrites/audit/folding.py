"""Tells which programs a compiler's own folders would change before any pattern is tried."""

from __future__ import annotations

from irstep.ir.core import Op
from irstep.ir.dialects import has
from irstep.ir.dialects.access import constant_attr, constant_ints, ints_attr
from irstep.ir.traits import Trait, hlo

_RESIZING = frozenset(
    {
        *(f"tf.{name}" for name in ("Reshape", "BroadcastTo", "Tile", "Squeeze", "Slice", "Cast")),
        *(f"tfl.{name}" for name in ("reshape", "broadcast_to", "squeeze", "slice", "cast")),
        *hlo("reshape", "slice", "convert"),
    }
)
"""These do nothing where the type stays."""


def count_foldable(function: Op) -> int:
    """The folders are C++, and no part of a `.td` file."""
    return sum(_is_foldable(op) for op in function.body if op.operands and op.results)


def _is_foldable(op: Op) -> bool:
    first = op.operands[0].type
    if all(value.op is not None and constant_attr(value.op) for value in op.operands):
        return has(op, Trait.PURE)
    if op.name in ("tf.Transpose", "tfl.transpose", *hlo("transpose")):
        order = constant_ints(op.operands[1]) if op.operands[1:] else ints_attr(op, "permutation")
        return order is not None and list(order) == sorted(order)
    is_idle = op.name in _RESIZING and op.results[0].type == first
    return first.static_shape is not None and (is_idle or has(op, Trait.MEASURE))
