"""`grad.vjp`: the op that stands for a forward op's gradient until a rule lowers it.

Its operands are the forward op's inputs, its results, and a dy for each result in `dy_for`.
It gives a dx for each input in `dx_for`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from irstep.ir.analysis.state import is_resource
from irstep.ir.build import AttributeLike, build
from irstep.ir.core import Op, Value, captured_values
from irstep.ir.dialects.access import int_attr, ints_attr
from irstep.ir.types import F32, ComplexType, HandleType, Type, tensor

from .callees import received

PLACEHOLDER = "grad.vjp"
SAVED = "saved"
"""On the placeholder of a loop that saves its turns: the carried values that it saves."""
_BARE_RESOURCE = HandleType("tf_type.resource")
_READS = frozenset({"tf.ReadVariableOp", "tf.ResourceGather", "tf.ResourceGatherNd"})
_PASSES = frozenset({"tf.Identity", "tf.IdentityN"})


def gradient_type(type_: Type) -> Type | None:
    """The type of a value's gradient; None if it carries none. A variable's is its value's."""
    element = type_.element
    if isinstance(element, HandleType):
        if not is_resource(type_):
            # A tensor list has a gradient, which is a list too.
            holds_floats = not element.subtypes or element.subtypes[0].is_float
            return type_ if holds_floats else None
        return gradient_type(element.subtypes[0]) if element.subtypes else tensor(None, F32)
    return type_ if type_.is_float or isinstance(element, ComplexType) else None


def dx_type(value: Value) -> Type | None:
    """`gradient_type`, where a variable whose type does not say what it holds is as it is read."""
    if value.type.element == _BARE_RESOURCE and (element := _element_read(value)) is not None:
        return gradient_type(tensor(None, element))
    return gradient_type(value.type)


def _element_read(variable: Value) -> Type | None:
    handles, seen = [variable], {variable}
    while handles:
        for user, index in handles.pop().uses:
            if user.name in _READS:
                return user.result.type.element
            passed = [user.results[index]] if user.name in _PASSES else received(user, index)
            handles += [value for value in passed if value not in seen]
            seen.update(passed)
    return None


def inputs_of(op: Op) -> list[Value]:
    """An op's operands, then the values that its regions take from outside."""
    if not op.regions:
        return list(op.operands)
    return [*op.operands, *(value for value in captured_values(op) if value not in op.operands)]


def make_placeholder(
    forward: Op,
    dys: Mapping[int, Value],
    dx_for: Sequence[int],
    obstacle: str | None,
    hidden: Sequence[Value] = (),
) -> Op:
    """`hidden` are further inputs, which reach `forward` through a variable. No rule can give
    their dx, so they come only with an `obstacle`."""
    inputs = [*inputs_of(forward), *hidden]
    attributes: dict[str, AttributeLike] = {
        "op": forward.name,
        "inputs": len(inputs),
        "dy_for": list(dys),
        "dx_for": list(dx_for),
    }
    if obstacle is not None:
        attributes["obstacle"] = obstacle
    types = [dx_type(inputs[index]) or inputs[index].type for index in dx_for]
    op = build(PLACEHOLDER, [*inputs, *forward.results, *dys.values()], attributes, types)
    op.location = forward.location
    return op


@dataclass(frozen=True)
class Placeholder:
    """A `grad.vjp`, taken apart."""

    forward: Op
    dys: Mapping[int, Value]
    dx_for: tuple[int, ...]

    @staticmethod
    def of(op: Op) -> Placeholder | None:
        """None for any other op, and once a rule has rewritten the forward op away."""
        if op.name != PLACEHOLDER:
            return None
        inputs, dy_for = int_attr(op, "inputs"), ints_attr(op, "dy_for")
        forward = op.operands[inputs].op if inputs < len(op.operands) else None
        if forward is None or forward.name != op.attr("op"):
            return None
        dys = dict(zip(dy_for, op.operands[-len(dy_for) :], strict=False))
        return Placeholder(forward, dys, ints_attr(op, "dx_for"))
