"""Common subexpressions: an op gives way to an equal one that comes before it in its block."""

from irstep.ir import Op, Value
from irstep.ir.analysis.twins import earlier_twin
from irstep.ir.dense import ElementsAttr
from irstep.ir.dialects import definitions, has
from irstep.ir.traits import Trait
from irstep.rewrites.rules.pattern import any_op
from irstep.rewrites.rules.rule import Failure, Match, UnknownError, condition, rule


@condition("the op is pure and has no regions")
def is_mergeable(m: Match) -> bool | Failure:
    op = m.root
    definition = definitions().get(op.name)
    if op.regions or not op.results:
        return Failure(f"{op.name} has {'regions' if op.regions else 'no result'}")
    if definition is None or op.opaque:
        return _undecided(op, f"the effects of {op.name} are not known")
    if not has(op, Trait.PURE):
        return Failure(f"{op.name} has effects")
    # Two elided constants read alike, whatever they held.
    if any(isinstance(value, ElementsAttr) and value.elided for value in op.attributes.values()):
        return Failure("its values were elided, so no other op is known to equal it")
    return True


def _undecided(op: Op, reason: str) -> Failure:
    """What is not known blocks a merge only where there is an op to merge with."""
    if earlier_twin(op) is None:
        return Failure(f"{reason}, and no equal op comes before it")
    raise UnknownError(reason)


@condition("an equal op comes before it", screen=earlier_twin)
def has_twin(m: Match) -> bool | Failure:
    return earlier_twin(m.root) is not None or Failure(
        f"no earlier {m.root.name} in the block has the same operands, attributes and types"
    )


@rule(any_op(), where=[is_mergeable, has_twin], benefit=0)
def merge_equal_ops(m: Match) -> tuple[Value, ...]:
    """a = op(x); b = op(x) → b = a"""
    twin = earlier_twin(m.root)
    assert twin is not None
    return twin.results
