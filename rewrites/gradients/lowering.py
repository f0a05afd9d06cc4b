"""Makes each gradient rule an ordinary rule that turns one placeholder into real ops."""

from __future__ import annotations

from collections.abc import Mapping

from ...ir.core import Op, Value
from ...ir.dialects import definitions
from ..declaration import Condition, Failure, Match, Rule
from ..pattern import Var, any_op
from .gradient import Gradient
from .placeholder import PLACEHOLDER, Placeholder, inputs_of
from .shaping import may_be_broadcast, unbroadcast, zeros_like


def lowering_rules(gradients: Mapping[str, Gradient]) -> list[Rule]:
    return [_lowering(name, gradient) for name, gradient in gradients.items()]


def rule_name(op_name: str) -> str:
    return f"grad_{op_name.removeprefix('tf.')}"


def obstacle(op: Op, gradient: Gradient | None) -> str | None:
    """Why `gradient` cannot lower the placeholder `op`, if it cannot."""
    parts = Placeholder.of(op)
    if gradient is None:
        return "there is no gradient rule for it"
    if parts is None:
        return "its forward op has been rewritten"
    if "obstacle" in op.attributes:
        return str(op.attr("obstacle"))
    if gradient.takes is not None and max(parts.dys) >= gradient.takes:
        return f"its rule has no gradient for result {max(parts.dys)}"
    return gradient.unless(parts.forward) if gradient.unless else None


def take_apart(m: Match) -> Placeholder:
    """The matched placeholder. Its forward op joins the match, and its values the bindings."""
    parts = Placeholder.of(m.root)
    assert parts is not None
    if parts.forward not in m.ops:
        m.ops.append(parts.forward)
        for stem, values in (("x", parts.forward.operands), ("y", parts.forward.results[:1])):
            for index, value in enumerate(values):
                m.bindings[Var(f"{stem}{index}" if len(values) > 1 else stem)] = value
        for index, dy in parts.dys.items():
            m.bindings[Var(f"dy{index}" if index else "dy")] = dy
    return parts


def all_dys(parts: Placeholder, count: int | None = None) -> list[Value]:
    """A dy for each of the first `count` results: zeros where the result is unused."""
    return [parts.dys.get(r.index) or zeros_like(r) for r in parts.forward.results[:count]]


def _lowering(name: str, gradient: Gradient) -> Rule:
    def covered(m: Match) -> bool | Failure:
        reason = obstacle(m.root, gradient)
        return bool(take_apart(m)) if reason is None else Failure(reason)

    def lower(m: Match) -> list[Value]:
        parts = take_apart(m)
        forward, inputs = parts.forward, inputs_of(parts.forward)
        given = gradient.derivative(forward, *all_dys(parts, gradient.takes))
        if not isinstance(given, list | tuple) or len(given) > len(inputs):
            raise TypeError("a gradient returns a list with at most one dx for each operand")
        definition = definitions().get(name)
        results = []
        for index in parts.dx_for:
            if index >= len(given):
                raise TypeError(f"no dx is given for operand {index}; None says that it is zero")
            dx, operand = given[index], inputs[index]
            if dx is None:
                dx = zeros_like(operand)
            elif definition and definition.elementwise and may_be_broadcast(operand, inputs):
                dx = unbroadcast(dx, operand, forward.result)
            results.append(dx)
        return results

    return Rule(
        rule_name(name),
        any_op(PLACEHOLDER, op=name),
        (Condition(f"the rule covers this {name}", covered),),
        lower,
        1,
        gradient.formula,
        gradient.origin,
    )
