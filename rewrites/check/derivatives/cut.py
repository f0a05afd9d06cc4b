"""Cuts a gradient step out of its module: the forward op, and the ops that give its dxs."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from irstep.ir.analysis.extract import extract, free_values, in_text_order
from irstep.ir.analysis.loops import WHILES
from irstep.ir.analysis.state import is_resource
from irstep.ir.core import Op, Value, captured_values
from irstep.ir.dialects import has
from irstep.ir.traits import Trait, hlo
from irstep.rewrites.check.cut import with_constants
from irstep.rewrites.gradients.callees import CALLERS
from irstep.rewrites.gradients.maps import MAPS
from irstep.rewrites.gradients.placeholder import PLACEHOLDER, SAVED, Placeholder, inputs_of
from irstep.rewrites.history.timeline import Timeline

from .ends import make_probeable

_WHOLE_PATH_UP_TO = 400
_SELECTS = frozenset({"tf.Select", "tf.SelectV2", *hlo("select")})


class CutKind(enum.Enum):
    RULE = enum.auto()
    NESTED = enum.auto()
    """The gradient of a call, a conditional or a loop, which holds further placeholders."""
    SAVING = enum.auto()
    """A loop gained its tapes. `backward` is the new loop, which has to give the same results."""
    FOREIGN = enum.auto()
    """A whole function from elsewhere."""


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
    kind: CutKind = CutKind.RULE


def cut_gradient(timeline: Timeline) -> GradientCut | None:
    """None unless the current step lowered a placeholder."""
    step = timeline.current
    assert step is not None
    parts = Placeholder.of(step.matched[0]) if step.matched else None
    if parts is None or step.function is None:
        return None
    op, replaced, dys = parts.forward, dict(step.replaced), list(dict.fromkeys(parts.dys.values()))
    dxs = [replaced[result] for result in step.matched[0].results]
    # The step may have erased the forward op, with its constants and the ops within it.
    with timeline.before():
        operands = inputs_of(op)
        varied = [operands[index] for index in parts.dx_for]
        shared = with_constants([], [value for value in operands if value not in varied])
        inputs = free_values([*shared, op])
    inputs += [value for value in dict.fromkeys(varied) if value not in inputs]
    added = [new for new in step.change.added if new.function is step.function]
    helpers = with_constants(added, dxs, spare=[*varied, *dys, *op.results, *operands])
    heir = dxs[0].op
    saving = Placeholder.of(heir) if heir and SAVED in heir.attributes else None
    if saving is None:
        kept = [*shared, op] if op.block else shared
        backward_ops = [*kept, *(other for other in helpers if other not in (*shared, op))]
        given, outputs, ys = list(parts.dys.values()), dxs, [op.results[i] for i in parts.dys]
        kind = CutKind.NESTED if op.name in (*CALLERS, *WHILES, *MAPS) else CutKind.RULE
    else:
        backward_ops = [*shared, *(other for other in helpers if other not in (*shared, heir))]
        ys = [result for result in op.results if not is_resource(result.type)]
        given, outputs, kind = [], [saving.forward.results[y.index] for y in ys], CutKind.SAVING
    inputs += [
        value for value in free_values(backward_ops, outputs) if value not in (*inputs, *dys)
    ]
    with timeline.before():
        forward = extract([*shared, op], inputs, ys)
        is_outermost = kind is CutKind.RULE and op.block is step.function.body
    backward = extract(backward_ops, [*inputs, *given], outputs)
    make_probeable(forward, backward, inputs)
    path = _path_through_select(step.function, dys, dxs) if is_outermost else None
    numbers = tuple(inputs.index(value) for value in varied)
    return GradientCut(forward, backward, numbers, tuple(y.index for y in ys), path, kind)


def _path_through_select(function: Op, dys: list[Value], dxs: list[Value]) -> tuple[Op, Op] | None:
    found: set[Op] = set()
    stack = [*dys, *dxs]
    while stack and len(found) <= _WHOLE_PATH_UP_TO:
        op = stack.pop().op
        if op is not None and op.block is not None and op not in found:
            found.add(op)
            stack += captured_values(op)
    names = {op.name for op in found}
    if stack or PLACEHOLDER in names or names.isdisjoint(_SELECTS):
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
