"""Builds the op that takes the root's place."""

from irstep.ir import Type, Value
from irstep.ir.build import AttributeLike, Operand, build
from irstep.rewrites.rules.rule import Match


def successor(
    m: Match, name: str, *operands: Operand, type: Type | None = None, **given: AttributeLike
) -> Value:
    """It has the root's type, device and `_` attributes, as TensorFlow's patterns keep those."""
    kept = {k: v for k, v in m.root.attributes.items() if k == "device" or k.startswith("_")}
    return build(name, operands, {**given, **kept}, [type or m.root.result.type]).result
