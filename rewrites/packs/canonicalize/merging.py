"""Common subexpressions: an op gives way to an equal one that comes before it in its block."""

from collections.abc import Iterable

from irstep.ir import Op, Value
from irstep.ir.attributes import FloatAttr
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
    if _twin(op) is None:
        return Failure(f"{reason}, and no equal op comes before it")
    raise UnknownError(reason)


@condition("an equal op comes before it")
def has_twin(m: Match) -> bool | Failure:
    return _twin(m.root) is not None or Failure(
        f"no earlier {m.root.name} in the block has the same operands, attributes and types"
    )


@rule(any_op(), where=[is_mergeable, has_twin], benefit=0)
def merge_equal_ops(m: Match) -> tuple[Value, ...]:
    """a = op(x); b = op(x) → b = a"""
    twin = _twin(m.root)
    assert twin is not None
    return twin.results


def _twin(op: Op) -> Op | None:
    rarest = min(op.operands, key=lambda value: value.user_count, default=None)
    candidates: Iterable[Op] = rarest.users if rarest else op.block or ()
    for other in candidates:
        if other is op and rarest is None:
            break
        beside = other.name == op.name and other.block is op.block
        if beside and other.is_before(op) and _are_equal(op, other):
            return other
    return None


def _are_equal(a: Op, b: Op) -> bool:
    if a.operands != b.operands or [r.type for r in a.results] != [r.type for r in b.results]:
        return False
    # As numbers 0.0 and -0.0 are equal; as text they are not.
    floats = (name for name, value in a.attributes.items() if isinstance(value, FloatAttr))
    return (
        not b.opaque
        and a.attributes == b.attributes
        and all(str(a.attributes[name]) == str(b.attributes[name]) for name in floats)
    )
