"""What the scalar body of a structured op does, as far as that lets it run on whole arrays."""

from __future__ import annotations

from dataclasses import dataclass

from irstep.ir.core import Op, Value
from irstep.ir.dialects import has
from irstep.ir.dialects.hlo.computation import region_ops
from irstep.ir.dialects.memory.combining import UFUNCS
from irstep.ir.dialects.memory.lanes import is_lanewise
from irstep.ir.dialects.upstream.undefined import PROMISES, flags_of
from irstep.ir.traits import Trait


@dataclass(frozen=True)
class Fold:
    """A body that yields `kind(output, term)`, where `ops` make the term without the output.
    For a sum of products, `product` is the op that gives the term, and is not among `ops`."""

    kind: str
    term: Value
    ops: list[Op]
    product: Op | None


@dataclass(frozen=True)
class Body:
    """`loaded` are the buffers that it reads by itself."""

    is_lanewise: bool
    fold: Fold | None
    loaded: list[Value]


def body_of(op: Op) -> Body:
    ops = region_ops(op)
    lanewise = all(map(is_lanewise, ops))
    loaded = [each.operands[0] for each in ops if has(each, Trait.LOAD)]
    return Body(lanewise, _fold(op, ops) if lanewise else None, loaded)


def _fold(op: Op, ops: list[Op]) -> Fold | None:
    *others, end = ops
    last = end.operands[0].op if len(end.operands) == 1 else None
    if last is None or last not in others or last.dialect != "arith" or not op.body.arguments:
        return None
    kind, total = last.name.removeprefix("arith."), op.body.arguments[-1]
    if kind not in UFUNCS or total.uses not in ([(last, 0)], [(last, 1)]):
        return None
    term = last.operands[last.operands[0] is total]
    if not last.result.has_one_use or any(flags_of(each) & PROMISES for each in ops):
        return None
    maker = term.op if term.op in others and term.has_one_use else None
    is_sum = kind in ("addf", "addi") and maker and maker.name in ("arith.mulf", "arith.muli")
    product = maker if is_sum else None
    return Fold(kind, term, [each for each in others if each not in (last, product)], product)
