"""Cuts a gradient step out of its module: the forward op, and the ops that give its dxs."""

from __future__ import annotations

from dataclasses import dataclass

from irstep.ir.analysis.extract import extract, free_values, in_text_order
from irstep.ir.core import Op, Value, captured_values
from irstep.ir.dialects import has
from irstep.ir.traits import Trait
from irstep.rewrites.check.cut import with_constants
from irstep.rewrites.gradients.placeholder import PLACEHOLDER, Placeholder, inputs_of
from irstep.rewrites.history.timeline import Timeline

_WHOLE_PATH_UP_TO = 400


@dataclass(frozen=True)
class GradientCut:
    """`forward` gives the op's results. `backward` takes the same inputs and then the dys, and
    gives a dx for each input in `varied`. `dy_for` lists the results that have a dy."""

    forward: Op
    backward: Op
    varied: tuple[int, ...]
    dy_for: tuple[int, ...]
    path: tuple[Op, Op] | None
    """Where a Select lies on the way: the whole forward function, and all that leads to this
    step's dys and dxs."""


def cut_gradient(timeline: Timeline) -> GradientCut | None:
    """None unless the current step lowered a placeholder."""
    step = timeline.current
    assert step is not None
    parts = Placeholder.of(step.matched[0]) if step.matched else None
    if parts is None or step.function is None:
        return None
    op, operands = parts.forward, inputs_of(parts.forward)
    replaced = dict(step.replaced)
    dxs = [replaced[result] for result in step.matched[0].results]
    varied = [operands[index] for index in parts.dx_for]
    added = [new for new in step.change.added if new.function is step.function]
    dys = list(dict.fromkeys(parts.dys.values()))
    helpers = with_constants(added, dxs, spare=[*varied, *dys, *op.results, *operands])
    constants = (value for value in operands if value not in varied)
    # The step may have erased the forward op, and its constants with it.
    with timeline.before():
        shared = with_constants([], list(constants))
    inputs = free_values([*shared, op])
    inputs += [value for value in varied if value not in inputs]
    backward_ops = [*shared, op, *(other for other in helpers if other not in (*shared, op))]
    extra = [value for value in free_values(backward_ops, dxs) if value not in (*inputs, *dys)]
    inputs += extra
    return GradientCut(
        extract([*shared, op], inputs, [op.results[index] for index in parts.dys]),
        extract(backward_ops, [*inputs, *parts.dys.values()], dxs),
        tuple(inputs.index(value) for value in varied),
        tuple(parts.dys),
        _path_through_select(step.function, dys, dxs),
    )


def _path_through_select(function: Op, dys: list[Value], dxs: list[Value]) -> tuple[Op, Op] | None:
    found: set[Op] = set()
    stack = [*dys, *dxs]
    while stack and len(found) <= _WHOLE_PATH_UP_TO:
        op = stack.pop().op
        if op is not None and op.block is not None and op not in found:
            found.add(op)
            stack += captured_values(op)
    names = {op.name for op in found}
    if stack or PLACEHOLDER in names or names.isdisjoint({"tf.Select", "tf.SelectV2"}):
        return None
    forward = next((op for op in _before(function) if function.symbol == f"{op.symbol}_grad"), None)
    if forward is None or forward.body.last is None:
        return None
    body = [op for op in forward.body if op is not forward.body.last]
    if len(body) > _WHOLE_PATH_UP_TO:
        return None
    return (
        extract(body, forward.body.arguments, forward.body.last.operands),
        extract(in_text_order(found), function.body.arguments, [dys[0], *dxs]),
    )


def _before(function: Op) -> list[Op]:
    return [op for op in function.block or () if has(op, Trait.FUNCTION) and op is not function]
