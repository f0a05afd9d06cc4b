"""The pieces that tfl ops are built from: i32 attributes and operands, and layout changes."""

from collections.abc import Mapping, Sequence

from irstep.ir import I32, Value, constant, tensor
from irstep.ir.attributes import IntAttr, UnitAttr
from irstep.ir.build import AttributeLike, Operand, build
from irstep.ir.dialects.access import constant_of
from irstep.rewrites.rules.ops import tfl
from irstep.rewrites.rules.rule import Match


def i32(number: int) -> IntAttr:
    return IntAttr(number, I32)


def indices(values: Sequence[int] | Sequence[Sequence[int]]) -> Value:
    return constant(values, I32, "tfl")


def no_bias() -> Value:
    return build("tfl.no_value", (), {"value": UnitAttr()}).result


def narrowed(value: Value) -> Value:
    """TFLite takes axes and sizes as i32."""
    if value.type.element == I32:
        return value
    known = constant_of(value)
    if known is not None:
        return constant(known, I32, "tfl")
    return tfl.cast(value, type=tensor(value.type.shape, I32))


def transposed(value: Value, order: Sequence[int]) -> Value:
    shape = value.type.shape
    moved = None if shape is None else [shape[axis] for axis in order]
    return tfl.transpose(value, indices(order), type=tensor(moved, value.type.element))


def in_place_of(
    m: Match,
    name: str,
    operands: Sequence[Operand],
    attributes: Mapping[str, AttributeLike] | None = None,
) -> tuple[Value, ...]:
    """The results of the op `tfl.name`, which have the types of the root's."""
    types = [result.type for result in m.root.results]
    return build(f"tfl.{name}", operands, attributes, types).results
