"""The gradient of HLO's map: a map for each dx, whose body holds placeholders."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from irstep.ir.build import build
from irstep.ir.core import Block, Op, Region, Value
from irstep.ir.traits import hlo
from irstep.ir.types import tensor

from .body import copy_unnamed
from .building.dialects import dialect_of
from .flow import Flow
from .gradient import Gradient
from .placeholder import Placeholder
from .skeleton import drop_unneeded, sweep

MAPS = hlo("map")


def map_obstacle(parts: Placeholder) -> str | None:
    op = parts.forward
    if not op.has_body or len(op.body.arguments) != len(op.operands):
        return "its body does not take its operands"
    return "its body reads a varied value from outside" if _reads_varied(parts) else None


def _reads_varied(parts: Placeholder) -> bool:
    op = parts.forward
    read = {value for inner in op.walk() if inner is not op for value in inner.operands}
    return any(index >= len(op.operands) or op.operands[index] in read for index in parts.dx_for)


def map_back(parts: Placeholder, rules: Mapping[str, Gradient]) -> Sequence[Value]:
    """dxᵢ = map(x, …, dy), over the backward form of the body"""
    op, dy = parts.forward, parts.dys[0]

    def dx(index: int) -> Op:
        body = Block([*(v.type for v in op.body.arguments), tensor((), dy.type.element)])
        forward, (y,) = copy_unnamed(op.body, body, body.arguments)
        wrt = [body.arguments[index]]
        flow, seeds = Flow(forward, wrt, rules, op), [(y, body.arguments[-1])]
        found = sweep(body, flow, seeds, wrt, dialect_of(op))
        body.append(build(f"{op.dialect}.return", found, types=[]))
        drop_unneeded(forward)
        types = [op.operands[index].type]
        return build(op.name, [*op.operands, dy], op.attributes, types, [Region([body])])

    return [dx(index).result for index in parts.dx_for]
