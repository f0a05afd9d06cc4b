"""Declares the gradient of an HLO op, which is built as mhlo and respelled to suit the op."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from irstep.ir import Op, Value
from irstep.ir.dialects.access import constant_ints, ints_attr
from irstep.ir.traits import hlo
from irstep.rewrites.gradients.building.dialects import dialect_of
from irstep.rewrites.gradients.building.elements import is_complex
from irstep.rewrites.gradients.gradient import Derivative, Gradient, Gradients, Obstacle, wrapped
from irstep.rewrites.hlo.emit import static
from irstep.rewrites.rules.ops import chlo


def hlo_gradient(
    *names: str, wrt: Sequence[int] | None = None, unless: Obstacle | None = None
) -> Callable[[Derivative], Gradient]:
    """As `gradient`, for static shapes. A name with no dialect means StableHLO's and mhlo's."""
    ops = [full for name in names for full in ([name] if "." in name else hlo(name))]

    def obstacle(op: Op) -> str | None:
        types = [value.type for value in (*op.operands, *op.results)]
        if any(type_.static_shape is None for type_ in types):
            return "its shapes are not static"
        if any(type_.is_quantized for type_ in types):
            return "an operand is quantized"
        return unless(op) if unless else None

    def declare(derivative: Derivative) -> Gradient:
        def build(op: Op, *dys: Value) -> Gradients:
            if not any(result.type.size for result in op.results):
                return [None] * len(op.operands)
            dxs = derivative(op, *dys)
            dialect_of(op).finish(dxs)
            return dxs

        return wrapped(derivative, build, ops, None, wrt, obstacle)

    return declare


def shape(x: Value) -> tuple[int, ...]:
    return static(x.type)


def conj(x: Value) -> Value:
    return chlo.conj(x) if is_complex(x) else x


def inverse(order: Sequence[int]) -> list[int]:
    """The permutation that undoes `order`; for any distinct numbers, the one that sorts them."""
    return sorted(range(len(order)), key=order.__getitem__)


def settings_of(op: Op, first: int, *names: str) -> list[tuple[int, ...]]:
    """The attributes `names`; in an op's dynamic form, its constant operands from `first` on."""
    held = [constant_ints(value) or () for value in op.operands[first:]]
    return held or [ints_attr(op, name) for name in names]


def constant_from(first: int) -> Obstacle:
    def obstacle(op: Op) -> str | None:
        is_known = all(constant_ints(value) is not None for value in op.operands[first:])
        return None if is_known else "its sizes are not constants"

    return obstacle


def real_only(op: Op) -> str | None:
    return "its rule is for real numbers" if any(map(is_complex, op.operands)) else None


def combiner_of(op: Op, region: int = 0) -> str | None:
    """The name of the one op that a region applies to its two arguments, or `replace` if it
    gives the second. None for any other region, and for one that widens the elements."""
    block = op.regions[region].blocks[0]
    end, first, arguments = block.last, block.first, tuple(block.arguments)
    if end is None or first is None or len(arguments) != 2 or len(end.operands) != 1:
        return None
    if arguments[0].type.element != op.operands[0].type.element:
        return None
    if end.operands[0] is arguments[1]:
        return "replace"
    name = first.name.partition(".")[2]
    orders = (arguments,) if name == "subtract" else (arguments, arguments[::-1])
    return name if end.operands[0].op is first and first.operands in orders else None


def combines_by(*names: str, region: int = 0) -> Obstacle:
    def obstacle(op: Op) -> str | None:
        found = combiner_of(op, region)
        if found not in names:
            return f"its body is not one of these alone: {', '.join(names)}"
        return real_only(op) if found in ("maximum", "minimum") else None

    return obstacle
