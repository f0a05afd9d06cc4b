"""Relates tensors to the buffers that replace them, and results to the arguments that hold them."""

from __future__ import annotations

from irstep.ir.analysis.loops import given_by
from irstep.ir.core import Op, Value
from irstep.ir.dialects import has
from irstep.ir.module import function_type
from irstep.ir.terms.memref import MemRefType
from irstep.ir.traits import Trait
from irstep.ir.types import TensorType, Type, compatible, tensor


def is_buffer(function: Op, argument: int) -> bool:
    return isinstance(function.body.arguments[argument].type, MemRefType)


def fit_as_values(a: Type, b: Type) -> bool:
    """A buffer stands for the tensor of its elements, whatever its layout."""
    return compatible(*(tensor(t.shape, t.of) if isinstance(t, MemRefType) else t for t in (a, b)))


def held_results(before: Op, after: Op) -> dict[int, int]:
    """For each result of `before` that `after` leaves in a buffer argument, that argument. Empty
    unless there is just one way to pair them."""
    old, new = function_type(before), function_type(after)
    lacking = len(old.results) - len(new.results)
    shaped = [n for n, t in enumerate(old.results) if isinstance(t, TensorType | MemRefType)]
    added = range(len(old.inputs), len(new.inputs))
    if lacking <= 0:
        return {}
    if added:
        are_outs = all(is_buffer(after, n) for n in added)
        is_whole = len(shaped) == len(added) == lacking
        return dict(zip(shaped, added, strict=True)) if are_outs and is_whole else {}
    buffers = [n for n in range(len(new.inputs)) if is_buffer(after, n)]
    ends = [block for block in before.regions[0].blocks if block.last and not block.last.successors]
    found = {}
    for n in shaped if len(ends) == 1 else ():
        fitting = [each for each in buffers if fit_as_values(old.results[n], new.inputs[each])]
        source = _viewed(given_by(ends[0])[n])
        if source.owner is before.body and source.index in fitting:
            found[n] = source.index
        elif len(fitting) == 1 and not new.results and isinstance(source.type, TensorType):
            found[n] = fitting[0]
    return found if len(found) == lacking else {}


def _viewed(value: Value) -> Value:
    """What `value` is a cast of."""
    while value.op and has(value.op, Trait.CAST):
        value = value.op.operands[0]
    return value
