"""What a gradient rule reads from its forward op: its settings, and which results are used."""

from __future__ import annotations

from collections.abc import Iterable

from irstep.ir.build import build
from irstep.ir.core import Op, Value


def set_like(forward: Op, settings: Iterable[str], name: str, *operands: Value) -> Op:
    """A new op `name`, with those of the attributes `settings` that `forward` has."""
    kept = {key: forward.attributes[key] for key in settings if key in forward.attributes}
    return build(name, operands, kept)


def is_used(dy: Value) -> bool:
    """False for the zeros that a rule gets as the dy of an unused result."""
    return dy.op is None or dy.op.block is not None or dy.op.name != "tf.ZerosLike"
