"""Tells which ops of a block would see other writes if the block had another order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from irstep.ir.analysis.buffers import uses_buffers
from irstep.ir.analysis.state import is_resource
from irstep.ir.attributes import symbols_in
from irstep.ir.core import Op, Value
from irstep.ir.dialects import effect_of, has
from irstep.ir.dialects.definition import Effect
from irstep.ir.module import find_symbol
from irstep.ir.syntax.names import UNKNOWN
from irstep.ir.traits import Trait

from .matching import ends_block

_POINTERS = ("memref<", "!llvm.ptr", "!tt.ptr", "!ptr.ptr", "!spirv.ptr")


@dataclass(frozen=True)
class _Access:
    """`stores` are the variables and buffers that are touched; None may be any of them."""

    stores: frozenset[Hashable] = frozenset()
    writes: bool = False

    def __or__(self, other: _Access) -> _Access:
        return _Access(self.stores | other.stores, self.writes or other.writes)


_NOTHING = _Access()
_ANYTHING = _Access(frozenset([None]), writes=True)


class EffectOrder:
    """An op with regions, or a call, has the effects of all that it runs."""

    def __init__(self) -> None:
        self._bodies: dict[Op, _Access] = {}

    def passed(self, ops: Sequence[Op], reordered: Sequence[Op]) -> list[Op]:
        """The ops that come after other writes in `reordered`, to what they may touch."""
        owner = ops[0].parent
        if owner is not None and has(owner, Trait.DATAFLOW):
            return []
        if owner is not None and owner.name.endswith("module"):
            ops = [op for op in ops if op.operands]
        accesses = {op: access for op in ops if (access := self._access(op)).stores}
        before, after = (_writes_before(order, accesses) for order in (ops, reordered))
        return [op for op in before if before[op] != after[op]]

    def _access(self, op: Op) -> _Access:
        effect = effect_of(op)
        if effect is Effect.TERMINATES or op.symbol is not None or has(op, Trait.VIEW):
            return _NOTHING
        if effect is Effect.PURE and not op.regions:
            return _NOTHING
        named = (symbol.plain for symbol in symbols_in(op.attributes.values()))
        callees = [callee for name in named if (callee := find_symbol(op, name))]
        access = _NOTHING
        for holder in (op, *callees) if op.regions else callees:
            access |= self._body(holder)
        hands_on = effect is Effect.PURE or (effect and not uses_buffers([op]))
        if (op.regions or callees) and (hands_on or has(op, Trait.LOOP) or has(op, Trait.BRANCH)):
            return access
        stores = frozenset(_store(value) for value in op.operands if _is_handle(value, op))
        if stores:
            return access | _Access(stores, effect is not Effect.READS and not has(op, Trait.LOAD))
        is_yield = ends_block(op) and op.name.endswith(("yield", "return"))
        if op.attr("has_side_effect") or (op.opaque and "call" in op.name):
            return _ANYTHING
        return access if op.results or is_yield else _ANYTHING

    def _body(self, holder: Op) -> _Access:
        if holder not in self._bodies:
            # This stands for a function that is only declared, or that calls itself.
            self._bodies[holder] = _ANYTHING
            if holder.symbol is None or any(region.blocks for region in holder.regions):
                access = _NOTHING
                for op in holder.children():
                    access |= self._access(op)
                self._bodies[holder] = access
        return self._bodies[holder]


def _is_handle(value: Value, user: Op) -> bool:
    if value.type == UNKNOWN:
        # Ops that are kept as text state the type of a buffer only in that text.
        return any(pointer in str(user.attr("opaque_text", "")) for pointer in _POINTERS)
    return is_resource(value.type) or str(value.type).startswith(_POINTERS)


def _store(handle: Value) -> Hashable:
    """Two arguments may be one variable. Two allocations, or two names, are not."""
    maker = handle.op
    if maker is not None and has(maker, Trait.ALLOCATION):
        return maker
    if maker is not None and has(maker, Trait.VARIABLE_HANDLE):
        return maker.attr("shared_name") or None
    return None


def _writes_before(ops: Sequence[Op], accesses: dict[Op, _Access]) -> dict[Op, int]:
    """For each op with an effect, a hash of the set of writes before it that bear on it."""
    found: dict[Op, int] = {}
    total, writes = 0, Counter[Hashable]()
    for op in ops:
        if access := accesses.get(op):
            own = sum(writes[store] for store in access.stores)
            found[op] = total if None in access.stores else writes[None] + own
            if access.writes:
                mark = hash((op.id,))
                total += mark
                writes.update(dict.fromkeys(access.stores, mark))
    return found
