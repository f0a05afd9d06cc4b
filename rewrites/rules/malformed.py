"""Finds what is wrong with an op of the input, so that a built-in rule can pass it by.

The reader takes ops that MLIR's verifiers would refuse, and the rules are written for valid ones.
"""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from irstep.ir.core import Op
from irstep.ir.dialects import definitions
from irstep.ir.verifier import check_types

from .signatures import ParameterKind, listing_of


class _Needs(NamedTuple):
    operands: range
    results: range
    attributes: tuple[str, ...]


@cache
def _needs(name: str) -> _Needs | None:
    signature = listing_of(name)
    if signature is None:
        return None
    return _Needs(
        _counts([each.kind for each in signature.parameters]),
        _counts(list(signature.results)),
        tuple(each.name for each in signature.parameters if each.kind is ParameterKind.ATTRIBUTE),
    )


def _counts(kinds: list[ParameterKind]) -> range:
    least = kinds.count(ParameterKind.OPERAND)
    most = (
        1 << 32
        if ParameterKind.VARIADIC in kinds
        else least + kinds.count(ParameterKind.OPTIONAL_OPERAND)
    )
    return range(least, most + 1)


def unreadable(op: Op) -> str | None:
    """Why no built-in rule may look at `op`: it is opaque, or has the wrong number of values."""
    if op.opaque and op.name in definitions():
        return f"{op.name} is opaque"
    needs = None if op.opaque else _needs(op.name)
    if needs is None or (len(op.operands) in needs.operands and len(op.results) in needs.results):
        return None
    if len(op.operands) in needs.operands:
        return f"{op.name} is malformed: it has {len(op.results)} results"
    return f"{op.name} is malformed: it has {len(op.operands)} operands"


def flaw(op: Op) -> str | None:
    """`unreadable`, or a lesser fault, which stops only the rules that stumble on it."""
    if reason := unreadable(op):
        return reason
    needs = _needs(op.name)
    for name in needs.attributes if needs else ():
        if name not in op.attributes:
            return f"{op.name} is malformed: it lacks the attribute {name}"
    if definition := definitions().get(op.name):
        try:
            inspect.signature(definition.kernel).bind(None, *op.operands)
        except TypeError:
            return f"{op.name} is malformed: it has {len(op.operands)} operands"
    for problem in check_types([op]):
        return f"{op.name} is malformed: {problem.message.removeprefix(op.name + ': ')}"
    return None


def flaw_near(ops: Iterable[Op]) -> str | None:
    """The first flaw in `ops`, in what they hold, or in the ops that they are wired to."""
    inner = [each for op in ops for each in op.walk()]
    makers = (value.op for op in inner for value in op.operands if value.op is not None)
    users = (user for op in inner for result in op.results for user in result.users)
    return next(filter(None, map(flaw, dict.fromkeys([*inner, *makers, *users]))), None)
