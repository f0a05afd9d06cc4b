"""Gives seeded values to elided constants: the same on both sides, to those that are one."""

from __future__ import annotations

import math
import zlib
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from irstep.ir.analysis.buffers import global_buffers
from irstep.ir.analysis.extract import copy_with_module
from irstep.ir.analysis.state import (
    global_tensors,
    initializers,
    reachable_functions,
    reachable_ops,
)
from irstep.ir.core import Op, captured_values
from irstep.ir.dense import DenseAttr, ResourceAttr
from irstep.ir.dialects.runtime import UnsupportedError
from irstep.ir.diff.structure import diff_ops
from irstep.ir.elements import dtype_of
from irstep.ir.types import Type

_NAMELESS = "__elided__"
_POOL = 1_000_003


@dataclass(frozen=True)
class Filled:
    """Copies of two functions. `doubt` tells why a difference between them may not be real."""

    before: Op
    after: Op
    note: str = ""
    doubt: str = ""


def filled(before: Op, after: Op, seed: int) -> Filled:
    if not _holders(before) and not _holders(after):
        return Filled(before, after)
    before, after = copy_with_module(before), copy_with_module(after)
    names = [{op: name for op in _holders(f) if (name := _name(op))} for f in (before, after)]
    old, new = ({*side.values()} for side in names)
    if old - new and new - old:
        lone = f"{min(old - new)} before and {min(new - old)} after"
        raise UnsupportedError(f"the elided constants {lone} cannot be paired")
    pairs, doubt = _by_dataflow(before, after, names[0] | names[1])
    for op, name in (names[0] | names[1]).items():
        _fill(op, name, seed)
    for number, pair in enumerate(pairs):
        for op in pair:
            _fill(op, str(number), seed)
    how = "their place in the dataflow" if pairs else "name"
    if new - old or (old - new and pairs):
        doubt = "the two sides have other elided constants, which may make up for it"
    return Filled(before, after, f"elided constants were given values, and paired by {how}", doubt)


def _held(op: Op) -> ResourceAttr | None:
    value = op.attributes.get(op.value_key)
    return value if isinstance(value, ResourceAttr) and value.elided else None


def _holders(function: Op) -> list[Op]:
    ops = [*reachable_ops(function, *initializers(function)), *global_tensors(function).values()]
    return [op for op in dict.fromkeys([*ops, *global_buffers(ops)]) if _held(op)]


def _name(op: Op) -> str | None:
    held = _held(op)
    assert held is not None
    return held.name if held.name != _NAMELESS else op.symbol and f"@{op.symbol}"


def _by_dataflow(before: Op, after: Op, named: dict[Op, str]) -> tuple[list[tuple[Op, Op]], str]:
    """Constants that the same op takes at the same place are one. The others of a type are
    paired in the order in which they are reached from the results."""
    sides = [
        [op for op in _in_dataflow_order(f) if _held(op) and op not in named]
        for f in (before, after)
    ]
    if not any(sides):
        return [], ""
    diff = diff_ops(before, after)
    partners: dict[Op, Op] = {}
    left = set(sides[1])
    for op in sides[0]:
        for user, index in op.result.uses:
            taken = diff.matching.ops[user].operands if user in diff.matching.ops else ()
            other = taken[index].op if index < len(taken) else None
            if op not in partners and other in left and other.result.type == op.result.type:
                partners[op] = other
                left.remove(other)
    rest: dict[Type, tuple[list[Op], list[Op]]] = defaultdict(lambda: ([], []))
    for number, ops in enumerate(([op for op in sides[0] if op not in partners], sides[1])):
        for op in ops:
            if not number or op in left:
                rest[op.result.type][number].append(op)
    if any(len(old) != len(new) for old, new in rest.values()):
        raise UnsupportedError("the two sides have other elided constants, which cannot be paired")
    removed, added = ([op for op in ops if op.operands] for ops in (diff.removed, diff.added))
    doubt = ""
    if len(removed) > len(added):
        doubt = "the ops that are gone may have been folded into elided constants"
    elif any(len(old) > 1 or (type_.rank or 0) > 1 for type_, (old, _) in rest.items()):
        doubt = "the ops that changed take elided constants, which may have changed with them"
    guessed = (pair for old, new in rest.values() for pair in zip(old, new, strict=True))
    return [*partners.items(), *guessed], doubt


def _in_dataflow_order(function: Op) -> list[Op]:
    """Depth first from the last op of each block, with operands from left to right."""
    found: dict[Op, None] = {}
    for scope in (function, *initializers(function), *reachable_functions([function])):
        stack = [
            op for op in scope.walk() if op.operands and not any(r.user_count for r in op.results)
        ]
        while stack:
            op = stack.pop()
            if op not in found:
                found[op] = None
                stack += [value.op for value in reversed(captured_values(op)) if value.op]
    return list(found)


def _fill(op: Op, name: str, seed: int) -> None:
    held = _held(op)
    assert held is not None
    type_, rng = held.type, np.random.default_rng([seed, zlib.crc32(name.encode(errors="replace"))])
    shape = type_.static_shape or ()
    # A matrix is scaled by its fan-in, so that a deep network keeps its values in range. A vector
    # is positive, as it may be a variance.
    values = rng.normal(size=min(math.prod(shape), _POOL))
    values = values / math.sqrt(math.prod(shape[1:]) or 1) if shape[1:] else np.abs(values) + 0.1
    drawn = np.resize(values if type_.is_float else np.abs(values), shape).astype(dtype_of(type_))
    op.attributes = {**op.attributes, op.value_key: DenseAttr(type_, drawn)}
