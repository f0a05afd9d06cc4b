"""What a function does with buffers, and the globals that it reaches."""

from __future__ import annotations

from collections.abc import Iterable

from irstep.ir.attributes import symbols_in
from irstep.ir.core import Op
from irstep.ir.dialects import has
from irstep.ir.module import find_symbol
from irstep.ir.terms.memref import MemRefType
from irstep.ir.traits import Trait


def uses_buffers(ops: Iterable[Op]) -> bool:
    values = (value for op in ops for value in (*op.operands, *op.results))
    return any(isinstance(value.type, MemRefType) for value in values)


def global_buffers(ops: Iterable[Op]) -> dict[Op, Op]:
    """Each global that one of `ops` gives, with that op."""
    named = (
        (find_symbol(op, symbol.plain), op)
        for op in ops
        if op.results and isinstance(op.result.type, MemRefType)
        for symbol in symbols_in(op.attributes.values())
    )
    return {holder: op for holder, op in named if holder and has(holder, Trait.GLOBAL_BUFFER)}


def global_variables(ops: Iterable[Op]) -> dict[str, Op]:
    """Of those, the ones that are not constant, by their key: `@name`."""
    found = global_buffers(ops).items()
    return {f"@{holder.symbol}": op for holder, op in found if "constant" not in holder.attributes}
