"""Infers the shapes that a file leaves out, by the ops' own type rules. The IR is not changed."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from irstep.ir.build import inferred_types
from irstep.ir.core import Op, Value
from irstep.ir.dialects.definition import InvalidOpError
from irstep.ir.types import TensorType, Type, compatible, tensor

_shared_tensor = lru_cache(maxsize=4096)(tensor)
"""Type rules and costs are remembered by the identity of types, so equal ones are one object."""


def is_vague(value: Value) -> bool:
    type_ = value.type
    return isinstance(type_, TensorType) and (type_.dims is None or None in type_.dims)


def retyped(op: Op, operands: Sequence[Value], known: Mapping[Value, Type]) -> Op:
    """A stand-in for `op` on `operands`, whose values have the types in `known`."""
    taken = [Value(known[v], v.owner, v.index) if v in known else v for v in operands]
    stand_in = Op(op.name, taken, [known.get(v, v.type) for v in op.results], op.attributes)
    stand_in.regions, stand_in.block = op.regions, op.block
    return stand_in


def result_types(
    op: Op, operands: Sequence[Value], known: Mapping[Value, Type]
) -> list[Type] | None:
    """What is stated and what is inferred, together; None where the two contradict each other."""
    stated = [result.type for result in op.results]
    try:
        inferred = None if op.opaque else inferred_types(retyped(op, operands, known))
    except InvalidOpError:
        return None
    if inferred is None:
        return stated
    if len(inferred) != len(stated) or not all(map(compatible, stated, inferred)):
        return None
    return list(map(_merged, stated, inferred))


def _merged(stated: Type, inferred: Type) -> Type:
    if inferred.shape is None or stated.static_shape is not None:
        return stated
    pairs = zip(stated.shape or inferred.shape, inferred.shape, strict=True)
    return _shared_tensor(tuple(b if a is None else a for a, b in pairs), stated.element)


def infer_shapes(ops: Iterable[Op], known: dict[Value, Type], onwards: bool = True) -> list[Op]:
    """Bring `known`, the types that say more than the stated ones, up to date for `ops`, and
    `onwards` for their users. Gives the ops with an operand or a result for which it changed."""
    pending, changed = OrderedDict.fromkeys(ops), dict[Op, None]()
    while pending:
        op, _ = pending.popitem(last=False)
        if not any(is_vague(result) or result in known for result in op.results):
            continue
        types = result_types(op, op.operands, known) if op.block else None
        for result in op.results:
            type_ = types[result.index] if types else result.type
            if type_ != known.pop(result, result.type):
                pending.update(dict.fromkeys(result.users if onwards else ()))
                changed.update(dict.fromkeys([op, *result.users]))
            if type_ != result.type:
                known[result] = type_
    return list(changed)
