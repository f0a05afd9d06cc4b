"""Tells where a compiler's own C++ would take a match away, or mend what a pattern built."""

from __future__ import annotations

from irstep.ir.core import Op, Value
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


def is_foldable(op: Op) -> bool:
    """The folders are C++, and no part of a `.td` file."""
    if not op.operands or not op.results:
        return False
    first = op.operands[0].type
    if all(map(_is_constant, op.operands)):
        return has(op, Trait.PURE)
    if op.name in ("tf.Transpose", "tfl.transpose", *hlo("transpose")):
        order = constant_ints(op.operands[1]) if op.operands[1:] else ints_attr(op, "permutation")
        return order is not None and list(order) == sorted(order)
    is_idle = op.name in _RESIZING and op.results[0].type == first
    return first.static_shape is not None and (is_idle or has(op, Trait.MEASURE))


def becomes_a_bias(op: Op) -> bool:
    """TFLite fuses it into the layer before it, and a wrong type of its own is then gone."""
    if op.name not in ("tfl.add", "tfl.sub") or not _is_constant(op.operands[1]):
        return False
    layer = _own_layer(op)
    return layer is not None and layer.attr("fused_activation_function") == "NONE"


def restores_a_batch(op: Op) -> bool:
    """TFLite drops such a reshape at once, and sets `keep_num_dims` on the layer before it."""
    if op.name != "tfl.reshape" or (layer := _own_layer(op)) is None:
        return False
    given, made = layer.operands[0].type.static_shape, op.result.type.static_shape
    return bool(given and made and given[:-1] == made[:-1])


def _own_layer(op: Op) -> Op | None:
    """The fully connected layer that gives the first operand to this op alone."""
    value = op.operands[0]
    is_layer = value.op is not None and value.op.name == "tfl.fully_connected"
    return value.op if is_layer and value.user_count == 1 else None


def _is_constant(value: Value) -> bool:
    return value.op is not None and constant_attr(value.op) is not None
