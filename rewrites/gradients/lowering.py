"""Makes each gradient rule an ordinary rule that turns one placeholder into real ops."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from irstep.ir.analysis.loops import WHILES
from irstep.ir.core import Op, Value
from irstep.ir.dialects import definitions
from irstep.ir.traits import Trait
from irstep.rewrites.rules.malformed import unreadable
from irstep.rewrites.rules.pattern import OpPattern, Var
from irstep.rewrites.rules.rule import (
    Builder,
    Condition,
    Failure,
    Match,
    Origin,
    Rule,
    formula_of,
    origin_of,
)

from .building.dialects import dialect_of, zeros_for
from .building.shaping import may_be_broadcast
from .callees import CALLERS
from .calls import CallGradients
from .gradient import Gradient
from .loops import loop_obstacle, reverse_turns, save_turns
from .maps import MAPS, map_back, map_obstacle
from .placeholder import PLACEHOLDER, SAVED, Placeholder, gradient_type, inputs_of

_NO_RULE = {
    **dict.fromkeys(Trait.LOOP.ops, "irstep differentiates only the while loops of tf and HLO"),
    "tf_executor.graph": "irstep differentiates only a graph of islands, with no Switch or Merge",
}


def lowering_rules(gradients: Mapping[str, Gradient]) -> list[Rule]:
    """A rule for each of `gradients`, and for each call, branch, map or loop besides."""
    calls = CallGradients(gradients)
    return [
        *(_lowering(name, gradient) for name, gradient in gradients.items()),
        *(_map_lowering(name, gradients) for name in MAPS if name not in gradients),
        *(_call_lowering(name, calls) for name in CALLERS if name not in gradients),
        *(
            rule
            for name in WHILES
            if name not in gradients
            for rule in _loop_rules(name, gradients)
        ),
    ]


def rule_name(op_name: str) -> str:
    return f"grad_{op_name.removeprefix('tf.')}"


def obstacle(op: Op, gradient: Gradient | None) -> str | None:
    """Why `gradient` cannot lower the placeholder `op`, if it cannot."""
    parts, name = Placeholder.of(op), str(op.attr("op"))
    if gradient is None and name not in (*CALLERS, *WHILES, *MAPS):
        return _NO_RULE.get(name, "there is no gradient rule for it")
    if "obstacle" in op.attributes:
        return str(op.attr("obstacle"))
    if parts is None:
        return "its forward op has been rewritten"
    for value in (*op.results, *parts.dys.values()):
        if gradient_type(value.type) is None:
            return f"the gradient would pass through a {value.type}"
    if gradient is None and name in MAPS:
        return map_obstacle(parts)
    if gradient is None:
        return (
            loop_obstacle(parts.forward) if name in WHILES and SAVED not in op.attributes else None
        )
    if gradient.origin.is_built_in and (reason := unreadable(parts.forward)):
        return reason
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
    dialect = dialect_of(parts.forward)
    return [parts.dys.get(r.index) or zeros_for(r, dialect) for r in parts.forward.results[:count]]


def _rule(
    name: str, gradient: Gradient | None, lower: Builder, formula: str, origin: Origin
) -> Rule:
    def covered(m: Match) -> bool | Failure:
        reason = obstacle(m.root, gradient)
        return bool(take_apart(m)) if reason is None else Failure(reason)

    conditions = (Condition(f"the rule covers this {name}", covered),)
    return Rule(
        rule_name(name),
        OpPattern((PLACEHOLDER,), None, {"op": name}, key="op"),
        conditions,
        lower,
        1,
        formula,
        origin,
    )


def _call_lowering(name: str, calls: CallGradients) -> Rule:
    def lower(m: Match) -> Sequence[Value]:
        parts = take_apart(m)
        dxs, call = calls.lower(m.editor, parts, [dx.type for dx in m.root.results]), parts.forward
        # The backward function runs the callee again, so a call that nothing else reads can go.
        if CALLERS[name].backward == "func.call" and all(y.user_count == 1 for y in call.results):
            m.editor.erase(call)
        return dxs

    return _rule(name, None, lower, formula_of(CallGradients.lower), origin_of(CallGradients.lower))


def _map_lowering(name: str, gradients: Mapping[str, Gradient]) -> Rule:
    def lower(m: Match) -> Sequence[Value]:
        return map_back(take_apart(m), gradients)

    return _rule(name, None, lower, formula_of(map_back), origin_of(map_back))


def _loop_rules(name: str, gradients: Mapping[str, Gradient]) -> list[Rule]:
    def save(m: Match) -> Sequence[Value]:
        return save_turns(m.editor, m.root, take_apart(m))

    def reverse(m: Match) -> Sequence[Value]:
        return reverse_turns(m.root, take_apart(m), gradients)

    first = _rule(name, None, save, formula_of(save_turns), origin_of(save_turns))
    second = _rule(name, None, reverse, formula_of(reverse_turns), origin_of(reverse_turns))
    unsaved = Condition("the loop saves nothing yet", lambda m: SAVED not in m.root.attributes)
    saved = Condition("the loop saves its turns", lambda m: SAVED in m.root.attributes)
    saving = f"save_{name.removeprefix('tf.')}"
    return [
        replace(first, name=saving, conditions=(*first.conditions, unsaved)),
        replace(second, conditions=(*second.conditions, saved)),
    ]


def _lowering(name: str, gradient: Gradient) -> Rule:
    def lower(m: Match) -> list[Value]:
        parts = take_apart(m)
        forward, inputs = parts.forward, inputs_of(parts.forward)
        given = gradient.derivative(forward, *all_dys(parts, gradient.takes))
        if not isinstance(given, list | tuple) or len(given) > len(inputs):
            raise TypeError("a gradient returns a list with at most one dx for each operand")
        definition, dialect = definitions().get(name), dialect_of(forward)
        results = []
        for index in parts.dx_for:
            if index >= len(given):
                raise TypeError(f"no dx is given for operand {index}; None says that it is zero")
            dx, operand = given[index], inputs[index]
            if dx is None:
                dx = zeros_for(operand, dialect)
            elif definition and definition.elementwise and may_be_broadcast(operand, inputs):
                dx = dialect.unbroadcast(dx, operand, forward.result)
            results.append(dx)
        return results

    return _rule(name, gradient, lower, gradient.formula, gradient.origin)
